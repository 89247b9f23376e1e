//! Token counts, by the way in which each is priced.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::catalog::Caching;

/// The five kinds of token that have a price of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Tokens {
    #[serde(rename = "input_tokens")]
    pub input: u64,
    #[serde(rename = "output_tokens")]
    pub output: u64,
    #[serde(rename = "cache_read_tokens")]
    pub cache_read: u64,
    #[serde(rename = "cache_write_5m_tokens")]
    pub write_5m: u64,
    #[serde(rename = "cache_write_1h_tokens")]
    pub write_1h: u64,
}

/// The tokens of a prompt that are billed in one way.
pub struct PromptSegment {
    pub count: u64,
    /// One token of that kind, by which to find its price.
    pub one_token: Tokens,
}

impl Tokens {
    /// `count` tokens of a prompt, as they are paid for under a setting of the cache.
    pub fn written_for(caching: Caching, count: u64) -> Self {
        let mut tokens = Self::default();
        match caching {
            Caching::Off => tokens.input = count,
            Caching::FiveMinutes => tokens.write_5m = count,
            Caching::OneHour => tokens.write_1h = count,
        }
        tokens
    }

    /// `count` tokens of a prompt that are read from the cache.
    pub fn read(count: u64) -> Self {
        Self {
            cache_read: count,
            ..Self::default()
        }
    }

    /// The segments of the prompt, in their order.
    pub fn prompt_by_kind(&self) -> [PromptSegment; 4] {
        let segment = |count, one_token| PromptSegment { count, one_token };
        [
            segment(self.cache_read, Self::read(1)),
            segment(self.write_1h, Self::written_for(Caching::OneHour, 1)),
            segment(self.write_5m, Self::written_for(Caching::FiveMinutes, 1)),
            segment(self.input, Self::written_for(Caching::Off, 1)),
        ]
    }

    /// The first `count` tokens of the prompt, or all if it has fewer.
    pub fn start_of_prompt(&self, count: u64) -> Self {
        let mut start = Self::read(self.cache_read.min(count));
        start.write_1h = self.write_1h.min(count - start.prompt());
        start.write_5m = self.write_5m.min(count - start.prompt());
        start.input = self.input.min(count - start.prompt());
        start
    }

    fn counts_mut(&mut self) -> [&mut u64; 5] {
        [
            &mut self.input,
            &mut self.output,
            &mut self.cache_read,
            &mut self.write_5m,
            &mut self.write_1h,
        ]
    }

    pub fn written(&self) -> u64 {
        self.write_5m + self.write_1h
    }

    /// Everything that the model read.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.written()
    }

    pub fn total(&self) -> u64 {
        self.prompt() + self.output
    }

    /// What these hold beyond `part`, kind by kind.
    ///
    /// Writes are compared as a whole, since two accounts may differ on their lifetimes.
    pub fn beyond(self, part: Self) -> Self {
        let written = self.written().saturating_sub(part.written());
        let write_1h = self.write_1h.saturating_sub(part.write_1h).min(written);

        Self {
            input: self.input.saturating_sub(part.input),
            output: self.output.saturating_sub(part.output),
            cache_read: self.cache_read.saturating_sub(part.cache_read),
            write_5m: written - write_1h,
            write_1h,
        }
    }

    /// Whether there are at least as many of each kind as in `part`.
    pub fn includes(self, part: Self) -> bool {
        part.beyond(self).total() == 0
    }
}

/// One iteration's tokens in half the space.
#[derive(Clone, Copy, Debug, Default)]
pub struct NarrowTokens([u32; 5]);

impl NarrowTokens {
    /// Takes all that fits out of `tokens`, which in any real response leaves nothing.
    pub fn take_from(tokens: &mut Tokens) -> Self {
        Self(tokens.counts_mut().map(|count| {
            let taken = u32::try_from(*count).unwrap_or(0);
            *count -= u64::from(taken);
            taken
        }))
    }

    pub fn give_back(self, tokens: &mut Tokens) {
        for (count, taken) in tokens.counts_mut().into_iter().zip(self.0) {
            *count += u64::from(taken);
        }
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        for tokens in all {
            sum += tokens;
        }
        sum
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
        self.cache_read += other.cache_read;
        self.write_5m += other.write_5m;
        self.write_1h += other.write_1h;
    }
}
