//! The palette: every action that works here, found by its name.

use super::choices;
use super::listing::OverlayListing;
use super::menu::Menu;
use crate::tui::component::{Context, Overlay, Place};

pub const LISTING: OverlayListing = OverlayListing {
    name: "palette",
    has_slash_command: false,
    keys: "ctrl+p :",
    help: "Find an action by name",
    open,
};

fn open(context: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let choices = choices::of_actions(context.keymap, place, |spec| spec.name != LISTING.name);
    Ok(Box::new(Menu::new("Commands", choices)))
}
