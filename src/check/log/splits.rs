//! Server calls that a log parts from their results.
//!
//! Claude Code makes a message of a command or a reminder that is logged during a call. The result
//! then opens a new message, in which it has no call.

use foldhash::{HashMap, HashSet};

use super::history::recovery;
use super::{Branch, Damage, Fix};
use crate::check::rejection::Rejection;
use crate::check::{Recovery, violations};
use crate::json;
use crate::model::rules::Violation;
use crate::model::{Entry, EntryId, Kind, Marks, Role, Tool};

/// Finds the server calls that something stands between, or whose result has gone astray.
pub(super) fn damage(branch: &Branch, rejection: Option<&Rejection>) -> Vec<Damage> {
    let mut sent = HashSet::default();
    for item in &branch.items {
        if let Kind::Call(Tool::Server | Tool::Advisor)
        | Kind::Result(Tool::Server | Tool::Advisor) = item.skeleton.kind
        {
            sent.insert(item.source.handle());
        }
    }
    if sent.is_empty() {
        return Vec::new();
    }

    let mut damage = Vec::new();
    // All that could intrude, and for each open call how many of those came before it.
    let mut candidates = Vec::new();
    let mut open_calls = HashMap::default();
    // An intruder among several open calls is one finding.
    let mut reported = 0;

    for &id in &branch.entries {
        let entry = &branch.conversation[id];
        if becomes_user_content(entry) {
            candidates.push(id);
        } else if !sent.contains(&id) {
            continue;
        } else if let Kind::Call(_) = entry.kind() {
            open_calls.insert(id, candidates.len());
        } else if let Some(call) = entry.partner
            && let Some(before_call) = open_calls.remove(&call)
        {
            let between = &candidates[before_call.max(reported)..];
            let intruders = intruders_among(branch, between, call, id);
            if !intruders.is_empty() {
                reported = candidates.len();
            }
            if !intruders.is_empty() || entry.is(Marks::ASTRAY) {
                damage.push(describe(branch, id, intruders, rejection));
            }
        }
    }
    damage
}

fn becomes_user_content(entry: &Entry) -> bool {
    match entry.kind() {
        Kind::Notice(_) => entry.is(Marks::IN_HISTORY),
        Kind::Result(_) => false,
        _ => entry.role != Role::Assistant,
    }
}

fn intruders_among(
    branch: &Branch,
    between: &[EntryId],
    call: EntryId,
    result: EntryId,
) -> Vec<EntryId> {
    let conversation = branch.conversation;
    let mut intruders = between.to_vec();
    // Across responses, reminders ride along inside the tool results.
    if conversation[call].exchange != conversation[result].exchange {
        intruders.retain(|&id| conversation[id].is_prompt());
    }
    intruders
}

fn describe(
    branch: &Branch,
    result: EntryId,
    intruders: Vec<EntryId>,
    rejection: Option<&Rejection>,
) -> Damage {
    let mut finding = violations::describe(Violation::SplitCall, &branch.json(result));
    if intruders.is_empty() {
        finding.cause = "the result's chain of parents passes its call by".into();
        finding.remedy = "link the result to its call".into();
    } else {
        finding.cause += &format!(" ({})", line_list(branch, &intruders));
    }

    let recovery = if intruders.iter().all(|&id| is_attachment(branch, id)) {
        Some(Recovery::FixesOnLoading)
    } else {
        recovery(Violation::SplitCall, branch.conversation[result].kind())
    };

    Damage {
        explains_rejection: rejection
            .is_some_and(|rejection| rejection.is_explained_by(&finding, &[])),
        finding: branch.place(finding, result, recovery),
        fix: Some(Fix::Rejoin { result, intruders }),
    }
}

/// Claude Code keeps an attachment out of the middle of a response.
fn is_attachment(branch: &Branch, id: EntryId) -> bool {
    let conversation = branch.conversation;
    let entry = &conversation[id];
    match entry.kind() {
        Kind::Notice(_) => json::field(&branch.json(id), "attachment").is_some(),
        // A queued prompt is an attachment, and unlike any other prompt does not open a turn.
        Kind::Text | Kind::Media => {
            let opener = conversation[entry.turn].entries.first();
            opener.is_some_and(|&opener| conversation[opener].line != entry.line)
        }
        _ => false,
    }
}

fn line_list(branch: &Branch, entries: &[EntryId]) -> String {
    const MAX_LISTED: usize = 6;

    let mut lines: Vec<_> = entries
        .iter()
        .map(|&id| branch.conversation[id].line.to_string())
        .collect();
    lines.dedup();

    match &lines[..] {
        [line] => format!("line {line}"),
        [first, .., last] if lines.len() > MAX_LISTED => format!("lines {first} to {last}"),
        _ => format!("lines {}", lines.join(", ")),
    }
}
