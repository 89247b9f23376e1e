//! A made-up Messages API. Words in the latest prompt choose what it does:
//!
//! | Word | Response |
//! |---|---|
//! | `#say WORDS` | Answers with these words |
//! | `#advise`, `#foreign` | Consults the advisor; the second gets advice that cannot be sent back |
//! | `#pause`, `#defer` | Leaves a consultation pending, behind `pause_turn` or behind a call to bash |
//! | `#run COMMAND`, `#use TOOL [JSON]` | Calls bash, or another client tool |
//! | `#max`, `#refuse` | Stops at `max_tokens` inside a call, or with a refusal |
//! | `#cut`, `#error` | Breaks off in the text, silently or with an error event |
//! | `#busy`, `#long` | Rejects the request as overloaded, or as too long |
//! | `#forever` | Does the same again after tool results and pauses |
//!
//! Each executor iteration is 1,000 tokens in and 100 out, and each consultation twice that. On the
//! default pair a plain turn therefore costs $0.003, and one with advice $0.021.

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::rules::{self, list, text};

pub const ADVICE: &str = "1. Close the queue first.\n2. Then wait for the workers.";
pub const ANSWER: &str = "Drain it, **then** stop:\n\n```rust\nqueue.close();\npool.join();\n```";

pub const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";

/// What the API makes of a request.
#[derive(Clone, Debug)]
pub enum Reply {
    Stream(Vec<Value>),
    Rejection(u16, String),
}

impl Reply {
    pub fn events(&self) -> &[Value] {
        match self {
            Self::Stream(events) => events,
            Self::Rejection(..) => &[],
        }
    }
}

pub fn error_body(message: &str) -> Value {
    json!({ "type": "error", "error": { "type": "invalid_request_error", "message": message } })
}

pub fn sse(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"])))
        .collect()
}

/// The events of the answer to one prompt on the default pair.
pub fn events_for(prompt: &str) -> Vec<Value> {
    respond(&request(prompt), ADVISOR_BETA, 0).events().to_vec()
}

/// A request with one prompt on the default pair.
pub fn request(prompt: &str) -> Value {
    json!({
        "model": "claude-sonnet-5",
        "max_tokens": 2000,
        "stream": true,
        "thinking": { "type": "adaptive" },
        "tools": [{ "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-4-8" }],
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": prompt }] }],
    })
}

/// `number` makes the ids of one response differ from the next one's.
pub fn respond(body: &Value, betas: &str, number: usize) -> Reply {
    let pending_call = match rules::examine(body, betas) {
        Ok(pending_call) => pending_call,
        Err(why) => return Reply::Rejection(400, why.to_string()),
    };
    let last_block = rules::blocks(body).next_back().unwrap();
    let script = Script {
        prompt: latest_prompt(body),
        is_follow_up: pending_call.is_some() || last_block["type"] == "tool_result",
    };

    if script.asks("#busy") {
        return Reply::Rejection(529, "Overloaded".into());
    }
    if script.asks("#long") && !body.to_string().contains("Summary of the conversation") {
        let why = "prompt is too long: 1000001 tokens > 1000000 maximum";
        return Reply::Rejection(400, why.into());
    }

    let mut writer = Writer::new(body, number);
    if let Some(call) = pending_call {
        writer.advise(call, None);
    }
    writer.think();
    writer.consult(&script);
    let stop_reason = writer.answer(&script);
    let mut events = writer.finish(stop_reason);

    if script.asks("#cut") || script.asks("#error") {
        events.truncate(events.len() - 4);
    }
    if script.asks("#error") {
        events.push(error_body("Overloaded"));
    }
    Reply::Stream(events)
}

fn latest_prompt(body: &Value) -> &str {
    let messages = list(&body["messages"]).iter();
    let latest = messages
        .filter(|message| message["role"] == "user")
        .flat_map(|message| list(&message["content"]))
        .rfind(|block| block["type"] == "text");
    latest.map_or("", |block| text(&block["text"]))
}

/// What the prompt asks of this response.
struct Script<'a> {
    prompt: &'a str,
    /// The prompt has had a response already.
    is_follow_up: bool,
}

impl Script<'_> {
    fn asks(&self, word: &str) -> bool {
        self.prompt.contains(word) && (!self.is_follow_up || self.prompt.contains("#forever"))
    }

    fn leaves_advice_pending(&self) -> bool {
        self.asks("#pause") || self.asks("#defer")
    }

    /// What follows each use of a word.
    fn arguments_of(&self, word: &'static str) -> impl Iterator<Item = &str> {
        self.prompt.split(word).skip(1).map(str::trim)
    }
}

fn iteration(kind: &str, scale: u32) -> Value {
    json!({ "type": kind, "input_tokens": 1000 * scale, "output_tokens": 100 * scale })
}

/// Writes the events of one response.
struct Writer<'a> {
    body: &'a Value,
    number: usize,
    events: Vec<Value>,
    iterations: Vec<Value>,
    blocks: usize,
    calls: usize,
}

impl<'a> Writer<'a> {
    fn new(body: &'a Value, number: usize) -> Self {
        let message = json!({
            "id": format!("msg_{number}"),
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "stop_reason": null,
            "usage": { "input_tokens": 1000, "output_tokens": 1 },
        });
        Self {
            body,
            number,
            events: vec![json!({ "type": "message_start", "message": message })],
            iterations: vec![iteration("message", 1)],
            blocks: 0,
            calls: 0,
        }
    }

    fn block(&mut self, opening: Value, deltas: impl IntoIterator<Item = Value>) {
        let index = self.blocks;
        self.blocks += 1;

        let start =
            json!({ "type": "content_block_start", "index": index, "content_block": opening });
        self.events.push(start);
        for delta in deltas {
            let delta = json!({ "type": "content_block_delta", "index": index, "delta": delta });
            self.events.push(delta);
        }
        let stop = json!({ "type": "content_block_stop", "index": index });
        self.events.push(stop);
    }

    fn say(&mut self, words: &str) {
        let deltas = words
            .split_inclusive(' ')
            .map(|word| json!({ "type": "text_delta", "text": word }));
        self.block(json!({ "type": "text", "text": "" }), deltas);
    }

    fn think(&mut self) {
        if !matches!(text(&self.body["thinking"]["type"]), "adaptive" | "enabled") {
            return;
        }

        let thought = "The order matters.\nA worker may still be busy.";
        let deltas = [
            json!({ "type": "thinking_delta", "thinking": thought }),
            json!({ "type": "signature_delta", "signature": rules::signature(self.body) }),
        ];
        let opening = json!({ "type": "thinking", "thinking": "", "signature": "" });
        self.block(opening, deltas);
    }

    fn has_advisor(&self) -> bool {
        rules::advisor(self.body).is_some()
    }

    fn consult(&mut self, script: &Script) {
        let is_forced = self.body.get("tool_choice").is_some();
        let is_wanted = script.asks("#advise") || script.asks("#foreign") || is_forced;
        if !self.has_advisor() || !(is_wanted || script.leaves_advice_pending()) {
            return;
        }

        self.say("Let me ask.");
        let id = format!("srvtoolu_{}", self.number);
        let call = json!({ "type": "server_tool_use", "id": id, "name": "advisor", "input": {} });
        self.block(call, []);

        if !script.leaves_advice_pending() {
            self.advise(&id, script.asks("#foreign").then_some("foreign"));
        }
    }

    /// The newer models encrypt their advice even without `ciphertext`.
    fn advise(&mut self, call: &str, ciphertext: Option<&str>) {
        let model = rules::advisor(self.body).unwrap();
        let ciphertext = ciphertext.or(model.ends_with("-5-5").then_some("ours"));
        let content = match ciphertext {
            Some(data) => json!({ "type": "advisor_redacted_result", "encrypted_content": data }),
            None => json!({ "type": "advisor_result", "text": ADVICE }),
        };

        self.events.push(json!({ "type": "ping" }));
        let result =
            json!({ "type": "advisor_tool_result", "tool_use_id": call, "content": content });
        self.block(result, []);

        let mut advice = iteration("advisor_message", 2);
        advice["model"] = model.into();
        self.iterations.extend([advice, iteration("message", 1)]);
    }

    /// Writes the last blocks, and returns the stop reason.
    fn answer(&mut self, script: &Script) -> &'static str {
        self.call_tools(script);
        if self.calls > 0 {
            return "tool_use";
        }
        if script.asks("#max") {
            self.call("bash", r#"{"command": "unfini"#);
            return "max_tokens";
        }
        if self.has_advisor() && script.leaves_advice_pending() {
            return "pause_turn";
        }

        let given = script.prompt.split_once("#say ");
        self.say(given.map_or(ANSWER, |(_, words)| words));
        if script.asks("#refuse") {
            "refusal"
        } else {
            "end_turn"
        }
    }

    fn call_tools(&mut self, script: &Script) {
        if script.asks("#use") {
            for rest in script.arguments_of("#use ") {
                let tool = rest.split_whitespace().next().unwrap();
                let given = rest[tool.len()..].trim_start();
                let mut values = serde_json::Deserializer::from_str(given).into_iter::<&RawValue>();
                match values.next() {
                    Some(Ok(input)) if given.starts_with('{') => self.call(tool, input.get()),
                    _ => self.call(tool, r#"{"city":"Oslo"}"#),
                }
            }
        }
        if script.asks("#run") {
            for command in script.arguments_of("#run ") {
                self.call("bash", &json!({ "command": command }).to_string());
            }
        }
        if script.asks("#defer") {
            self.call("bash", r#"{"command":"true"}"#);
        }
    }

    fn call(&mut self, tool: &str, input: &str) {
        let id = format!("toolu_{}_{}", self.number, self.calls);
        self.calls += 1;

        let (start, end) = input.split_at(input.floor_char_boundary(5));
        let deltas =
            [start, end].map(|part| json!({ "type": "input_json_delta", "partial_json": part }));
        let opening = json!({ "type": "tool_use", "id": id, "name": tool, "input": {} });
        self.block(opening, deltas);
    }

    fn finish(mut self, stop_reason: &str) -> Vec<Value> {
        let iterations = self.iterations.iter();
        let own = iterations
            .filter(|iteration| iteration["type"] == "message")
            .count();
        let usage = json!({
            "input_tokens": 1000 * own,
            "output_tokens": 100 * own,
            "iterations": self.iterations,
        });

        let delta = json!({ "stop_reason": stop_reason });
        self.events
            .push(json!({ "type": "message_delta", "delta": delta, "usage": usage }));
        self.events.push(json!({ "type": "message_stop" }));
        self.events
    }
}
