//! An overlay that offers commands.

use ratatui::layout::Rect;

use crate::tui::actions::{Action, Command};
use crate::tui::component::{Context, Overlay, Reply, Request};
use crate::tui::input::Input;
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::picker::{Choice, Picker};

/// A picker that performs the command that is chosen.
pub struct Menu {
    picker: Picker<Command>,
    /// The action for typed text that matches no choice.
    for_typed: Option<Action>,
}

impl Menu {
    pub fn new(title: &str, choices: Vec<Choice<Command>>) -> Self {
        Self {
            picker: Picker::new(title, choices),
            for_typed: None,
        }
    }

    /// Lets text that matches no choice be the argument of `action`.
    pub fn accept_typed(&mut self, action: Action) {
        self.for_typed = Some(action);
        self.picker.say_without_match("Enter uses it as typed.");
    }
}

impl Overlay for Menu {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        if !self.picker.on_input(input) {
            return Reply::Stay;
        }

        if let Some(command) = self.picker.value() {
            return Reply::Finish(Request::Perform(command.clone()));
        }
        match self.for_typed {
            Some(action) => Reply::Finish(Request::Perform(action.with(self.picker.typed()))),
            None => Reply::Close,
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.picker.draw(canvas, area);
    }
}
