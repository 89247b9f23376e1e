//! Why the API would reject a conversation, and a mended copy of it.

mod finding;
mod log;
mod log_repair;
mod request;
mod settings;

pub use finding::{Finding, Problem};

use crate::catalog::Catalog;
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, Kind, Marks, Notice, json};
use crate::transcript::{Format, Loader, ReadError, Transcript};
use log_repair::Repair;
use request::Request;

pub fn findings(catalog: &Catalog, transcript: &Transcript) -> Vec<Finding> {
    let conversation = &transcript.conversation;
    let mut findings = Vec::new();
    if matches!(
        transcript.format,
        Some(Format::ClaudeCode | Format::StreamJson)
    ) {
        let bodies = transcript.store.sequential();
        findings.extend(
            conversation
                .thread_ids()
                .flat_map(|thread| log::findings(conversation, &bodies, thread)),
        );
    }
    findings.extend(
        conversation
            .exchange_ids()
            .flat_map(|id| of_request(catalog, transcript, id)),
    );
    findings.extend(lone_surrogates(conversation));
    findings.sort_by_key(|finding| finding.line);
    findings
}

fn lone_surrogates(conversation: &Conversation) -> impl Iterator<Item = Finding> {
    let entries = (0..)
        .map(EntryId)
        .zip(conversation.entries())
        .filter(|(_, entry)| entry.is(Marks::LONE_SURROGATE));
    entries.map(|(id, entry)| Finding {
        line: entry.line,
        entry: Some(id),
        ..Finding::lone_surrogate()
    })
}

/// The findings on one request, if it earned a 400 or its fate is not known. An accepted one has none.
pub fn of_request(catalog: &Catalog, transcript: &Transcript, id: ExchangeId) -> Vec<Finding> {
    let (conversation, exchange) = (&transcript.conversation, &transcript.conversation[id]);
    let rejection = exchange
        .failure()
        .filter(|failure| failure.status == Some(400));
    let is_unanswered = !exchange.is_response()
        && exchange
            .traffic
            .as_ref()
            .is_some_and(|traffic| traffic.status.is_none());
    if !rejection.map_or(is_unanswered && !exchange.is_open(), |failure| {
        !failure.retried
    }) {
        return Vec::new();
    }
    let body = conversation
        .whole_request(exchange)
        .and_then(|request| request.to_json(&transcript.store.sequential()).ok())
        .unwrap_or_default();
    let Some(request) = Request::parse(&body) else {
        return Vec::new();
    };
    let headers = exchange
        .sent()
        .and_then(|sent| sent.headers.as_ref()?.json(&transcript.store).ok())
        .filter(|headers| headers != "{}");
    let betas = headers
        .as_ref()
        .map(|headers| json::text_field(headers, "anthropic-beta").unwrap_or_default());
    let mut found = request.findings(catalog, betas.as_deref());
    if let Some(failure) = rejection.filter(|_| found.is_empty() && is_last_word(conversation, id))
    {
        found.push((None, explain_rejection(&failure.message)));
    }
    let blocks = blocks_as_sent(conversation, exchange);
    let place = |(block, finding): (Option<usize>, Finding)| {
        // What is shown lines up with what was sent only where the thread holds no response of its own.
        let entry = block.and_then(|block| blocks.get(block).copied());
        let line = entry.map_or(exchange.line, |entry| conversation[entry].line);
        let last = conversation[exchange.turn].entries.last().copied();
        Finding {
            line,
            entry: entry.or(exchange.outcome).or(last),
            ..finding
        }
    };
    found.into_iter().map(place).collect()
}

fn blocks_as_sent(conversation: &Conversation, exchange: &Exchange) -> Vec<EntryId> {
    let blocks = conversation
        .branch_entries(Some(exchange.turn))
        .filter(|&id| !matches!(conversation[id].kind(), Kind::Notice(_)));
    blocks
        .take_while(|&id| conversation[id].exchange.is_none())
        .collect()
}

/// Whether the conversation is still stuck on this request.
fn is_last_word(conversation: &Conversation, id: ExchangeId) -> bool {
    let turn = &conversation[conversation[id].turn];
    let was_withdrawn = turn
        .entries
        .iter()
        .any(|&entry| conversation[entry].kind() == Kind::Notice(Notice::Withdrawn));
    conversation[turn.thread].head == Some(conversation[id].turn)
        && turn.exchanges.last() == Some(&id)
        && !was_withdrawn
}

fn explain_rejection(message: &str) -> Finding {
    let (cause, remedy) = match () {
        () if message.contains("could not be processed") => return Finding::unreadable_advice(),
        () if message.contains("bound to a different conversation") => (
            "the tools, the system prompt or an earlier message changed after thinking was signed",
            "set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\", with the beta thinking-binding-controls-2026-08-01",
        ),
        () if message.contains("prompt is too long") => (
            "the history does not fit the context window",
            "summarise or drop the older turns",
        ),
        () => (
            "the API rejected a request that breaks no rule that can be checked here",
            "follow the API's message",
        ),
    };
    Finding::new(Problem::Rejected, cause, message, remedy)
}

pub struct Repaired {
    pub text: String,
    pub changes: Vec<String>,
    /// What no edit can mend.
    pub remaining: Vec<Finding>,
}

#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(
        "only a Claude Code log or a request body can be repaired; `counsel export --format messages` gives a valid history from any transcript"
    )]
    Unsupported,
}

pub fn repair(catalog: &Catalog, original: &str) -> Result<Repaired, RepairError> {
    let transcript = read(original)?;
    let halves = lone_surrogates(&transcript.conversation);
    let mut changes: Vec<_> = halves
        .map(|finding| {
            format!(
                "line {}: replaced half of a surrogate pair with U+FFFD",
                finding.line
            )
        })
        .collect();
    let mut text = json::fix_surrogates(original).into_owned();
    match transcript.format {
        Some(Format::ClaudeCode) => text = repair_log(catalog, transcript, text, &mut changes)?,
        Some(Format::Bodies)
            if transcript
                .conversation
                .exchanges()
                .iter()
                .all(|exchange| exchange.sent().is_some()) =>
        {
            let (mended, done) = Request::parse(&text)
                .ok_or(RepairError::Unsupported)?
                .repaired(catalog);
            changes.extend(done.into_iter().map(|finding| {
                format!(
                    "{}: {}, so {}",
                    finding.path.unwrap_or_default(),
                    finding.cause,
                    finding.remedy
                )
            }));
            text = mended;
        }
        _ => return Err(RepairError::Unsupported),
    }
    Ok(Repaired {
        remaining: findings(catalog, &read(&text)?),
        text,
        changes,
    })
}

fn read(text: &str) -> Result<Transcript, ReadError> {
    Transcript::read_all(&mut Loader::of_text(text.to_owned())?)
}

/// One repair can uncover another, such as a result whose call was removed. Rounds that lead nowhere are undone.
fn repair_log(
    catalog: &Catalog,
    mut transcript: Transcript,
    mut text: String,
    changes: &mut Vec<String>,
) -> Result<String, ReadError> {
    const MOST_ROUNDS: usize = 8;
    let (mut fewest, mut best, mut kept_changes) = (usize::MAX, String::new(), 0);
    for _ in 0..MOST_ROUNDS {
        let mut found = findings(catalog, &transcript);
        found.retain(|finding| finding.problem != Problem::LoneSurrogate);
        if found.len() < fewest {
            (fewest, best, kept_changes) = (found.len(), text.clone(), changes.len());
        }
        let mut repair = Repair::new(&text, &transcript.conversation, &transcript.store);
        found
            .iter()
            .for_each(|finding| repair.mend(finding).unwrap_or_default());
        if repair.changes.is_empty() {
            break;
        }
        let mended = repair.finish();
        changes.append(&mut repair.changes);
        (transcript, text) = (read(&mended)?, mended);
    }
    changes.truncate(kept_changes);
    Ok(best)
}
