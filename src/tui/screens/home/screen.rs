//! Home's keys, and its dialogs for renaming and deleting.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::list::{Chosen, ConversationList};
use crate::chat::resume;
use crate::present::muted;
use crate::text::ThemeColor;
use crate::transcript::Journal;
use crate::transcript::journal::record::{self, Record};
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::keys::Key;
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::dialog::{self, Dialog};

const KEYS: &str = "enter open · ctrl+r resume · F2 rename · ctrl+x delete · esc close";

/// What can be done with the conversation at the cursor.
enum HomeAction {
    Open,
    Resume,
    Rename,
    Delete,
}

impl HomeAction {
    fn of_key(key: Key) -> Option<Self> {
        match (key.code, key.control()) {
            (_, Some('r')) => Some(Self::Resume),
            (KeyCode::F(2), _) => Some(Self::Rename),
            (_, Some('x')) => Some(Self::Delete),
            _ => None,
        }
    }
}

/// What the user is being asked about a conversation.
enum Asking {
    Title { path: PathBuf, dialog: Dialog },
    Delete(Chosen),
}

/// What a job has done to a journal.
enum Changed {
    Renamed { path: PathBuf, title: String },
    Deleted(PathBuf),
}

/// The screen that lists conversations. It lies over the open conversation, which goes on beneath it.
pub struct HomeScreen {
    list: ConversationList,
    asking: Option<Asking>,
    changing: Option<JobHandle<io::Result<Changed>>>,
}

impl HomeScreen {
    pub fn new(context: &Context) -> Self {
        Self {
            list: ConversationList::new(context),
            asking: None,
            changing: None,
        }
    }

    /// Whether keys should wait for a job.
    pub fn is_loading(&self) -> bool {
        !self.list.has_files() || self.changing.is_some()
    }

    pub fn poll(&mut self, context: &Context) -> Result<()> {
        self.list.poll(context.jobs);

        let Some(changed) = take_result(&mut self.changing) else {
            return Ok(());
        };
        match changed.context("cannot change it")? {
            Changed::Renamed { path, title } => self.list.set_title(&path, title),
            Changed::Deleted(path) => self.list.remove(&path),
        }
        Ok(())
    }

    pub fn on_input(&mut self, input: &Input, context: &mut Context) -> Outcome {
        let key = input.key();
        if key.is_some_and(|key| context.keymap.is_cancel(key)) {
            return match self.asking.take() {
                Some(_) => Ok(None),
                None => Ok(Some(Request::CloseHome)),
            };
        }

        if let Some(asking) = self.asking.take() {
            self.on_answer(asking, input, context)?;
            return Ok(None);
        }

        if let Some(action) = key.and_then(HomeAction::of_key) {
            self.update(action, context)
        } else if self.list.on_input(input, context.jobs) {
            self.update(HomeAction::Open, context)
        } else {
            Ok(None)
        }
    }

    fn update(&mut self, action: HomeAction, context: &Context) -> Outcome {
        let Some(chosen) = self.list.chosen() else {
            return Ok(None);
        };

        match action {
            HomeAction::Open => return Ok(Some(Request::OpenFile(chosen.path))),
            HomeAction::Resume => return Ok(Some(Request::Resume(chosen.path))),
            HomeAction::Rename => {
                require_own(&chosen.path, context)?;
                let explanation = "A new title for the conversation.";
                self.asking = Some(Asking::Title {
                    dialog: Dialog::new("Rename", explanation, &chosen.title),
                    path: chosen.path,
                });
            }
            HomeAction::Delete => {
                require_own(&chosen.path, context)?;
                self.asking = Some(Asking::Delete(chosen));
            }
        }
        Ok(None)
    }

    fn on_answer(&mut self, asking: Asking, input: &Input, context: &mut Context) -> Result<()> {
        match asking {
            Asking::Title { path, mut dialog } => match dialog.on_input(input) {
                Some("") => {}
                Some(title) => self.rename(path, title, context),
                None => self.asking = Some(Asking::Title { path, dialog }),
            },
            Asking::Delete(chosen) => match input.key().map(Key::character) {
                Some(Some('y' | 'Y')) => self.delete(chosen.path, context)?,
                Some(_) => {}
                None => self.asking = Some(Asking::Delete(chosen)),
            },
        }
        Ok(())
    }

    fn rename(&mut self, path: PathBuf, title: &str, context: &mut Context) {
        let title = title.to_owned();

        if context.is_open_journal(&path) {
            let text = record::text(&title);
            let transcript = &mut context.session.transcript;
            transcript.record(Some(context.now), Record::Title { text });
            self.list.set_title(&path, title);
            return;
        }

        let resources = context.session.resources.clone();
        let now = context.now;
        self.changing = Some(context.jobs.start(move || {
            resume::rename(&path, &title, &resources, now)?;
            Ok(Changed::Renamed { path, title })
        }));
    }

    fn delete(&mut self, path: PathBuf, context: &Context) -> Result<()> {
        ensure!(
            !context.is_open_journal(&path),
            "this conversation is open; start a /new one first"
        );

        self.changing = Some(context.jobs.start(move || {
            // Taking the lock fails if another counsel is writing the journal.
            let _locked = Journal::reopen(path.clone())?;
            std::fs::remove_file(&path)?;
            Ok(Changed::Deleted(path))
        }));
        Ok(())
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, context: &Context) {
        let border = Border {
            corner: muted(self.list.status()),
            ..Border::titled("Conversations", KEYS)
        };
        canvas.border(area, border);
        self.list.draw(canvas, canvas::inside(area), context);

        match &mut self.asking {
            Some(Asking::Title { dialog, .. }) => dialog.draw(canvas, area),
            Some(Asking::Delete(chosen)) => draw_delete_dialog(canvas, area, &chosen.title),
            None => {}
        }
    }
}

fn require_own(path: &Path, context: &Context) -> Result<()> {
    ensure!(
        path.starts_with(&context.session.resources.folders.conversations),
        "only counsel's own conversations can be renamed or deleted"
    );
    Ok(())
}

fn draw_delete_dialog(canvas: &mut Canvas, area: Rect, title: &str) {
    let border = Border {
        color: ThemeColor::Warning,
        ..Border::titled("Delete this conversation?", "y delete · n keep")
    };
    let warning = format!("“{title}” will be gone for good.");
    dialog::draw_box(canvas, area, border, &warning, 0);
    canvas.hide_cursor();
}
