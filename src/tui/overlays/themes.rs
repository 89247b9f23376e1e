//! The theme picker, which paints the screen in the theme at its cursor.

use std::path::Path;

use ratatui::layout::Rect;

use crate::config::Setting;
use crate::text::theme::Theme;
use crate::tui::actions::Action;
use crate::tui::appearance::{Appearance, theme_names};
use crate::tui::component::{Context, Overlay, Reply, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::picker::{Choice, Picker};

struct NamedTheme {
    name: String,
    /// `None` if its file has an error, which choosing it then shows.
    theme: Option<Theme>,
}

/// Lists the built-in themes and the user's own.
pub struct ThemePicker {
    picker: Picker<NamedTheme>,
    reading: Option<JobHandle<Vec<Choice<NamedTheme>>>>,
}

impl ThemePicker {
    pub fn open(title: &str, context: &Context) -> Self {
        let appearance = context.appearance.clone();
        let folder = context.session.resources.folders.themes();
        let current = context.settings.theme.clone();
        let read = move || read_themes(&appearance, &folder, &current);

        Self {
            picker: Picker::new(title, Vec::new()),
            reading: Some(context.jobs.start(read)),
        }
    }
}

fn read_themes(appearance: &Appearance, folder: &Path, current: &str) -> Vec<Choice<NamedTheme>> {
    let mut choices = Vec::new();
    for name in theme_names(folder) {
        let value = NamedTheme {
            name: name.clone(),
            theme: appearance.read_theme(&name, folder).ok(),
        };
        choices.push(Choice::new(&name, value).current_if(name == current));
    }
    choices
}

impl Overlay for ThemePicker {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        if !self.picker.on_input(input) {
            return Reply::Stay;
        }
        let Some(chosen) = self.picker.value() else {
            return Reply::Close;
        };

        let command = Action::Set(Setting::Theme).with(&chosen.name);
        Reply::Finish(Request::Perform(command))
    }

    fn poll(&mut self, _: &Context) {
        if let Some(choices) = take_result(&mut self.reading) {
            self.picker.replace_choices(choices);
        }
    }

    fn is_loading(&self) -> bool {
        self.reading.is_some()
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.picker.draw(canvas, area);
    }

    fn theme(&self) -> Option<&Theme> {
        self.picker.value()?.theme.as_ref()
    }
}
