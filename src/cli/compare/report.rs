//! The runs of a comparison as answers, as a table, or as JSON.

use std::time::Duration;

use super::workload::{RunResult, Trial};
use crate::chat::Setup;
use crate::cost::{Amount, Certainty, Tally};
use crate::json;
use crate::model::Tokens;
use crate::present::{self, plain};
use crate::text::{Document, Form, Line, Section, Table, ThemeColor, chart, figures};

const COLUMNS: [&str; 9] = [
    "setup",
    ">runs",
    ">failed",
    ">mean time",
    ">calls",
    ">in",
    ">out",
    ">cost",
    "",
];
/// About what the columns before the bar take.
const FIGURES_WIDTH: usize = 76;

pub fn to_json(runs: &[Trial]) -> String {
    json::array(runs.iter().map(run_json))
}

fn run_json(run: &Trial) -> String {
    let not_started = RunResult::default();
    let result = run.result.as_ref().unwrap_or(&not_started);
    let total = result.tally.total();

    json::object([
        ("setup", json::quote(&run.setup.name)),
        ("prompt", json::quote(&run.prompt.text)),
        ("usd", total.unrounded()),
        (
            "complete",
            (total.certainty == Certainty::Exact).to_string(),
        ),
        ("seconds", format!("{:.3}", result.time.as_secs_f64())),
        ("advisor_calls", result.tally.advisor_calls.to_string()),
        ("advisor_usd", result.tally.advisor().unrounded()),
        ("tokens", json::encode(&result.tokens)),
        ("answer", json::quote(&result.answer)),
        ("error", json::encode(&run.error)),
        ("journal", json::encode(&result.journal)),
    ])
}

/// Each answer under the name of its setup.
pub fn answers(runs: &[Trial], width: usize) -> Vec<Line> {
    let mut lines = Vec::new();
    for run in runs {
        let Some(result) = run
            .result
            .as_ref()
            .filter(|result| !result.answer.is_empty())
        else {
            continue;
        };

        let heading = present::heading(&format!("{} ", run.setup.name));
        let rule = "━".repeat(width.saturating_sub(heading.width()));
        lines.push(heading.and(rule, ThemeColor::Faint));

        let answer = Section::new(Form::Markdown, &*result.answer);
        lines.extend(Document::new(vec![answer]).all_lines(width));
        lines.push(Line::default());
    }
    lines
}

/// A row for each setup, over those of its runs that were started.
pub fn table(runs: &[Trial], setups: &[Setup], width: usize) -> Vec<Line> {
    let mut totals: Vec<_> = setups.iter().map(SetupTotal::new).collect();
    for (number, run) in runs.iter().enumerate() {
        totals[number % setups.len()].add(run);
    }

    let costs = totals.iter().map(|total| total.tally.total());
    let dearest = costs.max_by_key(|cost| cost.usd).unwrap_or_default();
    let bar_width = width.saturating_sub(FIGURES_WIDTH).clamp(6, 24);

    let mut table = Table::new(&COLUMNS);
    for total in &totals {
        table.row(total.cells(dearest, bar_width));
    }
    table.lines(width)
}

/// What the runs of one setup add up to.
struct SetupTotal<'a> {
    name: &'a str,
    runs: u32,
    failed: u32,
    time: Duration,
    tally: Tally,
    tokens: Tokens,
}

impl<'a> SetupTotal<'a> {
    fn new(setup: &'a Setup) -> Self {
        Self {
            name: &setup.name,
            runs: 0,
            failed: 0,
            time: Duration::ZERO,
            tally: Tally::default(),
            tokens: Tokens::default(),
        }
    }

    fn add(&mut self, run: &Trial) {
        let Some(result) = &run.result else {
            return;
        };
        self.runs += 1;
        if run.error.is_some() {
            self.failed += 1;
        }
        self.time += result.time;
        self.tally = [self.tally, result.tally].iter().sum();
        self.tokens += result.tokens;
    }

    fn cells(&self, dearest: Amount, bar_width: usize) -> [Line; COLUMNS.len()] {
        let failed_color = match self.failed {
            0 => ThemeColor::Muted,
            _ => ThemeColor::Error,
        };
        let executor_share = self.tally.executor().share_of(dearest);
        let advisor_share = self.tally.advisor().share_of(dearest);

        [
            plain(self.name),
            plain(self.runs.to_string()),
            Line::new(self.failed.to_string(), failed_color),
            plain(figures::duration(self.time / self.runs.max(1))),
            Line::new(self.tally.advisor_calls.to_string(), ThemeColor::Advisor),
            plain(figures::tokens(self.tokens.prompt())),
            plain(figures::tokens(self.tokens.output)),
            Line::new(self.tally.headline(), ThemeColor::Text.bold()),
            chart::split_bar(executor_share, advisor_share, bar_width),
        ]
    }
}
