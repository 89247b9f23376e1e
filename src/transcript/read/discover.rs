//! Finding transcripts on disk.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::feed::decoded;
use crate::model::json;

#[derive(Clone, Debug)]
pub struct Found {
    pub path: PathBuf,
    pub size: u64,
    pub modified: SystemTime,
}

/// Every file under `root`, and what could not be listed.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !matches!(entry.file_name().to_str(), Some(".git" | "node_modules"))
    };
    let entries = WalkDir::new(root)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_wanted);
    entries
        .filter(|entry| {
            entry
                .as_ref()
                .map_or(true, |entry| entry.file_type().is_file())
        })
        .map(|entry| entry.map(walkdir::DirEntry::into_path))
}

/// The files that still exist, oldest first.
pub fn by_age(paths: Vec<PathBuf>) -> Vec<Found> {
    let look_up = |path: PathBuf| {
        let metadata = path.metadata().ok()?;
        Some(Found {
            size: metadata.len(),
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            path,
        })
    };
    let mut found: Vec<_> = paths
        .into_par_iter()
        .with_min_len(256)
        .filter_map(look_up)
        .collect();
    found.sort_unstable_by(|one, other| {
        (one.modified, one.path.as_os_str()).cmp(&(other.modified, other.path.as_os_str()))
    });
    found
}

pub fn is_json_lines(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "jsonl")
}

pub fn is_sub_agent_file(path: &Path) -> bool {
    is_json_lines(path)
        && path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"agent-"))
}

/// The conversations in these folders, newest first. Sub-agents are not conversations of their own.
pub fn conversations(folders: &[PathBuf]) -> Vec<Found> {
    let is_conversation = |path: &PathBuf| {
        is_json_lines(path)
            && !is_sub_agent_file(path)
            && !path.iter().any(|part| part == "subagents")
    };
    by_age(
        folders
            .iter()
            .flat_map(|folder| walk(folder))
            .flatten()
            .filter(is_conversation)
            .collect(),
    )
    .into_iter()
    .rev()
    .collect()
}

/// The files of a Claude Code log's sub-agents. Given the session, also those of the old flat layout.
pub fn sub_agent_files(log: &Path, session: Option<&str>) -> Vec<PathBuf> {
    let folder = log
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    if is_sub_agent_file(log) {
        return Vec::new();
    }
    let own_folders = [
        Some(log.with_extension("")),
        session
            .filter(|id| !id.contains(['/', '\\', '.']))
            .map(|id| folder.join(id)),
    ];
    let own_folder = own_folders
        .into_iter()
        .flatten()
        .map(|own| own.join("subagents"))
        .find(|own| own.is_dir());
    let nested = own_folder.into_iter().flat_map(|own| walk(&own)).flatten();
    let mut files: Vec<_> = nested.filter(|path| is_sub_agent_file(path)).collect();
    if let Some(session) = session {
        let beside = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        files.extend(beside.filter(|path| {
            is_sub_agent_file(path) && session_of(path).as_deref() == Some(session)
        }));
    }
    files.sort();
    files
}

fn session_of(path: &Path) -> Option<String> {
    let lines = BufReader::new(decoded(File::open(path).ok()?).take(4 << 20)).lines();
    lines
        .map_while(Result::ok)
        .take(4)
        .find_map(|line| json::text_field(&line, "sessionId").map(String::from))
}
