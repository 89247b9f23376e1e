//! What the books keep of each consultation.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::first_response_of_turn;
use crate::cost::Bill;
use crate::model::advisor::{CallProgress, Consultation};
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, IterationKind, WireLog};
use crate::timestamp::Timestamp;

/// One consultation, for reports.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct AdvisorCall {
    pub line: u32,
    /// `None` if there is none yet, or if the transcript has only the call's usage.
    #[serde(skip)]
    pub result: Option<EntryId>,
    /// Why it failed. Only an account that was given the transcript's bodies has this.
    pub error_code: Option<Arc<str>>,
    pub at: Option<Timestamp>,
    pub wait: Option<Duration>,
    pub progress: Option<CallProgress>,
    pub model: Option<Arc<str>>,
    /// Its position among the posting's `spends`.
    pub spend: Option<usize>,
    /// `wait` is the advisor's own time, and not an artefact of how the transcript was written.
    pub is_timed: bool,
    pub is_in_sub_agent: bool,
    /// It was asked in the first response of its turn.
    pub opens_turn: bool,
    /// It was asked in an earlier response than the one that has its result.
    pub was_deferred: bool,
    pub follows_compaction: bool,
}

/// The consultations that ended in a response.
pub(super) fn of_response(
    conversation: &Conversation,
    id: ExchangeId,
    bill: &Bill,
) -> Box<[AdvisorCall]> {
    let mut calls = Vec::new();
    for consultation in conversation.consultations(id) {
        let mut call = AdvisorCall::of(conversation, id, &consultation);
        if bill.in_flight {
            call.spend = None;
        }
        calls.push(call);
    }
    if bill.in_flight {
        return calls.into();
    }

    // A log that was cut down may hold only the usage of a call. Those with a result come first.
    let last_with_a_result = calls.iter().filter_map(|call| call.spend).max();
    for (position, charge) in bill.charges.iter().enumerate() {
        if charge.kind == IterationKind::Advisor && Some(position) > last_with_a_result {
            calls.push(AdvisorCall {
                model: charge.model.clone(),
                spend: Some(position),
                ..AdvisorCall::made_in(conversation, id)
            });
        }
    }
    calls.into()
}

impl AdvisorCall {
    /// What the response that made a call tells of it.
    fn made_in(conversation: &Conversation, id: ExchangeId) -> Self {
        let exchange = &conversation[id];
        let thread = &conversation[conversation[exchange.turn].thread];

        Self {
            line: exchange.line,
            at: exchange.started(),
            is_in_sub_agent: thread.is_sub_agent || exchange.owner().agent.is_some(),
            opens_turn: first_response_of_turn(conversation, exchange).key == exchange.key,
            ..Self::default()
        }
    }

    fn of(conversation: &Conversation, ended_in: ExchangeId, consultation: &Consultation) -> Self {
        let entry = &conversation[consultation.entry];
        let made_in = entry.exchange.unwrap_or(ended_in);
        let was_deferred = made_in != ended_in;

        Self {
            line: entry.line,
            result: consultation.result,
            at: entry.at(),
            wait: consultation.wait,
            progress: Some(consultation.progress),
            model: consultation.model.cloned(),
            spend: consultation.billed.map(|(_, position)| position),
            is_timed: consultation
                .wait
                .is_some_and(|wait| is_a_true_wait(wait, &conversation[ended_in], was_deferred)),
            was_deferred,
            follows_compaction: conversation.follows_compaction(consultation.entry),
            ..Self::made_in(conversation, made_in)
        }
    }
}

/// Whether the time between a call and its result in `response` was the advisor's.
fn is_a_true_wait(wait: Duration, response: &Exchange, was_deferred: bool) -> bool {
    match response.traffic() {
        // Each event has a line and a time of its own.
        Some(traffic) if matches!(traffic.wire, WireLog::Within(_)) => true,
        // A response that was recorded whole has one time for all its blocks.
        Some(_) => !wait.is_zero(),
        // In a log, the wait for a deferred call includes the tools that ran first.
        None => !wait.is_zero() && !was_deferred,
    }
}
