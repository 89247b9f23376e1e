//! A row of figures for each setup.

use super::{Report, letter};
use crate::analysis::comparison::Summary;
use crate::present::{cost_bar, muted, plain};
use crate::text::{Line, Table, ThemeColor, figures};

pub const KEY: &str = "★ is on the frontier: no other setup is both as good and as cheap.";
const NOTHING: &str = "–";

/// A column of figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column {
    Solved,
    PassRate,
    Interval,
    PerSolved,
    Consulted,
    Time,
    Cost,
    Runs,
    Failed,
    Calls,
    TokensIn,
    TokensOut,
}

use Column::*;

const GRADED: [Column; 7] = [Solved, PassRate, Interval, PerSolved, Consulted, Time, Cost];
const UNGRADED: [Column; 7] = [Runs, Failed, Time, Calls, TokensIn, TokensOut, Cost];
/// The order in which columns give way to the setups' names, whose ends tell them apart.
const EXPENDABLE: [Column; 8] = [
    Solved, TokensIn, TokensOut, Cost, Time, Consulted, Interval, Calls,
];

impl Column {
    pub fn all_of(report: Report) -> [Self; 7] {
        if report.comparison.design.is_graded() {
            GRADED
        } else {
            UNGRADED
        }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Solved => "solved",
            PassRate => "pass",
            Interval => "95% range",
            PerSolved => "per solved",
            Consulted => "consulted",
            Time => "time",
            Cost => "cost",
            Runs => "runs",
            Failed => "failed",
            Calls => "calls",
            TokensIn => "in",
            TokensOut => "out",
        }
    }

    pub fn cell(self, report: Report, setup: usize) -> Line {
        let has_advisor = report.comparison.design.setups[setup].advisor.is_some();
        let figure = match self {
            Consulted | Calls if !has_advisor => None,
            _ => self.figure(&report.findings.summaries[setup]),
        };
        figure.unwrap_or_else(|| muted(NOTHING))
    }

    fn figure(self, summary: &Summary) -> Option<Line> {
        let bold = ThemeColor::Text.bold();
        Some(match self {
            Solved => plain(format!("{}/{}", summary.passed, summary.graded)),
            PassRate => Line::new(rate(summary.pass_rate?.value), bold),
            Interval => {
                // Rounded outwards, so that it claims no more than is known.
                let low = (summary.pass_rate?.low * 100.0 + 1e-9).floor();
                let high = (summary.pass_rate?.high * 100.0 - 1e-9).ceil();
                muted(format!("{low}–{high}%"))
            }
            PerSolved => Line::new(summary.cost_per_pass()?.to_string(), bold),
            Consulted => Line::new(rate(summary.consult_rate()?), ThemeColor::Advisor),
            Time => plain(figures::duration(summary.mean_time()?)),
            Cost => plain(summary.cost.to_string()),
            Runs => plain(summary.started.to_string()),
            Failed => match summary.started - summary.runs {
                0 => muted("0"),
                count => Line::new(count.to_string(), ThemeColor::Error),
            },
            Calls => Line::new(summary.advisor_calls.to_string(), ThemeColor::Advisor),
            TokensIn => plain(figures::tokens(summary.tokens_in)),
            TokensOut => plain(figures::tokens(summary.tokens_out)),
        })
    }
}

/// Only none is 0%, and only all is 100%.
pub fn rate(share: f64) -> String {
    if share > 0.0 && share < 1.0 {
        return figures::percent(share.clamp(0.01, 0.99));
    }
    figures::percent(share)
}

/// A setup's letter and name, with a star if it is on the frontier.
pub fn label(report: Report, setup: usize) -> Line {
    let mut label = Line::new(format!("{} ", letter(setup)), report.color(setup).bold());
    label.push(report.name(setup), ThemeColor::Text);
    if report.findings.summaries[setup].on_frontier == Some(true) {
        label.push(" ★", ThemeColor::Good);
    }
    label
}

/// The headings, and a line for each setup.
pub fn lines(report: Report, width: usize) -> Vec<Line> {
    let is_graded = report.comparison.design.is_graded();
    let mut columns = Column::all_of(report).to_vec();

    for expendable in EXPENDABLE {
        let lines = table_of(report, &columns).lines(usize::MAX);
        if lines.iter().all(|line| line.width() <= width) {
            break;
        }
        // With no grades, cost is all that there is to compare.
        columns.retain(|&column| column != expendable || (column == Cost && !is_graded));
    }

    table_of(report, &columns).lines(width)
}

fn table_of(report: Report, columns: &[Column]) -> Table {
    let mut headings = vec!["setup".to_owned()];
    headings.extend(
        columns
            .iter()
            .map(|column| format!(">{}", column.heading())),
    );

    let mut table = Table::new(&Vec::from_iter(headings.iter().map(String::as_str)));
    let summaries = &report.findings.summaries;
    let costs = summaries.iter().map(|summary| summary.cost);
    let costliest = costs.max_by_key(|cost| cost.usd).unwrap_or_default();

    for (setup, summary) in summaries.iter().enumerate() {
        let cells = columns.iter().map(|column| column.cell(report, setup));
        let cells = std::iter::once(label(report, setup)).chain(cells);

        // Where there are grades, the plot shows the costs.
        if report.comparison.design.is_graded() {
            table.row(cells);
        } else {
            table.row_with_bar(
                cells,
                cost_bar(summary.cost, summary.advisor_cost, costliest),
            );
        }
    }
    table
}
