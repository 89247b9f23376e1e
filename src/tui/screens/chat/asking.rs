//! When a question has the keys, and what becomes of text that is typed into it.

use std::time::Duration;

use ratatui::layout::Rect;

use super::question::{Pending, Presence, Question, Response};
use crate::chat::Chat;
use crate::model::Conversation;
use crate::timestamp::Timestamp;
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::panes::composer::Composer;
use crate::tui::widgets::canvas::Canvas;

/// Until the user has stopped typing for this long, keys are the rest of a sentence.
const TYPING_PAUSE: Duration = Duration::from_millis(750);

/// The open question, if there is one. Text that leaves its field goes to the composer.
#[derive(Default)]
pub struct Asking {
    question: Option<Question>,
    /// The user chose the composer while a question was open.
    is_set_aside: bool,
    /// When the user last edited the prompt.
    typed_at: Option<Timestamp>,
}

impl Asking {
    /// Opens the chat's question, and closes one that it no longer asks.
    pub fn follow(&mut self, chat: &Chat, conversation: &Conversation, composer: &mut Composer) {
        let pending = Pending::of(chat, conversation);
        if let Some(question) = &self.question
            && pending
                .as_ref()
                .is_some_and(|pending| question.is_about(pending))
        {
            return;
        }

        if let Some(mut closed) = self.question.take() {
            composer.append(closed.take_typed());
        }
        self.question = pending.as_ref().map(Question::new);
        self.is_set_aside = false;
    }

    pub fn is_open(&self) -> bool {
        self.question.is_some()
    }

    pub fn has_keys(&self) -> bool {
        self.question.as_ref().is_some_and(Question::has_keys)
    }

    /// The text in the question's field.
    pub fn typed(&self) -> &str {
        self.question.as_ref().map_or("", Question::typed)
    }

    pub fn on_input(&mut self, input: &Input, keymap: &Keymap) -> Option<Response> {
        self.question.as_mut()?.on_input(input, keymap)
    }

    /// Takes the keys away until a frame gives them back.
    pub fn interrupt(&mut self, composer: &mut Composer) {
        if let Some(question) = &mut self.question {
            composer.append(question.lose_keys());
        }
    }

    /// Leaves the keys with the composer until the user sends a prompt or comes back.
    pub fn set_aside(&mut self, composer: &mut Composer) {
        self.is_set_aside = self.is_open();
        self.interrupt(composer);
    }

    pub fn note_typing(&mut self, now: Timestamp) {
        self.typed_at = Some(now);
    }

    /// The user is done with the composer, so the next frame may give a question the keys.
    pub fn note_done_typing(&mut self) {
        self.typed_at = None;
        self.is_set_aside = false;
    }

    /// How long the pause in typing still has to last, if a question waits for it.
    pub fn wait(&self, now: Timestamp) -> Option<Duration> {
        let left = TYPING_PAUSE.checked_sub(now.since(self.typed_at?))?;
        (self.is_open() && !left.is_zero()).then_some(left)
    }

    /// Whether a question takes the keys that would go to the composer.
    pub fn wants_keys(&self, now: Timestamp) -> bool {
        self.is_open() && !self.is_set_aside && self.wait(now).is_none()
    }

    pub fn draw(&mut self, canvas: &mut Canvas, room: Rect, presence: Presence) {
        if let Some(question) = &mut self.question {
            question.draw(canvas, room, presence);
        }
    }
}
