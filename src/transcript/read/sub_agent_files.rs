//! Finding the files of a Claude Code log's sub-agents.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use foldhash::HashMap;

use super::decode::decoded;
use super::discover::{self, Unlisted};
use crate::json;

/// A sub-agent's log names its session within its first few lines.
const LINES_TO_FIND_A_SESSION: usize = 4;
const BYTES_TO_FIND_A_SESSION: u64 = 4 << 20;

/// Where to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Layouts {
    /// In the session's own folder, which is all that a running client writes to.
    Current,
    /// Also beside the log, as Claude Code 2.0 did.
    All,
}

/// The files of a log's sub-agents and side calls, by name. A link that leads nowhere is among them.
pub fn of_log(log: &Path, session: Option<&str>, layouts: Layouts) -> Vec<PathBuf> {
    // They lie beside the real file, and not beside a link to it.
    let log = discover::resolved(log);
    if discover::is_sub_agent_file(&log) {
        return Vec::new();
    }
    let Some(folder) = log.parent() else {
        return Vec::new();
    };

    let stem = discover::stem(&log);
    let plain_session = session.filter(|id| !id.contains(['/', '\\', '.']));
    let mut own_folders = [stem.as_str()]
        .into_iter()
        .chain(plain_session)
        .map(|name| folder.join(name).join("subagents"));

    let mut files = Vec::new();
    if let Some(own_folder) = own_folders.find(|own| own.is_dir()) {
        for found in discover::walk(&own_folder) {
            let (Ok(path) | Err(Unlisted { path })) = found;
            if discover::is_sub_agent_file(&path) || path.is_dir() {
                files.push(path);
            }
        }
    }
    if layouts == Layouts::All
        && let Some(session) = session
    {
        files.extend(
            flat_index(folder)
                .get(session)
                .into_iter()
                .flatten()
                .cloned(),
        );
    }

    files.sort();
    files
}

/// The sub-agent files in one folder, by their session.
type FlatIndex = HashMap<String, Vec<PathBuf>>;

struct CachedIndex {
    folder_modified: Option<SystemTime>,
    index: Arc<FlatIndex>,
}

/// Every log of a folder asks for the same index, and making it means opening each of those files.
/// So it is kept until the folder changes.
fn flat_index(folder: &Path) -> Arc<FlatIndex> {
    static CACHE: LazyLock<Mutex<HashMap<PathBuf, CachedIndex>>> = LazyLock::new(Mutex::default);

    let folder_modified = folder
        .metadata()
        .and_then(|metadata| metadata.modified())
        .ok();
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(cached) = cache.get(folder)
        && cached.folder_modified == folder_modified
    {
        return Arc::clone(&cached.index);
    }

    let mut index = FlatIndex::default();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        // Opening a pipe would wait for its writer.
        if discover::is_sub_agent_file(&path)
            && path.is_file()
            && let Some(session) = session_of(&path)
        {
            index.entry(session).or_default().push(path);
        }
    }

    let index = Arc::new(index);
    cache.insert(
        folder.to_owned(),
        CachedIndex {
            folder_modified,
            index: Arc::clone(&index),
        },
    );
    index
}

fn session_of(path: &Path) -> Option<String> {
    let text = decoded(File::open(path).ok()?).take(BYTES_TO_FIND_A_SESSION);
    let lines = BufReader::new(text)
        .lines()
        .map_while(Result::ok)
        .filter(|line| !line.trim().is_empty());
    lines
        .take(LINES_TO_FIND_A_SESSION)
        .find_map(|line| json::text_field(&line, "sessionId").map(String::from))
}
