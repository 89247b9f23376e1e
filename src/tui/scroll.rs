//! Scrolling through text whose length nobody knows, because only what is seen is laid out.

use std::rc::Rc;

use crate::text::{Document, Line};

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

/// Rows, made of parts, made of any number of lines.
pub trait Pages {
    fn rows(&self) -> usize;
    fn parts(&mut self, row: usize) -> usize;
    fn lines(&mut self, row: usize, part: usize) -> Rc<[Line]>;

    /// The first line at or after `spot`.
    fn settle(&mut self, mut spot: Spot) -> Option<Spot> {
        while spot.row < self.rows() {
            if spot.part >= self.parts(spot.row) {
                spot = Spot::start_of(spot.row + 1);
            } else if spot.line >= self.lines(spot.row, spot.part).len() {
                spot = Spot {
                    part: spot.part + 1,
                    line: 0,
                    ..spot
                };
            } else {
                return Some(spot);
            }
        }
        None
    }

    /// `count` lines earlier, or the very start. `spot` may be just past the end.
    fn back(&mut self, mut spot: Spot, mut count: usize) -> Spot {
        while count > spot.line {
            count -= spot.line;
            match (spot.part, spot.row) {
                (0, 0) => return Spot::default(),
                (0, row) => {
                    spot = Spot {
                        row: row - 1,
                        part: self.parts(row - 1),
                        line: 0,
                    }
                }
                (part, row) => {
                    spot = Spot {
                        row,
                        part: part - 1,
                        line: self.lines(row, part - 1).len(),
                    }
                }
            }
        }
        Spot {
            line: spot.line - count,
            ..spot
        }
    }

    /// Up to `count` lines from `top`.
    fn window(&mut self, top: Spot, count: usize) -> Vec<Spot> {
        let mut next = top;
        let spots = std::iter::from_fn(|| {
            self.settle(next).inspect(|spot| {
                next = Spot {
                    line: spot.line + 1,
                    ..*spot
                }
            })
        });
        spots.take(count).collect()
    }

    fn last_page(&mut self, height: usize) -> Spot {
        self.back(Spot::start_of(self.rows()), height)
    }

    /// The top after scrolling, never so far that the page is not full, and whether that is the end.
    fn scrolled(&mut self, top: Spot, by: isize, height: usize) -> (Spot, bool) {
        let top = self.back(top, by.min(0).unsigned_abs());
        let forward = by.max(0).unsigned_abs();
        let window = self.window(top, forward + height + 1);
        if window.len() > forward + height {
            (window[forward], false)
        } else {
            (self.last_page(height), true)
        }
    }
}

/// Text with a scroll position.
pub struct Pager {
    text: Text,
    top: Spot,
    width: usize,
    height: usize,
}

enum Text {
    Lines(Rc<[Line]>),
    Document(Box<Document>),
}

impl Pages for Pager {
    fn rows(&self) -> usize {
        1
    }

    fn parts(&mut self, _: usize) -> usize {
        if let Text::Document(document) = &self.text {
            document.piece_count()
        } else {
            1
        }
    }

    fn lines(&mut self, _: usize, part: usize) -> Rc<[Line]> {
        match &mut self.text {
            Text::Lines(lines) => lines.clone(),
            Text::Document(document) => document.lines(part, self.width),
        }
    }
}

impl From<Vec<Line>> for Pager {
    fn from(lines: Vec<Line>) -> Self {
        Self {
            text: Text::Lines(lines.into()),
            top: Spot::default(),
            width: 80,
            height: 1,
        }
    }
}

impl From<Document> for Pager {
    fn from(document: Document) -> Self {
        Self {
            text: Text::Document(document.into()),
            ..Vec::new().into()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    Start,
    End,
}

impl Motion {
    /// Where it takes a cursor in a list.
    pub fn applied_to(self, cursor: usize, len: usize, height: usize) -> usize {
        let target = match self {
            Self::Lines(by) => cursor.saturating_add_signed(by),
            Self::Pages(by) => cursor.saturating_add_signed(by * page(height)),
            Self::Start => 0,
            Self::End => len,
        };
        target.min(len.saturating_sub(1))
    }
}

/// A page keeps two lines of the one before in view.
pub fn page(height: usize) -> isize {
    height.saturating_sub(2).max(1) as isize
}

/// The first row of a list to show, moved as little as keeps the cursor in view.
pub fn list_top(top: usize, cursor: usize, len: usize, height: usize) -> usize {
    top.min(len.saturating_sub(height))
        .min(cursor)
        .max((cursor + 1).saturating_sub(height.max(1)))
}

impl Pager {
    /// Takes over the position of the pager that it replaces.
    pub fn at_position_of(self, other: &Self) -> Self {
        Self {
            top: other.top,
            width: other.width,
            height: other.height,
            ..self
        }
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.top = match motion {
            Motion::Lines(by) => self.scrolled(self.top, by, self.height).0,
            Motion::Pages(by) => {
                self.scrolled(self.top, by * page(self.height), self.height)
                    .0
            }
            Motion::Start => Spot::default(),
            Motion::End => self.last_page(self.height),
        };
    }

    /// The lines in view, and whether there are more below.
    pub fn view(&mut self, width: usize, height: usize) -> (Vec<Line>, bool) {
        (self.width, self.height) = (width, height);
        let (top, is_at_end) = self.scrolled(self.top, 0, height);
        self.top = top;
        let lines = self
            .window(top, height)
            .into_iter()
            .map(|spot| self.lines(0, spot.part)[spot.line].clone());
        (lines.collect(), !is_at_end)
    }
}
