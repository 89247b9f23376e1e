//! Rows for the first frame, from the names of the files and a glance into the newest.

use std::fs::File;
use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::library::Library;
use crate::analysis::conversations::ConversationSummary;
use crate::config::Resources;
use crate::platform;
use crate::session::Label;
use crate::transcript::read::discover::{self, Found};
use crate::transcript::{Loader, Transcript};

/// As many as a tall terminal shows.
const FILES_GLANCED_AT: usize = 48;
/// The first prompt is at the start of a log, and its title and its last time are at the end.
const BYTES_AT_EACH_END: u64 = 32 << 10;

/// The conversations that exist, with no figures yet.
pub struct FirstRows(pub(super) Library);

impl FirstRows {
    pub fn read(resources: &Resources) -> Self {
        let files = discover::conversations(&resources.folders.with_conversations());

        let numbered = files.par_iter().enumerate();
        let summaries = numbered.map(|(position, file)| {
            let label = (position < FILES_GLANCED_AT).then(|| glance(file));
            summary(file, label.flatten().unwrap_or_default())
        });
        let mut summaries: Vec<_> = summaries.collect();

        // Copying a log gives it a new time, which must not put a row with no title above the others.
        let glanced = summaries.iter().take(FILES_GLANCED_AT);
        let oldest = glanced.filter_map(|summary| summary.ended).min();
        for summary in summaries.iter_mut().skip(FILES_GLANCED_AT) {
            summary.ended.take_if(|ended| Some(*ended) > oldest);
        }
        Self(Library::of(summaries, None, resources))
    }
}

fn summary(file: &Found, label: Label) -> ConversationSummary {
    ConversationSummary {
        id: file.path.to_string_lossy().into_owned(),
        path: file.path.clone(),
        title: label.title,
        project: label.project,
        started: label.started,
        ended: label.ended.or(Some(file.modified.into())),
        latest: label.latest,
        bytes: file.size,
        ..ConversationSummary::default()
    }
}

fn glance(file: &Found) -> Option<Label> {
    let text = both_ends(&file.path, file.size).ok()?;
    let transcript = Transcript::read_all(&mut Loader::of_text(text).ok()?).ok()?;
    Some(Label::of(&file.path, &transcript))
}

/// The whole lines at the start of a file and at its end.
fn both_ends(path: &Path, size: u64) -> io::Result<String> {
    let file = File::open(path)?;
    let read = |offset: u64, len: u64| {
        let mut bytes = vec![0; len as usize];
        let count = platform::read_at(&file, &mut bytes, offset)?;
        io::Result::Ok(String::from_utf8_lossy(&bytes[..count]).into_owned())
    };
    if size <= 2 * BYTES_AT_EACH_END {
        return read(0, size);
    }

    let start = read(0, BYTES_AT_EACH_END)?;
    let end = read(size - BYTES_AT_EACH_END, BYTES_AT_EACH_END)?;
    let (first_lines, _) = start.rsplit_once('\n').unwrap_or_default();
    let (_, last_lines) = end.split_once('\n').unwrap_or_default();
    Ok(format!("{first_lines}\n{last_lines}"))
}
