//! Scrolling through text whose length nobody knows, because only what is seen is laid out.

use std::rc::Rc;

use crate::text::Line;

/// The address of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub row: usize,
    pub part: usize,
    pub line: usize,
}

impl Spot {
    pub fn start_of(row: usize) -> Self {
        Self {
            row,
            ..Self::default()
        }
    }
}

/// Where a view stands after scrolling.
#[derive(Clone, Copy)]
pub struct Scrolled {
    pub top: Spot,
    pub is_at_end: bool,
}

/// Rows, made of parts, made of any number of lines. A part is laid out when it is first asked for.
pub trait Scrollable {
    fn row_count(&self) -> usize;
    fn part_count(&mut self, row: usize) -> usize;
    fn lines(&mut self, row: usize, part: usize) -> Rc<[Line]>;

    /// The first line at or after `spot`.
    fn first_line_from(&mut self, mut spot: Spot) -> Option<Spot> {
        while spot.row < self.row_count() {
            if spot.part >= self.part_count(spot.row) {
                spot = Spot::start_of(spot.row + 1);
            } else if spot.line >= self.lines(spot.row, spot.part).len() {
                spot.part += 1;
                spot.line = 0;
            } else {
                return Some(spot);
            }
        }
        None
    }

    /// `count` lines before `spot`, or the very start. `spot` may be just past the end.
    fn back(&mut self, mut spot: Spot, mut count: usize) -> Spot {
        while count > spot.line {
            count -= spot.line;

            if spot.part > 0 {
                spot.part -= 1;
                spot.line = self.lines(spot.row, spot.part).len();
            } else if spot.row > 0 {
                spot.row -= 1;
                spot.part = self.part_count(spot.row);
                spot.line = 0;
            } else {
                return Spot::default();
            }
        }

        spot.line -= count;
        spot
    }

    /// Up to `count` lines from `top`.
    fn window(&mut self, top: Spot, count: usize) -> Vec<Spot> {
        let mut spots = Vec::new();
        let mut next = top;

        while spots.len() < count
            && let Some(spot) = self.first_line_from(next)
        {
            spots.push(spot);
            next = spot;
            next.line += 1;
        }
        spots
    }

    /// The top of the view that shows the end.
    fn last_page(&mut self, height: usize) -> Spot {
        self.back(Spot::start_of(self.row_count()), height)
    }

    /// Moves `top` by some lines, but never so far that the page is not full.
    fn scrolled(&mut self, top: Spot, lines: isize, height: usize) -> Scrolled {
        let up = lines.min(0).unsigned_abs();
        let down = lines.max(0).unsigned_abs();

        let top = self.back(top, up);
        let window = self.window(top, down + height + 1);

        let is_at_end = window.len() <= down + height;
        let top = if is_at_end {
            self.last_page(height)
        } else {
            window[down]
        };
        Scrolled { top, is_at_end }
    }
}
