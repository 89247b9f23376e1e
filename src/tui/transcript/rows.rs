//! The list of rows on screen, kept in step with a conversation that grows.

use crate::model::{Conversation, EntryId, ThreadId, TurnId};
use crate::present::rows::{Category, category};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Subject {
    /// The current branch of the main thread.
    #[default]
    Main,
    Thread(ThreadId),
    /// One turn's answer, as in a column of a comparison.
    Answer(TurnId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    pub only: Option<Category>,
    pub with_bookkeeping: bool,
}

#[derive(Debug, Default)]
pub struct Rows {
    pub subject: Subject,
    pub filter: Filter,
    pub list: Vec<EntryId>,
    pub leaf: Option<TurnId>,
    /// How many of the leaf's entries have been looked at.
    seen: usize,
    built_for: Option<(u32, Filter)>,
}

impl Rows {
    pub fn of(subject: Subject) -> Self {
        Self {
            subject,
            ..Self::default()
        }
    }

    /// Returns the old list if it had to be replaced, rather than added to.
    pub fn catch_up(&mut self, conversation: &Conversation) -> Option<Vec<EntryId>> {
        let leaf = match self.subject {
            Subject::Main => conversation.head(),
            Subject::Thread(thread) => conversation[thread].head,
            Subject::Answer(turn) => Some(turn),
        };
        let mut added: Vec<_> = conversation
            .lineage(leaf)
            .take_while(|&turn| Some(turn) > self.leaf)
            .collect();
        let continues = added
            .last()
            .map_or(leaf, |&first| conversation[first].parent)
            == self.leaf
            && added.iter().all(|&turn| conversation[turn].fork.is_none());
        let state = Some((conversation.reshapes(), self.filter));
        let is_intact = std::mem::replace(&mut self.built_for, state) == state && continues;
        let old = (!is_intact).then(|| std::mem::take(&mut self.list));
        let Filter {
            only,
            with_bookkeeping,
        } = self.filter;
        let is_shown = |&id: &EntryId| match category(conversation, id) {
            Some(Category::Prompts) if matches!(self.subject, Subject::Answer(_)) => false,
            Some(_) if only == Some(Category::Errors) => {
                crate::present::rows::is_error(conversation, id)
            }
            Some(found) => only
                .map_or(with_bookkeeping || found != Category::Bookkeeping, |only| {
                    only == found
                }),
            None => false,
        };
        match (self.subject, is_intact) {
            (Subject::Answer(turn), false) => self
                .list
                .extend(conversation[turn].entries.iter().copied().filter(is_shown)),
            (_, false) => self
                .list
                .extend(conversation.branch_entries(leaf).filter(is_shown)),
            (_, true) => {
                added.reverse();
                let rest = self
                    .leaf
                    .map_or(&[][..], |leaf| &conversation[leaf].entries[self.seen..]);
                self.list.extend(
                    rest.iter()
                        .chain(added.iter().flat_map(|&turn| &conversation[turn].entries))
                        .copied()
                        .filter(is_shown),
                );
            }
        }
        (self.leaf, self.seen) = (
            leaf,
            leaf.map_or(0, |leaf| conversation[leaf].entries.len()),
        );
        old
    }

    /// The index of a row, or of the nearest one after where it would be.
    pub fn position(&self, row: EntryId) -> usize {
        match self.list.binary_search(&row) {
            Ok(index) => index,
            // A late record of an early turn is the one thing that puts rows out of order.
            Err(near) => self
                .list
                .iter()
                .position(|&other| other == row)
                .unwrap_or(near.min(self.list.len().saturating_sub(1))),
        }
    }
}
