//! The one place where tokens become dollars.

use rust_decimal::Decimal;

use crate::catalog::{Catalog, Model, Prices};
use crate::model::{IterationKind, Terms, Tier, Tokens};

/// The prices that apply to one iteration.
#[derive(Clone, Debug)]
pub struct Rates {
    pub list: Prices,
    pub factors: Vec<Factor>,
    /// The response ran in fast mode, for which this model has no known price.
    pub lacks_fast_price: bool,
}

/// Something that multiplies every list price.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub reason: &'static str,
    pub value: Decimal,
}

/// One kind of token on a bill.
#[derive(Clone, Copy, Debug)]
pub struct LineItem {
    pub name: &'static str,
    pub count: u64,
    pub list_price: Decimal,
}

impl Rates {
    /// `prompt` is the size of the iteration's prompt, which decides the long-context tier.
    pub fn find(
        catalog: &Catalog,
        model: &Model,
        kind: IterationKind,
        prompt: u64,
        terms: Terms,
    ) -> Option<Self> {
        let long_context = model.long_context.filter(|tier| prompt > tier.over);
        let is_fast = terms.fast && kind != IterationKind::Advisor;

        let mut rates = Self {
            list: long_context.and_then(|tier| tier.prices).or(model.prices)?,
            factors: Vec::new(),
            lacks_fast_price: is_fast && model.fast.is_none() && !terms.is_replayed(),
        };
        if let Some(tier) = long_context {
            rates.multiply("long context", tier.factor);
        }
        if is_fast {
            rates.multiply("fast mode", model.fast);
        }
        if terms.regional {
            rates.multiply("a regional endpoint", model.regional);
        } else if terms.us_routing {
            rates.multiply("US routing", model.us_routing);
        }
        if terms.tier == Tier::Batch {
            rates.multiply("batch", Some(catalog.batch_factor));
        }
        if terms.is_replayed() {
            rates.multiply("a replay", Some(Decimal::ZERO));
        }
        Some(rates)
    }

    fn multiply(&mut self, reason: &'static str, value: Option<Decimal>) {
        if let Some(value) = value {
            self.factors.push(Factor { reason, value });
        }
    }

    /// The kinds of token that were used.
    pub fn items(&self, tokens: Tokens) -> impl Iterator<Item = LineItem> {
        let all = [
            ("input", tokens.input, self.list.input),
            ("cache read", tokens.cache_read, self.list.cache_read),
            ("5m write", tokens.write_5m, self.list.cache_write_5m),
            ("1h write", tokens.write_1h, self.list.cache_write_1h),
            ("output", tokens.output, self.list.output),
        ];
        let items = all.map(|(name, count, list_price)| LineItem {
            name,
            count,
            list_price,
        });
        items.into_iter().filter(|item| item.count > 0)
    }

    pub fn price_of_item(&self, item: LineItem) -> Decimal {
        let millions = Decimal::from_i128_with_scale(item.count.into(), 6);
        let mut usd = millions * item.list_price;
        for factor in &self.factors {
            usd = usd.saturating_mul(factor.value);
        }
        usd
    }

    pub fn price(&self, tokens: Tokens) -> Decimal {
        self.items(tokens)
            .map(|item| self.price_of_item(item))
            .sum()
    }
}

pub fn price_of_searches(catalog: &Catalog, count: u32, terms: Terms) -> Decimal {
    if count == 0 || terms.is_replayed() {
        return Decimal::ZERO;
    }
    catalog.web_search * Decimal::from(count)
}
