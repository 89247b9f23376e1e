//! Recognises the Markdown on which the parser's time grows with the square of the input.
//!
//! There are two kinds. Each line is checked against every list and quote that is open, and each
//! short row of a table is filled up to the width of its head.

use super::strip_list_marker;

/// Text may nest this deep, in bytes of markers and indentation, however many lines it has.
const FREE_NESTING: usize = 256;
/// A table may have this many cells filled in, however short its source is.
const FREE_CELLS: usize = 1024;

/// Whether `source` should be treated as plain text. No person or model writes such Markdown.
pub fn is_too_complex(source: &str) -> bool {
    let mut line_count = 0_usize;
    let mut deepest = 0;
    let mut open_columns = 0_usize;
    let mut missing_cells = 0_usize;

    for line in source.lines() {
        line_count += 1;
        deepest = deepest.max(nesting(line));

        if line.is_empty() {
            open_columns = 0;
        }
        // A line has at most one cell for each of its bytes.
        missing_cells += open_columns.saturating_sub(line.len());
        open_columns = open_columns.max(columns_of_rule(line));
    }

    let nesting_steps = line_count.saturating_mul(deepest.saturating_sub(FREE_NESTING));
    nesting_steps > source.len() * 8 || missing_cells > source.len() + FREE_CELLS
}

/// An upper bound of how many lists and quotes a line is in, if it opens any.
fn nesting(line: &str) -> usize {
    let mut rest = line;
    while let Some(after) = strip_marker(rest) {
        rest = after;
    }
    line.len() - rest.len()
}

/// What follows the first quote or list marker of `text`, if it starts with one.
fn strip_marker(text: &str) -> Option<&str> {
    let unindented = text.trim_start_matches([' ', '\t']);
    unindented
        .strip_prefix('>')
        .or(strip_list_marker(unindented))
}

/// How many columns a line would give a table as the rule under its head. Zero if it is no rule.
fn columns_of_rule(line: &str) -> usize {
    if line.bytes().all(|byte| b"|-: \t>".contains(&byte)) {
        line.matches('|').count()
    } else {
        0
    }
}
