//! Cost against pass rate: where each setup goes, and how that looks in a terminal.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::{Report, letter};
use crate::analysis::statistics::Interval;
use crate::present::muted;
use crate::text::{Line, Style, ThemeColor};

/// With the costliest setup this many times the cheapest, a plain scale would crowd the cheap ones.
const LOG_FROM: f64 = 12.0;
/// `100% ┤`
const MARGIN: usize = 6;
/// The title, the axis and its figures.
const FRAME_HEIGHT: usize = 3;
const MIN_ROWS: usize = 3;

/// One setup.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub setup: usize,
    /// The cost of a run, as a share of the way along the axis.
    pub x: f64,
    pub pass_rate: Interval,
    pub color: ThemeColor,
    pub on_frontier: bool,
}

/// A figure on the axis of cost.
#[derive(Clone, Debug)]
pub struct Tick {
    pub x: f64,
    pub label: String,
}

/// The setups that have both a pass rate and a cost, from the cheapest up.
#[derive(Debug)]
pub struct Plot {
    pub points: Vec<Point>,
    pub ticks: Vec<Tick>,
    is_logarithmic: bool,
}

impl Plot {
    /// `None` if there is nothing to plot.
    pub fn of(report: Report) -> Option<Self> {
        let mut points = Vec::new();
        for (setup, summary) in report.findings.summaries.iter().enumerate() {
            let cost = summary.cost_per_run().filter(|cost| !cost.is_unknown());
            if let Some((cost, pass_rate)) = cost.zip(summary.pass_rate) {
                points.push(Point {
                    setup,
                    x: cost.usd.to_f64().unwrap_or_default(),
                    pass_rate,
                    color: report.color(setup),
                    on_frontier: summary.on_frontier == Some(true),
                });
            }
        }
        points.sort_by(|one, other| one.x.total_cmp(&other.x));

        let scale = Scale::spanning(points.first()?.x, points.last()?.x);
        for point in &mut points {
            point.x = scale.place(point.x);
        }
        Some(Self {
            points,
            ticks: scale.ticks(),
            is_logarithmic: scale.is_logarithmic,
        })
    }

    pub fn title(&self) -> &'static str {
        if self.is_logarithmic {
            "pass rate by cost of a run (log)"
        } else {
            "pass rate by cost of a run"
        }
    }

    /// The stretches between neighbours on the frontier.
    pub fn frontier(&self) -> impl Iterator<Item = (&Point, &Point)> {
        let points = self.points.iter().filter(|point| point.on_frontier);
        points.clone().zip(points.skip(1))
    }

    /// Each setup's letter on the line of its interval, with the frontier dotted.
    pub fn lines(&self, width: usize, height: usize) -> Vec<Line> {
        // An odd number of rows has one in the middle, for 50%.
        let rows = (height.saturating_sub(FRAME_HEIGHT).max(MIN_ROWS) - 1) | 1;
        let mut field = Field::new(width.saturating_sub(MARGIN).max(1), rows);

        for (from, to) in self.frontier() {
            field.dot_between(from, to);
        }
        let mut free_from = 0;
        for (index, point) in self.points.iter().enumerate() {
            // Setups that cost the same stand side by side.
            let last_with_room = field.columns.saturating_sub(self.points.len() - index);
            let column = field.column_of(point.x).max(free_from).min(last_with_room);
            field.mark(point, column);
            free_from = column + 1;
        }

        let indent = MARGIN.min(width.saturating_sub(self.title().len()));
        let mut lines = vec![
            Line::spaces(indent)
                .then(&muted(self.title()))
                .clipped(width),
        ];
        lines.extend((0..rows).map(|row| field.line(row)));
        lines.extend(self.axis(&field));
        lines
    }

    fn axis(&self, field: &Field) -> [Line; 2] {
        let mut rule = vec!['─'; field.columns];
        let mut labels = Line::default();

        // If the figures would touch, every second one is left out.
        let is_crowded = self.ticks.windows(2).any(|pair| {
            let apart = field.column_of(pair[1].x) - field.column_of(pair[0].x);
            apart < pair[0].label.len().max(pair[1].label.len()) + 2
        });

        for tick in self.ticks.iter().step_by(if is_crowded { 2 } else { 1 }) {
            let column = field.column_of(tick.x);
            let last_start = (MARGIN + field.columns).saturating_sub(tick.label.len());
            let start = (MARGIN + column)
                .saturating_sub(tick.label.len() / 2)
                .min(last_start);
            if start > labels.width() + 1 {
                labels = labels.padded(start).and(&tick.label, ThemeColor::Muted);
                rule[column] = '┬';
            }
        }

        let rule = Line::spaces(MARGIN - 1)
            .and(format!("└{}", String::from_iter(rule)), ThemeColor::Faint);
        [rule, labels]
    }
}

/// From dollars to a share of the axis.
struct Scale {
    start: f64,
    end: f64,
    is_logarithmic: bool,
}

impl Scale {
    fn spanning(cheapest: f64, costliest: f64) -> Self {
        let is_logarithmic = cheapest > 0.0 && costliest >= cheapest * LOG_FROM;
        let (start, end) = if is_logarithmic {
            (cheapest / 1.5, costliest * 1.5)
        } else if costliest > 0.0 {
            (0.0, costliest * 1.12)
        } else {
            (0.0, 0.01)
        };
        Self {
            start,
            end,
            is_logarithmic,
        }
    }

    fn place(&self, usd: f64) -> f64 {
        if self.is_logarithmic {
            (usd / self.start).ln() / (self.end / self.start).ln()
        } else {
            usd / self.end
        }
    }

    /// At most five round figures.
    fn ticks(&self) -> Vec<Tick> {
        let powers = (-10..10).map(|exponent| 10_f64.powi(exponent));
        let mut values: Vec<f64> = if self.is_logarithmic {
            let is_wide = self.end / self.start > 200.0;
            let multiples: &[f64] = if is_wide { &[1.0] } else { &[1.0, 3.0] };
            powers
                .flat_map(|power| multiples.iter().map(move |multiple| multiple * power))
                .collect()
        } else {
            let mut steps = powers.flat_map(|power| [power, 2.0 * power, 5.0 * power]);
            let step = steps.find(|step| step * 5.0 > self.end).unwrap_or(self.end);
            (0..5).map(|count| f64::from(count) * step).collect()
        };
        values.retain(|usd| (self.start..=self.end).contains(usd));

        let tick = |usd: f64| Tick {
            x: self.place(usd),
            label: dollars(usd),
        };
        values.into_iter().map(tick).collect()
    }
}

/// A round figure: `$0`, `$0.005`, `$0.20`, `$3`.
fn dollars(usd: f64) -> String {
    let usd = Decimal::try_from(usd)
        .unwrap_or_default()
        .round_dp(10)
        .normalize();
    match usd.scale() {
        1 => format!("${usd}0"),
        _ => format!("${usd}"),
    }
}

/// The cells inside the axes.
struct Field {
    columns: usize,
    rows: usize,
    cells: Vec<(char, Style)>,
}

impl Field {
    fn new(columns: usize, rows: usize) -> Self {
        Self {
            columns,
            rows,
            cells: vec![(' ', Style::default()); columns * rows],
        }
    }

    fn column_of(&self, x: f64) -> usize {
        (x.clamp(0.0, 1.0) * (self.columns - 1) as f64).round() as usize
    }

    fn row_of(&self, rate: f64) -> usize {
        ((1.0 - rate.clamp(0.0, 1.0)) * (self.rows - 1) as f64).round() as usize
    }

    fn put(&mut self, column: usize, row: usize, glyph: char, style: impl Into<Style>) {
        self.cells[row * self.columns + column] = (glyph, style.into());
    }

    fn dot_between(&mut self, from: &Point, to: &Point) {
        let first = self.column_of(from.x);
        let last = self.column_of(to.x);
        for column in first + 1..last {
            let way = (column - first) as f64 / (last - first) as f64;
            let rate = from.pass_rate.value + way * (to.pass_rate.value - from.pass_rate.value);
            self.put(column, self.row_of(rate), '·', ThemeColor::Good);
        }
    }

    fn mark(&mut self, point: &Point, column: usize) {
        let top = self.row_of(point.pass_rate.high);
        let bottom = self.row_of(point.pass_rate.low);
        for row in top..=bottom {
            self.put(column, row, '│', point.color);
        }

        let row = self.row_of(point.pass_rate.value);
        self.put(column, row, letter(point.setup), point.color.bold());
    }

    fn line(&self, row: usize) -> Line {
        let figure = match row {
            0 => "100%",
            _ if row == self.rows / 2 => "50%",
            _ if row == self.rows - 1 => "0%",
            _ => "",
        };
        let edge = if figure.is_empty() { "│" } else { "┤" };

        let mut line = muted(format!("{figure:>4} ")).and(edge, ThemeColor::Faint);
        for &(glyph, style) in &self.cells[row * self.columns..][..self.columns] {
            line.push(glyph.encode_utf8(&mut [0; 4]), style);
        }
        line
    }
}
