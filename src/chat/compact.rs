//! The request behind `/compact`. It must fit when the conversation itself no longer does.

use std::io;

use crate::json;
use crate::model::history::Target;
use crate::model::rules::ItemSource;
use crate::model::sendable::message_json;
use crate::model::{
    Bodies, Entry, ExchangeId, Harness, Kind, Notice, Role, Tool, TurnId, is_blank, text_block,
};
use crate::session::Session;

const INSTRUCTION: &str = "The text above is the earlier part of a conversation that has grown too long. Write the \
summary that will replace it. Keep the user's goals and constraints, the decisions and their reasons, any advice that \
was given, exact names, paths and figures, and what is still to do. Write only the summary.";

const MAX_TOOL_TEXT_BYTES: usize = 2000;
/// Two bytes for each token of the window leave room for dense text and for the summary.
const BYTES_PER_TOKEN: usize = 2;
/// For a model whose context window is not known.
const CAUTIOUS_WINDOW: u64 = 100_000;
/// A summary of fewer bytes than this would be of no use.
const MIN_ROOM_BYTES: usize = 2000;

/// The text that is to be summarised.
#[derive(Clone, Debug)]
pub struct Compaction {
    text: String,
    /// The latest turn is small enough to go on word for word, and is not in the text.
    keeps_last_turn: bool,
    /// How many bytes of the text a request can take.
    room: usize,
}

impl Compaction {
    /// `None` when there is nothing to summarise.
    pub fn of(session: &Session, leaf: Option<TurnId>, model: &str) -> io::Result<Option<Self>> {
        let window = session.catalog().get(model).and_then(|model| model.context);
        let room = window.unwrap_or(CAUTIOUS_WINDOW) as usize * BYTES_PER_TOKEN;

        let conversation = session.conversation();
        let items = conversation.sendable_history(leaf, Target::ANY);
        let entries: Vec<_> = items
            .iter()
            .filter(|item| matches!(item.source, ItemSource::Own(_)))
            .map(|item| &conversation[item.source.handle()])
            .collect();

        let mut turns = entries.chunk_by(|one, next| one.turn == next.turn);
        let last_turn = turns.next_back().unwrap_or_default();
        let older = &entries[..entries.len() - last_turn.len()];
        let last_turn_size: usize = last_turn.iter().map(|entry| entry.size()).sum();
        let keeps_last_turn =
            older.iter().any(|entry| entry.is_prompt()) && last_turn_size < room / 8;

        let bodies = session.transcript.store.sequential();
        let mut text = String::new();
        for entry in if keeps_last_turn { older } else { &entries } {
            text.extend(passage(entry, &bodies)?);
        }
        if text.is_empty() {
            return Ok(None);
        }

        Ok(Some(Self {
            text,
            keeps_last_turn,
            room,
        }))
    }

    fn smaller_room(&self) -> usize {
        self.room.min(self.text.len()) / 2
    }

    pub fn can_shrink(&self) -> bool {
        self.smaller_room() > MIN_ROOM_BYTES
    }

    /// Halves the request.
    pub fn shrink(&mut self) {
        self.room = self.smaller_room();
    }

    fn omits_the_middle(&self) -> bool {
        self.text.len() > self.room
    }

    /// The one message of the request, as JSON.
    pub fn message(&self) -> String {
        let mut text = self.text.clone();
        if self.omits_the_middle() {
            let start = text.floor_char_boundary(self.room / 4);
            let end = text.ceil_char_boundary(text.len() - self.room * 3 / 4);
            text.replace_range(start..end, "\n\n[a part that did not fit is left out]\n\n");
        }
        message_json(Role::User, &[text_block(&text), text_block(INSTRUCTION)])
    }

    /// The notice from which the history starts again.
    pub fn notice(&self) -> Notice {
        if self.keeps_last_turn {
            Notice::CompactedOlder
        } else {
            Notice::Compacted
        }
    }

    /// The words of that notice.
    pub fn description(&self) -> String {
        let mut text = String::from("Requests now start from this summary");
        if self.keeps_last_turn {
            text.push_str(" and the last turn");
        }
        text.push_str("; the journal keeps every turn.");
        if self.omits_the_middle() {
            text.push_str(" The middle of the history was too long to be summarised.");
        }
        text
    }
}

/// One block as plain text under the name of its speaker, unless a summary has no use for it.
fn passage(entry: &Entry, bodies: &dyn Bodies) -> io::Result<Option<String>> {
    let block = entry.json(bodies)?;
    let words = match entry.kind() {
        Kind::Call(Tool::Advisor) | Kind::Thinking => None,
        Kind::Text | Kind::Harness(_) => json::text_field(&block, "text"),
        Kind::Result(Tool::Advisor) => {
            json::field(&block, "content").and_then(|advice| json::text_field(advice, "text"))
        }
        Kind::Media => Some("(an image or a document)".into()),
        _ => Some(block[..block.floor_char_boundary(MAX_TOOL_TEXT_BYTES)].into()),
    };

    let speaker = match entry.kind() {
        Kind::Harness(Harness::Summary) => "summary so far".to_owned(),
        Kind::Text | Kind::Harness(_) | Kind::Media => entry.role.to_string(),
        Kind::Result(Tool::Advisor) => "advisor".to_owned(),
        _ => "tool".to_owned(),
    };
    Ok(words.map(|words| format!("[{speaker}]\n{words}\n\n")))
}

/// The block that stands for the history from now on. `None` unless the response is a whole summary.
pub fn summary_block(session: &Session, response: ExchangeId) -> Option<String> {
    let conversation = session.conversation();
    let response = &conversation[response];
    if response.stop.is_some_and(|stop| !stop.is_ordinary()) {
        return None;
    }

    let mut summary = String::new();
    for &block in &response.blocks {
        let block = &conversation[block];
        if block.kind() == Kind::Text {
            summary.extend(block.text(&session.transcript.store).ok()?);
        }
    }
    if is_blank(&summary) {
        return None;
    }

    let text = format!("Summary of the conversation so far:\n\n{summary}");
    Some(text_block(&text))
}
