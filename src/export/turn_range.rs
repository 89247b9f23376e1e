//! The value of `export --turns`.

use std::num::NonZeroIsize;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::text::figures;

/// `A..B`, with both ends included. An end that is left out is open, and a negative one counts back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TurnRange {
    first: Option<NonZeroIsize>,
    last: Option<NonZeroIsize>,
}

/// Why a range names no turns.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TurnRangeError {
    #[error("turns count from 1, as in 3, 3..5, 3.., ..5, or -2.. for the last two")]
    Syntax,
    #[error("the range ends before it starts; put the earlier turn first")]
    Backwards,
    #[error("the range is outside the conversation, which has {}", figures::count(*.0, "turn"))]
    Outside(usize),
}

impl FromStr for TurnRange {
    type Err = TurnRangeError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().is_empty() {
            return Err(TurnRangeError::Syntax);
        }

        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let parse = |end: &str| match end.trim() {
            "" => Ok(None),
            number => number.parse().map(Some).map_err(|_| TurnRangeError::Syntax),
        };
        Ok(Self {
            first: parse(first)?,
            last: parse(last)?,
        })
    }
}

impl TurnRange {
    /// The numbers that it names among `count` turns. It may reach past either end.
    pub fn among(self, count: usize) -> Result<RangeInclusive<usize>, TurnRangeError> {
        let total = count as isize;
        let number_of = |end: NonZeroIsize| match end.get() {
            back @ ..0 => total + 1 + back,
            number => number,
        };
        let first = self.first.map_or(1, number_of);
        let last = self.last.map_or(total, number_of);

        if first > total || last < 1 {
            return Err(TurnRangeError::Outside(count));
        }
        if first > last {
            return Err(TurnRangeError::Backwards);
        }
        Ok(first.max(1) as usize..=last.min(total) as usize)
    }
}
