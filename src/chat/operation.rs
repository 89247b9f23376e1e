//! What passes between a chat and its driver.

use std::sync::Arc;
use std::time::Duration;

use crate::api::{ApiRequest, Delivery, Renewals};
use crate::model::TurnKey;
use crate::timestamp::Timestamp;
use crate::tools::mcp::Listing;
use crate::tools::{Invocation, ToolOutcome};

/// More stream events than any model sends at once.
pub(super) const BURST: usize = 32;

/// IO that a turn needs. Each turn has one going at a time.
#[derive(Debug)]
pub enum Operation {
    Wait(Duration),
    Send(ApiRequest),
    /// Gets a new credential, unless that has been done since this count.
    Renew(Renewals),
    Run(Invocation),
    /// Waits for these MCP servers to start.
    ListTools(Vec<String>),
    /// Ends the turn's current operation.
    Abort,
}

/// An operation, with what its events must carry to find their way back.
#[derive(Debug)]
pub struct Order {
    pub turn: TurnKey,
    /// Counts the turn's operations.
    pub operation_id: u32,
    pub operation: Operation,
}

/// What can happen to an operation.
#[derive(Debug)]
pub enum OperationEvent {
    /// The wait is over.
    Ready,
    /// More of the response has arrived.
    Delivery(Delivery),
    /// The command for a new credential has ended.
    Renewed(anyhow::Result<()>),
    /// The tool has printed more.
    Output(String),
    /// The tool has ended.
    Ran(ToolOutcome),
    /// The tools of each server, or why it did not start.
    Listed(Vec<Result<Arc<Listing>, String>>),
}

/// An [`OperationEvent`] on its way back to the turn that ordered the operation.
#[derive(Debug)]
pub struct ChatEvent {
    pub turn: TurnKey,
    /// That of the [`Order`].
    pub operation_id: u32,
    pub at: Timestamp,
    pub kind: OperationEvent,
}

/// How a stream is going, to judge by the events that came together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    /// The last of them did more than add to a block, so something may wait for the next.
    Paused,
    /// Deltas, as fast as a model writes them.
    Steady,
    /// Deltas that would pile up if they were left.
    Burst,
}

impl Pace {
    pub fn of(events: &[ChatEvent]) -> Self {
        let last = events.last().and_then(|event| event.stream_events().last());
        if !last.is_some_and(|event| event.contains("content_block_delta")) {
            return Self::Paused;
        }

        let count: usize = events.iter().map(|event| event.stream_events().len()).sum();
        if count < BURST {
            Self::Steady
        } else {
            Self::Burst
        }
    }
}

impl ChatEvent {
    fn stream_events(&self) -> &[String] {
        match &self.kind {
            OperationEvent::Delivery(Delivery::Events(events)) => events,
            _ => &[],
        }
    }
}
