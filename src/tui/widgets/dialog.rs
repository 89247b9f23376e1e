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
    let mut lines = Line::new(text, ThemeColor::Muted).wrapped(text_width(screen));
    lines.truncate(MAX_LINES);
    lines.resize(lines.len() + usize::from(free_rows), Line::default());
    draw_lines(canvas, screen, border, lines)
}

/// The width of the lines in a box.
pub fn text_width(screen: Rect) -> usize {
    WIDTH.min(screen.width).saturating_sub(4).into()
}

/// Draws lines in a box that fits them, and returns the room inside it.
pub fn draw_lines(canvas: &mut Canvas, screen: Rect, border: Border, lines: Vec<Line>) -> Rect {
    let height = (lines.len() + 2).min(canvas::height(screen));
    let area = canvas::centred(screen, WIDTH, height as u16);
    let inside = canvas::inside(area);

    canvas.border(area, border);
    canvas.text(inside, lines);
    inside
}
