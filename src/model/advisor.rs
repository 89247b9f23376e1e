//! One consultation, put together from the two blocks and the iteration that record it.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Conversation, EntryId, ExchangeId, Harness, Kind, Marks, Notice, StopReason, Tool, TurnId,
};

/// Whether a request let the executor consult an advisor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Offer {
    Absent,
    /// The transcript has only the response.
    #[default]
    Unknown,
    Made,
}

/// How far a consultation has come, or how it ended.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray, Deserialize, Serialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum CallProgress {
    Waiting,
    Advice,
    Encrypted,
    Truncated,
    Failed,
    /// The response ended with the call pending, and the next one is to open with the result.
    Deferred,
    #[strum(serialize = "never answered")]
    Unanswered,
}

/// One call to the advisor.
#[derive(Clone, Debug)]
pub struct Consultation<'a> {
    /// The call, or the result if its call was not recorded.
    pub entry: EntryId,
    pub result: Option<EntryId>,
    pub progress: CallProgress,
    pub model: Option<&'a Arc<str>>,
    pub wait: Option<Duration>,
    /// The exchange that is billed for it, and the position among that one's iterations.
    pub billed: Option<(ExchangeId, usize)>,
    /// The exchange that is open while the advisor works.
    pub awaited_in: Option<ExchangeId>,
}

/// For each result in one response, the position of the iteration that paid for it.
type BilledIterations = HashMap<EntryId, usize>;

impl Conversation {
    /// `entry` is an advisor call, or a result that has none.
    ///
    /// This reads the whole response. For all of its calls, use [`Self::consultations`].
    pub fn consultation(&self, entry: EntryId) -> Consultation<'_> {
        let answered_in = self
            .advisor_result(entry)
            .and_then(|result| self[result].exchange);
        let billed = answered_in.map(|id| self.billed_iterations(id));
        self.put_together(entry, &billed.unwrap_or_default())
    }

    /// The consultations whose result came in this response, and its calls that have none.
    pub fn consultations(&self, id: ExchangeId) -> Vec<Consultation<'_>> {
        let mut entries = Vec::new();
        for &block in &self[id].blocks {
            match (self[block].kind(), self[block].partner) {
                (Kind::Call(Tool::Advisor), None) => entries.push(block),
                (Kind::Result(Tool::Advisor), call) => entries.push(call.unwrap_or(block)),
                _ => {}
            }
        }
        if entries.is_empty() {
            return Vec::new();
        }

        let billed = self.billed_iterations(id);
        entries
            .into_iter()
            .map(|entry| self.put_together(entry, &billed))
            .collect()
    }

    /// `entry` is an advisor call, or a result that has none.
    pub fn progress_of(&self, entry: EntryId) -> CallProgress {
        if let Some(result) = self.advisor_result(entry) {
            self.outcome_of(result)
        } else if self.open_exchange_after(entry).is_some() {
            CallProgress::Waiting
        } else if self.is_deferred(entry) {
            CallProgress::Deferred
        } else {
            CallProgress::Unanswered
        }
    }

    fn put_together(&self, entry: EntryId, iterations: &BilledIterations) -> Consultation<'_> {
        let result = self.advisor_result(entry);
        let billed = result.and_then(|result| {
            let position = iterations.get(&result)?;
            Some((self[result].exchange?, *position))
        });

        let named = billed.and_then(|(id, position)| self[id].model_of_iteration(position));
        let offered = self[entry].exchange.and_then(|id| self[id].advisor());
        let awaited_in = match result {
            Some(_) => None,
            None => self.open_exchange_after(entry),
        };

        Consultation {
            entry,
            result,
            progress: self.progress_of(entry),
            model: named.or(offered),
            wait: result.and_then(|result| self.wait(entry, result)),
            billed,
            awaited_in,
        }
    }

    fn advisor_result(&self, entry: EntryId) -> Option<EntryId> {
        match self[entry].kind() {
            Kind::Call(_) => self[entry].partner,
            _ => Some(entry),
        }
    }

    fn open_exchange_after(&self, call: EntryId) -> Option<ExchangeId> {
        let latest = *self[self[call].turn].exchanges.last()?;
        self[latest].is_open().then_some(latest)
    }

    fn outcome_of(&self, result: EntryId) -> CallProgress {
        let result = &self[result];
        if result.is(Marks::FAILED) {
            CallProgress::Failed
        } else if result.is(Marks::TRUNCATED) {
            CallProgress::Truncated
        } else if result.is(Marks::ENCRYPTED) {
            CallProgress::Encrypted
        } else {
            CallProgress::Advice
        }
    }

    fn wait(&self, call: EntryId, result: EntryId) -> Option<Duration> {
        if call == result {
            return None;
        }

        // A deferred call only starts with the request that gets its result.
        let mut began = self[call].at();
        if self[result].exchange != self[call].exchange
            && let Some(resumed) = self[result].exchange
            && self[resumed].traffic().is_some()
        {
            began = self[resumed].started();
        }
        Some(self[result].at()?.since(began?))
    }

    fn is_deferred(&self, call: EntryId) -> bool {
        let turn = &self[self[call].turn];
        let stop = turn.exchanges.last().and_then(|&latest| self[latest].stop);
        turn.children.is_empty()
            && matches!(stop, Some(StopReason::PauseTurn | StopReason::ToolUse))
    }

    /// Iterations carry no id, so they pair with results by order. A failed call may have none.
    fn billed_iterations(&self, id: ExchangeId) -> BilledIterations {
        let iterations = self[id].iterations();
        let positions: Vec<_> = (0..iterations.len())
            .filter(|&at| iterations[at].is_advisor())
            .collect();

        let mut results = self[id].blocks.to_vec();
        results.retain(|&block| self[block].kind() == Kind::Result(Tool::Advisor));
        if results.len() != positions.len() {
            results.retain(|&result| !self[result].is(Marks::FAILED));
        }
        results.into_iter().zip(positions).collect()
    }

    /// Whether the history was compacted between the consultation before this call and the call.
    pub fn follows_compaction(&self, call: EntryId) -> bool {
        self.would_follow_compaction(self[call].turn, call)
    }

    /// The same for a call that would be made in this turn, and be given this id.
    pub fn would_follow_compaction(&self, turn: TurnId, call: EntryId) -> bool {
        let mut end = None;

        for turn in self.lineage(Some(turn)) {
            let entries = &self[turn].entries;
            let before_call = entries.partition_point(|&entry| entry < call);
            let on_branch = end.map_or(before_call, |end| before_call.min(end as usize));

            for &entry in entries[..on_branch].iter().rev() {
                match self[entry].kind() {
                    Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor) => return false,
                    Kind::Compaction
                    | Kind::Harness(Harness::Summary)
                    | Kind::Notice(Notice::Compacted | Notice::CompactedOlder) => return true,
                    _ => {}
                }
            }
            end = self[turn].fork;
        }
        false
    }

    /// How many consultations an exchange began.
    ///
    /// One whose call was not recorded counts where its advice came, or else where its usage did.
    pub fn advisor_calls(&self, id: ExchangeId) -> usize {
        let mut calls = 0;
        let mut results = 0;

        for &block in &self[id].blocks {
            match self[block].kind() {
                Kind::Call(Tool::Advisor) => calls += 1,
                Kind::Result(Tool::Advisor) => {
                    results += 1;
                    if self[block]
                        .partner
                        .is_none_or(|call| self[call].exchange.is_none())
                    {
                        calls += 1;
                    }
                }
                _ => {}
            }
        }

        let iterations = self[id].iterations();
        let billed = iterations.iter().filter(|iteration| iteration.is_advisor());
        calls + billed.count().saturating_sub(results)
    }
}

/// An advisor error code in plain words.
pub fn explain_error(code: &str) -> &'static str {
    match code {
        "max_uses_exceeded" => "the turn had used up its advisor calls",
        "too_many_requests" => "the advisor's rate limit was reached",
        "overloaded" => "the advisor had no capacity",
        "prompt_too_long" => "the conversation is larger than the advisor's context window",
        "execution_time_exceeded" => "the advisor took too long",
        "model_not_found" => "the advisor's model is not available",
        _ => "the advisor was unavailable",
    }
}
