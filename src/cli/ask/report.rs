//! What `ask` says when the turn is over: its bill, or all of it as JSON.

use std::io;

use crate::analysis::period::Period;
use crate::analysis::spending::{Grouping, SpendingReport};
use crate::chat::Chat;
use crate::cli::turn;
use crate::cost::{Books, Certainty};
use crate::json;
use crate::model::TurnId;
use crate::present::{captions, spending};
use crate::session::{Session, Survey};
use crate::text::{Line, ThemeColor};

/// A line for each consultation, and one for the turn.
pub fn bill(session: &Session, turn: TurnId) -> Vec<Line> {
    let conversation = session.conversation();
    let catalog = session.catalog();
    let mut lines = Vec::new();

    let consultations = captions::consultations(catalog, conversation);
    for entry in &conversation[turn].entries {
        if let Some(facts) = consultations.get(entry) {
            let facts = facts.join(" · ");
            lines.push(Line::new(
                format!("◆ advisor  {facts}"),
                ThemeColor::Advisor,
            ));
        }
    }

    let tally = session.ledger.turn(conversation, turn);
    let mut summary =
        captions::turn(catalog, &session.transcript, &session.ledger, turn).join(" · ");
    if summary.is_empty() && tally.total().certainty != Certainty::Exact {
        summary.push_str("cost unknown: the request may have been billed, and no usage came back");
    }
    if tally.advisor_calls > 0 {
        let executor = tally.executor();
        let advisor = tally.advisor();
        summary.push_str(&format!(" (executor {executor}, advisor {advisor})"));
    }

    if !summary.is_empty() {
        lines.push(Line::new(summary, ThemeColor::Muted));
    }
    lines
}

pub fn to_json(
    chat: &Chat,
    session: &Session,
    turn: TurnId,
    failure: Option<&str>,
) -> io::Result<String> {
    let conversation = session.conversation();
    let mut responses = Vec::new();
    for &exchange in &conversation[turn].exchanges {
        if conversation[exchange].is_response() {
            responses.push(conversation.response_json(exchange, &session.transcript.store)?);
        }
    }

    let mut open_calls = Vec::new();
    for call in chat.open_calls(session)? {
        open_calls.push(json::object([
            ("id", json::quote(&call.id)),
            ("name", json::quote(&call.tool)),
            ("input", json::one_line(&call.input).into_owned()),
        ]));
    }

    Ok(json::object([
        ("responses", json::array(responses)),
        ("cost", cost_json(session, turn)),
        ("error", json::encode(&failure)),
        ("open_calls", json::array(open_calls)),
        ("journal", json::encode(&turn::journal_path(session))),
    ]))
}

fn cost_json(session: &Session, turn: TurnId) -> String {
    let conversation = session.conversation();
    let catalog = session.catalog();

    let survey = Survey::of_books(Books::of_turn(catalog, conversation, turn));
    let report = SpendingReport::of(catalog, &survey, Grouping::Model, &Period::all_time());
    json::without_field(
        &spending::to_json(catalog, &report, Grouping::Model),
        "groups",
    )
}
