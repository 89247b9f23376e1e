//! Running one turn to its end without the TUI.

use std::io;
use std::time::SystemTime;

use crate::chat::{Chat, Consent, Driver, TurnOutcome};
use crate::model::{Kind, Notice, TurnId};
use crate::present::view;
use crate::session::Session;
use crate::timestamp::Timestamp;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

// There is nobody to ask, so local tools run only with `--yes`.
/// The flag that lets local tools run where nobody can be asked.
#[derive(clap::Args, Clone, Copy)]
pub struct ConsentFlag {
    /// Let local tools run without asking
    #[arg(long)]
    yes: bool,
}

impl From<ConsentFlag> for Consent {
    fn from(flag: ConsentFlag) -> Self {
        if flag.yes {
            Self::Granted
        } else {
            Self::Refused
        }
    }
}

/// Drives the chat until its turn is over. The turn is cancelled when `interrupted` ends.
///
/// `watch` sees each step. An error from it cancels the turn too, and is returned.
pub async fn finish(
    chat: &mut Chat,
    session: &mut Session,
    interrupted: impl Future,
    mut watch: impl FnMut(&Chat, &Session) -> io::Result<()>,
) -> io::Result<TurnOutcome> {
    let mut driver = Driver::default();
    let mut interrupted = std::pin::pin!(interrupted);

    // Nobody is there to supply a result, so the turn stops at such a call, and a resume can take it up.
    chat.leave_call_open(session, now());
    while chat.is_busy() {
        driver.serve(chat, &session.resources);
        let first = tokio::select! {
            event = driver.next() => Some(event),
            _ = &mut interrupted => None,
        };

        let is_interrupted = first.is_none();
        for event in first.into_iter().chain(driver.drain()) {
            chat.on_event(session, event);
        }
        chat.leave_call_open(session, now());
        // A failure here is reported once, at the end.
        let _ = session.transcript.flush();

        let watched = watch(chat, session);
        if is_interrupted || watched.is_err() {
            chat.cancel(session, now());
        }
        watched?;
    }

    session.catch_up();
    let finished = chat.take_finished().pop();
    Ok(finished.map_or(TurnOutcome::Failed, |finished| finished.outcome))
}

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

/// The journal's path, if there is a file.
pub fn journal_path(session: &Session) -> Option<String> {
    let journal = session.transcript.journal()?;
    let path = journal.path().to_string_lossy();
    journal.exists().then(|| path.into_owned())
}
