//! What a tab of the detail pane is given, and what it makes.

use std::io;

use super::kept_lifetimes::KeptLifetimes;
use crate::catalog::Catalog;
use crate::model::{Conversation, EntryId, Exchange};
use crate::present::rows::exchange_of;
use crate::text::{JsonTree, Line, SplitText};
use crate::transcript::Transcript;

/// A tab of the detail pane. The pane scrolls, folds and copies whatever it makes.
pub struct Tab {
    pub name: &'static str,
    /// Whether it is made again while the block streams.
    pub follows_growth: bool,
    /// Runs in a job. `None` means that the transcript does not record this.
    pub make: fn(&Selection) -> io::Result<Option<TabContent>>,
}

/// The block that a tab is about.
pub struct Selection<'a> {
    pub catalog: &'a Catalog,
    pub transcript: &'a Transcript,
    pub lifetimes: &'a KeptLifetimes,
    pub row: EntryId,
    /// The width of the pane.
    pub width: usize,
}

impl Selection<'_> {
    pub fn conversation(&self) -> &Conversation {
        &self.transcript.conversation
    }

    pub fn exchange(&self) -> Option<&Exchange> {
        let id = exchange_of(self.conversation(), self.row)?;
        Some(&self.conversation()[id])
    }
}

/// What a tab shows.
pub enum TabContent {
    /// Laid out already. Copying gives their text.
    Lines(Vec<Line>),
    /// Laid out as it is scrolled through.
    Text {
        split: Box<SplitText>,
        /// What copying gives, if that is not the block's own text.
        source: Option<String>,
    },
    /// Copying gives the value at the cursor.
    Tree(JsonTree),
}
