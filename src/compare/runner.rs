//! Running one turn of a comparison, in its place in the queue and within the budget.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, Shared};
use tokio::sync::Mutex;

use super::Experiment;
use crate::api::Backend;
use crate::chat::resend::{CapturedRequest, Extent};
use crate::chat::resume::{self, COMPARE_PREFIX};
use crate::chat::{self, Admission, Budget, BudgetError, Chat, Prompt, TurnOutcome, now};
use crate::config::{Resources, Settings};
use crate::model::{Kind, Notice};
use crate::present;
use crate::session::Session;

/// How often the next request asks whether the budget has room for it.
const BUDGET_POLL: Duration = Duration::from_millis(10);
pub const INTERRUPTED: &str = "interrupted";

/// What all the attempts of a workload share.
pub struct Runner<'a> {
    pub experiment: &'a Experiment,
    pub resources: &'a Arc<Resources>,
    pub backend: Backend,
    pub journals: &'a Path,
    pub budget: Budget,
    /// Held by whoever is next to start, so that they start in order.
    pub queue: Mutex<()>,
    pub interrupted: Shared<LocalBoxFuture<'static, ()>>,
}

/// Why nothing was asked.
#[derive(Debug, thiserror::Error)]
pub enum NotStarted {
    #[error(transparent)]
    Budget(#[from] BudgetError),
    #[error("{INTERRUPTED}")]
    Interrupted,
}

/// What a turn starts from.
pub enum Question {
    Prompt(Prompt),
    Request(CapturedRequest),
}

/// A turn that is over.
pub struct Asked {
    pub session: Session,
    pub time: Duration,
    pub ending: Ending,
}

/// Whose doing it was that a turn ended.
pub enum Ending {
    Answered,
    /// The model refused, or ran into a limit of its setup. That is its own doing, so what it left is graded.
    CutShort(String),
    Error(String),
    Stopped(String),
}

impl Runner<'_> {
    /// Runs a turn in a new journal, once the budget has room. An error means that nothing was sent.
    pub async fn ask(
        &self,
        question: impl FnOnce() -> Result<Question>,
        settings: &Settings,
        folder: Option<&Path>,
        name: &str,
    ) -> Result<Asked> {
        let place = self.queue.lock().await;
        self.wait_for_budget(settings).await?;

        let prefix = format!("{COMPARE_PREFIX}{name}");
        let transcript = resume::new_journal_in(self.journals, &prefix, self.resources);
        let mut session = Session::new(transcript, self.resources.clone());
        let mut chat = Chat::new(
            settings.clone(),
            self.backend.clone(),
            self.experiment.consent,
        )
        .with_budget(&self.budget)
        .needing_every_server()
        .in_folder(folder);

        match question()? {
            Question::Prompt(prompt) => chat.ask(&mut session, &prompt, None, now())?,
            Question::Request(request) => {
                chat.resend(&mut session, request, Extent::ThroughPauses, now())?
            }
        };
        drop(place);

        let began = Instant::now();
        let interrupted = self.interrupted.clone();
        let outcome = chat::finish(&mut chat, &mut session, interrupted, |_, _| Ok(())).await?;
        let time = began.elapsed();

        let ending = match session.transcript.sync() {
            Ok(()) => self.ending_of(&session, outcome, settings),
            Err(error) => Ending::Error(format!("the run was not saved: {error}")),
        };
        Ok(Asked {
            session,
            time,
            ending,
        })
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.clone().now_or_never().is_some()
    }

    pub async fn wait_for_budget(&self, settings: &Settings) -> Result<(), NotStarted> {
        loop {
            if self.is_interrupted() {
                return Err(NotStarted::Interrupted);
            }
            match self.budget.admit(settings.budget)? {
                Admission::Now => return Ok(()),
                Admission::Later => tokio::time::sleep(BUDGET_POLL).await,
            }
        }
    }

    fn ending_of(&self, session: &Session, outcome: TurnOutcome, settings: &Settings) -> Ending {
        if outcome == TurnOutcome::Answered {
            return Ending::Answered;
        }

        let conversation = session.conversation();
        let Some(turn) = conversation.head() else {
            return Ending::Answered;
        };
        let why = present::failure(session, turn, outcome);
        let why = why.unwrap_or_else(|| "the turn did not finish".to_owned());

        let last_exchange = conversation[turn].exchanges.last();
        let failure = last_exchange.and_then(|&exchange| conversation[exchange].failure());
        let mut kinds = conversation[turn]
            .entries
            .iter()
            .map(|&id| conversation[id].kind());
        let could_not_send = kinds.any(|kind| kind == Kind::Notice(Notice::Error));

        if self.is_interrupted() || (could_not_send && self.budget.admit(settings.budget).is_err())
        {
            Ending::Stopped(why)
        } else if could_not_send || failure.is_some() {
            Ending::Error(why)
        } else {
            Ending::CutShort(why)
        }
    }
}
