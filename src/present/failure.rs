//! Why a turn ended badly, for a command that has no transcript to show it in.

use super::view;
use crate::chat::TurnOutcome;
use crate::model::{Kind, Notice, TurnId};
use crate::session::Session;

/// Why a turn did not end well, unless it did.
pub fn failure(session: &Session, turn: TurnId, outcome: TurnOutcome) -> Option<String> {
    if outcome == TurnOutcome::Answered {
        return None;
    }

    let conversation = session.conversation();
    let notice = conversation[turn].entries.iter().rfind(|&&entry| {
        matches!(
            conversation[entry].kind(),
            Kind::Notice(Notice::Outcome | Notice::Error | Notice::Warning)
        )
    })?;
    let view = view::describe(conversation, &session.transcript.store, *notice);
    view.source_text().map(String::from)
}
