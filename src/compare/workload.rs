//! Making the runs that a comparison lacks, a few at a time.

use std::cell::RefCell;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{FutureExt, StreamExt, stream};

use super::runner::{NotStarted, Runner};
use super::{Experiment, Store};
use crate::analysis::comparison::{Comparison, RunId, RunRecord, Status};
use crate::api::Backend;
use crate::chat::Budget;
use crate::config::Resources;
use crate::platform::{Interruptions, Suspend};
use crate::present::comparison::Records;

const TICK: Duration = Duration::from_millis(500);

/// An experiment, with all that it takes to run it.
pub struct Workload<'a> {
    pub experiment: &'a Experiment,
    pub resources: &'a Arc<Resources>,
    pub backend: Backend,
    /// How many runs go at once.
    pub jobs: usize,
}

/// What a workload tells its watcher.
pub enum Step<'a> {
    /// Time has passed.
    Tick,
    Ended(RunId, &'a RunRecord),
    /// The budget is spent, or the user has interrupted.
    NotStarted(String),
}

/// Why a run has nothing new to show.
#[derive(Debug, thiserror::Error)]
enum Halt {
    #[error(transparent)]
    NotStarted(#[from] NotStarted),
    #[error(transparent)]
    Log(#[from] io::Error),
}

impl Workload<'_> {
    /// Makes each run that has no result in `store`. It stops at once if a result cannot be kept.
    pub async fn run(
        self,
        store: &mut Store,
        mut watch: impl FnMut(Step, &Comparison),
    ) -> Result<()> {
        let mut interruptions = Interruptions::listen(Suspend::LeaveToSystem)?;
        let interrupted = async move {
            interruptions.next().await;
        };
        let journals = store.journals.clone();
        let runner = Runner {
            experiment: self.experiment,
            resources: self.resources,
            backend: self.backend,
            journals: &journals,
            budget: Budget::after(store.budget_used()),
            queue: Default::default(),
            interrupted: interrupted.boxed_local().shared(),
        };

        let schedule = store.comparison.design.scheduled();
        let store = RefCell::new(store);
        let missing = schedule.filter(|&run| !store.borrow().comparison.is_done(run));
        let mut ending = stream::iter(missing)
            .map(|run| complete(run, &runner, &store).map(move |result| (run, result)))
            .buffer_unordered(self.jobs);

        loop {
            let Ok(ended) = tokio::time::timeout(TICK, ending.next()).await else {
                watch(Step::Tick, &store.borrow().comparison);
                continue;
            };
            let Some((run, result)) = ended else {
                return Ok(());
            };

            let comparison = &store.borrow().comparison;
            match result {
                Ok(record) => watch(Step::Ended(run, &record), comparison),
                Err(Halt::NotStarted(why)) => watch(Step::NotStarted(why.to_string()), comparison),
                Err(Halt::Log(error)) => {
                    return Err(error)
                        .context("cannot keep a run's result, so the rest were not made");
                }
            }
        }
    }
}

/// An answer is kept before it is judged, so that it is never paid for twice.
async fn complete(
    run: RunId,
    runner: &Runner<'_>,
    store: &RefCell<&mut Store>,
) -> Result<RunRecord, Halt> {
    let earlier = store.borrow().record(run)?;
    let mut record = match earlier.filter(|record| record.awaits_judge) {
        Some(record) => record,
        None => {
            let record = runner.answer(run).await?;
            store.borrow_mut().add(run, &record)?;
            record
        }
    };

    if record.awaits_judge {
        match runner.judge(run, &mut record).await {
            Ok(()) => store.borrow_mut().add(run, &record)?,
            Err(why) => record.conclude(Status::Stopped, format!("not judged: {why}")),
        }
    }
    Ok(record)
}
