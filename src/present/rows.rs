//! Which entries are rows of a transcript. A result shows with its call, and adjacent text as one.
//!
//! A row is named by the id of its first entry.

use strum::{Display, EnumString, VariantArray};

use crate::model::{
    Conversation, Entry, EntryId, ExchangeId, Harness, Kind, Marks, Notice, Role, Tool,
};

/// Citations cut one paragraph into many text blocks. A new row starts at each multiple of this
/// many blocks, or a row could have no end.
const MAX_JOINED_BLOCKS: usize = 256;

/// What a row is, for filters and for folding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    Prompts,
    Answers,
    Thinking,
    Advisor,
    Tools,
    Errors,
    Notices,
    /// What a client writes for itself. It is hidden unless asked for, and never exported as text.
    Bookkeeping,
}

/// The row in which an entry is shown.
pub fn row_of(conversation: &Conversation, id: EntryId) -> EntryId {
    match conversation[id].kind() {
        Kind::Result(_) => conversation[id].partner.unwrap_or(id),
        Kind::Text => joined_before(conversation, id).last().unwrap_or(id),
        _ => id,
    }
}

/// The exchange that a row came in, or for a prompt or a result, the one that it went out in.
pub fn exchange_of(conversation: &Conversation, row: EntryId) -> Option<ExchangeId> {
    let turn = &conversation[conversation[row].turn];
    let mut from_row_on = turn.entries.iter().skip_while(|&&entry| entry != row);

    let next = from_row_on.find_map(|&entry| conversation[entry].exchange);
    next.or(turn.exchanges.last().copied())
}

/// The entries that a row shows.
pub fn parts(conversation: &Conversation, row: EntryId) -> Vec<EntryId> {
    let entry = &conversation[row];

    let mut parts = Vec::with_capacity(2);
    parts.push(row);
    match entry.kind() {
        Kind::Call(_) => parts.extend(entry.partner),
        Kind::Text if !entry.is(Marks::BLANK) => parts.extend(joined_after(conversation, row)),
        _ => {}
    }
    parts
}

/// The bytes of JSON behind a row.
pub fn size(conversation: &Conversation, row: EntryId) -> usize {
    let parts = parts(conversation, row);
    parts.iter().map(|&part| conversation[part].size()).sum()
}

/// `None` for an entry that is no row.
pub fn category(conversation: &Conversation, id: EntryId) -> Option<Category> {
    if !is_row(conversation, id) {
        return None;
    }

    let entry = &conversation[id];
    Some(match entry.kind() {
        Kind::Text | Kind::Media if entry.role == Role::User => Category::Prompts,
        Kind::Text if entry.role == Role::System => Category::Notices,
        Kind::Text | Kind::Media => Category::Answers,
        Kind::Harness(Harness::Command | Harness::Attachment) => Category::Prompts,
        Kind::Harness(Harness::Reminder) => Category::Bookkeeping,
        Kind::Thinking => Category::Thinking,
        Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor) => Category::Advisor,
        Kind::Call(_) | Kind::Result(_) => Category::Tools,
        Kind::Notice(Notice::Outcome) if was_retried(conversation, entry) => Category::Bookkeeping,
        Kind::Notice(Notice::Bookkeeping | Notice::Withdrawn) => Category::Bookkeeping,
        Kind::Notice(
            Notice::Outcome
            | Notice::Error
            | Notice::Damage
            | Notice::DamagedLine
            | Notice::Torn
            | Notice::Warning,
        ) => Category::Errors,
        _ => Category::Notices,
    })
}

/// Whether an entry is a row that shows while bookkeeping is hidden.
pub fn is_shown_by_default(conversation: &Conversation, id: EntryId) -> bool {
    category(conversation, id).is_some_and(|category| category != Category::Bookkeeping)
}

/// The row at which to show something about an entry that may have none, such as an empty block.
pub fn nearest_row(conversation: &Conversation, id: EntryId) -> EntryId {
    let entries = &conversation[conversation[id].turn].entries;
    let position = entries.partition_point(|&entry| entry < id);
    let (before, after) = entries.split_at(position);

    let candidates = after.iter().chain(before.iter().rev());
    candidates
        .map(|&entry| row_of(conversation, entry))
        .find(|&row| is_shown_by_default(conversation, row))
        .unwrap_or(id)
}

/// Errors are also the tool calls and consultations that failed.
pub fn is_error(conversation: &Conversation, row: EntryId) -> bool {
    let result = conversation[row].partner;
    let has_failed = result.is_some_and(|result| conversation[result].is(Marks::FAILED));
    let is_notice = matches!(conversation[row].kind(), Kind::Notice(_));
    has_failed || (is_notice && category(conversation, row) == Some(Category::Errors))
}

fn is_row(conversation: &Conversation, id: EntryId) -> bool {
    let entry = &conversation[id];
    if entry.is(Marks::BLANK) {
        return false;
    }

    match entry.kind() {
        Kind::Notice(_) => !entry.is(Marks::RETRACTED),
        Kind::Result(_) => entry.partner.is_none(),
        Kind::Text => joined_before(conversation, id).next().is_none(),
        _ => true,
    }
}

fn was_retried(conversation: &Conversation, outcome: &Entry) -> bool {
    let Some(exchange) = outcome.exchange else {
        return false;
    };
    let failure = conversation[exchange].failure();
    failure.is_some_and(|failure| failure.retried)
}

/// The text blocks, not blank, that a text block is joined on to, nearest first.
fn joined_before(conversation: &Conversation, id: EntryId) -> impl Iterator<Item = EntryId> {
    let before = Neighbours::of(conversation, id).before;
    before
        .iter()
        .rev()
        .copied()
        .take_while(|&block| conversation[block].kind() == Kind::Text)
        .filter(|&block| !conversation[block].is(Marks::BLANK))
}

/// The text blocks that are joined on to a text block, in order.
fn joined_after(conversation: &Conversation, id: EntryId) -> impl Iterator<Item = EntryId> {
    let after = Neighbours::of(conversation, id).after;
    after
        .iter()
        .copied()
        .take_while(|&block| conversation[block].kind() == Kind::Text)
}

/// The blocks of a response that are near enough to one of them to share its row.
#[derive(Default)]
struct Neighbours<'a> {
    before: &'a [EntryId],
    after: &'a [EntryId],
}

impl<'a> Neighbours<'a> {
    fn of(conversation: &'a Conversation, id: EntryId) -> Self {
        let Some(exchange) = conversation[id].exchange else {
            return Self::default();
        };
        let blocks = &conversation[exchange].blocks;
        let Some(position) = position_of(id, blocks) else {
            return Self::default();
        };

        let start = position - position % MAX_JOINED_BLOCKS;
        let end = blocks.len().min(start + MAX_JOINED_BLOCKS);
        Self {
            before: &blocks[start..position],
            after: &blocks[position + 1..end],
        }
    }
}

fn position_of(id: EntryId, blocks: &[EntryId]) -> Option<usize> {
    // A response's blocks mostly follow one another, which saves the search.
    let guess = id.index().saturating_sub(blocks.first()?.index());
    if blocks.get(guess) == Some(&id) {
        return Some(guess);
    }
    blocks.binary_search(&id).ok()
}
