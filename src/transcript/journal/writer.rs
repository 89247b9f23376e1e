//! Appending to a journal: private, locked, and never a reason for the chat to stop.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::record::{self, Line, Record};
use crate::model::json;
use crate::platform;

#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: Option<File>,
    /// Lines that have not reached the file. They stay here while the disk is full.
    unwritten: Vec<u8>,
    /// A journal with no request in it is not worth a file.
    worth_keeping: bool,
}

impl Journal {
    /// A new journal in `folder`, whose file appears once there is something to keep.
    pub fn in_folder(folder: &Path, prefix: &str) -> Self {
        let name = format!(
            "{prefix}{}-{:08x}.jsonl",
            jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"),
            fastrand::u32(..)
        );
        Self::unborn(folder.join(name))
    }

    /// A new journal at `path`, where there must be no file or an empty one.
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let file = platform::private_file()
            .append(true)
            .create(true)
            .open(&path)?;
        lock(&file)?;
        match file.metadata()? {
            metadata if metadata.len() > 0 => {
                return Err(io::Error::new(
                    io::ErrorKind::AlreadyExists,
                    "it exists, and is never overwritten",
                ));
            }
            metadata if metadata.is_file() => platform::make_private(&file)?,
            _ => {}
        }
        let mut journal = Self::unborn(path);
        (journal.file, journal.worth_keeping) = (Some(file), true);
        Ok(journal)
    }

    fn unborn(path: PathBuf) -> Self {
        let mut journal = Self {
            path,
            file: None,
            unwritten: Vec::new(),
            worth_keeping: false,
        };
        let folder = std::env::current_dir().ok();
        let project = folder.as_deref().and_then(Path::to_str).map(record::text);
        journal.append(&Line {
            t: Some(SystemTime::now().into()),
            counsel: Record::Journal {
                version: record::VERSION,
                project,
            },
        });
        journal
    }

    /// Takes over an existing journal. Fails with `WouldBlock` if another process is writing it.
    pub fn reopen(path: PathBuf) -> io::Result<Self> {
        let file = File::options().read(true).append(true).open(&path)?;
        lock(&file)?;
        let mut last = [b'\n'];
        platform::read_at(&file, &mut last, file.metadata()?.len().saturating_sub(1))?;
        // A torn line is closed off, so that it cannot swallow the next record.
        let unwritten = if last == *b"\n" {
            Vec::new()
        } else {
            vec![b'\n']
        };
        Ok(Self {
            path,
            file: Some(file),
            unwritten,
            worth_keeping: true,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    pub fn append(&mut self, line: &Line) {
        self.worth_keeping |= matches!(line.counsel, Record::Input { .. } | Record::Request { .. });
        self.unwritten
            .extend_from_slice(json::one_line(&json::encode(line)).as_bytes());
        self.unwritten.push(b'\n');
    }

    /// Writes what it can. After an error the rest waits for the next call, so nothing is lost or doubled.
    pub fn flush(&mut self) -> io::Result<()> {
        if !self.worth_keeping || self.unwritten.is_empty() {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                platform::create_private_folder(self.path.parent().unwrap_or(Path::new(".")))?;
                let file = platform::private_file()
                    .append(true)
                    .create_new(true)
                    .open(&self.path)?;
                lock(&file)?;
                self.file.insert(file)
            }
        };
        while !self.unwritten.is_empty() {
            match file.write(&self.unwritten)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                count => drop(self.unwritten.drain(..count)),
            }
        }
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let _ = self.flush();
    }
}

fn lock(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::new(
            io::ErrorKind::WouldBlock,
            "another counsel has it open",
        )),
        // Some network file systems have no locks, and refusing to save there would lose more.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(()),
    }
}
