//! Columns of figures.

use super::chart::Bar;
use super::{Line, ThemeColor, figures};

const GAP: &str = "  ";
/// A column of text is never narrowed to less than this.
const MIN_TEXT_WIDTH: usize = 10;
/// Bars take the room that the cells leave, within these limits.
const MIN_BAR_WIDTH: usize = 6;
const MAX_BAR_WIDTH: usize = 28;

/// Rows of cells under a row of headings, with one line to a row.
pub struct Table {
    columns: Vec<Column>,
    /// The first holds the headings.
    rows: Vec<Vec<Line>>,
    /// One for each row.
    bars: Vec<Option<Bar>>,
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
            bars: vec![None],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
        self.bars.push(None);
    }

    /// A row with a bar after its cells, if there is room for bars.
    pub fn row_with_bar(&mut self, cells: impl IntoIterator<Item = Line>, bar: Bar) {
        self.rows.push(cells.into_iter().collect());
        self.bars.push(Some(bar));
    }

    /// One line for each row that is not empty.
    pub fn lines(mut self, width: usize) -> Vec<Line> {
        for (index, &column) in self.columns.iter().enumerate() {
            if column == Column::Figures {
                align_points(&mut self.rows, index);
            }
        }

        let widths = self.column_widths(width);
        let taken = widths.iter().sum::<usize>() + GAP.len() * widths.len();
        let bar_width = width.saturating_sub(taken).min(MAX_BAR_WIDTH);

        let mut lines = Vec::new();
        for (row, bar) in self.rows.into_iter().zip(self.bars) {
            if row.iter().all(Line::is_empty) {
                continue;
            }

            let mut line = join_cells(row, &self.columns, &widths);
            if let Some(bar) = bar
                && bar_width >= MIN_BAR_WIDTH
            {
                line = line.padded(taken).then(&bar.line(bar_width));
            }
            lines.push(line);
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

/// Lines up the points of a column that has both small sums of dollars and large ones.
fn align_points(rows: &mut [Vec<Line>], column: usize) {
    let places_of = |cell: &Line| figures::dollar_places(cell.text());
    let cells = rows.iter().filter_map(|row| row.get(column));
    let most = cells.filter_map(places_of).max().unwrap_or(0);

    for cell in rows.iter_mut().filter_map(|row| row.get_mut(column)) {
        if let Some(places) = places_of(cell) {
            let missing = most - places;
            cell.append(&Line::spaces(missing));
        }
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
            Column::Figures => cell.right_aligned(widths[index]),
        };
        line.append(&aligned);
    }
    line
}
