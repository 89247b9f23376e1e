//! The context over time, stacked by category, with a legend of where the dollars went.

use std::cmp::Reverse;

use rust_decimal::Decimal;
use strum::{EnumCount, VariantArray};

use super::names::{category_color, category_name};
use crate::analysis::context::{Category, ContextReport, Sample};
use crate::cost::Amount;
use crate::present::{muted, plain};
use crate::text::chart::{self, Bar, ColumnChart, Fill, Part, Spacing, Texture};
use crate::text::{Line, Table, ThemeColor, figures};

/// A count of tokens takes no more than this.
const SCALE_WIDTH: usize = 4;
const LEGEND_WIDTH: usize = 34;
/// On a narrower screen the legend goes below the plot.
const MIN_WIDTH_BESIDE_LEGEND: usize = 76;
/// A few requests are not stretched over more cells than this each.
const MAX_COLUMN_WIDTH: usize = 6;

/// One or more requests in a row: the largest of them, and the marks of them all.
pub type Column = Sample;

/// A category with its share of the bill.
pub struct LegendItem {
    pub category: Category,
    pub amount: Amount,
    pub share: f64,
}

/// At most `most` columns for all the requests.
pub fn columns(samples: &[Sample], most: usize) -> Vec<Column> {
    let count = samples.len().min(most);
    let mut columns = Vec::new();

    for index in 0..count {
        let covered = &samples[index * samples.len() / count..(index + 1) * samples.len() / count];
        let mut column = covered[0];

        for sample in covered {
            if sample.tokens() > column.tokens() {
                column.by_category = sample.by_category;
            }
            column.consulted_advisor |= sample.consulted_advisor;
            column.missed_cache |= sample.missed_cache;
            column.follows_compaction |= sample.follows_compaction;
        }
        columns.push(column);
    }
    columns
}

/// The categories that cost anything, in the order of the stack from the top down.
pub fn legend(report: &ContextReport) -> Vec<LegendItem> {
    let mut sums = [Decimal::ZERO; Category::COUNT];
    let mut is_estimate = [false; Category::COUNT];
    for part in &report.parts {
        let index = part.kind.category() as usize;
        sums[index] += part.costs.total();
        is_estimate[index] |= part.is_estimate;
    }

    let mut items = Vec::new();
    for &category in Category::VARIANTS.iter().rev() {
        let amount = report.amount(sums[category as usize], is_estimate[category as usize]);
        if !amount.usd.is_zero() {
            items.push(LegendItem {
                category,
                amount,
                share: amount.share_of(report.total),
            });
        }
    }
    items
}

/// The chart of the context over time, with its legend beside or below it.
pub fn lines(report: &ContextReport, height: usize, width: usize) -> Vec<Line> {
    let legend: Vec<_> = legend(report).iter().map(legend_line).collect();
    if report.samples.len() < 2 || height == 0 {
        return legend;
    }

    let is_beside = width >= MIN_WIDTH_BESIDE_LEGEND;
    let plot_width = if is_beside {
        width - LEGEND_WIDTH - 3
    } else {
        width
    };
    let mut lines = plot(&report.samples, height, plot_width);

    if is_beside {
        let legend_start = lines[height].width() + 3;
        let first_row = height.saturating_sub(legend.len());
        lines.resize(lines.len().max(legend.len()), Line::default());
        for (row, item) in lines[first_row..].iter_mut().zip(&legend) {
            *row = row.clone().padded(legend_start).then(item);
        }
    } else {
        lines.push(Line::default());
        lines.extend(legend);
    }
    lines
}

/// The legend by itself, in which each category's bar is its swatch.
pub fn legend_with_bars(items: &[LegendItem], width: usize) -> Vec<Line> {
    let largest = items.iter().map(|item| item.share).fold(0.0, f64::max);

    let mut ranked = Vec::from_iter(items);
    ranked.sort_by_key(|item| Reverse(item.amount.usd));

    let mut table = Table::new(&["", ">", ">"]);
    for item in ranked {
        let cells = [
            plain(category_name(item.category)),
            plain(item.amount.to_string()),
            muted(figures::percent(item.share)),
        ];
        let part = Part {
            size: item.share / largest,
            fill: fill(item.category),
        };
        table.row_with_bar(cells, Bar::new([part]));
    }
    table.lines(width)
}

fn legend_line(item: &LegendItem) -> Line {
    let name = fill(item.category).swatch().and(
        format!(" {}", category_name(item.category)),
        ThemeColor::Text,
    );
    let figures = Line::new(figures::point_aligned(item.amount), ThemeColor::Text).and(
        format!(" {:>4}", figures::percent(item.share)),
        ThemeColor::Muted,
    );
    name.spread(&figures, LEGEND_WIDTH)
}

/// The categories of the stack differ in texture as well as in colour.
fn fill(category: Category) -> Fill {
    let texture = match category {
        Category::Preamble | Category::Other => Texture::Light,
        Category::EarlierHistory => Texture::Lined,
        Category::Prompts => Texture::Crossed,
        Category::Output | Category::SubAgents => Texture::Medium,
        Category::Advice => Texture::Dark,
        Category::ToolResults => Texture::Solid,
    };
    Fill::new(category_color(category), texture)
}

/// `height` rows, the axis, and a key to the marks on the axis.
pub fn plot(samples: &[Sample], height: usize, width: usize) -> Vec<Line> {
    let columns = columns(samples, ColumnChart::capacity(width, SCALE_WIDTH));
    let chart = ColumnChart {
        columns: columns.iter().map(stack).collect(),
        spacing: Spacing::Joined,
        max_column_width: MAX_COLUMN_WIDTH,
        height,
        width,
        figure: |tokens| figures::tokens(tokens.round() as u64),
    };

    let mut lines = chart.lines();
    if let Some(key) = key_to_marks(&columns) {
        lines.push(Line::spaces(chart.margin()).then(&key));
    }
    lines
}

fn stack(column: &Column) -> chart::Column {
    let mut parts = Vec::new();
    for (&category, tokens) in Category::VARIANTS.iter().zip(column.by_category) {
        parts.push(Part {
            size: tokens as f64,
            fill: fill(category),
        });
    }

    chart::Column {
        parts,
        mark: Mark::of(column).map(Mark::symbol),
        label: String::new(),
    }
}

/// Something that happened at a request.
#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum Mark {
    Compaction,
    Miss,
    Advisor,
}

impl Mark {
    pub fn applies_to(self, column: &Column) -> bool {
        match self {
            Self::Compaction => column.follows_compaction,
            Self::Miss => column.missed_cache,
            Self::Advisor => column.consulted_advisor,
        }
    }

    /// Where several fall on one column, the rarest shows.
    pub fn of(column: &Column) -> Option<Self> {
        Self::VARIANTS
            .iter()
            .copied()
            .find(|mark| mark.applies_to(column))
    }

    pub fn glyph(self) -> &'static str {
        match self {
            Self::Compaction => "┴",
            Self::Miss => "✗",
            Self::Advisor => "◆",
        }
    }

    pub fn color(self) -> ThemeColor {
        match self {
            Self::Compaction => ThemeColor::Text,
            Self::Miss => ThemeColor::Warning,
            Self::Advisor => ThemeColor::Advisor,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Compaction => "compaction",
            Self::Miss => "cache miss",
            Self::Advisor => "advisor",
        }
    }

    fn symbol(self) -> Line {
        Line::new(self.glyph(), self.color())
    }
}

fn key_to_marks(columns: &[Column]) -> Option<Line> {
    let mut key = Line::default();
    for &mark in Mark::VARIANTS.iter().rev() {
        if columns.iter().any(|column| Mark::of(column) == Some(mark)) {
            key.append(&mark.symbol());
            key.push(&format!(" {}   ", mark.name()), ThemeColor::Muted);
        }
    }
    (!key.is_empty()).then_some(key)
}
