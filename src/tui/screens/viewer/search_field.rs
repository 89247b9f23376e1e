//! The field at the foot of the screen in which a search is typed.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use crate::text::Line;
use crate::tui::input::Input;
use crate::tui::keys::Keymap;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::field::Field;

/// The columns that are kept for the count of matches.
const STATUS_WIDTH: u16 = 20;

/// What the field asks of the viewer.
pub enum SearchRequest {
    /// The text has changed.
    Search,
    Accept,
    Cancel,
}

/// A search that is being typed.
pub struct SearchField {
    field: Field,
    /// The index of the row that it started from.
    origin: usize,
}

impl SearchField {
    pub fn new(origin: usize) -> Self {
        Self {
            field: Field::default(),
            origin,
        }
    }

    pub fn text(&self) -> &str {
        self.field.text()
    }

    pub fn origin(&self) -> usize {
        self.origin
    }

    pub fn on_input(&mut self, input: &Input, keymap: &Keymap) -> Option<SearchRequest> {
        if let Some(key) = input.key() {
            if keymap.is_cancel(key) {
                return Some(SearchRequest::Cancel);
            }
            if key.code == KeyCode::Enter {
                return Some(SearchRequest::Accept);
            }
        }
        self.field.edit(input).then_some(SearchRequest::Search)
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, status: &Line) {
        canvas.line(area, Line::default().spread(status, canvas::width(area)));

        let width = area.width.saturating_sub(STATUS_WIDTH);
        self.field.draw(canvas, Rect { width, ..area }, "/", "");
    }
}
