//! A made-up Messages API. Words in the latest prompt, such as `#advise`, choose what it does.
//!
//! Each executor iteration is 1,000 tokens in and 100 out, and each consultation twice that. On the
//! default pair a plain turn therefore costs $0.003, and one with advice $0.021.

use serde_json::{Value, json};

use super::rules::{self, list, text};

pub const ADVICE: &str = "1. Close the queue first.\n2. Then wait for the workers.";
pub const ANSWER: &str = "Drain it, **then** stop:\n\n```rust\nqueue.close();\npool.join();\n```";

#[derive(Clone, Debug)]
pub enum Reply {
    Stream(Vec<Value>),
    Rejection(u16, String),
}

impl Reply {
    pub fn events(&self) -> &[Value] {
        if let Self::Stream(events) = self {
            events
        } else {
            &[]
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
    respond(&request(prompt), "advisor-tool-2026-03-01", 0)
        .events()
        .to_vec()
}

pub fn request(prompt: &str) -> Value {
    json!({
        "model": "claude-sonnet-5", "max_tokens": 2000, "stream": true, "thinking": { "type": "adaptive" },
        "tools": [{ "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-4-8" }],
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": prompt }] }],
    })
}

struct Writer<'a> {
    body: &'a Value,
    number: usize,
    events: Vec<Value>,
    iterations: Vec<Value>,
}

/// `number` makes the ids of one response differ from the next one's.
pub fn respond(body: &Value, betas: &str, number: usize) -> Reply {
    let pending = match rules::examine(body, betas) {
        Ok(pending) => pending,
        Err(why) => return Reply::Rejection(400, why),
    };
    let messages = list(&body["messages"]);
    let said = |message: &Value| {
        list(&message["content"])
            .iter()
            .rfind(|block| block["type"] == "text")
            .cloned()
    };
    let prompt = messages
        .iter()
        .rev()
        .filter(|message| message["role"] == "user")
        .find_map(said)
        .unwrap_or_default();
    let (prompt, is_follow_up) = (
        text(&prompt["text"]),
        pending.is_some() || rules::blocks(body).next_back().unwrap()["type"] == "tool_result",
    );
    let asks = |word: &str| prompt.contains(word) && (!is_follow_up || prompt.contains("#forever"));
    if asks("#busy") {
        return Reply::Rejection(529, "Overloaded".into());
    }
    if asks("#long") && !body.to_string().contains("Summary of the conversation") {
        return Reply::Rejection(
            400,
            "prompt is too long: 1000001 tokens > 1000000 maximum".into(),
        );
    }
    let mut writer = Writer::new(body, number);
    pending
        .into_iter()
        .for_each(|call| writer.advise(call, false));
    writer.think();
    let has_advisor = rules::advisor(body).is_some();
    let (consults, pauses) = (
        asks("#advise") || asks("#foreign") || body.get("tool_choice").is_some(),
        asks("#pause") || asks("#defer"),
    );
    if has_advisor && (consults || pauses) {
        writer.say("Let me ask.");
        let call = format!("srvtoolu_{number}");
        writer.block(
            json!({ "type": "server_tool_use", "id": call, "name": "advisor", "input": {} }),
            [],
        );
        (!pauses).then(|| writer.advise(&call, asks("#foreign")));
    }
    let stop = if asks("#run") || asks("#defer") {
        let commands = prompt
            .split("#run ")
            .skip(1)
            .chain(asks("#defer").then_some("true"));
        commands.enumerate().for_each(|(index, command)| {
            writer.call(index, &json!({ "command": command.trim() }).to_string())
        });
        "tool_use"
    } else if asks("#max") {
        writer.call(0, r#"{"command": "unfini"#);
        "max_tokens"
    } else if has_advisor && pauses {
        "pause_turn"
    } else {
        writer.say(
            prompt
                .split_once("#say ")
                .map_or(ANSWER, |(_, words)| words),
        );
        if asks("#refuse") {
            "refusal"
        } else {
            "end_turn"
        }
    };
    let mut events = writer.finish(stop);
    if asks("#cut") || asks("#error") {
        events.truncate(events.len() - 4);
        events.extend(asks("#error").then(|| error_body("Overloaded")));
    }
    Reply::Stream(events)
}

fn iteration(kind: &str, scale: u32) -> Value {
    json!({ "type": kind, "input_tokens": 1000 * scale, "output_tokens": 100 * scale })
}

impl<'a> Writer<'a> {
    fn new(body: &'a Value, number: usize) -> Self {
        let message = json!({
            "id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": body["model"],
            "content": [], "stop_reason": null, "usage": { "input_tokens": 1000, "output_tokens": 1 },
        });
        let events = vec![json!({ "type": "message_start", "message": message })];
        Self {
            body,
            number,
            events,
            iterations: vec![iteration("message", 1)],
        }
    }

    fn block(&mut self, opening: Value, deltas: impl IntoIterator<Item = Value>) {
        let index = self
            .events
            .iter()
            .filter(|event| event["type"] == "content_block_stop")
            .count();
        self.events.push(
            json!({ "type": "content_block_start", "index": index, "content_block": opening }),
        );
        self.events.extend(
            deltas.into_iter().map(
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            ),
        );
        self.events
            .push(json!({ "type": "content_block_stop", "index": index }));
    }

    fn say(&mut self, words: &str) {
        let deltas = words
            .split_inclusive(' ')
            .map(|word| json!({ "type": "text_delta", "text": word }));
        self.block(json!({ "type": "text", "text": "" }), deltas);
    }

    fn think(&mut self) {
        if matches!(text(&self.body["thinking"]["type"]), "adaptive" | "enabled") {
            let deltas = [
                json!({ "type": "thinking_delta", "thinking": "The order matters.\nA worker may still be busy." }),
                json!({ "type": "signature_delta", "signature": rules::signature(self.body) }),
            ];
            self.block(
                json!({ "type": "thinking", "thinking": "", "signature": "" }),
                deltas,
            );
        }
    }

    fn call(&mut self, index: usize, input: &str) {
        let (start, end) = input.split_at(5);
        let deltas =
            [start, end].map(|part| json!({ "type": "input_json_delta", "partial_json": part }));
        self.block(
            json!({ "type": "tool_use", "id": format!("toolu_{}_{index}", self.number), "name": "bash", "input": {} }),
            deltas,
        );
    }

    fn advise(&mut self, call: &str, is_foreign: bool) {
        let model = rules::advisor(self.body).unwrap();
        let content = match is_foreign || model.ends_with("-5-5") {
            true => {
                json!({ "type": "advisor_redacted_result", "encrypted_content": if is_foreign { "foreign" } else { "ours" } })
            }
            false => json!({ "type": "advisor_result", "text": ADVICE }),
        };
        self.events.push(json!({ "type": "ping" }));
        self.block(
            json!({ "type": "advisor_tool_result", "tool_use_id": call, "content": content }),
            [],
        );
        let mut advice = iteration("advisor_message", 2);
        advice["model"] = model.into();
        self.iterations.extend([advice, iteration("message", 1)]);
    }

    fn finish(mut self, stop: &str) -> Vec<Value> {
        let own = self
            .iterations
            .iter()
            .filter(|iteration| iteration["type"] == "message")
            .count();
        let usage = json!({ "input_tokens": 1000 * own, "output_tokens": 100 * own, "iterations": self.iterations });
        self.events.push(
            json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }),
        );
        self.events.push(json!({ "type": "message_stop" }));
        self.events
    }
}
