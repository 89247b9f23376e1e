//! What the cursor of a view is on.

use crate::tui::landing::Destination;

/// What Enter leads down to.
pub enum Choice {
    Conversation {
        /// Its position in the library.
        row: usize,
        /// The block in it, or in one of its sub-agents' logs.
        block: Option<Destination>,
    },
    /// The conversations that this text finds in the list.
    Search(String),
}
