//! Prompts and their files, checked against the API's limits before anything is sent.

use std::io::Read;
use std::path::{Path, PathBuf};

use base64::Engine;
use imagesize::ImageType;
use serde_json::json;

use anyhow::anyhow;

use crate::catalog::Model;
use crate::config::{self};
use crate::model::{Harness, text_block};

const LARGEST_IMAGE: usize = 10 << 20;
const LONGEST_SIDE: usize = 8000;
/// Past this many images, the longest side allowed is shorter.
const MANY_IMAGES: (usize, usize) = (20, 2000);
/// No tokenizer averages more, so text beyond this many bytes a token cannot fit.
const MOST_BYTES_PER_TOKEN: u64 = 6;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// Blocks that go ahead of the text.
    pub attachments: Vec<(Option<Harness>, String)>,
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            attachments: Vec::new(),
        }
    }
}

/// The files that a prompt names as `@path` or `@"a path"`. Any other `@word` is just text.
pub fn mentioned_files(text: &str) -> Vec<PathBuf> {
    let starts = text.match_indices('@').filter(|(at, _)| {
        text[..*at]
            .chars()
            .next_back()
            .is_none_or(|c| c.is_whitespace() || c == '(')
    });
    let mut files = Vec::new();
    for rest in starts.map(|(at, _)| &text[at + 1..text.floor_char_boundary(at + 4096)]) {
        let quoted = rest
            .strip_prefix('"')
            .and_then(|rest| rest.split_once('"'))
            .map(|(path, _)| path);
        let word = quoted
            .or(rest.split(char::is_whitespace).next())
            .unwrap_or_default();
        let spellings = [
            word,
            word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']),
        ];
        let file = spellings
            .into_iter()
            .map(config::expand_home)
            .find(|path| path.is_file());
        files.extend(file.filter(|file| !files.contains(file)));
    }
    files
}

impl Prompt {
    pub fn with_files(
        text: &str,
        files: &[PathBuf],
        model: Option<&Model>,
    ) -> anyhow::Result<Self> {
        let mut load = Load {
            context: model.and_then(|model| model.context),
            ..Load::default()
        };
        let attach = |path: &PathBuf| {
            load.attach(path)
                .map_err(|problem| anyhow!("cannot attach {}: {problem}", path.display()))
        };
        Ok(Self {
            text: text.to_owned(),
            attachments: files.iter().map(attach).collect::<Result<_, _>>()?,
        })
    }
}

/// What one prompt's files add up to.
#[derive(Default)]
struct Load {
    context: Option<u64>,
    images: usize,
    longest_side: usize,
    pages: usize,
    text_bytes: u64,
}

impl Load {
    fn attach(&mut self, path: &Path) -> Result<(Option<Harness>, String), String> {
        let bytes = std::fs::File::open(path)
            .and_then(config::read_bounded)
            .map_err(|error| error.to_string())?;
        let most = if self.context.is_some_and(|context| context <= 200_000) {
            100
        } else {
            600
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let source = |media_type| json!({ "type": "base64", "media_type": media_type, "data": base64::engine::general_purpose::STANDARD.encode(&bytes) });
        if let Some(media_type) = media_type(&bytes) {
            self.check_image(&bytes, most)?;
            return Ok((
                None,
                json!({ "type": "image", "source": source(media_type) }).to_string(),
            ));
        }
        if bytes.starts_with(b"%PDF-") {
            self.pages += pdf_pages(&bytes)?;
            if self.pages > most {
                return Err(format!(
                    "that makes {} PDF pages, and a request takes {most}; attach a part of it",
                    self.pages
                ));
            }
            return Ok((
                None,
                json!({ "type": "document", "source": source("application/pdf"), "title": name })
                    .to_string(),
            ));
        }
        let text = config::decode_text(&bytes).map_err(
            |_| "it is not UTF-8 or UTF-16 text, a JPEG, PNG, GIF or WebP image, or a PDF",
        )?;
        self.text_bytes += text.len() as u64;
        if let Some(context) = self
            .context
            .filter(|context| self.text_bytes > context * MOST_BYTES_PER_TOKEN)
        {
            return Err(format!(
                "it cannot fit a context window of {context} tokens; attach a part of it"
            ));
        }
        // A text block, because not every server that speaks this API reads documents.
        Ok((
            Some(Harness::Attachment),
            text_block(&format!(
                "<file name={:?}>\n{}\n</file>",
                name,
                text.trim_end_matches('\n')
            )),
        ))
    }

    fn check_image(&mut self, bytes: &[u8], most: usize) -> Result<(), String> {
        let size = imagesize::blob_size(bytes).map_err(|_| "the image is damaged")?;
        (self.images, self.longest_side) = (
            self.images + 1,
            self.longest_side.max(size.width).max(size.height),
        );
        let side = if self.images > MANY_IMAGES.0 {
            MANY_IMAGES.1
        } else {
            LONGEST_SIDE
        };
        match () {
            () if bytes.len().div_ceil(3) * 4 > LARGEST_IMAGE => {
                Err("an image may be 10 MB as base64, or 7.5 MB on disk; scale it down".into())
            }
            () if self.longest_side > side => Err(format!(
                "an image is {} pixels on a side, and the limit is {side}; scale it down",
                self.longest_side
            )),
            () if self.images > most => Err(format!("a request takes {most} images")),
            () => Ok(()),
        }
    }
}

fn media_type(bytes: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(bytes).ok()? {
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Png => Some("image/png"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

/// The count at the root of the page tree, which may be inside a compressed object stream. 0 if none is found.
fn pdf_pages(pdf: &[u8]) -> Result<usize, &'static str> {
    let pattern = |pattern| regex::bytes::Regex::new(pattern).expect("a valid pattern");
    if pattern(r"(?-u)/Encrypt\s*(\d+\s+\d+\s+R|<<)").is_match(pdf) {
        return Err("the PDF is encrypted; save a copy without a password");
    }
    let tree =
        pattern(r"(?-u)/Type\s*/Pages\b[^>]*?/Count\s+(\d+)|/Count\s+(\d+)[^>]*?/Type\s*/Pages\b");
    let largest = |bytes: &[u8]| {
        tree.captures_iter(bytes)
            .filter_map(|found| {
                str::from_utf8(found.get(1).or(found.get(2))?.as_bytes())
                    .ok()?
                    .parse()
                    .ok()
            })
            .max()
    };
    let object_streams = pattern(r"(?s-u)/ObjStm.{0,400}?stream\r?\n");
    let packed = object_streams.find_iter(pdf).filter_map(|start| {
        let mut objects = Vec::new();
        let _ = flate2::read::ZlibDecoder::new(&pdf[start.end()..])
            .take(8 << 20)
            .read_to_end(&mut objects);
        largest(&objects)
    });
    Ok(packed.take(1000).chain(largest(pdf)).max().unwrap_or(0))
}
