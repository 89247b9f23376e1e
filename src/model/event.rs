//! What every source yields: live chat, the tap and each reader of files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::headers::REPLAYED_REQUEST_ID;
use super::{
    AgentReport, Block, Body, Digest, Failure, HistoryEdit, LoggedCompaction, Owner, Provenance,
    Reply, RequestPart, Role, RunningTotal, Sent, SidePurpose, SourceId, Span, WireEvent,
};
use crate::catalog::Effort;
use crate::timestamp::Timestamp;

/// A source's own number for a thread. The fold gives it a dense `ThreadId`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct ThreadKey(pub u32);

/// A source's own number for a turn. The fold gives it a dense `TurnId`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct TurnKey(pub u32);

/// A source's own number for a request. The fold gives it a dense `ExchangeId`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct RequestKey(pub u32);

/// A change to a conversation, with its time where that is known.
#[derive(Clone, Debug)]
pub struct Event {
    pub at: Option<Timestamp>,
    pub change: Change,
}

/// All that can happen to a conversation.
#[derive(Clone, Debug)]
pub enum Change {
    Fact(Fact),
    /// The thread is a sub-agent, started by `call` if that is known.
    SubAgent {
        thread: ThreadKey,
        call: Option<Digest>,
    },
    /// The thread is only what a parent's log quotes of a sub-agent.
    Excerpt(ThreadKey),
    /// A new turn, which becomes its thread's current one. `fork` cuts the parent after that request.
    Turn {
        turn: TurnKey,
        thread: ThreadKey,
        parent: Option<TurnKey>,
        fork: Option<RequestKey>,
    },
    /// The turn that has just opened is a side request, and leaves for a thread of its own.
    SideRequest {
        turn: TurnKey,
        purpose: SidePurpose,
    },
    Select(TurnKey),
    /// A whole block or a notice.
    Entry {
        turn: TurnKey,
        role: Role,
        request: Option<RequestKey>,
        block: Block,
    },
    /// The turn's latest notice also changes what is sent from there on.
    EditHistory {
        turn: TurnKey,
        edit: Box<HistoryEdit>,
    },
    /// More output from a command that is running.
    Output {
        turn: TurnKey,
        call: Box<str>,
        text: Box<str>,
    },
    Request(Box<RequestStart>),
    /// A record from which a log's requests can be rebuilt.
    RequestPart {
        part: RequestPart,
        record: Span,
    },
    Head {
        request: RequestKey,
        status: u16,
        headers: Body,
    },
    /// The response comes from a replay.
    Replayed(RequestKey),
    /// `stored` is the record that holds the event, where it can be read again.
    Wire {
        request: RequestKey,
        event: WireEvent,
        stored: Option<Span>,
    },
    /// An account of a response that was not streamed to us. The most complete one stands.
    Reply {
        request: RequestKey,
        reply: Box<Reply>,
    },
    End {
        request: RequestKey,
        failure: Option<Box<Failure>>,
    },
    RunningTotal(Box<RunningTotal>),
    /// The session went on at this time, so the running totals so far cover nothing later.
    SessionResumed(Timestamp),
    AgentReport(Box<AgentReport>),
    Compaction(Box<LoggedCompaction>),
    /// The file is the own log of this sub-agent.
    AgentLog(Digest),
    /// The torn last line of a file has been finished after all.
    Healed {
        line: u32,
    },
}

/// The start of an exchange.
#[derive(Clone, Debug, Default)]
pub struct RequestStart {
    pub key: RequestKey,
    pub turn: TurnKey,
    pub source: SourceId,
    pub line: u32,
    pub provenance: Provenance,
    pub advisor: Option<Arc<str>>,
    pub sent: Option<Arc<Sent>>,
    pub logged: Logged,
}

/// What a client notes about a request, beside its body and its response.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Logged {
    pub owner: Option<Arc<Owner>>,
    /// The API's `request-id`.
    pub request_id: Option<Digest>,
    /// The id of the `api-request` record that describes the body.
    pub request_ref: Option<Digest>,
    /// The model was asked for through one of Bedrock's regional endpoints.
    pub is_regional: bool,
    pub effort: Option<Effort>,
    /// The git branch that the client was on.
    pub branch: Option<Arc<str>>,
    /// The client names the advisor whenever it offers one, so no name means no offer.
    pub notes_offers: bool,
}

impl Logged {
    /// Whether the response came from a replay, and so cost nothing.
    pub fn is_replayed(&self) -> bool {
        self.request_id == Some(Digest::of(REPLAYED_REQUEST_ID))
    }
}

/// Something that is true of a whole transcript.
#[derive(Clone, Debug)]
pub enum Fact {
    /// A title that a person chose outranks one that a program wrote.
    Title {
        text: Box<str>,
        chosen: bool,
    },
    Project(Box<str>),
    Session(Box<str>),
    /// The file lacks the beginning of its conversation.
    BeginsMidway,
    Draft(Box<str>),
    /// The draft keeps so many of its files, and gets these.
    DraftFiles {
        keep: usize,
        add: Vec<Arc<str>>,
    },
    /// The settings for later turns, by name.
    Settings(Arc<BTreeMap<String, String>>),
}
