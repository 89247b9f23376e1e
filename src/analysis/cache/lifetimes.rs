//! The one-hour cache against the five-minute one, on the pauses that really happened.

use std::ops::AddAssign;

use rust_decimal::Decimal;

use super::iteration::{CacheIteration, Reader};
use super::{Miss, Reason};
use crate::catalog::{Caching, Catalog};
use crate::cost::Rates;
use crate::model::{Conversation, ExchangeId, Tokens};

/// What the one-hour cache gains and loses against the five-minute one, over some requests.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Comparison {
    pub requests: u32,
    /// The pauses that only the one-hour cache outlasts.
    pub pauses: u32,
    /// What it saves after those pauses.
    pub saved_usd: Decimal,
    /// What its writes cost more.
    pub premium_usd: Decimal,
}

/// The comparison for the executor's requests, by the lifetime that they really had.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OtherLifetime {
    pub on_five_minutes: Comparison,
    pub on_one_hour: Comparison,
}

impl Comparison {
    /// Positive where the one-hour cache is the cheaper.
    pub fn net_saving_usd(&self) -> Decimal {
        self.saved_usd - self.premium_usd
    }
}

impl AddAssign for Comparison {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.pauses += other.pauses;
        self.saved_usd += other.saved_usd;
        self.premium_usd += other.premium_usd;
    }
}

impl OtherLifetime {
    pub(super) fn add(&mut self, lifetime: Caching, comparison: Comparison) {
        match lifetime {
            Caching::OneHour => self.on_one_hour += comparison,
            Caching::FiveMinutes | Caching::Off => self.on_five_minutes += comparison,
        }
    }
}

/// One request's lifetime, and its part in the comparison.
///
/// `None` if it used no cache, has no price, or neither wrote nor followed a pause, and so costs the same with either.
pub(super) fn compare(
    catalog: &Catalog,
    conversation: &Conversation,
    id: ExchangeId,
    misses: &[Miss],
) -> Option<(Caching, Comparison)> {
    let iteration = CacheIteration::all_of(conversation, id, Reader::Executor).next()?;
    if iteration.cached() == 0 {
        return None;
    }
    let rates = iteration.rates(catalog)?;

    let tokens = iteration.tokens();
    let paused = iteration
        .previous()
        .is_some_and(|before| follows_a_pause(before, iteration));
    if tokens.written() == 0 && !paused {
        return None;
    }

    let lifetime = iteration.lifetime();
    let mut kept_by_an_hour = 0;
    let mut written = tokens.written();
    if paused && lifetime == Caching::OneHour {
        kept_by_an_hour = tokens.cache_read;
    } else if paused {
        kept_by_an_hour = expired_tokens(misses).min(written);
        written -= kept_by_an_hour;
    }

    let comparison = Comparison {
        requests: 1,
        pauses: (kept_by_an_hour > 0).into(),
        saved_usd: write_price(&rates, Caching::FiveMinutes, kept_by_an_hour)
            - rates.price(Tokens::read(kept_by_an_hour)),
        premium_usd: write_price(&rates, Caching::OneHour, written)
            - write_price(&rates, Caching::FiveMinutes, written),
    };
    Some((lifetime, comparison))
}

fn follows_a_pause(before: CacheIteration, now: CacheIteration) -> bool {
    let idle = now.idle_since(before).unwrap_or_default();
    Caching::FiveMinutes.lifetime() < idle && idle <= Caching::OneHour.lifetime()
}

fn expired_tokens(misses: &[Miss]) -> u64 {
    misses
        .iter()
        .filter(|miss| !miss.by_advisor)
        .filter(|miss| matches!(miss.explanation.reason, Reason::Expired { .. }))
        .map(|miss| miss.tokens)
        .sum()
}

fn write_price(rates: &Rates, lifetime: Caching, count: u64) -> Decimal {
    rates.price(Tokens::written_for(lifetime, count))
}
