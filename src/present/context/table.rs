//! The dearest parts, as a table.

use rust_decimal::Decimal;

use super::names::{category_color, group_name};
use crate::analysis::context::{ContextReport, Costs, Group, Grouping, Part};
use crate::cost::{Amount, Certainty};
use crate::present::{muted, plain};
use crate::text::{Line, Table, ThemeColor, figures};

/// About what the columns of figures take.
const FIGURES_WIDTH: usize = 32;
const ADVISOR_COLUMN_WIDTH: usize = 12;
const WIDEST_BAR: usize = 18;

/// What the rows of a table stand for.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub grouping: Grouping,
    /// Paths in this folder are shown relative to it.
    pub project: Option<&'a str>,
}

/// A line of headings, a line for each of the first `most` groups, and one for the rest if there are more.
pub fn table(
    report: &ContextReport,
    groups: &[Group],
    rows: Rows,
    most: usize,
    width: usize,
) -> Vec<Line> {
    let (shown, rest) = groups.split_at(most.min(groups.len()));
    let layout = Layout::new(report, groups, rows, width);

    let mut table = Table::new(&layout.headings());
    for group in shown {
        table.row(layout.cells(group, layout.name(group)));
    }
    if let Some(sum) = Group::sum_of(rest) {
        let name = muted(format!("{} more", figures::grouped(rest.len() as u64)));
        table.row(layout.cells(&sum, name.padded(layout.name_width)));
    }
    table.lines(width)
}

struct Layout<'a> {
    report: &'a ContextReport,
    rows: Rows<'a>,
    has_costs: bool,
    has_advisor: bool,
    name_width: usize,
    bar_width: usize,
    /// What a full bar stands for.
    largest: f64,
}

impl<'a> Layout<'a> {
    fn new(report: &'a ContextReport, groups: &[Group], rows: Rows<'a>, width: usize) -> Self {
        let has_advisor = width >= 60 && groups.iter().any(|group| !group.costs.advisor.is_zero());
        let figures_width = FIGURES_WIDTH + if has_advisor { ADVISOR_COLUMN_WIDTH } else { 0 };
        let room = width.saturating_sub(figures_width);
        let bar_width = (room.saturating_sub(24) / 3).min(WIDEST_BAR);

        let mut layout = Self {
            report,
            rows,
            has_costs: !report.total.usd.is_zero(),
            has_advisor,
            name_width: (room - bar_width).max(10),
            bar_width,
            largest: 0.0,
        };
        layout.largest = groups.first().map_or(0.0, |first| layout.size_of(first));
        layout
    }

    fn headings(&self) -> Vec<&'static str> {
        let count = match self.rows.grouping {
            Grouping::Part => ">sent",
            Grouping::Tool | Grouping::File | Grouping::Kind => ">blocks",
        };

        let mut headings = vec!["", ">tokens", count];
        if self.has_costs {
            headings.push(">cost");
        }
        if self.has_advisor {
            headings.push(">advisor");
        }
        headings.push("");
        headings
    }

    fn name(&self, group: &Group) -> Line {
        let mut name = group_name(group, self.rows.grouping, self.rows.project);

        if name.is_path && name.subject.is_empty() {
            name.title = end_of_path(&name.title, self.name_width);
        } else if name.is_path {
            let room = self.name_width.saturating_sub(name.title.len() + 2);
            name.subject = end_of_path(&name.subject, room);
        }

        let mut line = plain(name.title);
        if !name.subject.is_empty() {
            line.push(&format!("  {}", name.subject), ThemeColor::Muted);
        }
        line.padded(self.name_width)
    }

    fn size_of(&self, group: &Group) -> f64 {
        if self.has_costs {
            Amount::exact(group.costs.total()).share_of(self.report.total)
        } else {
            group.tokens as f64
        }
    }

    fn cells(&self, group: &Group, name: Line) -> Vec<Line> {
        let count = match self.rows.grouping {
            Grouping::Part if group.is_rest => String::new(),
            Grouping::Part => format!("{}×", figures::grouped(group.dearest.requests)),
            Grouping::Tool | Grouping::File | Grouping::Kind => figures::grouped(group.blocks),
        };
        let mut cells = vec![
            name,
            plain(token_count(group.tokens, group.is_estimate)),
            muted(count),
        ];

        if self.has_costs {
            let cost = self.report.amount(group.costs.total(), group.is_estimate);
            cells.push(plain(cost.to_string()));
        }
        if self.has_advisor {
            cells.push(advisor_cell(
                self.report.amount(group.costs.advisor, group.is_estimate),
            ));
        }

        // The sum of the rest would dwarf the rows that it follows.
        if !group.is_rest {
            let color = category_color(group.dearest.kind.category());
            let share = self.size_of(group) / self.largest;
            cells.push(Line::new(figures::solid_bar(share, self.bar_width), color));
        }
        cells
    }
}

/// As many of a path's last folders as fit, and its file name in any case.
fn end_of_path(path: &str, width: usize) -> String {
    if plain(path).width() <= width {
        return path.into();
    }

    let mut end = path;
    for (separator, _) in path.match_indices(['/', '\\']) {
        end = &path[separator..];
        if plain(end).width() < width {
            break;
        }
    }
    if end == path {
        path.into()
    } else {
        format!("…{end}")
    }
}

pub fn token_count(count: u64, is_estimate: bool) -> String {
    let mark = if is_estimate { "~" } else { "" };
    format!("{mark}{}", figures::tokens(count))
}

fn advisor_cell(amount: Amount) -> Line {
    if amount.usd.is_zero() {
        return Line::default();
    }
    Line::new(amount.to_string(), ThemeColor::Advisor)
}

/// What one part cost, use by use. `certainty` is that of its conversation's total.
pub fn lifetime(part: &Part, certainty: Certainty, width: usize) -> Vec<Line> {
    let amount = |usd: Decimal| {
        let amount = Amount::exact(usd).no_surer_than(certainty);
        if part.is_estimate {
            return amount.no_surer_than(Certainty::Estimate);
        }
        amount
    };

    let summary = format!(
        "{} tokens, sent {}",
        token_count(part.tokens, part.is_estimate),
        figures::count(part.requests, "time")
    );
    let total = Line::new(
        amount(part.costs.total()).to_string(),
        ThemeColor::Text.bold(),
    );
    let mut lines = vec![plain(summary).spread(&total, width)];

    for (name, usd) in uses(&part.costs) {
        if !usd.is_zero() {
            let figure = plain(amount(usd).to_string());
            lines.push(muted(format!("  {name}")).spread(&figure, width));
        }
    }
    lines
}

fn uses(costs: &Costs) -> [(&'static str, Decimal); 5] {
    [
        ("written by the executor", costs.output),
        ("sent for the first time", costs.written),
        ("read from the cache", costs.read),
        ("sent again at the full price", costs.rewritten),
        ("read or written by the advisor", costs.advisor),
    ]
}
