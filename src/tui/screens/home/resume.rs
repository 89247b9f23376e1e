//! Handing a conversation back to Claude Code. Its id and its folder come from a log, and are only text.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::analysis::conversations::ConversationSummary;
use crate::api::endpoint::{Endpoint, environment_secrets, is_loopback, parse_base, variable};
use crate::platform;
use crate::transcript::read::discover;
use crate::tui::component::Request;

const PROGRAM_NAMES: &[&str] = if cfg!(windows) {
    &["claude.exe", "claude.cmd"]
} else {
    &["claude"]
};
/// The API's variables that end so choose a server or a model, and are no credentials.
const SETTING_ENDINGS: [&str; 4] = ["_URL", "_MODEL", "_ID", "_REGION"];

/// `claude --resume ID` in a conversation's project folder.
pub enum Handover {
    Run(Box<Command>),
    /// It needs a key that counsel does not pass on, so the user is to run this in a shell.
    ByHand(String),
}

impl From<Handover> for Request {
    fn from(handover: Handover) -> Self {
        match handover {
            Handover::Run(command) => Self::Run(command),
            Handover::ByHand(text) => Self::Copy {
                text,
                what: "the command for your shell, since counsel passes no key on",
            },
        }
    }
}

pub fn in_claude_code(summary: &ConversationSummary) -> Result<Handover> {
    // Claude Code finds a session by the name of its log.
    let id = discover::stem(&summary.path);
    ensure!(
        is_session_id(&id) && !discover::is_sub_agent_file(&summary.path),
        "Claude Code cannot resume this log, since it is not named after a session"
    );
    let folder = project_folder(summary)?;

    if needs_our_credentials() {
        let folder = shlex::try_quote(folder)?;
        let command = format!("cd {folder} && claude --resume {id}");
        return Ok(Handover::ByHand(command));
    }

    let mut command = with_settings_and_no_credentials(&find_program()?);
    command.arg("--resume").arg(id).current_dir(folder);
    Ok(Handover::Run(Box::new(command)))
}

/// Nothing that passes can be taken for an option, or mean anything to a shell.
fn is_session_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
}

fn project_folder(summary: &ConversationSummary) -> Result<&str> {
    let folder = summary.project.as_deref();
    let folder = folder.context("its log does not say in which folder it ran")?;

    // On Windows, even looking at a folder on another machine signs in there.
    let is_remote = matches!(folder.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]);
    let is_plain = !is_remote && !folder.contains(char::is_control);
    ensure!(
        is_plain && Path::new(folder).is_absolute() && Path::new(folder).is_dir(),
        "its project folder {folder} is not on this machine; open it, and continue it in counsel"
    );
    Ok(folder)
}

/// Whether the environment names another server and a key for it. Without that key, Claude Code
/// would offer the server a login of its own.
fn needs_our_credentials() -> bool {
    let Some(url) = variable("ANTHROPIC_BASE_URL") else {
        return false;
    };
    let is_local = parse_base(&url, "").is_ok_and(|url| is_loopback(&url));
    environment_secrets().are_in(&url) || (!is_local && Endpoint::has_credential_in_environment())
}

/// A relative entry of `PATH` would be looked up in the project, which may be a stranger's.
fn find_program() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    for folder in std::env::split_paths(&path).filter(|folder| folder.is_absolute()) {
        let mut programs = PROGRAM_NAMES.iter().map(|name| folder.join(name));
        if let Some(program) = programs.find(|program| program.is_file()) {
            return Ok(program);
        }
    }
    anyhow::bail!("`claude` is not on your PATH; open the conversation, and continue it in counsel")
}

/// Without its base URL, Claude Code would send the conversation to a server that the user did not choose.
fn with_settings_and_no_credentials(program: &Path) -> Command {
    let mut command = platform::child(program);
    for (name, value) in std::env::vars_os() {
        let shown_name = name.to_string_lossy();
        let is_setting = platform::is_api_variable(&shown_name)
            && SETTING_ENDINGS.iter().any(|end| shown_name.ends_with(end));
        if is_setting && !environment_secrets().are_in(&value.to_string_lossy()) {
            command.env(name, value);
        }
    }
    command
}
