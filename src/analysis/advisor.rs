//! Was the advisor worth it? The same tokens, repriced under other setups.

use std::sync::Arc;

use foldhash::HashMap;
use rust_decimal::Decimal;
use strum::VariantArray;

use super::spending::{AdvisorCall, Period, Posting, Spend, Statement};
use crate::catalog::{Caching, Catalog, Model, Pairing};
use crate::cost::{Amount, Rates};
use crate::model::{IterationKind, Timestamp, Tokens};

/// Covers the conversations that consulted an advisor at least once.
#[derive(Debug, Default)]
pub struct AdvisorReport {
    pub calls: Vec<(AdvisorCall, Option<Spend>)>,
    pub actual: Amount,
    pub advisor: Amount,
    /// The executor's own tokens, with no consultations.
    pub without: Amount,
    /// The executor's tokens at its advisor's rates, with no consultations.
    pub advisor_alone: Amount,
    pub other_advisors: Vec<(String, Amount)>,
    pub caching: Vec<CacheSetting>,
    /// Some calls have no time, and are taken to follow each other closely.
    pub times_assumed: bool,
}

#[derive(Debug)]
pub struct CacheSetting {
    pub setting: Caching,
    pub total: Amount,
    /// The call, counted from 1, from which this setting stays cheaper than no caching.
    pub breaks_even_at: Option<usize>,
}

struct Billed<'a> {
    number: usize,
    at: Option<Timestamp>,
    posting: &'a Posting,
    spend: &'a Spend,
}

impl AdvisorReport {
    pub fn of(catalog: &Catalog, statement: &Statement, period: &Period) -> Self {
        let mut calls: Vec<_> = statement
            .postings(period)
            .flat_map(|p| p.calls.iter().map(move |call| (p, call)))
            .collect();
        calls.sort_by_key(|(posting, call)| (call.at, posting.file));
        let mut study = Self::default();
        let (mut billed, mut advisors) =
            (Vec::new(), HashMap::<&str, Option<&Arc<str>>>::default());
        for (number, &(posting, call)) in (1..).zip(&calls) {
            let spend = call.spend.and_then(|index| posting.spends.get(index));
            study.calls.push((call.clone(), spend.cloned()));
            billed.extend(spend.map(|spend| Billed {
                number,
                at: call.at,
                posting,
                spend,
            }));
            let advisor = advisors
                .entry(statement.conversation_of(posting))
                .or_default();
            *advisor = call.model.as_ref().or(*advisor);
        }
        for posting in statement.postings(period) {
            let Some(advisor) = advisors.get(statement.conversation_of(posting)) else {
                continue;
            };
            let (advisor, searching) = (
                advisor.and_then(|advisor| catalog.get(advisor)),
                posting.searching(catalog),
            );
            study.without += searching
                + if posting.incomplete {
                    Amount::UNKNOWN
                } else {
                    Amount::default()
                };
            study.advisor_alone += searching;
            study.advisor += if posting.incomplete && !posting.calls.is_empty() {
                Amount::UNKNOWN
            } else {
                Amount::default()
            };
            for spend in posting.spends.iter().filter(|spend| !spend.is_waived) {
                if spend.kind == IterationKind::Advisor {
                    study.advisor += spend.amount;
                } else {
                    study.without += spend.amount;
                    study.advisor_alone +=
                        reprice(catalog, advisor, posting, spend.kind, spend.tokens);
                }
            }
        }
        study.actual = study.without + study.advisor;
        study.other_advisors = other_advisors(catalog, &billed, study.without);
        study.times_assumed = billed.len() > 1 && billed.iter().any(|call| call.at.is_none());
        if !billed.is_empty() {
            study.caching = cache_settings(catalog, &billed, study.without);
        }
        (study.without, study.advisor_alone) =
            (as_estimate(study.without), as_estimate(study.advisor_alone));
        study
    }

    pub fn cheapest_caching(&self) -> Option<&CacheSetting> {
        self.caching.iter().min_by_key(|option| option.total.usd)
    }
}

fn as_estimate(amount: Amount) -> Amount {
    Amount::estimate(amount.usd)
}

fn reprice(
    catalog: &Catalog,
    model: Option<&Model>,
    posting: &Posting,
    kind: IterationKind,
    tokens: Tokens,
) -> Amount {
    let rates = model.and_then(|model| Rates::find(catalog, model, kind, tokens, posting.terms));
    rates.map_or(Amount::UNKNOWN, |rates| Amount::exact(rates.price(tokens)))
}

fn other_advisors(catalog: &Catalog, billed: &[Billed], without: Amount) -> Vec<(String, Amount)> {
    let executor_of = |call: &Billed| {
        call.posting
            .spends
            .iter()
            .find(|s| s.kind != IterationKind::Advisor)
            .map(|s| s.model.clone())
    };
    let executors: foldhash::HashSet<_> = billed.iter().filter_map(executor_of).collect();
    let suits_all = |advisor: &Model| {
        executors
            .iter()
            .all(|executor| catalog.pairing(executor, &advisor.name) == Pairing::Valid)
    };
    let is_other = |advisor: &Model| {
        billed
            .iter()
            .any(|call| catalog.short(&call.spend.model) != advisor.name)
    };
    let candidates = catalog
        .models()
        .iter()
        .filter(|model| !model.limited_access && suits_all(model) && is_other(model));
    let total = |advisor| {
        billed
            .iter()
            .map(|c| {
                reprice(
                    catalog,
                    Some(advisor),
                    c.posting,
                    IterationKind::Advisor,
                    c.spend.tokens,
                )
            })
            .sum()
    };
    let mut others: Vec<_> = (candidates.filter(|_| !executors.is_empty()))
        .map(|advisor| (advisor.name.clone(), as_estimate(without + total(advisor))))
        .collect();
    others.sort_by_key(|(_, total)| total.usd);
    others
}

fn cache_settings(catalog: &Catalog, billed: &[Billed], without: Amount) -> Vec<CacheSetting> {
    let uncached = simulate(catalog, billed, Caching::Off);
    let compare = |&setting| {
        let costs = simulate(catalog, billed, setting);
        let (mut saved, mut breaks_even_at) = (Decimal::ZERO, None);
        for ((call, cost), uncached) in billed.iter().zip(&costs).zip(&uncached) {
            saved += uncached.usd - cost.usd;
            breaks_even_at = if saved > Decimal::ZERO {
                breaks_even_at.or(Some(call.number))
            } else {
                None
            };
        }
        CacheSetting {
            setting,
            total: as_estimate(without + costs.into_iter().sum()),
            breaks_even_at,
        }
    };
    Caching::VARIANTS.iter().map(compare).collect()
}

/// Each call reads what the one before it cached, if that is recent enough, and writes the rest.
fn simulate(catalog: &Catalog, billed: &[Billed], setting: Caching) -> Vec<Amount> {
    let mut cached: HashMap<_, (u64, Option<Timestamp>)> = HashMap::default();
    let cost = |&Billed {
                    at, posting, spend, ..
                }: &Billed| {
        let (model, prompt) = (catalog.get(&spend.model), spend.tokens.prompt());
        let mut tokens = Tokens {
            output: spend.tokens.output,
            ..Tokens::default()
        };
        if setting == Caching::Off
            || model
                .and_then(|model| model.min_cacheable)
                .is_some_and(|least| prompt < least)
        {
            tokens.input = prompt;
        } else {
            let earlier = cached.insert(
                (posting.file, posting.thread, spend.model.clone()),
                (prompt, at),
            );
            let is_warm = |then: Option<Timestamp>| {
                at.zip(then)
                    .is_none_or(|(now, then)| now.since(then) <= setting.lifetime())
            };
            // A prompt that shrank was compacted or rewound, and shares no known prefix.
            tokens.cache_read = earlier
                .filter(|&(size, then)| size <= prompt && is_warm(then))
                .map_or(0, |(size, _)| size);
            *(if setting == Caching::OneHour {
                &mut tokens.write_1h
            } else {
                &mut tokens.write_5m
            }) = prompt - tokens.cache_read;
        }
        reprice(catalog, model, posting, IterationKind::Advisor, tokens)
    };
    billed.iter().map(cost).collect()
}
