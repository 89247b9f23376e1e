//! Editing a prompt or a request in the user's own editor.

use anyhow::{Context, Result, anyhow, ensure};
use tokio::process::Command;

use crate::api::endpoint::variable;
use crate::config;
use crate::platform;

/// What is being edited.
#[derive(Clone, Copy, Debug, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Subject {
    Prompt,
    Request,
}

pub async fn edit(text: String, subject: Subject) -> Result<String> {
    let editor = variable("VISUAL")
        .or_else(|| variable("EDITOR"))
        .unwrap_or_else(|| platform::DEFAULT_EDITOR.into());

    match run(&editor, &text, subject).await {
        Ok(edited) => Ok(edited.trim_end_matches('\n').to_owned()),
        Err(error) => Err(anyhow!(
            "the editor `{editor}` failed ({error}), and the {subject} is unchanged; set VISUAL or EDITOR"
        )),
    }
}

async fn run(editor: &str, text: &str, subject: Subject) -> Result<String> {
    let words = shlex::split(editor).unwrap_or_default();
    let (program, arguments) = words.split_first().context("it is not a command")?;

    let file = tempfile::Builder::new()
        .prefix(&format!("{subject}-"))
        .suffix(match subject {
            Subject::Prompt => ".md",
            Subject::Request => ".json",
        })
        .tempfile()?
        .into_temp_path();
    std::fs::write(&file, text)?;

    let mut command = Command::from(platform::child(program));
    let status = command.args(arguments).arg(&file).status().await?;
    ensure!(status.success(), "{status}");

    Ok(config::read_text(&file)?)
}
