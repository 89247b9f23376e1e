//! What the runs of one setup add up to, and which setups no other beats.

use std::time::Duration;

use super::{Comparison, Price, RunFigures, Status};
use crate::analysis::statistics::{Interval, Sample};
use crate::cost::Amount;

/// Pass rates that differ by less than this differ only by rounding.
const SAME_RATE: f64 = 1e-9;

/// The figures of one setup.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Those that came to an answer, right or wrong. Errors and stopped runs are not among them.
    pub runs: usize,
    pub graded: usize,
    pub passed: usize,
    pub errors: usize,
    /// Those that were cut short or never started.
    pub unfinished: usize,
    /// Those that began, however they ended.
    pub started: usize,
    /// How many tasks have a grade.
    pub tasks: usize,
    /// Each task counts the same, however many of its runs have a grade.
    pub pass_rate: Option<Interval>,
    /// Of the runs that were started, as are the next four.
    pub cost: Amount,
    pub advisor_cost: Amount,
    pub advisor_calls: u64,
    pub tokens_in: u64,
    pub tokens_out: u64,
    pub graded_cost: Amount,
    /// How many of `runs` called the advisor.
    pub consulted: usize,
    time: Duration,
    /// `None` without a grade, or if that turns on a cost that is not known.
    pub on_frontier: Option<bool>,
}

impl Summary {
    pub(super) fn of(comparison: &Comparison, setup: usize) -> Self {
        let mut summary = Self::default();
        let mut scores = Sample::default();

        for task in 0..comparison.design.tasks.len() {
            for run in comparison.cell(task, setup) {
                match run {
                    Some(run) => summary.add(run),
                    None => summary.unfinished += 1,
                }
            }
            if let Some(score) = comparison.score(task, setup) {
                scores.add(score.share_passed());
            }
        }

        summary.tasks = scores.tasks();
        summary.pass_rate = scores.pass_rate();
        summary
    }

    fn add(&mut self, run: &RunFigures) {
        self.started += 1;
        self.cost += run.cost;
        self.advisor_cost += run.advisor_cost;
        self.advisor_calls += u64::from(run.advisor_calls);
        self.tokens_in = self.tokens_in.saturating_add(run.tokens_in);
        self.tokens_out = self.tokens_out.saturating_add(run.tokens_out);

        match run.status {
            Status::Passed => self.passed += 1,
            Status::Error => self.errors += 1,
            Status::Stopped => self.unfinished += 1,
            Status::Failed | Status::Answered => {}
        }
        if run.status.is_result() {
            self.runs += 1;
            self.consulted += usize::from(run.advisor_calls > 0);
            self.time += run.time();
        }
        if run.status.is_grade() {
            self.graded += 1;
            self.graded_cost += run.cost;
        }
    }

    /// What the graded runs cost, for each that passed.
    pub fn cost_per_pass(&self) -> Option<Amount> {
        (self.passed > 0).then(|| self.graded_cost.divided_by(self.passed))
    }

    /// The mean of the graded runs.
    pub fn cost_per_run(&self) -> Option<Amount> {
        (self.graded > 0).then(|| self.graded_cost.divided_by(self.graded))
    }

    pub fn consult_rate(&self) -> Option<f64> {
        (self.runs > 0).then(|| self.consulted as f64 / self.runs as f64)
    }

    pub fn mean_time(&self) -> Option<Duration> {
        (self.runs > 0).then(|| self.time.div_f64(self.runs as f64))
    }
}

/// A setup's cost and quality on the tasks that all have a grade for.
#[derive(Default)]
struct Point {
    setup: usize,
    scores: Sample,
    price: Price,
}

impl Point {
    /// Whether this is as good and as cheap as `other`, and better in one of the two.
    fn beats(&self, other: &Self) -> bool {
        let lead = self.scores.mean() - other.scores.mean();
        let is_no_worse = lead > -SAME_RATE && self.price.amount.usd <= other.price.amount.usd;
        is_no_worse && (lead > SAME_RATE || self.price.amount.usd < other.price.amount.usd)
    }
}

/// Sets each summary's `on_frontier`, and returns the number of tasks that this rests on.
pub(super) fn mark_frontier(comparison: &Comparison, summaries: &mut [Summary]) -> usize {
    let points = points(comparison, summaries);
    let shared_tasks = points.first().map_or(0, |point| point.scores.tasks());
    if shared_tasks == 0 {
        return 0;
    }

    for point in &points {
        // A lower bound can be shown to be beaten, but not to beat anything.
        let mut priced = points.iter().filter(|other| other.price.is_comparable());
        let is_beaten = priced.any(|other| other.beats(point));
        if is_beaten || point.price.is_comparable() {
            summaries[point.setup].on_frontier = Some(!is_beaten);
        }
    }
    shared_tasks
}

fn points(comparison: &Comparison, summaries: &[Summary]) -> Vec<Point> {
    let mut points = Vec::new();
    for (setup, summary) in summaries.iter().enumerate() {
        if summary.graded > 0 {
            points.push(Point {
                setup,
                ..Point::default()
            });
        }
    }

    for task in 0..comparison.design.tasks.len() {
        let scores = points
            .iter()
            .map(|point| comparison.score(task, point.setup));
        let Some(scores) = scores.collect::<Option<Vec<_>>>() else {
            continue;
        };
        for (point, score) in points.iter_mut().zip(scores) {
            point.scores.add(score.share_passed());
            point.price.add(score);
        }
    }
    points
}
