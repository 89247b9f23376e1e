//! Events, and the conversation that they fold into. No IO and no clock.

pub mod advisor;
mod before;
mod block;
mod body;
mod conversation;
mod entry;
mod event;
mod exchange;
mod failure;
mod fold;
pub mod harness;
pub mod headers;
pub mod history;
pub mod images;
mod marks;
pub mod meaning;
mod partial;
mod prompts;
mod removal;
mod reply;
pub mod rules;
mod scan;
pub mod secrets;
pub mod sendable;
mod sent;
pub mod sse;
mod thread;
mod tokens;
pub mod tool_call;
mod totals;
mod traffic;
mod usage;
mod wire;

pub use block::{Block, Digest, Harness, Kind, Notice, Role, RoughSize, Skeleton, Tool, is_blank};
pub use body::{Bodies, Body, Origin, SourceId, Span, as_block, text_block};
pub use conversation::{Conversation, Damage, EntryId, ExchangeId, ThreadId, TurnId};
pub use entry::{Content, Entry};
pub use event::{Change, Event, Fact, Logged, RequestKey, RequestStart, ThreadKey, TurnKey};
pub use exchange::{Exchange, Provenance, State};
pub use failure::{Cause, Failure};
pub use history::{HistoryEdit, RecordRef};
pub use marks::Marks;
pub use partial::Partial;
pub use removal::Removal;
pub use reply::{Completeness, MessageFields, Reply, StopReason};
pub use scan::{Contents, Scanned, blocks_of, content_blocks, role_of};
pub use sent::{
    ADVISOR_TOOL, Binding, RequestPart, RequestSetup, Sent, SentField, WholeRequest, advisor_tool,
};
pub use thread::{SidePurpose, Thread, Turn};
pub use tokens::{PromptSegment, Tokens};
pub use totals::{AgentReport, ModelTotal, Owner, RunningTotal, TotalScope};
pub use traffic::{Traffic, WireLog};
pub use usage::{Iteration, IterationKind, Reported, Terms, Tier, Usage, mentions_token_counts};
pub use wire::{Delta, StreamEventKind, WireEvent};
