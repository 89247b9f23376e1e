//! A bill by kind of token.

use std::cmp::Reverse;

use super::{Amount, Bill};
use crate::model::IterationKind;

/// What one response paid for one kind of token, on one side.
#[derive(Clone, Copy, Debug)]
pub struct ItemTotal {
    pub name: &'static str,
    pub is_advisor: bool,
    pub count: u64,
    pub amount: Amount,
}

impl Bill {
    /// The executor's kinds, and then the advisor's, the costliest first. What was waived or has no
    /// price is left out.
    pub fn items(&self) -> Vec<ItemTotal> {
        let mut totals: Vec<ItemTotal> = Vec::new();

        for charge in &self.charges {
            if charge.waiver.is_some() {
                continue;
            }
            let Some(rates) = &charge.rates else {
                continue;
            };
            let is_advisor = charge.kind == IterationKind::Advisor;

            for item in rates.items(charge.tokens) {
                let amount = Amount::exact(rates.price_of_item(item));
                let amount = amount.no_surer_than(charge.amount.certainty);

                let mut known = totals.iter_mut();
                match known.find(|total| total.name == item.name && total.is_advisor == is_advisor)
                {
                    Some(total) => {
                        total.count += item.count;
                        total.amount += amount;
                    }
                    None => totals.push(ItemTotal {
                        name: item.name,
                        is_advisor,
                        count: item.count,
                        amount,
                    }),
                }
            }
        }

        totals.sort_by_key(|total| (total.is_advisor, Reverse(total.amount.usd)));
        totals
    }
}
