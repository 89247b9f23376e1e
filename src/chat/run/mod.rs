//! One turn: send, resume, retry and run tools until it is over. No IO happens here.

mod calls;
mod rejection;
mod renewal;
mod request;
mod resend;
mod response;
mod servers;

use std::collections::VecDeque;
use std::sync::Arc;

use super::budget::Reservation;
use super::compact::Compaction;
use super::resend::{CapturedRequest, Extent};
use super::{FinishedTurn, Operation, OperationEvent, Order, Prompt, Shared};
use crate::api::{Options, Renewals};
use crate::config::Settings;
use crate::model::{Cause, Failure, Notice, RequestKey, TurnKey};
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::tools::mcp::Listing;
use crate::tools::{Invocation, ToolCall};
use crate::transcript::journal::record::Record;

/// What a turn is doing.
#[derive(Debug)]
pub enum Phase {
    /// A request is about to be built.
    Preparing,
    /// Other requests in flight may use up the budget, so this one waits for them.
    WaitingForBudget,
    /// The MCP servers have yet to list their tools.
    WaitingForServers,
    Streaming(RequestKey),
    /// A failed request will be made again.
    Backoff {
        until: Timestamp,
        retry: u32,
        failure: Failure,
    },
    /// The credential was turned down, and the config's command is getting another.
    SigningIn,
    /// The user is asked whether a local tool may run.
    Asking(Invocation),
    /// The user is asked for the result of a tool that counsel cannot run.
    AwaitingResult(ToolCall),
    /// A local tool is running.
    Running {
        tool: String,
        output: String,
    },
    Over(TurnOutcome),
}

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TurnOutcome {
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
    /// To send another program's request, in place of one that is built from the settings.
    Resend(Box<CapturedRequest>, Extent),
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
    /// The tools of its MCP servers, once it has asked for them.
    listings: Option<Vec<Arc<Listing>>>,
    /// The number of its latest order. Events from any earlier one are stale.
    operation_id: u32,
    /// Its place in the budget, from just before a request is built until that has ended.
    reservation: Option<Reservation>,
    /// The calls that have no result yet. The one in hand is at the front.
    calls: VecDeque<ToolCall>,
    /// What has been left out of the history after a rejection. Each is tried once.
    fixes: Vec<Notice>,
    retries: u32,
    /// The backend's count when the latest request was sent.
    renewals: Renewals,
    /// Whether the request in hand has had its one new credential.
    has_renewed: bool,
    resumed_pauses: u32,
    tool_rounds: u32,
}

/// What a run works with while it handles one event.
pub(super) struct RunContext<'a> {
    pub session: &'a mut Session,
    pub shared: &'a mut Shared,
    /// The settings for the next turn. Their budget applies to this one too.
    pub chat_settings: &'a mut Settings,
    pub now: Timestamp,
}

impl RunContext<'_> {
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
            listings: None,
            operation_id: 0,
            reservation: None,
            calls: VecDeque::new(),
            fixes: Vec::new(),
            retries: 0,
            renewals: Renewals::default(),
            has_renewed: false,
            resumed_pauses: 0,
            tool_rounds: 0,
        }
    }

    /// Whether events from this order still matter.
    pub(super) fn awaits(&self, operation_id: u32) -> bool {
        self.operation_id == operation_id
    }

    fn start(&mut self, operation: Operation, context: &mut RunContext) {
        self.operation_id += 1;
        context.shared.orders.push(Order {
            turn: self.turn,
            operation_id: self.operation_id,
            operation,
        });
    }

    pub(super) fn on_event(&mut self, event: OperationEvent, context: &mut RunContext) {
        match (event, &self.phase) {
            (
                OperationEvent::Ready,
                Phase::Preparing | Phase::WaitingForBudget | Phase::Backoff { .. },
            ) => self.send_when_admitted(context),
            (OperationEvent::Delivery(delivery), &Phase::Streaming(request)) => {
                self.on_delivery(request, delivery, context);
            }
            (OperationEvent::Renewed(renewed), Phase::SigningIn) => {
                self.on_renewed(renewed, context)
            }
            (OperationEvent::Output(text), Phase::Running { .. }) => self.on_output(&text, context),
            (OperationEvent::Ran(outcome), Phase::Running { .. }) => {
                self.on_result(None, outcome, context)
            }
            (OperationEvent::Listed(listed), Phase::WaitingForServers) => {
                self.on_listed(listed, context)
            }
            // A response goes on delivering after the event that ended it.
            _ => {}
        }
    }

    pub(super) fn cancel(&mut self, context: &mut RunContext) {
        self.start(Operation::Abort, context);

        if let Phase::Streaming(request) = self.phase {
            self.end_request(request, Some(Failure::new(Cause::Cancelled, "")), context);
            self.finish(TurnOutcome::Failed, context);
            return;
        }

        self.cancel_calls(context);
        self.stop(Notice::Warning, "cancelled", context);
    }

    fn note(&self, notice: Notice, text: &str, context: &mut RunContext) {
        context.session.note(self.turn, notice, text, context.now);
    }

    /// Ends the turn early, and says why.
    fn stop(&mut self, notice: Notice, why: &str, context: &mut RunContext) {
        self.note(notice, why, context);
        self.finish(TurnOutcome::Failed, context);
    }

    fn finish(&mut self, mut outcome: TurnOutcome, context: &mut RunContext) {
        let is_prompt = matches!(self.purpose, Purpose::Prompt(_));
        if outcome == TurnOutcome::Failed && is_prompt && !self.has_content(context.session) {
            self.note(Notice::Withdrawn, "", context);
            outcome = TurnOutcome::Withdrawn;
        }
        self.phase = Phase::Over(outcome);
    }

    fn has_content(&self, session: &Session) -> bool {
        let conversation = session.conversation();
        let Some(turn) = conversation.turn_of(self.turn) else {
            return false;
        };
        conversation[turn]
            .exchanges
            .iter()
            .any(|&exchange| !conversation[exchange].blocks.is_empty())
    }

    pub(super) fn into_finished(self, outcome: TurnOutcome) -> FinishedTurn {
        let prompt = match self.purpose {
            Purpose::Prompt(prompt) => prompt,
            Purpose::Summary(_) | Purpose::OpenCalls | Purpose::Resend(..) => Prompt::default(),
        };
        FinishedTurn { outcome, prompt }
    }
}
