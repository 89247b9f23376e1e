//! Cuts one file or pipe into records, a chunk at a time.

mod ahead;
mod forgetting;
mod har;

use std::io;

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use self::ahead::ReadAhead;
use self::har::Har;
use super::file_reader::{FileReader, RawRecord};
use super::input::{Growth, Input};
use super::{ReadError, count_lines};
use crate::model::sse::MAX_RECORD;
use crate::model::{Change, Notice, Span};
use crate::transcript::formats::{FileContext, Format, Framing, Output};

/// Small enough to stay in the processor's cache between reading and parsing.
const CHUNK: usize = 256 << 10;
const MIN_READ_BYTES: usize = 4096;
/// Enough to tell a file that grew from one that was written anew.
const BYTES_COMPARED: usize = 256;

/// How a file's records are laid out.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Undecided,
    Lines,
    /// Values that run over many lines. Unless they are a HAR, they are read once the whole file is in.
    Pretty,
}

/// Cuts one file or pipe into records, a chunk at a time.
pub struct Feed {
    pub reader: FileReader,
    pub input: Input,
    buffer: Vec<u8>,
    filled: usize,
    /// How much of the buffer is known to hold no line break.
    searched: usize,
    /// The offset and the line number of the start of the buffer.
    offset: u64,
    line: u32,
    layout: Layout,
    /// The bytes just before `offset`.
    last_bytes: Vec<u8>,
    /// The current line is over the limit, and is being left out.
    skips_line: bool,
    has_reported_torn_line: bool,
    /// The lines from `offset` on, while another thread reads them.
    ahead: Option<ReadAhead>,
    /// The last step ended a line, so whatever stopped the other thread has been passed.
    has_advanced_alone: bool,
    /// Where reading stops, whatever the file holds.
    limit: u64,
    /// The reader has lost what it knew of the lines before `offset`.
    has_forgotten: bool,
    har: Option<Har>,
    /// How much the buffer held when it was last searched for the entries of a HAR.
    unfinished_bytes: usize,
}

impl Feed {
    pub fn new(input: Input, file: FileContext) -> Self {
        Self {
            reader: FileReader::new(file),
            offset: input.start,
            input,
            buffer: Vec::new(),
            filled: 0,
            searched: 0,
            line: 1,
            layout: Layout::Undecided,
            last_bytes: Vec::new(),
            skips_line: false,
            has_reported_torn_line: false,
            ahead: None,
            has_advanced_alone: false,
            limit: u64::MAX,
            has_forgotten: false,
            har: None,
            unfinished_bytes: 0,
        }
    }

    /// Begins at a line in the middle of the file.
    pub fn skip_to(&mut self, offset: u64, line: u32) {
        self.offset = offset;
        self.line = line;
        self.layout = Layout::Lines;
    }

    pub fn bytes_read(&self) -> u64 {
        self.offset - self.har.as_ref().map_or(0, |har| har.unread_bytes)
    }

    /// Whether more records can be appended to the file as it is.
    pub fn is_plain_lines(&self) -> bool {
        self.input.is_read_in_place()
            && self.layout != Layout::Pretty
            && self.reader.framing() != Some(Framing::Document)
    }

    /// Reads one chunk. Returns false at the end of the input.
    pub fn step(&mut self, out: &mut Output) -> Result<bool, ReadError> {
        if let Some(har) = self.har.take_if(|har| har.is_listed()) {
            return self.read_har_entries(har, out);
        }
        if std::mem::take(&mut self.has_forgotten) {
            self.recall()?;
        }
        if std::mem::take(&mut self.has_advanced_alone) && out.needs_everything() {
            self.start_reading_ahead();
        }
        if self.step_with_help(out)? {
            return Ok(true);
        }

        let offset = self.offset;
        let has_more = self.step_alone(out)?;
        self.has_advanced_alone = has_more && self.offset > offset;
        Ok(has_more)
    }

    fn is_log_in_place(&self) -> bool {
        self.reader.format() == Some(Format::ClaudeCode) && self.is_plain_lines()
    }

    fn step_alone(&mut self, out: &mut Output) -> Result<bool, ReadError> {
        let has_more = match self.fill() {
            Ok(count) => count > 0,
            // What came before the break in a compressed file is still good.
            Err(error) if !self.input.is_read_in_place() && self.reader.format().is_some() => {
                self.reader.damage(
                    self.line,
                    &format!("and what follows cannot be read: {error}"),
                    out,
                )?;
                self.filled = 0;
                self.searched = 0;
                false
            }
            Err(error) if !self.input.is_read_in_place() && error.raw_os_error().is_none() => {
                let problem = format!(
                    "it is compressed, and breaks off before its first record ({error}); copy it again"
                );
                return Err(ReadError::BrokenDocument(problem));
            }
            Err(error) => return Err(error.into()),
        };

        if has_more && std::mem::take(&mut self.has_reported_torn_line) {
            out.sink.emit(None, Change::Healed { line: self.line });
        }
        if self.list_har_entries(has_more) {
            return Ok(true);
        }
        if self.layout == Layout::Undecided {
            self.layout = self.choose_layout(has_more);
        }

        if self.layout == Layout::Lines {
            self.read_lines(out)?;
        } else if self.filled > MAX_RECORD {
            return Err(ReadError::TooLarge);
        } else if self.layout == Layout::Pretty && !has_more {
            self.read_documents(out)?;
        }

        if !has_more {
            self.finish(out)?;
        }
        Ok(has_more)
    }

    fn fill(&mut self) -> io::Result<usize> {
        let position = self.offset + self.filled as u64;
        let mut wanted = CHUNK;
        if self.input.is_read_in_place()
            && let Some(size) = self.input.size()
        {
            wanted = (size.saturating_sub(position) as usize).clamp(MIN_READ_BYTES, CHUNK);
        }

        let allowed = self.limit.saturating_sub(position);
        let end = self.filled + allowed.min(wanted as u64) as usize;
        if self.buffer.len() < end {
            // Doubling would overshoot the limit by as much again.
            let capacity = (end * 3 / 2).min(MAX_RECORD + CHUNK).max(end);
            self.buffer.reserve_exact(capacity - self.buffer.len());
            self.buffer.resize(end, 0);
        }

        let count = self
            .input
            .read(&mut self.buffer[self.filled..end], position)?;
        self.filled += count;
        Ok(count)
    }

    fn choose_layout(&mut self, has_more: bool) -> Layout {
        let text = self.buffer[..self.filled].trim_ascii_start();
        let unsearched = &self.buffer[self.searched.max(self.filled - text.len())..self.filled];

        if has_more && memchr::memchr(b'\n', unsearched).is_none() {
            self.searched = self.filled;
            return if self.filled > MAX_RECORD {
                Layout::Lines
            } else {
                Layout::Undecided
            };
        }
        self.searched = 0;
        layout_of(text, has_more)
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span {
            source: self.input.source,
            offset: self.offset + start as u64,
            len: (end - start) as u32,
        }
    }

    fn read_lines(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let mut start = 0;

        for found in memchr::memchr_iter(b'\n', &self.buffer[self.searched..self.filled]) {
            let end = self.searched + found;
            if !std::mem::take(&mut self.skips_line) {
                let record = RawRecord {
                    bytes: &self.buffer[start..end],
                    span: self.span(start, end),
                    line: self.line,
                    breaks: &[],
                };
                self.reader.read(record, out)?;
            }
            start = end + 1;
            self.line = self.line.saturating_add(1);
        }

        if self.filled - start > MAX_RECORD && !self.skips_line {
            if self.reader.format().is_none() {
                return Err(ReadError::TooLarge);
            }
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

    /// Drops the start of the buffer.
    fn consume(&mut self, count: usize) {
        if count > 0 {
            self.buffer[count.saturating_sub(BYTES_COMPARED)..count]
                .clone_into(&mut self.last_bytes);
            self.buffer.copy_within(count..self.filled, 0);
            self.offset += count as u64;
            self.filled -= count;

            if self.buffer.len() > self.filled + 4 * CHUNK {
                self.shrink_buffer();
            }
        }
        self.searched = self.filled;
    }

    fn shrink_buffer(&mut self) {
        self.buffer = self.buffer[..self.filled].to_vec();
    }

    fn read_documents(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let text = &self.buffer[..self.filled];
        let mut values = serde_json::Deserializer::from_slice(text).into_iter::<&RawValue>();
        let lines_before = self.line - 1;
        let mut counted = 0;

        while let Some(value) = values.next() {
            let value = match value {
                Ok(value) => value,
                Err(error) if self.reader.format().is_none() => {
                    self.reader.note_unrecognised(text);
                    return Err(ReadError::broken(&error, 1));
                }
                Err(error) => {
                    self.reader.damage(
                        lines_before.saturating_add(error.line() as u32),
                        "is not valid JSON, and the rest was left out",
                        out,
                    )?;
                    break;
                }
            };

            let end = values.byte_offset();
            let start = end - value.get().len();
            self.line += count_lines(&text[counted..start]);
            counted = start;

            let bytes = &text[start..end];
            let breaks: Vec<_> = memchr::memchr_iter(b'\n', bytes).collect();
            self.reader.read(
                RawRecord {
                    bytes,
                    span: self.span(start, end),
                    line: self.line,
                    breaks: &breaks,
                },
                out,
            )?;
        }

        self.consume(self.filled);
        Ok(())
    }

    /// Deals with a last line that has no line break: it is either whole, or still being written.
    fn finish(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let rest = &self.buffer[..self.filled];

        if self.is_torn(rest.trim_ascii()) {
            if !std::mem::replace(&mut self.has_reported_torn_line, true) {
                self.reader.notice(
                    Notice::Torn,
                    self.line,
                    "is unfinished: the file ends in the middle of it",
                    out,
                );
            }
        } else if !rest.trim_ascii().is_empty() {
            let record = RawRecord {
                bytes: rest,
                span: self.span(0, self.filled),
                line: self.line,
                breaks: &[],
            };
            self.reader.read(record, out)?;
            self.consume(self.filled);
        }

        self.shrink_buffer();
        self.reader.pause(out)
    }

    fn is_torn(&self, line: &[u8]) -> bool {
        let json = line.strip_prefix(b"data:").unwrap_or(line);
        let Err(error) = serde_json::from_slice::<IgnoredAny>(json) else {
            return false;
        };

        match self.reader.framing() {
            None | Some(Framing::Document) => false,
            Some(Framing::Objects | Framing::Values) => !line.is_empty() && error.is_eof(),
            Some(Framing::Lines) => {
                !line.is_empty()
                    && line != b"data: [DONE]"
                    && (error.is_eof() || !line.starts_with(b"{"))
            }
        }
    }

    /// Looks at the file again, after its end was reached.
    pub fn growth(&mut self) -> Growth {
        match self.input.growth(self.offset, &self.last_bytes) {
            Growth::Grew if !self.is_plain_lines() => Growth::Replaced,
            growth => growth,
        }
    }
}

/// A first value that goes on past its line without an error means a pretty-printed file.
fn layout_of(text: &[u8], has_more: bool) -> Layout {
    if !matches!(text.first(), Some(b'{' | b'[')) {
        return Layout::Lines;
    }

    let (first_line, rest) = text.split_at(memchr::memchr(b'\n', text).unwrap_or(text.len()));
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<IgnoredAny>();
    let Some(Err(error)) = values.next() else {
        return if values.byte_offset() > first_line.len() {
            Layout::Pretty
        } else {
            Layout::Lines
        };
    };

    let goes_on = error.is_eof() && !rest.trim_ascii().is_empty();
    // Read as a document, a broken one gets the place of its error, and not one complaint for each line.
    let is_indented = first_line.trim_ascii().len() == 1 && rest.starts_with(b"\n ");
    if goes_on || is_indented {
        Layout::Pretty
    } else if error.is_eof() && has_more {
        Layout::Undecided
    } else {
        Layout::Lines
    }
}
