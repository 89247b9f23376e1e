//! Everything that differs between operating systems.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;
pub mod path_as_bytes;

use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::ops::Deref;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};

pub use native::{
    DEFAULT_EDITOR, Interruptions, adopt_orphans, clipboard_needs_owner, create_private_folder,
    detach, exit_code, file_identity, hide_own_environment, is_same_file, kill_group, kill_orphans,
    last_change, make_private, private_file, read_at, survive_file_size_limit, suspend, symlink,
    sync_folder, terminate, terminate_group, wait_among_orphans, write_all_at,
};

/// A shorter value of a key's variable is a placeholder, which other variables may hold by chance.
const MIN_KEY_BYTES: usize = 12;

/// The variables that hold the tokens of MCP servers.
static WITHHELD: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// What the operating system asks of us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interruption {
    /// Ctrl+C on a terminal that is not in raw mode.
    Interrupt,
    Terminate,
    Suspend,
}

/// What becomes of a request to suspend the program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Suspend {
    /// It arrives as an [`Interruption`], for a program that must first restore the terminal.
    Report,
    /// The system suspends the program, which never knows.
    LeaveToSystem,
}

/// Changes when a path comes to name another file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileIdentity {
    device: u64,
    /// The inode, or on Windows the time at which the file was created.
    number: u64,
}

/// For work that fills and frees a few megabytes again and again.
///
/// glibc hands such blocks back to the system each time, until it has seen a larger one freed.
pub fn keep_freed_memory() {
    const LARGER_BLOCK_BYTES: usize = 8 << 20;
    let never_touched = Vec::<u8>::with_capacity(LARGER_BLOCK_BYTES);
    drop(std::hint::black_box(never_touched));
}

/// Whether an environment variable may hold a credential for the API. New names keep appearing, so
/// every `ANTHROPIC_*` counts.
pub fn is_api_variable(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.starts_with("ANTHROPIC_") || name == "CLAUDE_CODE_OAUTH_TOKEN"
}

/// The way to start a child process: without the API's credentials, or a server's.
pub fn child(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);

    let mut keys = Vec::new();
    for (name, value) in std::env::vars_os() {
        let shown_name = name.to_string_lossy();
        if !is_api_variable(&shown_name) {
            continue;
        }

        let is_key = shown_name.ends_with("_KEY") || shown_name.ends_with("_TOKEN");
        if is_key && value.len() >= MIN_KEY_BYTES {
            keys.push(value.to_string_lossy().trim().to_owned());
        }
        command.env_remove(name);
    }

    remove_variables_holding(&mut command, keys.iter().map(String::as_str));
    remove_withheld(&mut command);
    command
}

/// A [`child`] that is this very program, even if an upgrade has replaced its file.
pub fn own_child() -> io::Result<Command> {
    if cfg!(target_os = "linux") {
        return Ok(child("/proc/self/exe"));
    }
    Ok(child(std::env::current_exe()?))
}

/// Keeps a variable from every child from now on, unless one is given it by name.
pub fn withhold(variable: &str) {
    let mut withheld = WITHHELD.lock().unwrap_or_else(PoisonError::into_inner);
    withheld.push(variable.to_owned());
}

/// Takes away the variables that [`withhold`] named, and any that hold the same token.
pub fn remove_withheld(command: &mut Command) {
    let withheld = WITHHELD.lock().unwrap_or_else(PoisonError::into_inner);
    for name in withheld.iter() {
        command.env_remove(name);

        let token = std::env::var(name).unwrap_or_default();
        if token.trim().len() >= MIN_KEY_BYTES {
            remove_variables_holding(command, [token.trim()].into_iter());
        }
    }
}

/// People keep the same key under names of their own.
pub fn remove_variables_holding<'a>(command: &mut Command, keys: impl Iterator<Item = &'a str>) {
    let keys: Vec<_> = keys.filter(|key| !key.is_empty()).collect();
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if keys.iter().any(|key| value.contains(key)) {
            command.env_remove(name);
        }
    }
}

/// A file that no other counsel can open for writing while this is kept. Anyone can read it.
#[derive(Debug)]
pub struct LockedFile {
    file: File,
}

impl LockedFile {
    /// Fails with `WouldBlock` if it is locked already.
    pub fn open(options: &mut OpenOptions, path: &Path) -> io::Result<Self> {
        match native::open_locked(options, path)? {
            Some(file) => Ok(Self { file }),
            None => Err(io::Error::new(
                io::ErrorKind::WouldBlock,
                "another counsel has it open",
            )),
        }
    }
}

impl Deref for LockedFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough: a sync or a new child process may still have the descriptor.
        let _ = self.file.unlock();
    }
}

/// Never replaces a file, and leaves none behind if it fails. Returns the size.
pub fn write_new(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    let file = private_file().write(true).create_new(true).open(path)?;
    let mut out = BufWriter::new(file);

    if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
        let _ = std::fs::remove_file(path);
        return Err(error);
    }
    Ok(out.get_ref().metadata()?.len())
}
