//! What is in the cache now, and what a change of settings would throw away.

use super::iteration::{CacheIteration, Reader};
use crate::catalog::{Caching, Catalog};
use crate::cost::{Amount, Rates};
use crate::model::{Conversation, IterationKind, Terms, Tokens, TurnId};
use crate::timestamp::Timestamp;

/// What a model's latest iteration on a branch left in its cache.
#[derive(Clone, Copy, Debug)]
pub struct LastCache {
    pub tokens: u64,
    pub expires: Timestamp,
}

impl LastCache {
    pub fn of_executor(conversation: &Conversation, leaf: Option<TurnId>) -> Option<Self> {
        Self::after(last_iteration(conversation, leaf, Reader::Executor)?)
    }

    /// `None` if the latest consultation was of another model.
    pub fn of_advisor(
        catalog: &Catalog,
        conversation: &Conversation,
        leaf: Option<TurnId>,
        model: &str,
    ) -> Option<Self> {
        let last = last_iteration(conversation, leaf, Reader::Advisor)?;
        if !catalog.same_model(last.model(), model) {
            return None;
        }
        Self::after(last)
    }

    fn after(last: CacheIteration) -> Option<Self> {
        Some(Self {
            tokens: last.cached(),
            expires: last.exchange().last_heard()? + last.lifetime().lifetime(),
        })
    }

    pub fn tokens_at(self, now: Timestamp) -> u64 {
        if now > self.expires { 0 } else { self.tokens }
    }
}

fn last_iteration(
    conversation: &Conversation,
    leaf: Option<TurnId>,
    reader: Reader,
) -> Option<CacheIteration<'_>> {
    let mut exchanges = conversation.branch_exchanges(leaf);
    exchanges.find_map(|id| CacheIteration::all_of(conversation, id, reader).next_back())
}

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
    let cache = LastCache::of_executor(conversation, leaf)?;
    let tokens = cache.tokens_at(now);
    if tokens == 0 {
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
