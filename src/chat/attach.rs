//! Finding the files that a prompt mentions, and reading them within the API's limits.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Attachment, Bulk, Prompt, pdf};
use crate::catalog::Model;
use crate::config;
use crate::model::images::{self, Image};

/// Linux's `PATH_MAX`.
const MAX_MENTION_BYTES: usize = 4096;
/// No tokenizer averages more, so text beyond this many bytes a token cannot fit.
const MAX_AVERAGE_BYTES_PER_TOKEN: u64 = 6;

/// An `@path` or `@"a path"` in a prompt that names a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// The bytes of the prompt from the `@` to the end of the path or its closing quote.
    pub range: Range<usize>,
    pub path: PathBuf,
}

/// Every mention in a text that names a file on disk, in order. Any other `@word` is just text.
///
/// Only what the user typed or completed may attach a file, so the caller must drop the mentions
/// in pasted or piped text.
pub fn mentions(text: &str) -> Vec<Mention> {
    mention_starts(text)
        .filter_map(|start| file_named_by(text, mention_span(text, start)))
        .collect()
}

/// The offset of each `@` that begins a word.
pub fn mention_starts(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter(|&at| {
        let before = text[..at].chars().next_back();
        before.is_none_or(|character| character.is_whitespace() || character == '(')
    })
}

/// The bytes of the `@word` or `@"some words"` at one of the [`mention_starts`], whether or not it names a file.
pub fn mention_span(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start + MAX_MENTION_BYTES)];

    if let Some(quoted) = rest.strip_prefix("@\"")
        && let Some(length) = quoted.find('"')
    {
        return start..start + length + "@\"\"".len();
    }
    start..start + rest.find(char::is_whitespace).unwrap_or(rest.len())
}

fn file_named_by(text: &str, span: Range<usize>) -> Option<Mention> {
    let word = &text[span.start + 1..span.end];
    if let Some(quoted) = word
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        return if_file(quoted, span);
    }

    // Outside quotes, punctuation may belong to the sentence.
    let bare = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
    let bare_span = span.start..span.start + 1 + bare.len();
    if_file(word, span).or_else(|| if_file(bare, bare_span))
}

fn if_file(spelling: &str, range: Range<usize>) -> Option<Mention> {
    // Windows would find `a.txt` under the name `a.txt.` too.
    if cfg!(windows) && spelling.ends_with('.') {
        return None;
    }

    let path = config::expand_home(spelling);
    path.is_file().then_some(Mention { range, path })
}

/// The files of all the [`mentions`] in a text, each once.
pub fn mentioned_files(text: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for mention in mentions(text) {
        if !files.contains(&mention.path) {
            files.push(mention.path);
        }
    }
    files
}

impl Prompt {
    /// Reads `files` as attachments. Mentions in `text` attach nothing here.
    pub fn with_files(text: &str, files: &[PathBuf], model: Option<&Model>) -> Result<Self> {
        let mut reader = AttachmentReader::new(model);
        let mut prompt = Self::from(text);
        for path in files {
            prompt.attachments.push(reader.read(path)?);
        }
        Ok(prompt)
    }
}

/// Reads one prompt's files, and keeps count of what they add up to.
#[derive(Clone, Default)]
pub struct AttachmentReader {
    context_window: Option<u64>,
    images: Vec<Image>,
    pdf_pages: usize,
    text_bytes: u64,
}

impl AttachmentReader {
    /// `model` is the executor, whose limits the files must keep to.
    pub fn new(model: Option<&Model>) -> Self {
        Self {
            context_window: model.and_then(|model| model.context),
            ..Self::default()
        }
    }

    /// A file that is refused does not count against those after it.
    pub fn read(&mut self, path: &Path) -> Result<Attachment> {
        let mut trial = self.clone();
        let attachment = trial
            .read_file(path)
            .with_context(|| format!("cannot attach {}", path.display()))?;

        *self = trial;
        Ok(attachment)
    }

    fn read_file(&mut self, path: &Path) -> Result<Attachment> {
        let bytes = config::read_bounded(File::open(path)?)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.read_bytes(name.into_owned(), &bytes)
    }

    pub fn read_bytes(&mut self, name: String, bytes: &[u8]) -> Result<Attachment> {
        let mut bulk = Bulk::Image;
        let block = if let Some(image) = Image::from_bytes(bytes) {
            self.image_block(image, bytes)?
        } else if bytes.starts_with(pdf::MAGIC) {
            let pages = pdf::page_count(bytes);
            bulk = Bulk::Pdf { pages };
            self.pdf_block(&name, bytes, pages)?
        } else {
            let text = self.decode_text(bytes)?;
            return Ok(Attachment::text(name, bytes.len(), &text));
        };

        Ok(Attachment {
            name,
            size: bytes.len(),
            bulk,
            harness: None,
            block: block.to_string().into(),
        })
    }

    fn image_block(&mut self, image: Image, bytes: &[u8]) -> Result<Value> {
        let media_type = image.media_type.unwrap_or_default();
        self.images.push(image);
        images::check_request(&self.images, images::max_images(self.context_window))
            .map_err(|error| anyhow!("{error}; save a smaller copy, or attach fewer"))?;

        Ok(json!({ "type": "image", "source": base64_source(media_type, bytes) }))
    }

    fn pdf_block(&mut self, name: &str, bytes: &[u8], pages: usize) -> Result<Value> {
        ensure!(
            !pdf::is_encrypted(bytes),
            "the PDF is encrypted; save a copy without a password"
        );

        // The API's limit on PDF pages equals its limit on images.
        let limit = images::max_images(self.context_window);
        self.pdf_pages = self.pdf_pages.saturating_add(pages);
        ensure!(
            self.pdf_pages <= limit,
            "that makes {} PDF pages, and a request takes {limit}; attach a part of it",
            self.pdf_pages
        );

        let source = base64_source("application/pdf", bytes);
        Ok(json!({ "type": "document", "source": source, "title": name }))
    }

    fn decode_text(&mut self, bytes: &[u8]) -> Result<String> {
        let text = config::decode_text(bytes).map_err(|_| {
            anyhow!("it is not UTF-8 or UTF-16 text, a JPEG, PNG, GIF or WebP image, or a PDF")
        })?;

        self.text_bytes += text.len() as u64;
        if let Some(window) = self.context_window {
            ensure!(
                self.text_bytes <= window.saturating_mul(MAX_AVERAGE_BYTES_PER_TOKEN),
                "it cannot fit a context window of {window} tokens; attach a part of it"
            );
        }
        Ok(text)
    }
}

fn base64_source(media_type: &str, bytes: &[u8]) -> Value {
    json!({ "type": "base64", "media_type": media_type, "data": BASE64_STANDARD.encode(bytes) })
}
