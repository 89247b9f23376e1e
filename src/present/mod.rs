//! Blocks and findings as lines and JSON, shared by the screen, the commands and the exports.

pub mod advisor;
pub mod analyses;
pub mod arithmetic;
pub mod cache;
pub mod calls;
pub mod captions;
pub mod comparison;
pub mod context;
pub mod conversations;
mod failure;
pub mod findings;
pub mod hits;
pub mod models;
pub mod requests;
pub mod resend;
pub mod responses;
pub mod rows;
pub mod spending;
pub mod status;
pub mod timeline;
pub mod tools;
pub mod turns;
pub mod view;

pub use failure::failure;

use crate::text::{Line, ThemeColor};

/// The note under any report of dollars.
pub const LIST_PRICES: &str = "Dollars are list prices. With a subscription, read them as the price of the same work through the API.";

pub fn heading(text: &str) -> Line {
    Line::new(text, ThemeColor::Heading.bold())
}

pub fn plain(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Text)
}

pub fn muted(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Muted)
}

/// A muted paragraph.
pub fn note(text: impl AsRef<str>, width: usize) -> Vec<Line> {
    muted(text).wrapped(width)
}
