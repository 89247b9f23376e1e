//! Spending that is no block's: sub-agents, side requests, and what only running totals report.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::parts::Parts;
use super::{Part, PartKind, Source};
use crate::cost::{Amount, Booked, Books, PostingKind, Remainder};
use crate::model::{Conversation, EntryId, Kind, Marks, ThreadId, TurnKey};

/// Adds all that a sub-agent or a side request spent as one part.
pub fn add_thread(source: Source, thread: ThreadId, parts: &mut Parts) {
    let conversation = &source.transcript.conversation;
    let id = match conversation[thread].side_purpose {
        Some(purpose) => parts.named(PartKind::SideRequest, &purpose.to_string()),
        None => parts.sub_agent(outermost_call(conversation, thread)),
    };

    let mut turns = conversation[thread].roots.to_vec();
    while let Some(turn) = turns.pop() {
        turns.extend(&conversation[turn].children);

        for &exchange in &conversation[turn].exchanges {
            if let Some(booked) = source.books.of_exchange(source.file, exchange) {
                add_posting(&mut parts[id], booked);
            }
        }
    }
}

/// Adds the postings that no file has a response for. `conversation` is given if the books are its alone.
pub fn add_unlisted(books: &Books, conversation: Option<&Conversation>, parts: &mut Parts) {
    for (booked, turn) in books.additions() {
        let id = match booked.posting.kind {
            PostingKind::Remainder(remainder) => {
                parts.named(PartKind::Remainder, name_of(remainder))
            }
            _ => {
                let line = booked.posting.line;
                parts.sub_agent(conversation.and_then(|own| call_reported_at(own, turn?, line)))
            }
        };
        add_posting(&mut parts[id], booked);
    }
}

/// Makes the parts add up to the total, whatever they have left out.
pub fn add_unexplained(total: Amount, parts: &mut Vec<Part>) {
    let explained: Decimal = parts.iter().map(|part| part.costs.total()).sum();
    if explained >= total.usd {
        return;
    }

    let mut part = Part::new(PartKind::Unexplained, Arc::default());
    part.costs.other = total.usd - explained;
    parts.push(part);
}

fn name_of(remainder: Remainder) -> &'static str {
    match remainder {
        Remainder::SideRequests => "titles, suggestions and the like",
        Remainder::StreamResult => "output and requests of `result` lines",
    }
}

fn add_posting(part: &mut Part, booked: Booked) {
    let posting = booked.posting;
    part.costs.other += booked.executor().usd;
    part.costs.advisor += booked.advisor().usd;

    if !posting.is_response() {
        part.tokens += posting.tokens().total();
        return;
    }
    part.requests += 1;
    for spend in &posting.spends {
        part.tokens = part.tokens.max(spend.tokens.prompt());
    }
}

/// The call that started a sub-agent, or that started the sub-agent that started it.
fn outermost_call(conversation: &Conversation, thread: ThreadId) -> Option<EntryId> {
    let call_before =
        |&call: &EntryId| conversation[conversation[conversation[call].turn].thread].call;
    let calls = std::iter::successors(conversation[thread].call, call_before);

    // A damaged log could make the calls a circle.
    calls.take(conversation.thread_ids().len()).last()
}

/// The call whose result, on this line, reports a sub-agent's usage.
fn call_reported_at(conversation: &Conversation, turn: TurnKey, line: u32) -> Option<EntryId> {
    let turn = conversation.turn_of(turn)?;
    if let Some(call) = outermost_call(conversation, conversation[turn].thread) {
        return Some(call);
    }

    let entries = conversation[turn]
        .entries
        .iter()
        .map(|&id| &conversation[id]);
    entries
        .filter(|entry| entry.line == line && matches!(entry.kind(), Kind::Result(_)))
        .filter_map(|result| result.partner)
        .max_by_key(|&call| conversation[call].is(Marks::DELEGATES))
}
