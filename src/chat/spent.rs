//! What counts against a conversation's limits, across the journals that it has been copied through.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use crate::cost::{Amount, Ledger};
use crate::model::Conversation;
use crate::session::Session;

const DOLLARS_KEY: &str = "spent-before";
const CALLS_KEY: &str = "advisor-calls-before";

/// No journal has spent this much, and sums of it cannot overflow.
const MAX_DOLLARS: u64 = 1_000_000_000;

/// What has been used of `budget` and of `max-advisor-calls`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub amount: Amount,
    pub advisor_calls: u32,
}

impl Spent {
    /// The keys under which a copy's settings hold what was spent before it was made.
    pub const KEYS: [&str; 2] = [DOLLARS_KEY, CALLS_KEY];

    pub fn in_session(session: &Session) -> Self {
        Self::of(session.conversation(), &session.ledger)
    }

    pub fn of(conversation: &Conversation, ledger: &Ledger) -> Self {
        let before = Self::before(conversation);
        let own_calls = ledger.own().advisor_calls.unsigned_abs();
        Self {
            amount: before.amount + ledger.own().total(),
            advisor_calls: before.advisor_calls.saturating_add(own_calls),
        }
    }

    /// What was spent in the journals that this one was copied from.
    pub fn before(conversation: &Conversation) -> Self {
        let Some(saved) = &conversation.facts.settings else {
            return Self::default();
        };
        let dollars = saved.get(DOLLARS_KEY).and_then(|text| text.parse().ok());
        let calls = saved.get(CALLS_KEY).and_then(|text| text.parse().ok());

        let dollars: Decimal = dollars.unwrap_or_default();
        Self {
            amount: Amount::exact(dollars.clamp(Decimal::ZERO, MAX_DOLLARS.into())),
            advisor_calls: calls.unwrap_or(0),
        }
    }

    /// Adds it to a journal's settings, as what was spent before that journal.
    pub fn save(self, saved: &mut BTreeMap<String, String>) {
        if !self.amount.usd.is_zero() {
            saved.insert(DOLLARS_KEY.to_owned(), self.amount.unrounded());
        }
        if self.advisor_calls > 0 {
            saved.insert(CALLS_KEY.to_owned(), self.advisor_calls.to_string());
        }
    }
}
