//! What a user who has looked away would want to hear of.

use std::time::Duration;

use crate::chat::{Chat, TurnOutcome};
use crate::text::figures;
use crate::timestamp::Timestamp;

/// Nobody has had time to turn to other work during a shorter turn.
const LONG_TURN: Duration = Duration::from_secs(5);

/// Watches a chat for the end of a long turn, and for questions.
#[derive(Default)]
pub struct Alerts {
    /// When the chat became busy. Queued prompts carry on from the one before them.
    busy_since: Option<Timestamp>,
    was_asking: bool,
    alert: Option<String>,
}

impl Alerts {
    /// To be called before each of the chat's events.
    pub fn note_start(&mut self, chat: &Chat) {
        if let Some(run) = chat.runs().first() {
            self.busy_since.get_or_insert(run.began);
        }
    }

    pub fn follow_question(&mut self, is_asking: bool) {
        if is_asking && !self.was_asking {
            self.alert = Some("a question waits for you".to_owned());
        }
        self.was_asking = is_asking;
    }

    /// The chat has nothing left to do.
    pub fn note_end(&mut self, outcome: TurnOutcome, now: Timestamp) {
        let Some(began) = self.busy_since.take() else {
            return;
        };
        let taken = now.since(began);
        if taken < LONG_TURN {
            return;
        }

        let ending = match outcome {
            TurnOutcome::Answered => "answered in",
            TurnOutcome::Failed | TurnOutcome::Withdrawn => "the turn failed after",
        };
        self.alert = Some(format!("{ending} {}", figures::clock(taken)));
    }

    pub fn take(&mut self) -> Option<String> {
        self.alert.take()
    }
}
