//! Finding a conversation's prompts, and naming it after one.

use super::{Bodies, Conversation, EntryId, Kind, ThreadId, TurnId, harness};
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
        let entries = first_branch
            .take(MAX_OPENING_COMMANDS)
            .flat_map(|&turn| &self[turn].entries);
        let prompts = entries.copied().filter(|&entry| self[entry].is_prompt());

        let mut first_command = None;
        for prompt in prompts {
            if self[prompt].kind() == Kind::Text {
                return Some(prompt);
            }
            first_command.get_or_insert(prompt);
        }
        first_command
    }

    /// The start of a prompt, on one line.
    pub fn gist(&self, prompt: EntryId, bodies: &dyn Bodies) -> Option<String> {
        if self[prompt].partial().is_some() {
            return None;
        }

        let block = self[prompt].start_of_json(GIST_BYTES_READ, bodies).ok()?;
        let mut text = json::text_field(&block, "text")?;
        if self[prompt].kind() != Kind::Text {
            text = harness::command_line(&text).into();
        }

        let words: Vec<_> = text.split_whitespace().take(GIST_WORDS).collect();
        Some(words.join(" ").chars().take(GIST_CHARACTERS).collect())
    }
}
