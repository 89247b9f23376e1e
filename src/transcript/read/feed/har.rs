//! Reading a HAR file an entry at a time, so that its size has no limit and a cut loses only the rest.
//!
//! Its entries may be in any order. So they are listed first, and then read again by their times.

use std::cmp::Reverse;

use super::{CHUNK, Feed, Layout};
use crate::json;
use crate::model::Span;
use crate::model::sse::MAX_RECORD;
use crate::timestamp::Timestamp;
use crate::transcript::formats::{CaptureReader, Output, har_entry_time};
use crate::transcript::read::file_reader::RawRecord;
use crate::transcript::read::{ReadError, count_lines};

/// With this before them, the bytes after the last entry are one JSON value.
const BEFORE_THE_ENTRIES: &[u8] = br#"{"log":{"entries":["#;

/// A HAR file that is being read.
#[derive(Default)]
pub struct Har {
    /// Once the list has ended, those that are still to be read, the next one last.
    entries: Vec<Entry>,
    /// The size of those.
    pub unread_bytes: u64,
    /// How the list ended, once it has.
    ending: Option<Ending>,
}

struct Entry {
    at: Option<Timestamp>,
    span: Span,
    line: u32,
}

#[derive(Clone, Copy)]
enum Ending {
    Whole,
    Broken,
    TooLarge,
}

impl Har {
    pub fn is_listed(&self) -> bool {
        self.ending.is_some()
    }

    fn end_list(&mut self, ending: Ending) {
        self.ending = Some(ending);
        self.entries
            .sort_by_key(|entry| Reverse((entry.at, entry.span.offset)));
    }
}

impl Feed {
    /// Lists the entries that the buffer holds, if the file is a HAR. Returns whether it is.
    pub(super) fn list_har_entries(&mut self, has_more: bool) -> bool {
        if self.layout == Layout::Lines {
            return false;
        }

        // Going through an unfinished entry again after every chunk would take quadratic time.
        let can_wait = has_more && self.filled <= MAX_RECORD;
        if can_wait && self.filled < 2 * self.unfinished_bytes {
            return self.har.is_some();
        }

        let har = self.har.take().or_else(|| self.begin_har());
        if let Some(mut har) = har {
            self.list_later_entries(&mut har);
            if self.pass_end_of_har() {
                har.end_list(Ending::Whole);
            } else if !has_more {
                har.end_list(Ending::Broken);
            } else if self.filled > MAX_RECORD {
                har.end_list(Ending::TooLarge);
            }
            self.har = Some(har);
        }

        self.unfinished_bytes = self.filled;
        self.har.is_some()
    }

    /// `None` until the buffer holds the start of a HAR, with its first entry.
    fn begin_har(&mut self) -> Option<Har> {
        let start = start_of_entries(&self.buffer[..self.filled])?;
        let mut har = Har::default();
        let end = self.list_entry(&mut har, 0, start)?;

        self.consume(end);
        self.layout = Layout::Pretty;
        self.reader.set_format_reader(Box::new(CaptureReader));
        Some(har)
    }

    fn list_later_entries(&mut self, har: &mut Har) {
        let mut passed = 0;
        while let Some(start) = after(b",", &self.buffer[..self.filled], passed)
            && let Some(end) = self.list_entry(har, passed, start)
        {
            passed = end;
        }
        self.consume(passed);
    }

    /// Returns where the entry ends. The lines before `passed` have been counted.
    fn list_entry(&mut self, har: &mut Har, passed: usize, start: usize) -> Option<usize> {
        let text = &self.buffer[..self.filled];
        let start = after_white_space(text, start);
        let end = json::end_of_value(text, start).ok()?;

        let entry = &text[start..end];
        let line = self.line.saturating_add(count_lines(&text[passed..start]));
        har.unread_bytes += entry.len() as u64;
        har.entries.push(Entry {
            at: simdutf8::basic::from_utf8(entry)
                .ok()
                .and_then(har_entry_time),
            span: self.span(start, end),
            line,
        });

        self.line = line.saturating_add(count_lines(entry));
        Some(end)
    }

    /// Returns whether the buffer held all that follows the last entry.
    fn pass_end_of_har(&mut self) -> bool {
        let text = &self.buffer[..self.filled];
        if after(b"]", text, 0).is_none() {
            return false;
        }
        let Ok(end) = json::end_of_value(&[BEFORE_THE_ENTRIES, text].concat(), 0) else {
            return false;
        };

        let end = end - BEFORE_THE_ENTRIES.len();
        self.line = self.line.saturating_add(count_lines(&text[..end]));
        self.consume(end);
        true
    }

    /// Reads about a chunk of the listed entries. Returns false at the end of the input.
    pub(super) fn read_har_entries(
        &mut self,
        mut har: Har,
        out: &mut Output,
    ) -> Result<bool, ReadError> {
        let mut bytes_read = 0;
        while let Some(Entry { span, line, .. }) = har.entries.pop() {
            let bytes = self.input.read_again(span)?;
            let breaks: Vec<_> = memchr::memchr_iter(b'\n', &bytes).collect();
            let record = RawRecord {
                bytes: &bytes,
                span,
                line,
                breaks: &breaks,
            };
            self.reader.read(record, out)?;

            har.unread_bytes -= bytes.len() as u64;
            bytes_read += bytes.len();
            if bytes_read >= CHUNK {
                self.har = Some(har);
                return Ok(true);
            }
        }

        let problem = match har.ending {
            Some(Ending::Broken) => "breaks off or is not valid JSON",
            Some(Ending::TooLarge) => "is not valid JSON or is larger than the limit of 128 MB",
            Some(Ending::Whole) | None => {
                // Another file may have been joined to it.
                self.unfinished_bytes = 0;
                return Ok(true);
            }
        };
        self.leave_out_rest_of_har(problem, out)?;
        Ok(false)
    }

    fn leave_out_rest_of_har(&mut self, problem: &str, out: &mut Output) -> Result<(), ReadError> {
        let text = &self.buffer[..self.filled];
        let start = after_white_space(text, after(b",", text, 0).unwrap_or(0));
        let line = self.line.saturating_add(count_lines(&text[..start]));

        let problem = format!("begins a part that {problem}, and the rest was left out");
        self.reader.damage(line, &problem, out)?;
        self.consume(self.filled);
        self.reader.pause(out)
    }
}

/// The position after the bracket that opens the `entries`, in a text that begins like a HAR.
fn start_of_entries(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    for token in ["{", "\"log\"", ":", "{"] {
        at = after(token.as_bytes(), text, at)?;
    }

    loop {
        let is_entries = after(b"\"entries\"", text, at).is_some();
        at = after(b":", text, json::end_of_value(text, at).ok()?)?;
        if is_entries {
            return after(b"[", text, at);
        }
        at = after(b",", text, json::end_of_value(text, at).ok()?)?;
    }
}

/// The position after `token`, if that comes next.
fn after(token: &[u8], text: &[u8], at: usize) -> Option<usize> {
    let start = after_white_space(text, at);
    text[start..]
        .starts_with(token)
        .then_some(start + token.len())
}

fn after_white_space(text: &[u8], at: usize) -> usize {
    text.len() - text[at..].trim_ascii_start().len()
}
