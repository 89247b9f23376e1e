//! What a block cost over its lifetime, and the arithmetic of what its response cost.

use std::io;

use crate::present::rows::exchange_of;
use crate::present::{arithmetic, context, heading, rows};
use crate::text::Line;
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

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

    let mut lines = arithmetic::lines(
        selection.catalog,
        selection.transcript,
        billed.unwrap_or(own),
        selection.width,
    );

    // This walks the whole thread, which is too much for every delta of a stream.
    if !conversation[own].is_open() {
        lines.extend(lifetime_lines(selection));
    }
    Ok(Some(TabContent::Lines(lines)))
}

fn lifetime_lines(selection: &Selection) -> Vec<Line> {
    let conversation = selection.conversation();
    let thread = conversation[conversation[selection.row].turn].thread;
    let lifetimes = selection
        .lifetimes
        .of(selection.catalog, selection.transcript, thread);

    let parts = lifetimes.of_blocks(&rows::parts(conversation, selection.row));
    if parts.is_empty() {
        return Vec::new();
    }

    let width = selection.width.min(arithmetic::MAX_SUM_WIDTH);
    let mut lines = vec![
        Line::default(),
        heading("Over the whole conversation", width),
    ];
    for part in parts {
        lines.extend(context::lifetime(
            context::kind_name(part.kind),
            part,
            lifetimes.certainty,
            width,
        ));
    }
    lines
}
