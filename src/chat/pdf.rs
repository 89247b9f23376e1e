//! The two things that the API's limits need to know of a PDF.

use std::io::Read;

use flate2::read::ZlibDecoder;
use regex::bytes::Regex;

pub const MAGIC: &[u8] = b"%PDF-";

/// These bound the work on a file that was made to unpack without end.
const MAX_OBJECT_STREAMS: usize = 1000;
const MAX_OBJECT_STREAM_BYTES: u64 = 8 << 20;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

pub fn is_encrypted(pdf: &[u8]) -> bool {
    pattern(r"(?-u)/Encrypt\s*(\d+\s+\d+\s+R|<<)").is_match(pdf)
}

/// The count at the root of the page tree, which may be inside a compressed object stream. 0 if none is found.
pub fn page_count(pdf: &[u8]) -> usize {
    let tree_node =
        pattern(r"(?-u)/Type\s*/Pages\b[^>]*?/Count\s+(\d+)|/Count\s+(\d+)[^>]*?/Type\s*/Pages\b");
    let stream_start = pattern(r"(?s-u)/ObjStm.{0,400}?stream\r?\n");

    let mut pages = largest_count(&tree_node, pdf);
    for start in stream_start.find_iter(pdf).take(MAX_OBJECT_STREAMS) {
        // What comes before an error in the stream is still of use.
        let mut objects = Vec::new();
        let _ = ZlibDecoder::new(&pdf[start.end()..])
            .take(MAX_OBJECT_STREAM_BYTES)
            .read_to_end(&mut objects);
        pages = pages.max(largest_count(&tree_node, &objects));
    }
    pages
}

fn largest_count(tree_node: &Regex, objects: &[u8]) -> usize {
    let counts = tree_node.captures_iter(objects).filter_map(|node| {
        let (_, [digits]) = node.extract();
        str::from_utf8(digits).ok()?.parse().ok()
    });
    counts.max().unwrap_or(0)
}
