//! Counting each response once, although forks, resumed sessions and side questions copy it.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;

use foldhash::HashMap;

use crate::model::{Digest, Exchange, Provenance};

/// One file's account of a response.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    identity: Digest,
    file: u32,
    first_prompt: u32,
    whole_prompt: u32,
    tokens: u32,
    is_final: bool,
    is_own: bool,
}

impl Claim {
    /// `None` for a response with no id, which cannot be told from another.
    pub fn of(exchange: &Exchange, file: u32) -> Option<Self> {
        let (id, usage) = (exchange.reply.id.as_ref()?, exchange.reply.usage.as_ref()?);
        // A gateway's id may mean nothing. Copies keep their time, so the time tells responses apart.
        let is_trusted = id.starts_with("msg_") && !exchange.shares_id;
        let when = (!is_trusted).then(|| {
            exchange
                .started
                .map_or(exchange.line.into(), |started| started.0)
        });
        let (is_final, tokens) = exchange.reply.completeness();
        let narrow = |count: u64| count.try_into().unwrap_or(u32::MAX);
        Some(Self {
            identity: Digest::of((id, when)),
            file,
            first_prompt: narrow(usage.iterations().first()?.tokens.prompt()),
            whole_prompt: narrow(usage.top_level().prompt()),
            tokens: narrow(tokens),
            is_final,
            is_own: exchange.provenance == Provenance::Own,
        })
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.first_prompt == other.first_prompt
            || self.whole_prompt == other.whole_prompt
            || self.is_final != other.is_final
    }

    fn rank(&self) -> impl Ord + use<> {
        (self.is_final, self.tokens, self.is_own, Reverse(self.file))
    }
}

pub enum Verdict {
    Counts,
    /// It counts instead of this earlier, less complete account.
    Displaces(u32),
    Copy,
}

#[derive(Clone, Debug, Default)]
pub struct Distinct(HashMap<Digest, (Claim, u32)>);

impl Distinct {
    /// `handle` is the caller's own number for this account.
    pub fn admit(&mut self, claim: Claim, handle: u32) -> Verdict {
        let is_other_response =
            |(held, holder): &(Claim, u32)| *holder != handle && !held.agrees_with(&claim);
        let collides = self.0.get(&claim.identity).is_some_and(is_other_response);
        match self.0.entry(if collides {
            Digest::of((claim.identity, claim.first_prompt))
        } else {
            claim.identity
        }) {
            Entry::Vacant(place) => drop(place.insert((claim, handle))),
            Entry::Occupied(mut place) => match *place.get() {
                (_, holder) if holder == handle => drop(place.insert((claim, handle))),
                // Within one file, the reader has already decided what is one response.
                (held, _) if held.file == claim.file => {}
                (held, _) if held.rank() >= claim.rank() => return Verdict::Copy,
                _ => return Verdict::Displaces(place.insert((claim, handle)).1),
            },
        }
        Verdict::Counts
    }
}
