//! The one rule and the one writer for a file that the user names.
//!
//! Without consent, a file is replaced only if nothing is lost by it: it is empty, or it is an
//! export that counsel wrote there and nobody has changed since.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use flate2::{Crc, CrcWriter};

use super::receipts::Receipts;
use crate::config::Folders;
use crate::platform;
use crate::transcript::is_standard_input;
use crate::transcript::read::sub_agent_files::{self, Layouts};

const BUFFER_BYTES: usize = 64 << 10;

/// Paths that stand for a descriptor of this process, whatever the shell has tied it to.
const DESCRIPTOR_PATHS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Which files a write may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    /// Only an empty file, or an earlier export that is unchanged.
    IfNothingIsLost,
    /// Any but the source. The user gave `--force`, or answered a question.
    Confirmed,
}

/// Why nothing was written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The same write would succeed with [`Overwrite::Confirmed`].
    #[error("{} exists, and is not an unchanged export of counsel's", .0.display())]
    NeedsConfirmation(PathBuf),
    #[error("{} is being read, and is never overwritten; choose another name", .0.display())]
    IsSource(PathBuf),
    #[error("{} is a folder; give the name of a file", .0.display())]
    IsFolder(PathBuf),
    #[error("cannot write {}", .path.display())]
    Io { path: PathBuf, source: io::Error },
}

/// What a destination's path leads to.
enum Target {
    Missing,
    /// A regular file, by its path without links.
    File {
        path: PathBuf,
        metadata: Metadata,
    },
    /// A pipe, a device or a descriptor, which is written to and never replaced.
    Stream,
}

/// A place to write an export or a saved block.
#[derive(Clone, Debug)]
pub struct Destination {
    path: PathBuf,
    /// Files that not even consent lets a write replace.
    sources: Vec<PathBuf>,
    receipts: Receipts,
}

impl Destination {
    pub fn new(path: impl Into<PathBuf>, folders: &Folders) -> Self {
        Self {
            path: path.into(),
            sources: Vec::new(),
            receipts: Receipts::new(folders),
        }
    }

    /// Protects the transcript that the content comes from, with its sub-agents' files.
    /// `session` is its Claude Code session id, if it has one. This lists folders.
    pub fn with_source(mut self, transcript: &Path, session: Option<&str>) -> Self {
        if is_standard_input(transcript) {
            // The shell may have tied it to a file.
            self.sources.push("/dev/stdin".into());
            return self;
        }

        self.sources.push(transcript.into());
        self.sources
            .extend(sub_agent_files::of_log(transcript, session, Layouts::All));
        self
    }

    /// Whether this is a pipe or a device. Writing to one can wait for ever or draw on the
    /// terminal, so a full screen should refuse it.
    pub fn is_stream(&self) -> bool {
        matches!(self.target(Overwrite::Confirmed), Ok(Target::Stream))
    }

    /// Writes what `content` produces, and returns its size. A file appears whole or not at all.
    pub fn write(
        &self,
        overwrite: Overwrite,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<u64, WriteError> {
        match self.target(overwrite)? {
            Target::Missing => self.write_file(&self.path, overwrite, content),
            Target::File { path, .. } => self.write_file(&path, overwrite, content),
            Target::Stream => write_stream(&self.path, content).map_err(|error| self.failed(error)),
        }
    }

    /// Applies the rule to whatever is at the path now.
    fn target(&self, overwrite: Overwrite) -> Result<Target, WriteError> {
        let metadata = match fs::metadata(&self.path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                // A link to nowhere is still someone's link.
                if self.path.is_symlink() {
                    self.require_consent(overwrite)?;
                }
                return Ok(Target::Missing);
            }
            Err(error) => return Err(self.failed(error)),
        };

        if metadata.is_dir() {
            return Err(WriteError::IsFolder(self.path.clone()));
        }
        if metadata.is_file() && self.is_source() {
            return Err(WriteError::IsSource(self.path.clone()));
        }
        if is_disk(&metadata) {
            self.require_consent(overwrite)?;
        }
        if !metadata.is_file() || is_descriptor(&self.path) {
            return Ok(Target::Stream);
        }

        let path = fs::canonicalize(&self.path).map_err(|error| self.failed(error))?;
        if overwrite == Overwrite::IfNothingIsLost && !self.is_expendable(&path, &metadata) {
            return Err(WriteError::NeedsConfirmation(self.path.clone()));
        }
        Ok(Target::File { path, metadata })
    }

    fn require_consent(&self, overwrite: Overwrite) -> Result<(), WriteError> {
        match overwrite {
            Overwrite::Confirmed => Ok(()),
            Overwrite::IfNothingIsLost => Err(WriteError::NeedsConfirmation(self.path.clone())),
        }
    }

    fn is_source(&self) -> bool {
        let mut sources = self.sources.iter();
        sources.any(|source| platform::is_same_file(source, &self.path))
    }

    fn is_expendable(&self, path: &Path, metadata: &Metadata) -> bool {
        // A rename would ignore that someone has protected the file.
        if metadata.permissions().readonly() {
            return false;
        }
        metadata.len() == 0 || self.receipts.matches(path, metadata.len())
    }

    fn write_file(
        &self,
        path: &Path,
        overwrite: Overwrite,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<u64, WriteError> {
        let failed = |error| self.failed(error);

        let folder = path.parent().unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new()
            .prefix(".counsel-")
            .make_in(folder, |draft| {
                platform::private_file()
                    .write(true)
                    .create_new(true)
                    .open(draft)
            })
            .map_err(failed)?;
        let checksum = write_buffered(draft.as_file(), content).map_err(failed)?;
        let size = draft.as_file().metadata().map_err(failed)?.len();

        // A long export leaves time for a file to appear or to be edited.
        if let Target::File { metadata, .. } = self.target(overwrite)? {
            let file = draft.as_file();
            file.set_permissions(metadata.permissions())
                .map_err(failed)?;
            file.sync_all().map_err(failed)?;
        }
        draft.persist(path).map_err(|error| failed(error.error))?;

        // Without its receipt the file only needs consent the next time.
        let _ = self.receipts.keep(path, size, &checksum);
        Ok(size)
    }

    fn failed(&self, source: io::Error) -> WriteError {
        WriteError::Io {
            path: self.path.clone(),
            source,
        }
    }
}

fn write_stream(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u64> {
    // Appending keeps what a file behind `/dev/stdout` already holds.
    let stream = File::options().append(true).open(path)?;
    let checksum = write_buffered(&stream, content)?;
    Ok(checksum.amount().into())
}

/// Returns the checksum of all that was written.
fn write_buffered(
    file: &File,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Crc> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, CrcWriter::new(file));
    content(&mut out)?;
    out.flush()?;

    let mut checksum = Crc::new();
    checksum.combine(out.get_ref().crc());
    Ok(checksum)
}

fn is_descriptor(path: &Path) -> bool {
    DESCRIPTOR_PATHS
        .iter()
        .any(|descriptor| path.starts_with(descriptor))
}

/// Whether this is a block device, which holds data as a file does.
fn is_disk(metadata: &Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::FileTypeExt::is_block_device(&metadata.file_type()),
        _ => !metadata.is_file() && metadata.len() > 0,
    }
}
