//! Running one turn to its end without the TUI.

use std::time::SystemTime;

use crate::chat::{Chat, Driver, Outcome};
use crate::model::{EntryId, Kind, Notice, TurnId, json};
use crate::present::view;
use crate::session::Session;

/// `watch` sees each step, and returns false to cancel. So does the end of `interrupted`.
pub async fn finish(
    chat: &mut Chat,
    session: &mut Session,
    interrupted: impl Future,
    mut watch: impl FnMut(&mut Chat, &mut Session) -> bool,
) -> Outcome {
    let (mut driver, mut interrupted) = (Driver::default(), std::pin::pin!(interrupted));
    while chat.is_busy() {
        driver.serve(chat, &session.resources);
        let signal = tokio::select! {
            signal = driver.next() => Some(signal),
            _ = &mut interrupted => None,
        };
        let is_interrupted = signal.is_none();
        signal
            .into_iter()
            .chain(driver.drain())
            .for_each(|signal| chat.hear(session, signal));
        // A failure here is reported once, at the end.
        let _ = session.transcript.flush();
        if !watch(chat, session) || is_interrupted {
            chat.cancel(session, SystemTime::now().into());
        }
    }
    session.catch_up();
    chat.take_finished()
        .pop()
        .map_or(Outcome::Failed, |finished| finished.outcome)
}

/// Why a turn did not end well.
pub fn failure(session: &Session, turn: TurnId) -> Option<String> {
    let conversation = session.conversation();
    let says_why = |&&entry: &&EntryId| {
        matches!(
            conversation[entry].kind(),
            Kind::Notice(Notice::Outcome | Notice::Error | Notice::Warning)
        )
    };
    let notice = *conversation[turn].entries.iter().rfind(says_why)?;
    view::describe(conversation, &session.transcript.store, notice)
        .source_text()
        .map(String::from)
}

pub fn journal_json(session: &Session) -> String {
    json::encode(
        &session
            .transcript
            .journal()
            .filter(|journal| journal.exists())
            .map(|journal| journal.path().to_string_lossy()),
    )
}
