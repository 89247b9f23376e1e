//! Made-up records of Claude Code, and a way to price them through every interface at once.

use std::path::Path;

use counsel::catalog::Catalog;
use counsel::cost::{Books, Certainty, Ledger, Tally};
use counsel::export::Format;
use counsel::transcript::{Loader, Transcript};
use serde_json::{Value, json};

use crate::support::program::Home;
use crate::support::{assert_has, export};

pub const SONNET: &str = "claude-sonnet-5";
/// The moment at which the made-up logs begin, in milliseconds.
pub const LOG_START: i64 = 1_772_406_000_000;

pub fn usage(input: u64, output: u64) -> Value {
    json!({ "input_tokens": input, "output_tokens": output })
}

/// An item of `usage.iterations`.
pub fn iteration(kind: &str, model: Option<&str>, input: u32, output: u32) -> Value {
    json!({ "type": kind, "model": model, "input_tokens": input, "output_tokens": output })
}

pub fn message(id: &str, content: Value, usage: Value) -> Value {
    json!({
        "id": id, "type": "message", "role": "assistant", "model": SONNET,
        "content": [content], "stop_reason": "end_turn", "usage": usage,
    })
}

pub fn model_usage(input: u64, output: u64) -> Value {
    json!({ SONNET: { "inputTokens": input, "outputTokens": output } })
}

pub fn cost_state(model_usage: Value) -> Value {
    json!({ "type": "cost-state", "startTime": LOG_START, "modelUsage": model_usage })
}

/// Writes a made-up run of `claude -p --output-format stream-json`.
#[derive(Clone)]
pub struct Stream {
    session: String,
    pub lines: Vec<Value>,
}

impl Stream {
    pub fn new(session: &str) -> Self {
        Self {
            session: session.into(),
            lines: Vec::new(),
        }
        .add(json!({ "type": "system", "subtype": "init" }))
    }

    pub fn add(mut self, mut line: Value) -> Self {
        line["session_id"] = self.session.as_str().into();
        if line.get("uuid").is_none() {
            line["uuid"] = format!(
                "{}-{}-{:x}",
                self.session,
                self.lines.len(),
                line.to_string().len()
            )
            .into();
        }
        self.lines.push(line);
        self
    }

    /// Changes a field of the last line.
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.lines.last_mut().unwrap()[name] = value.into();
        self
    }

    pub fn under_id(mut self, session: &str) -> Self {
        self.session = session.into();
        self
    }

    pub fn prompt(self, words: &str) -> Self {
        self.add(json!({ "type": "user", "message": { "role": "user", "content": words } }))
    }

    /// As in a real stream, it has only the usage from the start of the response.
    pub fn answer(self, id: &str, words: &str, input: u64) -> Self {
        let mut message = message(
            id,
            json!({ "type": "text", "text": words }),
            usage(input, 1),
        );
        message["stop_reason"] = Value::Null;
        self.add(json!({ "type": "assistant", "message": message }))
    }

    pub fn result(self, model_usage: Value) -> Self {
        self.add(json!({ "type": "result", "stop_reason": "end_turn", "modelUsage": model_usage }))
    }

    pub fn text(&self) -> String {
        crate::support::lines(&self.lines)
    }
}

pub fn report(home: &Home, arguments: &[&str]) -> Value {
    let arguments = [&["cost", "--json"], arguments].concat();
    home.run(&arguments).with_status(0).json()
}

/// What `counsel cost` says: every digit, after `≥` unless it is exact. The CSV must agree.
pub fn cost(home: &Home, arguments: &[&str]) -> String {
    let report = report(home, arguments);
    let is_complete = report["complete"] == true;

    for grouping in ["day", "model", "conversation"] {
        let csv = home
            .run(&[&["cost", "--csv", "--by", grouping], arguments].concat())
            .out;
        assert_eq!(!csv.contains(",false"), is_complete, "{csv}");
    }

    let usd: rust_decimal::Decimal = serde_json::from_value(report["usd"].clone()).unwrap();
    format!("{}{usd}", if is_complete { "" } else { "≥" })
}

fn digits(tally: &Tally) -> String {
    let total = tally.total();
    let sign = if total.certainty == Certainty::Exact {
        ""
    } else {
        "≥"
    };
    format!("{sign}{}", total.unrounded())
}

/// The total of one transcript, on which `cost`, the screen, the picker and the exports must agree.
pub fn agreed_total(home: &Home, path: impl AsRef<Path>) -> String {
    let path = home.path("").join(path);
    let catalog = Catalog::built_in();
    let by_command = cost(home, &[path.to_str().unwrap()]);

    let whole = Transcript::load(&path).unwrap();
    let ledger = Ledger::of(&catalog, &whole.conversation);
    assert_eq!(
        digits(ledger.total()),
        by_command,
        "the sidebar of {path:?}"
    );
    assert_eq!(
        ledger.total(),
        &Books::of(&catalog, &whole.conversation).total(),
        "the cost view of {path:?}"
    );

    let quick = Transcript::load_costs(&path).unwrap();
    assert_eq!(
        digits(Ledger::of(&catalog, &quick.conversation).total()),
        by_command,
        "the picker's row for {path:?}"
    );
    assert_eq!(
        digits(&event_by_event(&catalog, &path)),
        by_command,
        "following {path:?}"
    );

    for format in [Format::Markdown, Format::Html, Format::Outline] {
        assert_has(
            &export(&whole, format),
            &format!("Cost {}", ledger.total().headline()),
        );
    }
    by_command
}

/// As the tap and a replay see a conversation: the ledger catches up after every event.
fn event_by_event(catalog: &Catalog, path: &Path) -> Tally {
    let mut loader = Loader::open_whole(path).unwrap();
    let mut transcript = Transcript::over(loader.store.clone());
    let mut ledger = Ledger::default();

    while let Some(events) = loader.step().unwrap() {
        for event in events {
            transcript.apply(&[event]);
            ledger.catch_up(catalog, &transcript.conversation);
        }
    }
    *ledger.total()
}

/// The total of a transcript that is one file.
pub fn total_of(text: &str) -> String {
    let home = Home::new();
    home.write("only.jsonl", text);
    agreed_total(&home, "only.jsonl")
}
