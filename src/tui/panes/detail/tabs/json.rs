//! The block's JSON, as a tree.

use std::io;

use crate::present::view;
use crate::text::JsonTree;
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

pub const TAB: Tab = Tab {
    name: "JSON",
    follows_growth: true,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let store = &selection.transcript.store;
    let json = view::row_json(selection.conversation(), store, selection.row)?;
    Ok(Some(TabContent::Tree(JsonTree::new(json, selection.width))))
}
