//! Bars, sparklines and column charts, the same on the screen and in printed reports.

use super::{Line, ThemeColor, width_of};

/// A cell filled from the left, by eighths.
const WIDTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
/// A cell filled from the bottom, by eighths.
const HEIGHTS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// The figures on a chart's scale take at least this room, as `182k` does.
const MIN_SCALE_WIDTH: usize = 4;
/// From this height on, the scale has a figure halfway up.
const MIN_HEIGHT_FOR_MIDDLE: usize = 8;

/// The pattern of a whole cell, which tells neighbouring parts apart where there is no colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texture {
    Solid,
    Dark,
    Medium,
    Light,
}

/// How one part of a bar or a column looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    pub color: ThemeColor,
    pub texture: Texture,
}

impl Fill {
    pub const EXECUTOR: Self = Self::new(ThemeColor::Executor, Texture::Solid);
    pub const ADVISOR: Self = Self::new(ThemeColor::Advisor, Texture::Dark);

    pub const fn new(color: ThemeColor, texture: Texture) -> Self {
        Self { color, texture }
    }

    /// A sample for a legend.
    pub fn swatch(self) -> Line {
        Line::new(self.glyph().repeat(2), self.color)
    }

    pub fn glyph(self) -> &'static str {
        match self.texture {
            Texture::Solid => "█",
            Texture::Dark => "▓",
            Texture::Medium => "▒",
            Texture::Light => "░",
        }
    }
}

/// One stretch of a bar or a column.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// In a bar, a share of its width. In a column, a value on the chart's scale.
    pub size: f64,
    pub fill: Fill,
}

/// A bar of at most `width` cells, whose length is right to an eighth of a cell.
///
/// Its parts meet between cells. Each that is not zero shows, as far as the bar has cells.
pub fn bar(parts: &[Part], width: usize) -> Line {
    let parts: Vec<_> = parts.iter().filter(|part| part.size > 0.0).collect();
    let share: f64 = parts.iter().map(|part| part.size).sum();
    let length = eighths(share, width);
    let cells = length / 8;

    let mut line = Line::default();
    let mut drawn = 0;
    let mut reached = 0.0;
    for (index, part) in parts.iter().enumerate() {
        reached += part.size;
        let parts_to_come = parts.len() - index - 1;
        let latest_end = cells.saturating_sub(parts_to_come);

        let mut end = (reached * width as f64).round() as usize;
        end = end.min(latest_end).max(drawn + 1).min(cells);
        line.push(&part.fill.glyph().repeat(end - drawn), part.fill.color);
        drawn = end;
    }

    // A bar of less than a cell has the colour of its largest part.
    let at_the_end = match cells {
        0 => parts.iter().max_by(|a, b| a.size.total_cmp(&b.size)),
        _ => parts.last(),
    };
    if let Some(part) = at_the_end {
        line.push(WIDTHS[length % 8], part.fill.color);
    }
    line
}

/// A bar of one part.
pub fn solid_bar(share: f64, color: ThemeColor, width: usize) -> Line {
    let fill = Fill::new(color, Texture::Solid);
    bar(&[Part { size: share, fill }], width)
}

/// A bar of the executor's and the advisor's shares of `width`.
pub fn split_bar(executor: f64, advisor: f64, width: usize) -> Line {
    let executor = Part {
        size: executor,
        fill: Fill::EXECUTOR,
    };
    let advisor = Part {
        size: advisor,
        fill: Fill::ADVISOR,
    };
    bar(&[executor, advisor], width)
}

/// A bar on a faint track of `width` cells, which shows how much is left.
pub fn on_track(bar: Line, width: usize) -> Line {
    let left = width.saturating_sub(bar.width());
    bar.and("─".repeat(left), ThemeColor::Faint)
}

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
                let glyph = match filled {
                    8 => part.fill.glyph(),
                    _ => HEIGHTS[filled],
                };
                return Line::new(glyph, part.fill.color);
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
                axis = on_track(axis, place[0] + before).then(mark);
            }
        }
        on_track(axis, starts[starts.len() - 1])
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
