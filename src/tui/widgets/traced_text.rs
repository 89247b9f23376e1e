//! Text that remembers which of its parts the user typed.

use std::ops::Range;

use crate::tui::input::Origin;

/// A string with the origin of each byte. Cutting and joining keep the origins.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TracedText {
    text: String,
    origins: Vec<Origin>,
}

impl TracedText {
    pub fn new(text: &str, origin: Origin) -> Self {
        Self {
            text: text.to_owned(),
            origins: vec![origin; text.len()],
        }
    }

    /// Text that nobody typed here.
    pub fn pasted(text: &str) -> Self {
        Self::new(text, Origin::Pasted)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether every byte of the range was typed.
    pub fn is_typed(&self, range: Range<usize>) -> bool {
        !self.origins[range].contains(&Origin::Pasted)
    }

    pub fn mark_as_typed(&mut self, range: Range<usize>) {
        self.origins[range].fill(Origin::Typed);
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            text: self.text[range.clone()].to_owned(),
            origins: self.origins[range].to_vec(),
        }
    }

    pub fn append(&mut self, more: &Self) {
        self.replace(self.len()..self.len(), more);
    }

    pub fn replace(&mut self, range: Range<usize>, with: &Self) {
        self.text.replace_range(range.clone(), &with.text);
        self.origins.splice(range, with.origins.iter().copied());
    }
}
