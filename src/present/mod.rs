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

use crate::cost::Amount;
use crate::text::chart::Bar;
use crate::text::{Line, ThemeColor};

/// The note under any report of dollars.
pub const LIST_PRICES: &str = "Dollars are list prices. With a subscription, read them as the price of the same work through the API.";

/// A report's prose and headings are no wider than this, however wide the terminal.
pub const MAX_REPORT_WIDTH: usize = 120;

/// The words of a heading.
pub fn title(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Heading.bold())
}

/// A title with a rule after it. [`Line::ruled`] makes one that has a figure at its end.
pub fn heading(text: impl AsRef<str>, width: usize) -> Line {
    title(text).ruled(&Line::default(), width)
}

/// For a finding, and for the sum that matters most.
pub fn strong(text: impl AsRef<str>) -> Line {
    Line::new(text, ThemeColor::Text.bold())
}

/// A cost as a share of `whole`, with the advisor's part of it at its end.
pub fn cost_bar(total: Amount, advisor: Amount, whole: Amount) -> Bar {
    let executor = Amount::exact(total.usd - advisor.usd);
    Bar::split(executor.share_of(whole), advisor.share_of(whole))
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
