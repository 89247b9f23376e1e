//! Changing the blocks of a log's records.
//!
//! The record itself always stays. It may be the only one with its response's usage, and a
//! gateway's responses can only be told apart by the user's records between them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::lines::{Lines, content_of};
use crate::json;
use crate::model::{Bodies, Conversation, EntryId, Kind, as_block, content_blocks, text_block};

/// What Claude Code itself puts in a message that has nothing else.
const NO_CONTENT: &str = "(no content)";
const REMOVED_RESULT: &str = "(A tool result that was out of place stood here.)";

/// Changes to blocks, gathered so that each line is taken apart and written only once.
pub struct BlockEdits<'a> {
    conversation: &'a Conversation,
    bodies: &'a dyn Bodies,
    /// The blocks of each line that has been touched, by its number.
    lines: BTreeMap<u32, Vec<Block>>,
    /// Where each entry of those lines is among its line's blocks.
    places: HashMap<EntryId, usize>,
    removed: HashSet<EntryId>,
}

/// One block of a record, as JSON.
pub struct Block {
    pub json: String,
    /// A new block that goes before it.
    pub preceded_by: Option<String>,
    entry: Option<EntryId>,
}

impl<'a> BlockEdits<'a> {
    pub fn new(conversation: &'a Conversation, bodies: &'a dyn Bodies) -> Self {
        Self {
            conversation,
            bodies,
            lines: BTreeMap::new(),
            places: HashMap::default(),
            removed: HashSet::default(),
        }
    }

    /// An entry's block, to be changed. `None` if its line is not one record that holds it.
    pub fn block(&mut self, lines: &Lines, id: EntryId) -> Option<&mut Block> {
        let number = self.conversation[id].line;
        if !self.lines.contains_key(&number) {
            let blocks = self.split_record(lines.record(number).unwrap_or_default(), id);
            self.lines.insert(number, blocks);
        }

        let place = *self.places.get(&id)?;
        self.lines.get_mut(&number)?.get_mut(place)
    }

    /// Takes an entry's block out, and returns it.
    pub fn remove(&mut self, lines: &Lines, id: EntryId) -> Option<String> {
        let json = self.block(lines, id)?.json.clone();
        self.removed.insert(id);
        Some(json)
    }

    /// The blocks of the record that `id` came from, each matched with its entry.
    fn split_record(&mut self, record: &str, id: EntryId) -> Vec<Block> {
        let mut entries = self.entries_of_line(id).into_iter().peekable();
        let mut blocks = Vec::new();
        for block in content_blocks(content_of(record).unwrap_or_default()) {
            let json = as_block(block.into()).into_owned();
            let entry = entries.next_if(|&entry| {
                let own = self.conversation[entry].json(self.bodies);
                own.is_ok_and(|own| own == json)
            });

            if let Some(entry) = entry {
                self.places.insert(entry, blocks.len());
            }
            blocks.push(Block {
                json,
                preceded_by: None,
                entry,
            });
        }
        blocks
    }

    /// The blocks on the same line as `id`, which were folded one after another.
    pub fn entries_of_line(&self, id: EntryId) -> Vec<EntryId> {
        let entries = self.conversation.entries();
        let line = self.conversation[id].line;
        let before = entries[..id.index()].iter().rev();
        let first = id.index() - before.take_while(|entry| entry.line == line).count();

        (first..)
            .map(EntryId::new)
            .zip(&entries[first..])
            .take_while(|(_, entry)| entry.line == line)
            .filter(|(_, entry)| !matches!(entry.kind(), Kind::Notice(_)))
            .map(|(id, _)| id)
            .collect()
    }

    /// Writes every changed record back.
    pub fn write(self, lines: &mut Lines) {
        for (&number, blocks) in &self.lines {
            let Some(first) = blocks.iter().find_map(|block| block.entry) else {
                continue;
            };
            let first = &self.conversation[first];
            let mut content = self.content(blocks);

            // A response's other records fill its message. Any other record needs content of its own.
            if content.is_empty() && first.exchange.is_none() {
                if let Kind::Result(_) = first.kind() {
                    // Without the flag, the note would be taken for a prompt.
                    lines.edit(number, |record| json::with_field(record, "isMeta", "true"));
                    content.push(text_block(REMOVED_RESULT));
                } else {
                    content.push(text_block(NO_CONTENT));
                }
            }
            lines.edit(number, |record| with_content(record, &content));
        }
    }

    fn content(&self, blocks: &[Block]) -> Vec<String> {
        let mut content = Vec::new();
        for block in blocks {
            content.extend(block.preceded_by.clone());

            let Some(removed) = block.entry.filter(|entry| self.removed.contains(entry)) else {
                content.push(block.json.clone());
                continue;
            };
            if self.leaves_answer_unfinished(removed) {
                content.push(text_block(NO_CONTENT));
            }
        }
        content
    }

    /// Whether this removed block was its response's last, and leaves it empty or ending in thinking.
    fn leaves_answer_unfinished(&self, removed: EntryId) -> bool {
        let conversation = self.conversation;
        let Some(exchange) = conversation[removed].exchange else {
            return false;
        };
        let blocks = &conversation[exchange].blocks;
        if blocks.last() != Some(&removed) {
            return false;
        }

        let last_kept = blocks.iter().rfind(|block| !self.removed.contains(block));
        last_kept.is_none_or(|&block| conversation[block].kind() == Kind::Thinking)
    }
}

fn with_content(record: &str, blocks: &[String]) -> String {
    let old = content_of(record).unwrap_or_default();
    let content = match blocks {
        [] => "[]".into(),
        _ => json::with_items(old, blocks),
    };
    let message = json::field(record, "message").unwrap_or("{}");
    let message = json::with_field(message, "content", &content);
    json::with_field(record, "message", &message)
}
