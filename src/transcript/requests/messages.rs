//! Finding the messages of a described request, by their hashes.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use crate::model::sendable::message_json;
use crate::model::{
    Conversation, Digest, EntryId, Kind, Marks, RequestPart, Role, TurnId, meaning,
};
use crate::transcript::Transcript;

/// Where in a conversation a request was made.
#[derive(Clone, Copy)]
pub struct Place {
    /// The last turn of its branch.
    pub leaf: Option<TurnId>,
    /// The first block of its response.
    pub answer: Option<EntryId>,
}

impl Transcript {
    /// The message for each hash. `None` if the log does not have them all.
    pub(super) fn messages_with(&self, hashes: &[String], place: Place) -> Option<Vec<Value>> {
        let mut found = HashMap::default();
        let mut missing = HashSet::default();
        for hash in hashes {
            match self.recorded_message(hash) {
                Some(message) => _ = found.insert(hash, message),
                None => _ = missing.insert(hash),
            }
        }

        let user_runs = user_runs(&self.conversation, place.leaf);
        for blocks in candidates(&self.conversation, &user_runs, place) {
            if missing.is_empty() {
                break;
            }
            if let Some(message) = self.message_of(blocks)
                && let Some(hash) = missing.take(&hash_of(&message))
            {
                found.insert(hash, message);
            }
        }

        hashes.iter().map(|hash| found.get(hash).cloned()).collect()
    }

    /// A message that has a record of its own.
    fn recorded_message(&self, hash: &str) -> Option<Value> {
        let message = self.read_part(RequestPart::Message(Digest::of(hash)), "message")?;
        (hash_of(&message) == hash).then_some(message)
    }

    fn message_of(&self, blocks: &[EntryId]) -> Option<Value> {
        let role = self.conversation[*blocks.first()?].role;

        let mut content = Vec::new();
        for &block in blocks {
            content.push(self.conversation[block].json(&self.store).ok()?);
        }
        meaning::parse(&message_json(role, &content))
    }
}

/// The user's blocks on a branch, in one run for each response that they follow.
fn user_runs(conversation: &Conversation, leaf: Option<TurnId>) -> Vec<Vec<EntryId>> {
    let mut runs = Vec::new();
    let mut run = Vec::new();
    let mut latest_response = None;

    for id in conversation.branch_entries(leaf) {
        let entry = &conversation[id];
        if matches!(entry.kind(), Kind::Notice(_)) || entry.is(Marks::RETRACTED) {
            continue;
        }

        // Results of parallel calls may lie between the lines of their response.
        if entry.exchange.is_some() && entry.exchange != latest_response {
            runs.push(std::mem::take(&mut run));
            latest_response = entry.exchange;
        }
        if entry.role == Role::User {
            run.push(id);
        }
    }

    runs.push(run);
    runs
}

/// The blocks that may have been sent as one message: each response, each run, and each record in a run.
///
/// The likeliest come first. A request holds what lies just before it, which in a long log is very little of it.
fn candidates<'a>(
    conversation: &'a Conversation,
    user_runs: &'a [Vec<EntryId>],
    place: Place,
) -> Vec<&'a [EntryId]> {
    let mut candidates: Vec<&[EntryId]> = Vec::new();
    for turn in conversation.lineage(place.leaf) {
        for &exchange in &conversation[turn].exchanges {
            candidates.push(&conversation[exchange].blocks);
        }
    }

    for run in user_runs {
        candidates.push(run);
        let records = run.chunk_by(|&one, &next| conversation[one].line == conversation[next].line);
        candidates.extend(records.filter(|record| record.len() < run.len()));
    }

    candidates.sort_unstable_by_key(|blocks| {
        let first = blocks.first().copied();
        let is_later = place.answer.is_some() && first >= place.answer;
        (is_later, Reverse(first))
    });
    candidates
}

/// SHA-256 of a message as compact JSON, with its keys sorted and no cache markers.
fn hash_of(message: &Value) -> String {
    let mut canonical = meaning::with_blocks(message.clone());
    if let Some(Value::Array(blocks)) = canonical.get_mut("content") {
        for block in blocks.iter_mut().filter_map(Value::as_object_mut) {
            block.shift_remove("cache_control");
        }
    }
    canonical.sort_all_objects();

    let hash = Sha256::digest(canonical.to_string());
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}
