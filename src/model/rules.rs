//! The rules of a history that the API accepts. Sending, `check` and repair all use these.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::{Kind, Marks, Role, Skeleton, Tool};

/// One block of a history. Consecutive items of one role make up a message.
#[derive(Clone, Copy, Debug)]
pub struct Item<T> {
    pub role: Role,
    pub skeleton: Skeleton,
    pub source: Source<T>,
}

/// Which block an item is, given as the caller's own handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<T> {
    Own(T),
    /// An error result, made up for this unanswered call.
    ResultFor(T),
    /// A call, made up for this advisor result that had none.
    CallFor(T),
}

impl<T: Copy> Source<T> {
    pub fn handle(self) -> T {
        let (Self::Own(handle) | Self::ResultFor(handle) | Self::CallFor(handle)) = self;
        handle
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Violation {
    EmptyText,
    BlankText,
    UnsignedThinking,
    TrailingThinking,
    BadToolInput,
    UnansweredToolCall,
    UnansweredServerCall,
    /// A tool result that comes after other content of its message.
    LateResult,
    /// A server call and its result have other content of the user's between them.
    SplitCall,
    ResultWithoutCall,
}

/// The faults of a history, as positions in `items`, in order.
pub fn examine<T>(items: &[Item<T>]) -> Vec<(usize, Violation)> {
    let mut faults = Vec::new();
    let mut client_calls: HashMap<_, usize> = HashMap::default();
    let mut server_calls: HashMap<_, usize> = HashMap::default();
    let mut last_user_content = None;
    let mut start = 0;
    for message in items.chunk_by(|one, next| one.role == next.role) {
        if message[0].role == Role::Assistant {
            faults.extend(
                client_calls
                    .drain()
                    .map(|(_, call)| (call, Violation::UnansweredToolCall)),
            );
        }
        for (at, Item { role, skeleton, .. }) in (start..).zip(message) {
            let fault = match skeleton.kind {
                _ if skeleton.is(Marks::EMPTY) => Some(Violation::EmptyText),
                _ if skeleton.is(Marks::BLANK) && !is_spacing(message, at - start) => {
                    Some(Violation::BlankText)
                }
                _ if skeleton.is(Marks::UNSIGNED) => Some(Violation::UnsignedThinking),
                _ if skeleton.is(Marks::BAD_INPUT) => Some(Violation::BadToolInput),
                Kind::Thinking if at + 1 == start + message.len() => {
                    Some(Violation::TrailingThinking)
                }
                Kind::Call(tool) => {
                    let calls = if tool == Tool::Client {
                        &mut client_calls
                    } else {
                        &mut server_calls
                    };
                    calls.insert(skeleton.call, at);
                    None
                }
                Kind::Result(tool) => {
                    let calls = if tool == Tool::Client {
                        &mut client_calls
                    } else {
                        &mut server_calls
                    };
                    match calls.remove(&skeleton.call) {
                        None => Some(Violation::ResultWithoutCall),
                        Some(call) if last_user_content < Some(call) => None,
                        Some(_) if tool == Tool::Client => Some(Violation::LateResult),
                        Some(_) => Some(Violation::SplitCall),
                    }
                }
                _ => {
                    last_user_content = if *role == Role::Assistant {
                        last_user_content
                    } else {
                        Some(at)
                    };
                    None
                }
            };
            faults.extend(fault.map(|fault| (at, fault)));
        }
        start += message.len();
    }
    faults.extend(
        client_calls
            .into_values()
            .map(|call| (call, Violation::UnansweredToolCall)),
    );
    // A server call may stay pending at the very end, where the next response answers it.
    let overtaken = server_calls
        .into_values()
        .filter(|&call| last_user_content > Some(call));
    faults.extend(overtaken.map(|call| (call, Violation::UnansweredServerCall)));
    faults.sort_by_key(|&(at, _)| at);
    faults
}

/// The API itself writes a block of white space between two cited passages.
fn is_spacing<T>(message: &[Item<T>], at: usize) -> bool {
    let is_cited = |at| {
        message
            .get(at)
            .is_some_and(|item: &Item<T>| item.skeleton.is(Marks::CITED))
    };
    at > 0 && is_cited(at - 1) && is_cited(at + 1)
}

/// Applies each fault's remedy until none is left, and returns what was mended.
pub fn mend<T: Copy>(items: &mut Vec<Item<T>>) -> Vec<(Item<T>, Violation)> {
    let mut mended = Vec::new();
    // Each round removes, adds or moves items for good, and what that uncovers is for the next.
    for _ in 0..=items.len() {
        let faults = examine(items);
        if faults.is_empty() {
            break;
        }
        mended.extend(faults.iter().map(|&(at, fault)| (items[at], fault)));
        *items = remedy(items, faults.into_iter().collect());
    }
    mended
}

fn remedy<T: Copy>(items: &[Item<T>], faults: HashMap<usize, Violation>) -> Vec<Item<T>> {
    let misplaced = faults
        .iter()
        .filter(|(_, fault)| matches!(fault, Violation::SplitCall | Violation::LateResult));
    let awaited: HashSet<_> = misplaced.map(|(&at, _)| items[at].skeleton.call).collect();
    let (mut kept, mut owed, mut held) = (Vec::new(), Vec::new(), VecDeque::new());
    let mut waiting = HashSet::default();
    for (at, &item) in items.iter().enumerate() {
        let (kind, handle) = (item.skeleton.kind, item.source.handle());
        let is_user_content = item.role != Role::Assistant && !matches!(kind, Kind::Result(_));
        if item.role != Role::Assistant {
            kept.append(&mut owed);
        }
        let made_up = |role, kind, source| Item {
            role,
            skeleton: Skeleton {
                kind,
                marks: Marks::empty(),
                ..item.skeleton
            },
            source,
        };
        match (faults.get(&at), kind) {
            (Some(Violation::UnansweredToolCall), _) => {
                kept.push(item);
                owed.push(made_up(
                    Role::User,
                    Kind::Result(Tool::Client),
                    Source::ResultFor(handle),
                ));
            }
            (Some(Violation::ResultWithoutCall), Kind::Result(Tool::Advisor))
                if item.role == Role::Assistant =>
            {
                kept.extend([
                    made_up(
                        Role::Assistant,
                        Kind::Call(Tool::Advisor),
                        Source::CallFor(handle),
                    ),
                    item,
                ]);
            }
            (Some(Violation::SplitCall | Violation::LateResult), _) => {
                waiting.remove(&item.skeleton.call);
                kept.push(item);
            }
            (Some(_), _) => {}
            (None, _) if is_user_content && !waiting.is_empty() => held.push_back(item),
            (None, _) => {
                if is_user_content {
                    kept.extend(held.drain(..));
                }
                if matches!(kind, Kind::Call(_)) && awaited.contains(&item.skeleton.call) {
                    waiting.insert(item.skeleton.call);
                }
                kept.push(item);
            }
        }
        // What stood in a result's way goes where the user next speaks.
        let next_role = items.get(at + 1).map(|next| next.role);
        if item.role != Role::Assistant && next_role == Some(Role::Assistant) && waiting.is_empty()
        {
            kept.extend(held.drain(..));
        }
    }
    kept.extend(owed.into_iter().chain(held));
    kept
}
