//! Usage that a client reports apart from the responses that spent it.

use std::sync::Arc;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::{Digest, RequestKey, Tokens, TurnKey, Usage};
use crate::timestamp::Timestamp;

/// The client session that made a request, and the sub-agent within it.
///
/// This ties together the files that tell of the same work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Owner {
    pub session: Option<Digest>,
    pub agent: Option<Digest>,
}

impl Owner {
    /// The agent id under which every session logs the requests that the client makes for itself.
    pub const MODEL_CALLS: &str = "model-calls";
}

/// A client's own sum of what it has spent: a log's `cost-state`, or a stream's `result`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RunningTotal {
    pub scope: TotalScope,
    /// The same for every copy of the record.
    pub identity: Digest,
    pub session: Option<Digest>,
    #[serde(skip)]
    pub turn: TurnKey,
    pub line: u32,
    /// The file's own requests since its previous total.
    #[serde(skip)]
    pub requests: Vec<RequestKey>,
    /// When it was written, or the last time that is known before that.
    pub at: Option<Timestamp>,
    /// The times between which it covers the session's requests in other files.
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub models: Vec<ModelTotal>,
}

impl RunningTotal {
    /// The same for two totals of one session that have counted the same, however they are written.
    pub fn sum_digest(&self) -> Digest {
        let mut sums = Vec::new();
        for total in &self.models {
            sums.push(Digest::of((&total.model, total.tokens, total.web_searches)));
        }
        sums.sort_unstable();
        Digest::of((self.session, sums))
    }
}

/// What a running total has been counting since.
#[derive(Clone, Debug, Deserialize, Serialize)]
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
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ModelTotal {
    pub model: Arc<str>,
    /// Writes with no stated lifetime are among the five-minute ones.
    pub tokens: Tokens,
    pub lifetimes_are_known: bool,
    pub web_searches: u64,
    /// The client's own figure, if that is at list prices.
    #[serde(with = "rust_decimal::serde::str_option")]
    pub usd: Option<Decimal>,
}

/// A log's note that its history was compacted, which took a request that the log itself does not have.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct LoggedCompaction {
    /// The same for every copy of the record.
    pub identity: Digest,
    pub owner: Owner,
    #[serde(skip)]
    pub turn: TurnKey,
    pub line: u32,
    pub at: Option<Timestamp>,
    pub is_copied: bool,
}

/// What a parent's log says of a sub-agent in the result of the call that started it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AgentReport {
    /// The same for every copy of the record.
    pub identity: Digest,
    /// The oldest logs give their sub-agents no id.
    pub owner: Owner,
    #[serde(skip)]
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
