//! Where added and moved records go in a log.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::lines::Lines;
use crate::json;
use crate::model::{Conversation, EntryId, ExchangeId, Kind, ThreadId, Tool};

/// Records that wait for their place in one thread, all of which one walk along its branch finds.
#[derive(Default)]
pub struct Placement {
    /// Records with a tool result, by their call. They go right after its response.
    results: HashMap<EntryId, String>,
    /// Records with the user's words, by the result that they stood before. They go before the next prompt.
    words: HashMap<EntryId, Vec<String>>,
}

impl Placement {
    pub fn answers(&self, call: EntryId) -> bool {
        self.results.contains_key(&call)
    }

    pub fn add_result(&mut self, call: EntryId, record: String) {
        self.results.insert(call, record);
    }

    pub fn add_words(&mut self, after: EntryId, record: String) {
        self.words.entry(after).or_default().push(record);
    }

    /// Inserts the waiting results after their calls' responses, and the waiting words before the next prompt.
    pub fn place(mut self, conversation: &Conversation, thread: ThreadId, lines: &mut Lines) {
        if self.results.is_empty() && self.words.is_empty() {
            return;
        }

        let branch: Vec<_> = conversation
            .branch_entries(conversation[thread].head)
            .filter(|&id| !lines.is_removed(conversation[id].line))
            .collect();
        let mut by_line: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        let mut results = Vec::new();
        let mut owed_to: Option<ExchangeId> = None;
        let mut words = Vec::new();

        for &id in &branch {
            let entry = &conversation[id];
            let ends_the_wait = entry.exchange != owed_to
                && !matches!(entry.kind(), Kind::Notice(_) | Kind::Result(Tool::Client));
            if ends_the_wait && !results.is_empty() {
                by_line.entry(entry.line).or_default().append(&mut results);
            }
            if entry.is_prompt() && !words.is_empty() {
                by_line.entry(entry.line).or_default().append(&mut words);
            }

            if let Some(result) = self.results.remove(&id) {
                results.push(result);
                owed_to = entry.exchange;
            }
            words.extend(self.words.remove(&id).unwrap_or_default());
        }

        for (line, records) in by_line {
            lines.insert_before(line, records);
        }

        let last_uuid = branch.iter().rev().find_map(|&id| {
            let record = lines.record(conversation[id].line)?;
            json::field(record, "uuid").map(String::from)
        });
        lines.append(last_uuid, [results, words].concat());
    }
}
