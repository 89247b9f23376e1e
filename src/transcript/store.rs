//! The files behind a conversation, from which bodies are read on demand.
//!
//! Files are read, never mapped: truncating a mapped file would kill the process.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::json;
use crate::model::secrets::Secrets;
use crate::model::{Bodies, SourceId, Span};
use crate::platform;

const READ_AHEAD: usize = 128 << 10;

/// A file from which bodies are read on demand.
#[derive(Clone, Debug)]
pub(super) enum SourceFile {
    Open(Arc<File>),
    /// Opened for each read, because a session can have more sub-agents than a process has descriptors.
    Named(PathBuf),
}

/// Reads the spans of a conversation. Clones share their files, so a worker thread can hold one.
#[derive(Clone, Debug, Default)]
pub struct Store {
    sources: Arc<Mutex<Vec<SourceFile>>>,
    /// Masked in all that is read.
    concealed: Arc<Secrets>,
}

impl Store {
    pub(super) fn add(&self, source: SourceFile) -> SourceId {
        let mut sources = self.sources();
        sources.push(source);
        SourceId::new(sources.len() - 1)
    }

    fn sources(&self) -> MutexGuard<'_, Vec<SourceFile>> {
        self.sources.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn file(&self, source: SourceId) -> io::Result<Arc<File>> {
        let source = self.sources().get(source.index()).cloned();
        match source.ok_or(io::ErrorKind::NotFound)? {
            SourceFile::Open(file) => Ok(file),
            SourceFile::Named(path) => File::open(path).map(Arc::new),
        }
    }

    /// Up to `len` bytes; fewer only at the end of the file.
    fn bytes(
        &self,
        source: SourceId,
        offset: u64,
        len: usize,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let file = self.file(source)?;
        buffer.resize(len, 0);

        let mut filled = 0;
        while filled < len {
            match platform::read_at(&file, &mut buffer[filled..], offset + filled as u64)? {
                0 => break,
                count => filled += count,
            }
        }

        buffer.truncate(filled);
        Ok(())
    }

    /// A span as it is stored, with nothing masked.
    pub(super) fn raw_bytes(&self, span: Span) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.bytes(span.source, span.offset, span.len as usize, &mut bytes)?;
        if bytes.len() < span.len as usize {
            return Err(changed());
        }
        Ok(bytes)
    }

    /// The same files, read with these credentials masked. Another program's log may hold the user's key.
    pub fn concealing(&self, secrets: Secrets) -> Self {
        Self {
            sources: self.sources.clone(),
            concealed: secrets.into(),
        }
    }

    fn decode(&self, bytes: &[u8]) -> io::Result<String> {
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| changed())?;
        Ok(self.conceal(&json::fix_surrogates(text)).into_owned())
    }

    /// A reader for going through many bodies in file order.
    pub fn sequential(&self) -> Sequential<'_> {
        Sequential {
            store: self,
            window: RefCell::default(),
        }
    }
}

fn changed() -> io::Error {
    io::Error::other("the file changed while it was open; open it again")
}

impl Bodies for Store {
    fn read(&self, span: Span) -> io::Result<String> {
        self.decode(&self.raw_bytes(span)?)
    }

    fn conceal<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.concealed.mask_json(json)
    }
}

/// A reader that reads ahead while it is asked for spans in file order.
pub struct Sequential<'a> {
    store: &'a Store,
    window: RefCell<Window>,
}

/// The bytes that were read last.
#[derive(Default)]
struct Window {
    source: SourceId,
    offset: u64,
    bytes: Vec<u8>,
}

impl Window {
    fn get(&self, span: Span) -> Option<&[u8]> {
        let start = self.distance_to(span)?;
        self.bytes.get(start..start + span.len as usize)
    }

    fn distance_to(&self, span: Span) -> Option<usize> {
        if span.source != self.source {
            return None;
        }
        span.offset.checked_sub(self.offset)?.try_into().ok()
    }

    fn move_to(&mut self, span: Span, store: &Store) -> io::Result<()> {
        let mut len = span.len as usize;

        // Reading ahead pays only while the reads do come in order.
        let reach = self.bytes.len() + READ_AHEAD;
        if self
            .distance_to(span)
            .is_some_and(|distance| distance < reach)
        {
            len = len.max(READ_AHEAD);
        }

        self.source = span.source;
        self.offset = span.offset;
        let outcome = store.bytes(span.source, span.offset, len, &mut self.bytes);
        if outcome.is_err() {
            self.bytes.clear();
        }
        outcome
    }
}

impl Sequential<'_> {
    pub fn with_bytes<T>(&self, span: Span, use_bytes: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        let mut window = self.window.borrow_mut();
        if window.get(span).is_none() {
            window.move_to(span, self.store)?;
        }

        let bytes = window.get(span).ok_or_else(changed)?;
        Ok(use_bytes(bytes))
    }
}

impl Bodies for Sequential<'_> {
    fn read(&self, span: Span) -> io::Result<String> {
        self.with_bytes(span, |bytes| self.store.decode(bytes))?
    }

    fn conceal<'a>(&self, json: &'a str) -> Cow<'a, str> {
        self.store.conceal(json)
    }
}

/// An unlinked file for text that has no usable place in a file of its own.
#[derive(Debug)]
pub(super) struct Spool {
    pub source: SourceId,
    file: Arc<File>,
    len: u64,
}

impl Spool {
    pub fn new(store: &Store) -> io::Result<Self> {
        let file = Arc::new(tempfile::tempfile()?);
        Ok(Self {
            source: store.add(SourceFile::Open(file.clone())),
            file,
            len: 0,
        })
    }

    pub fn keep(&mut self, bytes: &[u8]) -> io::Result<Span> {
        platform::write_all_at(&self.file, bytes, self.len)?;
        let span = Span {
            source: self.source,
            offset: self.len,
            len: bytes.len().try_into().map_err(io::Error::other)?,
        };
        self.len += bytes.len() as u64;
        Ok(span)
    }
}
