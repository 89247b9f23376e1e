//! What one response cost, iteration by iteration.

use std::sync::Arc;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::forecast::forecast;
use super::rates::price_of_searches;
use super::{Amount, Certainty, Rates};
use crate::catalog::Catalog;
use crate::model::{
    Conversation, Exchange, ExchangeId, Failure, Iteration, IterationKind, Kind, Marks, StopReason,
    Terms, Tokens, Tool,
};

/// The model refused before writing anything, which is free except in some categories.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Waiver {
    Certain,
    /// The refusal's category is not on record.
    Possible,
}

/// The price of one iteration.
#[derive(Clone, Debug)]
pub struct Charge {
    pub kind: IterationKind,
    pub model: Option<Arc<str>>,
    pub tokens: Tokens,
    /// `None` when the model has no price.
    pub rates: Option<Rates>,
    pub waiver: Option<Waiver>,
    pub lifetime_assumed: bool,
    pub amount: Amount,
}

impl Charge {
    /// `model` applies unless the iteration names its own.
    pub(super) fn of(
        catalog: &Catalog,
        iteration: &Iteration,
        model: Option<&Arc<str>>,
        terms: Terms,
    ) -> Self {
        let Iteration {
            kind,
            tokens,
            lifetime_assumed,
            ..
        } = *iteration;
        let model = iteration.model.as_ref().or(model);
        let known = model.and_then(|model| catalog.get(model));
        let rates =
            known.and_then(|known| Rates::find(catalog, known, kind, tokens.prompt(), terms));

        let mut amount = if terms.is_replayed() {
            Amount::default()
        } else {
            Amount::UNKNOWN
        };
        if let Some(rates) = &rates {
            amount = Amount::exact(rates.price(tokens));
            if rates.lacks_fast_price {
                amount = amount.no_surer_than(Certainty::AtLeast);
            }
        }
        Self {
            kind,
            model: model.cloned(),
            tokens,
            rates,
            waiver: None,
            lifetime_assumed,
            amount,
        }
    }

    pub(super) fn waive(&mut self, waiver: Waiver) {
        self.waiver = Some(waiver);
        self.amount = match waiver {
            Waiver::Certain => Amount::default(),
            Waiver::Possible => Amount::UNKNOWN,
        };
    }
}

/// The price of one response.
#[derive(Clone, Debug, Default)]
pub struct Bill {
    pub charges: Vec<Charge>,
    pub terms: Terms,
    pub web_searches: u32,
    /// What the web searches cost.
    pub searching: Decimal,
    /// Final usage never arrived, so more may have been spent.
    pub incomplete: bool,
    /// The response is still arriving, and the charges are estimates.
    pub in_flight: bool,
}

impl Bill {
    pub fn of(catalog: &Catalog, conversation: &Conversation, id: ExchangeId) -> Self {
        let mut bill = Self::as_reported(catalog, conversation, id);

        // Advice without its iteration casts no doubt on the iterations that are there.
        if !conversation[id].usage_is_final {
            let certainty = bill.certainty();
            for charge in &mut bill.charges {
                charge.amount = charge.amount.as_reported(certainty);
            }
        }
        bill
    }

    /// The bill with each charge taken at its word, even where more may have been spent.
    pub(super) fn as_reported(
        catalog: &Catalog,
        conversation: &Conversation,
        id: ExchangeId,
    ) -> Self {
        let exchange = &conversation[id];
        let mut bill = Self::default();

        if exchange.is_replayed() {
            // Whatever is missing of it was free too.
        } else if exchange.usage_is_final {
            bill.incomplete = lacks_advisor_usage(conversation, exchange);
        } else if exchange.is_open() {
            bill.in_flight = true;
        } else {
            bill.incomplete =
                exchange.is_response() || exchange.failure().is_some_and(Failure::may_be_billed);
        }

        let Some(usage) = exchange.usage() else {
            return bill;
        };
        bill.terms = exchange.terms();
        bill.web_searches = usage.web_searches;
        bill.searching = price_of_searches(catalog, usage.web_searches, bill.terms);

        if bill.in_flight {
            let iterations = forecast(catalog, conversation, exchange, usage.top_level());
            bill.charge(catalog, exchange, &iterations);
        } else {
            bill.charge(catalog, exchange, usage.iterations());
            bill.waive_refusals(conversation, exchange);
        }
        bill
    }

    fn charge(&mut self, catalog: &Catalog, exchange: &Exchange, iterations: &[Iteration]) {
        self.charges.reserve_exact(iterations.len());

        for iteration in iterations {
            // The advisor's rates are never the executor's, even if its iteration fails to name it.
            let model = if iteration.is_advisor() {
                exchange.advisor()
            } else {
                exchange.model()
            };
            self.charges
                .push(Charge::of(catalog, iteration, model, self.terms));
        }
    }

    /// Waives the charge for refusals with no output.
    ///
    /// A model that declines before it writes anything is free, except in some categories.
    fn waive_refusals(&mut self, conversation: &Conversation, exchange: &Exchange) {
        let is_billable = exchange.billable_refusal;
        if is_billable == Some(true) {
            return;
        }

        let mut kinds = exchange
            .blocks
            .iter()
            .map(|&block| conversation[block].kind());
        let refused_outright =
            exchange.stop == Some(StopReason::Refusal) && kinds.all(|kind| kind == Kind::Fallback);
        let iterations = exchange.iterations();
        let fallback = iterations
            .iter()
            .position(|iteration| iteration.kind == IterationKind::Fallback);

        for (position, charge) in self.charges.iter_mut().enumerate() {
            if !iterations[position].is_executor() {
                continue;
            }

            let gave_way = fallback == Some(position + 1) && charge.tokens.output == 0;
            if gave_way && is_billable.is_none() {
                charge.waive(Waiver::Possible);
            } else if gave_way || refused_outright {
                charge.waive(Waiver::Certain);
            }
        }
    }

    pub fn tokens(&self) -> Tokens {
        self.charges.iter().map(|charge| charge.tokens).sum()
    }

    pub fn certainty(&self) -> Certainty {
        if self.in_flight {
            Certainty::Estimate
        } else if self.incomplete {
            Certainty::AtLeast
        } else {
            Certainty::Exact
        }
    }

    /// Everything that is not the advisor's, web searches included.
    pub fn executor(&self) -> Amount {
        let mut amount = Amount::exact(self.searching);
        for charge in &self.charges {
            if charge.kind != IterationKind::Advisor {
                amount += charge.amount;
            }
        }
        amount.as_reported(self.certainty())
    }

    pub fn advisor(&self) -> Amount {
        let charges = self
            .charges
            .iter()
            .filter(|charge| charge.kind == IterationKind::Advisor);
        charges.map(|charge| charge.amount).sum()
    }

    pub fn total(&self) -> Amount {
        self.executor() + self.advisor()
    }
}

/// A gateway may strip the iterations, and with them all that the advisor cost.
fn lacks_advisor_usage(conversation: &Conversation, exchange: &Exchange) -> bool {
    let blocks = exchange.blocks.iter().map(|&block| &conversation[block]);
    let advice = blocks
        .filter(|block| block.kind() == Kind::Result(Tool::Advisor) && !block.is(Marks::FAILED));
    let iterations = exchange.iterations();
    let billed = iterations.iter().filter(|iteration| iteration.is_advisor());
    advice.count() > billed.count()
}
