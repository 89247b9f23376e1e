//! The files that will go with the next prompt.
//!
//! Every file reaches a prompt through here. Two rules hold: only a typed mention attaches one, and
//! none is sent before it has been on screen with its size.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::draft::Attached;
use super::mentions::{self, Mention};
use crate::catalog::Model;
use crate::chat::{Prompt, attach};
use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::component::Context;
use crate::tui::input::Origin;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::widgets::traced_text::TracedText;

/// A file on disk. It is read when the prompt is sent.
#[derive(Clone)]
struct File {
    path: PathBuf,
    size: usize,
    /// `None` for a file from `/attach`.
    mention: Option<Mention>,
}

impl File {
    fn at(path: PathBuf, mention: Option<Mention>) -> Self {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        Self {
            path,
            size: size as usize,
            mention,
        }
    }

    fn is_pasted(&self) -> bool {
        let origin = self.mention.as_ref().map(|mention| mention.origin);
        origin == Some(Origin::Pasted)
    }

    fn mention_text(&self) -> Option<&str> {
        Some(&self.mention.as_ref()?.text)
    }
}

/// What a job found for a prompt that is being sent.
struct Read {
    /// Every file that the prompt mentions, typed or not.
    mentioned: Vec<File>,
    attachments: Vec<Attached>,
}

/// The files of the prompt in the composer.
#[derive(Default)]
pub struct Attachments {
    /// From `/attach`. They stay, whatever becomes of the text.
    named: Vec<File>,
    /// From an earlier try to send this text.
    kept: Vec<Attached>,
    mentions: Vec<Mention>,
    /// The files that `mentions` name.
    mentioned: Vec<File>,
    /// The files that were on screen before the latest key was pressed.
    shown: Vec<PathBuf>,
    looking_up: Option<JobHandle<Vec<File>>>,
    checking: Option<JobHandle<Result<Vec<File>>>>,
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

    pub fn has_named(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn clear_named(&mut self) {
        self.named.clear();
    }

    /// Whether keys should wait for a job.
    pub fn is_loading(&self) -> bool {
        self.checking.is_some() || self.reading.is_some()
    }

    /// Adds files by name, once a job has found that `model` could take them.
    pub fn attach(&mut self, paths: &[PathBuf], model: &str, context: &Context) {
        let mut all: Vec<PathBuf> = self.named.iter().map(|file| file.path.clone()).collect();
        for path in paths {
            if !all.contains(path) {
                all.push(path.clone());
            }
        }

        let resources = context.session.resources.clone();
        let model = model.to_owned();
        self.checking = Some(context.jobs.start(move || {
            Prompt::with_files("", &all, resources.catalog.get(&model))?;
            Ok(all.into_iter().map(|path| File::at(path, None)).collect())
        }));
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
        self.looking_up = Some(context.jobs.start(move || look_up(mentions)));
    }

    /// Starts to read the files for sending. If there is nothing to read, the attachments are
    /// returned at once, and otherwise by [`Self::poll`].
    pub fn read(
        &mut self,
        text: &TracedText,
        model: &str,
        context: &Context,
    ) -> Option<Vec<Attached>> {
        let mentions = mentions::find(text);
        let has_typed = mentions.iter().any(|found| found.origin == Origin::Typed);
        if !has_typed && self.named.is_empty() {
            self.mentioned.retain(File::is_pasted);
            return Some(self.kept_for(text.as_str()).cloned().collect());
        }

        let named = self.named.clone();
        let resources = context.session.resources.clone();
        let model = model.to_owned();
        let read = move || read_files(&named, mentions, resources.catalog.get(&model));
        self.reading = Some(context.jobs.start(read));
        None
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
        if let Some(named) = take_result(&mut self.checking) {
            self.named = named?;
        }
        let Some(read) = take_result(&mut self.reading) else {
            return Ok(None);
        };
        let read = read?;

        self.mentioned = read.mentioned;
        let files = to_send(&self.named, &self.mentioned);
        if files.iter().any(|file| !self.shown.contains(&file.path)) {
            bail!("not sent yet: see the files that it attaches, and press Enter again");
        }

        let mut attachments: Vec<Attached> = self.kept_for(text).cloned().collect();
        attachments.extend(read.attachments);
        Ok(Some(attachments))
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
        for kept in self.kept_for(text) {
            listed.push(Listed::new(&kept.attachment.name, kept.attachment.size));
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
        }
    }

    fn note_on_pasted(&self, attached: &[&File], width: usize) -> Option<Line> {
        let pasted = self
            .mentioned
            .iter()
            .find(|file| attached.iter().all(|other| other.path != file.path))?;

        let mention = pasted.mention_text()?;
        let note = format!("not attached: {mention} was not typed here; /attach adds a file");
        Some(muted(note).clipped(width))
    }
}

fn look_up(mentions: Vec<Mention>) -> Vec<File> {
    let mut files = Vec::new();
    for mention in mentions {
        if let Some(path) = attach::mentioned_files(&mention.text).into_iter().next() {
            files.push(File::at(path, Some(mention)));
        }
    }
    files
}

/// The named files and those of typed mentions, each once.
fn to_send<'a>(named: &'a [File], mentioned: &'a [File]) -> Vec<&'a File> {
    let mut files: Vec<&File> = Vec::new();
    for file in named.iter().chain(mentioned) {
        if !file.is_pasted() && files.iter().all(|other| other.path != file.path) {
            files.push(file);
        }
    }
    files
}

fn read_files(named: &[File], mentions: Vec<Mention>, model: Option<&Model>) -> Result<Read> {
    let mentioned = look_up(mentions);
    let files = to_send(named, &mentioned);

    let paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    let prompt = Prompt::with_files("", &paths, model)?;

    let mut attachments = Vec::new();
    for (file, attachment) in files.into_iter().zip(prompt.attachments) {
        let mention = file.mention_text().map(String::from);
        attachments.push(Attached {
            attachment,
            mention,
        });
    }
    Ok(Read {
        mentioned,
        attachments,
    })
}

/// An attachment as the composer lists it.
struct Listed {
    label: String,
    size: usize,
}

impl Listed {
    fn new(label: &str, size: usize) -> Self {
        Self {
            label: label.to_owned(),
            size,
        }
    }

    /// A long path loses its start, so that the file's name and size always show.
    fn line(&self, width: usize) -> Line {
        let size = muted(format!("  {}", figures::bytes(self.size)));
        let room = width.saturating_sub(size.width() + "+ ".len());

        let excess = self.label.chars().count().saturating_sub(room);
        let label = match self.label.char_indices().nth(excess + 1) {
            Some((start, _)) if excess > 0 => format!("+ …{}", &self.label[start..]),
            Some(_) | None => format!("+ {}", self.label),
        };

        Line::new(label, ThemeColor::Accent)
            .clipped(room + "+ ".len())
            .then(&size)
    }
}

/// A line for each. If there are more than fit, the last line sums up the rest.
fn list(listed: &[Listed], width: usize, most_lines: usize) -> Vec<Line> {
    if listed.len() <= most_lines {
        return listed.iter().map(|file| file.line(width)).collect();
    }

    let (first, rest) = listed.split_at(most_lines.saturating_sub(1));
    let size = rest.iter().map(|file| file.size).sum();
    let others = Listed::new(&figures::count(rest.len(), "more file"), size);

    let files = first.iter().chain([&others]);
    files.map(|file| file.line(width)).collect()
}
