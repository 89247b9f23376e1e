//! The body of the request, exactly as it was sent.

use std::io;

use crate::text::JsonTree;
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

pub const TAB: Tab = Tab {
    name: "Request",
    follows_growth: false,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let Some(exchange) = selection.exchange() else {
        return Ok(None);
    };

    let body = selection.transcript.request_body(exchange)?;
    Ok(body.map(|body| TabContent::Tree(JsonTree::new(body, selection.width))))
}
