//! Getting a key or a token from the config's command.

use std::fmt;
use std::io::{self, IsTerminal};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::config::{CredentialCommand, CredentialKind};
use crate::platform;

const UNSTARTED: &str = "cannot be run";

/// A key or a token. It never shows, not even in debug output.
#[derive(Clone)]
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
        Self::from_output(source, process(source).output().context(UNSTARTED))
    }

    /// As [`Self::from_command`], but the command ends if this is dropped. With no terminal, on which
    /// it could be waiting for the user, it also ends after `timeout`.
    pub async fn in_background(source: &CredentialCommand, timeout: Duration) -> Result<Self> {
        let running = async {
            let mut process = tokio::process::Command::from(process(source));
            process.kill_on_drop(true).spawn()?.wait_with_output().await
        };

        let timeout = if has_terminal() {
            Duration::MAX
        } else {
            timeout
        };
        let output = match tokio::time::timeout(timeout, running).await {
            Ok(output) => output.context(UNSTARTED),
            Err(_) => Err(anyhow!("did not end within `stall-timeout`")),
        };
        Self::from_output(source, output)
    }

    fn from_output(source: &CredentialCommand, output: Result<Output>) -> Result<Self> {
        let kind = source.kind;
        match output.and_then(|output| value_in(&output, kind)) {
            Ok(value) => Ok(Self { kind, value }),
            Err(problem) => bail!(
                "{} `{}` {problem:#}; sign in, or fix it in the config",
                kind.config_key(),
                source.command.program.display()
            ),
        }
    }
}

/// A command that prompts does so on either of these.
fn has_terminal() -> bool {
    io::stdin().is_terminal() || io::stderr().is_terminal()
}

fn process(source: &CredentialCommand) -> Command {
    // Piped input is a prompt or a transcript, and not the command's to read.
    let input = if io::stdin().is_terminal() {
        Stdio::inherit()
    } else {
        Stdio::null()
    };

    // Unlike a tool, it keeps the environment, where `ANTHROPIC_PROFILE` may say which key is meant.
    let mut process = Command::new(&source.command.program);
    platform::remove_withheld(&mut process);
    process
        .args(&source.command.arguments)
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(Stdio::inherit());
    process
}

/// The output is never quoted in an error.
fn value_in(output: &Output, kind: CredentialKind) -> Result<String> {
    let status = platform::exit_code(output.status);
    ensure!(output.status.success(), "ended with status {status}");

    let (printed, ..) = encoding_rs::UTF_8.decode(&output.stdout);
    let mut value = printed.lines().next().unwrap_or_default().trim();
    ensure!(!value.is_empty(), "printed no {kind}");

    if kind == CredentialKind::Token {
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
