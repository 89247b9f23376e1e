//! Finding the files that a prompt mentions, and reading them within the API's limits.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Attachment, Prompt, pdf};
use crate::catalog::Model;
use crate::config;
use crate::model::images::{self, Image};

/// No system has longer paths.
const LONGEST_MENTION: usize = 4096;
/// No tokenizer averages more, so text beyond this many bytes a token cannot fit.
const MOST_BYTES_PER_TOKEN: u64 = 6;

/// An `@path` or `@"a path"` in a prompt that names a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// The bytes of the prompt from the `@` to the end of the path or its closing quote.
    pub place: Range<usize>,
    pub path: PathBuf,
}

/// Every mention in a text, in order. Any other `@word` is just text.
///
/// Only what the user typed or completed may attach a file, so leave out those that were pasted or piped.
pub fn mentions(text: &str) -> Vec<Mention> {
    let starts = text.match_indices('@').map(|(start, _)| start);
    starts.filter_map(|start| mention_at(text, start)).collect()
}

fn mention_at(text: &str, start: usize) -> Option<Mention> {
    let before = text[..start].chars().next_back();
    if before.is_some_and(|c| !c.is_whitespace() && c != '(') {
        return None;
    }

    let rest = &text[start + 1..text.floor_char_boundary(start + LONGEST_MENTION)];
    let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let word = match quoted {
        Some((path, _)) => path,
        None => rest.split(char::is_whitespace).next()?,
    };

    let without_punctuation = word.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
    let spelling = [word, without_punctuation]
        .into_iter()
        .find(|spelling| config::expand_home(spelling).is_file())?;
    let len = match quoted {
        Some(_) => word.len() + 2,
        None => spelling.len(),
    };
    Some(Mention {
        place: start..start + 1 + len,
        path: config::expand_home(spelling),
    })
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
        let mut reader = Reader {
            context_window: model.and_then(|model| model.context),
            ..Reader::default()
        };

        let mut prompt = Self::from(text);
        for path in files {
            let attachment = reader
                .read(path)
                .map_err(|problem| anyhow!("cannot attach {}: {problem}", path.display()))?;
            prompt.attachments.push(attachment);
        }
        Ok(prompt)
    }
}

/// Reads one prompt's files, and keeps count of what they add up to.
#[derive(Default)]
struct Reader {
    context_window: Option<u64>,
    images: Vec<Image>,
    pdf_pages: usize,
    text_bytes: u64,
}

impl Reader {
    fn read(&mut self, path: &Path) -> Result<Attachment> {
        let bytes = config::read_bounded(File::open(path)?)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();

        let block = if let Some(image) = Image::from_bytes(&bytes) {
            self.image_block(image, &bytes)?
        } else if bytes.starts_with(b"%PDF-") {
            self.pdf_block(&name, &bytes)?
        } else {
            let text = self.text(&bytes)?;
            return Ok(Attachment::text(name.into_owned(), bytes.len(), &text));
        };

        Ok(Attachment {
            name: name.into_owned(),
            size: bytes.len(),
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

    fn pdf_block(&mut self, name: &str, bytes: &[u8]) -> Result<Value> {
        ensure!(
            !pdf::is_encrypted(bytes),
            "the PDF is encrypted; save a copy without a password"
        );

        // A request takes as many pages as it does images.
        let limit = images::max_images(self.context_window);
        self.pdf_pages = self.pdf_pages.saturating_add(pdf::page_count(bytes));
        ensure!(
            self.pdf_pages <= limit,
            "that makes {} PDF pages, and a request takes {limit}; attach a part of it",
            self.pdf_pages
        );

        let source = base64_source("application/pdf", bytes);
        Ok(json!({ "type": "document", "source": source, "title": name }))
    }

    fn text(&mut self, bytes: &[u8]) -> Result<String> {
        let text = config::decode_text(bytes).map_err(|_| {
            anyhow!("it is not UTF-8 or UTF-16 text, a JPEG, PNG, GIF or WebP image, or a PDF")
        })?;

        self.text_bytes += text.len() as u64;
        if let Some(window) = self.context_window {
            ensure!(
                self.text_bytes <= window.saturating_mul(MOST_BYTES_PER_TOKEN),
                "it cannot fit a context window of {window} tokens; attach a part of it"
            );
        }
        Ok(text)
    }
}

fn base64_source(media_type: &str, bytes: &[u8]) -> Value {
    json!({ "type": "base64", "media_type": media_type, "data": BASE64_STANDARD.encode(bytes) })
}
