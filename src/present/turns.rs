//! The numbers by which every view and `export --turns` name the turns of a branch.

use crate::cost::{Ledger, Tally};
use crate::model::{Conversation, EntryId, TurnId};

/// Turns count from 1, by their prompts. One that has no prompt shares the number before it.
#[derive(Debug, Default)]
pub struct TurnNumbers {
    /// The first prompt of each turn that has one.
    prompts: Vec<EntryId>,
    /// The turn of each of those.
    turns: Vec<TurnId>,
    /// The other turns, such as one that only an image began.
    without_prompt: Vec<TurnId>,
}

impl TurnNumbers {
    pub fn of(conversation: &Conversation, leaf: Option<TurnId>) -> Self {
        let mut numbers = Self::default();
        for entry in conversation.branch_entries(leaf) {
            numbers.note(conversation, entry);
        }
        numbers
    }

    /// Takes the next entry of the branch.
    pub fn note(&mut self, conversation: &Conversation, id: EntryId) {
        let entry = &conversation[id];
        if self.turns.last() == Some(&entry.turn) {
            return;
        }

        self.without_prompt.pop_if(|last| *last == entry.turn);
        if entry.is_prompt() {
            self.prompts.push(id);
            self.turns.push(entry.turn);
        } else {
            self.without_prompt.push(entry.turn);
        }
    }

    /// The prompt of turn 1, of turn 2, and so on.
    pub fn prompts(&self) -> &[EntryId] {
        &self.prompts
    }

    /// A transcript with no prompt, such as a lone response, is one turn.
    pub fn count(&self) -> usize {
        self.turns.len().max(1)
    }

    pub fn number_of(&self, turn: TurnId) -> usize {
        let up_to_it = self.turns.partition_point(|&other| other <= turn);
        up_to_it.max(1)
    }

    /// What all the turns that have this number cost.
    pub fn cost_of(&self, number: usize, conversation: &Conversation, ledger: &Ledger) -> Tally {
        let others = &self.without_prompt;
        let start = others.partition_point(|&turn| self.number_of(turn) < number);
        let end = others.partition_point(|&turn| self.number_of(turn) <= number);

        let mut tally = Tally::default();
        if let Some(&prompted) = self.turns.get(number - 1) {
            tally += ledger.turn(conversation, prompted);
        }
        for &turn in &others[start..end] {
            tally += ledger.turn(conversation, turn);
        }
        tally
    }
}

/// `turn 3`, or `turns 3 to 5`.
pub fn span(first: usize, last: usize) -> String {
    if first == last {
        format!("turn {first}")
    } else {
        format!("turns {first} to {last}")
    }
}
