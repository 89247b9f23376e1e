//! A conversation's running totals, kept up to date as events are folded.

use std::iter::Sum;

use foldhash::HashSet;
use rust_decimal::Decimal;

use super::distinct::{Claim, Distinct, Verdict};
use super::{Amount, Bill, Certainty};
use crate::catalog::Catalog;
use crate::model::{Conversation, ExchangeId, Provenance, ThreadId, TurnId};

/// Doubts are counted, not flagged, so that a tally can be taken out of a total again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Share {
    usd: Decimal,
    lower_bounds: i32,
    estimates: i32,
}

impl Share {
    fn of(amount: Amount) -> Self {
        let is = |certainty| i32::from(amount.certainty == certainty);
        Self {
            usd: amount.usd,
            lower_bounds: is(Certainty::AtLeast),
            estimates: is(Certainty::Estimate),
        }
    }

    fn add(&mut self, other: Self, sign: i32) {
        self.usd += if sign < 0 { -other.usd } else { other.usd };
        self.lower_bounds += sign * other.lower_bounds;
        self.estimates += sign * other.estimates;
    }

    fn amount(self) -> Amount {
        let certainty = match (self.estimates, self.lower_bounds) {
            (1.., _) => Certainty::Estimate,
            (_, 1..) => Certainty::AtLeast,
            _ => Certainty::Exact,
        };
        Amount {
            usd: self.usd,
            certainty,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    executor: Share,
    advisor: Share,
    pub advisor_calls: i32,
    /// Responses whose final usage never arrived.
    pub incomplete: i32,
    /// Iterations on a model with no price.
    pub unpriced: i32,
}

impl Tally {
    fn of(bill: &Bill, advisor_calls: usize) -> Self {
        let unreported = if advisor_calls > 0 {
            bill.certainty()
        } else {
            Certainty::Exact
        };
        Self {
            executor: Share::of(bill.executor()),
            advisor: Share::of(bill.advisor().no_surer_than(unreported)),
            advisor_calls: advisor_calls as i32,
            incomplete: bill.incomplete.into(),
            unpriced: bill
                .charges
                .iter()
                .filter(|charge| charge.rates.is_none())
                .count() as i32,
        }
    }

    fn add(&mut self, other: &Self, sign: i32) {
        self.executor.add(other.executor, sign);
        self.advisor.add(other.advisor, sign);
        self.advisor_calls += sign * other.advisor_calls;
        self.incomplete += sign * other.incomplete;
        self.unpriced += sign * other.unpriced;
    }

    pub fn executor(&self) -> Amount {
        self.executor.amount()
    }

    pub fn advisor(&self) -> Amount {
        self.advisor.amount()
    }

    pub fn total(&self) -> Amount {
        self.executor() + self.advisor()
    }

    /// The total in words that never pass an unpriced model off as free.
    pub fn headline(&self) -> String {
        if self.total().is_unknown() && self.unpriced > 0 {
            "unpriced".into()
        } else {
            self.total().to_string()
        }
    }
}

impl<'a> Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum.add(tally, 1));
        sum
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    by_exchange: Vec<Tally>,
    by_thread: Vec<Tally>,
    total: Tally,
    own: Tally,
    distinct: Distinct,
    copies: HashSet<ExchangeId>,
    in_flight: Vec<ExchangeId>,
    revisions_seen: usize,
    damage_seen: i32,
}

impl Ledger {
    pub fn of(catalog: &Catalog, conversation: &Conversation) -> Self {
        let mut ledger = Self::default();
        ledger.catch_up(catalog, conversation);
        ledger
    }

    /// Prices what has changed since the last call, and estimates again what is in flight.
    pub fn catch_up(&mut self, catalog: &Catalog, conversation: &Conversation) {
        let mut stale = std::mem::take(&mut self.in_flight);
        stale.extend(&conversation.revised()[self.revisions_seen..]);
        stale.sort_unstable();
        stale.dedup();
        self.revisions_seen = conversation.revised().len();
        self.by_exchange
            .resize_with(conversation.exchanges().len(), Tally::default);
        self.by_thread
            .resize_with(conversation.thread_ids().len(), Tally::default);
        let damaged = conversation.damaged_lines() as i32;
        self.total.executor.lower_bounds +=
            damaged - std::mem::replace(&mut self.damage_seen, damaged);
        for id in stale {
            let exchange = &conversation[id];
            let bill = Bill::of(catalog, conversation, id);
            self.in_flight.extend(bill.in_flight.then_some(id));
            let mut tally = Tally::of(&bill, conversation.advisor_calls(id));
            match Claim::of(exchange, exchange.source.0)
                .map(|claim| self.distinct.admit(claim, id.0))
            {
                Some(Verdict::Copy) => {
                    self.copies.insert(id);
                    tally = Tally::default();
                }
                Some(Verdict::Displaces(other)) => {
                    self.copies.remove(&id);
                    self.copies.insert(ExchangeId(other));
                    self.post(conversation, ExchangeId(other), Tally::default());
                }
                _ => {}
            }
            self.post(conversation, id, tally);
        }
    }

    fn post(&mut self, conversation: &Conversation, id: ExchangeId, tally: Tally) {
        let old = std::mem::replace(&mut self.by_exchange[id.index()], tally);
        let thread = &mut self.by_thread[conversation[conversation[id].turn].thread.index()];
        let own = (conversation[id].provenance != Provenance::Inherited).then_some(&mut self.own);
        for sum in [&mut self.total, thread].into_iter().chain(own) {
            sum.add(&old, -1);
            sum.add(&tally, 1);
        }
    }

    /// Whether a sub-agent's file repeats this response, and the other account is the one that counts.
    pub fn is_copy(&self, id: ExchangeId) -> bool {
        self.copies.contains(&id)
    }

    /// Every branch and every sub-agent.
    pub fn total(&self) -> &Tally {
        &self.total
    }

    /// The total without what was spent before the conversation was continued here.
    pub fn own(&self) -> &Tally {
        &self.own
    }

    pub fn thread(&self, thread: ThreadId) -> Tally {
        self.by_thread
            .get(thread.index())
            .copied()
            .unwrap_or_default()
    }

    /// With the sub-agents that the turn started.
    pub fn turn(&self, conversation: &Conversation, turn: TurnId) -> Tally {
        let own = conversation[turn]
            .exchanges
            .iter()
            .filter_map(|exchange| self.by_exchange.get(exchange.index()));
        let calls = if self.by_thread.len() > 1 {
            &conversation[turn].entries[..]
        } else {
            &[]
        };
        own.chain(
            calls
                .iter()
                .filter_map(|&call| self.by_thread.get(conversation.sub_agent_of(call)?.index())),
        )
        .sum()
    }
}
