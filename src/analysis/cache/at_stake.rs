//! What a change of settings would throw away.

use super::iteration::{CacheIteration, Reader};
use crate::catalog::{Caching, Catalog};
use crate::cost::{Amount, Rates};
use crate::model::{Conversation, IterationKind, Terms, Tokens, TurnId};
use crate::timestamp::Timestamp;

/// The executor's warm cache.
pub struct AtStake {
    pub tokens: u64,
    /// What the next turn would pay beyond the price of reading it.
    pub refill: Amount,
}

/// `model` and `caching` are the settings of the next turn. `None` if no cache is warm.
pub fn at_stake(
    catalog: &Catalog,
    conversation: &Conversation,
    leaf: Option<TurnId>,
    model: &str,
    caching: Caching,
    now: Timestamp,
) -> Option<AtStake> {
    let last = conversation
        .branch_exchanges(leaf)
        .find_map(|id| CacheIteration::all_of(conversation, id, Reader::Executor).next_back())?;
    let tokens = last.cached();
    if tokens == 0 || now.since(last.exchange().last_heard?) > last.lifetime().lifetime() {
        return None;
    }

    let rates = catalog.get(model).and_then(|model| {
        Rates::find(
            catalog,
            model,
            IterationKind::Executor,
            tokens,
            Terms::default(),
        )
    });
    let refill = match rates {
        Some(rates) => {
            let written = rates.price(Tokens::written_for(caching, tokens));
            Amount::estimate(written - rates.price(Tokens::read(tokens)))
        }
        None => Amount::UNKNOWN,
    };
    Some(AtStake { tokens, refill })
}
