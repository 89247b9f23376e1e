//! Reading and parsing the lines of a large log on a second thread, ahead of putting them together.

use std::fs::File;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};

use super::{BYTES_COMPARED, CHUNK, Feed};
use crate::platform;
use crate::transcript::formats::{LineParser, Output, ParsedLine};
use crate::transcript::read::ReadError;
use crate::transcript::read::file_reader::RawRecord;

/// A smaller part of a log is read before a second thread would have paid for itself.
const MIN_BYTES_AHEAD: u64 = 1 << 20;
/// How many chunks may wait to be put together.
const BACKLOG: usize = 2;

/// What parsed lines borrow from.
struct Text {
    /// Whole lines, each with its line break.
    bytes: Vec<u8>,
    parser: LineParser,
}

struct Lines<'a> {
    /// Every line, without its line break.
    all: Vec<&'a [u8]>,
    /// Those that the parser took.
    parsed: Vec<ParsedLine<'a>>,
}

self_cell::self_cell!(
    /// Some lines that follow each other.
    struct Chunk {
        owner: Text,
        #[covariant]
        dependent: Lines,
    }
);

impl Chunk {
    /// Each line, and what it parses to unless it is an unusual one.
    fn lines(&self) -> impl Iterator<Item = (&[u8], Option<&ParsedLine<'_>>)> {
        let Lines { all, parsed } = self.borrow_dependent();
        let mut parsed = parsed.iter().peekable();
        all.iter().map(move |&line| {
            let is_of_line = |next: &&ParsedLine| std::ptr::eq(next.text.as_bytes(), line);
            (line, parsed.next_if(is_of_line))
        })
    }
}

/// The thread, which ends when this is dropped.
///
/// It stops early at anything unusual, such as an error or a line longer than a chunk.
pub struct ReadAhead {
    chunks: Receiver<Chunk>,
    used: Sender<Chunk>,
}

impl Feed {
    pub(super) fn start_reading_ahead(&mut self) {
        let end = self.input.size().unwrap_or(0).min(self.limit);
        // A survey has a file on every core.
        let has_idle_core = rayon::current_thread_index().is_none();

        if end > self.offset + MIN_BYTES_AHEAD
            && has_idle_core
            && self.is_log_in_place()
            && !self.skips_line
            && let Some(file) = self.input.file()
        {
            self.filled = 0;
            self.searched = 0;

            let part = self.offset..end;
            let (sender, chunks) = mpsc::sync_channel(BACKLOG);
            let (used, given_back) = mpsc::channel();
            std::thread::spawn(move || parse(&file, part, &sender, &given_back));
            self.ahead = Some(ReadAhead { chunks, used });
        }
    }

    /// Takes the next chunk from the other thread. Returns false if there is none, or it has stopped.
    pub(super) fn step_with_help(&mut self, out: &mut Output) -> Result<bool, ReadError> {
        let Some(ahead) = self.ahead.take() else {
            return Ok(false);
        };
        let Ok(chunk) = ahead.chunks.recv() else {
            return Ok(false);
        };
        self.read_chunk(&chunk, out)?;

        // Freed here, its many small parts would have both threads wait for the allocator's lock.
        let _ = ahead.used.send(chunk);
        self.ahead = Some(ahead);
        Ok(true)
    }

    fn read_chunk(&mut self, chunk: &Chunk, out: &mut Output) -> Result<(), ReadError> {
        for (bytes, parsed) in chunk.lines() {
            let record = RawRecord {
                bytes,
                span: self.span(0, bytes.len()),
                line: self.line,
                breaks: &[],
            };
            match parsed {
                Some(parsed) => self.reader.read_parsed(record, parsed, out)?,
                None => self.reader.read(record, out)?,
            }
            self.offset += bytes.len() as u64 + 1;
            self.line = self.line.saturating_add(1);
        }

        let bytes = &chunk.borrow_owner().bytes;
        bytes[bytes.len().saturating_sub(BYTES_COMPARED)..].clone_into(&mut self.last_bytes);
        Ok(())
    }
}

fn parse(file: &File, mut part: Range<u64>, sender: &SyncSender<Chunk>, used: &Receiver<Chunk>) {
    let mut parser = LineParser::default();

    loop {
        let buffer = used.try_recv().map(|chunk| chunk.into_owner().bytes);
        let Some(bytes) = whole_lines(file, &part, buffer.unwrap_or_default()) else {
            return;
        };
        part.start += bytes.len() as u64;

        let text = Text {
            bytes,
            parser: parser.clone(),
        };
        let chunk = Chunk::new(text, |text| lines_of(text, &mut parser));
        if sender.send(chunk).is_err() {
            return;
        }
    }
}

/// As many as fit a chunk, from the start of `part`.
fn whole_lines(file: &File, part: &Range<u64>, mut buffer: Vec<u8>) -> Option<Vec<u8>> {
    let wanted = (part.end - part.start).min(CHUNK as u64);
    buffer.resize(wanted as usize, 0);
    let count = platform::read_at(file, &mut buffer, part.start).ok()?;

    let last_break = memchr::memrchr(b'\n', &buffer[..count])?;
    buffer.truncate(last_break + 1);
    Some(buffer)
}

fn lines_of<'a>(text: &'a Text, learner: &mut LineParser) -> Lines<'a> {
    let mut all = Vec::new();
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', &text.bytes) {
        all.push(&text.bytes[start..end]);
        start = end + 1;
    }

    let mut parsed = Vec::with_capacity(all.len().min(CHUNK / LineParser::MIN_LINE_BYTES));
    for line in &all {
        if let Some(line) = text.parser.parse(line) {
            learner.learn(&line);
            parsed.push(line);
        }
    }
    Lines { all, parsed }
}
