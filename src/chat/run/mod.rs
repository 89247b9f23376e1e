//! One turn: send, resume, retry and run tools until it is over. No IO happens here.

mod calls;
mod rejection;
mod request;
mod response;

use std::collections::VecDeque;

use super::budget::Reservation;
use super::compact::Compaction;
use super::{Finished, Operation, OperationEvent, Order, Prompt, Shared};
use crate::api::Options;
use crate::config::Settings;
use crate::model::{Cause, Failure, Notice, RequestKey, TurnKey};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::tools::{Invocation, ToolCall};
use crate::transcript::journal::record::Record;

/// What a turn is doing.
#[derive(Debug)]
pub enum Phase {
    /// A request is about to be built.
    Preparing,
    /// Other requests in flight may use up the budget, so this one waits for them.
    WaitingForBudget,
    Streaming(RequestKey),
    /// A failed request will be made again.
    Backoff {
        until: Timestamp,
        retry: u32,
        failure: Failure,
    },
    /// The user is asked whether a local tool may run.
    Asking(Invocation),
    /// The user is asked for the result of a tool that counsel cannot run.
    AwaitingResult(ToolCall),
    /// A local tool is running.
    Running {
        tool: String,
        output: String,
    },
    Over(Outcome),
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Answered,
    Failed,
    /// Nothing came of the prompt, so it is no part of the history.
    Withdrawn,
}

/// Why a run was started.
#[derive(Debug)]
pub(super) enum Purpose {
    Prompt(Prompt),
    Summary(Compaction),
    /// To go on with a turn that ended in calls with no result.
    OpenCalls,
}

/// A turn while it is running.
#[derive(Debug)]
pub struct Run {
    pub turn: TurnKey,
    pub phase: Phase,
    pub began: Timestamp,
    /// The settings that it began with.
    pub settings: Settings,
    purpose: Purpose,
    options: Options,
    /// The number of its latest order. Events from any earlier one are stale.
    order: u32,
    /// Its place in the budget, from just before a request is built until that has ended.
    reservation: Option<Reservation>,
    /// The calls that have no result yet. The one in hand is at the front.
    calls: VecDeque<ToolCall>,
    /// What has been left out of the history after a rejection. Each is tried once.
    fixes: Vec<Notice>,
    retries: u32,
    resumed_pauses: u32,
    tool_rounds: u32,
}

/// What a run works with while it handles one event.
pub(super) struct Step<'a> {
    pub session: &'a mut Session,
    pub shared: &'a mut Shared,
    /// The settings for the next turn. Their budget applies to this one too.
    pub chat_settings: &'a mut Settings,
    pub now: Timestamp,
}

impl Step<'_> {
    fn record(&mut self, record: Record) {
        self.session.transcript.record(Some(self.now), record);
    }
}

impl Run {
    pub(super) fn new(
        turn: TurnKey,
        purpose: Purpose,
        settings: Settings,
        options: Options,
        began: Timestamp,
    ) -> Self {
        Self {
            turn,
            phase: Phase::Preparing,
            began,
            settings,
            purpose,
            options,
            order: 0,
            reservation: None,
            calls: VecDeque::new(),
            fixes: Vec::new(),
            retries: 0,
            resumed_pauses: 0,
            tool_rounds: 0,
        }
    }

    /// Whether events from this order still matter.
    pub(super) fn awaits(&self, order: u32) -> bool {
        self.order == order
    }

    fn start(&mut self, operation: Operation, step: &mut Step) {
        self.order += 1;
        step.shared.orders.push(Order {
            turn: self.turn,
            number: self.order,
            operation,
        });
    }

    pub(super) fn on_event(&mut self, event: OperationEvent, step: &mut Step) {
        match (event, &self.phase) {
            (
                OperationEvent::Ready,
                Phase::Preparing | Phase::WaitingForBudget | Phase::Backoff { .. },
            ) => self.send_when_admitted(step),
            (OperationEvent::Delivery(delivery), &Phase::Streaming(request)) => {
                self.on_delivery(request, delivery, step);
            }
            (OperationEvent::Output(text), Phase::Running { .. }) => self.on_output(&text, step),
            (OperationEvent::Ran(outcome), Phase::Running { .. }) => {
                self.on_result("", outcome, step)
            }
            // A response goes on delivering after the event that ended it.
            _ => {}
        }
    }

    pub(super) fn cancel(&mut self, step: &mut Step) {
        self.start(Operation::Abort, step);

        if let Phase::Streaming(request) = self.phase {
            self.end_request(request, Some(Failure::new(Cause::Cancelled, "")), step);
            return self.finish(Outcome::Failed, step);
        }

        self.cancel_calls(step);
        self.stop(Notice::Warning, "cancelled", step);
    }

    fn note(&self, notice: Notice, text: &str, step: &mut Step) {
        step.session.note(self.turn, notice, text, step.now);
    }

    /// Ends the turn early, and says why.
    fn stop(&mut self, notice: Notice, why: &str, step: &mut Step) {
        self.note(notice, why, step);
        self.finish(Outcome::Failed, step);
    }

    fn finish(&mut self, mut outcome: Outcome, step: &mut Step) {
        let is_prompt = matches!(self.purpose, Purpose::Prompt(_));
        if outcome == Outcome::Failed && is_prompt && !self.has_content(step.session) {
            self.note(Notice::Withdrawn, "", step);
            outcome = Outcome::Withdrawn;
        }
        self.phase = Phase::Over(outcome);
    }

    fn has_content(&self, session: &Session) -> bool {
        let conversation = session.conversation();
        let Some(turn) = conversation.turn_of(self.turn) else {
            return false;
        };
        let mut exchanges = conversation[turn].exchanges.iter();
        exchanges.any(|&exchange| !conversation[exchange].blocks.is_empty())
    }

    pub(super) fn into_finished(self, outcome: Outcome) -> Finished {
        let prompt = match self.purpose {
            Purpose::Prompt(prompt) => prompt,
            Purpose::Summary(_) | Purpose::OpenCalls => Prompt::default(),
        };
        Finished {
            turn: self.turn,
            outcome,
            prompt: prompt.text,
            attachments: prompt.attachments,
        }
    }
}
