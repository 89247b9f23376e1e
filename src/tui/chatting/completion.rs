//! Completing slash commands, their arguments, and `@file`.

use std::path::Path;

use crate::config;
use crate::tui::actions::{Action, Command};
use crate::tui::app::App;
use crate::tui::overlay::picker::{Choice, Cursor, fuzzy};

/// Longer text before the caret is not something to complete.
const LONGEST: usize = 300;
const MOST_FILES: usize = 2000;

#[derive(Default)]
pub struct Completion {
    /// What the choices were made for: the text from `start` to the caret, or a whole command line.
    typed: String,
    /// Where the text that a choice replaces begins.
    pub start: usize,
    pub choices: Vec<Choice>,
    pub cursor: Cursor,
    /// The user moved the cursor, so Enter takes the choice even over what was typed.
    pub was_browsed: bool,
    pub is_for_files: bool,
}

impl Completion {
    /// The command that Enter would take for this text, and whether the user picked it.
    pub fn command(&self, text: &str) -> Option<(Command, bool)> {
        let choice = self
            .choices
            .get(self.cursor.index)
            .filter(|_| !self.is_for_files && self.typed == text)?;
        // A loose match is fine to offer, but not to run unasked.
        (self.was_browsed || (text.len() > 1 && choice.label.starts_with(text)))
            .then(|| (choice.command.clone(), self.was_browsed))
    }
}

fn files(typed: &str) -> Vec<Choice> {
    let (folder, name) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let listing = Path::new(".")
        .join(config::expand_home(folder))
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .take(MOST_FILES);
    let names = listing.filter_map(|entry| {
        Some(entry.file_name().into_string().ok()? + if entry.path().is_dir() { "/" } else { "" })
    });
    let mut names: Vec<_> = names
        .filter(|own| {
            own.to_lowercase().starts_with(&name.to_lowercase())
                && (name.starts_with('.') || !own.starts_with('.'))
        })
        .collect();
    names.sort();
    let spelled = |own: String| {
        if own.contains(' ') || folder.contains(' ') {
            format!("@\"{folder}{own}\"")
        } else {
            format!("@{folder}{own}")
        }
    };
    names
        .into_iter()
        .map(|own| Choice::new(spelled(own), "", Action::Attach.with("")))
        .collect()
}

impl App {
    pub(in crate::tui) fn refresh_completion(&mut self) {
        let Some(chatting) = self.source.chatting() else {
            return;
        };
        let before = Some(chatting.composer.before_caret())
            .filter(|_| !chatting.composer.is_selected() && chatting.recalled.is_none())
            .unwrap_or_default();
        let tail = &before[before.floor_char_boundary(before.len().saturating_sub(LONGEST))..];
        let word = tail.rsplit(char::is_whitespace).next().unwrap_or_default();
        let (is_for_files, is_command) = (
            word.starts_with('@'),
            before.starts_with('/') && tail.len() == before.len(),
        );
        let typed = if is_for_files {
            word
        } else if is_command {
            before
        } else {
            ""
        };
        let start = before.len() - word.len();
        if typed == chatting.completion.typed
            && (typed.is_empty() || start == chatting.completion.start)
        {
            return;
        }
        let choices = match typed.split_once(' ') {
            _ if is_for_files => files(&word[1..]),
            _ if typed.is_empty() => Vec::new(),
            None => narrowed(self.action_choices(|spec| spec.argument.is_some()), word),
            Some((name, rest)) if rest == word => narrowed(
                Action::named(&name[1..])
                    .map(|spec| self.argument_choices(spec.action))
                    .unwrap_or_default(),
                word,
            ),
            Some(_) => Vec::new(),
        };
        let completion = Completion {
            typed: typed.to_owned(),
            start,
            choices,
            is_for_files,
            ..Completion::default()
        };
        if let Some(chatting) = self.source.chatting_mut() {
            chatting.completion = completion;
        }
    }
}

fn narrowed(choices: Vec<Choice>, word: &str) -> Vec<Choice> {
    let mut order = fuzzy(word, choices.iter().map(|choice| choice.label.as_str()));
    order.sort_by_key(|&index| {
        (
            choices[index].label != word,
            !choices[index].label.starts_with(word),
        )
    });
    order
        .into_iter()
        .map(|index| choices[index].clone())
        .collect()
}
