//! The file of tasks. All of it is read and checked before anything is spent.

mod csv_rows;
mod fields;
mod json_rows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::{Map, Value};

use super::captured::Captured;
use super::check::Check;
use super::expect::Expectation;
use super::folder::Folder;
use crate::config::Resources;
use fields::FieldReader;

/// How many of a file's problems are named at once.
const MAX_PROBLEMS: usize = 10;

/// Something to ask, and how to tell whether the answer is right.
#[derive(Clone, Debug, Default)]
pub struct Task {
    /// Where it starts in its file.
    pub line: usize,
    pub id: Option<String>,
    /// Empty if a captured request is all that it asks.
    pub prompt: String,
    pub(super) captured: Option<Box<Captured>>,
    pub(super) expect: Vec<Expectation>,
    pub(super) check: Option<Check>,
    pub(super) rubric: Option<String>,
    pub(super) folder: Option<Arc<Folder>>,
}

impl From<String> for Task {
    fn from(prompt: String) -> Self {
        Self {
            prompt,
            ..Self::default()
        }
    }
}

impl Task {
    /// Its prompt, or else the name of its captured request.
    pub fn question(&self) -> &str {
        match &self.captured {
            Some(captured) if self.prompt.is_empty() => &captured.name,
            Some(_) | None => &self.prompt,
        }
    }

    pub fn has_check(&self) -> bool {
        self.check.is_some()
    }

    pub fn has_rubric(&self) -> bool {
        self.rubric.is_some()
    }

    pub(super) fn is_graded(&self) -> bool {
        !self.expect.is_empty() || self.has_check() || self.has_rubric()
    }
}

/// A task as it was written, in either format.
struct Row {
    line: usize,
    fields: Map<String, Value>,
}

/// What a file of tasks holds.
pub struct TaskFile {
    pub tasks: Vec<Task>,
    /// The names of fields that mean nothing here.
    pub ignored: Vec<String>,
}

/// Reads `text`, which came from `path`. Paths in it are relative to that file.
///
/// `out` is the folder for the results, which no copy of a task's folder is to hold.
pub fn parse(
    text: &str,
    path: &Path,
    out: Option<&Path>,
    resources: &Resources,
) -> Result<TaskFile> {
    let rows = match csv_rows::delimiter_of(text, path) {
        Some(delimiter) => csv_rows::read(text, delimiter)?,
        None => json_rows::read(text)?,
    };

    let private = std::iter::once(path).chain(out);
    let private: Vec<PathBuf> = private
        .filter_map(|path| dunce::canonicalize(path).ok())
        .collect();
    let mut reader = FieldReader::new(path.parent().unwrap_or(Path::new("")), private, resources);

    let mut tasks = Vec::new();
    let mut problems = Vec::new();
    for row in rows {
        let line = row.line;
        match reader.task(row) {
            Ok(task) => tasks.push(task),
            Err(error) => problems.push(format!("line {line}: {error:#}")),
        }
        if problems.len() == MAX_PROBLEMS {
            break;
        }
    }

    if !problems.is_empty() {
        bail!(problems.join(" · "));
    }
    Ok(TaskFile {
        tasks,
        ignored: reader.ignored(),
    })
}
