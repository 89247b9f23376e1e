//! Linux, macOS and other Unix systems.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Metadata, OpenOptions, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::task::Poll;

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions};
use tokio::signal::unix::{self as signal, SignalKind};

use super::{FileIdentity, Interruption, Suspend};

pub const DEFAULT_EDITOR: &str = "vi";

/// On Windows this moves the file's position, so a plain read after it must seek first.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

pub fn file_identity(metadata: &Metadata) -> FileIdentity {
    FileIdentity {
        device: metadata.dev(),
        number: metadata.ino(),
    }
}

/// Whether two paths lead to one file, which exists.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => file_identity(&one) == file_identity(&other),
        _ => false,
    }
}

/// A number that changes when a file is written to, even if its time is then set back.
pub fn last_change(metadata: &Metadata) -> i128 {
    i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
}

pub fn path_of_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Options that create a file which only its owner can read.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(0o600);
    options
}

pub fn make_private(file: &File) -> io::Result<()> {
    file.set_permissions(std::fs::Permissions::from_mode(0o600))
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Makes the names in a folder survive a power cut.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// `None` if another process holds the lock.
pub fn open_locked(options: &mut OpenOptions, path: &Path) -> io::Result<Option<File>> {
    let file = options.open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Ok(None),
        // Some network file systems have no locks, and refusing to save there would lose more.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(Some(file)),
    }
}

/// Gives the child a session of its own: no terminal, and a process group that can be ended whole.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` is async-signal-safe and touches no memory. The standard library has no stable
    // way to call it, and a new process group alone could still open `/dev/tty`.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// Asks one process to end.
pub fn terminate(process: u32) {
    if let Some(process) = pid(process) {
        let _ = rustix::process::kill_process(process, Signal::TERM);
    }
}

/// Asks a detached process and all that it started to end.
pub fn terminate_group(leader: u32) {
    if let Some(leader) = pid(leader) {
        let _ = rustix::process::kill_process_group(leader, Signal::TERM);
    }
}

/// Ends a detached process and all that it started.
pub fn kill_group(leader: u32) {
    if let Some(leader) = pid(leader) {
        let _ = rustix::process::kill_process_group(leader, Signal::KILL);
    }
}

/// Makes every descendant whose parent ends a child of ours, even one that has left the process
/// group. Only Linux can.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

/// Waits for a child, and meanwhile for any orphan that ends. Returns its status as [`exit_code`] does.
pub fn wait_among_orphans(child: Child) -> i32 {
    loop {
        match rustix::process::wait(WaitOptions::empty()) {
            Ok(Some((ended, status))) if Some(ended) == pid(child.id()) => {
                return exit_code(ExitStatus::from_raw(status.as_raw()));
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return 1,
        }
    }
}

/// Ends the orphans that have been adopted, and those that their end makes orphans.
pub fn kill_orphans() {
    loop {
        let mut killed = own_children();
        killed.retain(|&orphan| rustix::process::kill_process(orphan, Signal::KILL).is_ok());
        if killed.is_empty() {
            return;
        }
        for orphan in killed {
            let _ = rustix::process::waitpid(Some(orphan), WaitOptions::empty());
        }
    }
}

/// There are none on a system with no `/proc`.
fn own_children() -> Vec<Pid> {
    let parent_line = format!("\nPPid:\t{}\n", std::process::id());

    let mut children = Vec::new();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let Ok(id) = entry.file_name().to_string_lossy().parse() else {
            continue;
        };
        let status = std::fs::read(entry.path().join("status")).unwrap_or_default();
        if String::from_utf8_lossy(&status).contains(&parent_line) {
            children.extend(pid(id));
        }
    }
    children
}

/// Keeps children from reading our environment, and the key in it, through `/proc`.
pub fn hide_own_environment() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Stops the process until the shell continues it.
pub fn suspend() {
    let _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
}

/// A child's status as a shell would report it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1)
}

/// Whether a program must stay alive for what it copied to be pasted.
pub fn clipboard_needs_owner() -> bool {
    !cfg!(target_os = "macos")
}

/// With a handler in place, a write past a quota fails like one to a full disk, and does not kill us.
pub fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(Signal::XFSZ.as_raw(), Default::default());
}

/// The signals that ask this process to stop.
pub struct Interruptions {
    listeners: Vec<Listener>,
}

struct Listener {
    signal: signal::Signal,
    meaning: Interruption,
}

impl Interruptions {
    /// A program that has put the terminal in raw mode must also hear of `Suspend`.
    pub fn listen(suspend: Suspend) -> io::Result<Self> {
        let mut wanted = vec![
            (Signal::INT, Interruption::Interrupt),
            (Signal::TERM, Interruption::Terminate),
            (Signal::HUP, Interruption::Terminate),
            (Signal::QUIT, Interruption::Terminate),
        ];
        if suspend == Suspend::Report {
            wanted.push((Signal::TSTP, Interruption::Suspend));
        }

        let mut listeners = Vec::new();
        for (number, meaning) in wanted {
            let signal = signal::signal(SignalKind::from_raw(number.as_raw()))?;
            listeners.push(Listener { signal, meaning });
        }
        Ok(Self { listeners })
    }

    pub async fn next(&mut self) -> Interruption {
        std::future::poll_fn(|context| {
            for listener in &mut self.listeners {
                if listener.signal.poll_recv(context).is_ready() {
                    return Poll::Ready(listener.meaning);
                }
            }
            Poll::Pending
        })
        .await
    }
}
