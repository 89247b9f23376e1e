//! How much of the advisor's cost is reading the history, and how much of that is reading it again.

use super::calls::{BilledCall, price, rates_for};
use super::{Scope, WhatIf};
use crate::cost::Amount;
use crate::model::Tokens;

/// The advisor's cost by what it paid for. `input` and `output` add up to it.
#[derive(Debug, Default)]
pub struct CostParts {
    /// Reading the history.
    pub input: Amount,
    pub input_tokens: u64,
    /// The part of `input` that an earlier consultation had read already.
    pub reread: Amount,
    pub reread_tokens: u64,
    /// Thinking and advice.
    pub output: Amount,
    pub output_tokens: u64,
}

impl CostParts {
    /// `advisor` is its whole cost, which may be more than that of the calls with usage.
    pub(super) fn of(scope: Scope, billed: &[BilledCall], advisor: Amount) -> Self {
        let mut parts = Self::default();

        for booked in scope.postings() {
            let posting = booked.posting;
            for spend in posting.spends.iter().filter(|spend| spend.is_advisor()) {
                let model = scope.catalog.get(&spend.model);
                let rates = rates_for(scope.catalog, model, posting, spend);
                let output = Tokens {
                    output: spend.tokens.output,
                    ..Tokens::default()
                };
                let writing = price(rates.as_ref(), output);

                parts.output += writing;
                parts.output_tokens += output.output;
                parts.input.usd += spend.amount.usd - writing.usd;
                parts.input_tokens += spend.tokens.prompt();
            }
        }
        parts.input = parts.input.with_doubts_of(advisor);
        parts.output = parts.output.with_doubts_of(advisor);

        let mut reread = WhatIf::default();
        let mut tokens_in_calls = 0;
        for call in billed {
            let tokens = read_before(call);
            reread.add(call.price_of(tokens));
            parts.reread_tokens += tokens.prompt();
            tokens_in_calls += call.spend.tokens.prompt();
        }

        // Of usage that only a running total reports, nobody can tell what was new.
        if !advisor.is_complete() || tokens_in_calls < parts.input_tokens {
            reread.add(Amount::UNKNOWN);
        }
        parts.reread = reread.amount();
        parts
    }
}

/// The start of a call's prompt that was read before. A prompt is cache reads, writes and the rest.
fn read_before(call: &BilledCall) -> Tokens {
    let paid = call.spend.tokens;
    let earlier_prompt = call.earlier.map_or(0, |earlier| earlier.prompt);

    let not_cached = earlier_prompt.saturating_sub(paid.cache_read);
    let write_1h = not_cached.min(paid.write_1h);
    let write_5m = (not_cached - write_1h).min(paid.write_5m);
    Tokens {
        cache_read: paid.cache_read,
        write_1h,
        write_5m,
        input: not_cached - write_1h - write_5m,
        output: 0,
    }
}
