//! Counting each response once, although forks, resumed sessions and other recorders repeat it.

use std::cmp::Reverse;
use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::model::{Conversation, Digest, Exchange, ExchangeId, Provenance};
use crate::timestamp::Timestamp;

/// A recorder of traffic notes when a request left, and a log when its answer came.
const MAX_RESPONSE_TIME: Duration = Duration::from_secs(3600);

/// The position of a posting in the books.
pub type Slot = u32;

/// The slot of an exchange's posting, in the books of its own conversation.
pub fn slot_of(id: ExchangeId) -> Slot {
    id.index() as Slot
}

/// One file's account of a response: enough to tell whether another file's is of the same one.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Claim {
    pub(super) id: Digest,
    at: Option<Timestamp>,
    /// Half of the digest of the `request-id`, or 0.
    request_id: u32,
    #[serde(skip)]
    pub(super) file: u32,
    first_prompt: u32,
    whole_prompt: u32,
    tokens: u32,
    /// The id looks generated, and no other response in its file has it.
    pub(super) id_is_unique: bool,
    is_final: bool,
    pub(super) is_own: bool,
    is_from_traffic: bool,
}

impl Claim {
    /// `None` for a response with no id of any kind, which cannot be told from another.
    pub fn of(conversation: &Conversation, exchange: &Exchange, file: u32) -> Option<Self> {
        let message_id = conversation.message_id(exchange);
        let request_id = exchange.request_id();
        let mut id = message_id.map(Digest::of).or(request_id)?;
        // A replay repeats the id of a response that was paid for, and must never stand in for that.
        if exchange.is_replayed() {
            id = Digest::of((id, request_id));
        }
        let usage = exchange.usage();
        let usage = usage.as_ref();

        Some(Self {
            id,
            at: exchange.started(),
            request_id: request_id.map_or(0, |Digest(digest)| digest as u32),
            file,
            first_prompt: narrow(usage.map_or(0, |usage| usage.first_prompt())),
            whole_prompt: narrow(usage.map_or(0, |usage| usage.top_level().prompt())),
            tokens: narrow(exchange.completeness().tokens),
            id_is_unique: message_id.is_none_or(looks_generated) && !exchange.shares_id,
            is_final: exchange.usage_is_final,
            is_own: exchange.provenance() == Provenance::Own,
            is_from_traffic: exchange.traffic().is_some(),
        })
    }

    /// Some gateways give every response the same id, so an equal id is not enough.
    fn is_same_response(&self, other: &Self) -> bool {
        // Within one file, the reader has already decided what is one response.
        if self.file == other.file {
            return false;
        }
        if self.request_id != 0 && other.request_id != 0 && self.request_id != other.request_id {
            return false;
        }

        let same_prompt =
            self.first_prompt == other.first_prompt || self.whole_prompt == other.whole_prompt;
        let counts_differ = self.is_final && other.is_final && self.tokens != other.tokens;
        let gap = self
            .at
            .zip(other.at)
            .map(|(one, other)| one.max(other).since(one.min(other)));

        if self.id_is_unique && other.id_is_unique {
            // A prompt grows while server tools run.
            let prompts_agree = same_prompt || self.is_final != other.is_final;
            let is_much_later = gap.is_some_and(|gap| gap > MAX_RESPONSE_TIME);
            return prompts_agree && !(counts_differ && is_much_later);
        }

        match gap {
            Some(Duration::ZERO) => same_prompt || self.is_final != other.is_final,
            Some(gap) => {
                let clocks_differ = self.is_from_traffic != other.is_from_traffic;
                clocks_differ && gap <= MAX_RESPONSE_TIME && same_prompt && !counts_differ
            }
            None => same_prompt && !counts_differ,
        }
    }

    /// The fullest account counts. Among equals it is the original's, then the client's own log's,
    /// which knows the project, and then the older file's.
    fn rank(&self) -> impl Ord + use<> {
        let is_logged = !self.is_from_traffic;
        (
            self.is_final,
            self.tokens,
            self.is_own,
            is_logged,
            Reverse(self.file),
        )
    }
}

/// Whether an id is long and varied enough to be one of a kind, unlike `msg_1` or `msg_gateway`.
fn looks_generated(id: &str) -> bool {
    id.len() >= 16 && id.bytes().any(|byte| matches!(byte, b'1'..=b'9'))
}

fn narrow(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

/// What becomes of an account of a response.
pub enum ClaimVerdict {
    Counts,
    /// It counts instead of this less complete one.
    Displaces(Slot),
    CopyOf(Slot),
}

/// The account that counts for a response.
#[derive(Clone, Copy, Debug)]
struct Holder {
    claim: Claim,
    slot: Slot,
}

/// The account that counts for each response so far.
#[derive(Clone, Debug, Default)]
pub struct Claims {
    holders: Vec<Holder>,
    /// Positions in `holders`. Responses that share an id go on under further keys.
    by_key: HashMap<Digest, u32>,
}

impl Claims {
    pub fn reserve(&mut self, more: usize) {
        self.holders.reserve(more);
        self.by_key.reserve(more);
    }

    /// Decides whether a claim counts, is a copy of an earlier one, or displaces one that ranks lower.
    pub fn admit(&mut self, claim: Claim, slot: Slot) -> ClaimVerdict {
        let mut key = claim.id;

        while let Some(&position) = self.by_key.get(&key) {
            let holder = &mut self.holders[position as usize];
            if holder.slot == slot {
                holder.claim = claim;
                return ClaimVerdict::Counts;
            }

            if holder.claim.is_same_response(&claim) {
                if holder.claim.rank() >= claim.rank() {
                    return ClaimVerdict::CopyOf(holder.slot);
                }
                let displaced = std::mem::replace(holder, Holder { claim, slot });
                return ClaimVerdict::Displaces(displaced.slot);
            }
            key = next_key(key, &claim);
        }

        self.by_key.insert(key, self.holders.len() as u32);
        self.holders.push(Holder { claim, slot });
        ClaimVerdict::Counts
    }
}

/// Responses with one id are first told apart by the size of their prompt, so few share a chain.
/// If even that is the same for many, as with a fixed health check, the rest go by their time.
fn next_key(key: Digest, claim: &Claim) -> Digest {
    if key == claim.id {
        return Digest::of((claim.id, claim.first_prompt));
    }

    let day = claim
        .at
        .map(|Timestamp(milliseconds)| milliseconds / 86_400_000);
    Digest::of((key, day))
}
