//! A Markdown table as lines. Its cells wrap, where those of a table of figures are clipped.

use pulldown_cmark::Alignment;

use crate::text::table::widest_cells;
use crate::text::{Line, ThemeColor};

const SEPARATOR: &str = " │ ";
const SEPARATOR_WIDTH: usize = 3;
const MIN_COLUMN_WIDTH: usize = 4;

/// The cells of a table, collected until its end says how wide each column is.
pub struct MarkdownTable {
    alignments: Vec<Alignment>,
    /// The first is the head.
    rows: Vec<Vec<Line>>,
}

impl MarkdownTable {
    pub fn new(alignments: Vec<Alignment>) -> Self {
        Self {
            alignments,
            rows: Vec::new(),
        }
    }

    pub fn start_row(&mut self) {
        self.rows.push(Vec::new());
    }

    pub fn push_cell(&mut self, cell: Line) {
        if let Some(row) = self.rows.last_mut() {
            row.push(cell);
        }
    }

    pub fn lines(&self, room: usize) -> Vec<Line> {
        let Some(widths) = self.column_widths(room) else {
            return self.lines_without_columns(room);
        };

        let mut lines = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            lines.extend(self.row_lines(row, &widths));
            if index == 0 {
                lines.push(rule(&widths));
            }
        }
        lines
    }

    /// The widest columns give way first. `None` if even the narrowest columns do not fit.
    fn column_widths(&self, room: usize) -> Option<Vec<usize>> {
        let natural = widest_cells(&self.rows, self.alignments.len());
        let separators = SEPARATOR_WIDTH * natural.len().saturating_sub(1);
        let available = room.saturating_sub(separators);

        for limit in (MIN_COLUMN_WIDTH..=room).rev() {
            let widths = natural.iter().map(|&width| width.clamp(1, limit));
            if widths.clone().sum::<usize>() <= available {
                return Some(widths.collect());
            }
        }
        None
    }

    /// Each row as running text.
    fn lines_without_columns(&self, room: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        for row in &self.rows {
            let mut line = Line::default();
            for cell in row {
                line.append(cell);
                line.push(SEPARATOR, ThemeColor::Faint);
            }
            lines.extend(line.wrapped(room));
        }
        lines
    }

    fn row_lines(&self, row: &[Line], widths: &[usize]) -> Vec<Line> {
        let cells: Vec<Vec<Line>> = row
            .iter()
            .zip(widths)
            .map(|(cell, &width)| cell.clone().wrapped(width))
            .collect();
        let height = cells.iter().map(Vec::len).max().unwrap_or(0);

        let mut lines = vec![Line::default(); height];
        for (column, cell) in cells.into_iter().enumerate() {
            let mut parts = cell.into_iter();
            for line in &mut lines {
                if column > 0 {
                    line.push(SEPARATOR, ThemeColor::Faint);
                }
                let part = parts.next().unwrap_or_default();
                push_aligned(line, part, self.alignments[column], widths[column]);
            }
        }
        lines
    }
}

fn push_aligned(line: &mut Line, text: Line, alignment: Alignment, width: usize) {
    let slack = width.saturating_sub(text.width());
    let indent = match alignment {
        Alignment::Right => slack,
        Alignment::Center => slack / 2,
        Alignment::Left | Alignment::None => 0,
    };
    line.append(&Line::spaces(indent));
    line.append(&text.padded(width - indent));
}

/// The line under the head.
fn rule(widths: &[usize]) -> Line {
    let segments: Vec<_> = widths.iter().map(|&width| "─".repeat(width)).collect();
    Line::new(segments.join("─┼─"), ThemeColor::Faint)
}
