//! Scripted replies in the API's own events, so that the demo runs through the real turn loop.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ApiRequest, Delivery};
use crate::catalog::{Advice, Catalog};

const SCRIPT: &str = include_str!("../../assets/demo.toml");

const FIRST_EVENT_PAUSE: Duration = Duration::from_millis(250);
const DELTA_PAUSE: Duration = Duration::from_millis(16);
const ADVICE_PAUSE: Duration = Duration::from_millis(1600);
const LAST_EVENT_PAUSE: Duration = Duration::from_millis(30);

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Script {
    opening_prompt: String,
    turns: Vec<ScriptedTurn>,
}

#[derive(Deserialize)]
struct ScriptedTurn {
    thinking: String,
    /// What the executor says before it consults.
    lead: String,
    advice: String,
    answer: String,
}

fn script() -> Script {
    toml::from_str(SCRIPT).expect("the built-in script is valid")
}

/// The prompt that the demo sends by itself.
pub fn opening_prompt() -> String {
    script().opening_prompt
}

/// Delivers the reply to a request at a model's pace.
pub async fn play(catalog: &Catalog, request: &ApiRequest, mut deliver: impl FnMut(Delivery)) {
    deliver(Delivery::Head {
        status: 200,
        headers: json!({ "server": "the counsel demo" }).to_string(),
    });

    let body = serde_json::from_str(&request.body).unwrap_or_default();
    for event in Reply::compose(catalog, &body) {
        tokio::time::sleep(event.pause).await;
        deliver(Delivery::Events(vec![event.data.to_string()]));
    }
}

struct PacedEvent {
    pause: Duration,
    data: Value,
}

/// One reply while it is being put together.
struct Reply<'a> {
    body: &'a Value,
    /// How many turns came before this one.
    number: usize,
    id: u32,
    events: Vec<PacedEvent>,
    blocks: u32,
}

impl Reply<'_> {
    fn compose(catalog: &Catalog, body: &Value) -> Vec<PacedEvent> {
        let mut reply = Reply {
            body,
            number: body["messages"].as_array().map_or(0, Vec::len) / 2,
            id: fastrand::u32(..),
            events: Vec::new(),
            blocks: 0,
        };
        let script = script();
        let turn = &script.turns[reply.number % script.turns.len()];

        reply.start();
        if body["thinking"]["display"] == "summarized" {
            reply.think(&turn.thinking);
        }

        let mut tools = body["tools"].as_array().into_iter().flatten();
        let advisor = tools.find(|tool| tool["name"] == "advisor");
        if let Some(advisor) = advisor {
            reply.say(&turn.lead);
            reply.consult(catalog, advisor, &turn.advice);
        }

        reply.say(&turn.answer);
        let iterations = reply.iterations(advisor, &turn.answer);
        reply.finish(iterations);
        reply.events
    }

    fn add(&mut self, pause: Duration, data: Value) {
        self.events.push(PacedEvent { pause, data });
    }

    fn start(&mut self) {
        let message = json!({
            "id": format!("msg_demo_{}", self.id),
            "type": "message",
            "role": "assistant",
            "model": self.body["model"],
            "content": [],
            "stop_reason": null,
            "usage": self.first_prompt().usage(2, &self.body["cache_control"]),
        });
        self.add(
            FIRST_EVENT_PAUSE,
            json!({ "type": "message_start", "message": message }),
        );
    }

    fn block(&mut self, pause: Duration, opening: Value, deltas: Vec<Value>) {
        let index = self.blocks;
        self.blocks += 1;

        let start =
            json!({ "type": "content_block_start", "index": index, "content_block": opening });
        self.add(pause, start);
        for delta in deltas {
            let delta = json!({ "type": "content_block_delta", "index": index, "delta": delta });
            self.add(DELTA_PAUSE, delta);
        }
        self.add(
            Duration::ZERO,
            json!({ "type": "content_block_stop", "index": index }),
        );
    }

    fn say(&mut self, text: &str) {
        let opening = json!({ "type": "text", "text": "" });
        self.block(Duration::ZERO, opening, deltas("text", text));
    }

    fn think(&mut self, thinking: &str) {
        let mut deltas = deltas("thinking", thinking);
        deltas.push(json!({ "type": "signature_delta", "signature": "made-up" }));

        let opening = json!({ "type": "thinking", "thinking": "", "signature": "" });
        self.block(Duration::ZERO, opening, deltas);
    }

    fn consult(&mut self, catalog: &Catalog, advisor: &Value, advice: &str) {
        let id = format!("srvtoolu_demo_{}", self.id);
        let call = json!({ "type": "server_tool_use", "id": id, "name": "advisor", "input": {} });
        self.block(Duration::ZERO, call, Vec::new());

        let model = catalog.get(advisor["model"].as_str().unwrap_or_default());
        let content = match model.and_then(|model| model.advice) {
            Some(Advice::Encrypted) => json!({
                "type": "advisor_redacted_result",
                "encrypted_content": "bWFkZSB1cA==".repeat(40),
            }),
            _ => json!({ "type": "advisor_result", "text": advice }),
        };
        let result =
            json!({ "type": "advisor_tool_result", "tool_use_id": id, "content": content });
        self.block(ADVICE_PAUSE, result, Vec::new());
    }

    fn first_prompt(&self) -> PromptSize {
        let tokens = 1100 + 900 * self.number;
        PromptSize {
            tokens,
            seen_before: if self.number == 0 { 0 } else { tokens - 660 },
        }
    }

    fn iterations(&self, advisor: Option<&Value>, answer: &str) -> Vec<Value> {
        let first = self.first_prompt();
        let cache = &self.body["cache_control"];
        let answer_tokens = 300 + answer.len() / 3;
        let Some(advisor) = advisor else {
            return vec![first.iteration("message", answer_tokens, cache)];
        };

        let for_advisor = PromptSize {
            tokens: first.tokens + 1400,
            seen_before: if self.number == 0 {
                0
            } else {
                first.tokens + 500
            },
        };
        let mut advice = for_advisor.iteration("advisor_message", 1620, &advisor["caching"]);
        advice["model"] = advisor["model"].clone();

        let with_advice = PromptSize {
            tokens: first.tokens + 240,
            seen_before: first.tokens - UNCACHED_TOKENS,
        };
        vec![
            first.iteration("message", 135, cache),
            advice,
            with_advice.iteration("message", answer_tokens, cache),
        ]
    }

    fn finish(&mut self, iterations: Vec<Value>) {
        const COUNTS: [&str; 4] = [
            "input_tokens",
            "output_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
        ];

        let mut usage = json!({});
        for count in COUNTS {
            let own = iterations
                .iter()
                .filter(|iteration| iteration["type"] == "message");
            let sum: u64 = own.filter_map(|iteration| iteration[count].as_u64()).sum();
            usage[count] = sum.into();
        }
        usage["iterations"] = iterations.into();

        let delta = json!({ "stop_reason": "end_turn" });
        let event = json!({ "type": "message_delta", "delta": delta, "usage": usage });
        self.add(LAST_EVENT_PAUSE, event);
        self.add(Duration::ZERO, json!({ "type": "message_stop" }));
    }
}

/// The deltas of a block of this kind, a few words to each.
fn deltas(kind: &str, text: &str) -> Vec<Value> {
    let words: Vec<_> = text.split_inclusive(' ').collect();
    words
        .chunks(3)
        .map(|words| json!({ "type": format!("{kind}_delta"), kind: words.concat() }))
        .collect()
}

/// The tokens after a prompt's last cache breakpoint.
const UNCACHED_TOKENS: usize = 4;

/// The made-up size of one iteration's prompt.
struct PromptSize {
    tokens: usize,
    /// How many of them an earlier prompt had too.
    seen_before: usize,
}

impl PromptSize {
    fn usage(&self, output: usize, cache_control: &Value) -> Value {
        let mut read = 0;
        let mut written = 0;
        if !cache_control.is_null() {
            read = self.seen_before;
            written = self.tokens - self.seen_before - UNCACHED_TOKENS;
        }
        let for_an_hour = if cache_control["ttl"] == "1h" {
            written
        } else {
            0
        };

        json!({
            "input_tokens": self.tokens - read - written,
            "output_tokens": output,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": written - for_an_hour,
                "ephemeral_1h_input_tokens": for_an_hour,
            },
        })
    }

    fn iteration(&self, kind: &str, output: usize, cache_control: &Value) -> Value {
        let mut iteration = self.usage(output, cache_control);
        if let Value::Object(fields) = &mut iteration {
            fields.shift_insert(0, "type".to_owned(), kind.into());
        }
        iteration
    }
}
