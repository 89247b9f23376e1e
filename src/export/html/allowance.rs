//! How far into a page its code is highlighted.

use crate::export::parts::Part;
use crate::text::markdown::code_blocks;
use crate::text::{Form, Section};

/// Highlighting is a thousand times slower than copying, so a huge page has it only this far.
const HIGHLIGHTED_BYTES: usize = 256 << 10;

/// How much code a page has had so far.
#[derive(Default)]
pub struct Allowance {
    code_bytes: usize,
    /// Files that were read count apart, or they would leave no colour for answers and changes.
    listed_bytes: usize,
}

impl Allowance {
    /// Counts the code of the page's next part, and returns whether it is to be highlighted.
    pub fn covers(&mut self, part: &Part) -> bool {
        let Part::Row(row) = part else {
            return false;
        };

        let mut is_covered = true;
        for section in &row.view.sections {
            let spent = match section.form {
                Form::Plain(_) | Form::Output(_) => continue,
                Form::Listing { .. } => &mut self.listed_bytes,
                _ => &mut self.code_bytes,
            };
            if *spent <= HIGHLIGHTED_BYTES {
                *spent += code_bytes_in(section);
            }
            is_covered &= *spent <= HIGHLIGHTED_BYTES;
        }
        is_covered
    }
}

fn code_bytes_in(section: &Section) -> usize {
    let text = &section.text;
    if !section.is_markdown() {
        return text.len();
    }

    // Only a fence names a language, and looking for one is quicker than parsing.
    if !text.contains("```") && !text.contains("~~~") {
        return 0;
    }
    code_blocks(text).iter().map(|block| block.code.len()).sum()
}
