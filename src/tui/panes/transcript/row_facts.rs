//! The little that filters, runs and the scrollbar need to know of a row, from skeletons alone.

use crate::model::{Conversation, Entry, EntryId, Kind, Marks, Tool, TurnId};
use crate::present::calls::is_call;
use crate::present::rows::{self, Category};

const BYTES_PER_LINE: usize = 80;
/// About what the preview of a change takes.
const LINES_OF_A_CHANGE: usize = 8;

/// What a row means to someone who skims.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Significance {
    Prompt,
    Advice,
    Error,
    /// A call that succeeded, and whose tool is not one that changes files, plans or delegates.
    RoutineCall,
    Thinking,
    Other,
}

/// A row in a few bytes, so that a million of them can be gone through within a frame.
#[derive(Clone, Copy, Debug)]
pub struct RowFacts {
    pub entry: EntryId,
    pub turn: TurnId,
    pub category: Category,
    pub significance: Significance,
    /// A guess at its lines, since rows are never all laid out.
    pub height: u16,
}

impl RowFacts {
    /// `None` for an entry that is no row.
    pub fn of(conversation: &Conversation, id: EntryId) -> Option<Self> {
        let entry = &conversation[id];
        Some(Self {
            entry: id,
            turn: entry.turn,
            category: rows::category(conversation, id)?,
            significance: significance_of(conversation, id),
            height: height_of(conversation, entry)
                .try_into()
                .unwrap_or(u16::MAX),
        })
    }

    /// A call may get its result after its facts were noted, so they can only rule rows out.
    pub fn is_error(&self, conversation: &Conversation) -> bool {
        self.significance != Significance::RoutineCall
            && !matches!(
                self.category,
                Category::Answers | Category::Thinking | Category::Prompts
            )
            && rows::is_error(conversation, self.entry)
    }
}

fn significance_of(conversation: &Conversation, id: EntryId) -> Significance {
    let entry = &conversation[id];
    match entry.kind() {
        Kind::Text | Kind::Harness(_) if entry.is_prompt() => Significance::Prompt,
        Kind::Thinking => Significance::Thinking,
        Kind::Call(_) if is_routine_call(conversation, entry) => Significance::RoutineCall,
        Kind::Call(_) | Kind::Notice(_) if rows::is_error(conversation, id) => Significance::Error,
        Kind::Call(Tool::Advisor) => Significance::Advice,
        _ => Significance::Other,
    }
}

fn is_routine_call(conversation: &Conversation, call: &Entry) -> bool {
    let trouble = Marks::FAILED | Marks::UNFINISHED | Marks::RETRACTED;
    if !is_call(call) || call.is(trouble | Marks::NOTABLE | Marks::DELEGATES) {
        return false;
    }
    call.partner
        .is_some_and(|result| !conversation[result].is(trouble))
}

fn height_of(conversation: &Conversation, entry: &Entry) -> usize {
    let lines_of = |entry: &Entry| 2 + entry.size() / BYTES_PER_LINE;
    match entry.kind() {
        Kind::Text => lines_of(entry),
        Kind::Call(Tool::Advisor) => {
            1 + lines_of(entry.partner.map_or(entry, |id| &conversation[id]))
        }
        Kind::Call(_) if entry.is(Marks::NOTABLE) => LINES_OF_A_CHANGE,
        _ => 1,
    }
}
