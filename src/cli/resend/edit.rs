//! `--edit`: the request in the user's editor.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use crate::chat::resend::CapturedRequest;
use crate::chat::resume::known_secrets;
use crate::cli::block_on;
use crate::config::Resources;
use crate::tui::external_editor::{self, Subject};

/// An edit that cannot be sent is kept in a file, which can be fixed and resent.
pub fn in_editor(request: &CapturedRequest, resources: &Resources) -> Result<CapturedRequest> {
    let text = block_on(external_editor::edit(
        request.to_editable(),
        Subject::Request,
    ))??;
    ensure!(
        !text.trim().is_empty(),
        "the request was emptied, so nothing is sent"
    );

    let text = known_secrets(resources).mask(&text).into_owned();
    match request.edited(&text, &resources.catalog) {
        Ok(edited) => Ok(edited),
        Err(problem) => bail!(
            "the edited request was not sent, because {problem:#}; fix {} and resend that",
            keep(&text)?.display()
        ),
    }
}

fn keep(text: &str) -> Result<PathBuf> {
    let mut file = tempfile::Builder::new()
        .prefix("request-")
        .suffix(".json")
        .tempfile()?;
    file.write_all(text.as_bytes())?;
    Ok(file.into_temp_path().keep()?)
}
