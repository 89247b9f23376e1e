//! Finding transcripts on disk.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::model::Digest;
use crate::platform;

const COMPRESSED: [&str; 3] = [".gz", ".zst", ".zstd"];
/// Claude Code keeps its compaction calls in `calls.jsonl.record`.
const LOG_ENDINGS: [&str; 2] = [".jsonl", ".jsonl.record"];

/// A regular file.
#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
    /// Changes whenever the file is written to or replaced.
    pub stamp: Digest,
}

/// What to look at in a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    EveryFile,
    /// Only files that are named like logs, for folders that programs keep other things in too.
    Logs,
}

/// What some folders hold.
pub struct Listing {
    /// Oldest first, and each once.
    pub files: Vec<Found>,
    /// What could not be looked at, and may be a log or hold some.
    pub unlisted: Vec<PathBuf>,
}

/// A part of a folder that could not be looked at.
#[derive(Debug)]
pub struct Unlisted {
    pub path: PathBuf,
}

/// Every regular file under `root`. Pipes and devices are passed over, since opening one may block.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<PathBuf, Unlisted>> + use<> {
    let entries = WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(may_hold_transcripts);

    entries.filter_map(|entry| match entry {
        Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
        // With no error from the system, it is a link to a folder that is being listed already.
        Err(error) if error.io_error().is_none() => None,
        Err(error) => {
            let path = error.path()?.to_owned();
            Some(Err(Unlisted { path }))
        }
    })
}

pub fn list(folders: &[PathBuf], selection: Selection) -> Listing {
    let mut paths = Vec::new();
    let mut unlisted = Vec::new();

    for found in folders.iter().flat_map(|folder| walk(folder)) {
        match found {
            Ok(path) if selection == Selection::EveryFile || is_log(&path) => paths.push(path),
            Err(Unlisted { path }) if path.exists() || is_log(&path) => unlisted.push(path),
            Ok(_) | Err(_) => {}
        }
    }

    let mut files = by_age(paths);
    files.dedup_by(|one, other| one.path.as_os_str() == other.path.as_os_str());
    Listing { files, unlisted }
}

/// The same for every way of naming one file or folder. On Windows it has no `\\?\` in front.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn may_hold_transcripts(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
}

/// The files that still exist, oldest first.
pub fn by_age(paths: Vec<PathBuf>) -> Vec<Found> {
    let mut found: Vec<_> = paths
        .into_par_iter()
        .with_min_len(256)
        .filter_map(look_up)
        .collect();
    found.sort_unstable_by(|one, other| {
        let by_time = one.modified.cmp(&other.modified);
        by_time.then_with(|| one.path.as_os_str().cmp(other.path.as_os_str()))
    });
    found
}

fn look_up(path: PathBuf) -> Option<Found> {
    let metadata = path.metadata().ok()?;
    let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    Some(Found {
        path,
        size: metadata.len(),
        modified,
        stamp: Digest::of((metadata.len(), modified, platform::last_change(&metadata))),
    })
}

fn name_of(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn without_compression(name: &str) -> &str {
    COMPRESSED
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}

/// A file's name without its extension, nor that of any compression.
pub fn stem(path: &Path) -> String {
    let name = name_of(path);
    let name = without_compression(&name);
    name.rsplit_once('.')
        .map_or(name, |(stem, _)| stem)
        .to_owned()
}

/// Whether a file is named like a log or a journal.
pub fn is_log(path: &Path) -> bool {
    let name = name_of(path);
    LOG_ENDINGS
        .iter()
        .any(|ending| without_compression(&name).ends_with(ending))
}

/// Whether a file is named like a part of some other log's conversation.
pub fn is_sub_agent_file(path: &Path) -> bool {
    let name = name_of(path);
    is_log(path) && (name.starts_with("agent-") || name.starts_with("calls.jsonl.record"))
}

/// The conversations in these folders, newest first.
pub fn conversations(folders: &[PathBuf]) -> Vec<Found> {
    let files = folders.iter().flat_map(|folder| walk(folder)).flatten();
    let mut found = by_age(files.filter(|path| is_conversation(path)).collect());
    found.reverse();
    found
}

fn is_conversation(path: &Path) -> bool {
    let is_a_part = is_sub_agent_file(path) || path.iter().any(|part| part == "subagents");
    // Cowork keeps the stream of a task beside the task's ordinary log.
    let repeats_a_log =
        path.ends_with("audit.jsonl") && path.with_file_name(".claude").join("projects").is_dir();
    is_log(path) && !is_a_part && !repeats_a_log
}
