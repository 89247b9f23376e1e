//! The same calls under each setting of the advisor's cache.

use rust_decimal::Decimal;
use strum::VariantArray;

use super::WhatIf;
use super::calls::BilledCall;
use crate::catalog::Caching;
use crate::cost::Amount;
use crate::model::Tokens;

/// The total under one setting of the advisor's cache.
#[derive(Debug)]
pub struct CacheSetting {
    pub setting: Caching,
    pub total: Amount,
    /// The call, counted from 1, from which this setting stays cheaper than no caching.
    pub breaks_even_at: Option<usize>,
    /// How many calls would read what the one before them cached.
    pub hits: usize,
    /// Every call had this setting.
    pub is_in_use: bool,
}

/// Empty if no call can be repriced.
pub(super) fn settings(billed: &[BilledCall], actual: Amount) -> Vec<CacheSetting> {
    if billed.is_empty() {
        return Vec::new();
    }

    Caching::VARIANTS
        .iter()
        .map(|&setting| simulate(billed, setting, actual))
        .collect()
}

fn simulate(billed: &[BilledCall], setting: Caching, actual: Amount) -> CacheSetting {
    let mut total = WhatIf::from(actual);
    let mut saved = Decimal::ZERO;
    let mut breaks_even_at = None;
    let mut hits = 0;

    for call in billed {
        let tokens = tokens_under(call, setting);
        let cost = call.price_of(tokens);
        total.replace(call.spend.amount, cost);
        if tokens.cache_read > 0 {
            hits += 1;
        }

        saved += call.price_of(tokens_under(call, Caching::Off)).usd - cost.usd;
        if saved > Decimal::ZERO {
            breaks_even_at.get_or_insert(call.number);
        } else {
            breaks_even_at = None;
        }
    }

    CacheSetting {
        setting,
        total: total.amount(),
        breaks_even_at,
        hits,
        is_in_use: billed.iter().all(|call| call.caching == setting),
    }
}

/// The call reads what the one before it cached, and writes the rest.
fn tokens_under(call: &BilledCall, setting: Caching) -> Tokens {
    let real = call.spend.tokens;
    // What really happened, misses included, outranks a simulation.
    if call.caching == setting {
        return real;
    }

    if setting == Caching::Off || !is_cacheable(call, real.prompt()) {
        return Tokens {
            input: real.prompt(),
            output: real.output,
            ..Tokens::default()
        };
    }

    let cache_read = read_under(call, setting);
    Tokens {
        cache_read,
        output: real.output,
        ..Tokens::written_for(setting, real.prompt() - cache_read)
    }
}

fn read_under(call: &BilledCall, setting: Caching) -> u64 {
    let Some(earlier) = call.earlier else {
        return 0;
    };
    let pause = call.at.zip(earlier.at).map(|(now, then)| now.since(then));
    let is_warm = |caching: Caching| pause.is_none_or(|pause| pause <= caching.lifetime());
    if !is_warm(setting) || !is_cacheable(call, earlier.prompt) {
        return 0;
    }

    // What a warm cache really missed, it would miss with any lifetime.
    if call.caching != Caching::Off && is_warm(call.caching) {
        return call.spend.tokens.cache_read;
    }
    earlier.prompt
}

fn is_cacheable(call: &BilledCall, prompt: u64) -> bool {
    let least = call.model.and_then(|model| model.min_cacheable);
    prompt >= least.unwrap_or(0)
}
