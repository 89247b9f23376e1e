//! Measures text in terminal cells, and finds where it may be cut.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether each character takes one cell and joins no other, as in ASCII, rules, bars and charts.
///
/// Nearly all of a screen is such text, which needs neither cutting into graphemes nor measuring.
pub fn is_simple(text: &str) -> bool {
    text.chars()
        .all(|c| matches!(c, ' '..='~' | '·' | '…' | '─'..='◼'))
}

/// How many cells `text` takes.
pub fn width_of(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    if is_simple(text) {
        return text.chars().count();
    }
    text.graphemes(true).map(UnicodeWidthStr::width).sum()
}

/// The length in bytes of the longest start of `text` that fits in `width` cells.
pub(super) fn fitting_len(text: &str, width: usize) -> usize {
    // One byte more, since what follows the last character may combine with it.
    let window = text.len().min(width.saturating_add(1));
    if text.as_bytes()[..window].is_ascii() {
        return text.len().min(width);
    }

    let end = text
        .char_indices()
        .nth(width)
        .map_or(text.len(), |(end, _)| end);
    if is_simple(&text[..text.ceil_char_boundary(end + 1)]) {
        return end;
    }

    let mut used = 0;
    for (start, grapheme) in text.grapheme_indices(true) {
        used += grapheme.width();
        if used > width {
            return start;
        }
    }
    text.len()
}

/// Where the first row of `text` ends if it is filled to the edge. A row is never empty.
pub(super) fn row_end_at_edge(text: &str, width: usize) -> usize {
    match fitting_len(text, width) {
        0 => text.graphemes(true).next().map_or(0, str::len),
        len => len,
    }
}

/// Where the first row of `text` ends: after a space or beside a wide character if possible.
pub(super) fn row_end_at_word(text: &str, width: usize) -> usize {
    let edge = row_end_at_edge(text, width);
    let Some(next) = text[edge..].chars().next() else {
        return edge;
    };
    if next == ' ' || next.width() == Some(2) {
        return edge;
    }

    let indent = text.len() - text.trim_start_matches(' ').len();
    match text[..edge].rfind(' ') {
        Some(space) if space > indent => space + 1,
        _ => edge,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simple_text_is_as_wide_as_the_tables_say() {
        for c in '\0'..='\u{3000}' {
            let text = format!("{c}{c}");
            if is_simple(&text) {
                assert_eq!((text.width(), text.graphemes(true).count()), (2, 2), "{c}");
            }
        }
    }
}
