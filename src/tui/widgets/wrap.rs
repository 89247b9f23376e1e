//! Wrapping only the rows around a caret, so that a key costs the same after a megabyte was pasted
//! as before.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::text::sanitise::inert_line;
use crate::text::width_of;

/// A longer line is wrapped in stretches of this many bytes.
const STRETCH: usize = 4096;

/// Some consecutive rows of a text, as ranges of its bytes.
pub struct WrappedRows {
    pub ranges: Vec<Range<usize>>,
    /// The index of the row that holds the caret.
    pub current: usize,
}

/// A text at a width.
pub struct Wrapper<'a> {
    pub text: &'a str,
    pub width: usize,
}

impl Wrapper<'_> {
    /// The caret's row, and at least `reach` rows on either side where there are that many.
    pub fn rows_around(&self, caret: usize, reach: usize) -> WrappedRows {
        let mut ranges = self.rows_of_stretch(caret);
        let mut current = ranges
            .iter()
            .rposition(|row| row.start <= caret)
            .unwrap_or(0);

        while current < reach && ranges[0].start > 0 {
            let before = self.text.floor_char_boundary(ranges[0].start - 1);
            let earlier = self.rows_of_stretch(before);
            current += earlier.len();
            ranges.splice(..0, earlier);
        }

        while ranges.len() - current <= reach
            && let Some(last) = ranges.last()
            && last.end < self.text.len()
        {
            let ends_its_line = self.text.as_bytes()[last.end] == b'\n';
            let after = last.end + usize::from(ends_its_line);
            ranges.extend(self.rows_of_stretch(after));
        }

        WrappedRows { ranges, current }
    }

    /// The stretch of one line that holds `offset`.
    fn stretch(&self, offset: usize) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let line_start = memchr::memrchr(b'\n', &bytes[..offset]).map_or(0, |newline| newline + 1);

        let cut = line_start + (offset - line_start) / STRETCH * STRETCH;
        let start = self.text.ceil_char_boundary(cut);
        let limit = self.text.ceil_char_boundary(cut + STRETCH);

        match memchr::memchr(b'\n', &bytes[start..limit]) {
            Some(length) => start..start + length,
            None => start..limit,
        }
    }

    fn rows_of_stretch(&self, offset: usize) -> Vec<Range<usize>> {
        let stretch = self.stretch(offset);
        let mut rows = Vec::new();
        let mut row_start = stretch.start;
        let mut used = 0;
        let mut after_last_space = None;

        for (index, grapheme) in self.text[stretch.clone()].grapheme_indices(true) {
            let at = stretch.start + index;

            // The last column is kept free for the caret.
            if used + cells(grapheme) >= self.width.max(2) && at > row_start {
                let row_end = after_last_space.take().unwrap_or(at);
                rows.push(row_start..row_end);
                row_start = row_end;
                used = cells(&self.text[row_end..at]);
            }

            used += cells(grapheme);
            if grapheme == " " {
                after_last_space = Some(at + 1);
            }
        }

        rows.push(row_start..stretch.end);
        rows
    }

    /// The offset of the grapheme of `row` that is at a column, or else the end of the row.
    pub fn offset_at(&self, row: Range<usize>, column: usize) -> usize {
        let mut used = 0;
        for (index, grapheme) in self.text[row.clone()].grapheme_indices(true) {
            used += cells(grapheme);
            if used > column {
                return row.start + index;
            }
        }
        row.end
    }
}

/// How many columns the text takes on screen.
pub fn cells(text: &str) -> usize {
    width_of(&inert_line(text))
}
