//! Sections for the room that a short conversation leaves.

use super::next_turn::{LABEL_WIDTH, row};
use super::source::SidebarSource;
use crate::present::{heading, muted, plain, requests, strong, title};
use crate::text::chart::Bar;
use crate::text::{Line, Table, ThemeColor, figures, paths};

/// What the selected request paid for each kind of token.
pub fn request(source: &SidebarSource, width: usize) -> Vec<Line> {
    let Some(request) = source.request() else {
        return Vec::new();
    };
    // Until it has ended, its counts are guesses. A turn that sent none is given a neighbour's.
    let exchange = &source.conversation()[request];
    if exchange.is_open() || Some(exchange.turn) != source.turn() {
        return Vec::new();
    }
    let bill = source.session().bill(request);
    let items = bill.items();
    if items.is_empty() {
        return Vec::new();
    }

    let cost = strong(requests::price(&bill));
    let mut lines = vec![title("This request").ruled(&cost, width)];

    let mut table = Table::new(&["", ">", ">"]);
    for item in items {
        let (mark, color) = if item.is_advisor {
            ("◆ ", ThemeColor::Advisor)
        } else {
            ("", ThemeColor::Executor)
        };
        let cells = [
            Line::new(mark, color).and(item.name, ThemeColor::Muted),
            muted(figures::tokens(item.count)),
            plain(item.amount.to_string()),
        ];
        table.row_with_bar(cells, Bar::solid(item.amount.share_of(bill.total()), color));
    }
    lines.extend(table.lines(width));
    lines
}

/// Where and when a transcript was made. Empty in a chat, whose user knows.
pub fn about(source: &SidebarSource, width: usize) -> Vec<Line> {
    if source.chat.is_some() {
        return Vec::new();
    }
    let conversation = source.conversation();
    let room = width.saturating_sub(LABEL_WIDTH);

    let mut lines = Vec::new();
    if let Some(project) = &conversation.facts.project {
        lines.push(row("project", paths::line(project, room)));
    }
    if let Some(session) = &conversation.facts.session {
        lines.push(row("session", plain(session).clipped(room)));
    }

    let requests = &source.branch.requests;
    let latest = requests.iter().skip(1).next_back();
    for (label, request) in [("began", requests.first()), ("latest", latest)] {
        if let Some(at) = request.and_then(|&request| conversation[request].started()) {
            let time = source
                .context
                .appearance
                .local(at)
                .strftime("%a %-d %b %Y %H:%M:%S");
            lines.push(row(label, plain(time.to_string())));
        }
    }

    if !lines.is_empty() {
        lines.insert(0, heading("About", width));
    }
    lines
}
