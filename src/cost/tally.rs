//! A running sum that postings can be taken out of again.

use std::iter::Sum;
use std::ops::{AddAssign, SubAssign};

use rust_decimal::Decimal;

use super::{Amount, Booked, Certainty};

/// An amount whose doubts are counted, not flagged, so that they can be subtracted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Share {
    usd: Decimal,
    lower_bounds: i32,
    estimates: i32,
}

impl Share {
    fn of(amount: Amount) -> Self {
        Self {
            usd: amount.usd,
            lower_bounds: (!amount.is_complete()).into(),
            estimates: (amount.certainty == Certainty::Estimate).into(),
        }
    }

    fn add(&mut self, other: Self, sign: i32) {
        if sign < 0 {
            self.usd -= other.usd;
        } else {
            self.usd += other.usd;
        }
        self.lower_bounds += sign * other.lower_bounds;
        self.estimates += sign * other.estimates;
    }

    fn amount(self) -> Amount {
        let mut amount = Amount::exact(self.usd);
        if self.lower_bounds > 0 {
            amount = amount.no_surer_than(Certainty::AtLeast);
        }
        if self.estimates > 0 {
            amount = amount.no_surer_than(Certainty::Estimate);
        }
        amount
    }
}

/// What some postings cost together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// It can be exact even where the split between the other two is not.
    total: Share,
    executor: Share,
    advisor: Share,
    pub advisor_calls: i32,
    /// Responses whose final usage never arrived.
    pub incomplete: i32,
    /// Iterations on a model with no price.
    pub unpriced: i32,
}

impl Tally {
    pub fn of(booked: Booked) -> Self {
        let unpriced = booked
            .posting
            .spends
            .iter()
            .filter(|spend| !spend.is_priced);
        Self {
            total: Share::of(booked.total()),
            executor: Share::of(booked.executor()),
            advisor: Share::of(booked.advisor()),
            advisor_calls: booked.posting.advisor_calls as i32,
            incomplete: booked.is_incomplete().into(),
            unpriced: unpriced.count() as i32,
        }
    }

    /// The tally of something that could not be read.
    pub(super) fn unknown() -> Self {
        let unknown = Share::of(Amount::UNKNOWN);
        Self {
            total: unknown,
            executor: unknown,
            ..Self::default()
        }
    }

    fn add(&mut self, other: &Self, sign: i32) {
        self.total.add(other.total, sign);
        self.executor.add(other.executor, sign);
        self.advisor.add(other.advisor, sign);
        self.advisor_calls += sign * other.advisor_calls;
        self.incomplete += sign * other.incomplete;
        self.unpriced += sign * other.unpriced;
    }

    pub fn total(&self) -> Amount {
        self.total.amount()
    }

    pub fn executor(&self) -> Amount {
        self.executor.amount()
    }

    pub fn advisor(&self) -> Amount {
        self.advisor.amount()
    }

    /// The total in words that never pass an unpriced model off as free.
    pub fn headline(&self) -> String {
        if self.total().is_unknown() && self.unpriced > 0 {
            return "unpriced".into();
        }
        self.total().to_string()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.add(&other, 1);
    }
}

impl SubAssign for Tally {
    fn sub_assign(&mut self, other: Self) {
        self.add(&other, -1);
    }
}

impl<'a> Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            sum += *tally;
        }
        sum
    }
}
