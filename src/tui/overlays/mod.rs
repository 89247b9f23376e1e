//! The boxes that open over a screen.

pub mod arguments;
pub mod ask;
pub mod calls;
pub mod choices;
pub mod context;
pub mod costs;
pub mod help;
pub mod listing;
pub mod menu;
pub mod outline;
pub mod page;
pub mod palette;
pub mod recall;
pub mod requests;
pub mod resend;
mod themes;
pub mod threads;
mod tools;

use anyhow::Context as _;

use crate::tui::component::{Context, Overlay, Place};

/// The overlays that have an action of their own. A line here gives one its keys, its slash command,
/// and its rows in the palette, the help and the docs.
pub const LISTED: &[listing::OverlayListing] = &[
    help::LISTING,
    palette::LISTING,
    costs::LISTING,
    context::LISTING,
    outline::LISTING,
    calls::FILES,
    calls::TOOLS,
    threads::LISTING,
    requests::LISTING,
    resend::LISTING,
    requests::ADD_TASK,
];

/// Opens the overlay that is listed under `name`.
pub fn open(name: &str, context: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let listing = LISTED.iter().find(|listing| listing.name == name);
    let listing = listing.with_context(|| format!("there is no view `{name}`"))?;
    (listing.open)(context, place)
}
