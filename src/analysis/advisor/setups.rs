//! The same calls with other advisors.

use foldhash::HashSet;

use super::WhatIf;
use super::calls::BilledCall;
use crate::catalog::{Catalog, Model, Pairing};
use crate::cost::Amount;

/// The total with another model as the advisor.
#[derive(Clone, Debug)]
pub struct OtherAdvisor {
    pub model: String,
    pub total: Amount,
    /// Its place in the API's table of pairs, where a higher one can advise more executors.
    pub rank: Option<u8>,
    /// It ranks no lower than any advisor that it replaces.
    pub keeps_rank: bool,
    /// The API documents it for every executor. If not, the catalog only holds it likely to work.
    pub is_documented: bool,
}

/// The advisors that are documented to suit every executor, the cheapest first.
pub(super) fn other_advisors(
    catalog: &Catalog,
    billed: &[BilledCall],
    actual: Amount,
) -> Vec<OtherAdvisor> {
    let calls: Vec<_> = billed.iter().collect();
    let mut others = replacements(catalog, &calls, actual);
    others.retain(|other| other.is_documented);
    others
}

/// Each advisor that could have taken all of these calls, with `total` changed to suit it.
/// The cheapest comes first.
pub(super) fn replacements(
    catalog: &Catalog,
    calls: &[&BilledCall],
    total: Amount,
) -> Vec<OtherAdvisor> {
    let executors: HashSet<&str> = calls
        .iter()
        .filter_map(|call| call.posting.model.as_deref())
        .collect();
    if executors.is_empty() {
        return Vec::new();
    }

    let mut others = Vec::new();
    for advisor in catalog.models() {
        let mut executors = executors.iter();
        let suits_all = executors
            .clone()
            .all(|executor| suits(catalog, executor, advisor));
        if !suits_all || !could_replace(advisor, calls) {
            continue;
        }

        let mut repriced = WhatIf::from(total);
        for call in calls {
            repriced.replace(call.spend.amount, call.price_with(catalog, advisor));
        }
        others.push(OtherAdvisor {
            model: advisor.name.clone(),
            total: repriced.amount(),
            rank: advisor.rank,
            keeps_rank: calls.iter().all(|call| ranks_no_lower(advisor, call.model)),
            is_documented: executors
                .all(|executor| catalog.pairing(executor, &advisor.name) == Pairing::Valid),
        });
    }

    others.sort_by_key(|other| other.total.usd);
    others
}

fn suits(catalog: &Catalog, executor: &str, advisor: &Model) -> bool {
    let advisors = catalog.advisors_for(executor);
    advisors.iter().any(|model| model.name == advisor.name)
}

fn could_replace(advisor: &Model, calls: &[&BilledCall]) -> bool {
    let is_available = !advisor.limited_access && !advisor.retired && advisor.prices.is_some();
    let is_another = calls
        .iter()
        .any(|call| call.model.is_none_or(|model| model.name != advisor.name));
    let holds_every_prompt = calls
        .iter()
        .all(|call| call.spend.tokens.prompt() <= advisor.context.unwrap_or(u64::MAX));

    is_available && is_another && holds_every_prompt
}

fn ranks_no_lower(advisor: &Model, replaced: Option<&Model>) -> bool {
    let needed = replaced.and_then(|model| model.rank);
    needed.is_some() && advisor.rank >= needed
}
