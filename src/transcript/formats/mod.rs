//! One reader for each format: records in, events out.

mod bodies;
mod capture;
mod claude_code;
mod format;
mod stream;
mod stream_json;

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::value::RawValue;

pub use format::{Format, READABLE};

use super::journal::record::{self, Line, Record};
use super::journal::sink::EventSink;
use super::threader::Threader;
use super::{Need, ReadError};
use crate::model::*;

/// This many lines with nothing recognisable among them make a file no transcript.
const PATIENCE: usize = 200;

/// What the readers of a log and of its sub-agents' logs share.
#[derive(Default)]
pub struct Output {
    pub sink: EventSink,
    pub need: Need,
    threader: Threader,
    delegations: claude_code::Delegations,
}

impl Output {
    pub fn new(need: Need) -> Self {
        Self {
            need,
            ..Self::default()
        }
    }

    fn open_turn(
        &mut self,
        at: Option<Timestamp>,
        thread: ThreadKey,
        parent: Option<TurnKey>,
    ) -> TurnKey {
        let turn = self.threader.keys.turn();
        self.sink.emit(
            at,
            Change::Turn {
                turn,
                thread,
                parent,
                fork: None,
            },
        );
        turn
    }

    fn open_thread(&mut self, at: Option<Timestamp>) -> TurnKey {
        let thread = self.threader.keys.thread();
        self.open_turn(at, thread, None)
    }

    fn open_request(
        &mut self,
        at: Option<Timestamp>,
        turn: TurnKey,
        advisor: Option<&str>,
        origin: &Origin,
    ) -> RequestKey {
        let (key, source) = (
            self.threader.keys.request(),
            origin.span.unwrap_or_default().source,
        );
        let request = Request {
            key,
            turn,
            source,
            line: origin.line,
            advisor: advisor.map(Into::into),
            ..Request::default()
        };
        self.sink.emit(at, Change::Request(request.into()));
        key
    }

    fn notice(&mut self, at: Option<Timestamp>, turn: TurnKey, block: Block) {
        self.sink.emit(
            at,
            Change::Entry {
                turn,
                role: Role::System,
                request: None,
                block,
            },
        );
    }
}

enum State {
    Journal { open: Vec<RequestKey> },
    ClaudeCode(Box<claude_code::Log>),
    StreamJson(stream_json::Run),
    Stream(stream::Stream),
    Bodies(bodies::Documents),
    Capture,
}

/// Reads one file.
#[derive(Default)]
pub struct Reader {
    found: Option<(Format, State)>,
    /// The file is a sub-agent's, read along with its parent's.
    pub is_companion: bool,
    /// The latest turn, which is where notices about the file itself go.
    turn: Option<TurnKey>,
    waiting_for_a_turn: Vec<Block>,
    /// What is wrong with the file's first line, if that looked like JSON.
    first_fault: Option<ReadError>,
}

impl Reader {
    pub fn format(&self) -> Option<Format> {
        self.found.as_ref().map(|(format, _)| *format)
    }

    /// Reads one line, or one pretty-printed document with the offsets of its line breaks.
    pub fn read(
        &mut self,
        bytes: &[u8],
        span: Span,
        line: u32,
        breaks: &[usize],
        out: &mut Output,
    ) -> Result<(), ReadError> {
        if let Some((_, State::ClaudeCode(log))) = &mut self.found
            && log.passes_over(bytes, &out.need)
        {
            return Ok(());
        }
        let Ok(text) = simdutf8::basic::from_utf8(bytes) else {
            return self.damage(
                line,
                "is not valid UTF-8, and was left out; save the file as UTF-8",
                out,
            );
        };
        let mended = json::fix_surrogates(text);
        let origin = Origin {
            text: &mended,
            span: Some(span),
            line,
            breaks,
        };
        let (record, before) = (
            mended.trim_start_matches('\u{feff}').trim_ascii(),
            out.sink.events.len(),
        );
        self.recognise(record);
        let outcome = match &mut self.found {
            // In a stream, a carriage return alone ends a line too.
            Some((Format::Sse, State::Stream(stream))) => record
                .split('\r')
                .try_for_each(|line| stream.line(line, &origin, out)),
            _ if record.is_empty() => Ok(()),
            Some((_, state)) => state.record(record, &origin, out),
            None if record.starts_with(':') => Ok(()),
            None => Err(Unreadable::Shape),
        };
        self.note_turn(before, out);
        match outcome {
            Ok(()) => {}
            Err(Unreadable::NewerJournal(version)) => return Err(ReadError::NewerJournal(version)),
            Err(Unreadable::Shape) => self.salvage(record, &origin, out)?,
        }
        if let Some(&at) = matches!(mended, std::borrow::Cow::Owned(_))
            .then(|| json::lone_surrogates(text))
            .unwrap_or_default()
            .first()
        {
            let line = origin.line_of(&mended[at..]);
            let mut block = Block::notice(
                Notice::Warning,
                &format!("line {line} holds half of a surrogate pair, shown as \u{fffd}"),
                line,
            );
            block.skeleton.marks |= Marks::LONE_SURROGATE;
            self.notice(block, out);
        }
        Ok(())
    }

    fn recognise(&mut self, record: &str) {
        if self.found.is_none() {
            // A stream may begin in the middle of an event, but one that is quoted in some other file is none.
            let format = Format::of(record)
                .filter(|format| *format != Format::Sse || self.waiting_for_a_turn.len() <= 2);
            self.found = format.map(|format| (format, State::new(format, self.is_companion)));
        }
    }

    /// Keeps what can be kept of a record that its reader could not take.
    fn salvage(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), ReadError> {
        static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"usage\""));
        let parsed = serde_json::from_str::<&RawValue>(record);
        if self.found.is_none()
            && self.waiting_for_a_turn.is_empty()
            && (record.starts_with("{\"") || record.starts_with("[{") || record.starts_with("[["))
        {
            let broken = || {
                parsed
                    .as_ref()
                    .err()
                    .map(|error| ReadError::broken(error, origin.line))
            };
            self.first_fault = json::too_deep(record)
                .then_some(ReadError::TooDeep)
                .or_else(broken);
        }
        let error = match parsed {
            // Raw records of a capture hold credentials, and so may those of a file not yet recognised.
            Ok(_)
                if matches!(self.format(), None | Some(Format::Capture))
                    || USAGE.find(record.as_bytes()).is_some() =>
            {
                return self.damage(
                    origin.line,
                    "is not a record that counsel can read, and was left out",
                    out,
                );
            }
            Ok(_) => {
                self.notice(Block::record(Notice::Unknown, origin, record), out);
                return Ok(());
            }
            Err(error) => error,
        };
        let values = serde_json::Deserializer::from_str(record).into_iter::<&RawValue>();
        let mut whole: Vec<_> = values
            .map_while(Result::ok)
            .map(RawValue::get)
            .take_while(|value| value.starts_with('{'))
            .collect();
        let read_up_to = whole
            .last()
            .and_then(|last| json::range_in(record, last))
            .map_or(0, |range| range.end);
        let rest = record[read_up_to..].trim_ascii();
        if !rest.is_empty() {
            // A write that was cut short leaves the next record glued to its stump.
            let starts = memchr::memmem::find_iter(rest.as_bytes(), "{\"")
                .take(64)
                .map(|start| &rest[start..]);
            whole.extend(
                starts
                    .into_iter()
                    .find(|tail| self.format().is_some() && Format::of(tail) == self.format()),
            );
            let problem = if error.is_eof() {
                "is cut short"
            } else {
                "is not valid JSON"
            };
            self.damage(
                origin.line,
                &format!("{problem} at column {}, and was left out", error.column()),
                out,
            )?;
        }
        for value in whole {
            let before = out.sink.events.len();
            self.recognise(value);
            let outcome = self
                .found
                .as_mut()
                .map(|(_, state)| state.record(value, origin, out));
            self.note_turn(before, out);
            if !matches!(outcome, Some(Ok(()))) {
                self.damage(origin.line, "holds a record that counsel cannot read", out)?;
            }
        }
        Ok(())
    }

    fn note_turn(&mut self, since: usize, out: &mut Output) {
        let turn_of = |event: &Event| match event.change {
            Change::Turn { turn, .. } | Change::Entry { turn, .. } => Some(turn),
            _ => None,
        };
        self.turn = out.sink.events[since..]
            .iter()
            .rev()
            .find_map(turn_of)
            .or(self.turn);
        if let Some(turn) = self.turn {
            self.waiting_for_a_turn
                .drain(..)
                .for_each(|block| out.notice(None, turn, block));
        }
    }

    pub fn notice(&mut self, block: Block, out: &mut Output) {
        match self.turn {
            Some(turn) => out.notice(None, turn, block),
            None => self.waiting_for_a_turn.push(block),
        }
    }

    pub fn damage(&mut self, line: u32, problem: &str, out: &mut Output) -> Result<(), ReadError> {
        self.notice(
            Block::notice(Notice::Damage, &format!("line {line} {problem}"), line),
            out,
        );
        if self.found.is_none() && self.waiting_for_a_turn.len() > PATIENCE {
            Err(self.refusal())
        } else {
            Ok(())
        }
    }

    fn refusal(&mut self) -> ReadError {
        self.first_fault.take().unwrap_or(ReadError::NotATranscript)
    }

    /// The end of the file, for now: it may grow.
    pub fn pause(&mut self, out: &mut Output) -> Result<(), ReadError> {
        let before = out.sink.events.len();
        match &mut self.found {
            None if self.waiting_for_a_turn.is_empty() => {}
            None => return Err(self.refusal()),
            Some((_, State::Journal { open })) => open
                .iter()
                .for_each(|&request| out.sink.emit(None, unfinished(request))),
            Some((_, State::ClaudeCode(log))) => log.pause(out),
            Some((_, State::StreamJson(run))) => run.pause(out),
            Some((_, State::Stream(stream))) => stream.pause(out),
            Some((_, State::Bodies(_) | State::Capture)) => {}
        }
        self.note_turn(before, out);
        if !self.waiting_for_a_turn.is_empty() {
            out.open_thread(None);
            self.note_turn(before, out);
        }
        Ok(())
    }
}

fn unfinished(request: RequestKey) -> Change {
    Change::End {
        request,
        failure: Some(Failure::new(Cause::Unfinished, "").into()),
    }
}

enum Unreadable {
    Shape,
    NewerJournal(u32),
}

impl From<serde_json::Error> for Unreadable {
    fn from(_: serde_json::Error) -> Self {
        Self::Shape
    }
}

impl State {
    fn new(format: Format, is_companion: bool) -> Self {
        match format {
            Format::Journal => Self::Journal { open: Vec::new() },
            Format::ClaudeCode => Self::ClaudeCode(claude_code::Log::new(is_companion).into()),
            Format::StreamJson => Self::StreamJson(Default::default()),
            Format::Sse | Format::Events => Self::Stream(Default::default()),
            Format::Bodies => Self::Bodies(Default::default()),
            Format::Capture => Self::Capture,
        }
    }

    fn record(
        &mut self,
        record: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        match self {
            Self::Bodies(documents) => documents.read(record, origin, out),
            // Any format's records may have been collected into one array.
            _ if record.starts_with('[') => {
                let items = serde_json::from_str::<Vec<&RawValue>>(record)?;
                let mut objects = items
                    .iter()
                    .map(|item| item.get())
                    .map(|item| item.starts_with('{').then_some(item));
                objects
                    .try_for_each(|item| self.record(item.ok_or(Unreadable::Shape)?, origin, out))
            }
            Self::Journal { open } => read_journal_line(open, record, origin, out),
            Self::ClaudeCode(log) => log.read(record, origin, out),
            Self::StreamJson(run) => run.read(record, origin, out),
            Self::Stream(stream) => stream.event(record, whole_line(record, origin), origin, out),
            Self::Capture => capture::read(record, origin, out),
        }
    }
}

/// The span of a record that has a line to itself, and so can be found again by reading lines.
fn whole_line(record: &str, origin: &Origin) -> Option<Span> {
    origin
        .span
        .filter(|_| origin.breaks.is_empty() && origin.text.trim_ascii().len() == record.len())
}

fn read_journal_line(
    open: &mut Vec<RequestKey>,
    text: &str,
    origin: &Origin,
    out: &mut Output,
) -> Result<(), Unreadable> {
    let Line { t, counsel: record } = serde_json::from_str(text)?;
    match &record {
        Record::Journal { version, .. } if *version > record::VERSION => {
            return Err(Unreadable::NewerJournal(*version));
        }
        Record::Request { request, .. } => open.push(*request),
        Record::End { request, .. } => open.retain(|open| open != request),
        _ => {}
    }
    record.into_changes(origin, whole_line(text, origin), |change| {
        out.sink.emit(t, change)
    });
    Ok(())
}
