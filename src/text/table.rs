//! Columns of figures.

use super::{Line, ThemeColor};

const GAP: usize = 2;

pub struct Table {
    /// Which columns are aligned to the right.
    figures: Vec<bool>,
    rows: Vec<Vec<Line>>,
}

impl Table {
    /// A heading that starts with `>` is that of a column of figures.
    pub fn new(headings: &[&str]) -> Self {
        let heading =
            |heading: &&str| Line::new(heading.trim_start_matches('>'), ThemeColor::Muted);
        Self {
            figures: headings
                .iter()
                .map(|heading| heading.starts_with('>'))
                .collect(),
            rows: vec![headings.iter().map(heading).collect()],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Line>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Columns of text give way, widest first, so that no figure is cut.
    pub fn lines(self, width: usize) -> Vec<Line> {
        let natural = |column| {
            self.rows
                .iter()
                .filter_map(|row| row.get(column))
                .map(Line::width)
                .max()
                .unwrap_or(0)
        };
        let mut widths: Vec<_> = (0..self.figures.len()).map(natural).collect();
        for _ in width..widths.iter().sum::<usize>() + GAP * widths.len().saturating_sub(1) {
            let text_columns = widths
                .iter_mut()
                .zip(&self.figures)
                .filter(|(width, is_figure)| !**is_figure && **width > 10);
            let Some((widest, _)) = text_columns.max_by_key(|(width, _)| **width) else {
                break;
            };
            *widest -= 1;
        }
        let join = |row: Vec<Line>| {
            let cells = row
                .into_iter()
                .zip(widths.iter().zip(&self.figures))
                .enumerate();
            cells.fold(
                Line::default(),
                |line, (column, (cell, (&width, &is_figure)))| {
                    let cell = if is_figure {
                        Line::default().spread(&cell, width)
                    } else {
                        cell.padded(width)
                    };
                    line.and(" ".repeat(GAP * column.min(1)), ThemeColor::Text)
                        .then(&cell)
                },
            )
        };
        self.rows
            .into_iter()
            .filter(|row| row.iter().any(|cell| !cell.is_empty()))
            .map(join)
            .collect()
    }
}
