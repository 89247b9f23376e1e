//! The file to which each attempt at a run adds a line. Nothing in it is ever changed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::analysis::comparison::RunRecord;
use crate::json;
use crate::model::secrets::Secrets;
use crate::platform::{self, LockedFile};

/// Not `.jsonl`, or `counsel cost` would take it for a transcript.
pub const LOG: &str = "runs.ndjson";

/// Whether a folder is that of a comparison.
pub fn is_in(folder: &Path) -> bool {
    folder.join(LOG).is_file()
}

/// One line.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Entry {
    /// The keys of the task and the setup. They are empty for a run that a kill left with only its journal.
    pub task: String,
    pub setup: String,
    pub repeat: usize,
    pub run: RunRecord,
}

/// Where a line lies.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    offset: u64,
    len: usize,
}

/// An open log.
#[derive(Debug)]
pub struct Log {
    file: File,
    /// Keeps a second comparison out of the folder.
    _lock: Option<LockedFile>,
}

impl Log {
    /// One that goes with the process.
    pub fn temporary() -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile()?,
            _lock: None,
        })
    }

    pub fn for_reading(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: File::open(path)?,
            _lock: None,
        })
    }

    /// Fails with `WouldBlock` if another process is writing it.
    pub fn for_writing(path: &Path) -> io::Result<Self> {
        let mut options = platform::private_file();
        let lock = LockedFile::open(options.read(true).append(true).create(true), path)?;
        Ok(Self {
            file: lock.try_clone()?,
            _lock: Some(lock),
        })
    }

    /// Reads a log that has just been opened. A line that is torn is passed over.
    pub fn entries(&self) -> io::Result<impl Iterator<Item = io::Result<(Entry, Place)>> + use<>> {
        let lines = BufReader::new(self.file.try_clone()?).split(b'\n');

        let mut end = 0;
        Ok(lines.zip(1..).filter_map(move |(line, number)| {
            let line = match line {
                Ok(line) => line,
                Err(error) => return Some(Err(error)),
            };
            let place = Place {
                offset: end,
                len: line.len(),
            };
            end += line.len() as u64 + 1;

            match serde_json::from_slice(&line) {
                Ok(entry) => Some(Ok((entry, place))),
                // Passing over a run that is whole would have it paid for again.
                Err(error) if str::from_utf8(&line).is_ok_and(json::is_object) => {
                    Some(Err(unreadable(number, &error)))
                }
                Err(_) => None,
            }
        }))
    }

    pub fn read(&self, place: Place) -> io::Result<Entry> {
        let mut line = vec![0; place.len];
        platform::read_at(&self.file, &mut line, place.offset)?;
        Ok(serde_json::from_slice(&line)?)
    }

    pub fn append(&mut self, entry: &Entry, secrets: &Secrets) -> io::Result<Place> {
        let mut offset = self.file.metadata()?.len();
        let mut last_byte = [b'\n'];
        platform::read_at(&self.file, &mut last_byte, offset.saturating_sub(1))?;

        // A torn line is closed off, so that it cannot swallow this one.
        if last_byte != [b'\n'] {
            self.file.write_all(b"\n")?;
            offset += 1;
        }

        let line = format!("{}\n", secrets.mask_json(&json::encode(entry)));
        self.file.write_all(line.as_bytes())?;
        Ok(Place {
            offset,
            len: line.len(),
        })
    }
}

fn unreadable(line: usize, error: &serde_json::Error) -> io::Error {
    io::Error::other(format!(
        "line {line} of its {LOG} cannot be read ({error}); upgrade counsel, or delete that line to have its run made again"
    ))
}
