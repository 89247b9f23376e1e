//! The rules that pair each call with its result.

use foldhash::{HashMap, HashSet};

use super::{Allowance, Item, Violated, Violation, messages, new_ids};
use crate::model::{Digest, Kind, Marks, Role, Skeleton, Tool};

/// Finds the violations in how calls and results are paired.
pub(super) fn examine<T>(items: &[Item<T>], allowance: Allowance, found: &mut Vec<Violated>) {
    let new_ids = new_ids(items);
    let mut pairing = Pairing {
        allowance,
        found,
        client_calls: HashMap::default(),
        server_calls: HashMap::default(),
        running: HashSet::default(),
        last_user_content: None,
    };

    for message in messages(items) {
        if message.role == Role::Assistant {
            pairing.close_client_calls();
        }

        for (at, skeleton) in message.skeletons() {
            let id = new_ids.get(&at).copied().unwrap_or(skeleton.call);
            match skeleton.kind {
                // Such a call is removed, and so cannot be answered.
                Kind::Call(_) if skeleton.is(Marks::BAD_INPUT) => {}
                Kind::Call(_) => pairing.add_call(at, skeleton, id),
                Kind::Result(Tool::Client) => pairing.add_client_result(at, skeleton, id),
                Kind::Result(_) => pairing.add_server_result(at, id),
                _ => pairing.add_content(at, message.role, skeleton),
            }
        }

        // Only the opening can answer a call that is not here.
        if message.role == Role::Assistant {
            pairing.allowance.starts_midway = false;
        }
    }
    pairing.finish();
}

/// The calls that await a result, during one walk through a history.
struct Pairing<'a> {
    allowance: Allowance,
    found: &'a mut Vec<Violated>,
    /// The position of each call, by its id.
    client_calls: HashMap<Digest, usize>,
    server_calls: HashMap<Digest, usize>,
    /// The calls that a `running` result has kept open.
    running: HashSet<Digest>,
    /// The latest block that is neither the assistant's nor a result.
    last_user_content: Option<usize>,
}

impl Pairing<'_> {
    fn add_call(&mut self, at: usize, call: Skeleton, id: Digest) {
        if call.is(Marks::BAD_ID) {
            self.found.push(Violation::MalformedCallId.at(at));
        } else if id != call.call {
            self.found.push(Violation::DuplicateCallId.at(at));
        }

        if call.kind == Kind::Call(Tool::Client) {
            self.client_calls.insert(id, at);
        } else {
            self.server_calls.insert(id, at);
        }
    }

    fn add_client_result(&mut self, at: usize, result: Skeleton, id: Digest) {
        let was_running = !self.running.is_empty() && self.running.remove(&id);
        if !was_running {
            let call = self.client_calls.remove(&id);
            if !self.pair(at, call, Violation::LateResult) {
                return;
            }
        }

        let is_running = result.is(Marks::RUNNING);
        if is_running {
            self.running.insert(id);
        }
        if self.allowance.running_results {
            return;
        }
        if was_running {
            self.found.push(Violation::FurtherResult.at(at));
        } else if is_running {
            self.found.push(Violation::RunningResult.at(at));
        }
    }

    fn add_server_result(&mut self, at: usize, id: Digest) {
        let call = self.server_calls.remove(&id);
        self.pair(at, call, Violation::SplitCall);
    }

    /// Judges the result at `at`, and says whether it has a call.
    fn pair(&mut self, at: usize, call: Option<usize>, if_apart: Violation) -> bool {
        let Some(call) = call else {
            if !self.allowance.starts_midway {
                self.found.push(Violation::ResultWithoutCall.at(at));
            }
            return false;
        };

        if self.last_user_content > Some(call) {
            self.found.push(if_apart.at(at));
        }
        true
    }

    fn add_content(&mut self, at: usize, role: Role, skeleton: Skeleton) {
        // Blank text is removed, and so stands in nothing's way.
        if role != Role::Assistant && !skeleton.is(Marks::BLANK) {
            self.last_user_content = Some(at);
        }
    }

    /// Reports the client calls that are still open as unanswered.
    ///
    /// A client call must be answered before the assistant speaks again.
    fn close_client_calls(&mut self) {
        if self.client_calls.is_empty() {
            return;
        }

        // Taken, not drained: draining costs as much as the map was ever large.
        for call in std::mem::take(&mut self.client_calls).into_values() {
            self.found.push(Violation::UnansweredToolCall.at(call));
        }
    }

    fn finish(mut self) {
        self.close_client_calls();

        // A server call may stay pending at the very end, where the next response answers it.
        for call in self.server_calls.into_values() {
            if self.last_user_content > Some(call) {
                self.found.push(Violation::UnansweredServerCall.at(call));
            }
        }
    }
}
