//! One turn's iterations with their tokens and cost, and its timeline.

use std::ops::Range;

use super::source::{SidebarSource, without_dollar_sign};
use crate::analysis::cache::executor_loss;
use crate::catalog::Catalog;
use crate::cost::{Amount, Bill, Charge};
use crate::model::{Conversation, ExchangeId, IterationKind, Kind, Tool, TurnId};
use crate::present::{captions, muted, plain, strong, title};
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;

/// The columns to the right of the timeline, for its label.
const LABEL_WIDTH: usize = 12;
/// A shorter turn, in seconds, has no timeline.
const MIN_TIMELINE_SECONDS: f64 = 0.05;
/// How many of a turn's last blocks are searched for advisor calls.
const MAX_BLOCKS: usize = 2000;
/// A turn with more requests shows only the selected one.
const MAX_REQUESTS: usize = 3;
const MAX_ROWS: usize = 6;

/// The heading, the timeline, and the iterations: all of a short turn's, else the selected request's.
pub fn lines(source: &SidebarSource, width: usize) -> Vec<Line> {
    let Some(turn) = source.turn() else {
        return Vec::new();
    };
    let conversation = source.conversation();
    let exchanges = &conversation[turn].exchanges;

    let name = title(format!("Turn {}", source.turn_number()));
    if exchanges.is_empty() {
        return vec![name.ruled(&muted("no request"), width)];
    }

    let requests = figures::count(exchanges.len(), "request");
    let cost = source.session().ledger.turn(conversation, turn).headline();
    let heading = name.and(format!("  {requests}"), ThemeColor::Muted);
    let mut lines = vec![heading.ruled(&strong(cost), width)];
    lines.extend(timeline(source, turn, width));

    let mut shown = &exchanges[..];
    let mut label = String::new();
    if exchanges.len() > MAX_REQUESTS {
        let selected = source
            .request()
            .and_then(|id| exchanges.binary_search(&id).ok());
        let position = selected.unwrap_or(exchanges.len() - 1);
        shown = &exchanges[position..=position];
        label = format!("request {}", position + 1);
    }

    let columns = format!("{:>5}{:>6}{:>6}{:>8}", "in", "cache", "out", "$");
    lines.push(muted(label).spread(&muted(columns), width));
    lines.extend(rows(source, shown, width));
    lines
}

fn rows(source: &SidebarSource, exchanges: &[ExchangeId], width: usize) -> Vec<Line> {
    let session = source.session();

    let mut rows = Vec::new();
    for &exchange in exchanges {
        rows.extend(bill_rows(session.catalog(), &session.bill(exchange), width));

        if let Some(lost) = executor_loss(session.catalog(), source.conversation(), exchange) {
            let miss = format!("  ✗ cache miss, {lost} lost");
            rows.push(Line::new(miss, ThemeColor::Warning));
        }
    }

    if rows.len() > MAX_ROWS {
        let hidden = rows.len() + 1 - MAX_ROWS;
        rows.splice(..hidden, [muted(format!("⋮ {hidden} earlier"))]);
    }
    rows
}

fn bill_rows(catalog: &Catalog, bill: &Bill, width: usize) -> Vec<Line> {
    let mut rows = Vec::new();
    for (index, charge) in bill.charges.iter().enumerate() {
        // Only the first input of a response in flight is exact.
        let output_sign = if bill.in_flight { "~" } else { "" };
        let input_sign = if index > 0 { output_sign } else { "" };

        let tokens = charge.tokens;
        let input = token_count(input_sign, tokens.input + tokens.written());
        let read = token_count(input_sign, tokens.cache_read);
        let output = token_count(output_sign, tokens.output);
        let cost = without_dollar_sign(charge.amount);

        let counts = muted(format!("{input:>5}{read:>6}{output:>6}"));
        let figures = counts.and(format!(" {cost:>7}"), ThemeColor::Text);
        rows.push(iteration_name(catalog, charge).spread(&figures, width));
    }

    if bill.web_searches > 0 {
        let cost = plain(without_dollar_sign(Amount::exact(bill.searching)));
        rows.push(muted(format!("web search × {}", bill.web_searches)).spread(&cost, width));
    }
    rows
}

fn token_count(sign: &str, count: u64) -> String {
    let sign = if count > 0 { sign } else { "" };
    format!("{sign}{}", figures::tokens(count))
}

fn iteration_name(catalog: &Catalog, charge: &Charge) -> Line {
    let model = charge.model.as_deref();
    let model = model.map_or("?", |model| catalog.short(model));

    match charge.kind {
        IterationKind::Advisor => Line::new(format!("◆ {model}"), ThemeColor::Advisor),
        IterationKind::Compaction => muted("compaction"),
        _ => Line::new(model, ThemeColor::Executor),
    }
}

/// The turn's time, with the waits for the advisor marked.
fn timeline(source: &SidebarSource, turn: TurnId, width: usize) -> Option<Line> {
    let conversation = source.conversation();
    let captions::TurnSpan { began, last_heard } = captions::turn_span(conversation, turn)?;

    let last_exchange = conversation[turn].exchanges.last();
    let is_running = last_exchange.is_some_and(|&last| conversation[last].is_open());
    let ended = match source.context.clock {
        Some(now) if is_running => now,
        Some(_) | None => last_heard,
    };

    let length = ended.since(began);
    if length.as_secs_f64() < MIN_TIMELINE_SECONDS {
        return None;
    }

    let cells = width.saturating_sub(LABEL_WIDTH);
    let cell_of =
        |at: Timestamp| (at.since(began).div_duration_f64(length) * cells as f64) as usize;
    let waits: Vec<_> = advisor_waits(conversation, turn, ended)
        .map(|wait| cell_of(wait.start)..=cell_of(wait.end))
        .collect();

    let mut line = Line::default();
    for cell in 0..cells {
        if waits.iter().any(|wait| wait.contains(&cell)) {
            line.push("┅", ThemeColor::Advisor);
        } else {
            line.push("━", ThemeColor::Executor);
        }
    }

    let label = if is_running {
        figures::clock(length)
    } else {
        figures::duration(length)
    };
    Some(line.spread(&muted(label), width))
}

/// From each advisor call to its result. A call with no result lasts until `ended`.
fn advisor_waits(
    conversation: &Conversation,
    turn: TurnId,
    ended: Timestamp,
) -> impl Iterator<Item = Range<Timestamp>> {
    let entries = conversation[turn].entries.iter().rev().take(MAX_BLOCKS);
    let calls = entries
        .map(|&entry| &conversation[entry])
        .filter(|entry| entry.kind() == Kind::Call(Tool::Advisor));

    calls.filter_map(move |call| {
        let answered = match call.partner {
            Some(result) => conversation[result].at()?,
            None => ended,
        };
        Some(call.at()?..answered)
    })
}
