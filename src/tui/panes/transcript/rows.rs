//! The list of rows on screen, kept in step with a conversation that grows.

use super::row_facts::RowFacts;
use crate::model::{Conversation, EntryId, ExchangeId, Kind, ThreadId, TurnId};
use crate::present::rows::Category;
use crate::present::turns::TurnNumbers;

/// Only this many rows at the end can still be waiting for something.
const MAX_UNSETTLED_ROWS: usize = 256;

/// Which part of a conversation a pane shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaneSubject {
    /// The current branch of the main thread.
    Main,
    Thread(ThreadId),
    /// One turn's answer, as in a column of a comparison.
    Answer(TurnId),
}

/// Which kinds of row are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Filter {
    pub only: Option<Category>,
    pub with_bookkeeping: bool,
}

/// The turns and the requests of a branch, whatever the filter.
#[derive(Debug, Default)]
pub struct BranchIndex {
    pub turns: TurnNumbers,
    /// Those that got a response, in order.
    pub requests: Vec<ExchangeId>,
}

impl BranchIndex {
    fn note(&mut self, conversation: &Conversation, id: EntryId) {
        self.turns.note(conversation, id);

        let entry = &conversation[id];
        if let Some(request) = entry.exchange
            && self.requests.last() < Some(&request)
            && !matches!(entry.kind(), Kind::Notice(_))
        {
            self.requests.push(request);
        }
    }
}

/// The rows of a subject that pass a filter.
#[derive(Debug)]
pub struct TranscriptRows {
    pub filter: Filter,
    subject: PaneSubject,
    /// Every row of the branch, whatever the filter.
    all: Vec<RowFacts>,
    /// How many of those are as they will stay.
    settled: usize,
    list: Vec<EntryId>,
    /// Where in `all` each row of the list is.
    places: Vec<u32>,
    /// The filter that the list was made with.
    listed_with: Filter,
    branch: BranchIndex,
    leaf: Option<TurnId>,
    /// How many of the leaf's entries have been looked at.
    seen: usize,
    /// While the conversation's count stays the same, rows are only added.
    reshapes: Option<u32>,
}

impl TranscriptRows {
    pub fn new(subject: PaneSubject, filter: Filter) -> Self {
        Self {
            filter,
            subject,
            all: Vec::new(),
            settled: 0,
            list: Vec::new(),
            places: Vec::new(),
            listed_with: filter,
            branch: BranchIndex::default(),
            leaf: None,
            seen: 0,
            reshapes: None,
        }
    }

    pub fn subject(&self) -> PaneSubject {
        self.subject
    }

    pub fn list(&self) -> &[EntryId] {
        &self.list
    }

    /// The last turn of the branch.
    pub fn leaf(&self) -> Option<TurnId> {
        self.leaf
    }

    pub fn branch(&self) -> &BranchIndex {
        &self.branch
    }

    /// Whether neighbours in the list are neighbours in the conversation.
    pub fn is_unfiltered(&self) -> bool {
        self.filter.only.is_none() && !matches!(self.subject, PaneSubject::Answer(_))
    }

    /// Of the row with this index in the list.
    pub fn facts(&self, index: usize) -> RowFacts {
        self.all[self.places[index] as usize]
    }

    /// How many rows of the list are as they will stay.
    pub fn settled(&self) -> usize {
        self.places
            .partition_point(|&place| (place as usize) < self.settled)
    }

    /// The first row that is still arriving, or may yet get its result.
    fn first_unsettled(&self, conversation: &Conversation) -> usize {
        let Some(last) = self.all.last().map(|row| &conversation[row.entry]) else {
            return 0;
        };

        let mut settled = self.all.len();
        let from_the_end = self.all.iter().enumerate().skip(self.settled).rev();
        for (index, row) in from_the_end.take(MAX_UNSETTLED_ROWS) {
            let entry = &conversation[row.entry];
            let has_later_response = entry.exchange.is_some() && entry.exchange < last.exchange;
            if entry.turn != last.turn || has_later_response {
                break;
            }

            let is_waiting = match entry.partner {
                Some(partner) => conversation[partner].partial().is_some(),
                None => matches!(entry.kind(), Kind::Call(_)) || entry.partial().is_some(),
            };
            if is_waiting {
                settled = index;
            }
        }
        settled
    }

    /// Returns the old list if it had to be replaced, rather than added to.
    pub fn catch_up(&mut self, conversation: &Conversation) -> Option<Vec<EntryId>> {
        let leaf = match self.subject {
            PaneSubject::Main => conversation.head(),
            PaneSubject::Thread(thread) => conversation[thread].head,
            PaneSubject::Answer(turn) => Some(turn),
        };
        let reshapes = Some(conversation.reshapes());

        let mut first_new = self.all.len();
        let mut is_replaced = self.listed_with != self.filter;
        if self.reshapes == reshapes
            && let Some(added) = self.turns_added_up_to(conversation, leaf)
        {
            for row in &mut self.all[self.settled..] {
                *row = RowFacts::of(conversation, row.entry).unwrap_or(*row);
            }
            self.add_new_entries(conversation, &added);
        } else {
            is_replaced = true;
            self.all.clear();
            self.settled = 0;
            self.branch = BranchIndex::default();
            self.add_all_entries(conversation, leaf);
        }

        let mut old = None;
        if is_replaced {
            old = Some(std::mem::take(&mut self.list));
            self.places.clear();
            first_new = 0;
        }
        self.list_from(first_new, conversation);

        self.settled = self.first_unsettled(conversation);
        self.listed_with = self.filter;
        self.reshapes = reshapes;
        self.leaf = leaf;
        self.seen = leaf.map_or(0, |leaf| conversation[leaf].entries.len());
        old
    }

    /// The turns after the old leaf, in order. `None` if the branch does not simply go on from it.
    fn turns_added_up_to(
        &self,
        conversation: &Conversation,
        leaf: Option<TurnId>,
    ) -> Option<Vec<TurnId>> {
        let mut added: Vec<TurnId> = conversation
            .lineage(leaf)
            .take_while(|&turn| Some(turn) > self.leaf)
            .collect();
        added.reverse();

        let goes_on_from = match added.first() {
            Some(&first) => conversation[first].parent,
            None => leaf,
        };
        let has_fork = added.iter().any(|&turn| conversation[turn].fork.is_some());
        (goes_on_from == self.leaf && !has_fork).then_some(added)
    }

    fn add_new_entries(&mut self, conversation: &Conversation, added_turns: &[TurnId]) {
        if let Some(leaf) = self.leaf {
            self.add(conversation, &conversation[leaf].entries[self.seen..]);
        }
        for &turn in added_turns {
            self.add(conversation, &conversation[turn].entries);
        }
    }

    fn add_all_entries(&mut self, conversation: &Conversation, leaf: Option<TurnId>) {
        if let PaneSubject::Answer(turn) = self.subject {
            self.add(conversation, &conversation[turn].entries);
            return;
        }
        for (_, entries) in conversation.branch(leaf) {
            self.add(conversation, entries);
        }
    }

    fn add(&mut self, conversation: &Conversation, entries: &[EntryId]) {
        for &entry in entries {
            self.branch.note(conversation, entry);
            self.all.extend(RowFacts::of(conversation, entry));
        }
    }

    fn list_from(&mut self, first: usize, conversation: &Conversation) {
        for (place, row) in self.all.iter().enumerate().skip(first) {
            if self.is_shown(conversation, row) {
                self.list.push(row.entry);
                self.places.push(place as u32);
            }
        }
    }

    fn is_shown(&self, conversation: &Conversation, row: &RowFacts) -> bool {
        let category = row.category;
        if category == Category::Prompts && matches!(self.subject, PaneSubject::Answer(_)) {
            return false;
        }

        match self.filter.only {
            Some(Category::Errors) => row.is_error(conversation),
            Some(only) => category == only,
            None => self.filter.with_bookkeeping || category != Category::Bookkeeping,
        }
    }

    /// The index of a row, or of the nearest one after where it would be.
    pub fn position(&self, row: EntryId) -> usize {
        let near = match self.list.binary_search(&row) {
            Ok(index) => return index,
            Err(near) => near.min(self.list.len().saturating_sub(1)),
        };

        // A late record of an early turn is the one thing that puts rows out of order.
        let out_of_order = self.list.iter().position(|&other| other == row);
        out_of_order.unwrap_or(near)
    }
}
