//! Running every prompt under every setup, within one budget.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::Mutex;

use crate::api::Backend;
use crate::chat::resume::{self, COMPARE_PREFIX};
use crate::chat::{Admission, Budget, Chat, Consent, Prompt, Setup};
use crate::cli::output::{Progress, complain};
use crate::cli::turn::{self, now};
use crate::config::Resources;
use crate::cost::Tally;
use crate::model::{Kind, Role, Tokens};
use crate::platform::{Interruptions, Suspend};
use crate::present::{rows, view};
use crate::session::Session;

/// How often the next run asks whether the budget has room for it.
const BUDGET_POLL: Duration = Duration::from_millis(10);

/// One prompt under one setup.
pub struct Trial<'a> {
    /// Its place among all the runs, which go through the setups for each prompt in turn.
    number: usize,
    pub prompt: &'a Prompt,
    pub setup: &'a Setup,
    /// `None` if it never started.
    pub result: Option<RunResult>,
    pub error: Option<String>,
}

/// What came of a run that was started.
#[derive(Default)]
pub struct RunResult {
    pub tally: Tally,
    pub tokens: Tokens,
    pub time: Duration,
    pub answer: String,
    pub journal: Option<String>,
}

/// All the runs of a comparison.
pub struct Workload<'a> {
    prompts: &'a [Prompt],
    setups: &'a [Setup],
    resources: &'a Arc<Resources>,
    backend: Backend,
    consent: Consent,
    budget: Budget,
    /// Held by the run that is next to start, so that they start in order.
    queue: Mutex<()>,
}

impl<'a> Workload<'a> {
    pub fn new(
        prompts: &'a [Prompt],
        setups: &'a [Setup],
        resources: &'a Arc<Resources>,
        backend: Backend,
        consent: Consent,
    ) -> Self {
        Self {
            prompts,
            setups,
            resources,
            backend,
            consent,
            budget: Budget::default(),
            queue: Mutex::default(),
        }
    }

    /// Runs up to `jobs` at once, and returns them all in order.
    pub async fn run_all(&self, jobs: usize) -> io::Result<Vec<Trial<'a>>> {
        let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
        let interrupted = async move { interruptions.next().await }
            .boxed_local()
            .shared();

        let count = self.prompts.len() * self.setups.len();
        let progress = Progress::new(count as u64, "{wide_bar} {pos}/{len} runs");
        let mut finishing = stream::iter(0..count)
            .map(|number| self.run(number, interrupted.clone()))
            .buffer_unordered(jobs);

        let mut runs = Vec::new();
        while let Some(run) = finishing.next().await {
            progress.advance(1);
            if let Some(error) = &run.error
                && run.result.is_some()
            {
                let prompt = run.number / self.setups.len() + 1;
                progress
                    .aside(|| complain(format!("{}, prompt {prompt}: {error}", run.setup.name)));
            }
            runs.push(run);
        }

        runs.sort_by_key(|run| run.number);
        Ok(runs)
    }

    async fn run(&self, number: usize, interrupted: impl Future + Clone) -> Trial<'a> {
        let mut run = Trial {
            number,
            prompt: &self.prompts[number / self.setups.len()],
            setup: &self.setups[number % self.setups.len()],
            result: None,
            error: None,
        };
        if let Err(error) = self.carry_out(&mut run, interrupted).await {
            run.error = Some(error.to_string());
        }
        run
    }

    async fn carry_out(&self, run: &mut Trial<'_>, interrupted: impl Future + Clone) -> Result<()> {
        let place_in_queue = self.queue.lock().await;
        self.wait_for_budget(run.setup, interrupted.clone()).await?;

        let began = Instant::now();
        let transcript = resume::new_journal(self.resources, COMPARE_PREFIX);
        let mut session = Session::new(transcript, self.resources.clone());
        let settings = run.setup.settings.clone();
        let mut chat =
            Chat::new(settings, self.backend.clone(), self.consent).with_budget(&self.budget);
        chat.ask(&mut session, run.prompt, None, now())?;
        drop(place_in_queue);

        let outcome = turn::finish(&mut chat, &mut session, interrupted, |_, _| Ok(())).await?;
        let time = began.elapsed();
        let saved = session.transcript.sync();
        run.result = Some(result_of(&session, time));

        let turn = session.conversation().head();
        if let Some(failure) = turn.and_then(|turn| turn::failure(&session, turn, outcome)) {
            bail!(failure);
        }
        if let Err(error) = saved {
            bail!("the run was not saved: {error}");
        }
        Ok(())
    }

    async fn wait_for_budget(&self, setup: &Setup, interrupted: impl Future + Clone) -> Result<()> {
        loop {
            if interrupted.clone().now_or_never().is_some() {
                bail!("interrupted");
            }
            match self.budget.admit(setup.settings.budget)? {
                Admission::Now => return Ok(()),
                Admission::Later => tokio::time::sleep(BUDGET_POLL).await,
            }
        }
    }
}

fn result_of(session: &Session, time: Duration) -> RunResult {
    let exchanges = session.conversation().exchange_ids();
    RunResult {
        tally: *session.ledger.total(),
        tokens: exchanges.map(|id| session.bill(id).tokens()).sum(),
        time,
        answer: answer_of(session),
        journal: turn::journal_path(session),
    }
}

/// All that the executor said.
fn answer_of(session: &Session) -> String {
    let conversation = session.conversation();
    let mut passages = Vec::new();
    for id in conversation.branch_entries(conversation.head()) {
        let entry = &conversation[id];
        // Text that citations cut into several blocks is one row.
        let starts_row = rows::row_of(conversation, id) == id;
        if entry.role == Role::Assistant && entry.kind() == Kind::Text && starts_row {
            let view = view::describe(conversation, &session.transcript.store, id);
            passages.extend(view.source_text().map(String::from));
        }
    }
    passages.join("\n\n")
}
