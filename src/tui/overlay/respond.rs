//! What keys and the mouse do in each overlay.

use std::io;
use std::path::Path;

use crossterm::event::KeyCode;
use ratatui::layout::Position;

use anyhow::anyhow;

use super::{Overlay, Page, Purpose, Question, Subject};
use crate::config::{self, Setting};
use crate::transcript::Journal;
use crate::transcript::journal::record::{self, Line, Record};
use crate::tui::actions::{Action, Command, Scope};
use crate::tui::app::App;
use crate::tui::editor::Editor;
use crate::tui::keys::Key;
use crate::tui::scroll::Motion;
use crate::tui::tasks::{Report, Task};

/// In a list that is narrowed by typing, letters cannot move the cursor.
fn list_motion(key: Key) -> Option<Motion> {
    match (key.code, key.control()) {
        (KeyCode::Down | KeyCode::Tab, _) | (_, Some('n' | 'j')) => Some(Motion::Lines(1)),
        (KeyCode::Up, _) | (_, Some('p')) => Some(Motion::Lines(-1)),
        (KeyCode::PageDown, _) => Some(Motion::Pages(1)),
        (KeyCode::PageUp, _) => Some(Motion::Pages(-1)),
        _ => None,
    }
}

impl App {
    pub fn press_in_overlay(&mut self, key: Key) -> anyhow::Result<()> {
        let action = self
            .keymap
            .action(key, &[Scope::Transcript, Scope::Anywhere]);
        let motion = action.and_then(Action::motion);
        let is_accept = key.code == KeyCode::Enter;
        let Some(overlay) = self.overlays.last_mut() else {
            return Ok(());
        };
        match (overlay, key.character()) {
            (_, None)
                if matches!(
                    action,
                    Some(Action::Suspend | Action::Redraw | Action::Quit)
                ) =>
            {
                self.perform(action.map(|action| action.with("")))
            }
            (_, None)
                if key.code == KeyCode::Esc
                    || matches!(action, Some(Action::Interrupt | Action::Back)) =>
            {
                self.dismiss()
            }
            (Overlay::Page(page), _) => match (motion, action) {
                (Some(motion), _) => page.pager.scroll(motion),
                (_, Some(Action::Fold)) => page.pager.scroll(Motion::Pages(1)),
                (_, Some(Action::Quit | Action::Help | Action::Cost | Action::Enter)) => {
                    self.dismiss()
                }
                _ => {}
            },
            (Overlay::Comparison(comparison), character) => {
                match (character.and_then(|c| c.to_digit(10)), action) {
                    (Some(number), _) => comparison.choose((number as usize).saturating_sub(1)),
                    (_, Some(Action::NextBranch | Action::NextPane)) => {
                        comparison.choose(comparison.chosen + 1)
                    }
                    (_, Some(Action::PreviousBranch)) => {
                        comparison.choose(comparison.chosen.saturating_sub(1))
                    }
                    (_, Some(Action::Quit)) => self.dismiss(),
                    _ if is_accept => return self.accept(),
                    _ => motion
                        .into_iter()
                        .for_each(|motion| self.scroll_overlay(motion)),
                }
            }
            (
                Overlay::Question(Question {
                    purpose: Purpose::Delete(_),
                    ..
                }),
                Some('y' | 'Y'),
            ) => return self.accept(),
            (
                Overlay::Question(Question {
                    purpose: Purpose::Delete(_),
                    ..
                }),
                _,
            ) => self.dismiss(),
            _ if is_accept => return self.accept(),
            _ if let Some(motion) = list_motion(key) => self.scroll_overlay(motion),
            (Overlay::Library(_), _) if key.control() == Some('r') => self.resume_chosen()?,
            (Overlay::Library(_), _)
                if key.control() == Some('x') || matches!(key.code, KeyCode::F(2)) =>
            {
                self.ask_to_change(key.control().is_some())?
            }
            _ => self.edit_in_overlay(|input| input.press(key)),
        }
        Ok(())
    }

    pub fn edit_in_overlay(&mut self, edit: impl FnOnce(&mut Editor)) {
        let input = match self.overlays.last_mut() {
            Some(Overlay::Question(question)) => &mut question.input,
            Some(Overlay::Picker(picker)) => &mut picker.input,
            Some(Overlay::Library(library)) => &mut library.input,
            _ => return,
        };
        let before = input.text().to_owned();
        edit(input);
        match (input.text() != before, self.overlays.last_mut()) {
            (true, Some(Overlay::Picker(picker))) => picker.narrow(),
            (true, Some(Overlay::Library(_))) => self.search_library(),
            _ => {}
        }
        self.preview_theme();
    }

    pub fn scroll_overlay(&mut self, motion: Motion) {
        let scene = self.source.scene(&self.session, self.now);
        match self.overlays.last_mut() {
            Some(Overlay::Page(page)) => page.pager.scroll(motion),
            Some(Overlay::Comparison(comparison)) => comparison.scroll(scene, motion),
            Some(Overlay::Picker(picker)) => picker.cursor.go(motion, picker.len()),
            Some(Overlay::Library(library)) => {
                let len = library.len();
                library.cursor.go(motion, len);
            }
            _ => {}
        }
        self.preview_theme();
    }

    pub fn click_in_overlay(&mut self, at: Position) -> anyhow::Result<()> {
        let is_on_a_row = match self.overlays.last_mut() {
            Some(Overlay::Picker(picker)) => picker.cursor.click(at, picker.len()),
            Some(Overlay::Library(library)) => {
                let len = library.len();
                library.cursor.click(at, len)
            }
            Some(Overlay::Comparison(comparison)) => {
                comparison.click(at);
                false
            }
            _ => false,
        };
        if is_on_a_row { self.accept() } else { Ok(()) }
    }

    /// Shows the theme under the cursor of the theme picker, or else the one that is set.
    fn preview_theme(&mut self) {
        let previewed = match self.overlays.last() {
            Some(Overlay::Picker(picker)) => picker
                .chosen()
                .filter(|command| command.action == Action::Set(Setting::Theme)),
            _ => None,
        };
        if previewed.is_some() || self.overlays.is_empty() {
            let name =
                previewed.map_or_else(|| self.settings.theme.clone(), |command| command.argument);
            let _ = self
                .appearance
                .choose(&name, &self.session.resources.folders.themes());
        }
    }

    fn dismiss(&mut self) {
        match self.overlays.last() {
            Some(Overlay::Comparison(_)) if self.is_busy() => self.stop_turn(),
            Some(Overlay::Comparison(comparison)) => {
                self.select_turn(comparison.came_from);
                self.overlays.pop();
            }
            Some(Overlay::Library(_)) if self.source.is_nothing() => self.quit(),
            _ => drop(self.overlays.pop()),
        }
        self.preview_theme();
    }

    fn accept(&mut self) -> anyhow::Result<()> {
        if let Some(Overlay::Library(library)) = self.overlays.last_mut() {
            return library
                .chosen()
                .map(|(path, _)| path.to_owned())
                .map_or(Ok(()), |path| self.open(&path));
        }
        match self.overlays.pop() {
            Some(Overlay::Picker(picker)) => self.perform(picker.chosen()),
            Some(Overlay::Comparison(comparison)) => {
                let (setup, turn) = comparison.chosen();
                self.keep_compared(setup, turn);
            }
            Some(Overlay::Question(Question { input, purpose, .. })) => {
                let answer = input.text().trim();
                match purpose {
                    Purpose::Delete(path) => self.change_journal(&path, None)?,
                    _ if answer.is_empty() => {}
                    Purpose::Complete(Command { action, argument }) => {
                        self.perform(Some(action.with(format!("{argument} {answer}").trim())))
                    }
                    Purpose::Save(bytes) => self.save(answer, bytes),
                    Purpose::Rename(path) => self.change_journal(&path, Some(answer))?,
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Asks for another name rather than replace a file.
    pub fn save(&mut self, name: &str, bytes: Vec<u8>) {
        let path = config::expand_home(name);
        if path.exists() {
            self.overlays.push(Overlay::Question(Question::new(
                "Save as",
                format!("{name} exists, and is left as it is. Give another name."),
                name,
                Purpose::Save(bytes),
            )));
        } else {
            self.start(Task::Save { path, bytes });
        }
    }

    fn search_library(&mut self) {
        if let Some(Overlay::Library(library)) = self.overlays.last_mut()
            && let Some((lease, task)) = library.narrow()
        {
            self.effects
                .push(crate::tui::app::Effect::Start(lease.ticket(), task));
        }
    }

    pub fn report_to_overlay(&mut self, report: Report) {
        let is_list = matches!(report, Report::Listed(_));
        // Only the library can have another overlay above it while it waits.
        match (report, self.overlays.first_mut()) {
            (Report::Costs(costs), Some(Overlay::Page(page))) => {
                *page = Page::new(Subject::Costs(costs))
            }
            (Report::Choices(choices), Some(Overlay::Picker(picker))) => picker.fill(choices),
            (report, Some(Overlay::Library(library))) => library.hear(report),
            _ => {}
        }
        if is_list {
            self.search_library();
        }
    }

    fn chosen_conversation(&mut self) -> Option<(std::path::PathBuf, String)> {
        let Some(Overlay::Library(library)) = self.overlays.last_mut() else {
            return None;
        };
        library
            .chosen()
            .map(|(path, title)| (path.to_owned(), title.to_owned()))
    }

    pub(in crate::tui) fn is_own_journal(&self, path: &Path) -> bool {
        self.session
            .transcript
            .journal()
            .is_some_and(|journal| journal.path() == path)
    }

    fn resume_chosen(&mut self) -> anyhow::Result<()> {
        self.require_idle()?;
        match self.chosen_conversation() {
            Some((path, _)) if self.is_own_journal(&path) => self.overlays.clear(),
            Some((path, _)) => {
                let saves = !self.connect()?.is_demo();
                self.start(Task::Resume { path, saves });
            }
            None => {}
        }
        Ok(())
    }

    fn ask_to_change(&mut self, deletes: bool) -> anyhow::Result<()> {
        let Some((path, title)) = self.chosen_conversation() else {
            return Ok(());
        };
        if !path.starts_with(&self.session.resources.folders.conversations) {
            return Err(anyhow!(
                "only counsel's own conversations can be renamed or deleted"
            ));
        }
        self.overlays.push(Overlay::Question(match deletes {
            true => Question::new(
                "Delete this conversation?",
                format!("“{title}” will be gone for good."),
                "",
                Purpose::Delete(path),
            ),
            false => Question::new(
                "Rename",
                "A new title for the conversation.",
                &title,
                Purpose::Rename(path),
            ),
        }));
        Ok(())
    }

    /// Renames a journal's conversation, or with no title, deletes it. The lock keeps us from one in use.
    fn change_journal(&mut self, path: &Path, title: Option<&str>) -> anyhow::Result<()> {
        let rename = |title| Record::Title {
            text: record::text(title),
        };
        let change = || -> io::Result<()> {
            let (mut journal, modified) =
                (Journal::reopen(path.into())?, path.metadata()?.modified()?);
            let Some(title) = title else {
                return std::fs::remove_file(path);
            };
            journal.append(&Line {
                t: Some(self.now),
                counsel: rename(title),
            });
            journal.flush()?;
            // A new title does not make it the latest conversation.
            std::fs::File::options()
                .append(true)
                .open(path)?
                .set_modified(modified)
        };
        match title {
            Some(title) if self.is_own_journal(path) => self
                .session
                .transcript
                .record(Some(self.now), rename(title)),
            None if self.is_own_journal(path) => {
                return Err(anyhow!("this conversation is open; start a /new one first"));
            }
            _ => change().map_err(|error| anyhow!("cannot change it: {error}"))?,
        }
        if let Some(Overlay::Library(library)) = self.overlays.last_mut() {
            library.changed(path, title);
        }
        Ok(())
    }
}
