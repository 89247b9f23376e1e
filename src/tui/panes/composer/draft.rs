//! A prompt that has not been answered, in the forms that the composer keeps.

use super::slash::SlashLine;
use crate::chat::{Attached, DraftFile, Prompt};
use crate::tui::widgets::traced_text::TracedText;

/// All that was written and attached, and not sent.
#[derive(Clone, Default)]
pub struct Unsent {
    pub text: TracedText,
    pub files: Vec<DraftFile>,
}

/// A text, with the attachments that it had when it was last sent.
#[derive(Clone, Default)]
pub struct Draft {
    pub text: TracedText,
    pub attachments: Vec<Attached>,
}

impl Draft {
    /// A text from a journal. Nobody knows any more what was typed, so it attaches nothing.
    pub fn restored(text: &str) -> Self {
        Self {
            text: TracedText::pasted(text),
            attachments: Vec::new(),
        }
    }

    /// A prompt from a journal. One that looks like a command was sent as text, and so is again.
    pub fn recalled(text: &str) -> Self {
        if SlashLine::parse(text).is_some() {
            return Self::restored(&format!(" {text}"));
        }
        Self::restored(text)
    }

    pub fn of_prompt(prompt: Prompt) -> Self {
        let mut draft = Self::restored(&prompt.text);
        for attachment in prompt.attachments {
            draft.attachments.push(Attached {
                attachment,
                mention: None,
            });
        }
        draft
    }

    /// Several drafts as one, a paragraph each.
    pub fn joined(drafts: impl IntoIterator<Item = Self>) -> Self {
        let mut joined = Self::default();
        for draft in drafts {
            if !joined.text.is_empty() && !draft.text.is_empty() {
                joined.text.append(&TracedText::pasted("\n\n"));
            }
            joined.text.append(&draft.text);
            joined.attachments.extend(draft.attachments);
        }
        joined
    }

    pub fn is_blank(&self) -> bool {
        self.text.as_str().trim().is_empty() && self.attachments.is_empty()
    }

    pub fn to_prompt(&self) -> Prompt {
        let mut prompt = Prompt::from(self.text.as_str());
        for attached in &self.attachments {
            prompt.attachments.push(attached.attachment.clone());
        }
        prompt
    }
}
