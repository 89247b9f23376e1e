//! Tokens to dollars, for one response, one conversation or many. The only place that adds money up.
//!
//! A [`Bill`] prices one response. [`Books`] take the bills of any number of files, count each
//! response once, and add what clients report elsewhere. A [`Ledger`] keeps one conversation's
//! books up to date as it grows.

mod amount;
mod bill;
mod books;
mod claim;
mod evidence;
mod forecast;
mod ledger;
mod posting;
mod rates;
mod reconcile;
mod tally;

pub use amount::{Amount, Certainty, Usd};
pub use bill::{Bill, Charge};
pub use books::{Account, Books};
pub use ledger::Ledger;
pub use posting::{
    AdvisorCall, Booked, FileNumber, Posting, PostingKind, Remainder, Spend, UnreadReason,
};
pub use rates::{Factor, LineItem, Rates};
pub use tally::Tally;
