//! A comparison as lines and JSON: its verdicts, its table, its plot and its grid.

pub mod grid;
pub mod json;
mod json_objects;
pub mod plot;
pub mod table;
pub mod verdict;

use std::io;

use super::{muted, note, title};
use crate::analysis::comparison::{
    Comparison, Findings, Grading, RunId, RunRecord, SetupLabel, Summary,
};
use crate::text::{Line, ThemeColor, figures};

/// The folder of the journals, inside that of a comparison.
pub const JOURNALS: &str = "journals";

const PLOT_HEIGHT: usize = 13;
const MAX_PLOT_WIDTH: usize = 72;
const MAX_PROSE_WIDTH: usize = 100;

/// Where the whole record of a run can be read.
pub trait Records {
    /// `None` if the run has not been started.
    fn record(&self, run: RunId) -> io::Result<Option<RunRecord>>;
}

/// A comparison with its conclusions.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub comparison: &'a Comparison,
    pub findings: &'a Findings,
}

impl<'a> Report<'a> {
    /// Each setup with its figures.
    pub fn setups(self) -> impl Iterator<Item = (&'a SetupLabel, &'a Summary)> {
        let setups = self.comparison.design.setups.iter();
        setups.zip(&self.findings.summaries)
    }

    pub fn name(self, setup: usize) -> &'a str {
        &self.comparison.design.setups[setup].name
    }

    /// That of a setup's letter, its point and its interval.
    pub fn color(self, setup: usize) -> ThemeColor {
        match self.comparison.design.setups[setup].advisor {
            Some(_) => ThemeColor::Advisor,
            None => ThemeColor::Executor,
        }
    }

    /// The size of the comparison, and what has been spent on it.
    pub fn facts(self) -> String {
        let design = &self.comparison.design;
        let mut size = vec![
            figures::count(design.tasks.len(), "task"),
            figures::count(design.setups.len(), "setup"),
        ];
        if design.repeats > 1 {
            size.push(figures::count(design.repeats, "repeat"));
        }

        let spent = self.comparison.spent();
        match spent.is_unknown() {
            true => format!("{} · cost unknown", size.join(" × ")),
            false => format!("{} · {spent} spent", size.join(" × ")),
        }
    }

    /// What a reader must know to take the figures rightly, a sentence or two each.
    pub fn caveats(self) -> Vec<String> {
        let mut caveats = Vec::from_iter(self.runs_counted_apart());
        caveats.extend(self.model_grading());

        let design = &self.comparison.design;
        let ungraded = design
            .tasks
            .iter()
            .filter(|task| task.grading == Grading::Nobody)
            .count();
        if design.is_graded() && ungraded > 0 {
            let tasks = figures::count(ungraded, "task");
            caveats.push(format!(
                "The pass rates leave out {tasks} with nothing to grade by."
            ));
        }

        let shared = self.findings.shared_tasks;
        if self.setups().any(|(_, summary)| summary.tasks > shared) {
            caveats.push(format!(
                "The setups have grades for different tasks. The frontier rests on the {shared} that they share, \
                 and each verdict on those that its two setups share."
            ));
        }

        let shown = self.setups().map(|(_, summary)| summary.cost.usd).sum();
        let replaced = self.comparison.spent_on_runs.usd.saturating_sub(shown);
        if replaced.is_sign_positive() && !replaced.is_zero() {
            let replaced = self.comparison.spent_on_runs.with_usd(replaced);
            caveats.push(format!("Of what was spent, {replaced} went on earlier attempts, which no setup's cost includes."));
        }
        caveats
    }

    fn runs_counted_apart(self) -> Option<String> {
        let errors = self.count_by_setup("error", |summary| summary.errors);
        let unfinished = self.count_by_setup("unfinished run", |summary| summary.unfinished);
        let kinds = Vec::from_iter(errors.into_iter().chain(unfinished)).join(" and ");

        let is_worth_saying = self.comparison.design.is_graded() && !kinds.is_empty();
        is_worth_saying.then(|| format!("Counted as neither right nor wrong: {kinds}."))
    }

    /// `3 errors (A 1, C 2)`, unless there are none.
    fn count_by_setup(self, noun: &str, count_of: fn(&Summary) -> usize) -> Option<String> {
        let mut total = 0;
        let mut parts = Vec::new();
        for (setup, count) in self.findings.summaries.iter().map(count_of).enumerate() {
            total += count;
            if count > 0 {
                parts.push(format!("{} {count}", letter(setup)));
            }
        }
        (total > 0).then(|| format!("{} ({})", figures::count(total, noun), parts.join(", ")))
    }

    fn model_grading(self) -> Option<String> {
        let design = &self.comparison.design;
        let judge = design.judge.as_ref()?;
        let judged = design
            .tasks
            .iter()
            .filter(|task| task.grading == Grading::Model)
            .count();

        Some(format!(
            "Model-graded: {judged} of {}, by {judge}. Its cost ({}) stands apart from the setups'.",
            figures::count(design.tasks.len(), "task"),
            self.comparison.spent_on_judging
        ))
    }

    /// The whole report but for its grid: the verdicts, the table, the plot and the caveats.
    pub fn lines(self, width: usize) -> Vec<Line> {
        let prose_width = width.min(MAX_PROSE_WIDTH);
        let mut lines = Vec::new();

        if self.comparison.design.is_graded() {
            lines.extend(
                title("Comparison  ")
                    .then(&muted(self.facts()))
                    .wrapped(width),
            );
            lines.push(Line::default());
        }
        for verdict in &self.findings.verdicts {
            lines.extend(verdict::lines(self, verdict, prose_width));
            lines.push(Line::default());
        }
        lines.extend(table::lines(self, width));

        if let Some(plot) = plot::Plot::of(self) {
            lines.extend(note(table::KEY, prose_width));
            lines.push(Line::default());
            lines.extend(plot.lines(width.min(MAX_PLOT_WIDTH), PLOT_HEIGHT));
        }

        let caveats = self.caveats();
        if !caveats.is_empty() {
            lines.push(Line::default());
        }
        for caveat in caveats {
            lines.extend(note(caveat, prose_width));
        }
        lines
    }
}

/// What stands for a setup in the plot and over the grid.
pub fn letter(setup: usize) -> char {
    let mut letters = ('A'..='Z').chain('a'..='z');
    letters.nth(setup).unwrap_or('#')
}
