//! One line of text to type into.

use ratatui::layout::{Position, Rect};

use super::canvas::{self, Canvas};
use super::editor::Editor;
use super::traced_text::TracedText;
use crate::text::{Line, ThemeColor, width_of};
use crate::tui::input::Input;

/// What stands before the text of most fields.
pub const MARKER: &str = "› ";

/// A one-line editor.
#[derive(Default)]
pub struct Field {
    editor: Editor,
}

impl Field {
    /// A field with a text that Enter accepts and typing replaces.
    pub fn offering(text: &str) -> Self {
        let mut field = Self::default();
        field.editor.offer(TracedText::pasted(text));
        field
    }

    pub fn text(&self) -> &str {
        self.editor.text()
    }

    /// Takes a key, or the first line of a paste. Returns whether the text changed.
    pub fn edit(&mut self, input: &Input) -> bool {
        let before = self.text().to_owned();
        match input {
            Input::Key(key, origin) => self.editor.press(*key, *origin),
            Input::Paste(text) => {
                let first_line = text.lines().next().unwrap_or_default();
                self.editor.insert(TracedText::pasted(first_line));
            }
            Input::Click(_) | Input::Drag(_) | Input::Wheel(..) => {}
        }
        self.text() != before
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, marker: &str, placeholder: &str) {
        draw_row(&mut self.editor, canvas, area, marker, placeholder);
    }
}

/// Draws the row of an editor that holds its caret, after a marker, and gives it the cursor.
pub fn draw_row(
    editor: &mut Editor,
    canvas: &mut Canvas,
    area: Rect,
    marker: &str,
    placeholder: &str,
) {
    let indent = width_of(marker);
    let window = editor.window(canvas::width(area).saturating_sub(indent), 1);

    let marker = Line::new(marker, ThemeColor::Accent.bold());
    if editor.is_empty() {
        canvas.line(area, marker.and(placeholder, ThemeColor::Comment));
    } else {
        canvas.line(area, marker.then(&window.lines[0]));
    }
    canvas.put_cursor(area, Position::new(window.caret.x + indent as u16, 0));
}
