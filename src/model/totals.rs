//! Usage that a client reports apart from the responses that spent it.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::{Digest, RequestKey, Tokens, TurnKey, Usage};
use crate::timestamp::Timestamp;

/// The client session that made a request, and the sub-agent within it.
///
/// This ties together the files that tell of the same work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Owner {
    pub session: Option<Digest>,
    pub agent: Option<Digest>,
}

/// A client's own sum of what it has spent: a log's `cost-state`, or a stream's `result`.
#[derive(Clone, Debug)]
pub struct RunningTotal {
    pub scope: TotalScope,
    /// The same for every copy of the record.
    pub identity: Digest,
    pub session: Option<Digest>,
    pub turn: TurnKey,
    pub line: u32,
    /// The file's own requests since its previous total.
    pub requests: Vec<RequestKey>,
    /// When it was written, or the last time that is known before that.
    pub at: Option<Timestamp>,
    /// The times between which it covers the session's requests in other files.
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub models: Vec<ModelTotal>,
}

/// What a running total has been counting since.
#[derive(Clone, Debug)]
pub enum TotalScope {
    /// A log's total, which resumed and forked sessions carry on under the same start time.
    Session { started: Option<Timestamp> },
    /// A stream's total, which says itself how much is new.
    Increment(Vec<ModelTotal>),
    /// A stream's total that may or may not carry on an earlier one.
    Process {
        /// What the main agent spent in this turn alone.
        own_turn: Tokens,
        /// It is known not to be the first result of its process.
        follows_another: bool,
    },
}

/// One model's part of a running total.
#[derive(Clone, Debug, Default)]
pub struct ModelTotal {
    pub model: Arc<str>,
    /// Writes with no stated lifetime are among the five-minute ones.
    pub tokens: Tokens,
    pub lifetimes_are_known: bool,
    pub web_searches: u64,
    /// The client's own figure, if that is at list prices.
    pub usd: Option<Decimal>,
}

/// A log's note that its history was compacted, which took a request that the log itself does not have.
#[derive(Clone, Debug)]
pub struct LoggedCompaction {
    /// The same for every copy of the record.
    pub identity: Digest,
    pub owner: Owner,
    pub turn: TurnKey,
    pub line: u32,
    pub at: Option<Timestamp>,
    pub is_copied: bool,
}

/// What a parent's log says of a sub-agent in the result of the call that started it.
#[derive(Clone, Debug)]
pub struct AgentReport {
    /// The same for every copy of the record.
    pub identity: Digest,
    /// The oldest logs give their sub-agents no id.
    pub owner: Owner,
    pub turn: TurnKey,
    pub line: u32,
    pub at: Option<Timestamp>,
    pub is_copied: bool,
    pub model: Option<Arc<str>>,
    /// The usage of its last response. One that runs in the background has none.
    pub last_usage: Option<Usage>,
    pub usage_is_final: bool,
    pub tool_calls: u32,
}
