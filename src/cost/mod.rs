//! Money: bills, running totals, reports, what-ifs and cache explanations.

mod amount;
mod bill;
pub mod distinct;
mod ledger;
mod rates;

pub use amount::{Amount, Certainty};
pub use bill::{Bill, Charge};
pub use ledger::{Ledger, Tally};
pub use rates::Rates;
