//! The response's stream events, each with the time since the request.

use std::io;

use crate::text::{Section, SplitText};
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

pub const TAB: Tab = Tab {
    name: "Wire",
    follows_growth: true,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let Some(exchange) = selection.exchange() else {
        return Ok(None);
    };

    let mut text = String::new();
    for (at, event) in selection.transcript.wire_events(exchange)? {
        if let Some(at) = at
            && let Some(started) = exchange.started()
        {
            text += &format!("{:>8.3} s  ", at.since(started).as_secs_f64());
        }
        text += &event;
        text.push('\n');
    }
    if text.is_empty() {
        return Ok(None);
    }

    let section = Section::code("json", text.as_str());
    Ok(Some(TabContent::Text {
        split: SplitText::new(vec![section]).into(),
        source: Some(text),
    }))
}
