//! One consultation, put together from the two blocks and the iteration that record it.

use std::sync::Arc;
use std::time::Duration;

use super::{Conversation, EntryId, ExchangeId, Iteration, Kind, Marks, StopReason, Tool};

/// How far a consultation has come, or how it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Progress {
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
    pub result: Option<EntryId>,
    pub progress: Progress,
    pub model: Option<&'a Arc<str>>,
    pub wait: Option<Duration>,
    /// The exchange that is billed for it, and the position among that one's iterations.
    pub billed: Option<(ExchangeId, usize)>,
    pub pass: Option<&'a Iteration>,
    /// The exchange that is open while the advisor works.
    pub awaited_in: Option<ExchangeId>,
}

impl Conversation {
    /// `entry` is an advisor call, or a result that has none.
    pub fn consultation(&self, entry: EntryId) -> Consultation<'_> {
        let result = match self[entry].kind() {
            Kind::Call(Tool::Advisor) => self[entry].partner,
            _ => Some(entry),
        };
        let billed = result.and_then(|result| self.billed_iteration(result));
        let iteration = billed.and_then(|(id, position)| self[id].iterations().get(position));

        let latest = self[self[entry].turn].exchanges.last().copied();
        let awaited_in = latest.filter(|&latest| result.is_none() && self[latest].is_open());
        let progress = match (result, awaited_in) {
            (Some(result), _) => self.outcome_of(result),
            (None, Some(_)) => Progress::Waiting,
            (None, None) if self.is_deferred(entry) => Progress::Deferred,
            (None, None) => Progress::Unanswered,
        };

        let named = iteration.and_then(|iteration| iteration.model.as_ref());
        let offered = self[entry]
            .exchange
            .and_then(|id| self[id].advisor.as_ref());
        Consultation {
            result,
            progress,
            model: named.or(offered),
            wait: result.and_then(|result| self.wait(entry, result)),
            billed,
            pass: iteration,
            awaited_in,
        }
    }

    fn outcome_of(&self, result: EntryId) -> Progress {
        let result = &self[result];
        if result.is(Marks::FAILED) {
            Progress::Failed
        } else if result.is(Marks::TRUNCATED) {
            Progress::Truncated
        } else if result.is(Marks::ENCRYPTED) {
            Progress::Encrypted
        } else {
            Progress::Advice
        }
    }

    fn wait(&self, call: EntryId, result: EntryId) -> Option<Duration> {
        if call == result {
            return None;
        }

        // A deferred call only starts with the request that gets its result.
        let mut began = self[call].at;
        if self[result].exchange != self[call].exchange
            && let Some(resumed) = self[result].exchange
            && self[resumed].traffic.is_some()
        {
            began = self[resumed].started;
        }
        Some(self[result].at?.since(began?))
    }

    fn is_deferred(&self, call: EntryId) -> bool {
        let turn = &self[self[call].turn];
        let stop = turn
            .exchanges
            .last()
            .and_then(|&latest| self[latest].reply.stop);
        turn.children.is_empty()
            && matches!(stop, Some(StopReason::PauseTurn | StopReason::ToolUse))
    }

    /// Iterations carry no id, so they pair with results by order. A failed call may have none.
    fn billed_iteration(&self, result: EntryId) -> Option<(ExchangeId, usize)> {
        let id = self[result].exchange?;
        let iterations = self[id].iterations();
        let positions: Vec<_> = (0..iterations.len())
            .filter(|&at| iterations[at].is_advisor())
            .collect();

        let mut results = self[id].blocks.clone();
        results.retain(|&block| self[block].kind() == Kind::Result(Tool::Advisor));
        if results.len() != positions.len() {
            results.retain(|&result| !self[result].is(Marks::FAILED));
        }

        let number = results.iter().position(|&other| other == result)?;
        Some((id, *positions.get(number)?))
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

        let billed = self[id]
            .iterations()
            .iter()
            .filter(|iteration| iteration.is_advisor());
        calls + billed.count().saturating_sub(results)
    }
}

/// An advisor error code in plain words.
pub fn explain_error(code: &str) -> &'static str {
    match code {
        "max_uses_exceeded" => "this request had used up its advisor calls",
        "too_many_requests" => "the advisor's rate limit was reached",
        "overloaded" => "the advisor had no capacity",
        "prompt_too_long" => "the conversation is larger than the advisor's context window",
        "execution_time_exceeded" => "the advisor took too long",
        "model_not_found" => "the advisor's model is not available",
        _ => "the advisor was unavailable",
    }
}
