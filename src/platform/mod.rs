//! Everything that differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::ffi::OsStr;
use std::process::Command;

pub use native::*;

/// What the operating system asks of us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// Ctrl+C on a terminal that is not in raw mode.
    Interrupt,
    Terminate,
    Suspend,
}

/// The one way to start a child process: without the API's credentials.
pub fn child(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for name in [
        "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ] {
        command.env_remove(name);
    }
    // People keep the same key under names of their own.
    let keys: Vec<_> =
        ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"].into_iter().filter_map(|name| std::env::var(name).ok()).collect();
    for (name, value) in std::env::vars_os() {
        if keys.iter().any(|key| key.len() >= 12 && value.to_string_lossy().contains(key.as_str())) {
            command.env_remove(name);
        }
    }
    command
}
