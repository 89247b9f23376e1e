//! A task's `check`: a command that is given the answer, and passes it by exiting with 0.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::config::Command;
use crate::model::secrets::Secrets;
use crate::platform;
use crate::tools::LocalCommand;

/// How much of the end of a failed check's output is kept.
const MAX_OUTPUT_BYTES: usize = 300;
/// Reads a line without running it, and then looks its program up.
const VALIDATION: &str = r#"bash -n -c -- "$1" && { [ -z "$2" ] || type -t -- "$2"; }"#;

/// A line for bash.
#[derive(Clone, Debug)]
pub struct Check {
    pub line: String,
}

impl Check {
    /// A list is a program and its arguments, each taken as it is.
    pub fn read(value: &Value) -> Result<Self> {
        let line = match value {
            Value::String(line) => line.clone(),
            _ => {
                let words: Vec<String> = serde_json::from_value(value.clone())
                    .ok()
                    .context("write a command as a string, or as a list of strings")?;
                shlex::try_join(words.iter().map(String::as_str))?
            }
        };
        ensure!(!line.trim().is_empty(), "the command is empty");
        Ok(Self { line })
    }

    /// Finds what would fail every answer: broken syntax, or a program that is not installed. Nothing is run.
    pub fn validate(&self) -> Result<()> {
        let program = self.program().unwrap_or_default();
        let output = platform::child("bash")
            .args(["-c", VALIDATION, "bash", &self.line, program])
            .stdin(Stdio::null())
            .output()
            .context("cannot run bash")?;
        if output.status.success() {
            return Ok(());
        }

        match String::from_utf8_lossy(&output.stderr).lines().next() {
            Some(problem) => bail!("{problem}"),
            None => bail!("there is no program `{program}` on the PATH"),
        }
    }

    /// The first word, if it is a bare name. One with a path may be for the run to create.
    fn program(&self) -> Option<&str> {
        let word = self.line.split_whitespace().next()?;
        let is_bare = word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c));
        is_bare.then_some(word)
    }

    /// How the answer falls short, unless it does not. Running out of time is falling short.
    pub async fn objection_to(
        &self,
        answer: &str,
        folder: Option<&Path>,
        limit: Duration,
        secrets: &Secrets,
    ) -> Result<Option<String>> {
        let command = Command {
            program: "bash".into(),
            arguments: vec!["-c".into(), "--".into(), self.line.clone()],
        };
        // `read` fails on a last line that has no end.
        let input = format!("{}\n", answer.trim_end());
        let command = LocalCommand::new(command).reading(input).in_folder(folder);

        let mut output = String::new();
        let outcome = command
            .run(limit, secrets, |text| output.push_str(&text))
            .await;
        if !outcome.failed {
            return Ok(None);
        }

        let ending = outcome.notes.last().map_or("", String::as_str);
        ensure!(!outcome.never_started, "the check did not start: {ending}");

        let output = secrets.mask(output.trim());
        let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
        Ok(Some(match &output[start..] {
            "" => format!("the check failed ({ending})"),
            end => format!("the check failed ({ending}): {end}"),
        }))
    }
}
