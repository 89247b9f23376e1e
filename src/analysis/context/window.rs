//! The context as a row of slices, to which each request's price is charged by position.
//!
//! Charging every slice for every request would take quadratic time. So a price per token is noted
//! on the last slice that it covers, and handed down to the slice before when that one leaves.

use std::ops::Range;

use rust_decimal::Decimal;
use strum::EnumCount;

use super::parts::{PartId, Parts};
use super::{Category, Costs, Part};

/// A part, and how many tokens it takes up at present.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slice {
    pub part: PartId,
    pub tokens: u64,
}

/// What a request did with some tokens.
#[derive(Clone, Copy, EnumCount)]
pub enum Use {
    Written,
    Read,
    Rewritten,
    ReadByAdvisor,
}

/// What is owed by a slice and by every slice before it.
#[derive(Clone, Copy, Default)]
struct Owed {
    usd_per_token: [Decimal; Use::COUNT],
    requests: u64,
}

struct Held {
    slice: Slice,
    /// The position of the token after its last.
    end: u64,
    owed: Owed,
}

/// The slices that the next request carries, in order.
pub struct ContextWindow<'a> {
    pub parts: &'a mut Parts,
    held: Vec<Held>,
    /// How many of the slices some request has carried.
    sent: usize,
    by_category: [u64; Category::COUNT],
}

impl Use {
    const ALL: [Self; Self::COUNT] = [
        Self::Written,
        Self::Read,
        Self::Rewritten,
        Self::ReadByAdvisor,
    ];

    fn share_of(self, costs: &mut Costs) -> &mut Decimal {
        match self {
            Self::Written => &mut costs.written,
            Self::Read => &mut costs.read,
            Self::Rewritten => &mut costs.rewritten,
            Self::ReadByAdvisor => &mut costs.advisor,
        }
    }
}

impl<'a> ContextWindow<'a> {
    pub fn new(parts: &'a mut Parts) -> Self {
        Self {
            parts,
            held: Vec::new(),
            sent: 0,
            by_category: Default::default(),
        }
    }

    pub fn tokens(&self) -> u64 {
        self.start_of(self.held.len())
    }

    /// Where the tokens that no request has carried yet begin.
    pub fn sent_tokens(&self) -> u64 {
        self.start_of(self.sent)
    }

    pub fn by_category(&self) -> [u64; Category::COUNT] {
        self.by_category
    }

    fn start_of(&self, index: usize) -> u64 {
        self.held[..index].last().map_or(0, |before| before.end)
    }

    /// The index of the slice that holds the token at this position.
    pub fn index_at(&self, position: u64) -> usize {
        self.held.partition_point(|held| held.end <= position)
    }

    pub fn slices_from(&self, index: usize) -> Vec<Slice> {
        self.held[index..].iter().map(|held| held.slice).collect()
    }

    /// Appends a slice.
    ///
    /// A slice of no tokens is left out, which keeps the row no longer than the prompt.
    pub fn push(&mut self, slice: Slice) {
        if slice.tokens == 0 {
            return;
        }

        let part = &mut self.parts[slice.part];
        part.tokens = part.tokens.max(slice.tokens);
        self.by_category[part.kind.category() as usize] += slice.tokens;
        self.held.push(Held {
            slice,
            end: self.tokens() + slice.tokens,
            owed: Owed::default(),
        });
    }

    /// Puts these slices in place of all from `index` on.
    pub fn replace_from(&mut self, index: usize, slices: &[Slice]) {
        let old = self.held[index..].iter().zip(slices);
        let unchanged = old
            .take_while(|(held, slice)| held.slice == **slice)
            .count();

        while self.held.len() > index + unchanged {
            self.pop();
        }
        self.sent = self.sent.min(self.held.len());

        for &slice in &slices[unchanged..] {
            self.push(slice);
            if self.parts[slice.part].requests > 0 {
                self.sent = self.held.len();
            }
        }
    }

    pub fn retain(&mut self, keeps: impl Fn(&Part) -> bool) {
        let mut slices = self.slices_from(0);
        slices.retain(|slice| keeps(&self.parts[slice.part]));
        self.replace_from(0, &slices);
    }

    /// Takes the last slice out, and charges its part what it owes.
    fn pop(&mut self) {
        let Some(Held { slice, owed, .. }) = self.held.pop() else {
            return;
        };
        let part = &mut self.parts[slice.part];
        self.by_category[part.kind.category() as usize] -= slice.tokens;

        part.requests += owed.requests;
        for usage in Use::ALL {
            let rate = owed.usd_per_token[usage as usize];
            if !rate.is_zero() {
                *usage.share_of(&mut part.costs) += rate * Decimal::from(slice.tokens);
            }
        }

        if let Some(before) = self.held.last_mut() {
            before.owed.requests += owed.requests;
            for (sum, rate) in before.owed.usd_per_token.iter_mut().zip(owed.usd_per_token) {
                *sum += rate;
            }
        }
    }

    /// `tokens` must lie within the window.
    pub fn charge(&mut self, tokens: Range<u64>, usage: Use, usd_per_token: Decimal) {
        if !tokens.is_empty() {
            self.charge_up_to(tokens.end, usage, usd_per_token);
            self.charge_up_to(tokens.start, usage, -usd_per_token);
        }
    }

    fn charge_up_to(&mut self, position: u64, usage: Use, usd_per_token: Decimal) {
        let index = self.index_at(position);
        if let Some(last_covered) = self.held[..index].last_mut() {
            last_covered.owed.usd_per_token[usage as usize] += usd_per_token;
        }

        let rest = position - self.start_of(index);
        if rest > 0
            && let Some(partly_covered) = self.held.get(index)
        {
            let costs = &mut self.parts[partly_covered.slice.part].costs;
            *usage.share_of(costs) += usd_per_token * Decimal::from(rest);
        }
    }

    /// Notes that a request has carried every slice.
    pub fn count_request(&mut self) {
        if let Some(last) = self.held.last_mut() {
            last.owed.requests += 1;
        }
    }

    /// From here on, sending any of the slices is sending it again.
    pub fn mark_sent(&mut self) {
        self.sent = self.held.len();
    }

    /// Charges every part what it still owes.
    pub fn close(mut self) {
        self.replace_from(0, &[]);
    }
}
