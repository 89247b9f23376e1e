//! Completing slash commands, their arguments, and `@file`.

use std::path::Path;

use ratatui::layout::Rect;

use crate::config::{self, Setting};
use crate::present::muted;
use crate::text::ThemeColor;
use crate::tui::actions::{Action, ChatAction, Command, Spec};
use crate::tui::appearance::theme_names;
use crate::tui::component::{Context, Place};
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::motion::{Direction, Motion};
use crate::tui::overlays::choices;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::list::{ListCursor, fuzzy};
use crate::tui::widgets::picker::Choice;

/// Longer text before the caret is not something to complete.
const MAX_PREFIX_BYTES: usize = 300;
const MAX_FILES: usize = 2000;
const MAX_ROWS: usize = 8;
const WIDTH: u16 = 100;

/// What is being completed.
#[derive(Clone, Default, PartialEq)]
struct Target {
    /// An `@word`, or a whole command line. Empty if there is nothing to complete.
    typed: String,
    /// Where the word that a choice replaces begins.
    start: usize,
}

impl Target {
    fn before_caret(before: &str) -> Self {
        let tail =
            &before[before.floor_char_boundary(before.len().saturating_sub(MAX_PREFIX_BYTES))..];
        let word = tail.rsplit(char::is_whitespace).next().unwrap_or_default();

        let typed = if word.starts_with('@') {
            word
        } else if before.starts_with('/') && before.len() <= MAX_PREFIX_BYTES {
            before
        } else {
            return Self::default();
        };
        Self {
            typed: typed.to_owned(),
            start: before.len() - word.len(),
        }
    }

    fn is_file(&self) -> bool {
        self.typed.starts_with('@')
    }
}

/// The choices for the word before the caret.
#[derive(Default)]
pub struct Completion {
    target: Target,
    choices: Vec<Choice<Command>>,
    /// For choices that only the disk has.
    listing: Option<JobHandle<Vec<Choice<Command>>>>,
    cursor: ListCursor,
    /// The user moved the cursor, so Enter takes the choice even over what was typed.
    was_browsed: bool,
}

impl Completion {
    /// Makes the choices for the text before the caret, if that has changed.
    pub fn follow(&mut self, before_caret: &str, context: &Context, place: &Place) {
        let target = Target::before_caret(before_caret);
        if target != self.target {
            *self = Self {
                target,
                ..Self::default()
            };
            self.find_choices(context, place);
        }

        if let Some(choices) = take_result(&mut self.listing) {
            self.choices = choices;
        }
    }

    fn find_choices(&mut self, context: &Context, place: &Place) {
        let typed = self.target.typed.clone();

        if let Some(path) = typed.strip_prefix('@') {
            let path = path.to_owned();
            self.listing = Some(context.jobs.start(move || files(&path)));
        } else if let Some((label, argument)) = typed.split_once(' ') {
            self.find_arguments(&label[1..], argument, context, place);
        } else if !typed.is_empty() {
            let commands = choices::of_actions(context.keymap, place, Spec::has_slash_command);
            self.choices = narrowed(&commands, &typed);
        }
    }

    fn find_arguments(&mut self, name: &str, typed: &str, context: &Context, place: &Place) {
        let Some(action) = context.keymap.slash_command(name) else {
            return;
        };
        if typed.contains(char::is_whitespace) {
            return;
        }

        if action != Action::Set(Setting::Theme) {
            self.choices = narrowed(&choices::of_argument(action, context, place), typed);
            return;
        }

        let folder = context.session.resources.folders.themes();
        let current = context.settings.theme.clone();
        let typed = typed.to_owned();
        self.listing = Some(context.jobs.start(move || {
            let themes = choices::of_values(Setting::Theme, &theme_names(&folder), &current);
            narrowed(&themes, &typed)
        }));
    }

    pub fn is_loading(&self) -> bool {
        self.listing.is_some()
    }

    pub fn is_open(&self) -> bool {
        !self.choices.is_empty()
    }

    pub fn close(&mut self) {
        self.choices.clear();
    }

    pub fn browse(&mut self, direction: Direction) {
        let motion = Motion::Lines(direction.step());
        self.cursor.apply(motion, self.choices.len());
        self.was_browsed = true;
    }

    /// Whether the user moved to a file, so that Enter completes it rather than sends.
    pub fn has_picked_file(&self) -> bool {
        self.was_browsed && self.target.is_file()
    }

    /// Where the word that a choice replaces begins.
    pub fn start(&self) -> usize {
        self.target.start
    }

    /// The choice at the cursor, with a space after it unless it is a folder.
    pub fn replacement(&self) -> Option<String> {
        let label = &self.choices.get(self.cursor.index())?.label;
        let space = if label.ends_with('/') { "" } else { " " };
        Some(format!("{label}{space}"))
    }

    fn command_choice(&self, text: &str) -> Option<&Choice<Command>> {
        if self.target.is_file() || self.target.typed != text {
            return None;
        }
        self.choices.get(self.cursor.index())
    }

    /// The command that the user moved to, with `text` in the composer.
    pub fn picked_command(&self, text: &str) -> Option<Command> {
        let choice = self.command_choice(text)?;
        self.was_browsed.then(|| choice.value.clone())
    }

    /// The command that `text` is the start of. A loose match is fine to offer, but not to run.
    pub fn abbreviated_command(&self, text: &str) -> Option<Command> {
        let choice = self.command_choice(text)?;
        let is_start = text.len() > 1 && choice.label.starts_with(text);
        is_start.then(|| choice.value.clone())
    }

    /// Draws the choices at the bottom of `above`.
    pub fn draw(&mut self, canvas: &mut Canvas, above: Rect) {
        let mut area = canvas::last_rows(above, self.choices.len().min(MAX_ROWS) + 2);
        area.width = area.width.min(WIDTH);
        if area.height < 3 {
            return;
        }

        let border = Border {
            color: ThemeColor::Faint,
            foot: muted("tab completes"),
            ..Border::default()
        };
        canvas.border(area, border);

        let inside = canvas::inside(area);
        let labels = self.choices.iter().map(|choice| choice.label.len());
        let label_width = labels.max().unwrap_or(0);
        self.cursor.draw(canvas, inside, self.choices.len(), |row| {
            self.choices[row].line(label_width, canvas::width(inside))
        });
    }
}

/// The choices that match a word: itself, then those that it begins, then the rest.
fn narrowed(choices: &[Choice<Command>], word: &str) -> Vec<Choice<Command>> {
    let order = fuzzy(word, choices.iter().map(|choice| choice.label.as_str()));

    let mut matches: Vec<_> = order.iter().map(|&index| choices[index].clone()).collect();
    matches.sort_by_key(|choice| (choice.label != word, !choice.label.starts_with(word)));
    matches
}

/// The mentions that a path may go on to. Hidden files are listed once their dot is typed.
fn files(typed: &str) -> Vec<Choice<Command>> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let start = start.to_lowercase();

    let mut names = names_in(&Path::new(".").join(config::expand_home(folder)));
    names.retain(|name| name.to_lowercase().starts_with(&start));
    names.retain(|name| start.starts_with('.') || !name.starts_with('.'));
    names.sort();

    let mut choices = Vec::new();
    for name in names {
        let path = format!("{folder}{name}");
        let mention = if path.contains(' ') {
            format!("@\"{path}\"")
        } else {
            format!("@{path}")
        };
        choices.push(Choice::new(
            mention,
            Action::Chat(ChatAction::Attach).with(path),
        ));
    }
    choices
}

/// The names in a folder, with a slash after those of folders.
fn names_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };

    let mut names = Vec::new();
    for entry in entries.flatten().take(MAX_FILES) {
        if let Ok(name) = entry.file_name().into_string() {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            names.push(name + slash);
        }
    }
    names
}
