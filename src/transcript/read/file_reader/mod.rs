//! Hands one file's records to the reader of its format, and keeps what it can of damaged ones.

mod salvage;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::value::RawValue;

use super::ReadError;
use crate::json;
use crate::model::{Block, Change, Marks, Notice, Origin, Span, TurnKey, mentions_token_counts};
use crate::transcript::formats::{
    self, FileContext, Format, FormatReader, Framing, Output, ParsedLine, Unreadable,
};

/// This many lines with nothing recognisable among them make a file no transcript.
const MAX_UNRECOGNISED_LINES: usize = 200;
/// A stream may begin in the middle of an event, but one that is quoted further down some other file is none.
const MAX_LINES_BEFORE_A_STREAM: usize = 2;

/// One line, or one pretty-printed document with the offsets of its line breaks.
#[derive(Clone, Copy)]
pub struct RawRecord<'a> {
    pub bytes: &'a [u8],
    pub span: Span,
    pub line: u32,
    pub breaks: &'a [usize],
}

impl<'a> RawRecord<'a> {
    /// `text` is what its bytes decode to.
    fn origin(self, text: &'a str) -> Origin<'a> {
        Origin {
            text,
            span: Some(self.span),
            line: self.line,
            breaks: self.breaks,
        }
    }
}

/// A sound JSON object that came before the format was known, and is read once it is.
struct EarlyRecord {
    text: String,
    span: Option<Span>,
    line: u32,
}

/// Recognises one file's format, and hands its records to the reader of that.
pub struct FileReader {
    file: FileContext,
    reader: Option<Box<dyn FormatReader>>,
    /// The latest turn, which is where notices about the file itself go.
    turn: Option<TurnKey>,
    waiting_for_a_turn: Vec<Block>,
    early_records: Vec<EarlyRecord>,
    unrecognised_lines: usize,
    /// What is wrong with the file's first line, if that looked like JSON.
    first_error: Option<ReadError>,
    /// The file is of no known format, and yet seems to hold responses.
    mentions_usage: bool,
}

impl FileReader {
    pub fn new(file: FileContext) -> Self {
        Self {
            file,
            reader: None,
            turn: None,
            waiting_for_a_turn: Vec::new(),
            early_records: Vec::new(),
            unrecognised_lines: 0,
            first_error: None,
            mentions_usage: false,
        }
    }

    /// Has the records go to this reader, whatever they look like.
    pub fn set_format_reader(&mut self, reader: Box<dyn FormatReader>) {
        self.reader = Some(reader);
    }

    pub fn format_reader(&mut self) -> Option<&mut Box<dyn FormatReader>> {
        self.reader.as_mut()
    }

    pub fn file(&self) -> &FileContext {
        &self.file
    }

    pub fn format(&self) -> Option<Format> {
        self.reader.as_ref().map(|reader| reader.format())
    }

    pub fn framing(&self) -> Option<Framing> {
        self.reader.as_ref().map(|reader| reader.framing())
    }

    /// Whether a file that could not be read may have held usage.
    pub fn may_hold_usage(&self) -> bool {
        self.reader.is_some() || self.mentions_usage
    }

    /// Takes note of JSON that belongs to no known format.
    pub fn note_unrecognised(&mut self, text: &[u8]) {
        // A Message's usage, perhaps quoted in a string, or the address of the API in a capture.
        static SIGN_OF_USAGE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?-u)"usage\\*"\s*:\s*\{[^}]*_tokens|"(?:url|uri|path)"\s*:\s*"[^"]*/v1/messages"#;
            Regex::new(pattern).expect("a valid pattern")
        });

        let is_json = matches!(text.trim_ascii_start().first(), Some(b'{' | b'['));
        self.mentions_usage |= is_json && SIGN_OF_USAGE.is_match(text);
    }

    /// Decodes one record and hands it on. Damage becomes a notice, and only a whole file is refused.
    pub fn read(&mut self, record: RawRecord, out: &mut Output) -> Result<(), ReadError> {
        if let Some(reader) = &mut self.reader
            && reader.skip_line(record.bytes, &out.need)
        {
            return Ok(());
        }
        let Ok(text) = simdutf8::basic::from_utf8(record.bytes) else {
            return self.read_invalid_text(record, out);
        };

        let fixed = json::fix_surrogates(text);
        let origin = record.origin(&fixed);
        self.read_text(
            fixed.trim_start_matches('\u{feff}').trim_ascii(),
            &origin,
            out,
        )?;

        if let Cow::Owned(fixed) = &fixed
            && let Some(&position) = json::lone_surrogates(text).first()
        {
            let line = origin.line_of(&fixed[position..]);
            let mut notice = self.notice_about(
                Notice::Warning,
                line,
                "holds half of a surrogate pair, shown as \u{fffd}",
            );
            notice.skeleton.marks |= Marks::LONE_SURROGATE;
            self.place(notice, out);
        }
        Ok(())
    }

    /// As [`Self::read`], for a sound line that has been parsed already.
    pub fn read_parsed(
        &mut self,
        record: RawRecord,
        parsed: &ParsedLine,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        let Some(reader) = &mut self.reader else {
            return self.read(record, out);
        };
        let origin = record.origin(parsed.text);

        let first_event = out.sink.events.len();
        let outcome = reader.read_parsed(parsed, &origin, out);
        self.note_turn(first_event, out);
        if !was_taken(outcome)? {
            self.keep_strange_record(origin.text.trim_ascii(), &origin, out)?;
        }
        Ok(())
    }

    fn read_text(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        self.recognise(record, out)?;

        let is_comment = self.reader.is_none() && record.starts_with(':');
        let wants_blank_lines = matches!(self.framing(), Some(Framing::Lines | Framing::Document));
        if is_comment || (record.is_empty() && !wants_blank_lines) {
            return Ok(());
        }

        if self.framing() == Some(Framing::Objects)
            && record.starts_with('[')
            && let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(record)
        {
            for item in items {
                let origin = Origin {
                    line: origin.line_of(item.get()),
                    breaks: &[],
                    ..*origin
                };
                self.read_record(item.get(), &origin, out)?;
            }
            return Ok(());
        }
        self.read_record(record, origin, out)
    }

    fn read_record(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        if self.hand_over(record, origin, out)? {
            return Ok(());
        }

        match serde_json::from_str::<&RawValue>(record) {
            Ok(_) => self.keep_strange_record(record, origin, out),
            Err(error) => self.salvage(record, &error, origin, out),
        }
    }

    /// Returns whether the format's reader took the record.
    fn hand_over(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<bool, ReadError> {
        let Some(reader) = &mut self.reader else {
            return Ok(false);
        };
        // serde would take an array for a struct with its fields in order.
        if reader.framing() == Framing::Objects && !record.starts_with('{') {
            return Ok(false);
        }

        let first_event = out.sink.events.len();
        let outcome = reader.read(record, origin, out);
        self.note_turn(first_event, out);
        was_taken(outcome)
    }

    fn recognise(&mut self, record: &str, out: &mut Output) -> Result<(), ReadError> {
        if self.reader.is_some() {
            return Ok(());
        }
        let Some(listing) = formats::recognise(record) else {
            return Ok(());
        };

        let reader = (listing.start)(&self.file);
        match reader.framing() {
            Framing::Lines if self.unrecognised_lines > MAX_LINES_BEFORE_A_STREAM => return Ok(()),
            // What came before is the document's own preamble.
            Framing::Document => self.waiting_for_a_turn.clear(),
            Framing::Lines | Framing::Objects | Framing::Values => {}
        }
        self.reader = Some(reader);

        for EarlyRecord { text, span, line } in std::mem::take(&mut self.early_records) {
            self.read_record(
                &text,
                &Origin {
                    text: &text,
                    span,
                    line,
                    breaks: &[],
                },
                out,
            )?;
        }
        Ok(())
    }

    /// Sound JSON that is no record of the file's format.
    fn keep_strange_record(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        let Some(format) = self.format() else {
            if self.unrecognised_lines == 0 && json::too_deep(record) {
                self.first_error = Some(ReadError::TooDeep);
            }
            self.note_unrecognised(record.as_bytes());
            self.early_records.push(EarlyRecord {
                text: record.to_owned(),
                span: origin.span_of(record),
                line: origin.line,
            });
            return self.count_unrecognised();
        };

        // The raw records of a capture hold credentials.
        let may_hold_usage =
            record.contains("\"usage\"") || mentions_token_counts(record.as_bytes());
        if may_hold_usage || format == Format::Capture {
            return self.damage(
                origin.line,
                "is not a record that counsel can read, and was left out",
                out,
            );
        }
        self.place(Block::record(Notice::Unknown, origin, record), out);
        Ok(())
    }

    /// Follows the turn that the reader is in, and puts the notices there that waited for one.
    fn note_turn(&mut self, first_event: usize, out: &mut Output) {
        for event in out.sink.events[first_event..].iter().rev() {
            if let Change::Turn { turn, .. } | Change::Entry { turn, .. } = event.change {
                self.turn = Some(turn);
                break;
            }
        }

        if let Some(turn) = self.turn {
            for notice in self.waiting_for_a_turn.drain(..) {
                out.notice(None, turn, notice);
            }
        }
    }

    fn notice_about(&self, kind: Notice, line: u32, problem: &str) -> Block {
        let text = match &self.file.companion_name {
            Some(name) => format!("line {line} of {name} {problem}"),
            None => format!("line {line} {problem}"),
        };
        Block::notice(kind, &text, line)
    }

    pub fn notice(&mut self, kind: Notice, line: u32, problem: &str, out: &mut Output) {
        self.place(self.notice_about(kind, line, problem), out);
    }

    fn place(&mut self, notice: Block, out: &mut Output) {
        match self.turn {
            Some(turn) => out.notice(None, turn, notice),
            None => self.waiting_for_a_turn.push(notice),
        }
    }

    /// Reports a line that may have held usage.
    pub fn damage(&mut self, line: u32, problem: &str, out: &mut Output) -> Result<(), ReadError> {
        self.notice(Notice::DamagedLine, line, problem, out);
        self.count_unrecognised()
    }

    fn count_unrecognised(&mut self) -> Result<(), ReadError> {
        if self.reader.is_none() {
            self.unrecognised_lines += 1;
            if self.unrecognised_lines > MAX_UNRECOGNISED_LINES {
                return Err(self.refusal());
            }
        }
        Ok(())
    }

    fn refusal(&mut self) -> ReadError {
        self.first_error.take().unwrap_or(ReadError::NotATranscript)
    }

    /// The end of the file, for now: it may grow.
    pub fn pause(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let Some(reader) = &mut self.reader else {
            return if self.unrecognised_lines == 0 {
                Ok(())
            } else {
                Err(self.refusal())
            };
        };

        let first_event = out.sink.events.len();
        if !was_taken(reader.pause(out))? {
            self.notice(
                Notice::DamagedLine,
                0,
                "holds a record that counsel cannot read",
                out,
            );
        }
        self.note_turn(first_event, out);

        if !self.waiting_for_a_turn.is_empty() {
            out.open_thread(None);
            self.note_turn(first_event, out);
        }
        Ok(())
    }
}

fn was_taken(outcome: Result<(), Unreadable>) -> Result<bool, ReadError> {
    match outcome {
        Ok(()) => Ok(true),
        Err(Unreadable::Shape) => Ok(false),
        Err(Unreadable::NewerJournal(version)) => Err(ReadError::NewerJournal(version)),
        Err(Unreadable::Document(problem)) => Err(ReadError::BrokenDocument(problem)),
    }
}
