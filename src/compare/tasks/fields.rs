//! From the fields of a row to a task.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

use super::{Row, Task};
use crate::chat::resend::{Reference, Source, request_number};
use crate::compare::captured::Captured;
use crate::compare::check::Check;
use crate::compare::expect::Expectation;
use crate::compare::folder::Folder;
use crate::config::{Resources, expand_home};
use crate::transcript::Transcript;

pub const FIELDS: [&str; 7] = [
    "prompt", "expect", "check", "judge", "folder", "request", "id",
];
/// How alike a name must be to a field's, from 0 to 1, to be taken for a misspelling of it.
const MISSPELLING: f32 = 0.83;

/// Reads the rows of one file. What several tasks name is looked at once.
pub struct FieldReader<'a> {
    resources: &'a Resources,
    base: PathBuf,
    /// What no copy of a folder may hold.
    private: Vec<PathBuf>,
    folders: HashMap<PathBuf, Arc<Folder>>,
    valid_checks: HashSet<String>,
    /// The file that the latest request came from.
    capture: Option<(PathBuf, Transcript)>,
    ignored: BTreeSet<String>,
}

impl<'a> FieldReader<'a> {
    pub fn new(base: &Path, private: Vec<PathBuf>, resources: &'a Resources) -> Self {
        Self {
            resources,
            base: base.to_owned(),
            private,
            folders: HashMap::default(),
            valid_checks: HashSet::default(),
            capture: None,
            ignored: BTreeSet::new(),
        }
    }

    pub fn ignored(self) -> Vec<String> {
        Vec::from_iter(self.ignored)
    }

    pub fn task(&mut self, row: Row) -> Result<Task> {
        let mut task = Task {
            line: row.line,
            ..Task::default()
        };
        for (name, value) in &row.fields {
            if !FIELDS.contains(&name.as_str()) {
                self.pass_over(name, &row.fields)?;
            } else if !value.is_null() {
                self.read_field(&mut task, name, value)
                    .with_context(|| format!("`{name}`"))?;
            }
        }

        match &mut task.captured {
            None => ensure!(
                !task.prompt.is_empty(),
                "the task has no `prompt` and no `request`"
            ),
            Some(_) if task.prompt.is_empty() => {}
            Some(captured) => captured.add_prompt(&task.prompt),
        }
        Ok(task)
    }

    /// A misspelt rule would leave its task ungraded, after the runs have been paid for.
    fn pass_over(&mut self, name: &str, fields: &Map<String, Value>) -> Result<()> {
        let lowercase = name.to_lowercase();
        let alike = similar::get_close_matches(lowercase.as_str(), &FIELDS, 1, MISSPELLING);
        if let Some(&meant) = alike.first()
            && !fields.contains_key(meant)
        {
            bail!("there is no field `{name}`; did you mean `{meant}`?");
        }

        self.ignored.insert(name.to_owned());
        Ok(())
    }

    fn read_field(&mut self, task: &mut Task, name: &str, value: &Value) -> Result<()> {
        match name {
            "prompt" => task.prompt = text_of(value)?.to_owned(),
            "expect" => task.expect = Expectation::read_all(value)?,
            "check" => task.check = Some(self.check(value)?),
            "judge" => task.rubric = Some(text_of(value)?.to_owned()),
            "folder" => task.folder = Some(self.folder(text_of(value)?)?),
            "request" => task.captured = Some(Box::new(self.captured(text_of(value)?)?)),
            _ => {
                task.id = Some(
                    value
                        .as_str()
                        .map_or_else(|| value.to_string(), String::from),
                )
            }
        }
        Ok(())
    }

    fn check(&mut self, value: &Value) -> Result<Check> {
        let check = Check::read(value)?;
        if !self.valid_checks.contains(&check.line) {
            check.validate()?;
            self.valid_checks.insert(check.line.clone());
        }
        Ok(check)
    }

    fn captured(&mut self, name: &str) -> Result<Captured> {
        let Reference { path, number } = Reference::parse(expand_home(name), &self.base);
        let in_file = || path.display().to_string();

        let transcript = match self.capture.take() {
            Some((latest, transcript)) if latest == path => transcript,
            _ => Transcript::load(&path).with_context(in_file)?,
        };
        let source = Source::numbered(transcript.snapshot(), number, self.resources)
            .with_context(in_file)?;

        let file = path.file_name().unwrap_or_default().display();
        let captured = Captured {
            name: format!("{file}#{}", request_number(source.exchange)),
            request: source.request,
        };
        self.capture = Some((path, transcript));
        Ok(captured)
    }

    fn folder(&mut self, name: &str) -> Result<Arc<Folder>> {
        let path = self.base.join(expand_home(name));
        if let Some(folder) = self.folders.get(&path) {
            return Ok(folder.clone());
        }

        let folder = Folder::survey(&path, &self.private);
        let folder = Arc::new(folder.with_context(|| path.display().to_string())?);
        self.folders.insert(path, folder.clone());
        Ok(folder)
    }
}

fn text_of(value: &Value) -> Result<&str> {
    let text = value.as_str().context("it must be a string")?;
    ensure!(!text.trim().is_empty(), "it is empty");
    Ok(text)
}
