//! A sum of money that knows how sure it is.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign};

use rust_decimal::prelude::ToPrimitive;
use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

/// How sure a figure is. A sum is as sure as its least sure part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    #[default]
    Exact,
    /// Usage never arrived, or a model has no price.
    AtLeast,
    Estimate,
}

/// Dollars, and whether they are exact, a lower bound or an estimate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    pub usd: Decimal,
    pub certainty: Certainty,
}

impl Amount {
    pub const UNKNOWN: Self = Self {
        usd: Decimal::ZERO,
        certainty: Certainty::AtLeast,
    };

    pub fn exact(usd: Decimal) -> Self {
        Self {
            usd,
            certainty: Certainty::Exact,
        }
    }

    pub fn estimate(usd: Decimal) -> Self {
        Self {
            usd,
            certainty: Certainty::Estimate,
        }
    }

    pub fn no_surer_than(self, certainty: Certainty) -> Self {
        Self {
            certainty: self.certainty.max(certainty),
            ..self
        }
    }

    pub fn is_unknown(self) -> bool {
        self.usd.is_zero() && self.certainty != Certainty::Exact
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

        let digits = RawValue::from_string(self.0.normalize().to_string());
        digits
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            usd: self.usd + other.usd,
            certainty: self.certainty.max(other.certainty),
        }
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
        let (sign, rounding) = match self.certainty {
            Certainty::Exact => ("", RoundingStrategy::MidpointAwayFromZero),
            Certainty::AtLeast => ("≥", RoundingStrategy::ToZero),
            Certainty::Estimate => ("~", RoundingStrategy::MidpointAwayFromZero),
        };

        // Normalising also drops the sign of a negative zero.
        let usd = self.usd.normalize();
        let places = decimal_places(usd, rounding);
        let rounded = usd.round_dp_with_strategy(places, rounding);
        formatter.pad(&format!("{sign}${rounded:.*}", places as usize))
    }
}

/// The usual number, or as many as it takes for a tiny cost not to show as zero.
fn decimal_places(usd: Decimal, rounding: RoundingStrategy) -> u32 {
    const MOST: u32 = 10;
    let usual = if usd >= Decimal::TEN { 2 } else { 4 };

    (usual..=MOST)
        .find(|&places| !usd.round_dp_with_strategy(places, rounding).is_zero())
        .unwrap_or(usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_say_how_sure_they_are_and_never_hide_a_cost_as_zero() {
        let show = |usd: &str, certainty| {
            Amount {
                usd: usd.parse().unwrap(),
                certainty,
            }
            .to_string()
        };
        assert_eq!(show("0.01945", Certainty::Exact), "$0.0195");
        assert_eq!(show("12.129", Certainty::Exact), "$12.13");
        assert_eq!(show("0.00369", Certainty::AtLeast), "≥$0.0036");
        assert_eq!(show("0.07", Certainty::Estimate), "~$0.0700");
        assert_eq!(show("0.000012", Certainty::Exact), "$0.00001");
        assert_eq!(show("0", Certainty::Exact), "$0.0000");
        assert_eq!(show("0", Certainty::AtLeast), "unknown");
    }
}
