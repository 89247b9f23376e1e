//! What a running total holds beyond some postings, model by model, and the price of that.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use rust_decimal::Decimal;

use crate::catalog::{Catalog, Model, is_regional, normalise};
use crate::cost::posting::Settlement;
use crate::cost::rates::price_of_searches;
use crate::cost::{Amount, Certainty, Posting, Rates, Spend};
use crate::model::{IterationKind, ModelTotal, Terms, Tier, Tokens};

/// Totals by the catalog's key for their model, since one model has many spellings.
#[derive(Clone, Debug, Default)]
pub struct ByModel {
    by_key: BTreeMap<String, ModelTotal>,
}

impl ByModel {
    pub fn of(totals: &[ModelTotal]) -> Self {
        let mut by_model = Self::default();
        for total in totals {
            by_model.add(normalise(&total.model), total);
        }
        by_model
    }

    fn add(&mut self, key: String, more: &ModelTotal) {
        let Some(total) = self.by_key.get_mut(&key) else {
            self.by_key.insert(key, more.clone());
            return;
        };

        total.tokens += more.tokens;
        total.web_searches += more.web_searches;
        total.lifetimes_are_known &= more.lifetimes_are_known;
        total.usd = total.usd.zip(more.usd).map(|(one, other)| one + other);
    }

    pub fn add_all(&mut self, more: &Self) {
        for (key, total) in &more.by_key {
            self.add(key.clone(), total);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn tokens(&self) -> Tokens {
        self.by_key.values().map(|total| total.tokens).sum()
    }

    pub fn size(&self) -> u64 {
        self.tokens().total()
    }

    pub fn includes(&self, part: &Self) -> bool {
        part.beyond(self).size() == 0
    }

    pub fn beyond(&self, part: &Self) -> Self {
        let mut rest = self.clone();

        for (key, total) in &mut rest.by_key {
            if let Some(part) = part.by_key.get(key) {
                total.tokens = total.tokens.beyond(part.tokens);
                total.web_searches = total.web_searches.saturating_sub(part.web_searches);
                total.usd = total.usd.zip(part.usd).map(|(whole, part)| whole - part);
            }
        }
        rest
    }
}

/// What the covered postings spent on one model.
#[derive(Clone, Default)]
struct Seen {
    tokens: Tokens,
    web_searches: u64,
    usd: Decimal,
    /// What holds for a whole account, and so for requests that were not seen too.
    terms: Terms,
    has_executed: bool,
    has_run_fast: bool,
    /// The largest prompt among the responses that lack their final usage.
    longest_unfinished: u64,
}

impl Seen {
    fn add_spend(&mut self, spend: &Spend, posting: &Posting) {
        self.tokens += spend.tokens;
        self.usd += spend.amount.usd;
        self.terms = Terms {
            fast: false,
            ..posting.terms
        };
        self.has_executed |= !spend.is_advisor();
        self.has_run_fast |= posting.terms.fast;

        if posting.certainty != Certainty::Exact {
            self.longest_unfinished = self.longest_unfinished.max(spend.tokens.prompt());
        }
    }
}

/// The result of setting a total against the postings that it covers.
pub struct Reconciliation {
    /// One for each model that has a remainder.
    pub postings: Vec<Posting>,
    /// What the postings hold beyond the total.
    pub deficit: ByModel,
    /// What the remainder does for a response whose advisor's usage is missing.
    pub settlement: Settlement,
}

/// `carried` is an earlier deficit, which this total is to make up.
pub fn beyond<'a>(
    catalog: &Catalog,
    total: &ByModel,
    covered: impl Iterator<Item = Cow<'a, Posting>>,
    carried: &ByModel,
) -> Reconciliation {
    let covered = Covered::of(covered);
    let mut seen = covered.by_model;
    for (key, deficit) in &carried.by_key {
        let seen = seen.entry(key.clone()).or_default();
        seen.tokens += deficit.tokens;
        seen.has_executed = true;
    }
    attribute_aliases(total, &mut seen);

    let advisor = if covered.lacks_advisor_usage {
        only_advisor(catalog, total, &seen)
    } else {
        None
    };

    // A client that got all its logged answers from a replay got the others there too.
    let is_replayed = covered.has_replayed_response && !covered.has_paid_response;

    let mut postings = Vec::new();
    for (key, reported) in &total.by_key {
        let kind = if advisor == Some(key) {
            IterationKind::Advisor
        } else {
            IterationKind::Executor
        };
        let mut seen = seen.get(key).cloned().unwrap_or_default();
        if is_replayed {
            seen.terms.tier = Tier::Replay;
        } else if seen.terms.is_replayed() {
            seen.terms.tier = Tier::Standard;
        }
        postings.extend(remainder(catalog, reported, &seen, kind));
    }

    Reconciliation {
        postings,
        deficit: deficit(total, &seen),
        settlement: if advisor.is_some() {
            Settlement::Whole
        } else {
            Settlement::TotalOnly
        },
    }
}

/// What the postings that a total covers add up to.
#[derive(Default)]
struct Covered {
    by_model: BTreeMap<String, Seen>,
    lacks_advisor_usage: bool,
    has_replayed_response: bool,
    has_paid_response: bool,
}

impl Covered {
    fn of<'a>(postings: impl Iterator<Item = Cow<'a, Posting>>) -> Self {
        let mut keys: HashMap<Arc<str>, String> = HashMap::default();
        let mut covered = Self::default();

        for posting in postings {
            covered.lacks_advisor_usage |= posting.may_lack_advisor_usage();
            if posting.is_response() {
                covered.has_replayed_response |= posting.terms.is_replayed();
                covered.has_paid_response |= !posting.terms.is_replayed();
            }

            for (position, spend) in posting.spends.iter().enumerate() {
                let key = keys
                    .entry(spend.model.clone())
                    .or_insert_with(|| normalise(&spend.model));
                let seen = match covered.by_model.get_mut(key) {
                    Some(seen) => seen,
                    None => covered.by_model.entry(key.clone()).or_default(),
                };

                seen.add_spend(spend, &posting);
                if position == 0 {
                    seen.web_searches += u64::from(posting.web_searches);
                    seen.usd += posting.searching;
                }
            }
        }
        covered
    }
}

/// Behind a gateway, a total names the model that was asked for and a response the one that ran.
/// Responses of a model that the total lacks are taken to be in its largest remainder.
fn attribute_aliases(total: &ByModel, seen: &mut BTreeMap<String, Seen>) {
    let strangers: Vec<_> = seen
        .extract_if(.., |key, seen| {
            seen.has_executed && !total.by_key.contains_key(key)
        })
        .collect();

    for (own_key, stranger) in strangers {
        let with_room = total.by_key.iter().filter_map(|(key, reported)| {
            let room = reported
                .tokens
                .beyond(seen.get(key).map(|seen| seen.tokens).unwrap_or_default());
            room.includes(stranger.tokens)
                .then_some((room.total(), key))
        });
        let key = with_room.max().map_or(own_key, |(_, key)| key.clone());

        let host = seen.entry(key).or_default();
        host.tokens += stranger.tokens;
        host.web_searches += stranger.web_searches;
        host.has_executed = true;
    }
}

/// The one model of the total that can advise, and that no response ran on.
fn only_advisor<'a>(
    catalog: &Catalog,
    total: &'a ByModel,
    seen: &BTreeMap<String, Seen>,
) -> Option<&'a String> {
    let mut candidates = total.by_key.keys().filter(|key| {
        let can_advise = catalog.get(key).is_some_and(|model| model.advice.is_some());
        can_advise && seen.get(*key).is_none_or(|seen| !seen.has_executed)
    });

    let first = candidates.next()?;
    candidates.next().is_none().then_some(first)
}

fn deficit(total: &ByModel, seen: &BTreeMap<String, Seen>) -> ByModel {
    let mut deficit = ByModel::default();

    for (key, seen) in seen {
        let reported = total.by_key.get(key).map(|total| total.tokens);
        let tokens = seen.tokens.beyond(reported.unwrap_or_default());
        // Some clients leave the advisor out of their totals.
        if tokens.total() > 0 && (seen.has_executed || reported.is_some()) {
            deficit.add(
                key.clone(),
                &ModelTotal {
                    tokens,
                    ..ModelTotal::default()
                },
            );
        }
    }
    deficit
}

fn remainder(
    catalog: &Catalog,
    reported: &ModelTotal,
    seen: &Seen,
    kind: IterationKind,
) -> Option<Posting> {
    let mut tokens = reported.tokens.beyond(seen.tokens);
    if !reported.lifetimes_are_known && seen.tokens.write_1h > seen.tokens.write_5m {
        tokens.write_1h = tokens.written();
        tokens.write_5m = 0;
    }

    let web_searches = reported.web_searches.saturating_sub(seen.web_searches);
    let web_searches = web_searches.try_into().unwrap_or(u32::MAX);
    if tokens.total() == 0 && web_searches == 0 {
        return None;
    }

    let searching = price_of_searches(catalog, web_searches, seen.terms);
    let unpriced = Unpriced {
        kind,
        tokens,
        terms: Terms {
            regional: seen.terms.regional || is_regional(&reported.model),
            ..seen.terms
        },
        stated_usd: reported.usd.map(|usd| usd - seen.usd - searching),
    };
    let amount = catalog
        .get(&reported.model)
        .and_then(|model| unpriced.price(catalog, model, seen));

    let spend = Spend {
        kind,
        is_priced: amount.is_some(),
        waiver: None,
        model: Arc::clone(&reported.model),
        tokens,
        amount: amount.unwrap_or(Amount::UNKNOWN),
    };
    Some(Posting {
        model: Some(Arc::clone(&reported.model)),
        terms: unpriced.terms,
        spends: [spend].into(),
        web_searches,
        searching,
        ..Posting::default()
    })
}

/// A remainder that is yet to be priced.
struct Unpriced {
    kind: IterationKind,
    tokens: Tokens,
    terms: Terms,
    /// What the client's own figure leaves for it.
    stated_usd: Option<Decimal>,
}

impl Unpriced {
    /// A remainder is a sum and no single request, so it gets the plain rates. Where some of it may
    /// have been costlier, that is a lower bound, unless the client's own figure tells which it was.
    fn price(&self, catalog: &Catalog, model: &Model, seen: &Seen) -> Option<Amount> {
        let plain = self.price_under(catalog, model, 0, self.terms)?;
        let longest_prompt = self.tokens.prompt().max(seen.longest_unfinished);
        let costliest_terms = Terms {
            fast: seen.has_run_fast,
            ..self.terms
        };
        let costliest = self.price_under(catalog, model, longest_prompt, costliest_terms)?;

        if costliest == plain || self.is_confirmed(plain) {
            Some(Amount::exact(plain))
        } else if self.is_confirmed(costliest) {
            Some(Amount::exact(costliest))
        } else {
            Some(Amount::exact(plain).no_surer_than(Certainty::AtLeast))
        }
    }

    fn price_under(
        &self,
        catalog: &Catalog,
        model: &Model,
        prompt: u64,
        terms: Terms,
    ) -> Option<Decimal> {
        let rates = Rates::find(catalog, model, self.kind, prompt, terms)?;
        Some(rates.price(self.tokens))
    }

    /// The client sums in floating point, so the last digits do not count.
    fn is_confirmed(&self, usd: Decimal) -> bool {
        self.stated_usd
            .is_some_and(|stated| (stated - usd).abs() < Decimal::new(1, 7))
    }
}
