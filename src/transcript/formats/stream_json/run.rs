//! One conversation in a stream, with its sub-agents and its running totals.

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::Line;
use super::agent::Agent;
use crate::json;
use crate::model::{
    Block, Change, Digest, HistoryEdit, Notice, RecordRef, Reported, RequestKey, RunningTotal,
    TotalScope, TurnKey, WireEvent,
};
use crate::timestamp::Timestamp;
use crate::transcript::formats::client_records::{model_totals, preserved, unknown_record};
use crate::transcript::formats::{Output, Unreadable};

/// One conversation in a stream, with its sub-agents and its running totals.
pub struct StreamConversation {
    main: Agent,
    /// By the call that started each.
    sub_agents: HashMap<Digest, Agent>,
    /// Where the blocks of each line are, by its `uuid`.
    records: HashMap<Digest, RecordRef>,
    has_started: bool,
    /// It has been reset, and goes on under a new session id.
    awaits_new_id: bool,
    /// The first and the latest time since the previous `result`.
    first_time: Option<Timestamp>,
    latest_time: Option<Timestamp>,
}

impl StreamConversation {
    pub fn open(at: Option<Timestamp>, out: &mut Output) -> Self {
        Self {
            main: Agent::open(None, at, out),
            sub_agents: HashMap::default(),
            records: HashMap::default(),
            has_started: false,
            awaits_new_id: false,
            first_time: None,
            latest_time: None,
        }
    }

    /// Whether a session id that has not been seen is this run's. A handshake has no id, and the
    /// desktop app writes the first prompt under an id of its own.
    pub fn claims_new_id(&mut self) -> bool {
        let is_only_a_prelude = !self.has_started && !self.main.has_responded();
        std::mem::take(&mut self.awaits_new_id) || is_only_a_prelude
    }

    /// Hands a line to its agent, or reads it as a result or a notice. A repeated message is skipped.
    pub fn read(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        let record = &line.record;
        let uuid = record.uuid.as_deref().map(Digest::of);
        if uuid.is_some_and(|uuid| self.records.contains_key(&uuid)) && record.message.is_some() {
            return Ok(());
        }

        self.first_time = self.first_time.or(line.at);
        self.latest_time = self.latest_time.max(line.at);
        self.supersede(line, out);

        let mut blocks = line.origin.span_of(line.text).map(RecordRef::Bytes);
        match (
            &*record.kind,
            record.message.or(record.event).map(RawValue::get),
        ) {
            ("assistant", Some(message)) => {
                blocks = self
                    .agent(line, out)
                    .read_assistant(message, line, out)?
                    .or(blocks)
            }
            ("user", Some(message)) => self.agent(line, out).read_user(message, line, out),
            ("stream_event", Some(event)) => {
                let event = WireEvent::parse(event).ok_or(Unreadable::Shape)?;
                self.agent(line, out).read_event(event, line, out);
                return Ok(());
            }
            ("result", _) => return self.read_result(line, out),
            _ => return self.read_other(line, out),
        }

        self.records.extend(uuid.zip(blocks));
        Ok(())
    }

    fn agent(&mut self, line: &Line, out: &mut Output) -> &mut Agent {
        let Some(call) = line.record.parent_tool_use_id.as_deref().map(Digest::of) else {
            return &mut self.main;
        };
        self.sub_agents
            .entry(call)
            .or_insert_with(|| Agent::open(Some(call), line.at, out))
    }

    /// Takes the lines that this one names out of the history.
    fn supersede(&mut self, line: &Line, out: &mut Output) {
        let uuids = line
            .record
            .supersedes
            .iter()
            .chain(&line.record.retracted_message_uuids)
            .flatten();
        let records: Vec<_> = uuids
            .filter_map(|uuid| self.records.get(&Digest::of(&**uuid)).copied())
            .collect();
        if records.is_empty() {
            return;
        }

        let turn = self.agent(line, out).turn;
        let text =
            "the client takes an earlier part of this answer back, and does not send it again";
        out.notice(
            line.at,
            turn,
            Block::notice(Notice::Info, text, line.origin.line),
        );
        out.emit(
            line.at,
            Change::EditHistory {
                turn,
                edit: HistoryEdit::Remove(records).into(),
            },
        );
    }

    fn read_other(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        let subtype = line.record.subtype.as_deref().unwrap_or_default();
        let turn = self.agent(line, out).turn;

        match (&*line.record.kind, subtype) {
            ("system", "compact_boundary") => self.compact(line, out),
            ("conversation_reset", _) => self.reset(line, out),
            ("system", "init") => {
                // Each turn opens with one, even where the result of the turn before is still to come.
                if std::mem::replace(&mut self.has_started, true) && self.main.has_responded() {
                    self.main.end_turn();
                }
                out.notice(
                    line.at,
                    turn,
                    Block::record(Notice::Bookkeeping, line.origin, line.text),
                );
            }
            // A request for permission quotes a tool's input, which may speak of anything.
            ("control_request" | "control_response", _) => {
                out.notice(
                    line.at,
                    turn,
                    Block::record(Notice::Bookkeeping, line.origin, line.text),
                );
            }
            _ => out.notice(line.at, turn, unknown_record(line.text, line.origin)?),
        }
        Ok(())
    }

    fn compact(&mut self, line: &Line, out: &mut Output) {
        let agent = self.agent(line, out);
        agent.go_on(line.at, out);
        agent.awaits_summary = true;
        let turn = agent.turn;
        out.notice(
            line.at,
            turn,
            Block::record(Notice::Compacted, line.origin, line.text),
        );

        let metadata = json::field(line.text, "compact_metadata").unwrap_or_default();
        if let Some(edit) = preserved(metadata, line.record.uuid.as_deref(), |uuid| {
            self.records.get(&uuid).copied()
        }) {
            out.emit(
                line.at,
                Change::EditHistory {
                    turn,
                    edit: edit.into(),
                },
            );
        }
    }

    fn reset(&mut self, line: &Line, out: &mut Output) {
        self.awaits_new_id = true;
        self.main.end_turn();
        self.main.go_on(line.at, out);

        let notice = Block::notice(
            Notice::Compacted,
            "a new conversation starts here",
            line.origin.line,
        );
        out.notice(line.at, self.main.turn, notice);
    }

    fn read_result(&mut self, line: &Line, out: &mut Output) -> Result<(), Unreadable> {
        let record = &line.record;
        let usage = record.usage.map_or("", RawValue::get);
        if let Some((iterations, stop_reason)) =
            json::field(usage, "iterations").zip(record.stop_reason)
        {
            self.main.conclude(iterations, stop_reason.get(), out);
        }
        self.pause(out);
        self.main.end_turn();

        let turn = self.main.turn;
        let notice = if record.is_error == Some(true) {
            Notice::Error
        } else {
            Notice::Bookkeeping
        };
        out.notice(line.at, turn, Block::record(notice, line.origin, line.text));

        if record.model_usage.is_some() {
            let total = self.running_total(line, turn)?;
            out.emit(None, Change::RunningTotal(total.into()));
        } else if !self.main.has_responded() {
            // Its own `usage` names no model, and there is no response to stand for it.
            unknown_record(line.text, line.origin)?;
        }
        Ok(())
    }

    fn running_total(&mut self, line: &Line, turn: TurnKey) -> Result<RunningTotal, Unreadable> {
        let record = &line.record;
        let model_usage = record.model_usage.map_or("{}", RawValue::get);

        let scope = match record.model_usage_since_last_result {
            Some(increment) => TotalScope::Increment(model_totals(increment.get())?),
            None => {
                let own_turn = json::parse::<Reported>(record.usage.map_or("{}", RawValue::get))?;
                TotalScope::Process {
                    own_turn: own_turn.top_level(),
                    follows_another: record.result_index > Some(0),
                }
            }
        };

        Ok(RunningTotal {
            scope,
            identity: Digest::of((
                record.uuid.as_deref(),
                record.result_index,
                json::one_line(model_usage),
            )),
            session: line.session(),
            turn,
            line: line.origin.line,
            models: model_totals(model_usage)?,
            requests: self.take_new_requests(),
            at: self.latest_time,
            from: self
                .first_time
                .take()
                .filter(|first| Some(*first) != line.at),
            until: line.at,
        })
    }

    fn take_new_requests(&mut self) -> Vec<RequestKey> {
        let mut requests = std::mem::take(&mut self.main.new_requests);
        for agent in self.sub_agents.values_mut() {
            requests.append(&mut agent.new_requests);
        }
        requests.sort_by_key(|request| request.0);
        requests
    }

    pub fn pause(&self, out: &mut Output) {
        let mut sub_agents: Vec<_> = self
            .sub_agents
            .values()
            .filter(|agent| !agent.new_requests.is_empty())
            .collect();
        sub_agents.sort_by_key(|agent| agent.turn.0);

        self.main.end_response(out);
        for agent in sub_agents {
            agent.end_response(out);
        }
    }
}
