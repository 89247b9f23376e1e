//! What every source yields: live chat, the proxy and each reader of files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Block, Body, Digest, Failure, Provenance, Reply, Role, Sent, SourceId, Span, Timestamp, Usage,
    WireEvent,
};

/// Sources number their own threads, turns and requests. The fold gives each a dense id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct ThreadKey(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct TurnKey(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct RequestKey(pub u32);

#[derive(Clone, Debug)]
pub struct Event {
    pub at: Option<Timestamp>,
    pub change: Change,
}

#[derive(Clone, Debug)]
pub enum Change {
    Fact(Fact),
    /// The thread is a sub-agent, started by `call` if that is known.
    SubAgent {
        thread: ThreadKey,
        call: Option<Digest>,
    },
    /// A new turn, which becomes its thread's current one. `fork` cuts the parent after that request.
    Turn {
        turn: TurnKey,
        thread: ThreadKey,
        parent: Option<TurnKey>,
        fork: Option<RequestKey>,
    },
    Select(TurnKey),
    /// A whole block or a notice.
    Entry {
        turn: TurnKey,
        role: Role,
        request: Option<RequestKey>,
        block: Block,
    },
    /// More output from a command that is running.
    Output {
        turn: TurnKey,
        call: Box<str>,
        text: Box<str>,
    },
    Request(Box<Request>),
    Head {
        request: RequestKey,
        status: u16,
        headers: Body,
    },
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
    /// A closing summary of all usage from the request `since` on.
    Totals {
        turn: TurnKey,
        since: RequestKey,
        by_model: Box<[(Arc<str>, Usage)]>,
    },
    /// The torn last line has been finished after all.
    Healed,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub key: RequestKey,
    pub turn: TurnKey,
    pub source: SourceId,
    pub line: u32,
    pub provenance: Provenance,
    pub advisor: Option<Arc<str>>,
    pub sent: Option<Arc<Sent>>,
}

#[derive(Clone, Debug)]
pub enum Fact {
    /// A title that a person chose outranks one that a program wrote.
    Title {
        text: Box<str>,
        chosen: bool,
    },
    Project(Box<str>),
    Session(Box<str>),
    Draft(Box<str>),
    /// The settings for later turns, by name.
    Settings(Arc<BTreeMap<String, String>>),
}
