//! Finding a conversation's prompts, and naming it after one.

use std::borrow::Cow;

use super::{Bodies, Content, Conversation, EntryId, Kind, ThreadId, TurnId, as_block, harness};
use crate::json;

/// How many commands may come before the prompt that a thread is named after.
const MAX_OPENING_COMMANDS: usize = 20;
/// A gist is asked for on every frame, so a huge prompt is not read whole.
const GIST_BYTES_READ: usize = 2000;
const GIST_WORDS: usize = 50;
const GIST_CHARACTERS: usize = 100;

impl Conversation {
    pub fn prompt_of(&self, turn: TurnId) -> Option<EntryId> {
        self[turn]
            .entries
            .iter()
            .copied()
            .find(|&entry| self[entry].is_prompt())
    }

    /// The first prompt in words, or else the first command.
    pub fn first_prompt(&self, thread: ThreadId) -> Option<EntryId> {
        let root = self[thread].roots.first();
        let first_branch = std::iter::successors(root, |&&turn| self[turn].children.first());
        let prompts = first_branch.filter_map(|&turn| self.prompt_of(turn));

        let mut first_command = None;
        for prompt in prompts.take(MAX_OPENING_COMMANDS) {
            if self[prompt].kind() == Kind::Text {
                return Some(prompt);
            }
            first_command.get_or_insert(prompt);
        }
        first_command
    }

    /// The start of a prompt, on one line.
    pub fn gist(&self, prompt: EntryId, bodies: &dyn Bodies) -> Option<String> {
        let block = self.start_of_block(prompt, bodies)?;
        let mut text = json::text_field(&block, "text")?;
        if self[prompt].kind() != Kind::Text {
            text = harness::command_line(&text).into();
        }

        let words: Vec<_> = text.split_whitespace().take(GIST_WORDS).collect();
        Some(words.join(" ").chars().take(GIST_CHARACTERS).collect())
    }

    /// The block's JSON, cut short if it is long, and still valid.
    fn start_of_block(&self, id: EntryId, bodies: &dyn Bodies) -> Option<Cow<'_, str>> {
        let Content::Whole(body) = &self[id].content else {
            return None;
        };
        let start = body.start(GIST_BYTES_READ, bodies).ok()?;
        if start.len() == body.size() {
            return Some(as_block(start));
        }

        let block = as_block(json::close_string(&start).into());
        json::close_cut_off(&block).map(Cow::from)
    }
}
