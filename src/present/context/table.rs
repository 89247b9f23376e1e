//! The costliest parts as a table, whose rows can be made one at a time.

use rust_decimal::Decimal;

use super::names::{category_color, group_name};
use crate::analysis::context::{ContextReport, Costs, Figures, Group, Grouping, Groups, Part};
use crate::cost::{Amount, Certainty};
use crate::present::{muted, plain};
use crate::text::chart::Bar;
use crate::text::paths::end_of_path;
use crate::text::{Line, ThemeColor, figures};

const TOKENS_WIDTH: usize = 7;
const COUNT_WIDTH: usize = 8;
const COST_WIDTH: usize = 11;
/// Below these widths the columns of the count and of the advisor are left out.
const MIN_WIDTH_WITH_COUNT: usize = 50;
const MIN_WIDTH_WITH_ADVISOR: usize = 70;
/// A name gets this much before a bar gets any.
const NAME_BEFORE_BAR: usize = 28;
const MAX_BAR_WIDTH: usize = 28;

/// What the rows of a table stand for.
#[derive(Clone, Copy)]
pub struct TableRows<'a> {
    pub grouping: Grouping,
    /// Paths in this folder are shown relative to it.
    pub project: Option<&'a str>,
}

/// The columns of a ranking at some width.
pub struct PartTable<'a> {
    report: &'a ContextReport,
    rows: TableRows<'a>,
    has_count: bool,
    has_costs: bool,
    has_advisor: bool,
    name_width: usize,
    bar_width: usize,
    /// What a full bar stands for.
    largest: f64,
}

impl<'a> PartTable<'a> {
    pub fn new(
        report: &'a ContextReport,
        groups: &Groups,
        rows: TableRows<'a>,
        width: usize,
    ) -> Self {
        let mut table = Self {
            report,
            rows,
            has_count: width >= MIN_WIDTH_WITH_COUNT && report.has_usage(),
            has_costs: !report.total.usd.is_zero(),
            has_advisor: width >= MIN_WIDTH_WITH_ADVISOR && groups.has_advisor,
            name_width: 0,
            bar_width: 0,
            largest: 0.0,
        };

        let room = width.saturating_sub(table.headings(Line::default()).width());
        let bar_column = (room.saturating_sub(NAME_BEFORE_BAR) / 3).min(MAX_BAR_WIDTH);
        table.name_width = room - bar_column;
        table.bar_width = bar_column.saturating_sub(2);
        table.largest = groups
            .list
            .first()
            .map_or(0.0, |first| table.size_of(&first.figures));
        table
    }

    /// `title` stands above the names.
    pub fn headings(&self, title: Line) -> Line {
        let count = match self.rows.grouping {
            Grouping::Part => "sent",
            Grouping::Tool | Grouping::File | Grouping::Kind => "blocks",
        };
        self.join(title, ["tokens", count, "cost", "advisor"].map(muted))
    }

    pub fn row(&self, group: &Group) -> Line {
        let count = match self.rows.grouping {
            Grouping::Part => format!("{}×", figures::grouped(group.costliest.requests)),
            Grouping::Tool | Grouping::File | Grouping::Kind => {
                figures::grouped(group.figures.blocks)
            }
        };
        let line = self.join(self.name(group), self.cells(&group.figures, &count));

        if self.bar_width == 0 {
            return line;
        }
        let share = self.size_of(&group.figures) / self.largest;
        let color = category_color(group.costliest.kind.category());
        let bar = Bar::solid(share, color).line(self.bar_width);
        line.then(&Line::spaces(2)).then(&bar)
    }

    /// One row for the groups that are not listed. It has no bar, which would dwarf those above it.
    pub fn row_for_rest(&self, groups: &Groups) -> Option<Line> {
        let name = muted(format!(
            "{} more",
            figures::grouped(groups.rest_count as u64)
        ));
        Some(self.join(name, self.cells(&groups.rest?, "")))
    }

    fn join(&self, name: Line, [tokens, count, cost, advisor]: [Line; 4]) -> Line {
        let after_a_space = |cell: &Line| Line::spaces(1).then(cell).right_aligned(COST_WIDTH);

        let mut line = name.padded(self.name_width);
        line.append(&tokens.right_aligned(TOKENS_WIDTH));
        if self.has_count {
            line.append(&count.right_aligned(COUNT_WIDTH));
        }
        if self.has_costs {
            line.append(&after_a_space(&cost));
        }
        if self.has_advisor {
            line.append(&after_a_space(&advisor));
        }
        line
    }

    fn cells(&self, sum: &Figures, count: &str) -> [Line; 4] {
        let cost = self.report.amount(sum.costs.total(), sum.is_estimate);
        let advisor = self.report.amount(sum.costs.advisor, sum.is_estimate);

        [
            muted(token_count(sum.tokens, sum.is_estimate)),
            muted(count),
            dollars(cost, ThemeColor::Text),
            dollars(advisor, ThemeColor::Advisor),
        ]
    }

    fn name(&self, group: &Group) -> Line {
        let name = group_name(group, self.rows.grouping, self.rows.project);
        if name.subject.is_empty() && name.is_path {
            return plain(end_of_path(&name.title, self.name_width));
        }
        if name.subject.is_empty() {
            return plain(name.title);
        }

        let title = plain(format!("{}  ", name.title));
        let room = self.name_width.saturating_sub(title.width());
        if name.is_path {
            return title.and(end_of_path(&name.subject, room), ThemeColor::Muted);
        }
        title.and(name.subject, ThemeColor::Muted)
    }

    fn size_of(&self, sum: &Figures) -> f64 {
        if self.has_costs {
            Amount::exact(sum.costs.total()).share_of(self.report.total)
        } else {
            sum.tokens as f64
        }
    }
}

pub fn token_count(count: u64, is_estimate: bool) -> String {
    let mark = if is_estimate { "~" } else { "" };
    format!("{mark}{}", figures::tokens(count))
}

fn dollars(amount: Amount, color: ThemeColor) -> Line {
    if amount.usd.is_zero() {
        return Line::default();
    }
    Line::new(figures::point_aligned(amount), color)
}

/// What one part cost, use by use. `certainty` is that of its conversation's total.
pub fn lifetime(name: &str, part: &Part, certainty: Certainty, width: usize) -> Vec<Line> {
    let certainty = if part.is_estimate {
        Certainty::Estimate
    } else {
        certainty
    };
    let figure = |usd: Decimal| Amount::exact(usd).no_surer_than(certainty).to_string();

    let facts = format!(
        "  {} tokens, sent {}×",
        token_count(part.tokens, part.is_estimate),
        figures::grouped(part.requests)
    );
    let title = Line::new(name, ThemeColor::Text.bold()).and(facts, ThemeColor::Muted);
    let total = Line::new(figure(part.costs.total()), ThemeColor::Text.bold());
    let mut lines = vec![title.spread(&total, width)];

    for (name, usd) in uses(&part.costs) {
        if !usd.is_zero() {
            lines.push(muted(format!("  {name}")).spread(&plain(figure(usd)), width));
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
