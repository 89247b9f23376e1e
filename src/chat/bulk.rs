//! About how many tokens an attachment will be, before it is sent.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::pdf;
use crate::analysis::size::IMAGE_TOKENS;
use crate::catalog::Catalog;
use crate::config;

/// The API reads a page both as text and as a picture. This is a guess at their sum.
const PAGE_TOKENS: u64 = 2500;
/// Enough to tell what kind of file it is.
const HEADER_BYTES: u64 = 32;

/// What an attachment's tokens depend on.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bulk {
    Text { bytes: usize },
    Image,
    Pdf { pages: usize },
}

impl Bulk {
    /// Only a PDF is read whole.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut header = Vec::new();
        (&file).take(HEADER_BYTES).read_to_end(&mut header)?;

        if header.starts_with(pdf::MAGIC) {
            let pages = pdf::page_count(&config::read_bounded(file)?);
            return Ok(Self::Pdf { pages });
        }
        if imagesize::image_type(&header).is_ok() {
            return Ok(Self::Image);
        }

        let bytes = file.metadata()?.len() as usize;
        Ok(Self::Text { bytes })
    }

    pub fn tokens(self, catalog: &Catalog, model: &str) -> u64 {
        match self {
            Self::Text { bytes } => catalog.estimate_tokens(Some(model), bytes),
            Self::Image => IMAGE_TOKENS,
            Self::Pdf { pages } => PAGE_TOKENS.saturating_mul(pages.max(1) as u64),
        }
    }
}
