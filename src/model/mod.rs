//! Events, and the conversation that they fold into. No IO and no clock.

mod accumulate;
pub mod advisor;
mod block;
mod body;
mod conversation;
mod event;
mod exchange;
mod fold;
pub mod harness;
pub mod headers;
pub mod history;
pub mod images;
mod marks;
mod partial;
pub mod rules;
mod scan;
pub mod secrets;
pub mod sendable;
mod sent;
pub mod sse;
mod usage;
mod wire;

pub use crate::json;
pub use crate::timestamp::Timestamp;
pub use block::{Block, Digest, Harness, Kind, Notice, Role, Skeleton, Tool, is_blank};
pub use body::{Bodies, Body, Origin, SourceId, Span, as_block, text_block};
pub use conversation::{Content, Conversation, Entry, EntryId, ExchangeId, ThreadId, TurnId};
pub use event::{Change, Event, Fact, Request, RequestKey, ThreadKey, TurnKey};
pub use exchange::{
    Cause, Exchange, Failure, MessageFields, Provenance, Reply, State, StopReason, Traffic, WireLog,
};
pub use marks::Marks;
pub use partial::Partial;
pub use scan::{Contents, Scanned, blocks_of, content_blocks, role_of};
pub use sent::{ADVISOR_TOOL, Sent, Setup, WholeRequest, advisor_tool};
pub use usage::{Iteration, IterationKind, Reported, Terms, Tier, Tokens, Usage};
pub use wire::{Delta, Step, WireEvent};
