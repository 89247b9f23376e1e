//! A match with a few words on either side.

use std::ops::Range;

use memchr::{memchr, memrchr};

const BYTES_BEFORE_MATCH: usize = 40;
const BYTES_AFTER_MATCH: usize = 100;
/// A regular expression can match a whole file.
const MAX_MATCH_BYTES: usize = 400;
/// A word that the snippet would end in is kept whole, up to this length.
const MAX_WORD_BYTES: usize = 24;

/// A match and the words around it, on one line.
#[derive(Clone, Debug, PartialEq)]
pub struct Snippet {
    pub text: String,
    /// Where the match is in the text.
    pub matched: Range<usize>,
}

impl Snippet {
    /// `text` is a part of a longer one if it `starts_late` or `ends_early`.
    pub(super) fn of(text: &str, found: Range<usize>, starts_late: bool, ends_early: bool) -> Self {
        let match_end = text.floor_char_boundary(found.end.min(found.start + MAX_MATCH_BYTES));
        let words = words_around(text.as_bytes(), found.start..match_end);

        let earliest = found
            .start
            .saturating_sub(BYTES_BEFORE_MATCH + MAX_WORD_BYTES);
        let latest = match_end + BYTES_AFTER_MATCH + MAX_WORD_BYTES;
        let start = text.floor_char_boundary(words.start.max(earliest));
        let end = text.floor_char_boundary(words.end.min(latest));

        let mut snippet = String::with_capacity(end - start + 2 * "…".len());
        if starts_late || start > 0 {
            snippet.push('…');
        }
        push_words(&mut snippet, text[start..found.start].trim_start());

        let match_start = snippet.len();
        push_words(&mut snippet, &text[found.start..match_end]);
        let matched = match_start..snippet.len();

        push_words(&mut snippet, text[match_end..end].trim_end());
        if ends_early || end < text.len() {
            snippet.push('…');
        }
        Self {
            text: snippet,
            matched,
        }
    }
}

/// The stretch of a text that a snippet of `found` needs. It is cut at spaces, which are never a
/// part of an escape or of another character.
pub(super) fn words_around(text: &[u8], found: Range<usize>) -> Range<usize> {
    let before = &text[..found.start.saturating_sub(BYTES_BEFORE_MATCH)];
    let start = memrchr(b' ', before).unwrap_or(0);

    let enough = text.len().min(found.end + BYTES_AFTER_MATCH);
    let end = memchr(b' ', &text[enough..]).map_or(text.len(), |at| enough + at);
    start..end
}

/// Adds text with one space for each run of white space.
fn push_words(snippet: &mut String, text: &str) {
    let bytes = text.as_bytes();

    // Most spaces stay as they are, so the text is copied in long stretches.
    let mut copied = 0;
    let mut follows_space = snippet.ends_with(' ');
    for (at, &byte) in bytes.iter().enumerate() {
        let is_space = byte.is_ascii_whitespace();
        if is_space & (follows_space | (byte != b' ')) {
            snippet.push_str(&text[copied..at]);
            if !follows_space {
                snippet.push(' ');
            }
            copied = at + 1;
        }
        follows_space = is_space;
    }
    snippet.push_str(&text[copied..]);
}
