//! A cursor in a list that scrolls, and narrowing a list by typing.

use std::cmp::Reverse;

use crossterm::event::KeyCode;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Position, Rect};

use super::canvas::{self, Canvas};
use crate::text::Line;
use crate::tui::input::Input;
use crate::tui::keys::Key;
use crate::tui::motion::Motion;

/// What input does in a list that is narrowed by typing. Letters cannot move its cursor.
pub enum ListAction {
    Move(Motion),
    Choose,
    Click(Position),
    /// The input is for the field that narrows the list.
    Narrow,
}

impl ListAction {
    pub fn of_input(input: &Input) -> Self {
        match input {
            Input::Key(key, _) => Self::of_key(*key),
            Input::Paste(_) | Input::Drag(_) => Self::Narrow,
            Input::Click(at) => Self::Click(*at),
            Input::Wheel(_, motion) => Self::Move(*motion),
        }
    }

    fn of_key(key: Key) -> Self {
        match (key.code, key.control()) {
            (KeyCode::Enter, _) => Self::Choose,
            (KeyCode::Down | KeyCode::Tab, _) | (_, Some('n' | 'j')) => {
                Self::Move(Motion::Lines(1))
            }
            (KeyCode::Up, _) | (_, Some('p')) => Self::Move(Motion::Lines(-1)),
            (KeyCode::PageDown, _) => Self::Move(Motion::Pages(1)),
            (KeyCode::PageUp, _) => Self::Move(Motion::Pages(-1)),
            _ => Self::Narrow,
        }
    }
}

/// The chosen row of a list, and which rows are in view.
#[derive(Default)]
pub struct ListCursor {
    index: usize,
    top: usize,
    /// Where the list was last drawn.
    area: Rect,
    row_height: usize,
}

impl ListCursor {
    pub fn index(&self) -> usize {
        self.index
    }

    pub fn select(&mut self, index: usize) {
        self.index = index;
    }

    pub fn apply(&mut self, motion: Motion, len: usize) {
        self.index = motion.applied_to(self.index, len, self.rows_in_view());
    }

    fn rows_in_view(&self) -> usize {
        canvas::height(self.area) / self.row_height.max(1)
    }

    /// Moves to the row under a click. Returns false if there is none.
    pub fn click(&mut self, at: Position, len: usize) -> bool {
        if !self.area.contains(at) {
            return false;
        }

        let index = self.top + usize::from(at.y - self.area.y) / self.row_height;
        if index < len {
            self.index = index;
        }
        index < len
    }

    /// Draws a list whose rows are one line each.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        len: usize,
        line_of: impl Fn(usize) -> Line,
    ) {
        self.draw_tall(canvas, area, len, 1, |index| vec![line_of(index)]);
    }

    /// Draws a list whose rows are `row_height` lines each.
    pub fn draw_tall(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        len: usize,
        row_height: usize,
        lines_of: impl Fn(usize) -> Vec<Line>,
    ) {
        self.draw_rows(canvas, area, len, row_height, lines_of);

        if len > 0 {
            let first_line = (self.index - self.top) * row_height;
            for line in first_line..first_line + row_height {
                canvas.highlight(area, line);
            }
        }
    }

    /// Draws such a list with no cursor, for while another pane has the keys.
    pub fn draw_rows(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        len: usize,
        row_height: usize,
        lines_of: impl Fn(usize) -> Vec<Line>,
    ) {
        self.area = area;
        self.row_height = row_height;
        self.index = self.index.min(len.saturating_sub(1));

        let rows_in_view = self.rows_in_view();
        self.top = self
            .top
            .min(len.saturating_sub(rows_in_view))
            .min(self.index)
            .max((self.index + 1).saturating_sub(rows_in_view.max(1)));

        let mut lines = Vec::new();
        for index in (self.top..len).take(rows_in_view) {
            let mut row = lines_of(index);
            row.resize(row_height, Line::default());
            lines.extend(row);
        }
        canvas.text(area, lines);
    }

    /// Whether rows lie below those that were drawn.
    pub fn has_more(&self, len: usize) -> bool {
        self.top + self.rows_in_view() < len
    }
}

/// The indexes of the texts that match a query, best first.
pub fn fuzzy<'a>(query: &str, texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let pattern = Pattern::new(
        query,
        CaseMatching::Smart,
        Normalization::Smart,
        AtomKind::Fuzzy,
    );
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let mut matcher = Matcher::new(config);

    let mut buffer = Vec::new();
    let mut ranked = Vec::new();
    for (index, text) in texts.enumerate() {
        if let Some(score) = pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher) {
            let is_inexact = text != query;
            ranked.push((is_inexact, Reverse(score), index));
        }
    }

    ranked.sort_unstable();
    ranked.into_iter().map(|(.., index)| index).collect()
}
