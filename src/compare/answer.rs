//! Reading what a run said and cost from its conversation.

use crate::analysis::comparison::{Bought, RunRecord};
use crate::catalog::Catalog;
use crate::cost::{Amount, Bill};
use crate::json;
use crate::model::{Conversation, EntryId, Kind, Marks, Tool};
use crate::present::{rows, view};
use crate::session::Session;
use crate::tools::ToolCall;

/// The conversation's journal, and what this process has spent on it.
fn bought(session: &Session) -> Bought {
    let journal = session
        .transcript
        .journal()
        .filter(|journal| journal.exists());
    let name = journal.and_then(|journal| journal.path().file_name());
    Bought {
        journal: name.map(|name| name.to_string_lossy().into_owned()),
        cost: session.ledger.own().total(),
        costliest_request: costliest_request(session.catalog(), session.conversation()),
    }
}

pub fn costliest_request(catalog: &Catalog, conversation: &Conversation) -> Amount {
    let bills = conversation
        .exchange_ids()
        .map(|id| Bill::of(catalog, conversation, id));
    let costs = bills.map(|bill| bill.total());
    costs.max_by_key(|cost| cost.usd).unwrap_or_default()
}

/// The figures and the words of a run, which has yet to be given its status and its time.
pub fn record_of(session: &Session) -> RunRecord {
    let conversation = session.conversation();
    let tally = session.ledger.own();
    let bills = conversation.exchange_ids().map(|id| session.bill(id));
    let said = Said::in_session(session);

    RunRecord {
        work: bought(session),
        advisor_cost: tally.advisor(),
        advisor_calls: tally.advisor_calls.unsigned_abs(),
        tokens: bills.map(|bill| bill.tokens()).sum(),
        answer: said.passages.join("\n\n"),
        final_answer: said.final_answer(),
        ..RunRecord::default()
    }
}

/// What the executor wrote. The history of a captured request is no part of it.
#[derive(Default)]
struct Said {
    passages: Vec<String>,
    /// The first of the last passages that no call comes between.
    final_start: usize,
    /// Calls to tools that nobody answered, each as its name and its input.
    open_calls: Vec<String>,
}

impl Said {
    fn in_session(session: &Session) -> Self {
        let conversation = session.conversation();
        let mut said = Self::default();
        let mut follows_call = false;

        let responses = conversation
            .exchanges()
            .iter()
            .filter(|exchange| exchange.sent().is_some());
        for &id in responses.flat_map(|exchange| &exchange.blocks) {
            let entry = &conversation[id];
            match entry.kind() {
                Kind::Text if !entry.is(Marks::RETRACTED) => {
                    let Some(passage) = passage_at(session, id) else {
                        continue;
                    };
                    if std::mem::take(&mut follows_call) {
                        said.final_start = said.passages.len();
                    }
                    said.passages.push(passage);
                }
                Kind::Call(Tool::Client) if entry.partner.is_none() => {
                    said.open_calls.extend(call_at(session, id));
                }
                Kind::Call(_) => follows_call = true,
                _ => {}
            }
        }
        said
    }

    /// An agent's next step is often a call, so for a captured request that is part of the answer.
    fn final_answer(&self) -> String {
        let parts = [&self.passages[self.final_start..], &self.open_calls];
        parts.concat().join("\n\n")
    }
}

/// Text that citations cut into several blocks is one passage, at the first of them.
fn passage_at(session: &Session, id: EntryId) -> Option<String> {
    let conversation = session.conversation();
    if rows::row_of(conversation, id) != id {
        return None;
    }
    let view = view::describe(conversation, &session.transcript.store, id);
    let text = view.source_text().filter(|text| !text.trim().is_empty());
    text.map(String::from)
}

fn call_at(session: &Session, id: EntryId) -> Option<String> {
    let block = session.conversation()[id].json(&session.transcript.store);
    let call = ToolCall::read(&block.ok()?);
    Some(format!("{} {}", call.tool, json::one_line(&call.input)))
}
