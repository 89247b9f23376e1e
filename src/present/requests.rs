//! A transcript's requests, one to a row.

use std::time::Duration;

use super::calls::{Call, is_call};
use super::{muted, plain, view};
use crate::analysis::cache::executor_loss;
use crate::chat::resend::request_number;
use crate::cost::{Bill, Certainty};
use crate::json;
use crate::model::{Exchange, ExchangeId, Tokens};
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::Format;

/// A narrower row leaves out the time of day.
const WIDE: usize = 96;
const MODEL_WIDTH: usize = 14;
const GAP: &str = "  ";
/// Every row in view reads its call between two frames.
const MAX_CALL_BYTES: usize = 32 << 10;
const MAX_BLOCKS_BEFORE_A_CALL: usize = 16;

/// A column of figures, with its heading and its width.
const FIGURES: [(&str, usize); 5] = [
    ("in", 6),
    ("cached", 6),
    ("out", 6),
    ("cost", 9),
    ("time", 7),
];

/// Lays out rows that line up whichever of them are in view.
pub struct RequestTable<'a> {
    session: &'a Session,
    width: usize,
    /// A log has no times, and so no column for them.
    has_times: bool,
}

impl<'a> RequestTable<'a> {
    pub fn new(session: &'a Session, width: usize) -> Self {
        let has_times = session.transcript.format != Some(Format::ClaudeCode);
        Self {
            session,
            width,
            has_times,
        }
    }

    pub fn headings(&self) -> Line {
        let start = [muted("#"), muted("at"), muted("status"), muted("model")];
        self.join(
            start,
            FIGURES.map(|(heading, _)| muted(heading)),
            Line::default(),
        )
    }

    pub fn row(&self, id: ExchangeId) -> Line {
        let exchange = &self.session.conversation()[id];
        let bill = self.session.bill(id);
        let at = exchange
            .started()
            .map(|at| figures::local_time(at, "%H:%M:%S"));
        let model = exchange
            .model()
            .map_or("?", |model| self.session.catalog().short(model));

        let start = [
            muted(request_number(id).to_string()),
            muted(at.unwrap_or_default()),
            status(exchange),
            Line::new(model, ThemeColor::Executor),
        ];
        self.join(start, figures_of(exchange, &bill), self.remarks(id))
    }

    fn join(
        &self,
        [number, at, status, model]: [Line; 4],
        cells: [Line; FIGURES.len()],
        remarks: Line,
    ) -> Line {
        let digits = self
            .session
            .conversation()
            .exchanges()
            .len()
            .max(1)
            .ilog10()
            + 1;
        let mut line = number
            .right_aligned(digits as usize)
            .and(GAP, ThemeColor::Text);
        if self.width >= WIDE {
            line.append(&at.padded(10));
        }
        line.append(&status.padded(8));
        line.append(&model.clipped(MODEL_WIDTH).padded(MODEL_WIDTH));

        let count = FIGURES.len() - usize::from(!self.has_times);
        for (cell, (_, width)) in cells.iter().zip(FIGURES).take(count) {
            line.push(" ", ThemeColor::Text);
            line.append(&Line::default().spread(cell, width));
        }
        line.then(&remarks).clipped(self.width)
    }

    /// Its consultations, whose request it is, and how it ended if that was badly, or else what it did.
    fn remarks(&self, id: ExchangeId) -> Line {
        let conversation = self.session.conversation();
        let exchange = &conversation[id];

        let mut line = Line::default();
        if let calls @ 1.. = conversation.advisor_calls(id) {
            line.push(&format!("{GAP}◆{calls}"), ThemeColor::Advisor);
        }
        if let Some(lost) = executor_loss(self.session.catalog(), conversation, id) {
            line.push(&format!("{GAP}✗ cache miss {lost}"), ThemeColor::Warning);
        }
        if let Some(kind) = kind(self.session, exchange) {
            line.push(&format!("{GAP}{kind}"), ThemeColor::Muted);
        }

        let store = &self.session.transcript.store;
        if let Some(ending) = view::outcome(exchange, store) {
            let message = exchange
                .failure()
                .map(|failure| failure.message.as_str())
                .filter(|text| !text.is_empty());
            line.push(
                &format!("{GAP}{}", message.unwrap_or(&ending.text)),
                ending.color,
            );
        } else if let Some(prompt) = conversation.prompt_of(exchange.turn)
            && conversation[exchange.turn].exchanges.first() == Some(&id)
            && let Some(gist) = conversation.gist(prompt, store)
        {
            line.push(&format!("{GAP}❯ {gist}"), ThemeColor::Prompt);
        } else if let Some(call) = self.first_call(exchange) {
            line.push(&format!("{GAP}{}", call.tool), ThemeColor::Tool);
            line.push(&format!("{GAP}{}", call.subject), ThemeColor::Muted);
        }
        line
    }

    fn first_call(&self, exchange: &Exchange) -> Option<Call> {
        let conversation = self.session.conversation();
        let mut blocks = exchange.blocks.iter().take(MAX_BLOCKS_BEFORE_A_CALL);
        let &row = blocks.find(|&&row| is_call(&conversation[row]))?;

        let entry = &conversation[row];
        if entry.size() > MAX_CALL_BYTES {
            return None;
        }
        let project = conversation.facts.project.as_deref();
        Some(Call::read(
            row,
            entry,
            &self.session.transcript.store,
            project,
        ))
    }
}

/// What sets a request apart from those of the conversation itself.
fn kind(session: &Session, exchange: &Exchange) -> Option<String> {
    let conversation = session.conversation();
    let thread = &conversation[conversation[exchange.turn].thread];
    match thread.side_purpose {
        Some(purpose) => Some(purpose.to_string()),
        None => thread.is_sub_agent.then(|| "sub-agent".to_owned()),
    }
}

/// A log has no status for a response, and one for most errors.
pub fn http_status(exchange: &Exchange) -> Option<u16> {
    let recorded = exchange.traffic().and_then(|traffic| traffic.status);
    recorded.or(exchange.failure().and_then(|failure| failure.status))
}

fn status(exchange: &Exchange) -> Line {
    let code = http_status(exchange).map(|status| status.to_string());
    if exchange.failure().is_some() {
        return Line::new(
            format!("{} ✗", code.as_deref().unwrap_or("---")),
            ThemeColor::Error,
        );
    }
    if exchange.is_open() {
        return Line::new(
            format!("{} …", code.as_deref().unwrap_or("---")),
            ThemeColor::Accent,
        );
    }
    let otherwise = if exchange.is_response() { "ok" } else { "---" };
    muted(code.as_deref().unwrap_or(otherwise))
}

fn figures_of(exchange: &Exchange, bill: &Bill) -> [Line; FIGURES.len()] {
    let time = muted(
        duration(exchange)
            .map(figures::duration)
            .unwrap_or_default(),
    );
    if bill.charges.is_empty() {
        let cost = if bill.incomplete {
            plain(price(bill))
        } else {
            Line::default()
        };
        return [
            Line::default(),
            Line::default(),
            Line::default(),
            cost,
            time,
        ];
    }

    let tokens = bill.tokens();
    let about = if bill.in_flight { "~" } else { "" };
    [
        muted(format!("{about}{}", figures::tokens(tokens.prompt()))),
        muted(cache_hits(tokens)),
        muted(format!("{about}{}", figures::tokens(tokens.output))),
        plain(price(bill)),
        time,
    ]
}

/// The share of the input that was read from the cache.
pub fn cache_hits(tokens: Tokens) -> String {
    figures::percent(tokens.cache_read as f64 / tokens.prompt().max(1) as f64)
}

/// `None` unless the traffic was recorded with its times. A log notes only when the answer came.
pub fn duration(exchange: &Exchange) -> Option<Duration> {
    exchange.sent()?;
    let duration = exchange.last_heard()?.since(exchange.started()?);
    (!duration.is_zero()).then_some(duration)
}

/// A bill's total in words that never pass an unpriced model off as free.
pub fn price(bill: &Bill) -> String {
    let lacks_a_price = bill.charges.iter().any(|charge| charge.rates.is_none());
    if lacks_a_price && bill.total().is_unknown() {
        return "unpriced".into();
    }
    bill.total().to_string()
}

/// One request as a JSON object.
pub fn to_json(session: &Session, id: ExchangeId) -> String {
    let conversation = session.conversation();
    let exchange = &conversation[id];
    let bill = session.bill(id);
    let total = bill.total();
    let ending = view::outcome(exchange, &session.transcript.store);
    let is_recorded = session.transcript.message_count(exchange).is_some();

    json::object([
        ("request", request_number(id).to_string()),
        ("at", json::encode(&exchange.started())),
        ("status", json::encode(&http_status(exchange))),
        ("model", json::encode(&exchange.model_id())),
        ("kind", json::encode(&kind(session, exchange))),
        ("tokens", json::encode(&bill.tokens())),
        ("usd", total.unrounded()),
        (
            "complete",
            (total.certainty == Certainty::Exact).to_string(),
        ),
        ("advisor_calls", conversation.advisor_calls(id).to_string()),
        (
            "seconds",
            json::encode(&duration(exchange).map(|time| time.as_secs_f64())),
        ),
        ("error", json::encode(&ending.map(|ending| ending.text))),
        ("has_body", is_recorded.to_string()),
    ])
}
