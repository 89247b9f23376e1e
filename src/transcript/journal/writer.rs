//! Appending to a journal: private, locked, and never a reason for the chat to stop.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::backup::Backup;
use super::record::{self, Line, Record};
use super::syncer::Syncer;
use crate::json;
use crate::model::Facts;
use crate::model::secrets::Secrets;
use crate::platform::{self, LockedFile};

/// The file of a conversation that is being written.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    /// Absent until there is something to keep, and while the file is being written anew.
    file: Option<LockedFile>,
    /// How long the file is, unless something else has changed it.
    len: u64,
    /// Lines that have not reached the file. They stay here while the disk is full.
    unwritten: Vec<u8>,
    has_conversation: bool,
    has_draft: bool,
    has_draft_files: bool,
    protection: Protection,
    /// A second file that gets all that is written.
    copy: Option<PathBuf>,
    is_sync_due: bool,
    syncer: Syncer,
}

/// What happens if the file is deleted or replaced while it is being written.
#[derive(Debug)]
enum Protection {
    /// Nobody looks.
    Off,
    Backup(Backup),
    /// The backup could not be kept, so the loss can only be reported.
    Failed,
}

impl Journal {
    /// A new journal in `folder`, whose file appears once there is something to keep.
    pub fn in_folder(folder: &Path, prefix: &str) -> Self {
        let mut journal = Self::at(folder.join(new_name(prefix)));
        journal.append_header();
        journal
    }

    /// A new journal at `path`, where there must be no file or an empty one.
    pub fn create(path: PathBuf) -> io::Result<Self> {
        let file = LockedFile::open(platform::private_file().append(true).create(true), &path)?;
        let metadata = file.metadata()?;
        if metadata.len() > 0 {
            let problem = "it exists, and is never overwritten";
            return Err(io::Error::new(ErrorKind::AlreadyExists, problem));
        }
        if metadata.is_file() {
            platform::make_private(&file)?;
        }

        let mut journal = Self::at(path);
        journal.file = Some(file);
        journal.has_conversation = true;
        journal.append_header();
        Ok(journal)
    }

    /// Takes over an existing journal. Fails with `WouldBlock` if another process is writing it.
    pub fn reopen(path: PathBuf) -> io::Result<Self> {
        let file = LockedFile::open(&mut for_appending(), &path)?;
        let len = file.metadata()?.len();
        let mut last_byte = [b'\n'];
        platform::read_at(&file, &mut last_byte, len.saturating_sub(1))?;

        let mut journal = Self::at(path);
        journal.file = Some(file);
        journal.len = len;
        journal.has_conversation = true;

        // A torn line is closed off, so that it cannot swallow the next record.
        if last_byte != [b'\n'] {
            journal.unwritten.push(b'\n');
        }
        Ok(journal)
    }

    /// Notes that a reopened file holds only a draft, and so is to be removed if that is cleared.
    pub(in crate::transcript) fn note_only_a_draft(&mut self, facts: &Facts) {
        self.has_conversation = false;
        self.has_draft = !facts.draft.is_empty();
        self.has_draft_files = !facts.draft_files.is_empty();
    }

    fn at(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            len: 0,
            unwritten: Vec::new(),
            has_conversation: false,
            has_draft: false,
            has_draft_files: false,
            protection: Protection::Off,
            copy: None,
            is_sync_due: false,
            syncer: Syncer::default(),
        }
    }

    /// From now on, a file that is deleted or replaced is written anew by the next flush.
    pub fn with_backup(mut self) -> Self {
        let backup = match &self.file {
            Some(file) => Backup::of(file),
            None => Backup::new(),
        };
        self.protection = backup.map_or(Protection::Failed, Protection::Backup);
        self
    }

    /// Has a new journal also written to a file of the same name in `folder`.
    pub fn with_copy_in(mut self, folder: &Path) -> Self {
        self.copy = self.path.file_name().map(|name| folder.join(name));
        self
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there is a file with something worth keeping in it.
    pub fn exists(&self) -> bool {
        self.file.is_some() && self.is_worth_keeping()
    }

    fn is_worth_keeping(&self) -> bool {
        self.has_conversation || self.has_draft || self.has_draft_files
    }

    fn append_header(&mut self) {
        let folder = std::env::current_dir().ok();
        let project = folder.as_deref().and_then(Path::to_str).map(record::text);
        let line = Line {
            t: Some(SystemTime::now().into()),
            counsel: Record::Journal {
                version: record::VERSION,
                project,
            },
        };
        self.append_encoded(&line.counsel, &json::encode(&line));
    }

    /// `line` is the JSON of the line that holds `record`. This masks nothing: that is for the `EventSink`.
    pub(super) fn append_encoded(&mut self, record: &Record, line: &str) {
        match record {
            Record::Input { .. } | Record::Request { .. } => self.has_conversation = true,
            Record::Draft { text } => self.has_draft = !text.is_empty(),
            Record::DraftFiles { keep, add } => self.has_draft_files = *keep > 0 || !add.is_empty(),
            _ => {}
        }

        self.unwritten.extend(json::one_line(line).as_bytes());
        self.unwritten.push(b'\n');
    }

    /// The first line is made before any credential is known.
    pub(super) fn mask_before_creation(&mut self, secrets: &Secrets) {
        if self.len == 0 {
            let lines = String::from_utf8_lossy(&self.unwritten);
            self.unwritten = secrets.mask_json(&lines).as_bytes().to_vec();
        }
    }

    /// Has the next flush start to sync the file, which it does not wait for.
    pub fn sync_soon(&mut self) {
        self.is_sync_due = true;
    }

    /// Writes what is left, and waits until the disk has it.
    pub fn sync(&mut self) -> io::Result<()> {
        self.is_sync_due |= !self.unwritten.is_empty();
        self.flush()?;
        self.syncer.wait()
    }

    /// Writes what it can. After an error the rest waits for the next call, so nothing is lost or doubled.
    pub fn flush(&mut self) -> io::Result<()> {
        if self.len == 0 && !self.is_worth_keeping() {
            return Ok(());
        }

        if !self.is_in_place() {
            self.put_in_place()?;
        }
        self.write_unwritten()?;

        if let Some(file) = &self.file
            && std::mem::take(&mut self.is_sync_due)
        {
            self.syncer.start(file, folder_of(&self.path))?;
        }
        self.syncer.check()
    }

    /// Whether the path names our file, and that holds just what we wrote.
    fn is_in_place(&self) -> bool {
        let Some(file) = &self.file else {
            return false;
        };
        if matches!(self.protection, Protection::Off) {
            return true;
        }

        let Ok(named) = self.path.metadata() else {
            return false;
        };
        let Ok(open) = file.metadata() else {
            return false;
        };
        platform::file_identity(&named) == platform::file_identity(&open) && open.len() == self.len
    }

    /// Creates the file, with all that has been written so far.
    fn put_in_place(&mut self) -> io::Result<()> {
        self.file = None;
        platform::create_private_folder(folder_of(&self.path))?;

        let file = match &self.protection {
            Protection::Backup(backup) => {
                self.is_sync_due |= self.len > 0;
                restore(backup, &mut self.path)?
            }
            Protection::Off | Protection::Failed if self.len == 0 => {
                LockedFile::open(for_appending().create_new(true), &self.path)?
            }
            Protection::Off | Protection::Failed => {
                let problem = "the journal was deleted or replaced, and there is no copy of it";
                return Err(io::Error::other(problem));
            }
        };
        self.file = Some(file);
        Ok(())
    }

    fn write_unwritten(&mut self) -> io::Result<()> {
        let Some(mut file) = self.file.as_deref() else {
            return Ok(());
        };

        while !self.unwritten.is_empty() {
            let count = file.write(&self.unwritten)?;
            if count == 0 {
                return Err(ErrorKind::WriteZero.into());
            }

            let written = self.unwritten.drain(..count);
            if let Protection::Backup(backup) = &mut self.protection
                && backup.append(written.as_slice()).is_err()
            {
                self.protection = Protection::Failed;
            }
            // The journal itself is whole, so a copy that fails is only given up.
            if let Some(copy) = &self.copy
                && append_to(copy, written.as_slice()).is_err()
            {
                self.copy = None;
            }
            self.len += count as u64;
        }
        Ok(())
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if !self.is_worth_keeping() && self.is_in_place() {
            // It was made for a draft, which has since been cleared.
            let _ = std::fs::remove_file(&self.path);
        } else if !self.unwritten.is_empty() {
            let _ = self.flush();
        }
    }
}

/// Writes the journal anew at `path`. If another file has taken that, it is left alone, and `path` changes.
fn restore(backup: &Backup, path: &mut PathBuf) -> io::Result<LockedFile> {
    let file = match open_if_start_of(backup, path) {
        Some(file) => file,
        None => {
            let beside = path.with_file_name(new_name(prefix_of(path)));
            let file = LockedFile::open(for_appending().create_new(true), &beside)?;
            *path = beside;
            file
        }
    };
    backup.complete(&file)?;
    Ok(file)
}

/// Opens or creates the file at `path`, unless it holds something that `backup` does not.
fn open_if_start_of(backup: &Backup, path: &Path) -> Option<LockedFile> {
    let file = LockedFile::open(for_appending().create(true), path).ok()?;
    if !file.metadata().ok()?.is_file() || !backup.starts_with(&file).ok()? {
        return None;
    }

    platform::make_private(&file).ok();
    Some(file)
}

fn for_appending() -> OpenOptions {
    let mut options = platform::private_file();
    options.read(true).append(true);
    options
}

fn append_to(path: &Path, bytes: &[u8]) -> io::Result<()> {
    for_appending().create(true).open(path)?.write_all(bytes)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

fn new_name(prefix: &str) -> String {
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    format!("{prefix}{time}-{:08x}.jsonl", fastrand::u32(..))
}

/// What comes before the time in a journal's name.
fn prefix_of(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    let parts = name.and_then(|name| name.split_once(|c: char| c.is_ascii_digit()));
    parts.map_or("", |(prefix, _)| prefix)
}
