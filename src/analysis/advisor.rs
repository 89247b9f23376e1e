//! Was the advisor worth it? The same tokens, repriced under other setups.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;
use strum::VariantArray;

use super::period::Period;
use crate::catalog::{Caching, Catalog, Model, Pairing};
use crate::cost::{AdvisorCall, Amount, Booked, Certainty, FileNumber, Posting, Rates, Spend};
use crate::model::{IterationKind, Tokens};
use crate::session::Survey;
use crate::timestamp::Timestamp;

/// Covers the conversations that consulted an advisor at least once.
#[derive(Debug, Default)]
pub struct AdvisorReport {
    pub calls: Vec<PricedCall>,
    pub actual: Amount,
    pub advisor: Amount,
    /// The executor's own tokens, with no consultations.
    pub without: Amount,
    /// The executor's tokens at its advisor's rates, with no consultations.
    pub advisor_alone: Amount,
    pub other_advisors: Vec<OtherAdvisor>,
    pub caching: Vec<CacheSetting>,
    /// Some calls have no time, and are taken to follow each other closely.
    pub times_assumed: bool,
}

/// A consultation, with what it cost if that was reported.
#[derive(Debug)]
pub struct PricedCall {
    pub call: AdvisorCall,
    pub spend: Option<Spend>,
}

/// The total with another model as the advisor.
#[derive(Debug)]
pub struct OtherAdvisor {
    pub model: String,
    pub total: Amount,
}

/// The total under one setting of the advisor's cache.
#[derive(Debug)]
pub struct CacheSetting {
    pub setting: Caching,
    pub total: Amount,
    /// The call, counted from 1, from which this setting stays cheaper than no caching.
    pub breaks_even_at: Option<usize>,
}

/// A consultation whose tokens are known, and so can be repriced.
struct BilledCall<'a> {
    number: usize,
    at: Option<Timestamp>,
    posting: &'a Posting,
    spend: &'a Spend,
}

impl AdvisorReport {
    pub fn of(catalog: &Catalog, survey: &Survey, period: &Period) -> Self {
        let postings = || {
            survey
                .books
                .postings()
                .filter(|booked| period.holds(booked.posting.at))
        };

        let mut calls = Vec::new();
        for Booked { posting, .. } in postings() {
            calls.extend(posting.calls.iter().map(|call| (posting, call)));
        }
        calls.sort_by_key(|(posting, call)| (call.at, posting.file));

        let mut report = Self::default();
        let mut billed = Vec::new();
        let mut advisors: HashMap<&str, Option<&Arc<str>>> = HashMap::default();
        for (number, (posting, call)) in (1..).zip(calls) {
            let spend = call.spend.and_then(|position| posting.spends.get(position));
            report.calls.push(PricedCall {
                call: call.clone(),
                spend: spend.cloned(),
            });
            if let Some(spend) = spend {
                billed.push(BilledCall {
                    number,
                    at: call.at,
                    posting,
                    spend,
                });
            }

            let latest_advisor = advisors
                .entry(survey.conversation_of(posting.file))
                .or_default();
            *latest_advisor = call.model.as_ref().or(*latest_advisor);
        }

        for booked in postings() {
            if let Some(advisor) = advisors.get(survey.conversation_of(booked.posting.file)) {
                report.add(
                    catalog,
                    booked,
                    advisor.and_then(|advisor| catalog.get(advisor)),
                );
            }
        }

        report.without = as_estimate(report.without);
        report.advisor_alone = as_estimate(report.advisor_alone);
        report.times_assumed = billed.len() > 1 && billed.iter().any(|call| call.at.is_none());
        if !billed.is_empty() {
            report.other_advisors = other_advisors(catalog, &billed, report.without);
            report.caching = cache_settings(catalog, &billed, report.without);
        }
        report
    }

    fn add(&mut self, catalog: &Catalog, booked: Booked, advisor: Option<&Model>) {
        let posting = booked.posting;
        self.actual += booked.total();
        self.advisor += booked.advisor();
        self.without += booked.executor();

        self.advisor_alone += Amount::exact(posting.searching);
        for spend in posting
            .spends
            .iter()
            .filter(|spend| !spend.is_waived && !spend.is_advisor())
        {
            self.advisor_alone += reprice(catalog, advisor, posting, spend.kind, spend.tokens);
        }
    }

    pub fn cheapest_caching(&self) -> Option<&CacheSetting> {
        self.caching.iter().min_by_key(|option| option.total.usd)
    }
}

fn as_estimate(amount: Amount) -> Amount {
    amount.no_surer_than(Certainty::Estimate)
}

fn reprice(
    catalog: &Catalog,
    model: Option<&Model>,
    posting: &Posting,
    kind: IterationKind,
    tokens: Tokens,
) -> Amount {
    // A remainder is a sum of prompts, and no long one.
    let prompt = if posting.is_response() {
        tokens.prompt()
    } else {
        0
    };
    match model.and_then(|model| Rates::find(catalog, model, kind, prompt, posting.terms)) {
        Some(rates) => Amount::exact(rates.price(tokens)),
        None => Amount::UNKNOWN,
    }
}

/// The advisors that suit every executor, cheapest first.
fn other_advisors(catalog: &Catalog, billed: &[BilledCall], without: Amount) -> Vec<OtherAdvisor> {
    let executors: HashSet<_> = billed
        .iter()
        .filter_map(|call| call.posting.model.as_ref())
        .collect();
    if executors.is_empty() {
        return Vec::new();
    }

    let mut others = Vec::new();
    for advisor in catalog.models() {
        let suits_all = executors
            .iter()
            .all(|executor| catalog.pairing(executor, &advisor.name) == Pairing::Valid);
        let is_another = billed
            .iter()
            .any(|call| catalog.short(&call.spend.model) != advisor.name);
        if advisor.limited_access || !suits_all || !is_another {
            continue;
        }

        let mut total = without;
        for call in billed {
            total += reprice(
                catalog,
                Some(advisor),
                call.posting,
                IterationKind::Advisor,
                call.spend.tokens,
            );
        }
        others.push(OtherAdvisor {
            model: advisor.name.clone(),
            total,
        });
    }

    others.sort_by_key(|other| other.total.usd);
    others
}

fn cache_settings(catalog: &Catalog, billed: &[BilledCall], without: Amount) -> Vec<CacheSetting> {
    let uncached = simulate(catalog, billed, Caching::Off);
    let mut settings = Vec::new();

    for &setting in Caching::VARIANTS {
        let mut option = CacheSetting {
            setting,
            total: without,
            breaks_even_at: None,
        };
        let mut saved = Decimal::ZERO;

        for (position, cost) in simulate(catalog, billed, setting).into_iter().enumerate() {
            option.total += cost;
            saved += uncached[position].usd - cost.usd;
            if saved > Decimal::ZERO {
                option.breaks_even_at.get_or_insert(billed[position].number);
            } else {
                option.breaks_even_at = None;
            }
        }
        settings.push(option);
    }
    settings
}

/// One advisor's cache for one conversation.
#[derive(PartialEq, Eq, Hash)]
struct CacheKey<'a> {
    file: FileNumber,
    thread: u32,
    model: &'a str,
}

#[derive(Clone, Copy)]
struct CachedPrompt {
    size: u64,
    at: Option<Timestamp>,
}

impl CachedPrompt {
    /// A prompt that shrank was compacted or rewound, and shares no known prefix.
    fn serves(self, next: Self, setting: Caching) -> bool {
        let is_warm = next
            .at
            .zip(self.at)
            .is_none_or(|(now, then)| now.since(then) <= setting.lifetime());
        is_warm && self.size <= next.size
    }
}

/// What each call costs if it reads what the one before it cached, and writes the rest.
fn simulate(catalog: &Catalog, billed: &[BilledCall], setting: Caching) -> Vec<Amount> {
    let mut caches = HashMap::default();
    let mut costs = Vec::new();

    for BilledCall {
        at, posting, spend, ..
    } in billed
    {
        let model = catalog.get(&spend.model);
        let prompt = CachedPrompt {
            size: spend.tokens.prompt(),
            at: *at,
        };
        let is_too_short = model
            .and_then(|model| model.min_cacheable)
            .is_some_and(|least| prompt.size < least);

        let mut tokens = Tokens {
            output: spend.tokens.output,
            ..Tokens::default()
        };
        if setting == Caching::Off || is_too_short {
            tokens.input = prompt.size;
        } else {
            let key = CacheKey {
                file: posting.file,
                thread: posting.thread,
                model: &spend.model,
            };
            if let Some(earlier) = caches.insert(key, prompt)
                && earlier.serves(prompt, setting)
            {
                tokens.cache_read = earlier.size;
            }
            tokens += Tokens::written_for(setting, prompt.size - tokens.cache_read);
        }
        costs.push(reprice(
            catalog,
            model,
            posting,
            IterationKind::Advisor,
            tokens,
        ));
    }
    costs
}
