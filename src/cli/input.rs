//! The prompt of `ask` and `compare`: the words that were typed, what is piped in, and files.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::output::remark;
use crate::catalog::Model;
use crate::chat::{Prompt, attach};
use crate::config;
use crate::text::figures;

pub fn read_standard_input() -> io::Result<String> {
    let bytes = config::read_bounded(io::stdin())?;
    config::decode_text(&bytes)
}

/// The typed words and then the piped input, with `files` and any that the words mention.
///
/// Piped text may be anyone's, so a mention in it attaches nothing.
pub fn read_prompt(words: &[String], files: &[PathBuf], model: Option<&Model>) -> Result<Prompt> {
    let typed = if words == ["-"] {
        String::new()
    } else {
        words.join(" ")
    };

    let mut files = files.to_vec();
    for mentioned in attach::mentioned_files(&typed) {
        if !files.contains(&mentioned) {
            files.push(mentioned);
        }
    }

    let mut parts = vec![typed];
    if !io::stdin().is_terminal() {
        parts.push(read_standard_input().context("cannot read standard input")?);
    }
    parts.retain(|part| !part.trim().is_empty());

    with_files(&parts.join("\n\n"), &files, model)
}

/// Reads the files, and says on standard error what each one is and how large.
pub fn with_files(text: &str, files: &[PathBuf], model: Option<&Model>) -> Result<Prompt> {
    let prompt = Prompt::with_files(text, files, model)?;
    for (path, attachment) in files.iter().zip(&prompt.attachments) {
        let size = figures::bytes(attachment.size);
        remark(format!("attached {} ({size})", path.display()));
    }
    Ok(prompt)
}
