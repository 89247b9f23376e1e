//! Why a response did not read the cache, and what that cost.

mod at_stake;
mod difference;
mod explain;
mod iteration;
mod lifetimes;
mod reason;
mod report;

pub use at_stake::{AtStake, LastCache, at_stake};
pub use difference::{Difference, first_difference};
pub use lifetimes::{Comparison, OtherLifetime};
pub use reason::{Break, Cause, Explanation, Reason};
pub use report::{CacheFindings, CacheReport, CauseTotal, ListedMiss};

use super::size::estimate_tokens;
use crate::catalog::Catalog;
use crate::cost::Amount;
use crate::model::{Conversation, ExchangeId, Tokens};
use crate::transcript::Transcript;
use iteration::{CacheIteration, Reader};

/// A breakpoint may sit a little before the end, so a shortfall is a hit if it is below both of these.
const SMALL_SHORTFALL: u64 = 1024;
const SMALL_SHARE: f64 = 0.2;

/// Tokens that an earlier request had sent, and that were paid for in full again.
#[derive(Clone, Debug)]
pub struct Miss {
    pub by_advisor: bool,
    pub explanation: Explanation,
    pub tokens: u64,
    /// What they cost beyond the price of reading them.
    pub lost: Amount,
}

impl Miss {
    pub fn cause(&self) -> Cause {
        Cause::from(&self.explanation.reason)
    }

    /// Whether there was a cache to miss. If not, every request misses, and none is worth a mark.
    pub fn had_a_cache(&self) -> bool {
        !matches!(
            self.cause(),
            Cause::CachingOff | Cause::AdvisorCachingOff | Cause::TooShort
        )
    }
}

/// The executor's miss, if any, then one for each consultation that missed.
pub fn misses(catalog: &Catalog, transcript: &Transcript, id: ExchangeId) -> Vec<Miss> {
    let conversation = &*transcript.conversation;
    let mut misses = Vec::new();

    if let Some(Succession { before, now }) = executor_iterations(conversation, id) {
        misses.extend(miss_between(catalog, transcript, before, now));
    }

    let mut previous = None;
    for now in CacheIteration::all_of(conversation, id, Reader::Advisor) {
        if let Some(before) = previous.or_else(|| now.previous()) {
            misses.extend(miss_between(catalog, transcript, before, now));
        }
        previous = Some(now);
    }
    misses
}

/// What the executor lost, if it had a cache and missed it. This reads no file, so it suits a screen.
pub fn executor_loss(
    catalog: &Catalog,
    conversation: &Conversation,
    id: ExchangeId,
) -> Option<Amount> {
    let Succession { before, now } = executor_iterations(conversation, id)?;
    if before.cached() == 0 || now.cached() == 0 {
        return None;
    }

    let missed = missed_tokens(catalog, before, now)?;
    Some(price_of_missing(catalog, now, missed))
}

/// A request's first iteration, and the one whose cache it could read.
struct Succession<'a> {
    before: CacheIteration<'a>,
    now: CacheIteration<'a>,
}

fn executor_iterations(conversation: &Conversation, id: ExchangeId) -> Option<Succession<'_>> {
    let now = CacheIteration::all_of(conversation, id, Reader::Executor).next()?;
    let before = now.previous()?;
    Some(Succession { before, now })
}

fn miss_between(
    catalog: &Catalog,
    transcript: &Transcript,
    before: CacheIteration,
    now: CacheIteration,
) -> Option<Miss> {
    let mut tokens = missed_tokens(catalog, before, now)?;
    let explanation = explain::explain(catalog, transcript, before, now);
    if matches!(explanation.reason, Reason::TooShort { .. }) {
        tokens = 0;
    }

    Some(Miss {
        by_advisor: now.reader() == Reader::Advisor,
        explanation,
        tokens,
        lost: price_of_missing(catalog, now, tokens),
    })
}

/// `None` for a hit.
fn missed_tokens(catalog: &Catalog, before: CacheIteration, now: CacheIteration) -> Option<u64> {
    // A model that the catalog lacks may have no cache at all.
    if before.cached() == 0 {
        catalog.get(now.model())?;
    }

    let readable = readable_tokens(catalog, before, now);
    let missed = readable.checked_sub(now.tokens().cache_read)?;
    let is_small = missed < SMALL_SHORTFALL && missed as f64 <= readable as f64 * SMALL_SHARE;
    (!is_small).then_some(missed)
}

/// How much of a prompt had been sent before.
fn readable_tokens(catalog: &Catalog, before: CacheIteration, now: CacheIteration) -> u64 {
    let sent = match before.cached() {
        0 => before.tokens().prompt(),
        cached => cached,
    };
    let prompt = now.tokens().prompt();
    if prompt >= sent {
        return sent;
    }

    // In a history that shrank, only their sizes tell what the new blocks take up.
    let conversation = now.conversation;
    let new_blocks = now.entries_since(before).map(|id| &conversation[id]);
    let new_tokens: u64 = new_blocks
        .map(|block| estimate_tokens(catalog, now.model(), block))
        .sum();
    prompt.saturating_sub(new_tokens)
}

fn price_of_missing(catalog: &Catalog, iteration: CacheIteration, missed: u64) -> Amount {
    if missed == 0 {
        return Amount::default();
    }
    let Some(rates) = iteration.rates(catalog) else {
        return Amount::UNKNOWN;
    };

    // They were paid for as writes, or else as plain input.
    let mut paid = Tokens::default();
    paid.write_1h = missed.min(iteration.tokens().write_1h);
    paid.write_5m = (missed - paid.write_1h).min(iteration.tokens().write_5m);
    paid.input = missed - paid.written();

    Amount::estimate(rates.price(paid) - rates.price(Tokens::read(missed)))
}
