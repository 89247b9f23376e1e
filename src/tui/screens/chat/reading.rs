//! A tool's input as a question shows it, which keeps count of the lines that the user has seen.

use crate::text::sanitise::reveal;
use crate::text::{Document, Form, Line, Section, ThemeColor};
use crate::tui::motion::{Motion, page_lines};

/// The tool's input, and how much of it has been on screen.
pub struct Reading {
    text: Document,
    lines: Vec<Line>,
    /// The width that `lines` were made for.
    width: usize,
    height: usize,
    top: usize,
    /// How many lines from the first on have been in a frame.
    seen: usize,
    is_complete: bool,
}

impl Reading {
    pub fn new(input: &str) -> Self {
        let section = Section::new(Form::Output(ThemeColor::Text), reveal(input));
        Self {
            text: Document::new(vec![section]),
            lines: Vec::new(),
            width: 0,
            height: 0,
            top: 0,
            seen: 0,
            is_complete: false,
        }
    }

    /// Whether every line has been on screen.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Scrolls, but never past a line that has not been seen.
    pub fn scroll(&mut self, motion: Motion) {
        let top = match motion {
            Motion::Lines(count) => self.top.saturating_add_signed(count),
            Motion::Pages(count) => self
                .top
                .saturating_add_signed(count * page_lines(self.height)),
            Motion::Start => 0,
            Motion::End => self.lines.len(),
        };
        self.top = if self.is_complete {
            top
        } else {
            top.min(self.seen)
        };
    }

    pub fn view(&mut self, width: usize, most_rows: usize) -> Vec<Line> {
        if width != self.width && width > 0 {
            self.lines = self.text.all_lines(width);
            self.width = width;
            self.top = 0;
            self.seen = 0;
        }

        self.height = most_rows.min(self.lines.len());
        self.top = self.top.min(self.lines.len() - self.height);
        self.lines[self.top..self.top + self.height].to_vec()
    }

    /// Counts the lines of the last `view` as seen.
    pub fn mark_seen(&mut self) {
        if self.top <= self.seen {
            self.seen = self.seen.max(self.top + self.height);
        }
        self.is_complete |= self.seen == self.lines.len();
    }
}
