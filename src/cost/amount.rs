//! A sum of money that knows how sure it is.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

/// How sure a figure is. A sum is as sure as its least sure part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Certainty {
    #[default]
    Exact,
    /// Usage never arrived, or a model has no price.
    AtLeast,
    Estimate,
}

/// Dollars, and whether they are exact, a lower bound or an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Amount {
    #[serde(with = "rust_decimal::serde::str")]
    pub usd: Decimal,
    pub certainty: Certainty,
    /// It is an estimate, and a part of it is only a lower bound.
    hides_lower_bound: bool,
}

impl Amount {
    pub const UNKNOWN: Self = Self::new(Decimal::ZERO, Certainty::AtLeast);

    pub const fn new(usd: Decimal, certainty: Certainty) -> Self {
        Self {
            usd,
            certainty,
            hides_lower_bound: false,
        }
    }

    pub fn exact(usd: Decimal) -> Self {
        Self::new(usd, Certainty::Exact)
    }

    pub fn estimate(usd: Decimal) -> Self {
        Self::new(usd, Certainty::Estimate)
    }

    /// Other dollars, as sure as these.
    pub fn with_usd(self, usd: Decimal) -> Self {
        Self { usd, ..self }
    }

    /// Lowers the certainty to at most this.
    pub fn no_surer_than(self, certainty: Certainty) -> Self {
        self.with_doubts_of(Self::new(Decimal::ZERO, certainty))
    }

    /// Like [`Self::no_surer_than`], for usage: there, a zero that is not exact means that none was reported.
    pub(crate) fn as_reported(self, certainty: Certainty) -> Self {
        let amount = self.no_surer_than(certainty);
        if amount.usd.is_zero() && amount.certainty != Certainty::Exact {
            return amount.no_surer_than(Certainty::AtLeast);
        }
        amount
    }

    /// The same dollars, no surer and no more complete than `other`.
    pub fn with_doubts_of(self, other: Self) -> Self {
        let certainty = self.certainty.max(other.certainty);
        let is_complete = self.is_complete() && other.is_complete();
        Self {
            usd: self.usd,
            certainty,
            hides_lower_bound: certainty == Certainty::Estimate && !is_complete,
        }
    }

    /// Whether nothing is missing from it. An estimate can be complete, and a lower bound cannot.
    pub fn is_complete(self) -> bool {
        self.certainty != Certainty::AtLeast && !self.hides_lower_bound
    }

    /// Whether there is no figure to show.
    pub fn is_unknown(self) -> bool {
        self.usd.is_zero() && !self.is_complete()
    }

    /// An equal part of it, to ten decimal places.
    pub fn divided_by(self, count: usize) -> Self {
        self.with_usd((self.usd / Decimal::from(count.max(1))).round_dp(10))
    }

    /// This amount as a fraction of `whole`, for bars and percentages.
    pub fn share_of(self, whole: Self) -> f64 {
        self.usd
            .checked_div(whole.usd)
            .and_then(|share| share.to_f64())
            .unwrap_or(0.0)
    }

    /// Every digit, as a JSON or CSV number.
    pub fn unrounded(self) -> String {
        self.usd.normalize().to_string()
    }
}

/// Dollars that serialise as a JSON number with every digit.
#[derive(Clone, Copy, Debug)]
pub struct Usd(pub Decimal);

impl Serialize for Usd {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_zero() {
            return serializer.serialize_u8(0);
        }

        RawValue::from_string(self.0.normalize().to_string())
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.with_doubts_of(other).with_usd(self.usd + other.usd)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_unknown() {
            return formatter.pad("unknown");
        }

        // A lower bound is rounded down, so that it stays one.
        let (prefix, rounding) = match self.certainty {
            Certainty::Exact => ("", RoundingStrategy::MidpointAwayFromZero),
            Certainty::AtLeast => ("≥", RoundingStrategy::ToZero),
            Certainty::Estimate => ("~", RoundingStrategy::MidpointAwayFromZero),
        };

        // Normalising also drops the sign of a negative zero.
        let usd = self.usd.normalize();
        let places = decimal_places(usd, rounding);
        let rounded = usd.round_dp_with_strategy(places, rounding);
        formatter.pad(&format!("{prefix}${rounded:.*}", places as usize))
    }
}

/// The decimal places to show: 2 from $10, else 4, or more if it would round to zero.
fn decimal_places(usd: Decimal, rounding: RoundingStrategy) -> u32 {
    const MAX_PLACES: u32 = 10;
    let usual = if usd >= Decimal::TEN { 2 } else { 4 };

    (usual..=MAX_PLACES)
        .find(|&places| !usd.round_dp_with_strategy(places, rounding).is_zero())
        .unwrap_or(usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn show(usd: &str, certainty: Certainty) -> String {
        Amount::new(usd.parse().unwrap(), certainty).to_string()
    }

    #[test]
    fn figures_say_how_sure_they_are() {
        assert_eq!(show("0.01945", Certainty::Exact), "$0.0195");
        assert_eq!(show("12.129", Certainty::Exact), "$12.13");
        assert_eq!(show("0.00369", Certainty::AtLeast), "≥$0.0036");
        assert_eq!(show("0.07", Certainty::Estimate), "~$0.0700");
    }

    #[test]
    fn only_what_was_free_shows_as_zero() {
        assert_eq!(show("0.000012", Certainty::Exact), "$0.00001");
        assert_eq!(show("0", Certainty::Exact), "$0.0000");
        assert_eq!(show("0", Certainty::Estimate), "~$0.0000");
        assert_eq!(show("0", Certainty::AtLeast), "unknown");
    }

    #[test]
    fn an_estimate_and_a_lower_bound_add_up_to_an_incomplete_estimate() {
        let estimate = Amount::estimate(Decimal::ONE);
        let sum = Amount::UNKNOWN + estimate + Amount::exact(Decimal::ONE);

        assert!(estimate.is_complete());
        assert!(!sum.is_complete());
        assert_eq!(sum.to_string(), "~$2.0000");
        assert!((Amount::UNKNOWN + Amount::estimate(Decimal::ZERO)).is_unknown());
    }
}
