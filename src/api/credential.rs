//! Getting a key or a token from the config's command.

use std::fmt;
use std::io::{self, IsTerminal};
use std::process::Stdio;

use anyhow::{Context, Result, anyhow, ensure};

use crate::config::{CredentialCommand, CredentialKind};
use crate::platform;

/// What a [`CredentialCommand`] printed. It never shows, not even in debug output.
pub struct Credential {
    pub(super) kind: CredentialKind,
    pub(super) value: String,
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Credential")
    }
}

impl Credential {
    /// Runs the command to its end, which may take until the user has answered its prompt on the terminal.
    pub fn from_command(source: &CredentialCommand) -> Result<Self> {
        let kind = source.kind;
        let value = run(source).map_err(|problem| {
            anyhow!(
                "{} `{}` {problem:#}; sign in, fix it in the config, or set ANTHROPIC_API_KEY",
                kind.config_key(),
                source.command.program.display()
            )
        })?;
        Ok(Self { kind, value })
    }

    /// As [`Self::from_command`], off the thread that draws.
    pub async fn in_background(source: CredentialCommand) -> Result<Self> {
        tokio::task::spawn_blocking(move || Self::from_command(&source)).await?
    }
}

/// The output is never quoted in an error.
fn run(source: &CredentialCommand) -> Result<String> {
    // Piped input is a prompt or a transcript, and not the command's to read.
    let input = if io::stdin().is_terminal() {
        Stdio::inherit()
    } else {
        Stdio::null()
    };

    // Unlike a tool, it keeps the environment, where `ANTHROPIC_PROFILE` may say which key is meant.
    let mut command = std::process::Command::new(&source.command.program);
    platform::remove_withheld(&mut command);
    let output = command
        .args(&source.command.arguments)
        .stdin(input)
        .stderr(Stdio::inherit())
        .output()
        .context("cannot be run")?;
    let status = platform::exit_code(output.status);
    ensure!(output.status.success(), "ended with status {status}");

    let (printed, ..) = encoding_rs::UTF_8.decode(&output.stdout);
    let mut value = printed.lines().next().unwrap_or_default().trim();
    ensure!(!value.is_empty(), "printed no {}", source.kind);

    if source.kind == CredentialKind::Token {
        value = value.strip_prefix("Bearer ").unwrap_or(value);
        // Such as a greeting, or JSON that holds a refresh token too.
        let is_other_text = value.contains([' ', '{', '"']) || !value.is_ascii();
        ensure!(
            !is_other_text,
            "printed more than a token on its first line"
        );
    }
    Ok(value.to_owned())
}
