//! A small box that explains something and asks for a line of text.

use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::canvas::{self, Border, Canvas};
use super::field::{self, Field};
use crate::text::{Line, ThemeColor};
use crate::tui::input::Input;

const WIDTH: u16 = 72;
const MAX_LINES: usize = 20;

/// A title, an explanation and a field.
pub struct Dialog {
    title: String,
    explanation: String,
    field: Field,
}

impl Dialog {
    /// `offered` is the answer that Enter alone gives.
    pub fn new(title: impl Into<String>, explanation: impl Into<String>, offered: &str) -> Self {
        Self {
            title: title.into(),
            explanation: explanation.into(),
            field: Field::offering(offered),
        }
    }

    /// Returns the answer once Enter is pressed.
    pub fn on_input(&mut self, input: &Input) -> Option<&str> {
        if input.key().is_some_and(|key| key.code == KeyCode::Enter) {
            return Some(self.field.text().trim());
        }

        self.field.edit(input);
        None
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let border = Border::titled(&self.title, "enter accept · esc cancel");
        let inside = draw_box(canvas, screen, border, &self.explanation, 2);
        self.field
            .draw(canvas, canvas::last_rows(inside, 1), field::MARKER, "");
    }
}

/// Draws a box with a text and some free rows below that. Returns the room inside it.
pub fn draw_box(
    canvas: &mut Canvas,
    screen: Rect,
    border: Border,
    text: &str,
    free_rows: u16,
) -> Rect {
    let text_width = WIDTH.min(screen.width).saturating_sub(4);
    let lines = Line::new(text, ThemeColor::Muted).wrapped(text_width.into());

    let height = lines.len().min(MAX_LINES) as u16 + free_rows + 2;
    let area = canvas::centred(screen, WIDTH, height);
    let inside = canvas::inside(area);

    canvas.border(area, border);
    canvas.text(inside, lines);
    inside
}
