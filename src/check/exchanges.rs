//! Checking the requests that a transcript holds, and the errors that it holds for them.

use super::Finding;
use super::rejection::Rejection;
use super::request::{self, Checked};
use crate::catalog::Catalog;
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, Kind};
use crate::transcript::{Format, Transcript};

/// What came after a request in its thread.
#[derive(Clone, Default)]
struct Afterwards {
    has_response: bool,
    /// The message of the next rejection, unless a response comes first.
    next_rejection: Option<String>,
    has_rejection: bool,
}

impl Afterwards {
    /// Takes in one more exchange, going backwards.
    fn precede_with(&mut self, exchange: &Exchange) {
        if let Some(rejection) = rejection_of(exchange) {
            self.next_rejection = Some(rejection.message);
            self.has_rejection = true;
        } else if exchange.is_response() {
            self.next_rejection = None;
            self.has_response = true;
        }
    }

    /// Whether a rejection just before this is where the thread ends.
    fn is_nothing(&self) -> bool {
        !self.has_response && !self.has_rejection
    }
}

/// The findings on all of a transcript's requests.
pub fn findings(catalog: &Catalog, transcript: &Transcript) -> Vec<Finding> {
    let conversation = &transcript.conversation;
    let mut by_thread = vec![Afterwards::default(); conversation.thread_ids().len()];
    let mut backwards = Vec::new();

    for id in conversation.exchange_ids().rev() {
        let exchange = &conversation[id];
        let afterwards = &mut by_thread[conversation[exchange.turn].thread.index()];
        let found = of_exchange(catalog, transcript, exchange, afterwards);
        backwards.extend(found.into_iter().rev());

        // Loose bodies, such as a batch's results, do not follow from each other.
        if transcript.format != Some(Format::Bodies) {
            afterwards.precede_with(exchange);
        }
    }
    backwards.reverse();
    backwards
}

/// The findings on one request, if it caused a 400 or its fate is not known. An accepted one has none.
pub fn of_request(catalog: &Catalog, transcript: &Transcript, id: ExchangeId) -> Vec<Finding> {
    let conversation = &transcript.conversation;
    let thread = conversation[conversation[id].turn].thread;

    let mut afterwards = Afterwards::default();
    for later in conversation.exchanges()[id.index() + 1..].iter().rev() {
        if conversation[later.turn].thread == thread {
            afterwards.precede_with(later);
        }
    }
    of_exchange(catalog, transcript, &conversation[id], &afterwards)
}

fn of_exchange(
    catalog: &Catalog,
    transcript: &Transcript,
    exchange: &Exchange,
    afterwards: &Afterwards,
) -> Vec<Finding> {
    let rejection = rejection_of(exchange);
    let is_due = match &rejection {
        Some(rejection) => {
            afterwards.is_nothing() || still_matters(exchange, rejection, afterwards)
        }
        None => is_unanswered(exchange),
    };
    if !is_due {
        return Vec::new();
    }

    let mut checked = check_body(catalog, transcript, exchange, rejection.as_ref());
    if let Some(rejection) = rejection
        && afterwards.is_nothing()
        && !checked.iter().any(|checked| checked.explains_rejection)
    {
        checked.push(Checked {
            finding: rejection.finding(),
            block: None,
            explains_rejection: true,
        });
    }
    place(&transcript.conversation, exchange, checked)
}

fn rejection_of(exchange: &Exchange) -> Option<Rejection> {
    Rejection::of_failure(exchange.failure()?)
}

/// A request that counsel put right by itself is of no interest, nor is each repeat of one error.
fn still_matters(exchange: &Exchange, rejection: &Rejection, afterwards: &Afterwards) -> bool {
    let was_retried = exchange.failure().is_some_and(|failure| failure.retried);
    !was_retried && afterwards.next_rejection.as_ref() != Some(&rejection.message)
}

/// A request body on its own, or one whose response was never recorded.
fn is_unanswered(exchange: &Exchange) -> bool {
    let has_no_status = exchange
        .traffic()
        .is_some_and(|traffic| traffic.status.is_none());
    has_no_status && !exchange.is_response() && !exchange.is_open()
}

fn check_body(
    catalog: &Catalog,
    transcript: &Transcript,
    exchange: &Exchange,
    rejection: Option<&Rejection>,
) -> Vec<Checked> {
    let Ok(Some(body)) = transcript.request_body(exchange) else {
        return Vec::new();
    };

    let headers = transcript.request_headers(exchange).ok().flatten();
    request::check(
        catalog,
        &body,
        headers.as_deref().unwrap_or("{}"),
        rejection,
    )
}

/// Gives each finding its line, and the entry at which to show it.
fn place(conversation: &Conversation, exchange: &Exchange, checked: Vec<Checked>) -> Vec<Finding> {
    if checked.is_empty() {
        return Vec::new();
    }

    let blocks = blocks_as_sent(conversation, exchange);
    let last_of_turn = conversation[exchange.turn].entries.last().copied();
    let mut findings = Vec::new();
    for Checked { finding, block, .. } in checked {
        findings.push(match block.and_then(|block| blocks.get(block)) {
            Some(&entry) => finding.at_entry(conversation, entry),
            None => Finding {
                line: exchange.line,
                entry: exchange.outcome().or(last_of_turn),
                ..finding
            },
        });
    }
    findings
}

/// What is shown lines up with what was sent only until the thread has a response of its own.
fn blocks_as_sent(conversation: &Conversation, exchange: &Exchange) -> Vec<EntryId> {
    conversation
        .branch_entries(Some(exchange.turn))
        .filter(|&id| !matches!(conversation[id].kind(), Kind::Notice(_)))
        .take_while(|&id| conversation[id].exchange.is_none())
        .collect()
}
