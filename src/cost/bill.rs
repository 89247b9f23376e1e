//! What one response cost, iteration by iteration.

use std::sync::Arc;

use rust_decimal::Decimal;

use super::{Amount, Certainty, Rates};
use crate::catalog::Catalog;
use crate::model::{
    Cause, Conversation, Entry, Exchange, ExchangeId, Iteration, IterationKind, Kind, Marks,
    StopReason, Terms, Tokens, Tool,
};

const BYTES_PER_TOKEN: u64 = 4;
/// The advisor reads the transcript under a system prompt of about this size.
const ADVISOR_PREAMBLE: u64 = 1500;
const TYPICAL_ADVICE: u64 = 1600;

#[derive(Clone, Debug)]
pub struct Charge {
    pub kind: IterationKind,
    pub model: Option<Arc<str>>,
    pub tokens: Tokens,
    /// `None` when the model has no price.
    pub rates: Option<Rates>,
    /// The model refused before writing anything, which is free.
    pub waived: bool,
    pub lifetime_assumed: bool,
    pub amount: Amount,
}

#[derive(Clone, Debug, Default)]
pub struct Bill {
    pub charges: Vec<Charge>,
    pub terms: Terms,
    pub web_searches: u32,
    pub searching: Decimal,
    /// Final usage never arrived, so more may have been spent.
    pub incomplete: bool,
    /// The response is still arriving, and the charges are estimates.
    pub in_flight: bool,
}

impl Bill {
    pub fn of(catalog: &Catalog, conversation: &Conversation, id: ExchangeId) -> Self {
        let exchange = &conversation[id];
        let awaited = !exchange.reply.usage_is_final && !exchange.settled;
        let was_free = exchange.failure().is_some_and(|failure| {
            matches!(
                failure.cause,
                Cause::Rejected | Cause::Unreachable | Cause::Unreadable
            )
        });
        let may_have_run = exchange.is_response() || (exchange.failure().is_some() && !was_free);
        let in_flight = awaited && exchange.is_open();
        let mut bill = Self {
            in_flight,
            incomplete: awaited && !in_flight && may_have_run,
            ..Self::default()
        };
        let Some(usage) = &exchange.reply.usage else {
            return bill;
        };
        // A gateway may strip the iterations, and with them all that the advisor cost.
        let is_advice =
            |block: &Entry| block.kind() == Kind::Result(Tool::Advisor) && !block.is(Marks::FAILED);
        let advice = exchange
            .blocks
            .iter()
            .filter(|&&block| is_advice(&conversation[block]))
            .count();
        let billed = usage
            .iterations()
            .iter()
            .filter(|pass| pass.kind == IterationKind::Advisor)
            .count();
        let lacks_advisor = advice > billed && !awaited && !exchange.settled;
        (bill.terms, bill.web_searches) = (usage.terms, usage.web_searches);
        if usage.web_searches > 0 {
            bill.searching = catalog.web_search * Decimal::from(usage.web_searches);
        }
        let forecast = if in_flight {
            forecast(conversation, exchange, usage.top_level())
        } else {
            Vec::new()
        };
        let passes = if in_flight {
            &forecast
        } else {
            usage.iterations()
        };
        let fallback = passes
            .iter()
            .position(|pass| pass.kind == IterationKind::Fallback);
        let refused_outright = exchange.reply.stop == Some(StopReason::Refusal)
            && exchange
                .blocks
                .iter()
                .all(|&block| conversation[block].kind() == Kind::Fallback);
        for (index, pass) in passes.iter().enumerate() {
            let declined =
                fallback == Some(index + 1) && pass.is_executor() && pass.tokens.output == 0;
            let waived = (declined || (refused_outright && pass.is_executor()))
                && exchange.reply.billable_refusal != Some(true);
            // The advisor's rates are never the executor's, even if its entry fails to name it.
            let default = if pass.kind == IterationKind::Advisor {
                exchange.advisor.as_ref()
            } else {
                exchange.model()
            };
            let model = pass.model.as_ref().or(default);
            let known = model.and_then(|model| catalog.get(model));
            let rates = known
                .and_then(|known| Rates::find(catalog, known, pass.kind, pass.tokens, usage.terms));
            let amount = match &rates {
                _ if declined && exchange.reply.billable_refusal.is_none() => Amount::UNKNOWN,
                _ if waived => Amount::default(),
                None => Amount::UNKNOWN,
                Some(rates) if rates.lacks_fast_price => {
                    Amount::UNKNOWN + Amount::exact(rates.price(pass.tokens))
                }
                Some(rates) => Amount::exact(rates.price(pass.tokens)),
            };
            bill.charges.push(Charge {
                kind: pass.kind,
                model: model.cloned(),
                tokens: pass.tokens,
                rates,
                waived,
                lifetime_assumed: pass.lifetime_assumed,
                amount: amount.no_surer_than(bill.certainty()),
            });
        }
        bill.incomplete |= lacks_advisor;
        bill
    }

    pub fn tokens(&self) -> Tokens {
        self.charges.iter().map(|charge| charge.tokens).sum()
    }

    pub fn certainty(&self) -> Certainty {
        match (self.in_flight, self.incomplete) {
            (true, _) => Certainty::Estimate,
            (_, true) => Certainty::AtLeast,
            _ => Certainty::Exact,
        }
    }

    fn sum(&self, advisor: bool) -> Amount {
        let charges = self
            .charges
            .iter()
            .filter(|charge| (charge.kind == IterationKind::Advisor) == advisor);
        charges.map(|charge| charge.amount).sum()
    }

    /// Everything that is not the advisor's, web searches included.
    pub fn executor(&self) -> Amount {
        (self.sum(false) + Amount::exact(self.searching)).no_surer_than(self.certainty())
    }

    pub fn advisor(&self) -> Amount {
        self.sum(true)
    }

    pub fn total(&self) -> Amount {
        self.executor() + self.advisor()
    }
}

/// The iterations that a response in flight seems to be made of. Only the first one's input is exact.
fn forecast(conversation: &Conversation, exchange: &Exchange, start: Tokens) -> Vec<Iteration> {
    let executor = |tokens| Iteration {
        tokens,
        ..Iteration::default()
    };
    let cap = exchange
        .sent()
        .and_then(|sent| sent.setup.advisor_max_tokens)
        .unwrap_or(u64::MAX);
    let (mut passes, mut current, mut written) = (Vec::new(), start, 0);
    for block in exchange.blocks.iter().map(|&block| &conversation[block]) {
        if matches!(block.kind(), Kind::Text | Kind::Thinking | Kind::Call(_)) {
            written += block.size() as u64;
            current.output = current.output.max(written / BYTES_PER_TOKEN);
        }
        let failed = block
            .partner
            .is_some_and(|result| conversation[result].is(Marks::FAILED));
        if block.kind() == Kind::Call(Tool::Advisor) && !failed {
            let advice = Tokens {
                input: current.total() + ADVISOR_PREAMBLE,
                output: TYPICAL_ADVICE.min(cap),
                ..Tokens::default()
            };
            passes.extend([
                executor(current),
                Iteration {
                    kind: IterationKind::Advisor,
                    tokens: advice,
                    ..Iteration::default()
                },
            ]);
            if block.partner.is_none() {
                return passes;
            }
            let cached = current.cache_read + current.written();
            (current, written) = (
                Tokens {
                    input: current.total() - cached,
                    cache_read: cached,
                    ..Tokens::default()
                },
                0,
            );
        }
    }
    passes.push(executor(current));
    passes
}
