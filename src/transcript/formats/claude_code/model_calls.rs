//! The requests that a client makes for itself, such as compaction, in `calls.jsonl.record`.
//!
//! One `model_call` attachment says what was `sent`, and a descendant of it what `came`.

use std::sync::Arc;

use foldhash::HashMap;

use super::Line;
use super::record::Parent;
use crate::json;
use crate::model::{
    Block, Change, Digest, Logged, MessageFields, Notice, Origin, Owner, Reply, RequestKey,
    SidePurpose, TurnKey,
};
use crate::transcript::formats::Output;
use crate::transcript::formats::output::RequestFacts;

struct Call {
    turn: TurnKey,
    request: RequestKey,
    /// As JSON.
    model: String,
    has_come: bool,
}

/// The requests that the client has made for itself, such as for compaction.
#[derive(Default)]
pub struct ModelCalls {
    calls: Vec<Call>,
    /// The position of the call that each record belongs to. Calls may interleave.
    by_uuid: HashMap<Digest, usize>,
}

impl ModelCalls {
    /// Reads one record of a request that the client made for itself, and opens or answers that request.
    pub fn read(&mut self, line: &Line, owner: Owner, out: &mut Output) {
        let uuid = line.record.id();
        if uuid.is_some_and(|uuid| self.by_uuid.contains_key(&uuid)) {
            return;
        }

        let attachment = line.record.attachment();
        let came = json::field(attachment, "came");
        let mut position = self.call_of(line, came.is_some());
        if json::field(attachment, "sent").is_some() || (came.is_some() && position.is_none()) {
            position = Some(self.open(line, owner, out));
        }
        let Some(position) = position else {
            return;
        };

        self.by_uuid.extend(uuid.map(|uuid| (uuid, position)));
        let call = &mut self.calls[position];
        out.notice(
            line.at,
            call.turn,
            Block::record(Notice::Bookkeeping, line.origin, line.text),
        );
        if let Some(came) = came {
            call.answer(came, line, out);
        }
    }

    /// An answer whose chain of parents is broken is taken to be that of the oldest open call.
    fn call_of(&self, line: &Line, is_answer: bool) -> Option<usize> {
        if let Parent::Record(parent) = line.record.parent()
            && let Some(&position) = self.by_uuid.get(&parent)
        {
            return Some(position);
        }
        if !is_answer {
            return None;
        }
        self.calls.iter().position(|call| !call.has_come)
    }

    fn open(&mut self, line: &Line, owner: Owner, out: &mut Output) -> usize {
        let attachment = line.record.attachment();
        let purpose = match json::text_field(attachment, "source").as_deref() {
            Some("compact") => SidePurpose::Compaction,
            _ => SidePurpose::Other,
        };
        let turn = out.open_thread(line.at);
        out.emit(line.at, Change::SideRequest { turn, purpose });

        // The record's own id tells this call from others, and finds it again in a copy of the file.
        let logged = Logged {
            owner: Some(Arc::new(owner)),
            request_id: line.record.id(),
            ..Logged::default()
        };
        let request = out.open_request(
            line.at,
            turn,
            RequestFacts {
                logged,
                ..RequestFacts::default()
            },
            line.origin,
        );

        let sent = json::field(attachment, "sent").unwrap_or_default();
        let model = json::field(sent, "model").unwrap_or("null").to_owned();
        let call = Call {
            turn,
            request,
            model,
            has_come: false,
        };
        call.report("{}", line, out);

        self.calls.push(call);
        self.calls.len() - 1
    }
}

impl Call {
    fn answer(&mut self, came: &str, line: &Line, out: &mut Output) {
        self.has_come = true;
        self.report(came, line, out);
    }

    /// Emits the call as a response.
    ///
    /// Until its usage has come, the call is a response that lacks it.
    fn report(&self, came: &str, line: &Line, out: &mut Output) {
        let mut message = json::with_field(Reply::EMPTY_ENVELOPE, "model", &self.model);
        for name in ["model", "stop_reason", "usage"] {
            if let Some(value) = json::field(came, name) {
                message = json::with_field(&message, name, value);
            }
        }

        let reply = Reply::new(&MessageFields::read(&message), &message, &Origin::default());
        out.emit(
            line.at,
            Change::Reply {
                request: self.request,
                reply: reply.into(),
            },
        );
        out.end(self.request);
    }
}
