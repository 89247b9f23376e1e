//! Guessing the iterations of a response that is still arriving, or has yet to be asked for.

use super::{Amount, Rates};
use crate::catalog::{Caching, Catalog};
use crate::model::{
    Conversation, Exchange, Iteration, IterationKind, Kind, Marks, Terms, Tokens, Tool,
};

/// The advisor reads the transcript under a system prompt of about this size.
const ADVISOR_PREAMBLE: u64 = 1500;
const TYPICAL_ADVICE: u64 = 1600;

/// An iteration that is expected.
#[derive(Clone, Copy)]
pub struct PlannedIteration<'a> {
    pub model: &'a str,
    pub caching: Caching,
    pub prompt: u64,
    /// How much of the prompt will be read from the cache.
    pub cached: u64,
    pub output: u64,
}

impl PlannedIteration<'_> {
    /// The advisor's, with its own preamble and advice of the usual length, up to `cap`.
    pub fn as_consultation(self, cap: Option<u32>) -> Self {
        Self {
            prompt: self.prompt.saturating_add(ADVISOR_PREAMBLE),
            output: TYPICAL_ADVICE.min(cap.map_or(u64::MAX, u64::from)),
            ..self
        }
    }

    /// `None` for a model with no price.
    pub fn price(self, catalog: &Catalog) -> Option<Amount> {
        let model = catalog.get(self.model)?;
        let kind = IterationKind::Executor;
        let rates = Rates::find(catalog, model, kind, self.prompt, Terms::default())?;

        let cached = match self.caching {
            Caching::Off => 0,
            Caching::FiveMinutes | Caching::OneHour => self.cached.min(self.prompt),
        };
        let tokens = Tokens {
            cache_read: cached,
            output: self.output,
            ..Tokens::written_for(self.caching, self.prompt - cached)
        };
        Some(Amount::estimate(rates.price(tokens)))
    }
}

/// `opening` is the usage at the start of the stream. Only the first iteration's input is exact.
pub fn forecast(
    catalog: &Catalog,
    conversation: &Conversation,
    exchange: &Exchange,
    opening: Tokens,
) -> Vec<Iteration> {
    let model = exchange.model().map(AsRef::as_ref);
    let mut iterations = Vec::new();
    let mut current = opening;
    let mut bytes_written = 0;

    for &id in &exchange.blocks {
        let block = &conversation[id];
        if matches!(block.kind(), Kind::Text | Kind::Thinking | Kind::Call(_)) {
            bytes_written += block.size();
            current.output = current
                .output
                .max(catalog.estimate_tokens(model, bytes_written));
        }

        let failed = block
            .partner
            .is_some_and(|result| conversation[result].is(Marks::FAILED));
        if block.kind() != Kind::Call(Tool::Advisor) || failed {
            continue;
        }

        iterations.push(executor(current));
        iterations.push(advisor(exchange, current));
        if block.partner.is_none() {
            return iterations;
        }
        current = prompt_after(current);
        bytes_written = 0;
    }

    iterations.push(executor(current));
    iterations
}

fn executor(tokens: Tokens) -> Iteration {
    Iteration {
        tokens,
        ..Iteration::default()
    }
}

fn advisor(exchange: &Exchange, so_far: Tokens) -> Iteration {
    let cap = exchange
        .sent()
        .and_then(|sent| sent.setup.advisor_max_tokens);
    let tokens = Tokens {
        input: so_far.total() + ADVISOR_PREAMBLE,
        output: TYPICAL_ADVICE.min(cap.unwrap_or(u64::MAX)),
        ..Tokens::default()
    };
    Iteration {
        kind: IterationKind::Advisor,
        tokens,
        ..Iteration::default()
    }
}

/// The next iteration reads what this one cached, and pays in full for the rest.
fn prompt_after(tokens: Tokens) -> Tokens {
    let cached = tokens.cache_read + tokens.written();
    Tokens {
        input: tokens.total() - cached,
        cache_read: cached,
        ..Tokens::default()
    }
}
