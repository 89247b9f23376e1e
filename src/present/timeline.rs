//! A timeline as a chart of stacked columns, with its legend.

use rust_decimal::prelude::ToPrimitive;

use super::{muted, plain};
use crate::analysis::timeline::{Bucket, Step, Timeline};
use crate::cost::Amount;
use crate::text::chart::{Column, ColumnChart, Fill, Part, Spacing, Texture};
use crate::text::{Line, ThemeColor, figures};

/// The costliest series gets the first fill. Those that are left over share the last.
pub const MIXED_FILLS: &[Fill] = &[
    Fill::new(ThemeColor::Executor, Texture::Solid),
    Fill::new(ThemeColor::Tool, Texture::Dark),
    Fill::new(ThemeColor::Chart, Texture::Medium),
    Fill::new(ThemeColor::Keyword, Texture::Light),
    Fill::new(ThemeColor::Good, Texture::Lined),
    Fill::new(ThemeColor::Muted, Texture::Crossed),
];
pub const ADVISOR_FILLS: &[Fill] = &[
    Fill::new(ThemeColor::Advisor, Texture::Solid),
    Fill::new(ThemeColor::Tool, Texture::Medium),
    Fill::new(ThemeColor::Chart, Texture::Dark),
    Fill::new(ThemeColor::Muted, Texture::Light),
];

/// The most that a figure on the scale takes, as in `$0.004`.
const SCALE_WIDTH: usize = 6;
const MAX_COLUMN_WIDTH: usize = 10;

/// A timeline with the looks of its series.
pub struct TimelineChart<'a> {
    pub timeline: &'a Timeline,
    pub fills: &'a [Fill],
    /// The position of the bucket that is marked, and that the legend is of.
    pub selected: Option<usize>,
}

/// As many buckets as fit, drawn.
pub struct Plot {
    pub chart: ColumnChart,
    /// The position of the bucket in the first column.
    pub first_bucket: usize,
}

/// One entry of a legend.
struct Entry<'a> {
    name: &'a str,
    fill: Fill,
    amount: Amount,
}

impl TimelineChart<'_> {
    /// How many buckets fit in a width.
    pub fn capacity(width: usize) -> usize {
        ColumnChart::capacity(width, SCALE_WIDTH)
    }

    /// The latest buckets, or those from the selected one on. It takes two lines more than `height`.
    pub fn plot(&self, height: usize, width: usize) -> Plot {
        let buckets = &self.timeline.buckets;
        let capacity = Self::capacity(width);
        let latest_start = buckets.len().saturating_sub(capacity);
        let first_bucket = latest_start.min(self.selected.unwrap_or(usize::MAX));

        let mut columns = Vec::new();
        for (position, bucket) in buckets.iter().enumerate().skip(first_bucket).take(capacity) {
            let is_selected = self.selected == Some(position);
            columns.push(Column {
                parts: self.entries(&bucket.amounts).iter().map(part).collect(),
                mark: is_selected.then(|| Line::new("▲", ThemeColor::Accent.bold())),
                label: self.label(bucket),
            });
        }

        let chart = ColumnChart {
            columns,
            spacing: Spacing::Apart,
            max_column_width: MAX_COLUMN_WIDTH,
            height,
            width,
            figure: round_dollars,
        };
        Plot {
            chart,
            first_bucket,
        }
    }

    /// Among many days, only the Mondays are named.
    fn label(&self, bucket: &Bucket) -> String {
        let format = match self.timeline.step {
            Step::Day if self.timeline.buckets.len() <= 10 => "%a %-d",
            Step::Day if bucket.first.weekday().to_monday_zero_offset() > 0 => "",
            Step::Day | Step::Week => "%b %-d",
            Step::Month => "%b %Y",
        };
        bucket.first.strftime(format).to_string()
    }

    /// One for each series, as far as the fills go. `amounts` are in the order of the series.
    fn entries(&self, amounts: &[Amount]) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry> = Vec::new();
        for (position, (series, &amount)) in self.timeline.series.iter().zip(amounts).enumerate() {
            if let Some(&fill) = self.fills.get(position) {
                let name = &series.name;
                entries.push(Entry { name, fill, amount });
            } else if let Some(last) = entries.last_mut() {
                last.name = "others";
                last.amount += amount;
            }
        }
        entries
    }

    fn legend_entries(&self) -> Vec<Entry<'_>> {
        let amounts = match self.selected {
            Some(position) => self.timeline.buckets[position].amounts.clone(),
            None => Vec::from_iter(self.timeline.series.iter().map(|series| series.total)),
        };

        let mut entries = self.entries(&amounts);
        entries.retain(|entry| !entry.amount.usd.is_zero());
        entries
    }

    /// The most lines that the legend has, whichever bucket is selected.
    pub fn legend_height(&self) -> usize {
        self.timeline.series.len().min(self.fills.len())
    }

    /// A line for each series, with its dollars and its share.
    pub fn legend(&self, width: usize) -> Vec<Line> {
        let entries = self.legend_entries();
        let total = entries.iter().map(|entry| entry.amount).sum();

        let mut lines = Vec::new();
        for Entry { name, fill, amount } in entries {
            let share = figures::percent(amount.share_of(total));
            let figures =
                plain(figures::point_aligned(amount)).then(&muted(format!(" {share:>4}")));
            let name = fill.swatch().then(&plain(format!(" {name}")));
            lines.push(name.spread(&figures, width));
        }
        lines
    }

    /// The series side by side, on as few lines as hold them.
    pub fn short_legend(&self, width: usize) -> Vec<Line> {
        let mut lines: Vec<Line> = Vec::new();
        for Entry { name, fill, .. } in self.legend_entries() {
            let entry = fill.swatch().then(&muted(format!(" {name}  ")));
            match lines.last_mut() {
                Some(line) if line.width() + entry.width() <= width => line.append(&entry),
                _ => lines.push(entry),
            }
        }
        lines
    }
}

fn part(entry: &Entry) -> Part {
    Part {
        size: entry.amount.usd.to_f64().unwrap_or(0.0),
        fill: entry.fill,
    }
}

fn round_dollars(usd: f64) -> String {
    match usd {
        ..0.0995 => format!("${usd:.3}"),
        ..9.995 => format!("${usd:.2}"),
        ..9999.5 => format!("${usd:.0}"),
        _ => format!("${}", figures::tokens(usd as u64)),
    }
}
