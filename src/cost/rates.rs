//! The one place where tokens become dollars.

use rust_decimal::Decimal;

use crate::catalog::{Catalog, Model, Prices};
use crate::model::{IterationKind, Terms, Tier, Tokens};

/// The prices that apply to one iteration.
#[derive(Clone, Debug)]
pub struct Rates {
    pub list: Prices,
    /// What multiplies every list price, and why.
    pub factors: Vec<(&'static str, Decimal)>,
    /// The response ran in fast mode, for which this model has no known price.
    pub lacks_fast_price: bool,
}

impl Rates {
    pub fn find(
        catalog: &Catalog,
        model: &Model,
        kind: IterationKind,
        tokens: Tokens,
        terms: Terms,
    ) -> Option<Self> {
        let long = model
            .long_context
            .filter(|tier| tokens.prompt() > tier.over);
        let fast = terms.fast && kind != IterationKind::Advisor;
        let factors = [
            ("long context", long.and_then(|tier| tier.factor)),
            ("fast mode", model.fast.filter(|_| fast)),
            ("US routing", model.us_routing.filter(|_| terms.us_routing)),
            (
                "batch",
                (terms.tier == Tier::Batch).then_some(catalog.batch_factor),
            ),
        ];
        let factors = factors
            .into_iter()
            .filter_map(|(reason, factor)| Some((reason, factor?)))
            .collect();
        let list = long.and_then(|tier| tier.prices).or(model.prices)?;
        Some(Self {
            list,
            factors,
            lacks_fast_price: fast && model.fast.is_none(),
        })
    }

    /// Each kind of token with its count and its list price.
    pub fn items(&self, tokens: Tokens) -> [(&'static str, u64, Decimal); 5] {
        [
            ("input", tokens.input, self.list.input),
            ("cache read", tokens.cache_read, self.list.cache_read),
            ("5m write", tokens.write_5m, self.list.cache_write_5m),
            ("1h write", tokens.write_1h, self.list.cache_write_1h),
            ("output", tokens.output, self.list.output),
        ]
    }

    pub fn product(&self, count: u64, list_price: Decimal) -> Decimal {
        let millions = Decimal::from_i128_with_scale(count.into(), 6);
        self.factors
            .iter()
            .fold(millions * list_price, |usd, (_, factor)| {
                usd.saturating_mul(*factor)
            })
    }

    pub fn price(&self, tokens: Tokens) -> Decimal {
        let used = self.items(tokens).into_iter().filter(|item| item.1 > 0);
        used.map(|(_, count, list_price)| self.product(count, list_price))
            .sum()
    }
}
