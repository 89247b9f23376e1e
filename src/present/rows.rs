//! Which entries are rows of a transcript. A result shows with its call, and adjacent text as one.

use strum::{Display, EnumString, VariantArray};

use crate::model::{Conversation, EntryId, Harness, Kind, Marks, Notice, Role, Tool};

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
    Bookkeeping,
}

/// The blocks of an entry's response before it, and from it on.
fn neighbours(conversation: &Conversation, id: EntryId) -> (&[EntryId], &[EntryId]) {
    let blocks = conversation[id]
        .exchange
        .map_or(&[][..], |exchange| &conversation[exchange].blocks);
    // A response's blocks mostly follow one another, which saves the search.
    let guess = blocks
        .first()
        .map_or(0, |first| id.0.saturating_sub(first.0) as usize);
    blocks.split_at(if blocks.get(guess) == Some(&id) {
        guess
    } else {
        blocks.partition_point(|&block| block < id)
    })
}

/// Citations cut one paragraph into many text blocks. A run of them is cut here too, or a row could have no end.
const LONGEST_RUN: usize = 256;

/// The text blocks, not blank, that a text block is joined on to, nearest first.
fn joined_before(conversation: &Conversation, id: EntryId) -> impl Iterator<Item = EntryId> {
    let before = neighbours(conversation, id).0;
    let run = before[before.len() / LONGEST_RUN * LONGEST_RUN..]
        .iter()
        .rev()
        .copied();
    run.take_while(|&block| conversation[block].kind() == Kind::Text)
        .filter(|&block| !conversation[block].is(Marks::BLANK))
}

/// The row in which an entry is shown.
pub fn row_of(conversation: &Conversation, id: EntryId) -> EntryId {
    match conversation[id].kind() {
        Kind::Result(_) => conversation[id].partner.unwrap_or(id),
        Kind::Text => joined_before(conversation, id).last().unwrap_or(id),
        _ => id,
    }
}

/// The entries that a row shows.
pub fn parts(conversation: &Conversation, row: EntryId) -> Vec<EntryId> {
    match (conversation[row].kind(), neighbours(conversation, row)) {
        (Kind::Call(_), _) => std::iter::once(row)
            .chain(conversation[row].partner)
            .collect(),
        (Kind::Text, (before, run @ [_, ..])) if !conversation[row].is(Marks::BLANK) => {
            let run = run.iter().take(LONGEST_RUN - before.len() % LONGEST_RUN);
            run.copied()
                .take_while(|&block| conversation[block].kind() == Kind::Text)
                .collect()
        }
        _ => vec![row],
    }
}

pub fn size(conversation: &Conversation, row: EntryId) -> usize {
    parts(conversation, row)
        .into_iter()
        .map(|part| conversation[part].size())
        .sum()
}

/// `None` for an entry that is no row.
pub fn category(conversation: &Conversation, id: EntryId) -> Option<Category> {
    let entry = &conversation[id];
    let was_retried = || {
        entry
            .exchange
            .and_then(|exchange| conversation[exchange].failure())
            .is_some_and(|failure| failure.retried)
    };
    Some(match entry.kind() {
        Kind::Notice(_) if entry.is(Marks::RETRACTED) => return None,
        _ if entry.is(Marks::BLANK) => return None,
        Kind::Result(_) if entry.partner.is_some() => return None,
        Kind::Text if joined_before(conversation, id).next().is_some() => return None,
        Kind::Text | Kind::Media if entry.role == Role::User => Category::Prompts,
        Kind::Text if entry.role == Role::System => Category::Notices,
        Kind::Harness(Harness::Command | Harness::Attachment) => Category::Prompts,
        Kind::Text | Kind::Media => Category::Answers,
        Kind::Thinking => Category::Thinking,
        Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor) => Category::Advisor,
        Kind::Call(_) | Kind::Result(_) => Category::Tools,
        Kind::Notice(Notice::Outcome) if was_retried() => Category::Bookkeeping,
        Kind::Notice(
            Notice::Outcome | Notice::Error | Notice::Damage | Notice::Torn | Notice::Warning,
        ) => Category::Errors,
        Kind::Harness(Harness::Reminder)
        | Kind::Notice(Notice::Bookkeeping | Notice::Withdrawn) => Category::Bookkeeping,
        _ => Category::Notices,
    })
}

/// The row at which to show something about an entry that may have none, such as an empty block.
pub fn nearest_row(conversation: &Conversation, id: EntryId) -> EntryId {
    let entries = &conversation[conversation[id].turn].entries;
    let (before, after) = entries.split_at(entries.partition_point(|&entry| entry < id));
    let mut rows = after
        .iter()
        .chain(before.iter().rev())
        .map(|&entry| row_of(conversation, entry));
    rows.find(|&row| {
        category(conversation, row).is_some_and(|category| category != Category::Bookkeeping)
    })
    .unwrap_or(id)
}

/// Errors are also the tool calls and consultations that failed.
pub fn is_error(conversation: &Conversation, row: EntryId) -> bool {
    let failed = conversation[row]
        .partner
        .is_some_and(|result| conversation[result].is(Marks::FAILED));
    failed || category(conversation, row) == Some(Category::Errors)
}
