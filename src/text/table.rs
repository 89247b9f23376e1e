//! Columns of figures.

use super::{Line, ThemeColor};

const GAP: &str = "  ";
/// A column of text is never narrowed to less than this.
const MIN_TEXT_WIDTH: usize = 10;

/// Rows of cells under a row of headings, with one line to a row.
pub struct Table {
    columns: Vec<Column>,
    /// The first holds the headings.
    rows: Vec<Vec<Line>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    /// Aligned to the left, and clipped if the table is too wide.
    Text,
    /// Aligned to the right, and never clipped.
    Figures,
}

impl Table {
    /// A heading that starts with `>` is that of a column of figures.
    pub fn new(headings: &[&str]) -> Self {
        let mut columns = Vec::new();
        let mut head = Vec::new();
        for heading in headings {
            columns.push(if heading.starts_with('>') {
                Column::Figures
            } else {
                Column::Text
            });
            head.push(Line::new(
                heading.trim_start_matches('>'),
                ThemeColor::Muted,
            ));
        }

        Self {
            columns,
            rows: vec![head],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// One line for each row that is not empty.
    pub fn lines(self, width: usize) -> Vec<Line> {
        let widths = self.column_widths(width);

        let mut lines = Vec::new();
        for row in self.rows {
            if !row.iter().all(Line::is_empty) {
                lines.push(join_cells(row, &self.columns, &widths));
            }
        }
        lines
    }

    /// Columns of text give way, widest first, so that no figure is cut.
    fn column_widths(&self, available: usize) -> Vec<usize> {
        let mut widths = widest_cells(&self.rows, self.columns.len());
        let gaps = GAP.len() * widths.len().saturating_sub(1);
        let needed = widths.iter().sum::<usize>() + gaps;

        for _ in 0..needed.saturating_sub(available) {
            let widest = (0..widths.len())
                .filter(|&index| self.columns[index] == Column::Text)
                .max_by_key(|&index| widths[index]);
            match widest {
                Some(index) if widths[index] > MIN_TEXT_WIDTH => widths[index] -= 1,
                _ => break,
            }
        }
        widths
    }
}

/// The width of the widest cell in each column.
pub(super) fn widest_cells(rows: &[Vec<Line>], column_count: usize) -> Vec<usize> {
    let mut widths = vec![0; column_count];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    widths
}

fn join_cells(cells: Vec<Line>, columns: &[Column], widths: &[usize]) -> Line {
    let mut line = Line::default();
    for (index, cell) in cells.into_iter().take(columns.len()).enumerate() {
        if index > 0 {
            line.push(GAP, ThemeColor::Text);
        }

        let aligned = match columns[index] {
            Column::Text => cell.padded(widths[index]),
            Column::Figures => Line::default().spread(&cell, widths[index]),
        };
        line.append(&aligned);
    }
    line
}
