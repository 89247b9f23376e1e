//! The one-line facts on an advisor card and under a turn.

use std::time::Duration;

use crate::catalog::Catalog;
use crate::cost::{Bill, Ledger};
use crate::model::advisor::Progress;
use crate::model::{
    Conversation, EntryId, Exchange, IterationKind, Kind, Provenance, Timestamp, Tool, TurnId, json,
};
use crate::text::figures;
use crate::transcript::Transcript;

/// Model, state, wait, tokens and cost. `now` drives the timer of a call that is still waiting.
pub fn consultation(
    catalog: &Catalog,
    conversation: &Conversation,
    row: EntryId,
    now: Option<Timestamp>,
) -> Vec<String> {
    let call = conversation.consultation(row);
    let mut facts = Vec::from_iter(call.model.map(|model| catalog.short(model).to_owned()));
    if call.progress != Progress::Advice {
        facts.push(call.progress.to_string());
    }
    if let Some((exchange, now)) = call
        .awaited_in
        .map(|exchange| &conversation[exchange])
        .zip(now)
    {
        facts.extend(
            conversation[row]
                .at
                .max(exchange.started)
                .map(|began| figures::clock(now.since(began))),
        );
        let ping = exchange
            .traffic
            .as_ref()
            .and_then(|traffic| traffic.last_ping)
            .filter(|ping| Some(*ping) >= conversation[row].at);
        facts.extend(ping.map(|ping| format!("last ping {} ago", figures::clock(now.since(ping)))));
    }
    facts.extend(call.wait.map(figures::duration));
    let billed_in = call.result.and_then(|result| conversation[result].exchange);
    match call.billed.and_then(|(exchange, pass)| {
        Bill::of(catalog, conversation, exchange)
            .charges
            .into_iter()
            .nth(pass)
    }) {
        Some(charge) => {
            let cached = if charge.tokens.cache_read > 0 {
                format!(" ({} cached)", figures::tokens(charge.tokens.cache_read))
            } else {
                String::new()
            };
            facts.push(format!(
                "{} in{cached}",
                figures::tokens(charge.tokens.prompt())
            ));
            facts.push(format!("{} out", figures::tokens(charge.tokens.output)));
            facts.push(if charge.rates.is_some() {
                charge.amount.to_string()
            } else {
                "unpriced".into()
            });
        }
        None if call.progress == Progress::Failed => {}
        None => facts.extend(billed_in.map(|exchange| {
            if conversation[exchange].is_open() {
                "usage comes at the end"
            } else {
                "usage not reported"
            }
            .to_owned()
        })),
    }
    facts
}

/// From the turn's prompt to the last that was heard of it.
pub fn turn_span(conversation: &Conversation, turn: TurnId) -> Option<(Timestamp, Timestamp)> {
    let turn = &conversation[turn];
    let began = turn
        .entries
        .iter()
        .take(8)
        .find(|&&entry| conversation[entry].is_prompt())
        .and_then(|&prompt| conversation[prompt].at);
    let ended = turn
        .exchanges
        .iter()
        .rev()
        .find_map(|&exchange| conversation[exchange].last_heard)?;
    Some((
        began.or(conversation[*turn.exchanges.first()?].started)?,
        ended,
    ))
}

/// Empty while the turn is running, or if there is nothing to say.
pub fn turn(
    catalog: &Catalog,
    transcript: &Transcript,
    ledger: &Ledger,
    id: TurnId,
) -> Vec<String> {
    let conversation = &transcript.conversation;
    let (exchanges, mut facts) = (
        conversation[id]
            .exchanges
            .iter()
            .map(|&exchange| &conversation[exchange]),
        Vec::new(),
    );
    let last = exchanges.clone().rfind(|exchange| exchange.is_response());
    if let Some(last) = last.filter(|_| {
        !exchanges
            .clone()
            .next_back()
            .is_some_and(|latest| latest.is_open())
    }) {
        let tally = ledger.turn(conversation, id);
        facts.extend(last.model().map(|model| catalog.short(model).to_owned()));
        facts.extend(
            turn_span(conversation, id)
                .map(|(began, ended)| ended.since(began))
                .filter(|span| *span >= Duration::from_millis(50))
                .map(figures::duration),
        );
        facts.push(tally.headline());
        if last.provenance == Provenance::Inherited {
            facts.push("inherited".into());
        }
        let passes = || last.reply.usage.iter().flat_map(|usage| usage.iterations());
        let was_used = tally.advisor_calls > 0
            || passes().any(|pass| pass.kind == IterationKind::Advisor)
            || last
                .blocks
                .iter()
                .any(|&block| conversation[block].kind() == Kind::Result(Tool::Advisor));
        if last.advisor.is_some() && !was_used && last.failure().is_none() {
            facts.push("advisor offered, not used".into());
        }
        // The server drops the same blocks on every later request, which is news only once.
        let earlier = conversation.last_exchange(conversation[id].parent, Exchange::is_response);
        match dropped_thinking(transcript, last) {
            dropped
                if dropped == 0
                    || dropped
                        <= earlier.map_or(0, |earlier| dropped_thinking(transcript, earlier)) => {}
            dropped => facts.push(format!(
                "{} dropped",
                figures::count(dropped, "earlier thinking block")
            )),
        }
    }
    let siblings = conversation.siblings(id);
    if let Some(position) = siblings
        .iter()
        .position(|&sibling| sibling == id)
        .filter(|_| siblings.len() > 1)
    {
        facts.push(format!("branch {} of {}", position + 1, siblings.len()));
    }
    facts
}

fn dropped_thinking(transcript: &Transcript, exchange: &Exchange) -> usize {
    let message = exchange
        .traffic
        .as_ref()
        .map(|_| exchange.reply.message(&transcript.store))
        .unwrap_or_default();
    json::field(&message, "input_transformations")
        .unwrap_or_default()
        .matches("\"thinking_dropped\"")
        .count()
}
