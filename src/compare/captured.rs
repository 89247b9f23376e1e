//! A task's `request`: a captured request, which each setup answers in its own way.

use anyhow::Result;

use crate::catalog::Catalog;
use crate::chat::resend::CapturedRequest;
use crate::config::{Setting, Settings};
use crate::json;
use crate::model::sendable::message_json;
use crate::model::{Kind, Role, Skeleton, as_block, blocks_of, role_of, text_block};

/// How much of a conversation a judge is shown, from its end.
const MAX_EXCERPT_BYTES: usize = 40_000;
const MAX_BLOCK_BYTES: usize = 8000;

/// A request, and what the file of tasks calls it.
#[derive(Clone, Debug)]
pub struct Captured {
    pub name: String,
    pub request: CapturedRequest,
}

impl Captured {
    /// Adds text from the user after all that was captured.
    pub fn add_prompt(&mut self, text: &str) {
        let mut messages = json::items(self.request.field("messages").unwrap_or_default());

        // Some servers refuse two messages of one role in a row.
        let last = messages.pop_if(|last| role_of(last) == Role::User);
        let earlier = last.map(blocks_of).unwrap_or_default();
        let mut blocks: Vec<_> = earlier
            .into_iter()
            .map(|block| as_block(block.into()))
            .collect();
        blocks.push(text_block(text).into());

        let last = message_json(Role::User, &blocks);
        messages.push(&last);
        let messages = json::array(messages);

        self.request.body = json::with_field(&self.request.body, "messages", &messages).into();
        self.request.repeats_a_rejection = false;
    }

    /// The request with a setup's models, and its values for `asked`.
    pub fn under(
        &self,
        settings: &Settings,
        asked: &[Setting],
        catalog: &Catalog,
    ) -> Result<CapturedRequest> {
        let mut changed = vec![Setting::Model, Setting::Advisor];
        changed.extend(settings.effort.map(|_| Setting::Effort));
        changed.extend(asked);
        self.request.changed(settings, &changed, catalog)
    }

    /// The end of the conversation as text, for a judge.
    pub fn excerpt(&self) -> String {
        let messages = json::items(self.request.field("messages").unwrap_or_default());

        let mut newest_first = Vec::new();
        let mut size = 0;
        for message in messages.into_iter().rev() {
            if size > MAX_EXCERPT_BYTES {
                newest_first.push("[earlier messages are left out]".to_owned());
                break;
            }
            let text = message_text(message);
            size += text.len();
            newest_first.push(text);
        }

        newest_first.reverse();
        newest_first.join("\n\n")
    }
}

fn message_text(message: &str) -> String {
    let mut text = match role_of(message) {
        Role::Assistant => "Assistant:".to_owned(),
        _ => "User:".to_owned(),
    };

    for block in blocks_of(message) {
        if matches!(Skeleton::scan(block).kind, Kind::Thinking | Kind::Media) {
            continue;
        }
        let words = json::string(block).or_else(|| json::text_field(block, "text"));
        let words = words.unwrap_or(block.into());

        text.push('\n');
        text.push_str(&words[..words.floor_char_boundary(MAX_BLOCK_BYTES)]);
        if words.len() > MAX_BLOCK_BYTES {
            text.push_str(" [the rest is left out]");
        }
    }
    text
}
