//! Windows. `unix.rs` says what each function is for.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use tokio::signal::windows::{self as signal, CtrlC, CtrlClose};

use super::{FileIdentity, Interruption, Suspend};

pub const DEFAULT_EDITOR: &str = "notepad";

pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let mut written = 0;
    while written < bytes.len() {
        written += file.seek_write(&bytes[written..], offset + written as u64)?;
    }
    Ok(())
}

pub fn file_identity(metadata: &Metadata) -> FileIdentity {
    FileIdentity {
        device: 0,
        number: metadata.creation_time(),
    }
}

/// Their identities cannot tell, since two files may have been created at the same time.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.canonicalize(), other.canonicalize()) {
        (Ok(one), Ok(other)) => one == other,
        _ => false,
    }
}

pub fn last_change(metadata: &Metadata) -> i128 {
    metadata.creation_time().into()
}

pub fn survive_file_size_limit() {}

pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Files under the user's profile are private to the user already.
pub fn private_file() -> OpenOptions {
    OpenOptions::new()
}

pub fn make_private(_: &File) -> io::Result<()> {
    Ok(())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

/// NTFS logs changes to folders by itself.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// A lock here would shut out readers too, so the file is opened to be shared with all but writers.
pub fn open_locked(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
    const FILE_SHARE_READ: u32 = 1;
    const FILE_SHARE_DELETE: u32 = 4;
    const ERROR_SHARING_VIOLATION: i32 = 32;

    let options = options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
    match options.open(path) {
        Ok(file) => Ok(Some(file)),
        Err(error) if error.raw_os_error() == Some(ERROR_SHARING_VIOLATION) => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn detach(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub fn terminate(process: u32) {
    kill_group(process);
}

pub fn kill_group(leader: u32) {
    let mut command = super::child("taskkill");
    let _ = command
        .args(["/F", "/T", "/PID", &leader.to_string()])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
}

pub fn terminate_group(leader: u32) {
    kill_group(leader);
}

pub fn adopt_orphans() {}

pub fn wait_among_orphans(mut child: Child) -> i32 {
    child.wait().map_or(1, exit_code)
}

pub fn kill_orphans() {}

pub fn hide_own_environment() {}

/// Windows has no job control.
pub fn suspend() {}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

pub fn clipboard_needs_owner() -> bool {
    false
}

/// The console events that ask this process to stop.
pub struct Interruptions {
    ctrl_c: CtrlC,
    close: CtrlClose,
}

impl Interruptions {
    pub fn listen(_: Suspend) -> io::Result<Self> {
        Ok(Self {
            ctrl_c: signal::ctrl_c()?,
            close: signal::ctrl_close()?,
        })
    }

    pub async fn next(&mut self) -> Interruption {
        tokio::select! {
            _ = self.ctrl_c.recv() => Interruption::Interrupt,
            _ = self.close.recv() => Interruption::Terminate,
        }
    }
}
