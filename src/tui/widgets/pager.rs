//! A text with a scroll position.

use std::rc::Rc;

use super::scroll::{Scrollable, Spot};
use super::syntaxes::Syntaxes;
use crate::text::{Document, Line};
use crate::tui::jobs::Jobs;
use crate::tui::motion::{Motion, page_lines};

enum Text {
    /// Laid out already, for one width.
    Lines(Rc<[Line]>),
    Document(Box<Document>, Jobs),
}

/// The lines of something scrollable that are in view.
pub struct Viewport {
    pub lines: Vec<Line>,
    pub has_more_below: bool,
}

/// A text that scrolls by lines and pages. It keeps its position when it is given another text.
pub struct Pager {
    text: Text,
    syntaxes: Syntaxes,
    top: Spot,
    width: usize,
    height: usize,
}

impl Default for Pager {
    fn default() -> Self {
        Self {
            text: Text::Lines(Rc::default()),
            syntaxes: Syntaxes::default(),
            top: Spot::default(),
            width: 80,
            height: 1,
        }
    }
}

impl Pager {
    pub fn set_lines(&mut self, lines: Vec<Line>) {
        self.text = Text::Lines(lines.into());
    }

    pub fn set_document(&mut self, document: Document, jobs: &Jobs) {
        self.text = Text::Document(Box::new(document), jobs.clone());
    }

    pub fn scroll(&mut self, motion: Motion) {
        self.top = match motion {
            Motion::Lines(count) => self.scrolled(self.top, count, self.height).top,
            Motion::Pages(count) => {
                let lines = count * page_lines(self.height);
                self.scrolled(self.top, lines, self.height).top
            }
            Motion::Start => Spot::default(),
            Motion::End => self.last_page(self.height),
        };
    }

    pub fn view(&mut self, width: usize, height: usize) -> Viewport {
        self.width = width;
        self.height = height;

        let scrolled = self.scrolled(self.top, 0, height);
        self.top = scrolled.top;

        let mut lines = Vec::new();
        for spot in self.window(self.top, height) {
            lines.push(self.lines(spot.row, spot.part)[spot.line].clone());
        }
        Viewport {
            lines,
            has_more_below: !scrolled.is_at_end,
        }
    }
}

/// The whole text is one row.
impl Scrollable for Pager {
    fn row_count(&self) -> usize {
        1
    }

    fn part_count(&mut self, _row: usize) -> usize {
        match &self.text {
            Text::Lines(_) => 1,
            Text::Document(document, _) => document.piece_count(),
        }
    }

    fn lines(&mut self, _row: usize, part: usize) -> Rc<[Line]> {
        match &mut self.text {
            Text::Lines(lines) => lines.clone(),
            Text::Document(document, jobs) => self.syntaxes.lines(document, part, self.width, jobs),
        }
    }
}
