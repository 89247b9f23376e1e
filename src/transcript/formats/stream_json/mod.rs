//! The output of `claude -p --output-format stream-json`, and the desktop app's `audit.jsonl`.

mod agent;
mod run;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use self::run::StreamConversation;
use super::client_records::is_of_another_type;
use super::{FileContext, Format, FormatReader, Output, Probe, Unreadable};
use crate::json::{self, Str};
use crate::model::{Change, Digest, Fact, Logged, Origin, Owner};
use crate::timestamp::Timestamp;

/// The fields of a line that the reader needs.
#[derive(Default, Deserialize)]
#[serde(bound = "'de: 'a")]
struct Record<'a> {
    #[serde(rename = "type")]
    kind: Str<'a>,
    subtype: Option<Str<'a>>,
    uuid: Option<Str<'a>>,
    session_id: Option<Str<'a>>,
    parent_tool_use_id: Option<Str<'a>>,
    agent_id: Option<Str<'a>>,
    request_id: Option<Str<'a>>,
    timestamp: Option<Str<'a>>,
    written_at: Option<Str<'a>>,
    #[serde(rename = "_audit_timestamp")]
    audit_timestamp: Option<Str<'a>>,
    cwd: Option<Str<'a>>,
    message: Option<&'a RawValue>,
    event: Option<&'a RawValue>,
    #[serde(rename = "isSynthetic")]
    is_synthetic: Option<bool>,
    supersedes: Option<Vec<Str<'a>>>,
    retracted_message_uuids: Option<Vec<Str<'a>>>,
    is_error: Option<bool>,
    stop_reason: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    result_index: Option<u32>,
    #[serde(rename = "modelUsage")]
    model_usage: Option<&'a RawValue>,
    model_usage_since_last_result: Option<&'a RawValue>,
}

/// A record, with the text that it was read from.
struct Line<'a> {
    record: Record<'a>,
    text: &'a str,
    origin: &'a Origin<'a>,
    at: Option<Timestamp>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str, origin: &'a Origin) -> Result<Self, Unreadable> {
        let record = match serde_json::from_str::<Record>(text) {
            Ok(record) => record,
            Err(_) if is_of_another_type(text) => Record {
                session_id: json::text_field(text, "session_id").map(Str),
                ..Record::default()
            },
            Err(error) => return Err(error.into()),
        };

        let time = record
            .timestamp
            .as_ref()
            .or(record.written_at.as_ref())
            .or(record.audit_timestamp.as_ref());
        Ok(Self {
            at: time.and_then(|time| Timestamp::parse(time)),
            record,
            text,
            origin,
        })
    }

    fn session(&self) -> Option<Digest> {
        self.record.session_id.as_deref().map(Digest::of)
    }

    fn logged(&self) -> Logged {
        let owner = Owner {
            session: self.session(),
            agent: self.record.agent_id.as_deref().map(Digest::of),
        };
        Logged {
            owner: Some(Arc::new(owner)),
            request_id: self.record.request_id.as_deref().map(Digest::of),
            ..Logged::default()
        }
    }
}

/// Several runs may write to one file, even at once. Their lines are told apart by session.
#[derive(Default)]
pub struct StreamJsonReader {
    runs: Vec<StreamConversation>,
    by_session: HashMap<Digest, usize>,
    latest_run: usize,
    /// The `uuid` of each `result`, so that a run which is in the file twice counts once.
    results: HashSet<Digest>,
}

impl FormatReader for StreamJsonReader {
    fn description() -> &'static str {
        "`claude -p` stream-json"
    }

    fn recognises(record: &Probe) -> bool {
        match &*record.kind {
            "" => false,
            "control_request" | "control_response" => true,
            _ => record.has("session_id") || record.has("parent_tool_use_id"),
        }
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::StreamJson
    }

    fn read(&mut self, text: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        let line = Line::parse(text, origin)?;
        if &*line.record.kind == "result"
            && let Some(uuid) = line.record.uuid.as_deref()
            && !self.results.insert(Digest::of((uuid, line.session())))
        {
            return Ok(());
        }

        if let Some(folder) = line.record.cwd.as_deref() {
            out.emit(line.at, Change::Fact(Fact::Project(folder.into())));
        }
        self.latest_run = self.run_of(&line, out);
        self.runs[self.latest_run].read(&line, out)
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        for run in &self.runs {
            run.pause(out);
        }
        Ok(())
    }
}

impl StreamJsonReader {
    /// A line with no session is the latest run's.
    fn run_of(&mut self, line: &Line, out: &mut Output) -> usize {
        if self.runs.is_empty() {
            self.runs.push(StreamConversation::open(line.at, out));
        }
        let Some(session) = line.record.session_id.as_deref() else {
            return self.latest_run;
        };
        if let Some(&run) = self.by_session.get(&Digest::of(session)) {
            return run;
        }

        let mut run = self.latest_run;
        if !self.runs[run].claims_new_id() {
            run = self.runs.len();
            self.runs.push(StreamConversation::open(line.at, out));
        }
        self.by_session.insert(Digest::of(session), run);
        out.emit(line.at, Change::Fact(Fact::Session(session.into())));
        run
    }
}
