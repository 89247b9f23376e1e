//! How an overlay describes itself to the action table.

use crate::tui::actions::{Action, Scope, Spec};
use crate::tui::component::{Context, Overlay, Place};

/// An overlay's name, keys and help, and how to open it.
pub struct OverlayListing {
    /// The name of its action and of its slash command.
    pub name: &'static str,
    pub has_slash_command: bool,
    /// The default keys, separated by spaces.
    pub keys: &'static str,
    pub help: &'static str,
    pub open: fn(&Context, &Place) -> anyhow::Result<Box<dyn Overlay>>,
}

impl OverlayListing {
    pub const fn action(&self) -> Action {
        Action::Show(self.name)
    }

    pub fn spec(&self) -> Spec {
        Spec {
            name: self.name,
            action: self.action(),
            scope: Scope::Anywhere,
            keys: self.keys,
            argument: self.has_slash_command.then_some(""),
            help: self.help,
        }
    }
}
