//! One consultation, put together from the two blocks and the iteration that record it.

use std::sync::Arc;
use std::time::Duration;

use super::{
    Conversation, EntryId, ExchangeId, Iteration, IterationKind, Kind, Marks, StopReason, Tool,
};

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

#[derive(Clone, Debug)]
pub struct Consultation<'a> {
    pub result: Option<EntryId>,
    pub progress: Progress,
    pub model: Option<&'a Arc<str>>,
    pub wait: Option<Duration>,
    /// The exchange that is billed for it, and which of its passes this is.
    pub billed: Option<(ExchangeId, usize)>,
    pub pass: Option<&'a Iteration>,
    /// The exchange that is open while the advisor works.
    pub awaited_in: Option<ExchangeId>,
}

impl Conversation {
    /// `entry` is an advisor call, or a result that has none.
    pub fn consultation(&self, entry: EntryId) -> Consultation<'_> {
        let result = if self[entry].kind() == Kind::Call(Tool::Advisor) {
            self[entry].partner
        } else {
            Some(entry)
        };
        let billed = result.and_then(|result| self.advisor_pass(result));
        let pass = billed.and_then(|(exchange, index)| {
            self[exchange].reply.usage.as_ref()?.iterations().get(index)
        });
        let offered = self[entry]
            .exchange
            .and_then(|exchange| self[exchange].advisor.as_ref());
        let latest = self[self[entry].turn].exchanges.last().copied();
        let awaited_in = latest.filter(|&latest| result.is_none() && self[latest].is_open());
        let progress = match result.map(|result| &self[result]) {
            Some(result) if result.is(Marks::FAILED) => Progress::Failed,
            Some(result) if result.is(Marks::TRUNCATED) => Progress::Truncated,
            Some(result) if result.is(Marks::ENCRYPTED) => Progress::Encrypted,
            Some(_) => Progress::Advice,
            None if awaited_in.is_some() => Progress::Waiting,
            None if self.is_deferred(entry) => Progress::Deferred,
            None => Progress::Unanswered,
        };
        let wait = result.filter(|&result| result != entry).and_then(|result| {
            // A deferred call only starts with the request that gets its result.
            let resumed = self[result]
                .exchange
                .filter(|_| self[result].exchange != self[entry].exchange);
            let resumed = resumed.filter(|&exchange| self[exchange].traffic.is_some());
            let began = resumed.map_or(self[entry].at, |exchange| self[exchange].started);
            Some(self[result].at?.since(began?))
        });
        let model = pass.and_then(|pass| pass.model.as_ref()).or(offered);
        Consultation {
            result,
            progress,
            model,
            wait,
            billed,
            pass,
            awaited_in,
        }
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

    /// Usage entries carry no id, so they pair with results by order. A failed call may have none.
    fn advisor_pass(&self, result: EntryId) -> Option<(ExchangeId, usize)> {
        let id = self[result].exchange?;
        let passes = self[id]
            .reply
            .usage
            .as_ref()?
            .iterations()
            .iter()
            .enumerate();
        let passes: Vec<_> = passes
            .filter(|(_, pass)| pass.kind == IterationKind::Advisor)
            .map(|(index, _)| index)
            .collect();
        let mut results = self[id].blocks.clone();
        results.retain(|&block| self[block].kind() == Kind::Result(Tool::Advisor));
        if results.len() != passes.len() {
            results.retain(|&result| !self[result].is(Marks::FAILED));
        }
        Some((
            id,
            *passes.get(results.iter().position(|&other| other == result)?)?,
        ))
    }

    /// How many consultations an exchange began. Logs that were cut down may hold only their usage.
    pub fn advisor_calls(&self, id: ExchangeId) -> usize {
        let count = |kind| {
            self[id]
                .blocks
                .iter()
                .filter(|&&block| self[block].kind() == kind)
                .count()
        };
        let passes = self[id]
            .reply
            .usage
            .iter()
            .flat_map(|usage| usage.iterations());
        let billed = passes
            .filter(|pass| pass.kind == IterationKind::Advisor)
            .count();
        count(Kind::Call(Tool::Advisor)) + billed.saturating_sub(count(Kind::Result(Tool::Advisor)))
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
