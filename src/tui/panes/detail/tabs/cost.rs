//! The arithmetic of what the block's response cost.

use std::io;

use crate::present::arithmetic;
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent, exchange_of};

pub const TAB: Tab = Tab {
    name: "Cost",
    follows_growth: true,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let conversation = selection.conversation();
    let Some(own) = exchange_of(conversation, selection.row) else {
        return Ok(None);
    };

    // Advice is billed where its result arrives, which may be a later response than its call.
    let result = conversation[selection.row].partner;
    let billed = result.and_then(|result| conversation[result].exchange);

    let lines = arithmetic::lines(
        selection.catalog,
        selection.transcript,
        billed.unwrap_or(own),
        selection.width,
    );
    Ok(Some(TabContent::Lines(lines)))
}
