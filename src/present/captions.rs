//! The one-line facts on an advisor card and under a turn.

use std::time::Duration;

use foldhash::HashMap;

use crate::catalog::Catalog;
use crate::cost::{Bill, Charge, Ledger, Tally};
use crate::json;
use crate::model::advisor::{CallProgress, Consultation};
use crate::model::{
    Conversation, EntryId, Exchange, IterationKind, Kind, Provenance, Tool, TurnId,
};
use crate::text::figures;
use crate::timestamp::Timestamp;
use crate::transcript::Transcript;

/// A turn's prompt is among its first entries, if it has one.
const ENTRIES_BEFORE_PROMPT: usize = 8;
/// A shorter time says how a log was written, not how long the model took.
const MIN_SHOWN_DURATION: Duration = Duration::from_millis(50);

/// Model, state, wait, tokens and cost. `now` drives the timer of a call that is still waiting.
pub fn consultation(
    catalog: &Catalog,
    conversation: &Conversation,
    row: EntryId,
    now: Option<Timestamp>,
) -> Vec<String> {
    let call = conversation.consultation(row);
    let bill = call
        .billed
        .map(|(exchange, _)| Bill::of(catalog, conversation, exchange));
    consultation_facts(catalog, conversation, &call, &bill.unwrap_or_default(), now)
}

/// [`consultation`] for the row of every consultation, with each response priced only once.
pub fn consultations(
    catalog: &Catalog,
    conversation: &Conversation,
) -> HashMap<EntryId, Vec<String>> {
    let mut by_row = HashMap::default();

    for exchange in conversation.exchange_ids() {
        let calls = conversation.consultations(exchange);
        if calls.is_empty() {
            continue;
        }

        let bill = Bill::of(catalog, conversation, exchange);
        for call in calls {
            let facts = consultation_facts(catalog, conversation, &call, &bill, None);
            by_row.insert(call.entry, facts);
        }
    }
    by_row
}

/// `bill` is that of the response which paid for the call.
fn consultation_facts(
    catalog: &Catalog,
    conversation: &Conversation,
    call: &Consultation,
    bill: &Bill,
    now: Option<Timestamp>,
) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(model) = call.model {
        facts.push(catalog.short(model).to_owned());
    }
    if call.progress != CallProgress::Advice {
        facts.push(call.progress.to_string());
    }
    if let Some(exchange) = call.awaited_in
        && let Some(now) = now
    {
        facts.extend(timers(
            &conversation[exchange],
            conversation[call.entry].at(),
            now,
        ));
    }
    if let Some(wait) = call.wait {
        facts.push(figures::duration(wait));
    }

    if let Some((_, position)) = call.billed
        && let Some(charge) = bill.charges.get(position)
    {
        facts.extend(tokens_and_cost(charge));
    } else if let Some(reason) = why_no_usage(conversation, call) {
        facts.push(reason.to_owned());
    }
    facts
}

/// How long a call has been waiting, and when the server last showed that it is still there.
fn timers(exchange: &Exchange, called_at: Option<Timestamp>, now: Timestamp) -> Vec<String> {
    let mut timers = Vec::new();
    if let Some(began) = called_at.max(exchange.started()) {
        timers.push(figures::clock(now.since(began)));
    }
    if let Some(traffic) = exchange.traffic()
        && let Some(ping) = traffic.last_ping
        && Some(ping) >= called_at
    {
        timers.push(format!("last ping {} ago", figures::clock(now.since(ping))));
    }
    timers
}

fn tokens_and_cost(charge: &Charge) -> [String; 3] {
    let tokens = &charge.tokens;

    let mut input = format!("{} in", figures::tokens(tokens.prompt()));
    if tokens.cache_read > 0 {
        input.push_str(&format!(" ({} cached)", figures::tokens(tokens.cache_read)));
    }
    let output = format!("{} out", figures::tokens(tokens.output));
    let cost = match charge.rates {
        Some(_) => charge.amount.to_string(),
        None => "unpriced".to_owned(),
    };
    [input, output, cost]
}

/// `None` where no usage is due: the call failed, or has no result.
fn why_no_usage(conversation: &Conversation, call: &Consultation) -> Option<&'static str> {
    if call.progress == CallProgress::Failed {
        return None;
    }

    let exchange = conversation[call.result?].exchange?;
    if conversation[exchange].is_open() {
        Some("usage comes at the end")
    } else {
        Some("usage not reported")
    }
}

/// When a turn began, and when it was last heard of.
#[derive(Clone, Copy)]
pub struct TurnSpan {
    pub began: Timestamp,
    pub last_heard: Timestamp,
}

impl TurnSpan {
    pub fn duration(self) -> Duration {
        self.last_heard.since(self.began)
    }
}

/// From the turn's prompt to the last that was heard of it.
pub fn turn_span(conversation: &Conversation, turn: TurnId) -> Option<TurnSpan> {
    let turn = &conversation[turn];

    let first_entries = turn.entries.iter().take(ENTRIES_BEFORE_PROMPT);
    let prompt = first_entries
        .map(|&entry| &conversation[entry])
        .find(|entry| entry.is_prompt());
    let first_exchange = &conversation[*turn.exchanges.first()?];
    let began = prompt
        .and_then(|prompt| prompt.at())
        .or(first_exchange.started())?;

    let last_heard = turn
        .exchanges
        .iter()
        .rev()
        .find_map(|&exchange| conversation[exchange].last_heard())?;
    Some(TurnSpan { began, last_heard })
}

/// Model, time, cost and branch. Empty while the turn is running, or if there is nothing to say.
pub fn turn(
    catalog: &Catalog,
    transcript: &Transcript,
    ledger: &Ledger,
    id: TurnId,
) -> Vec<String> {
    let conversation = &transcript.conversation;

    let mut facts = Vec::new();
    if let Some(response) = final_response(conversation, id) {
        let tally = ledger.turn(conversation, id);

        if let Some(model) = response.model() {
            facts.push(catalog.short(model).to_owned());
        }
        if let Some(duration) = shown_duration(conversation, id) {
            facts.push(figures::duration(duration));
        }
        facts.push(tally.headline());

        if response.is_replayed() {
            facts.push("replayed".into());
        }
        if response.provenance() == Provenance::Inherited {
            facts.push("inherited".into());
        }
        if left_advisor_unused(conversation, response, &tally) {
            facts.push("advisor offered, not used".into());
        }
        if let Some(dropped) = newly_dropped_thinking(transcript, id, response) {
            let blocks = figures::count(dropped, "earlier thinking block");
            facts.push(format!("{blocks} dropped"));
        }
    }

    let siblings = conversation.siblings(id);
    if siblings.len() > 1
        && let Some(position) = siblings.iter().position(|&sibling| sibling == id)
    {
        facts.push(format!("branch {} of {}", position + 1, siblings.len()));
    }
    facts
}

/// The turn's last response, unless the turn is still running.
fn final_response(conversation: &Conversation, turn: TurnId) -> Option<&Exchange> {
    let exchanges = &conversation[turn].exchanges;
    if conversation[*exchanges.last()?].is_open() {
        return None;
    }

    exchanges
        .iter()
        .map(|&exchange| &conversation[exchange])
        .rfind(|exchange| exchange.is_response())
}

fn shown_duration(conversation: &Conversation, turn: TurnId) -> Option<Duration> {
    let duration = turn_span(conversation, turn)?.duration();
    (duration >= MIN_SHOWN_DURATION).then_some(duration)
}

fn left_advisor_unused(conversation: &Conversation, response: &Exchange, tally: &Tally) -> bool {
    if response.advisor().is_none() || response.failure().is_some() || tally.advisor_calls > 0 {
        return false;
    }

    // A call that was made in an earlier turn can be answered and billed in this one.
    let was_billed = response
        .iterations()
        .iter()
        .any(|iteration| iteration.kind == IterationKind::Advisor);
    let has_advice = response
        .blocks
        .iter()
        .any(|&block| conversation[block].kind() == Kind::Result(Tool::Advisor));
    !was_billed && !has_advice
}

/// The server drops the same blocks on every later request, which is news only once.
fn newly_dropped_thinking(
    transcript: &Transcript,
    turn: TurnId,
    response: &Exchange,
) -> Option<usize> {
    let dropped = dropped_thinking(transcript, response);
    if dropped == 0 {
        return None;
    }

    let conversation = &transcript.conversation;
    let earlier = conversation.last_exchange(conversation[turn].parent, Exchange::is_response);
    let dropped_earlier = earlier.map_or(0, |earlier| dropped_thinking(transcript, earlier));
    (dropped > dropped_earlier).then_some(dropped)
}

/// How many thinking blocks the server says that it left out of a request.
fn dropped_thinking(transcript: &Transcript, exchange: &Exchange) -> usize {
    if exchange.traffic().is_none() {
        return 0;
    }

    let message = exchange.message(&transcript.store);
    let transformations = json::field(&message, "input_transformations").unwrap_or_default();
    transformations.matches("\"thinking_dropped\"").count()
}
