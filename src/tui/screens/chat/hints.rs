//! The keys that are worth hinting at in a chat.

use crate::chat::Chat;
use crate::config::Setting;
use crate::model::Conversation;
use crate::present::rows;
use crate::tui::actions::{Action, AppAction, ChatAction, ComposerAction};
use crate::tui::overlays::palette;
use crate::tui::screens::viewer::{Focus, Viewer, help_hint, transcript_hints};
use crate::tui::widgets::hints::Hint;

const NEXT_PANE: Action = Action::App(AppAction::NextPane);
const SEND: Action = Action::Composer(ComposerAction::Send);

fn stop() -> Hint {
    Hint::new(Action::App(AppAction::Back), "stop")
}

/// The question's box names its own keys.
pub fn in_question() -> Vec<Hint> {
    vec![Hint::new(NEXT_PANE, "prompt"), help_hint()]
}

pub fn in_panes(viewer: &Viewer, chat: &Chat, conversation: &Conversation) -> Vec<Hint> {
    match viewer.focus() {
        Focus::Composer => in_composer(viewer, chat, conversation),
        Focus::Transcript | Focus::Details => in_transcript(viewer, chat),
    }
}

fn in_composer(viewer: &Viewer, chat: &Chat, conversation: &Conversation) -> Vec<Hint> {
    let last_row = viewer.transcript().rows().last();
    let has_failed = last_row.is_some_and(|&row| rows::is_error(conversation, row));

    let mut hints = if chat.is_busy() {
        vec![stop(), Hint::new(SEND, "queue")]
    } else if has_failed {
        let retry = Hint::new(Action::Chat(ChatAction::Retry), "/retry");
        vec![retry, Hint::new(SEND, "send")]
    } else {
        vec![Hint::new(SEND, "send")]
    };

    hints.extend([
        Hint::new(NEXT_PANE, "blocks"),
        Hint::new(Action::Set(Setting::Advisor), "advisor"),
        Hint::new(palette::LISTING.action(), "commands"),
        Hint::new(Action::Chat(ChatAction::NextAdvisorCache), "advisor cache"),
        Hint::new(Action::Chat(ChatAction::NextCache), "cache"),
        Hint::new(Action::Set(Setting::Model), "model"),
        help_hint(),
    ]);
    hints
}

fn in_transcript(viewer: &Viewer, chat: &Chat) -> Vec<Hint> {
    let mut hints = Vec::new();
    if chat.is_busy() {
        hints.push(stop());
    } else {
        hints.extend(viewer.back_hint());
    }

    hints.extend(viewer.matches_hint());
    hints.push(Hint::new(NEXT_PANE, "type"));
    hints.extend(transcript_hints());
    hints.push(help_hint());
    hints
}
