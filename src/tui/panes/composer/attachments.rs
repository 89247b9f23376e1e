//! The files that will go with the next prompt.
//!
//! Every file reaches a prompt through here. Two rules hold: only a typed mention attaches one, and
//! none is sent before it has been on screen with its size.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::files::{self, Checked, File, Read, to_send};
use super::listing::{Listed, list};
use super::mentions::{self, Mention};
use crate::chat::{Attached, Attachment, Bulk, DraftFile};
use crate::present::muted;
use crate::text::Line;
use crate::tui::component::Context;
use crate::tui::input::Origin;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::widgets::traced_text::TracedText;

const UNSEEN: &str = "not sent yet: see the files that it attaches, and press Enter again";

/// The files of the prompt in the composer.
#[derive(Default)]
pub struct Attachments {
    /// From `/attach`. They stay, whatever becomes of the text.
    named: Vec<File>,
    /// Named files that a job has yet to check.
    unchecked: Vec<PathBuf>,
    /// From the clipboard, or read before a resume. They stay as the named ones do.
    held: Vec<Attached>,
    /// From an earlier try to send this text.
    kept: Vec<Attached>,
    mentions: Vec<Mention>,
    /// The files that `mentions` name.
    mentioned: Vec<File>,
    /// The files that were on screen before the latest key was pressed.
    shown: Vec<PathBuf>,
    /// The same for those that are in memory.
    shown_attachments: Vec<Attachment>,
    looking_up: Option<JobHandle<Vec<File>>>,
    checking: Option<JobHandle<Checked>>,
    reading: Option<JobHandle<Result<Read>>>,
}

impl Attachments {
    pub fn kept(&self) -> &[Attached] {
        &self.kept
    }

    /// Returns those that it had.
    pub fn replace_kept(&mut self, kept: Vec<Attached>) -> Vec<Attached> {
        std::mem::replace(&mut self.kept, kept)
    }

    /// Whether there is any that does not depend on the text.
    pub fn has_named(&self) -> bool {
        !self.named.is_empty() || !self.held.is_empty()
    }

    pub fn clear_named(&mut self) {
        self.named.clear();
        self.held.clear();
        self.unchecked.clear();
        self.checking = None;
    }

    pub fn hold(&mut self, attachment: Attachment) {
        self.held.push(Attached {
            attachment,
            mention: None,
        });
    }

    /// Those that do not depend on the text, for the journal. The large ones are first, so that they
    /// keep their places.
    pub fn named_in_draft(&self) -> Vec<DraftFile> {
        let mut all: Vec<_> = self.held.iter().cloned().map(DraftFile::Read).collect();
        for file in &self.named {
            all.push(DraftFile::OnDisk(file.absolute.clone()));
        }
        for path in &self.unchecked {
            all.push(DraftFile::OnDisk(files::absolute(path)));
        }
        all
    }

    /// Takes up the files of a draft that was put aside.
    pub fn restore(&mut self, saved: Vec<DraftFile>, model: &str, context: &Context) {
        let mut paths = Vec::new();
        for file in saved {
            match file {
                DraftFile::OnDisk(path) => paths.push(path),
                DraftFile::Read(read) if read.mention.is_some() => self.kept.push(read),
                DraftFile::Read(read) => self.held.push(read),
            }
        }

        if !paths.is_empty() {
            self.attach(&paths, model, context);
        }
    }

    /// Whether keys should wait for a job.
    pub fn is_loading(&self) -> bool {
        self.checking.is_some() || self.reading.is_some()
    }

    /// Adds files by name, once a job has found that `model` could take them.
    pub fn attach(&mut self, paths: &[PathBuf], model: &str, context: &Context) {
        self.unchecked.extend_from_slice(paths);
        let mut all: Vec<PathBuf> = self.named.iter().map(|file| file.path.clone()).collect();
        all.extend_from_slice(&self.unchecked);

        let resources = context.session.resources.clone();
        let model = model.to_owned();
        let check = move || files::check(all, resources.catalog.get(&model));
        self.checking = Some(context.jobs.start(check));
    }

    /// Looks up the mentions of a text, if they have changed.
    pub fn follow(&mut self, text: &TracedText, context: &Context) {
        let mentions = mentions::find(text);
        if mentions == self.mentions {
            return;
        }

        self.mentioned.retain(|file| {
            let mention = file.mention.as_ref();
            mention.is_some_and(|mention| mentions.contains(mention))
        });
        self.mentions = mentions.clone();
        self.looking_up = Some(context.jobs.start(move || files::look_up(mentions)));
    }

    /// Starts to read the files for sending. If there is nothing to read, the attachments are
    /// returned at once, and otherwise by [`Self::poll`].
    pub fn read(
        &mut self,
        text: &TracedText,
        model: &str,
        context: &Context,
    ) -> Result<Option<Vec<Attached>>> {
        let mentions = mentions::find(text);
        let has_typed = mentions.iter().any(|found| found.origin == Origin::Typed);
        if !has_typed && self.named.is_empty() {
            self.mentioned.retain(File::is_pasted);
            return self.seen_in_memory(text.as_str()).map(Some);
        }

        let named = self.named.clone();
        let resources = context.session.resources.clone();
        let model = model.to_owned();
        let read = move || files::read(&named, mentions, resources.catalog.get(&model));
        self.reading = Some(context.jobs.start(read));
        Ok(None)
    }

    /// The text has changed since Enter, so what is being read is no longer to be sent.
    pub fn cancel_reading(&mut self) {
        self.reading = None;
    }

    /// Returns all the attachments of `text`, once those that were being read are ready to send.
    pub fn poll(&mut self, text: &str) -> Result<Option<Vec<Attached>>> {
        if let Some(mentioned) = take_result(&mut self.looking_up) {
            self.mentioned = mentioned;
        }
        if let Some(checked) = take_result(&mut self.checking) {
            self.named = checked.files;
            self.unchecked.clear();
            ensure!(checked.problems.is_empty(), checked.problems.join(" · "));
        }
        let Some(read) = take_result(&mut self.reading) else {
            return Ok(None);
        };
        let read = read?;

        self.mentioned = read.mentioned;
        let files = to_send(&self.named, &self.mentioned);
        ensure!(
            files.iter().all(|file| self.shown.contains(&file.path)),
            UNSEEN
        );

        let mut attachments = self.seen_in_memory(text)?;
        attachments.extend(read.attachments);
        Ok(Some(attachments))
    }

    fn in_memory(&self, text: &str) -> impl Iterator<Item = &Attached> {
        self.held.iter().chain(self.kept_for(text))
    }

    fn seen_in_memory(&self, text: &str) -> Result<Vec<Attached>> {
        let was_shown = |read: &Attached| self.shown_attachments.contains(&read.attachment);
        ensure!(self.in_memory(text).all(was_shown), UNSEEN);
        Ok(self.in_memory(text).cloned().collect())
    }

    /// The size of each that would go with the text.
    pub fn bulks(&self, text: &str) -> Vec<Bulk> {
        let mut bulks: Vec<_> = self
            .in_memory(text)
            .map(|read| read.attachment.bulk)
            .collect();
        bulks.extend(
            to_send(&self.named, &self.mentioned)
                .iter()
                .map(|file| file.bulk),
        );
        bulks
    }

    /// Those of the kept attachments that still belong to the text. If the file of a typed mention
    /// is still there, it is read again instead.
    fn kept_for(&self, text: &str) -> impl Iterator<Item = &Attached> {
        self.kept.iter().filter(move |kept| {
            let Some(mention) = kept.mention.as_deref() else {
                return true;
            };
            let mut typed = self.mentioned.iter().filter(|file| !file.is_pasted());
            text.contains(mention) && !typed.any(|file| file.mention_text() == Some(mention))
        })
    }

    /// The lines that list the files, for a frame that is about to be drawn.
    pub fn lines(&self, text: &str, width: usize, most_lines: usize) -> Vec<Line> {
        let files = to_send(&self.named, &self.mentioned);

        let mut listed = Vec::new();
        for read in self.in_memory(text) {
            listed.push(Listed::new(&read.attachment.name, read.attachment.size));
        }
        for file in &files {
            listed.push(Listed::new(&file.path.to_string_lossy(), file.size));
        }

        let mut lines = list(&listed, width, most_lines);
        if self.kept.is_empty() && lines.len() < most_lines {
            lines.extend(self.note_on_pasted(&files, width));
        }
        lines
    }

    /// The user can see the files that [`Self::lines`] lists. A frame that comes after Enter is too
    /// late for that Enter.
    pub fn mark_shown(&mut self) {
        if self.reading.is_none() {
            let files = to_send(&self.named, &self.mentioned);
            self.shown = files.iter().map(|file| file.path.clone()).collect();

            let in_memory = self.held.iter().chain(&self.kept);
            self.shown_attachments = in_memory.map(|read| read.attachment.clone()).collect();
        }
    }

    fn note_on_pasted(&self, attached: &[&File], width: usize) -> Option<Line> {
        let pasted = self
            .mentioned
            .iter()
            .find(|file| attached.iter().all(|other| other.absolute != file.absolute))?;

        let mention = pasted.mention_text()?;
        let note = format!("not attached: {mention} was not typed here; /attach adds a file");
        Some(muted(note).clipped(width))
    }
}
