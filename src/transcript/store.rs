//! The files behind a conversation, from which bodies are read on demand.
//!
//! Files are read, never mapped: truncating a mapped file would kill the process.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::model::{Bodies, SourceId, Span, json};
use crate::platform;

#[derive(Clone, Debug)]
pub(super) enum Source {
    Open(Arc<File>),
    /// Opened for each read, because a session can have more sub-agents than a process has descriptors.
    Named(PathBuf),
}

#[derive(Clone, Debug, Default)]
pub struct Store(Arc<Mutex<Vec<Source>>>);

impl Store {
    pub(super) fn add(&self, source: Source) -> SourceId {
        let mut sources = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        sources.push(source);
        SourceId(sources.len() as u32 - 1)
    }

    /// Up to `len` bytes; fewer only at the end of the file.
    fn bytes(
        &self,
        source: SourceId,
        offset: u64,
        len: usize,
        buffer: &mut Vec<u8>,
    ) -> io::Result<()> {
        let source = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(source.0 as usize)
            .cloned();
        let file = match source.ok_or(io::ErrorKind::NotFound)? {
            Source::Open(file) => file,
            Source::Named(path) => File::open(path)?.into(),
        };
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

fn decode(bytes: &[u8]) -> io::Result<String> {
    let text = simdutf8::basic::from_utf8(bytes).map_err(|_| changed())?;
    Ok(json::fix_surrogates(text).into_owned())
}

impl Bodies for Store {
    fn read(&self, span: Span) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.bytes(span.source, span.offset, span.len as usize, &mut bytes)?;
        decode(bytes.get(..span.len as usize).ok_or_else(changed)?)
    }
}

pub struct Sequential<'a> {
    store: &'a Store,
    window: RefCell<(SourceId, u64, Vec<u8>)>,
}

impl Sequential<'_> {
    pub fn with_bytes<T>(&self, span: Span, use_bytes: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
        const READ_AHEAD: usize = 128 << 10;
        let (source, start, bytes) = &mut *self.window.borrow_mut();
        let len = span.len as usize;
        if *source != span.source
            || span.offset < *start
            || span.offset + len as u64 > *start + bytes.len() as u64
        {
            // Reading ahead pays only while the reads do come in order.
            let in_order = *source == span.source
                && span.offset.wrapping_sub(*start) < (bytes.len() + READ_AHEAD) as u64;
            (*source, *start) = (span.source, span.offset);
            self.store.bytes(
                span.source,
                span.offset,
                if in_order { len.max(READ_AHEAD) } else { len },
                bytes,
            )?;
        }
        let from = (span.offset - *start) as usize;
        bytes
            .get(from..from + len)
            .map(use_bytes)
            .ok_or_else(changed)
    }
}

impl Bodies for Sequential<'_> {
    fn read(&self, span: Span) -> io::Result<String> {
        self.with_bytes(span, decode)?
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
            source: store.add(Source::Open(file.clone())),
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
