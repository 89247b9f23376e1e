//! The iterations of a response, and the price of each position in their prompts.

use std::ops::Range;

use rust_decimal::Decimal;

use crate::catalog::Catalog;
use crate::cost::{Posting, Rates, Spend};
use crate::model::{Exchange, IterationKind, PromptSegment, Tokens};

/// One entry of a response's usage, with its prices.
pub struct PricedIteration<'a> {
    pub kind: IterationKind,
    pub model: &'a str,
    pub tokens: Tokens,
    /// `None` if it costs nothing here: it is waived, unpriced, or billed in another file.
    pub rates: Option<Rates>,
}

/// Some positions of a prompt that share a price.
pub struct PricedRange {
    pub positions: Range<u64>,
    pub usd_per_token: Decimal,
    pub is_cache_read: bool,
}

/// The iterations of a response as the books have them.
pub fn billed_iterations<'a>(catalog: &Catalog, posting: &'a Posting) -> Vec<PricedIteration<'a>> {
    let mut iterations = Vec::new();
    for spend in &posting.spends {
        iterations.push(PricedIteration {
            kind: spend.kind,
            model: &spend.model,
            tokens: spend.tokens,
            rates: rates_of(catalog, posting, spend),
        });
    }
    iterations
}

/// The iterations of a response that counts in another file. They still say how large the context was.
pub fn unbilled_iterations(exchange: &Exchange) -> Vec<PricedIteration<'_>> {
    let mut iterations = Vec::new();
    for (position, iteration) in exchange.iterations().iter().enumerate() {
        let model = exchange.model_of_iteration(position).or(exchange.model());
        iterations.push(PricedIteration {
            kind: iteration.kind,
            model: model.map_or("", |model| model),
            tokens: iteration.tokens,
            rates: None,
        });
    }
    iterations
}

fn rates_of(catalog: &Catalog, posting: &Posting, spend: &Spend) -> Option<Rates> {
    if spend.waiver.is_some() {
        return None;
    }

    let model = catalog.get(&spend.model)?;
    Rates::find(
        catalog,
        model,
        spend.kind,
        spend.tokens.prompt(),
        posting.terms,
    )
}

impl PricedIteration<'_> {
    fn price(&self, tokens: Tokens) -> Decimal {
        self.rates
            .as_ref()
            .map_or(Decimal::ZERO, |rates| rates.price(tokens))
    }

    pub fn price_of_output(&self, output: u64) -> Decimal {
        self.price(Tokens {
            output,
            ..Tokens::default()
        })
    }

    /// The prompt in its order: what was read, what was written, and what was not cached.
    pub fn priced_ranges(&self) -> Vec<PricedRange> {
        let mut ranges = Vec::new();
        let mut start = 0;

        for PromptSegment { count, one_token } in self.tokens.prompt_by_kind() {
            if count > 0 {
                ranges.push(PricedRange {
                    positions: start..start + count,
                    usd_per_token: self.price(one_token),
                    is_cache_read: one_token.cache_read > 0,
                });
                start += count;
            }
        }
        ranges
    }
}
