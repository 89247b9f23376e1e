//! A request that is ready to go, and the job that sends it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};

use crate::api::Backend;
use crate::catalog::Catalog;
use crate::chat::resend::{CapturedRequest, Extent, Source, request_number};
use crate::chat::resume::{RESEND_PREFIX, known_secrets, new_journal};
use crate::chat::{self, Chat, Consent, now};
use crate::config::{Resources, Settings};
use crate::present;
use crate::present::resend::{self, Attempt};
use crate::session::Session;
use crate::text::SplitText;
use crate::tui::jobs::{Reporter, Urgency};

/// How often a stream is shown.
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

/// A changed request, with what the form and the question say of it.
#[derive(Clone)]
pub struct Draft {
    pub source: Arc<Source>,
    pub request: Arc<CapturedRequest>,
    pub number: usize,
    pub setup: String,
    pub changes: String,
    pub likely_cost: String,
    has_changes: bool,
}

impl Draft {
    pub fn new(source: Arc<Source>, request: CapturedRequest, catalog: &Catalog) -> Self {
        let changes = request.changes_from(&source.request, catalog);
        let cost = source.likely_cost(&request, catalog);
        Self {
            number: request_number(source.exchange),
            setup: resend::setup_of(&request, catalog),
            changes: resend::changes(&changes),
            has_changes: !changes.is_empty(),
            likely_cost: resend::likely_cost(cost, request.advisor().is_some()),
            request: Arc::new(request),
            source,
        }
    }

    /// What changes, and what that needs.
    pub fn remarks(&self) -> impl Iterator<Item = &String> {
        self.has_changes
            .then_some(&self.changes)
            .into_iter()
            .chain(&self.request.notes)
    }
}

/// An attempt, with its text cut into pieces for the screen.
pub struct Shown {
    pub attempt: Attempt,
    pub text: SplitText,
}

impl From<Attempt> for Shown {
    fn from(mut attempt: Attempt) -> Self {
        let text = SplitText::new(std::mem::take(&mut attempt.sections));
        Self { attempt, text }
    }
}

/// What the job reports.
pub enum Progress {
    Captured(Box<Shown>),
    Resent(Box<Shown>),
    /// With what had to change and where the journal is, or why nothing was sent.
    Ended(Result<Vec<String>>),
}

/// All that the job needs.
pub struct Sending {
    pub draft: Draft,
    pub backend: Backend,
    /// Only its budget counts.
    pub settings: Settings,
    pub resources: Arc<Resources>,
}

impl Sending {
    pub fn run(self, reporter: &Reporter<Progress>) {
        let captured = Attempt::captured(&self.draft.source, &self.resources.catalog);
        reporter.send(Progress::Captured(Box::new(captured.into())), Urgency::Now);
        reporter.send(Progress::Ended(self.send(reporter)), Urgency::Now);
    }

    fn send(self, reporter: &Reporter<Progress>) -> Result<Vec<String>> {
        // A key command may have run since the request was read.
        let mut request = CapturedRequest::clone(&self.draft.request);
        request.body = known_secrets(&self.resources)
            .mask_json(&request.body)
            .into_owned()
            .into();

        let setup = &self.draft.setup;
        let journal = new_journal(&self.resources, RESEND_PREFIX);
        let mut session = Session::new(journal, self.resources);
        let mut chat = Chat::new(self.settings, self.backend.detached(), Consent::Refused);
        let turn = chat.resend(&mut session, request, Extent::OneResponse, now())?;

        let mut last_report = Instant::now();
        let watch = |_: &Chat, session: &Session| {
            if last_report.elapsed() >= REPORT_INTERVAL {
                last_report = Instant::now();
                reporter.offer(Progress::Resent(Box::new(
                    Attempt::resent(session, setup).into(),
                )));
            }
            Ok(())
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let outcome = runtime.block_on(chat::finish(
            &mut chat,
            &mut session,
            reporter.cancelled(),
            watch,
        ))?;
        runtime.shutdown_background();

        let mut notes = resend::notes(&session);
        match session.transcript.sync() {
            Ok(()) => {
                let name = session
                    .transcript
                    .journal()
                    .and_then(|journal| journal.path().file_name());
                notes.extend(name.map(|name| format!("recorded in {}", name.display())));
            }
            Err(error) => notes.push(format!("what was spent could not be saved: {error}")),
        }

        let resent = Attempt::resent(&session, setup);
        if resent.error.is_none() {
            let turn = session
                .conversation()
                .turn_of(turn)
                .context("the turn was not recorded")?;
            notes.extend(present::failure(&session, turn, outcome));
        }
        reporter.send(Progress::Resent(Box::new(resent.into())), Urgency::Now);
        Ok(notes)
    }
}
