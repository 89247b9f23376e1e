//! What standard error shows while a comparison runs: its progress, and each error.

use std::time::Instant;

use rust_decimal::Decimal;

use crate::analysis::comparison::{Comparison, RunId, RunRecord};
use crate::cli::output::{Progress, complain};
use crate::compare::Step;
use crate::text::figures;

/// Follows the steps of one workload.
pub struct Watcher {
    progress: Progress,
    budget: Option<Decimal>,
    began: Instant,
    /// How many runs this process is to make.
    due: usize,
    ended: usize,
    not_started: usize,
    why_not_started: String,
}

impl Watcher {
    pub fn new(comparison: &Comparison, budget: Option<Decimal>) -> Self {
        let all = comparison.design.run_count();
        let due = comparison.runs_left();
        let progress = Progress::new(all as u64, "{bar:20} {pos}/{len} runs · {msg}");
        progress.advance((all - due) as u64);

        Self {
            progress,
            budget,
            began: Instant::now(),
            due,
            ended: 0,
            not_started: 0,
            why_not_started: String::new(),
        }
    }

    pub fn on_step(&mut self, step: Step, comparison: &Comparison) {
        let mut newly_ended = 0;
        match step {
            Step::Tick => {}
            Step::Ended(run, record) => {
                newly_ended = 1;
                self.report_error(run, record, comparison);
            }
            Step::NotStarted(why) => {
                self.not_started += 1;
                self.why_not_started = why;
            }
        }

        self.ended += newly_ended;
        self.progress.say(self.status(comparison));
        self.progress.advance(newly_ended as u64);
    }

    fn report_error(&self, run: RunId, record: &RunRecord, comparison: &Comparison) {
        if !record.status.is_result()
            && let Some(error) = &record.reason
        {
            let setup = &comparison.design.setups[run.setup].name;
            let task = run.task + 1;
            self.progress
                .aside(|| complain(format!("{setup}, task {task}: {error}")));
        }
    }

    /// The spending, and the time left at the pace so far.
    fn status(&self, comparison: &Comparison) -> String {
        let mut status = match (comparison.spent(), self.budget) {
            (spent, _) if spent.is_unknown() => "cost unknown".to_owned(),
            (spent, Some(budget)) => format!("{spent} of ${budget}"),
            (spent, None) => spent.to_string(),
        };

        if self.ended > 0 {
            let left = self.due - self.ended - self.not_started;
            let time = self
                .began
                .elapsed()
                .mul_f64(left as f64 / self.ended as f64);
            status += &format!(" · about {} left", figures::clock(time));
        }
        status
    }

    /// Takes the bar away, and returns why runs were not started.
    pub fn finish(self) -> String {
        drop(self.progress);
        if self.not_started > 0 {
            let count = figures::count(self.not_started, "run");
            complain(format!("{count} not started: {}", self.why_not_started));
        }
        self.why_not_started
    }
}
