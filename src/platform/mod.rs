//! Everything that differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};
use std::path::Path;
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
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_CUSTOM_HEADERS",
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_OAUTH_TOKEN",
    ] {
        command.env_remove(name);
    }
    // People keep the same key under names of their own.
    let keys: Vec<_> = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .collect();
    for (name, value) in std::env::vars_os() {
        if keys
            .iter()
            .any(|key| key.len() >= 12 && value.to_string_lossy().contains(key.as_str()))
        {
            command.env_remove(name);
        }
    }
    command
}

/// Never replaces a file, and leaves none behind if it fails. Returns the size.
pub fn write_new(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    let mut out = BufWriter::new(private_file().write(true).create_new(true).open(path)?);
    let written = write(&mut out)
        .and_then(|()| out.flush())
        .and_then(|()| out.get_ref().metadata());
    written
        .map(|metadata| metadata.len())
        .inspect_err(|_| drop(std::fs::remove_file(path)))
}
