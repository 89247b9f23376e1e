//! Searching one file. A Claude Code log is searched as it lies, and any other format is read first.

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::strings::Place;
use super::{Query, Snippet, searchable};
use crate::model::sse::MAX_RECORD;
use crate::model::{Harness, Kind};
use crate::transcript::Transcript;
use crate::transcript::formats::{self, FileContext, Format, Need};
use crate::transcript::read::sub_agent_files::{self, Layouts};
use crate::transcript::read::{
    Loader, ReadError, count_lines, decoded, discover, is_standard_input,
};

/// Small enough to stay in the processor's cache between the passes over it.
const CHUNK: usize = 128 << 10;
/// A log shows what it is within this many lines.
const LINES_TO_RECOGNISE: usize = 16;

/// How a record begins. In the middle of a line, it follows the stump of a write that was cut off.
static RECORD_START: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#"{"parentUuid""#));

/// A block that matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// The line of the file on which the block begins.
    pub line: u32,
    pub snippet: Snippet,
}

/// Hands `take` the hits of a file, in order and some at a time, until it has had enough.
///
/// It is also called with none, so that a search which finds nothing can be stopped.
pub fn hits_in(
    path: &Path,
    query: &Query,
    mut take: impl FnMut(Vec<Hit>) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    // A pipe cannot be opened a second time.
    if !is_standard_input(path) && path.is_file() {
        let mut lines = WholeLines::new(decoded(File::open(path)?));
        if lines.advance()? && is_claude_code_log(lines.get()) {
            return search_log(lines, query, take);
        }
    }

    let mut loader = Loader::open(path, Need::Everything)?;
    let transcript = Transcript::read(&mut loader, |_, _| take(Vec::new()))?;
    let bodies = transcript.store.sequential();

    for entry in transcript.conversation.entries() {
        if !matches!(
            entry.kind(),
            Kind::Notice(_) | Kind::Harness(Harness::Reminder)
        ) && let Some(snippet) = query.snippet(&searchable(entry), &bodies)
        {
            let line = entry.line.max(1);
            if take(vec![Hit { line, snippet }]).is_break() {
                break;
            }
        }
    }
    Ok(())
}

/// The files of the sub-agents of a Claude Code log, which is named after its session.
pub fn sub_agent_logs(log: &Path) -> Vec<PathBuf> {
    sub_agent_files::of_log(log, Some(&discover::stem(log)), Layouts::All)
}

/// Whether a file that starts so is a Claude Code log with one record to a line.
fn is_claude_code_log(start: &[u8]) -> bool {
    let mut rest = start.trim_ascii_start();

    for _ in 0..LINES_TO_RECOGNISE {
        if !rest.starts_with(b"{") {
            return false;
        }
        let (line, later) = rest.split_at(memchr(b'\n', rest).unwrap_or(rest.len()));
        if let Some(listing) = formats::recognise(String::from_utf8_lossy(line).trim_ascii()) {
            return (listing.start)(&FileContext::default()).format() == Format::ClaudeCode;
        }
        rest = later.trim_ascii_start();
    }
    false
}

fn search_log(
    mut lines: WholeLines<impl Read>,
    query: &Query,
    mut take: impl FnMut(Vec<Hit>) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let mut line = 1_u32;

    loop {
        let text = lines.get();
        let mut hits = Vec::new();
        let mut counted = 0;

        for candidate in query.spelling.lines(text) {
            if let Some(snippet) = first_match(&text[candidate.clone()], query) {
                line = line.saturating_add(count_lines(&text[counted..candidate.start]));
                counted = candidate.end;
                hits.push(Hit { line, snippet });
            }
        }
        line = line.saturating_add(count_lines(&text[counted..]));

        if take(hits).is_break() || !lines.advance()? {
            return Ok(());
        }
    }
}

fn first_match(line: &[u8], query: &Query) -> Option<Snippet> {
    let in_record = |record| query.first_match(record, Place::Record);
    in_record(line).or_else(|| {
        let mut later_starts = RECORD_START.find_iter(line).filter(|&start| start > 0);
        later_starts.find_map(|start| in_record(&line[start..]))
    })
}

/// Reads a text in pieces that end where a line does.
struct WholeLines<R> {
    text: R,
    buffer: Vec<u8>,
    filled: usize,
    /// The length of the piece at the start of the buffer.
    piece: usize,
}

impl<R: Read> WholeLines<R> {
    fn new(text: R) -> Self {
        Self {
            text,
            buffer: vec![0; CHUNK],
            filled: 0,
            piece: 0,
        }
    }

    fn get(&self) -> &[u8] {
        &self.buffer[..self.piece]
    }

    /// Goes on to the next piece. Returns false if there is none.
    fn advance(&mut self) -> Result<bool, ReadError> {
        self.buffer.copy_within(self.piece..self.filled, 0);
        self.filled -= self.piece;

        loop {
            if self.filled > MAX_RECORD {
                return Err(ReadError::TooLarge);
            }
            let start = self.filled;
            if self.buffer.len() < start + CHUNK / 2 {
                self.buffer.resize(start + CHUNK, 0);
            }

            let end = self.buffer.len().min(start + CHUNK);
            self.filled += self.text.read(&mut self.buffer[start..end])?;
            if self.filled == start {
                self.piece = self.filled;
                return Ok(self.piece > 0);
            }
            if let Some(newline) = memrchr(b'\n', &self.buffer[start..self.filled]) {
                self.piece = start + newline + 1;
                return Ok(true);
            }
        }
    }
}
