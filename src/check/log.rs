//! Checking an agent's log, from which its next request will be put together.
//!
//! Claude Code tidies some things on the way: blank text, stray thinking, the order of results.
//! Only what is known to reach the API is reported.

use super::Finding;
use crate::model::history::Target;
use crate::model::rules::{self, Item, Violation};
use crate::model::{Bodies, Conversation, EntryId, Kind, Marks, Notice, Role, ThreadId, Tool};

/// What stands between a server call and its result on a branch, and would become a message of its own.
pub fn intruders(conversation: &Conversation, branch: &[EntryId], result: EntryId) -> Vec<EntryId> {
    let Some(call) = conversation[result].partner else {
        return Vec::new();
    };
    let same_response = conversation[call].exchange == conversation[result].exchange;
    let intrudes = |&id: &EntryId| match (conversation[id].role, conversation[id].kind()) {
        (Role::Assistant, _) | (_, Kind::Result(_)) => false,
        (_, Kind::Notice(_)) => same_response && conversation[id].is(Marks::IN_HISTORY),
        // Across responses, reminders ride along inside the tool results.
        _ => same_response || conversation[id].is_prompt(),
    };
    let position = |id| {
        branch
            .binary_search(&id)
            .ok()
            .or_else(|| branch.iter().position(|&other| other == id))
    };
    let between = position(call)
        .zip(position(result))
        .and_then(|(call, result)| branch.get(call + 1..result));
    between
        .unwrap_or_default()
        .iter()
        .copied()
        .filter(intrudes)
        .collect()
}

pub fn findings(
    conversation: &Conversation,
    bodies: &dyn Bodies,
    thread: ThreadId,
) -> Vec<Finding> {
    let head = conversation[thread].head;
    let items = conversation.recorded_history(head, Target::ANY);
    let branch: Vec<_> = conversation.branch_entries(head).collect();
    let entry = |item: &Item<EntryId>| &conversation[item.source.handle()];
    let goes_on_after = |at: usize| {
        items[at..].iter().any(|later| {
            entry(later).exchange != entry(&items[at]).exchange
                && (later.role == Role::Assistant
                    || later.skeleton.opens_turn()
                    || later.skeleton.harness() == Some(crate::model::Harness::Interrupt))
        })
    };
    let reaches_the_api = |&(at, fault): &(usize, Violation)| match fault {
        Violation::EmptyText | Violation::UnsignedThinking | Violation::BadToolInput => true,
        // At the end of a log, the tool may still be running.
        Violation::UnansweredToolCall => entry(&items[at]).partner.is_none() && goes_on_after(at),
        Violation::ResultWithoutCall => {
            entry(&items[at]).partner.is_none()
                || items[at].skeleton.kind != Kind::Result(Tool::Client)
        }
        _ => false,
    };
    let mut faults: Vec<_> = rules::examine(&items)
        .into_iter()
        .filter(reaches_the_api)
        .map(|(at, fault)| (items[at].source.handle(), fault))
        .collect();
    let results = items
        .iter()
        .filter(|item| {
            matches!(
                item.skeleton.kind,
                Kind::Result(Tool::Advisor | Tool::Server)
            )
        })
        .map(|item| item.source.handle());
    let is_split = |&result: &EntryId| {
        conversation[result].is(Marks::ASTRAY)
            || !intruders(conversation, &branch, result).is_empty()
    };
    let split: Vec<_> = results
        .filter(is_split)
        .filter(|result| faults.iter().all(|fault| fault.0 != *result))
        .collect();
    faults.extend(
        split
            .into_iter()
            .map(|result| (result, Violation::SplitCall)),
    );

    let at = |id: EntryId, finding| Finding {
        line: conversation[id].line,
        entry: Some(id),
        ..finding
    };
    let describe = |(id, fault): (EntryId, Violation)| {
        let mut finding = at(
            id,
            Finding::of_fault(
                fault,
                conversation[id].kind(),
                &conversation[id].json(bodies).unwrap_or_default(),
            ),
        );
        if fault == Violation::SplitCall {
            let mut lines: Vec<_> = intruders(conversation, &branch, id)
                .iter()
                .map(|&intruder| conversation[intruder].line.to_string())
                .collect();
            lines.dedup();
            finding.cause = match &lines[..] {
                [] => "the result's chain of parents passes its call by".into(),
                [line] => format!("{} (line {line})", finding.cause),
                lines => format!("{} (lines {})", finding.cause, lines.join(", ")),
            };
        }
        finding
    };
    let mut findings: Vec<_> = faults.into_iter().map(describe).collect();
    // This fault cannot be seen in the advice itself, only in the error that the log ends on.
    let last_word = branch.iter().map(|&id| &conversation[id]).rfind(|entry| {
        entry.role == Role::Assistant || entry.kind() == Kind::Notice(Notice::Error)
    });
    let last_error = last_word
        .filter(|entry| entry.role != Role::Assistant)
        .and_then(|entry| entry.json(bodies).ok());
    if last_error
        .is_some_and(|error| error.contains("Advisor tool result content could not be processed"))
    {
        let encrypted = items
            .iter()
            .filter(|item| item.skeleton.is(Marks::ENCRYPTED));
        findings
            .extend(encrypted.map(|item| at(item.source.handle(), Finding::unreadable_advice())));
    }
    findings
}
