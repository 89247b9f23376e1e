//! Reading text that people wrote: the config, prompts and attachments.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// No request can hold more, so nothing larger is worth reading.
const MAX_INPUT_BYTES: u64 = 128 << 20;

/// Text as people save it: any byte order mark is obeyed, and lines end in `\n`.
pub fn decode_text(bytes: &[u8]) -> io::Result<String> {
    let (text, _encoding, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors || text.contains('\0') {
        let problem = "it is not UTF-8 or UTF-16 text; save it as UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
    }
    Ok(text.replace("\r\n", "\n"))
}

pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_bounded(File::open(path)?)?;
    decode_text(&bytes)
}

/// Reads to the end, unless that lies beyond what a request can hold.
pub fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_INPUT_BYTES).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == MAX_INPUT_BYTES {
        return Err(io::Error::other("it is larger than the limit of 128 MB"));
    }
    Ok(bytes)
}
