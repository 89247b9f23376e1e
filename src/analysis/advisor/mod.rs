//! The advisor, audited: how it was used, what it cost, and what the same tokens would cost in
//! other setups.

mod caching;
mod calls;
mod changes;
mod outcomes;
mod rereading;
mod setups;
mod spent;
mod turns;

pub use caching::CacheSetting;
pub use calls::{Moment, PricedCall};
pub use changes::{Action, Change, SUGGESTED_MAX_TOKENS, Stake};
pub use outcomes::{CallGroup, Failures, StateGroup, Waits};
pub use rereading::CostParts;
pub use setups::OtherAdvisor;
pub use turns::{ConsultRates, ExecutorRate, Rate};

use self::spent::AuditTotals;
use self::turns::Turns;
use super::period::Period;
use crate::catalog::Catalog;
use crate::cost::{Amount, Booked, Certainty};
use crate::session::Survey;

/// All that some transcripts show of the advisor.
#[derive(Debug, Default)]
pub struct AdvisorReport {
    /// In the order in which they were made.
    pub calls: Vec<PricedCall>,
    /// What to do about it, the most dollars first.
    pub changes: Vec<Change>,

    /// What every conversation cost, whether it consulted an advisor or not.
    pub all: Amount,
    /// How many conversations consulted an advisor. The totals below are of these alone.
    pub conversations: usize,
    pub actual: Amount,
    pub advisor: Amount,
    /// The executor's own tokens, with no consultations.
    pub without: Amount,
    /// The executor's tokens at its advisor's rates, with no consultations.
    pub advisor_alone: Amount,
    /// Every advisor that suits all the executors, the cheapest first.
    pub other_advisors: Vec<OtherAdvisor>,
    pub caching: Vec<CacheSetting>,
    /// Some model has no price, so the totals cannot be compared with each other.
    pub has_unpriced: bool,
    /// Something that may have held a consultation was not read, or has no date.
    pub may_lack_calls: bool,
    /// Some calls have no time, and are taken to follow each other closely.
    pub times_assumed: bool,

    pub rates: ConsultRates,
    pub parts: CostParts,
    /// One for each state.
    pub outcomes: Vec<StateGroup>,
    /// The most frequent first.
    pub failures: Vec<Failures>,
    /// `None` if no call was timed.
    pub waits: Option<Waits>,
    pub in_sub_agents: CallGroup,
}

impl AdvisorReport {
    pub fn of(catalog: &Catalog, survey: &Survey, period: &Period) -> Self {
        let scope = Scope {
            catalog,
            survey,
            period,
        };
        let turns = Turns::of(scope);
        let calls = calls::gather(scope);
        let billed = calls::billed(catalog, &calls);
        let spent = AuditTotals::of(scope, &calls);

        let priced: Vec<_> = calls
            .iter()
            .map(|call| call.priced(survey, &turns))
            .collect();
        let mut report = Self {
            all: spent.all,
            conversations: spent.conversations,
            actual: spent.actual,
            advisor: spent.advisor,
            without: spent.without.amount(),
            advisor_alone: spent.advisor_alone.amount(),
            other_advisors: setups::other_advisors(catalog, &billed, spent.actual),
            caching: caching::settings(&billed, spent.actual),
            has_unpriced: spent.has_unpriced,
            may_lack_calls: spent.may_lack_calls,
            times_assumed: billed.len() > 1 && billed.iter().any(|call| call.at.is_none()),
            rates: turns.rates(scope),
            parts: CostParts::of(scope, &billed, spent.advisor),
            outcomes: outcomes::by_state(&priced),
            failures: outcomes::by_error_code(&priced),
            waits: Waits::of(&priced),
            in_sub_agents: CallGroup::of(priced.iter().filter(|one| one.call.is_in_sub_agent)),
            calls: priced,
            changes: Vec::new(),
        };
        if spent.may_lack_calls {
            report.doubt_sums_over_calls();
        }
        report.changes = changes::ranked(catalog, &report, &billed, &spent);
        report
    }

    /// What could not be read may have held calls of any kind.
    fn doubt_sums_over_calls(&mut self) {
        self.in_sub_agents.cost += Amount::UNKNOWN;

        let mut sums = Vec::new();
        for outcome in &mut self.outcomes {
            sums.push(&mut outcome.group.cost);
        }
        for failures in &mut self.failures {
            sums.push(&mut failures.group.cost);
        }
        for rate in &mut self.rates.by_executor {
            sums.extend([&mut rate.advisor, &mut rate.unadvised]);
        }

        // A zero says that the calls of its row were not billed, which stays true.
        for sum in sums.into_iter().filter(|sum| !sum.usd.is_zero()) {
            *sum += Amount::UNKNOWN;
        }
    }

    pub fn cheapest_caching(&self) -> Option<&CacheSetting> {
        self.caching.iter().min_by_key(|option| option.total.usd)
    }

    /// The part of the advisor's cost that a running total reports, and does not split by call.
    pub fn unassigned(&self) -> Amount {
        let assigned: Amount = self.calls.iter().map(|call| call.cost).sum();
        self.advisor.with_usd(self.advisor.usd - assigned.usd)
    }

    /// How many calls were made at this moment of their turn.
    pub fn calls_at(&self, moment: Moment) -> usize {
        self.calls
            .iter()
            .filter(|call| call.moment == moment)
            .count()
    }

    /// The costliest first. Among equals, the earlier call comes first.
    pub fn costliest_calls(&self, most: usize) -> Vec<&PricedCall> {
        let mut calls: Vec<_> = self.calls.iter().collect();
        calls.sort_by_key(|call| std::cmp::Reverse(call.cost.usd));
        calls.truncate(most);
        calls
    }
}

/// What is being audited.
#[derive(Clone, Copy)]
struct Scope<'a> {
    catalog: &'a Catalog,
    survey: &'a Survey,
    period: &'a Period,
}

impl<'a> Scope<'a> {
    fn postings(self) -> impl Iterator<Item = Booked<'a>> {
        let postings = self.survey.books.postings();
        postings.filter(move |booked| self.period.holds(booked.posting.at))
    }
}

/// A sum that never was a bill. It is an estimate, and a lower bound if any of its parts is one.
#[derive(Clone, Copy, Debug, Default)]
struct WhatIf {
    sum: Amount,
}

impl WhatIf {
    fn from(amount: Amount) -> Self {
        let mut what_if = Self::default();
        what_if.add(amount);
        what_if
    }

    fn add(&mut self, amount: Amount) {
        self.sum += amount;
    }

    /// Puts `new` in the place of a part that is in the sum.
    fn replace(&mut self, old: Amount, new: Amount) {
        self.sum.usd -= old.usd;
        self.add(new);
    }

    fn amount(self) -> Amount {
        if self.sum.is_complete() {
            Amount::estimate(self.sum.usd)
        } else {
            Amount::new(self.sum.usd, Certainty::AtLeast)
        }
    }
}
