//! What came of one sending of a request: its answer and its bill.

use std::time::Duration;

use crate::catalog::Catalog;
use crate::chat::resend::{CapturedRequest, Source};
use crate::config::Setting;
use crate::cost::{Amount, Bill, Certainty};
use crate::json;
use crate::model::{Exchange, ExchangeId, Kind, Tokens, Tool};
use crate::present::view::{self, Look, View};
use crate::present::{requests, rows};
use crate::session::Session;
use crate::text::{Form, Section, ThemeColor, diff};
use crate::transcript::Transcript;

/// The captured sending of a request, or the new one.
#[derive(Clone, Default)]
pub struct Attempt {
    /// As `compare` writes one: `EXECUTOR+ADVISOR@EFFORT`.
    pub setup: String,
    /// Every block of the response, in words.
    pub sections: Vec<Section>,
    /// The text of the response, without thinking, advice and calls.
    pub answer: String,
    /// The whole Message, once there is one.
    pub response: Option<String>,
    /// Why it ended badly, if it did.
    pub error: Option<String>,
    pub tokens: Tokens,
    pub executor: Amount,
    pub advisor: Amount,
    pub total: Amount,
    pub advisor_calls: usize,
    pub time: Option<Duration>,
    /// Whether any usage was reported, or may be missing.
    pub has_bill: bool,
}

/// The name of a request's setup.
pub fn setup_of(request: &CapturedRequest, catalog: &Catalog) -> String {
    let mut setup = request.shown(Setting::Model, catalog);
    if let Some(advisor) = request.advisor() {
        setup.push_str(&format!("+{}", catalog.short(&advisor.model)));
    }
    if let Some(effort) = request.settings().effort {
        setup.push_str(&format!("@{effort}"));
    }
    setup
}

impl Attempt {
    pub fn captured(source: &Source, catalog: &Catalog) -> Self {
        let setup = setup_of(&source.request, catalog);
        let mut attempt = Self::of(setup, catalog, &source.transcript, &[source.exchange]);
        if attempt.sections.is_empty() {
            attempt
                .sections
                .push(line(ThemeColor::Muted, "No response was recorded."));
        }
        attempt
    }

    /// The session has only this request, perhaps tried several times.
    pub fn resent(session: &Session, setup: &str) -> Self {
        let exchanges: Vec<_> = session.conversation().exchange_ids().collect();
        Self::of(
            setup.to_owned(),
            session.catalog(),
            &session.transcript,
            &exchanges,
        )
    }

    /// The bill is that of all the exchanges, and the answer that of the last.
    fn of(
        setup: String,
        catalog: &Catalog,
        transcript: &Transcript,
        exchanges: &[ExchangeId],
    ) -> Self {
        let conversation = &transcript.conversation;
        let bills: Vec<_> = exchanges
            .iter()
            .map(|&id| Bill::of(catalog, conversation, id))
            .collect();
        let mut attempt = Self {
            setup,
            tokens: bills.iter().map(Bill::tokens).sum(),
            executor: bills.iter().map(Bill::executor).sum(),
            advisor: bills.iter().map(Bill::advisor).sum(),
            total: bills.iter().map(Bill::total).sum(),
            advisor_calls: exchanges
                .iter()
                .map(|&id| conversation.advisor_calls(id))
                .sum(),
            has_bill: bills
                .iter()
                .any(|bill| !bill.charges.is_empty() || bill.incomplete),
            ..Self::default()
        };
        let Some(&last) = exchanges.last() else {
            return attempt;
        };

        let exchange = &conversation[last];
        attempt.time = requests::duration(exchange);
        attempt.add_blocks(transcript, exchange);
        if exchange.is_response() && !exchange.is_open() {
            attempt.response = conversation.response_json(last, &transcript.store).ok();
        }
        if let Some(ending) = view::outcome(exchange, &transcript.store) {
            attempt
                .sections
                .push(line(ending.color, format!("✗ {}", ending.text)));
            attempt.error = Some(ending.text);
        }
        attempt
    }

    fn add_blocks(&mut self, transcript: &Transcript, exchange: &Exchange) {
        let conversation = &transcript.conversation;
        let mut paragraphs = Vec::new();

        for &block in &exchange.blocks {
            // Advice that opens a response belongs to the row of a call in the request.
            let row = rows::row_of(conversation, block);
            let answers_earlier_call = conversation[row].exchange != conversation[block].exchange
                && matches!(conversation[block].kind(), Kind::Result(_));
            if !rows::is_shown_by_default(conversation, block) && !answers_earlier_call {
                continue;
            }

            let view = view::describe(conversation, &transcript.store, row);
            if view.look == Look::Answer {
                paragraphs.extend(view.source_text().map(String::from));
            }
            self.sections.extend(sections_of(view));

            // What an agent's request is answered with is mostly a call, so all of that is shown.
            if conversation[block].kind() == Kind::Call(Tool::Client)
                && let Ok(call) = conversation[block].json(&transcript.store)
                && let Some(input) = json::field(&call, "input")
                && json::fields(input).len() > 1
            {
                self.sections
                    .push(Section::code("json", diff::pretty(input)));
            }
        }
        self.answer = paragraphs.join("\n\n");
    }

    pub fn to_json(&self) -> String {
        let response = self.response.as_deref().unwrap_or("null");
        json::object([
            ("setup", json::quote(&self.setup)),
            ("answer", json::quote(&self.answer)),
            ("error", json::encode(&self.error)),
            ("usd", self.total.unrounded()),
            (
                "complete",
                (self.total.certainty == Certainty::Exact).to_string(),
            ),
            ("executor_usd", self.executor.unrounded()),
            ("advisor_usd", self.advisor.unrounded()),
            ("advisor_calls", self.advisor_calls.to_string()),
            ("tokens", json::encode(&self.tokens)),
            (
                "seconds",
                json::encode(&self.time.map(|time| time.as_secs_f64())),
            ),
            ("response", json::one_line(response).into_owned()),
        ])
    }
}

fn line(color: ThemeColor, text: impl Into<String>) -> Section {
    Section::new(Form::Plain(color), text)
}

/// Text and advice whole, and of anything else its title. A call's result is no part of the response.
fn sections_of(mut view: View) -> Vec<Section> {
    let title = format!("{}  {}", view.title, view.subject);
    match view.look {
        Look::Prompt | Look::Answer | Look::Notice(_) => {}
        Look::Advisor => view
            .sections
            .insert(0, line(ThemeColor::Advisor, "◆ advisor")),
        Look::Thinking | Look::Aside => return vec![line(ThemeColor::Muted, format!("▸ {title}"))],
        Look::Tool { .. } => return vec![line(ThemeColor::Accent, format!("● {title}"))],
    }
    view.sections
}
