//! The lines of one agent in a stream: the main one, or a sub-agent.

use std::sync::Arc;

use super::Line;
use crate::json;
use crate::model::{
    Block, Change, Digest, Harness, Kind, MessageFields, Notice, RecordRef, Reply, Reported,
    RequestKey, Scanned, StreamEventKind, ThreadKey, TurnKey, Usage, WireEvent, blocks_of,
};
use crate::timestamp::Timestamp;
use crate::transcript::formats::output::{RequestFacts, whole_line};
use crate::transcript::formats::{Output, Unreadable};

/// Results come late while a sub-agent runs in the background, but not later than this many responses.
const MAX_RESPONSES_BEFORE_A_RESULT: usize = 1000;

/// The state of one agent in a stream: the main one, or a sub-agent.
pub struct Agent {
    thread: ThreadKey,
    pub turn: TurnKey,
    turn_is_over: bool,
    /// A compaction has just happened, so the next line that the client wrote is its summary.
    pub awaits_summary: bool,
    /// Oldest first. The last one may still be added to.
    responses: Vec<Response>,
    /// The requests that no `result` has covered yet.
    pub new_requests: Vec<RequestKey>,
}

struct Response {
    id: Option<Arc<str>>,
    request: RequestKey,
    /// Its blocks come as stream events, and the `assistant` lines only repeat them.
    is_streamed: bool,
    first_prompt: Option<u64>,
    has_final_usage: bool,
    /// A line of the user's has come since its own latest.
    is_interrupted: bool,
}

impl Response {
    fn end(&self, out: &mut Output) {
        if self.is_streamed {
            out.end_unfinished(self.request);
        } else {
            out.end(self.request);
        }
    }

    /// Lines share a message id, but so may all of a gateway's responses.
    fn is_continued_by(&self, reply: &Reply) -> bool {
        let same_prompt = self.first_prompt == reply.usage.as_ref().map(Usage::first_prompt);
        self.id == reply.id && (same_prompt || !self.is_interrupted)
    }
}

/// How a response comes in a stream.
#[derive(Clone, Copy, PartialEq)]
enum Arrived {
    /// As `assistant` lines with finished blocks.
    Whole,
    /// As the API's events.
    Streamed,
}

impl Agent {
    /// `call` started it, if it is a sub-agent.
    pub fn open(call: Option<Digest>, at: Option<Timestamp>, out: &mut Output) -> Self {
        let thread = out.new_thread();
        if call.is_some() {
            out.emit(at, Change::SubAgent { thread, call });
        }

        Self {
            thread,
            turn: out.open_turn(at, thread, None),
            turn_is_over: false,
            awaits_summary: false,
            responses: Vec::new(),
            new_requests: Vec::new(),
        }
    }

    pub fn has_responded(&self) -> bool {
        !self.responses.is_empty()
    }

    pub fn end_turn(&mut self) {
        self.turn_is_over = true;
    }

    /// Opens the next turn, if the latest one is over.
    pub fn go_on(&mut self, at: Option<Timestamp>, out: &mut Output) {
        if std::mem::take(&mut self.turn_is_over) {
            self.turn = out.open_turn(at, self.thread, Some(self.turn));
        }
    }

    pub fn end_response(&self, out: &mut Output) {
        if let Some(response) = self.responses.last() {
            response.end(out);
        }
    }

    fn begin_response(&mut self, reply: &Reply, arrived: Arrived, line: &Line, out: &mut Output) {
        self.end_response(out);
        self.go_on(line.at, out);

        let facts = RequestFacts {
            logged: line.logged(),
            ..RequestFacts::default()
        };
        let request = out.open_request(line.at, self.turn, facts, line.origin);
        self.new_requests.push(request);
        self.responses.push(Response {
            id: reply.id.clone(),
            request,
            is_streamed: arrived == Arrived::Streamed,
            first_prompt: reply.usage.as_ref().map(Usage::first_prompt),
            has_final_usage: false,
            is_interrupted: false,
        });
    }

    /// Takes in an `assistant` line. Returns its response, if that is where its blocks are.
    pub fn read_assistant(
        &mut self,
        json: &str,
        line: &Line,
        out: &mut Output,
    ) -> Result<Option<RecordRef>, Unreadable> {
        let message: MessageFields = json::parse(json)?;
        if message.is_synthetic() {
            out.notice(
                line.at,
                self.turn,
                Block::record(Notice::Error, line.origin, json),
            );
            return Ok(None);
        }

        let mut reply = Reply::new(&message, json, line.origin);
        // A later `message_delta` can only add to an envelope that is in memory.
        reply.envelope = Some(json::with_field(json, "content", "[]").as_str().into());
        if !self
            .responses
            .last()
            .is_some_and(|response| response.is_continued_by(&reply))
        {
            self.begin_response(&reply, Arrived::Whole, line, out);
        }

        let Some(response) = self.responses.last_mut() else {
            return Ok(None);
        };
        let request = response.request;
        response.is_interrupted = false;
        if response.is_streamed {
            // The events that began it had no request id.
            if line.logged().is_replayed() {
                out.emit(line.at, Change::Replayed(request));
            }
            return Ok(Some(RecordRef::Response(request)));
        }

        response.has_final_usage |= reply.usage_is_final;
        out.emit(
            line.at,
            Change::Reply {
                request,
                reply: reply.into(),
            },
        );
        for block in message.blocks() {
            let block = Block::read(block, line.origin);
            out.assistant_block(line.at, self.turn, Some(request), block);
        }
        Ok(None)
    }

    /// Reads a `user` line, which begins a new turn after a finished one unless it holds a result.
    pub fn read_user(&mut self, message: &str, line: &Line, out: &mut Output) {
        if let Some(response) = self.responses.last_mut() {
            response.is_interrupted = true;
            if !response.is_streamed {
                response.end(out);
            }
        }

        let mut harness = None;
        if line.record.is_synthetic == Some(true) {
            let is_summary = std::mem::take(&mut self.awaits_summary);
            harness = Some(if is_summary {
                Harness::Summary
            } else {
                Harness::Reminder
            });
        }

        let mut blocks = Vec::new();
        for json in blocks_of(message) {
            let skeleton = Scanned::of(json).user_skeleton().written_by(harness);
            blocks.push(Block::new(skeleton, json, line.origin));
        }

        // A result that comes after the end of its turn still belongs there.
        if !blocks
            .iter()
            .any(|block| matches!(block.skeleton.kind, Kind::Result(_)))
        {
            self.go_on(line.at, out);
        }
        for block in blocks {
            out.input(line.at, self.turn, block);
        }
    }

    pub fn read_event(&mut self, event: WireEvent, line: &Line, out: &mut Output) {
        if let StreamEventKind::MessageStart(message) = &event.kind {
            let reply = Reply::new(&MessageFields::read(message), message, line.origin);
            self.begin_response(&reply, Arrived::Streamed, line, out);
        }

        let concludes = matches!(event.kind, StreamEventKind::MessageDelta);
        if let Some(response) = self.responses.last_mut()
            && (response.is_streamed || concludes)
        {
            response.has_final_usage |= concludes;
            let stored = whole_line(line.text, line.origin);
            out.wire_event(response.request, event, stored);
        }
    }

    /// The iterations of a `result` line are those of its turn's last response, which may have had
    /// no final usage. That need not be the latest response, so it is found by its prompt.
    pub fn conclude(
        &mut self,
        iterations: &str,
        stop_reason: &str,
        out: &mut Output,
    ) -> Option<()> {
        let usage = json::object([("iterations", iterations)]);
        let parsed = Usage::from(&json::parse::<Reported>(&usage).ok()?);

        let mut recent = self
            .responses
            .iter_mut()
            .rev()
            .take(MAX_RESPONSES_BEFORE_A_RESULT);
        let response = recent.find(|response| {
            response
                .first_prompt
                .is_none_or(|prompt| prompt == parsed.first_prompt())
        })?;
        if std::mem::replace(&mut response.has_final_usage, true) {
            return None;
        }

        let executed = parsed
            .iterations()
            .iter()
            .filter(|iteration| iteration.is_executor());
        let output: u64 = executed.map(|iteration| iteration.tokens.output).sum();
        let usage = json::with_field(&usage, "output_tokens", &output.to_string());
        let delta = json::object([("stop_reason", stop_reason)]);
        let event = json::object([
            ("type", "\"message_delta\""),
            ("delta", &delta),
            ("usage", &usage),
        ]);

        let event = WireEvent::parse(&event)?;
        out.wire_event(response.request, event, None);
        response.end(out);
        Some(())
    }
}
