//! An overlay that asks for one line of text.

use ratatui::layout::Rect;

use crate::tui::component::{Context, Overlay, Reply, Request};
use crate::tui::input::Input;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::dialog::Dialog;

/// A dialog, and what to make of its answer.
pub(super) struct Ask<F> {
    dialog: Dialog,
    on_answer: Option<F>,
}

/// Asks to show a dialog. `on_answer` gets its answer, unless that is empty.
pub fn ask(dialog: Dialog, on_answer: impl FnOnce(&str) -> Request + 'static) -> Request {
    Request::Show(Box::new(Ask::new(dialog, on_answer)))
}

impl<F> Ask<F> {
    pub(super) fn new(dialog: Dialog, on_answer: F) -> Self {
        Self {
            dialog,
            on_answer: Some(on_answer),
        }
    }
}

impl<F: FnOnce(&str) -> Request> Overlay for Ask<F> {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        let Some(answer) = self.dialog.on_input(input) else {
            return Reply::Stay;
        };

        match self.on_answer.take() {
            Some(on_answer) if !answer.is_empty() => Reply::Finish(on_answer(answer)),
            Some(_) | None => Reply::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.dialog.draw(canvas, area);
    }
}
