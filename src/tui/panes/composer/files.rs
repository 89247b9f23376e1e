//! The files on disk that a prompt names, and the jobs that look at them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::mentions::Mention;
use crate::catalog::Model;
use crate::chat::attach::{self, AttachmentReader};
use crate::chat::{Attached, Bulk};
use crate::tui::input::Origin;

/// A file on disk. It is read when the prompt is sent.
#[derive(Clone)]
pub struct File {
    /// As it was given.
    pub path: PathBuf,
    pub absolute: PathBuf,
    pub size: usize,
    pub bulk: Bulk,
    /// `None` for a file from `/attach`.
    pub mention: Option<Mention>,
}

impl File {
    fn mentioned(path: PathBuf, mention: Mention) -> Self {
        let size = path.metadata().map_or(0, |metadata| metadata.len()) as usize;
        let mut bulk = Bulk::Text { bytes: size };
        // A pasted mention attaches nothing, so its file is not opened.
        if mention.origin == Origin::Typed {
            bulk = Bulk::of_file(&path).unwrap_or(bulk);
        }

        Self {
            absolute: absolute(&path),
            path,
            size,
            bulk,
            mention: Some(mention),
        }
    }

    pub fn is_pasted(&self) -> bool {
        let origin = self.mention.as_ref().map(|mention| mention.origin);
        origin == Some(Origin::Pasted)
    }

    pub fn mention_text(&self) -> Option<&str> {
        Some(&self.mention.as_ref()?.text)
    }
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The named files that can be attached, and why each of the others cannot.
#[derive(Default)]
pub struct Checked {
    pub files: Vec<File>,
    pub problems: Vec<String>,
}

pub fn check(paths: Vec<PathBuf>, model: Option<&Model>) -> Checked {
    let mut reader = AttachmentReader::new(model);
    let mut checked = Checked::default();

    for path in paths {
        let absolute = absolute(&path);
        if checked.files.iter().any(|file| file.absolute == absolute) {
            continue;
        }

        match reader.read(&path) {
            Ok(attachment) => checked.files.push(File {
                path,
                absolute,
                size: attachment.size,
                bulk: attachment.bulk,
                mention: None,
            }),
            Err(problem) => checked.problems.push(format!("{problem:#}")),
        }
    }
    checked
}

pub fn look_up(mentions: Vec<Mention>) -> Vec<File> {
    let mut files = Vec::new();
    for mention in mentions {
        if let Some(path) = attach::mentioned_files(&mention.text).into_iter().next() {
            files.push(File::mentioned(path, mention));
        }
    }
    files
}

/// The named files and those of typed mentions, each once.
pub fn to_send<'a>(named: &'a [File], mentioned: &'a [File]) -> Vec<&'a File> {
    let mut files: Vec<&File> = Vec::new();
    for file in named.iter().chain(mentioned) {
        if !file.is_pasted() && files.iter().all(|other| other.absolute != file.absolute) {
            files.push(file);
        }
    }
    files
}

/// What a job found for a prompt that is being sent.
pub struct Read {
    /// Every file that the prompt mentions, typed or not.
    pub mentioned: Vec<File>,
    pub attachments: Vec<Attached>,
}

pub fn read(named: &[File], mentions: Vec<Mention>, model: Option<&Model>) -> Result<Read> {
    let mentioned = look_up(mentions);
    let mut reader = AttachmentReader::new(model);

    let mut attachments = Vec::new();
    for file in to_send(named, &mentioned) {
        attachments.push(Attached {
            attachment: reader.read(&file.path)?,
            mention: file.mention_text().map(String::from),
        });
    }
    Ok(Read {
        mentioned,
        attachments,
    })
}
