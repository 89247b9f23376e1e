//! The HTTP headers of the response and of the request.

use std::io;

use crate::json;
use crate::present::{muted, note, title};
use crate::text::{Line, ThemeColor};
use crate::tui::panes::detail::tab::{Selection, Tab, TabContent};

pub const TAB: Tab = Tab {
    name: "Headers",
    follows_growth: true,
    make,
};

fn make(selection: &Selection) -> io::Result<Option<TabContent>> {
    let Some(exchange) = selection.exchange() else {
        return Ok(None);
    };
    let width = selection.width;
    let mut lines = Vec::new();

    if let Some(traffic) = exchange.traffic()
        && let Some(headers) = &traffic.headers
    {
        let mut name = title("Response");
        if let Some(status) = traffic.status {
            name.push(&format!("  HTTP {status}"), ThemeColor::Text);
        }
        let headers = headers.json(&selection.transcript.store)?;
        lines.extend(section(name, &headers, width));
    }

    if let Some(headers) = selection.transcript.request_headers(exchange)? {
        lines.extend(section(title("Request"), &headers, width));
    }

    if lines.is_empty() {
        return Ok(None);
    }
    lines.extend(note("Only known, harmless headers are kept.", width));
    Ok(Some(TabContent::Lines(lines)))
}

/// `headers` is a JSON object.
fn section(title: Line, headers: &str, width: usize) -> Vec<Line> {
    let mut lines = vec![title.ruled(&Line::default(), width)];
    for (name, value) in json::fields(headers) {
        let value = json::string(value).unwrap_or_default();
        let line = muted(format!("{name}: ")).and(value, ThemeColor::Text);
        lines.extend(line.wrapped(width));
    }

    lines.push(Line::default());
    lines
}
