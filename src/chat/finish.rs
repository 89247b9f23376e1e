//! Running one turn to its end with nobody at a screen.

use std::io;
use std::time::SystemTime;

use super::{Chat, Driver, TurnOutcome};
use crate::session::Session;
use crate::timestamp::Timestamp;

/// The time, for the code that drives a chat.
pub fn now() -> Timestamp {
    SystemTime::now().into()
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
