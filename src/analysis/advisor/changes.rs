//! What to change about the advisor, and the dollars behind each change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rust_decimal::Decimal;

use super::calls::BilledCall;
use super::setups::replacements;
use super::spent::AuditTotals;
use super::{AdvisorReport, CallGroup, ExecutorRate, OtherAdvisor};
use crate::catalog::{Caching, Catalog};
use crate::cost::Amount;
use crate::model::Tokens;
use crate::model::advisor::CallProgress;

/// The cap on the advisor's output that the API's documents suggest starting with.
pub const SUGGESTED_MAX_TOKENS: u64 = 2048;

/// A saving is worth a line if it is at least one part in this many of the advisor's cost.
const MIN_SAVING_ONE_IN: u32 = 100;
/// A failure that cost nothing is worth a line if it hit one call in this many.
const MIN_FAILURES_ONE_IN: usize = 10;
/// An executor hardly consults if it does so in fewer than one turn in this many.
const MIN_RATE_ONE_IN: u64 = 10;

/// One thing to do, with the dollars that hang on it.
#[derive(Debug)]
pub struct Change {
    pub action: Action,
    pub amount: Amount,
}

/// What the dollars of a change are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Stake {
    /// The same tokens would have cost this much less.
    Saving,
    /// This was paid for calls that gave no advice, or only part of it.
    Paid,
    /// Turns that cost this much ran with no advice, although it was on offer.
    Unadvised,
}

/// What to do.
#[derive(Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    AdvisorCache {
        setting: Caching,
        /// How many of `calls` would read the cache.
        hits: usize,
        calls: usize,
    },
    CheaperAdvisor {
        replaced: String,
        with: OtherAdvisor,
        calls: usize,
    },
    /// Make the advisor's model the executor, with no advisor.
    AdvisorModelAlone {
        model: String,
    },
    /// Set `max_tokens`, since this many calls wrote more than is suggested.
    CapOutput {
        calls: usize,
    },
    Truncated {
        calls: usize,
    },
    Failed {
        code: Option<Arc<str>>,
        calls: usize,
    },
    Unanswered {
        calls: usize,
    },
    LowConsultRate {
        rate: ExecutorRate,
        /// A higher effort at which the same executor does consult.
        higher: Option<ExecutorRate>,
    },
}

impl Change {
    /// The name of its action, such as `advisor_cache`.
    pub fn kind(&self) -> &'static str {
        (&self.action).into()
    }

    pub fn stake(&self) -> Stake {
        match self.action {
            Action::AdvisorCache { .. }
            | Action::CheaperAdvisor { .. }
            | Action::AdvisorModelAlone { .. }
            | Action::CapOutput { .. } => Stake::Saving,
            Action::Truncated { .. } | Action::Failed { .. } | Action::Unanswered { .. } => {
                Stake::Paid
            }
            Action::LowConsultRate { .. } => Stake::Unadvised,
        }
    }

    fn saving(action: Action, usd: Decimal) -> Self {
        Self {
            action,
            amount: Amount::estimate(usd),
        }
    }
}

/// The most dollars first. Unadvised work comes last, since no change gets that money back.
pub(super) fn ranked(
    catalog: &Catalog,
    report: &AdvisorReport,
    billed: &[BilledCall],
    spent: &AuditTotals,
) -> Vec<Change> {
    let mut changes = cheaper_advisors(catalog, billed);
    changes.extend(cache_setting(report, billed));
    changes.extend(advisor_models_alone(spent));
    changes.extend(output_cap(report, billed));

    let smallest = report.advisor.usd / Decimal::from(MIN_SAVING_ONE_IN);
    changes.retain(|change| change.amount.usd > smallest);

    changes.extend(calls_without_advice(report));
    changes.extend(low_rates(&report.rates.by_executor));
    changes.sort_by_key(|change| {
        let is_unadvised = change.stake() == Stake::Unadvised;
        (is_unadvised, Reverse(change.amount.usd))
    });
    changes
}

fn cache_setting(report: &AdvisorReport, billed: &[BilledCall]) -> Option<Change> {
    let cheapest = report.cheapest_caching()?;
    let action = Action::AdvisorCache {
        setting: cheapest.setting,
        hits: cheapest.hits,
        calls: billed.len(),
    };
    Some(Change::saving(
        action,
        report.actual.usd - cheapest.total.usd,
    ))
}

/// For each advisor, the cheapest that ranks no lower. Failing that, the smallest step down.
fn cheaper_advisors(catalog: &Catalog, billed: &[BilledCall]) -> Vec<Change> {
    let mut by_advisor: BTreeMap<&str, Vec<&BilledCall>> = BTreeMap::new();
    for call in billed {
        if let Some(model) = call.model {
            by_advisor.entry(&model.name).or_default().push(call);
        }
    }

    let mut changes = Vec::new();
    for (replaced, calls) in by_advisor {
        let paid: Amount = calls.iter().map(|call| call.spend.amount).sum();
        let mut cheaper = replacements(catalog, &calls, paid);
        cheaper.retain(|other| other.total.usd < paid.usd);

        let no_lower = cheaper.iter().find(|other| other.keeps_rank);
        let next_lower = cheaper.iter().min_by_key(|other| Reverse(other.rank));
        if let Some(with) = no_lower.or(next_lower) {
            let action = Action::CheaperAdvisor {
                replaced: replaced.to_owned(),
                with: with.clone(),
                calls: calls.len(),
            };
            changes.push(Change::saving(action, paid.usd - with.total.usd));
        }
    }
    changes
}

fn advisor_models_alone(spent: &AuditTotals) -> impl Iterator<Item = Change> {
    spent.saved_alone.iter().map(|(&model, &saved)| {
        let model = model.to_owned();
        Change::saving(Action::AdvisorModelAlone { model }, saved)
    })
}

fn output_cap(report: &AdvisorReport, billed: &[BilledCall]) -> Option<Change> {
    // There is a cap already, and it is too low.
    if report.group_in(CallProgress::Truncated).calls > 0 {
        return None;
    }

    let mut calls = 0;
    let mut saved = Decimal::ZERO;
    for call in billed {
        let output = call.spend.tokens.output;
        if output > SUGGESTED_MAX_TOKENS {
            let excess = Tokens {
                output: output - SUGGESTED_MAX_TOKENS,
                ..Tokens::default()
            };
            calls += 1;
            saved += call.price_of(excess).usd;
        }
    }
    Some(Change::saving(Action::CapOutput { calls }, saved))
}

fn calls_without_advice(report: &AdvisorReport) -> Vec<Change> {
    let mut changes = Vec::new();

    let CallGroup { calls, cost } = report.group_in(CallProgress::Truncated);
    if calls > 0 {
        changes.push(Change {
            action: Action::Truncated { calls },
            amount: cost,
        });
    }

    for failures in &report.failures {
        let CallGroup { calls, cost } = failures.group;
        if !cost.usd.is_zero() || calls * MIN_FAILURES_ONE_IN >= report.calls.len() {
            let code = failures.code.clone();
            changes.push(Change {
                action: Action::Failed { code, calls },
                amount: cost,
            });
        }
    }

    let CallGroup { calls, cost } = report.group_in(CallProgress::Unanswered);
    if calls > 0 && calls * MIN_FAILURES_ONE_IN >= report.calls.len() {
        changes.push(Change {
            action: Action::Unanswered { calls },
            amount: cost,
        });
    }
    changes
}

fn low_rates(rates: &[ExecutorRate]) -> Vec<Change> {
    let mut changes = Vec::new();

    for rate in rates {
        if rate.turns.offered < MIN_RATE_ONE_IN || !is_low(rate) {
            continue;
        }

        let higher = rates.iter().find(|other| {
            let is_higher = rate.effort.is_some() && other.effort > rate.effort;
            other.executor == rate.executor && is_higher && !is_low(other)
        });
        changes.push(Change {
            action: Action::LowConsultRate {
                rate: rate.clone(),
                higher: higher.cloned(),
            },
            amount: rate.unadvised,
        });
    }
    changes
}

fn is_low(rate: &ExecutorRate) -> bool {
    rate.turns.consulted * MIN_RATE_ONE_IN < rate.turns.offered
}

impl AdvisorReport {
    fn group_in(&self, state: CallProgress) -> CallGroup {
        let outcome = self
            .outcomes
            .iter()
            .find(|outcome| outcome.state == Some(state));
        outcome.map(|outcome| outcome.group).unwrap_or_default()
    }
}
