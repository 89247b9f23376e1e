//! Keeping a captured request as a task for `compare`.
//!
//! The task names a copy. A log is deleted after some weeks, a capture is recorded anew, a pipe has
//! no name, and the numbers of sub-agents' requests move as their log grows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::CapturedRequest;
use crate::config::{self, Folders};
use crate::json;
use crate::platform;

/// How many bytes of its hash name a copy.
const NAME_BYTES: usize = 10;

/// What came of adding a request to a file of tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Addition {
    /// The file now has this many lines that are not blank.
    Added {
        count: usize,
    },
    AlreadyThere,
}

/// Appends `{"request": "COPY#1"}` to the file, which is made if it does not exist.
pub fn add_task(tasks: &Path, request: &CapturedRequest, folders: &Folders) -> Result<Addition> {
    let name = tasks.display();
    let text = read_tasks(tasks).with_context(|| format!("cannot add to {name}"))?;

    let copy = keep_copy(request, folders).context("cannot keep a copy of the request")?;
    let copy = copy
        .to_str()
        .context("the data folder's name is not Unicode")?;
    let reference = json::quote(&format!("{copy}#1"));
    if text.contains(&reference) {
        return Ok(Addition::AlreadyThere);
    }

    let start = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let line = format!("{start}{{\"request\": {reference}}}\n");
    let file = File::options().append(true).create(true).open(tasks);
    file.and_then(|mut file| file.write_all(line.as_bytes()))
        .with_context(|| format!("cannot write {name}"))?;

    let earlier = text.lines().filter(|line| !line.trim().is_empty());
    Ok(Addition::Added {
        count: earlier.count() + 1,
    })
}

/// Refuses any file that a line of JSON could spoil.
fn read_tasks(path: &Path) -> Result<String> {
    let is_table = path.extension().is_some_and(|ending| {
        ending.eq_ignore_ascii_case("csv") || ending.eq_ignore_ascii_case("tsv")
    });
    ensure!(
        !is_table,
        "tasks are added as JSON Lines; give a name that ends in .jsonl"
    );
    if !path.exists() {
        return Ok(String::new());
    }
    ensure!(path.is_file(), "it is not a file");

    let bytes = config::read_bounded(File::open(path)?)?;
    let text = String::from_utf8(bytes)
        .ok()
        .context("it is not UTF-8; save it so, or give another name")?;
    let first = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .lines()
        .next();
    let is_task = |line: &str| {
        ["prompt", "request"]
            .iter()
            .any(|name| json::text_field(line, name).is_some())
    };
    ensure!(
        first.is_none_or(is_task),
        "it does not hold tasks as JSON Lines; give another name"
    );
    Ok(text)
}

/// Named for its content, so that the same request is kept once.
fn keep_copy(request: &CapturedRequest, folders: &Folders) -> io::Result<PathBuf> {
    let document = request.to_document();
    let hash = Sha256::digest(&document);
    let name: String = hash
        .iter()
        .take(NAME_BYTES)
        .map(|byte| format!("{byte:02x}"))
        .collect();

    let folder = std::path::absolute(folders.requests())?;
    platform::create_private_folder(&folder)?;
    let path = folder.join(format!("{name}.json"));
    if !fs::exists(&path)? {
        platform::write_new(&path, |out| out.write_all(document.as_bytes()))?;
    }
    Ok(path)
}
