//! One request as a line: when, whose, how it ended and what it cost.

use crate::analysis::cache;
use crate::check;
use crate::cost::{Amount, Bill};
use crate::model::{Exchange, ExchangeId};
use crate::present::cache::miss_summary;
use crate::present::requests::price;
use crate::present::view;
use crate::session::Session;
use crate::tap::OtherRequest;
use crate::text::{Line, ThemeColor, figures};
use crate::timestamp::Timestamp;

/// A request that is not to the Messages API.
pub fn of_other(other: &OtherRequest) -> Line {
    let text = format!("{}  {}", time_of_day(other.at), other.description);
    Line::new(text, ThemeColor::Muted)
}

/// The line that is printed when a request ends: its size, its price, and anything that went wrong.
pub fn of_exchange(session: &Session, id: ExchangeId) -> Line {
    let conversation = session.conversation();
    let exchange = &conversation[id];
    let thread = &conversation[conversation[exchange.turn].thread];
    let bill = session.bill(id);

    let mut line = start(session, exchange);
    if exchange.is_response() {
        line.push(&size_and_duration(exchange, &bill), ThemeColor::Muted);
        line.push(&price(&bill), ThemeColor::Text.bold());
    }

    let calls = conversation.advisor_calls(id);
    line.push(&advisor_facts(calls, bill.advisor()), ThemeColor::Advisor);
    if let Some(purpose) = thread.side_purpose {
        line.push(&format!("  {purpose}"), ThemeColor::Muted);
    } else if thread.is_sub_agent {
        line.push("  sub-agent", ThemeColor::Muted);
    }

    if let Some(ending) = view::outcome(exchange, &session.transcript.store) {
        line.push(&format!("  {}", ending.text), ending.color);
    }
    for miss in cache::misses(session.catalog(), &session.transcript, id) {
        if miss.had_a_cache() {
            line.append(&Line::spaces(2).then(&miss_summary(&miss)));
        }
    }
    line.push(&causes_of_rejection(session, id), ThemeColor::Text);
    line
}

/// The time, the thread's number, the status and the model.
fn start(session: &Session, exchange: &Exchange) -> Line {
    let time = exchange.started().map(time_of_day).unwrap_or_default();
    let thread = session.conversation()[exchange.turn].thread.index() + 1;
    let status = exchange.traffic().and_then(|traffic| traffic.status);
    let status = status.map_or("---".into(), |status| status.to_string());
    let model = exchange
        .model()
        .map_or("?", |model| session.catalog().short(model));

    Line::new(format!("{time}  #{thread}  {status}  "), ThemeColor::Muted)
        .and(model, ThemeColor::Executor)
}

fn time_of_day(at: Timestamp) -> String {
    figures::local_time(at, "%H:%M:%S")
}

fn size_and_duration(exchange: &Exchange, bill: &Bill) -> String {
    let tokens = bill.tokens();
    let duration = match (exchange.started(), exchange.last_heard()) {
        (Some(started), Some(ended)) => figures::duration(ended.since(started)),
        _ => String::new(),
    };

    format!(
        "  {} in  {} out  {duration}  ",
        figures::tokens(tokens.prompt()),
        figures::tokens(tokens.output)
    )
}

/// A deferred call begins in one request, and is billed in the next.
fn advisor_facts(calls: usize, cost: Amount) -> String {
    let is_billed = cost != Amount::default();
    match (calls, is_billed) {
        (0, false) => String::new(),
        (0, true) => format!("  ◆ advice {cost}"),
        (_, false) => format!("  ◆ {}", figures::count(calls, "advisor call")),
        (_, true) => format!("  ◆ {} {cost}", figures::count(calls, "advisor call")),
    }
}

/// What `check` finds in a request that the API answered with a 400.
fn causes_of_rejection(session: &Session, id: ExchangeId) -> String {
    let mut causes = String::new();
    let failure = session.conversation()[id].failure();
    if failure.and_then(|failure| failure.status) != Some(400) {
        return causes;
    }

    for finding in check::of_request(session.catalog(), &session.transcript, id) {
        if finding.problem != check::Problem::Rejected {
            causes.push_str(&format!("  [{}: {}]", finding.cause, finding.remedy));
        }
    }
    causes
}
