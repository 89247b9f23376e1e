//! The request behind `/compact`. It must fit when the conversation itself no longer does.

use std::io;

use super::Session;
use crate::model::history::Target;
use crate::model::rules::Source;
use crate::model::sendable::message_json;
use crate::model::{Harness, Kind, Role, Tool, TurnId, json, text_block};

const INSTRUCTION: &str = "The text above is the earlier part of a conversation that has grown too long. Write the \
summary that will replace it. Keep the user's goals and constraints, the decisions and their reasons, any advice that \
was given, exact names, paths and figures, and what is still to do. Write only the summary.";

const LONGEST_TOOL_TEXT: usize = 2000;
/// Two bytes for each token of the window leave room for dense text and for the summary.
const BYTES_PER_TOKEN: usize = 2;
const CAUTIOUS_WINDOW: u64 = 100_000;

#[derive(Clone, Debug)]
pub struct Compaction {
    older: String,
    /// The latest turn is small enough to go on word for word.
    pub keeps_last_turn: bool,
    room: usize,
}

impl Compaction {
    /// `None` when there is nothing to summarise.
    pub fn of(session: &Session, leaf: Option<TurnId>, model: &str) -> io::Result<Option<Self>> {
        let (conversation, bodies) = (
            session.conversation(),
            session.transcript.store.sequential(),
        );
        let room = session
            .catalog()
            .get(model)
            .and_then(|model| model.context)
            .unwrap_or(CAUTIOUS_WINDOW) as usize
            * BYTES_PER_TOKEN;
        let items = conversation.sendable_history(leaf, Target::ANY);
        let entries: Vec<_> = items
            .iter()
            .filter(|item| matches!(item.source, Source::Own(_)))
            .map(|item| &conversation[item.source.handle()])
            .collect();
        let last_turn = entries.last().map(|entry| entry.turn);
        let (older, last) = entries.split_at(
            entries
                .iter()
                .rposition(|entry| Some(entry.turn) != last_turn)
                .map_or(0, |at| at + 1),
        );
        let keeps_last_turn = older.iter().any(|entry| entry.is_prompt())
            && last.iter().map(|entry| entry.size()).sum::<usize>() < room / 8;
        let mut text = String::new();
        for entry in if keeps_last_turn { older } else { &entries } {
            let block = entry.json(&bodies)?;
            let (speaker, words) = match entry.kind() {
                Kind::Harness(Harness::Summary) => {
                    ("summary so far".into(), json::text_field(&block, "text"))
                }
                Kind::Text | Kind::Harness(_) => {
                    (entry.role.to_string(), json::text_field(&block, "text"))
                }
                Kind::Result(Tool::Advisor) => (
                    "advisor".into(),
                    json::field(&block, "content").and_then(|c| json::text_field(c, "text")),
                ),
                Kind::Call(Tool::Advisor) | Kind::Thinking => continue,
                Kind::Media => (
                    entry.role.to_string(),
                    Some("(an image or a document)".into()),
                ),
                _ => (
                    "tool".into(),
                    Some(block[..block.floor_char_boundary(LONGEST_TOOL_TEXT)].into()),
                ),
            };
            text.extend(words.map(|words| format!("[{speaker}]\n{words}\n\n")));
        }
        Ok((!text.is_empty()).then_some(Self {
            older: text,
            keeps_last_turn,
            room,
        }))
    }

    /// Makes the request smaller, unless that has stopped being of use.
    pub fn shrink(&mut self) -> bool {
        self.room = self.room.min(self.older.len()) / 2;
        self.room > 2000
    }

    pub fn omits_the_middle(&self) -> bool {
        self.older.len() > self.room
    }

    pub fn message(&self) -> String {
        let mut text = self.older.clone();
        if self.omits_the_middle() {
            let (start, end) = (
                text.floor_char_boundary(self.room / 4),
                text.ceil_char_boundary(text.len() - self.room * 3 / 4),
            );
            text.replace_range(start..end, "\n\n[a part that did not fit is left out]\n\n");
        }
        message_json(Role::User, &[text_block(&text), text_block(INSTRUCTION)])
    }
}

pub fn summary_block(summary: &str) -> String {
    text_block(&format!("Summary of the conversation so far:\n\n{summary}"))
}
