//! Tasks that were run under several setups: what each setup solved and cost, and whether an advisor pays.

mod run;
mod summary;
mod verdict;

use serde::{Deserialize, Serialize};

pub use run::{Bought, RunFigures, RunRecord, Status};
pub use summary::Summary;
pub use verdict::{Matchup, Ruling, Standing, Verdict};

use crate::cost::Amount;

/// Beyond this the figures of the runs alone would take over 100 MB.
pub const MAX_RUNS: usize = 1_000_000;

/// What is to be run: every task under every setup, `repeats` times.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Design {
    pub setups: Vec<SetupLabel>,
    pub tasks: Vec<TaskLabel>,
    pub repeats: usize,
    /// The model that grades by a rubric, if any task has one.
    pub judge: Option<String>,
}

/// A setup, as far as a report needs it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SetupLabel {
    /// Changes with anything that shapes its requests.
    pub key: String,
    pub name: String,
    pub executor: String,
    pub advisor: Option<String>,
}

/// A task, as far as a report needs it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct TaskLabel {
    /// Changes with anything that the task asks, works on or is graded by.
    pub key: String,
    /// Its `id`, or the start of its prompt.
    pub name: String,
    pub grading: Grading,
}

/// Who says whether a task was solved.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grading {
    Nobody,
    Rule,
    Model,
}

/// Which run this is. Each number counts from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunId {
    pub task: usize,
    pub setup: usize,
    pub repeat: usize,
}

impl Design {
    pub fn run_count(&self) -> usize {
        let cells = self.tasks.len().saturating_mul(self.setups.len());
        cells.saturating_mul(self.repeats)
    }

    pub fn is_graded(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| task.grading != Grading::Nobody)
    }

    /// The place of a run in [`Self::listed`].
    pub fn index_of(&self, run: RunId) -> usize {
        (run.task * self.setups.len() + run.setup) * self.repeats + run.repeat
    }

    /// Every run in the order of a report: by task, then by setup.
    pub fn listed(&self) -> impl Iterator<Item = RunId> + use<> {
        let setups = self.setups.len();
        let repeats = self.repeats;
        (0..self.run_count()).map(move |index| RunId {
            task: index / repeats / setups,
            setup: index / repeats % setups,
            repeat: index % repeats,
        })
    }

    /// Every run in the order in which to start them.
    ///
    /// A task goes through all setups before the next begins, and none is repeated until all have
    /// run, so the setups are level wherever it stops. They take turns to go first, since the
    /// first fills a prompt cache that the others may read.
    pub fn scheduled(&self) -> impl Iterator<Item = RunId> + use<> {
        let setups = self.setups.len();
        let tasks = self.tasks.len();
        (0..self.run_count()).map(move |index| {
            let task = index / setups % tasks;
            let repeat = index / setups / tasks;
            RunId {
                task,
                setup: (index + task + repeat) % setups,
                repeat,
            }
        })
    }
}

/// A design, with the latest attempt at each of its runs.
#[derive(Debug)]
pub struct Comparison {
    pub design: Design,
    /// In the order of [`Design::listed`]. `None` has not been started.
    runs: Vec<Option<RunFigures>>,
    /// On every attempt, even those that a later one has replaced, but not on judging.
    pub spent_on_runs: Amount,
    pub spent_on_judging: Amount,
}

/// The graded runs of one task under one setup.
#[derive(Clone, Copy, Debug, Default)]
struct Score {
    runs: usize,
    passed: usize,
    cost: Amount,
    /// Those whose cost is only a lower bound.
    incomplete: usize,
}

impl Score {
    fn share_passed(self) -> f64 {
        self.passed as f64 / self.runs as f64
    }
}

/// What one run of each of some tasks costs.
#[derive(Clone, Copy, Debug, Default)]
struct Price {
    amount: Amount,
    runs: usize,
    incomplete: usize,
}

impl Price {
    fn add(&mut self, score: Score) {
        self.amount += score.cost.divided_by(score.runs);
        self.runs += score.runs;
        self.incomplete += score.incomplete;
    }

    /// One run in ten may lack some usage, so that a dropped connection does not undo a comparison.
    fn is_comparable(self) -> bool {
        self.incomplete * 10 <= self.runs
    }
}

impl Comparison {
    pub fn new(design: Design) -> Self {
        Self {
            runs: vec![None; design.run_count()],
            design,
            spent_on_runs: Amount::default(),
            spent_on_judging: Amount::default(),
        }
    }

    pub fn spent(&self) -> Amount {
        self.spent_on_runs + self.spent_on_judging
    }

    pub fn get(&self, run: RunId) -> Option<&RunFigures> {
        self.runs[self.design.index_of(run)].as_ref()
    }

    pub fn set(&mut self, run: RunId, figures: RunFigures) {
        let index = self.design.index_of(run);
        self.runs[index] = Some(figures);
    }

    /// Whether a run has its result, and so is not to be made again.
    pub fn is_done(&self, run: RunId) -> bool {
        self.get(run).is_some_and(|run| run.status.is_result())
    }

    pub fn runs_left(&self) -> usize {
        self.design
            .listed()
            .filter(|&run| !self.is_done(run))
            .count()
    }

    /// The repeats of one task under one setup.
    pub fn cell(&self, task: usize, setup: usize) -> &[Option<RunFigures>] {
        let first = self.design.index_of(RunId {
            task,
            setup,
            repeat: 0,
        });
        &self.runs[first..first + self.design.repeats]
    }

    /// `None` if none of the runs has a grade.
    fn score(&self, task: usize, setup: usize) -> Option<Score> {
        let mut score = Score::default();
        for run in self.cell(task, setup).iter().flatten() {
            if run.status.is_grade() {
                score.runs += 1;
                score.passed += usize::from(run.status == Status::Passed);
                score.cost += run.cost;
                score.incomplete += usize::from(!run.cost.is_complete());
            }
        }
        (score.runs > 0).then_some(score)
    }
}

/// All that is concluded from a comparison.
#[derive(Debug)]
pub struct Findings {
    /// One for each setup, in their order.
    pub summaries: Vec<Summary>,
    /// One for each setup that has an advisor, if any task is graded.
    pub verdicts: Vec<Verdict>,
    /// How many tasks have a grade under every setup that has any. The frontier rests on those.
    pub shared_tasks: usize,
}

impl Findings {
    pub fn of(comparison: &Comparison) -> Self {
        let design = &comparison.design;
        let setups = 0..design.setups.len();

        let mut summaries: Vec<_> = setups.map(|setup| Summary::of(comparison, setup)).collect();
        let shared_tasks = summary::mark_frontier(comparison, &mut summaries);

        let mut verdicts = Vec::new();
        for (index, setup) in design.setups.iter().enumerate() {
            if setup.advisor.is_some() && design.is_graded() {
                verdicts.push(Verdict::of(comparison, index, &summaries[index]));
            }
        }

        Self {
            summaries,
            verdicts,
            shared_tasks,
        }
    }
}
