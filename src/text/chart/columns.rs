//! Sparklines, and stacked columns over an axis.

use super::Part;
use crate::text::{Face, Line, ThemeColor, width_of};

/// A cell filled from the bottom, by eighths.
const HEIGHTS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// The figures on a chart's scale take at least this room, as `182k` does.
const MIN_SCALE_WIDTH: usize = 4;
/// From this height on, the scale has a figure halfway up.
const MIN_HEIGHT_FOR_MIDDLE: usize = 8;

/// One cell for each value, as high as its share of the largest.
pub fn sparkline(values: &[f64]) -> String {
    let largest = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let levels = values.iter().map(|value| eighths(value / largest, 1));
    levels.map(|level| HEIGHTS[level.max(1)]).collect()
}

/// A share of `cells`, in eighths of a cell. One that is not zero gets at least an eighth.
fn eighths(share: f64, cells: usize) -> usize {
    let most = cells * 8;
    if share > 0.0 {
        ((share * most as f64).round() as usize).max(1).min(most)
    } else {
        0
    }
}

/// One column of a chart.
#[derive(Clone, Debug, Default)]
pub struct Column {
    /// From the bottom up.
    pub parts: Vec<Part>,
    /// One cell, which takes the place of the axis beneath the column.
    pub mark: Option<Line>,
    /// Shown under the axis, if the label before it leaves room.
    pub label: String,
}

impl Column {
    fn size(&self) -> f64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// A full cell shows the part at its middle, and the top of the column its height in eighths.
    fn cell(&self, row: usize, height: usize, top: f64) -> Line {
        let size = self.size();
        let length = eighths(size / top, height);
        let filled = length.saturating_sub(row * 8).min(8);
        if filled == 0 {
            return Line::spaces(1);
        }

        let middle = (row * 8) as f64 + filled as f64 / 2.0;
        let mut below = size * middle / length as f64;
        for part in &self.parts {
            below -= part.size;
            if below < 0.0 {
                return match filled {
                    8 => Line::new(part.fill.glyph("█"), part.fill.color.with(Face::COLUMN)),
                    _ => Line::new(HEIGHTS[filled], part.fill.color),
                };
            }
        }
        Line::spaces(1)
    }
}

/// Whether the columns of a chart touch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// For one quantity that changes from step to step.
    Joined,
    /// For separate sums. They touch only if there is no room for gaps.
    Apart,
}

/// Stacked columns over an axis, with a scale on the left.
pub struct ColumnChart {
    /// Those beyond [`Self::capacity`] are left out.
    pub columns: Vec<Column>,
    pub spacing: Spacing,
    /// A few columns are not stretched over more cells than this each.
    pub max_column_width: usize,
    /// The rows above the axis.
    pub height: usize,
    /// Of the whole chart, with its scale.
    pub width: usize,
    /// How a value on the scale is written.
    pub figure: fn(f64) -> String,
}

impl ColumnChart {
    /// How many columns fit in `width`, beside a scale whose figures take `scale_width`.
    pub fn capacity(width: usize, scale_width: usize) -> usize {
        width.saturating_sub(scale_width + 2).max(1)
    }

    /// The cells to the left of the first column.
    pub fn margin(&self) -> usize {
        self.scale_width() + 2
    }

    /// The column whose place holds the cell `x` of the chart's lines.
    pub fn column_at(&self, x: usize) -> Option<usize> {
        let cell = x.checked_sub(self.margin())?;
        let starts = self.starts();
        let after = starts.partition_point(|&start| start <= cell);
        (after < starts.len()).then(|| after - 1)
    }

    /// `height` rows, the axis, and a row of labels if any column has one.
    pub fn lines(&self) -> Vec<Line> {
        let starts = self.starts();
        let top = self.top();
        let scale_width = self.scale_width();
        let scale = |figure: &str, tick: &str| {
            Line::new(format!("{figure:>scale_width$} "), ThemeColor::Muted)
                .and(tick, ThemeColor::Faint)
        };

        let mut lines = Vec::new();
        for row in (0..self.height).rev() {
            let mut line = match self.figure_at(row, top) {
                Some(figure) => scale(&figure, "┤"),
                None => scale("", "│"),
            };
            for (column, place) in self.columns.iter().zip(starts.windows(2)) {
                let room = place[1] - place[0];
                let gap = self.gap_in(room);
                let cell = column.cell(row, self.height, top);

                line.append(&Line::spaces(gap));
                for _ in gap..room {
                    line.append(&cell);
                }
            }
            lines.push(line);
        }

        lines.push(scale("0", "└").then(&self.axis(&starts)));
        lines.extend(self.labels(&starts));
        lines
    }

    fn top(&self) -> f64 {
        self.columns.iter().map(Column::size).fold(0.0, f64::max)
    }

    /// The value at the top of a row, for the rows that show one.
    fn figure_at(&self, row: usize, top: f64) -> Option<String> {
        let is_middle = self.height >= MIN_HEIGHT_FOR_MIDDLE && row + 1 == self.height / 2;
        let has_figure = top > 0.0 && (is_middle || row + 1 == self.height);
        has_figure.then(|| (self.figure)(top * (row + 1) as f64 / self.height as f64))
    }

    fn scale_width(&self) -> usize {
        let top = self.top();
        let figures = (0..self.height).filter_map(|row| self.figure_at(row, top));
        let widths = figures.map(|figure| width_of(&figure));
        widths.fold(MIN_SCALE_WIDTH, usize::max)
    }

    /// The first cell of each column's place, and then the cell after the last.
    fn starts(&self) -> Vec<usize> {
        let room = Self::capacity(self.width, self.scale_width());
        let count = self.columns.len().min(room);
        if count == 0 {
            return vec![0];
        }

        let mut cells = room.min(count * self.max_column_width.max(1));
        if self.spacing == Spacing::Apart {
            // Separate columns of unequal widths would look like unequal sums.
            cells -= cells % count;
        }
        let starts = (0..=count).map(|index| (index * cells).div_ceil(count));
        starts.collect()
    }

    /// The empty cells before a column that has `room`.
    fn gap_in(&self, room: usize) -> usize {
        usize::from(self.spacing == Spacing::Apart && room > 1)
    }

    fn axis(&self, starts: &[usize]) -> Line {
        let mut axis = Line::default();
        for (column, place) in self.columns.iter().zip(starts.windows(2)) {
            if let Some(mark) = &column.mark {
                let room = place[1] - place[0];
                let before = match self.spacing {
                    Spacing::Joined => 0,
                    Spacing::Apart => room / 2,
                };
                axis = axis.ruled_to(place[0] + before).then(mark);
            }
        }
        axis.ruled_to(starts[starts.len() - 1])
    }

    fn labels(&self, starts: &[usize]) -> Option<Line> {
        let margin = self.margin();

        let mut labels = Line::default();
        for (column, place) in self.columns.iter().zip(starts.windows(2)) {
            let start = margin + place[0] + self.gap_in(place[1] - place[0]);
            let fits = labels.width() + 2 <= start && start + width_of(&column.label) <= self.width;
            if fits && !column.label.is_empty() {
                labels = labels.padded(start).and(&column.label, ThemeColor::Muted);
            }
        }
        (!labels.is_empty()).then_some(labels)
    }
}
