//! Tokens to dollars, for one response, one conversation or many. The only place that adds money up.
//!
//! A [`Bill`] prices one response. [`Books`] take the bills of any number of files, count each
//! response once, and add what clients report elsewhere. A [`Ledger`] keeps one conversation's
//! books up to date as it grows.
//!
//! | Also | Is |
//! |---|---|
//! | [`Amount`] | Dollars, and how sure they are |
//! | [`Charge`] | One iteration of a bill, with the rates that explain it |
//! | [`Posting`] | A bill cut down to what the books keep. It may also stand for a remainder, or for something unread. |
//! | [`Spend`] | A charge cut down in the same way |
//! | [`Booked`] | A posting, with what running totals have settled about it |
//! | `Claim` | A response's ids and counts, by which the books tell that another file's is a copy |
//! | [`Account`] | One file's postings, which the history stores without their dollars |
//! | [`Subtotal`] | What one file spent in a quarter of an hour, from which reports are made |
//! | [`Tally`] | A sum of postings, by executor and advisor, from which one can be taken out again |
//!
//! `chat::Spent` is no part of this: it is what counts against a budget.

mod account;
mod amount;
mod bill;
mod books;
mod claim;
mod evidence;
mod forecast;
mod items;
mod ledger;
mod posting;
mod rates;
mod reconcile;
mod subtotal;
mod tally;

pub use account::{Account, Hidden};
pub use amount::{Amount, Certainty, Usd};
pub use bill::{Bill, Charge, Waiver};
pub use books::Books;
pub use forecast::PlannedIteration;
pub use items::ItemTotal;
pub use ledger::Ledger;
pub use posting::{
    AdvisorCall, Booked, FileNumber, Posting, PostingKind, Remainder, Spend, UnreadReason,
};
pub use rates::{Factor, LineItem, Rates};
pub use subtotal::{Subtotal, Sums, UnreadLine};
pub use tally::Tally;
