//! The rows that are listed, under their days, with a cursor and the lines in view.

use std::cmp::Reverse;
use std::ops::Range;

use jiff::civil::Date;
use strum::VariantArray;

use crate::tui::motion::{Direction, Motion, page_lines};
use crate::tui::screens::home::library::Library;

/// What the list is sorted by, the greatest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Order {
    #[default]
    Time,
    Cost,
    Size,
}

impl Order {
    pub fn next(self) -> Self {
        Self::VARIANTS[Direction::Forward.cycle(self as usize, Self::VARIANTS.len())]
    }

    /// The positions of all the library's rows.
    pub fn sort(self, library: &Library) -> Vec<usize> {
        let summary = |row: &usize| &library.rows[*row].summary;

        let mut rows: Vec<usize> = (0..library.rows.len()).collect();
        match self {
            Self::Time => {}
            Self::Cost => rows.sort_by_cached_key(|row| Reverse(summary(row).sums.total.usd)),
            Self::Size => rows.sort_by_cached_key(|row| Reverse(summary(row).bytes)),
        }
        rows
    }
}

/// One line of the list.
#[derive(Clone, Copy, PartialEq)]
pub enum ListLine {
    Gap,
    /// `None` for conversations with no date.
    Day(Option<Date>),
    /// A conversation, by its position in the library.
    Row(usize),
    /// The words that were found in it.
    Hit(usize),
}

/// A conversation's place in the list.
struct Item {
    row: usize,
    lines: Range<usize>,
}

/// A list whose rows differ in height, between headings that the cursor passes over.
#[derive(Default)]
pub struct List {
    items: Vec<Item>,
    lines: Vec<ListLine>,
    cursor: usize,
    top: usize,
    height: usize,
}

impl List {
    /// Replaces the rows. The cursor stays where it is.
    pub fn fill(
        &mut self,
        rows: impl Iterator<Item = usize>,
        order: Order,
        library: &Library,
        has_hit: impl Fn(usize) -> bool,
    ) {
        self.items.clear();
        self.lines.clear();

        let mut current_day = None;
        for row in rows {
            let day = library.rows[row].last_day;
            if order == Order::Time && current_day.replace(day) != Some(day) {
                if !self.lines.is_empty() {
                    self.lines.push(ListLine::Gap);
                }
                self.lines.push(ListLine::Day(day));
            }

            let start = self.lines.len();
            self.lines.push(ListLine::Row(row));
            if has_hit(row) {
                self.lines.push(ListLine::Hit(row));
            }
            let lines = start..self.lines.len();
            self.items.push(Item { row, lines });
        }
        self.cursor = self.cursor.min(self.items.len().saturating_sub(1));
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = usize> {
        self.items.iter().map(|item| item.row)
    }

    /// The position in the library of the conversation at the cursor.
    pub fn selected(&self) -> Option<usize> {
        Some(self.items.get(self.cursor)?.row)
    }

    pub fn cursor(&self) -> usize {
        self.cursor
    }

    /// Does nothing if the row is not listed.
    pub fn select(&mut self, row: usize) {
        if let Some(position) = self.items.iter().position(|item| item.row == row) {
            self.cursor = position;
        }
    }

    pub fn apply(&mut self, motion: Motion) {
        self.cursor = match (motion, self.items.get(self.cursor)) {
            (Motion::Pages(count), Some(item)) => {
                let distance = count * page_lines(self.height);
                self.top = self.top.saturating_add_signed(distance);

                let line = item.lines.start.saturating_add_signed(distance);
                let position = self.items.partition_point(|item| item.lines.end <= line);
                position.min(self.items.len() - 1)
            }
            _ => motion.applied_to(self.cursor, self.items.len(), self.height),
        };
    }

    /// The conversation on a line of the latest view.
    pub fn row_at(&self, line: usize) -> Option<usize> {
        match *self.visible().get(line)? {
            ListLine::Row(row) | ListLine::Hit(row) => Some(row),
            ListLine::Gap | ListLine::Day(_) => None,
        }
    }

    /// Scrolls as little as brings the cursor into a view of this height.
    pub fn scroll_to_cursor(&mut self, height: usize) {
        self.height = height;
        self.top = self.top.min(self.lines.len().saturating_sub(height));

        if let Some(item) = self.items.get(self.cursor) {
            // The first line in view is for the day.
            self.top = self.top.max(item.lines.end.saturating_sub(height));
            self.top = self.top.min(item.lines.start.saturating_sub(1));
        }
    }

    /// The lines in view. The first names the day of the rows below it, wherever that day began.
    pub fn visible(&self) -> Vec<ListLine> {
        let in_view = self.lines.iter().skip(self.top).take(self.height);
        let mut visible: Vec<ListLine> = in_view.copied().collect();

        if let Some(first @ (ListLine::Row(_) | ListLine::Hit(_))) = visible.first_mut() {
            let mut above = self.lines[..self.top].iter().rev();
            if let Some(&day) = above.find(|line| matches!(line, ListLine::Day(_))) {
                *first = day;
            }
        }
        visible
    }
}
