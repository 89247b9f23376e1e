//! Showing one block, on whatever thread and branch it is.

use super::{Viewer, branches};
use crate::model::{Conversation, EntryId, TurnId};
use crate::present::rows;
use crate::tui::component::Context;

impl Viewer {
    /// Selects the row of an entry. Unless `text` is empty, it is searched for from there.
    pub fn land_on(&mut self, entry: EntryId, text: &str, context: &mut Context) {
        if let Some(leaf) = other_branch_with(context.session.conversation(), entry) {
            branches::select_turn(leaf, context);
        }

        let conversation = context.session.conversation();
        let row = rows::nearest_row(conversation, entry);
        let thread = conversation[conversation[entry].turn].thread;
        if conversation.main_thread() != Some(thread) {
            self.go_to_thread(thread, conversation);
        }

        self.catch_up(context.session);
        self.go_to_row(row, context);
        let origin = self
            .transcript
            .rows()
            .iter()
            .position(|&other| other == row);
        self.transcript.search_for(text, origin.unwrap_or(0));
    }
}

/// The end of a branch that has the entry, if the current one does not.
fn other_branch_with(conversation: &Conversation, entry: EntryId) -> Option<TurnId> {
    let has_entry = |leaf| conversation.branch_entries(leaf).any(|id| id == entry);

    let turn = conversation[entry].turn;
    if has_entry(conversation[conversation[turn].thread].head) {
        return None;
    }

    // A later turn may fork off before the entry.
    let newest = conversation.newest_leaf(turn);
    Some(if has_entry(Some(newest)) {
        newest
    } else {
        turn
    })
}
