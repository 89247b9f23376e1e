//! Parsing a log's lines on another thread than the one that puts them together.

use super::pattern::Patterns;
use super::record::Record;
use crate::json;

/// The part of reading a line that does not depend on the lines before it.
#[derive(Clone, Default)]
pub struct LineParser {
    patterns: Patterns,
}

/// A sound line, with its record.
pub struct ParsedLine<'a> {
    /// All of it, with any white space.
    pub text: &'a str,
    pub(super) record: Record<'a>,
    fits_a_pattern: bool,
}

impl LineParser {
    /// A record takes a kilobyte, so those of a chunk of tinier lines would take too much.
    pub const MIN_LINE_BYTES: usize = 100;

    /// `None` for a line with anything unusual, which is to be read in the ordinary way.
    pub fn parse<'a>(&'a self, bytes: &'a [u8]) -> Option<ParsedLine<'a>> {
        let text = simdutf8::basic::from_utf8(bytes).ok()?;
        if text.len() < Self::MIN_LINE_BYTES || !json::lone_surrogates(text).is_empty() {
            return None;
        }

        let by_pattern = self.patterns.read_shared(text.trim_ascii());
        Some(ParsedLine {
            text,
            fits_a_pattern: by_pattern.is_some(),
            record: by_pattern.or_else(|| json::parse(text).ok())?,
        })
    }

    /// Gets quicker at lines like this one, which a clone of this parser has read.
    pub fn learn(&mut self, line: &ParsedLine) {
        let text = line.text.trim_ascii();
        if line.fits_a_pattern || self.patterns.read_shared(text).is_some() {
            self.patterns.count_match();
        } else {
            self.patterns.learn(text, &line.record);
        }
    }
}
