//! Cuts one file or pipe into records, a chunk at a time.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::value::RawValue;

use crate::model::sse::MAX_RECORD;
use crate::model::{Block, Change, Notice, SourceId, Span};
use crate::platform;
use crate::transcript::ReadError;
use crate::transcript::formats::{Format, Output, Reader};
use crate::transcript::store::{Source, Spool, Store};

/// Small enough to stay in the processor's cache between reading and parsing.
const CHUNK: usize = 256 << 10;

/// Text in any of the encodings that a byte order mark can announce, as UTF-8.
pub fn decoded<R: Read>(bytes: R) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

enum Bytes {
    /// Read in place. A companion's file is closed whenever its end is reached.
    File {
        file: Option<Arc<File>>,
        path: PathBuf,
    },
    /// Offsets in a pipe or in UTF-16 are of no use later, so the text is copied as it is read.
    Spooled {
        text: Box<dyn Read + Send>,
        spool: Spool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Framing {
    Undecided,
    Lines,
    /// Values that run over many lines, which are read once the whole file is in.
    Pretty,
}

pub enum Growth {
    None,
    Grew,
    Replaced,
}

#[derive(PartialEq)]
struct Stamp {
    identity: (u64, u64),
    len: u64,
    modified: Option<SystemTime>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: platform::file_identity(metadata),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }
}

pub struct Feed {
    pub reader: Reader,
    source: SourceId,
    bytes: Bytes,
    /// The file as it was last seen, if it is a regular one.
    watched: Option<(PathBuf, Stamp)>,
    buffer: Vec<u8>,
    filled: usize,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
    /// The offset and line number of the start of the buffer.
    offset: u64,
    line: u32,
    framing: Framing,
    /// The bytes just before `offset`, to tell a file that grew from one that was written anew.
    last_bytes: Vec<u8>,
    skips_line: bool,
    reported_torn: bool,
}

impl Feed {
    pub fn open(path: &Path, store: &Store, is_companion: bool) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Err(io::Error::other("it is a folder; give a file in it"));
        }
        if !metadata.is_file() {
            return Self::pipe(file, store);
        }
        let mut start = [0; 3];
        let count = platform::read_at(&file, &mut start, 0)?;
        let mut feed = match encoding_rs::Encoding::for_bom(&start[..count]) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => Self::pipe(file, store)?,
            mark => {
                let file = Arc::new(file);
                let source = store.add(if is_companion {
                    Source::Named(path.into())
                } else {
                    Source::Open(file.clone())
                });
                let offset = mark.map_or(0, |(_, len)| len as u64);
                Self {
                    offset,
                    ..Self::new(
                        source,
                        Bytes::File {
                            file: Some(file),
                            path: path.into(),
                        },
                    )
                }
            }
        };
        feed.watched = Some((path.into(), (&metadata).into()));
        feed.reader.is_companion = is_companion;
        Ok(feed)
    }

    pub fn pipe(bytes: impl Read + Send + 'static, store: &Store) -> io::Result<Self> {
        let spool = Spool::new(store)?;
        Ok(Self::new(
            spool.source,
            Bytes::Spooled {
                text: Box::new(decoded(bytes)),
                spool,
            },
        ))
    }

    fn new(source: SourceId, bytes: Bytes) -> Self {
        Self {
            reader: Reader::default(),
            source,
            bytes,
            watched: None,
            buffer: Vec::new(),
            filled: 0,
            searched: 0,
            offset: 0,
            line: 1,
            framing: Framing::Undecided,
            last_bytes: Vec::new(),
            skips_line: false,
            reported_torn: false,
        }
    }

    /// Gives the descriptor back until there is something to read.
    pub fn closed(mut self) -> Self {
        self.close();
        self
    }

    fn close(&mut self) {
        if let (Bytes::File { file, .. }, true) = (&mut self.bytes, self.reader.is_companion) {
            *file = None;
        }
    }

    /// Bytes read so far, and the size of the file if it has one.
    pub fn progress(&self) -> (u64, Option<u64>) {
        (
            self.offset,
            self.watched.as_ref().map(|(_, stamp)| stamp.len),
        )
    }

    /// Whether more records can be appended to the file as it is.
    pub fn is_plain_lines(&self) -> bool {
        matches!(self.bytes, Bytes::File { .. }) && self.framing != Framing::Pretty
    }

    /// Reads one chunk. Returns false at the end of the input.
    pub fn step(&mut self, out: &mut Output) -> Result<bool, ReadError> {
        let has_more = self.fill()? > 0;
        if has_more && std::mem::take(&mut self.reported_torn) {
            out.sink.emit(None, Change::Healed);
        }
        if self.framing == Framing::Undecided {
            self.framing = self.choose_framing(has_more);
        }
        match self.framing {
            Framing::Lines => self.take_lines(out)?,
            _ if self.filled > MAX_RECORD => return Err(ReadError::TooLarge),
            Framing::Pretty if !has_more => self.take_documents(out)?,
            _ => {}
        }
        if !has_more {
            self.finish(out)?;
        }
        Ok(has_more)
    }

    fn fill(&mut self) -> io::Result<usize> {
        let position = self.offset + self.filled as u64;
        let left = self.watched.as_ref().map_or(CHUNK, |(_, stamp)| {
            stamp.len.saturating_sub(position) as usize
        });
        let end = self.filled + left.clamp(4096, CHUNK);
        if self.buffer.len() < end {
            // Doubling would overshoot the limit by as much again.
            self.buffer
                .reserve_exact((end * 3 / 2).min(MAX_RECORD + CHUNK).max(end) - self.buffer.len());
            self.buffer.resize(end, 0);
        }
        let space = &mut self.buffer[self.filled..end];
        let count = match &mut self.bytes {
            Bytes::File {
                file: Some(file), ..
            } => platform::read_at(file, space, position)?,
            Bytes::File { file, path } => {
                platform::read_at(file.insert(File::open(path)?.into()), space, position)?
            }
            Bytes::Spooled { text, spool } => {
                let count = text.read(space)?;
                spool.keep(&space[..count])?;
                count
            }
        };
        self.filled += count;
        Ok(count)
    }

    /// A first value that goes on past its line without a fault means a pretty-printed file.
    fn choose_framing(&mut self, has_more: bool) -> Framing {
        let start = self.buffer[..self.filled].trim_ascii_start();
        let fresh = &self.buffer[self.searched.max(self.filled - start.len())..self.filled];
        if has_more && memchr::memchr(b'\n', fresh).is_none() {
            self.searched = self.filled;
            return if self.filled > MAX_RECORD {
                Framing::Lines
            } else {
                Framing::Undecided
            };
        }
        self.searched = 0;
        let first_line = memchr::memchr(b'\n', start).unwrap_or(start.len());
        let mut values =
            serde_json::Deserializer::from_slice(start).into_iter::<serde::de::IgnoredAny>();
        match values.next() {
            _ if !matches!(start.first(), Some(b'{' | b'[')) => Framing::Lines,
            Some(Ok(_)) if values.byte_offset() > first_line => Framing::Pretty,
            Some(Err(error))
                if error.is_eof()
                    && start[first_line..]
                        .iter()
                        .any(|byte| !byte.is_ascii_whitespace()) =>
            {
                Framing::Pretty
            }
            // Read as a document, a broken one gets the place of its fault and not one complaint for each line.
            Some(Err(_))
                if start[..first_line].trim_ascii().len() == 1
                    && start[first_line..].starts_with(b"\n ") =>
            {
                Framing::Pretty
            }
            Some(Err(error)) if error.is_eof() && has_more => Framing::Undecided,
            _ => Framing::Lines,
        }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span {
            source: self.source,
            offset: self.offset + start as u64,
            len: (end - start) as u32,
        }
    }

    fn take_lines(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &self.buffer[self.searched..self.filled])
            .map(|end| end + self.searched)
        {
            if !std::mem::take(&mut self.skips_line) {
                self.reader.read(
                    &self.buffer[start..end],
                    self.span(start, end),
                    self.line,
                    &[],
                    out,
                )?;
            }
            (start, self.line) = (end + 1, self.line.saturating_add(1));
        }
        if self.filled - start > MAX_RECORD && !self.skips_line {
            self.reader.format().ok_or(ReadError::TooLarge)?;
            self.reader.damage(
                self.line,
                "is longer than the limit of 128 MB, and was left out",
                out,
            )?;
            self.skips_line = true;
        }
        self.consume(if self.skips_line { self.filled } else { start });
        Ok(())
    }

    fn consume(&mut self, count: usize) {
        if count > 0 {
            self.last_bytes = self.buffer[count.saturating_sub(256)..count].to_vec();
            self.buffer.copy_within(count..self.filled, 0);
            (self.offset, self.filled) = (self.offset + count as u64, self.filled - count);
            if self.buffer.len() > self.filled + 4 * CHUNK {
                self.buffer = self.buffer[..self.filled].to_vec();
            }
        }
        self.searched = self.filled;
    }

    fn take_documents(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let text = &self.buffer[..self.filled];
        let (mut values, mut counted) = (
            serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>(),
            0,
        );
        while let Some(value) = values.next() {
            match value {
                Ok(value) => {
                    let (start, end) = (
                        values.byte_offset() - value.get().len(),
                        values.byte_offset(),
                    );
                    self.line += memchr::memchr_iter(b'\n', &text[counted..start]).count() as u32;
                    counted = start;
                    let breaks: Vec<_> = memchr::memchr_iter(b'\n', &text[start..end]).collect();
                    self.reader.read(
                        &text[start..end],
                        self.span(start, end),
                        self.line,
                        &breaks,
                        out,
                    )?;
                }
                Err(error) if self.reader.format().is_none() => {
                    return Err(ReadError::broken(&error, 1));
                }
                Err(error) => self.reader.damage(
                    error.line() as u32,
                    "is not valid JSON, and the rest was left out",
                    out,
                )?,
            }
        }
        self.consume(self.filled);
        Ok(())
    }

    /// Deals with a last line that has no line break: it is either whole, or still being written.
    fn finish(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let rest = self.buffer[..self.filled].trim_ascii();
        let parsed = serde_json::from_slice::<serde::de::IgnoredAny>(
            rest.strip_prefix(b"data:").unwrap_or(rest),
        );
        let is_torn = match (parsed, self.reader.format()) {
            (Ok(_), _) | (_, None) => false,
            (Err(error), Some(Format::Sse)) => error.is_eof() || !rest.starts_with(b"{"),
            (Err(error), Some(_)) => error.is_eof(),
        };
        if !rest.is_empty() && !is_torn {
            self.reader.read(
                &self.buffer[..self.filled],
                self.span(0, self.filled),
                self.line,
                &[],
                out,
            )?;
            self.consume(self.filled);
        } else if !rest.is_empty() && !std::mem::replace(&mut self.reported_torn, true) {
            let text = format!(
                "line {} is unfinished: the file ends in the middle of it",
                self.line
            );
            self.reader
                .notice(Block::notice(Notice::Torn, &text, self.line), out);
        }
        self.buffer = self.buffer[..self.filled].to_vec();
        self.close();
        self.reader.pause(out)
    }

    /// Looks at the file again, after its end was reached.
    pub fn growth(&mut self) -> Growth {
        let is_plain_lines = self.is_plain_lines();
        let Some((path, seen)) = &mut self.watched else {
            return Growth::None;
        };
        let Some(now) = path
            .metadata()
            .ok()
            .map(|metadata| Stamp::from(&metadata))
            .filter(|now| now != seen)
        else {
            return Growth::None;
        };
        let mut there = vec![0; self.last_bytes.len()];
        let read = File::open(&*path).and_then(|file| {
            platform::read_at(
                &file,
                &mut there,
                self.offset - self.last_bytes.len() as u64,
            )
        });
        let has_grown = now.identity == seen.identity
            && now.len > seen.len
            && read.is_ok()
            && there == self.last_bytes;
        *seen = now;
        if has_grown && is_plain_lines && self.offset > 0 {
            Growth::Grew
        } else {
            Growth::Replaced
        }
    }
}
