//! Sending a captured request again, with changes.
//!
//! [`Source::open`] finds the request, [`CapturedRequest::changed`] changes it, and
//! [`Chat::resend`] runs a turn from it. Edits work on the text, so the rest keeps its bytes.

mod advisor;
mod caching;
mod change;
mod history;
mod outlook;
mod request;
mod source;
mod tasks;
mod thinking;

use anyhow::{Context, Result, ensure};

pub use change::CHANGEABLE;
pub use outlook::Change;
pub use request::CapturedRequest;
pub use source::{Reference, Source, last_request, request_number};
pub use tasks::{Addition, add_task};

use super::run::Purpose;
use super::{Chat, Run};
use crate::config::Settings;
use crate::model::{Notice, TurnKey};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::transcript::journal::sink::Parts;

/// How far a turn from a captured request goes. Neither kind runs a client tool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    /// To the end of one response.
    OneResponse,
    /// Through the server's pauses, to an answer or a call to a client tool.
    ThroughPauses,
}

impl Chat {
    /// Starts a turn from `request` in a session that is still empty.
    ///
    /// Of the chat's settings only `budget` counts. A response that calls a client tool is the answer.
    pub fn resend(
        &mut self,
        session: &mut Session,
        request: CapturedRequest,
        extent: Extent,
        now: Timestamp,
    ) -> Result<TurnKey> {
        ensure!(
            session.conversation().turns().is_empty(),
            "a captured request needs a conversation of its own"
        );
        let settings = Settings {
            budget: self.settings.budget,
            ..request.settings()
        };
        settings.check_budget(session.catalog())?;
        self.shared.account.report(session);
        self.shared.account.budget.admit(settings.budget)?;

        // No settings are saved, so that a resume takes those of the request, as from any capture.
        let secrets = self.shared.backend.secrets();
        session.transcript.add_secrets(&secrets);
        let parts = Parts::of(&request.body, "{}").context("the request has no messages")?;
        let turn = session.transcript.record_history(now, &parts);
        for note in &request.notes {
            session.note(turn, Notice::Setting, note, now);
        }

        let options = request.options();
        let purpose = Purpose::Resend(Box::new(request), extent);
        let run = Run::new(turn, purpose, settings, options, now);
        self.launch(run, session, now, Run::prepare);
        Ok(turn)
    }
}
