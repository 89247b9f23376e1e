//! Renaming and deleting counsel's own conversations, with the dialogs that ask first.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use ratatui::layout::Rect;

use super::library::Row;
use crate::chat::resume;
use crate::text::ThemeColor;
use crate::transcript::Journal;
use crate::transcript::journal::record::{self, Record};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::keys::Key;
use crate::tui::widgets::canvas::{Border, Canvas};
use crate::tui::widgets::dialog::{self, Dialog};

/// What the user is being asked about a conversation.
enum Asking {
    Title { path: PathBuf, dialog: Dialog },
    Delete { path: PathBuf, title: String },
}

/// What has been done to a journal.
pub enum Changed {
    Renamed { path: PathBuf, title: String },
    Deleted,
}

/// The question that is open, and the job that carries out the answer.
#[derive(Default)]
pub struct Changes {
    asking: Option<Asking>,
    changing: Option<JobHandle<io::Result<Changed>>>,
}

impl Changes {
    pub fn is_asking(&self) -> bool {
        self.asking.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.changing.is_some()
    }

    pub fn poll(&mut self) -> Result<Option<Changed>> {
        let changed = take_result(&mut self.changing).transpose();
        changed.context("cannot change it")
    }

    pub fn ask_for_title(&mut self, row: &Row, context: &Context) -> Result<()> {
        let path = own_path(row, context)?;
        let title = row.summary.title.as_deref().unwrap_or_default();
        let dialog = Dialog::new("Rename", "A new title for the conversation.", title);
        self.asking = Some(Asking::Title { path, dialog });
        Ok(())
    }

    pub fn ask_to_delete(&mut self, row: &Row, context: &Context) -> Result<()> {
        let path = own_path(row, context)?;
        ensure!(
            !context.is_open_journal(&path),
            "this conversation is open; start a /new one first"
        );

        let title = row.title().text().to_owned();
        self.asking = Some(Asking::Delete { path, title });
        Ok(())
    }

    pub fn on_input(&mut self, input: &Input, context: &mut Context) {
        let asking = self.asking.take();
        if input.key().is_some_and(|key| context.keymap.is_cancel(key)) {
            return;
        }

        match asking {
            Some(Asking::Title { path, mut dialog }) => match dialog.on_input(input) {
                Some("") => {}
                Some(title) => self.rename(path, title.to_owned(), context),
                None => self.asking = Some(Asking::Title { path, dialog }),
            },
            Some(Asking::Delete { path, title }) => match input.key().map(Key::character) {
                Some(Some('y' | 'Y')) => {
                    self.changing = Some(context.jobs.start(move || delete(&path)));
                }
                Some(_) => {}
                None => self.asking = Some(Asking::Delete { path, title }),
            },
            None => {}
        }
    }

    fn rename(&mut self, path: PathBuf, title: String, context: &mut Context) {
        let now = context.now;
        let is_open = context.is_open_journal(&path);
        if is_open {
            let text = record::text(&title);
            let transcript = &mut context.session.transcript;
            transcript.record(Some(now), Record::Title { text });
        }

        let resources = context.session.resources.clone();
        self.changing = Some(context.jobs.start(move || {
            if !is_open {
                resume::rename(&path, &title, &resources, now)?;
            }
            Ok(Changed::Renamed { path, title })
        }));
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        match &mut self.asking {
            Some(Asking::Title { dialog, .. }) => dialog.draw(canvas, area),
            Some(Asking::Delete { title, .. }) => draw_delete_dialog(canvas, area, title),
            None => {}
        }
    }
}

fn own_path(row: &Row, context: &Context) -> Result<PathBuf> {
    let path = &row.summary.path;
    ensure!(
        path.starts_with(&context.session.resources.folders.conversations),
        "only counsel's own conversations can be renamed or deleted"
    );
    Ok(path.clone())
}

fn delete(path: &Path) -> io::Result<Changed> {
    // Taking the lock fails if another counsel is writing the journal.
    let _locked = Journal::reopen(path.to_owned())?;
    std::fs::remove_file(path)?;
    Ok(Changed::Deleted)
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
