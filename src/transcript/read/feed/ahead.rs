//! Reading and parsing the lines of a large log on other threads, ahead of putting them together.

use std::fs::File;
use std::num::NonZero;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread;

use super::{BYTES_COMPARED, CHUNK, Feed};
use crate::platform;
use crate::transcript::formats::{LineParser, Output, ParsedLine};
use crate::transcript::read::ReadError;
use crate::transcript::read::file_reader::RawRecord;

/// A smaller part of a log is read before a second thread would have paid for itself.
const MIN_BYTES_AHEAD: u64 = 1 << 20;
/// More would only wait for the thread that puts the lines together.
const MAX_THREADS: usize = 3;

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

/// A chunk, and the way back to the thread that made it.
struct Delivery {
    chunk: Chunk,
    used: Sender<Chunk>,
}

/// The part of the file that no thread has taken yet.
struct Untaken {
    file: Arc<File>,
    part: Range<u64>,
    queue: SyncSender<Receiver<Delivery>>,
}

/// The threads, which end when this is dropped.
///
/// They stop early at anything unusual, such as an error or a line longer than a chunk.
pub struct ReadAhead {
    /// Where each chunk will arrive, in the order of the file.
    queue: Receiver<Receiver<Delivery>>,
}

impl ReadAhead {
    fn start(file: Arc<File>, part: Range<u64>) -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = cores.min(MAX_THREADS);

        // One chunk for each thread keeps them all busy, and more would only take memory.
        let (queue, queued) = mpsc::sync_channel(threads);
        let untaken = Arc::new(Mutex::new(Untaken { file, part, queue }));

        for _ in 0..threads {
            let untaken = Arc::clone(&untaken);
            thread::spawn(move || parse(&untaken));
        }
        Self { queue: queued }
    }

    fn next(&self) -> Option<Delivery> {
        self.queue.recv().ok()?.recv().ok()
    }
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
            self.ahead = Some(ReadAhead::start(file, self.offset..end));
        }
    }

    /// Takes the next chunk from the other threads. Returns false if there are none, or they have stopped.
    pub(super) fn step_with_help(&mut self, out: &mut Output) -> Result<bool, ReadError> {
        let Some(ahead) = self.ahead.take() else {
            return Ok(false);
        };
        let Some(Delivery { chunk, used }) = ahead.next() else {
            return Ok(false);
        };
        self.read_chunk(&chunk, out)?;

        // Freed here, its many small parts would have both threads wait for the allocator's lock.
        let _ = used.send(chunk);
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

fn parse(untaken: &Mutex<Untaken>) -> Option<()> {
    let mut parser = LineParser::default();
    let (used, given_back) = mpsc::channel();

    loop {
        let buffer = given_back
            .try_iter()
            .last()
            .map(|chunk: Chunk| chunk.into_owner().bytes);
        let mut bytes = buffer.unwrap_or_default();
        let destination = untaken.lock().ok()?.take_lines(&mut bytes)?;

        let text = Text {
            bytes,
            parser: parser.clone(),
        };
        let chunk = Chunk::new(text, |text| lines_of(text, &mut parser));
        let used = used.clone();
        destination.send(Delivery { chunk, used }).ok()?;
    }
}

impl Untaken {
    /// Reads as many whole lines as fit a chunk. Returns where they are to be sent once parsed.
    fn take_lines(&mut self, buffer: &mut Vec<u8>) -> Option<SyncSender<Delivery>> {
        let wanted = (self.part.end - self.part.start).min(CHUNK as u64);
        buffer.resize(wanted as usize, 0);
        let count = platform::read_at(&self.file, buffer, self.part.start).ok()?;

        let last_break = memchr::memrchr(b'\n', &buffer[..count])?;
        buffer.truncate(last_break + 1);
        self.part.start += buffer.len() as u64;

        let (destination, arrival) = mpsc::sync_channel(1);
        self.queue.send(arrival).ok()?;
        Some(destination)
    }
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
