//! Scripted replies in the API's own events, so that the demo runs through the real turn loop.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Delivery, Request};
use crate::catalog::{Advice, Catalog};

const SCRIPT: &str = include_str!("../../assets/demo.toml");

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Script {
    opening_prompt: String,
    turns: Vec<Turn>,
}

#[derive(Deserialize)]
struct Turn {
    thinking: String,
    lead: String,
    advice: String,
    answer: String,
}

fn script() -> Script {
    toml::from_str(SCRIPT).expect("the built-in script is valid")
}

pub fn opening_prompt() -> String {
    script().opening_prompt
}

/// Each event with the pause before it.
#[derive(Default)]
struct Playlist {
    events: Vec<(Duration, Value)>,
    blocks: u32,
}

impl Playlist {
    fn add(&mut self, pause_ms: u64, event: Value) {
        self.events.push((Duration::from_millis(pause_ms), event));
    }

    fn block(&mut self, pause_ms: u64, opening: Value, deltas: impl IntoIterator<Item = Value>) {
        let index = self.blocks;
        self.blocks += 1;
        self.add(
            pause_ms,
            json!({ "type": "content_block_start", "index": index, "content_block": opening }),
        );
        for delta in deltas {
            self.add(
                16,
                json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            );
        }
        self.add(0, json!({ "type": "content_block_stop", "index": index }));
    }

    fn say(&mut self, text: &str) {
        self.block(
            0,
            json!({ "type": "text", "text": "" }),
            pieces(text).map(|text| json!({ "type": "text_delta", "text": text })),
        );
    }
}

fn pieces(text: &str) -> impl Iterator<Item = String> + use<> {
    let words: Vec<_> = text.split_inclusive(' ').collect();
    words
        .chunks(3)
        .map(<[&str]>::concat)
        .collect::<Vec<_>>()
        .into_iter()
}

/// An iteration whose prompt extends an earlier one of `earlier` tokens.
fn iteration(kind: &str, prompt: usize, earlier: usize, output: usize, cache: &Value) -> Value {
    let (read, written) = if cache.is_null() {
        (0, 0)
    } else {
        (earlier, prompt - earlier - 4)
    };
    let hour = if cache["ttl"] == "1h" { written } else { 0 };
    json!({
        "type": kind,
        "input_tokens": prompt - read - written,
        "output_tokens": output,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "cache_creation": { "ephemeral_5m_input_tokens": written - hour, "ephemeral_1h_input_tokens": hour },
    })
}

fn compose(catalog: &Catalog, body: &Value) -> Playlist {
    let (script, mut playlist) = (script(), Playlist::default());
    let number = body["messages"]
        .as_array()
        .map_or(0, |messages| messages.len() / 2);
    let turn = &script.turns[number % script.turns.len()];
    let (id, cache) = (fastrand::u32(..), &body["cache_control"]);
    let prompt = 1100 + 900 * number;
    let earlier = if number == 0 { 0 } else { prompt - 660 };
    let mut iterations = vec![iteration("message", prompt, earlier, 135, cache)];
    let mut usage = iteration("message", prompt, earlier, 2, cache);
    usage
        .as_object_mut()
        .map(|usage| usage.shift_remove("type"));
    let message = json!({ "id": format!("msg_demo_{id}"), "type": "message", "role": "assistant", "model": body["model"], "content": [], "stop_reason": null, "usage": usage });
    playlist.add(250, json!({ "type": "message_start", "message": message }));
    if body["thinking"]["display"] == "summarized" {
        let deltas = pieces(&turn.thinking)
            .map(|text| json!({ "type": "thinking_delta", "thinking": text }));
        let signature = json!({ "type": "signature_delta", "signature": "made-up" });
        playlist.block(
            0,
            json!({ "type": "thinking", "thinking": "", "signature": "" }),
            deltas.chain([signature]),
        );
    }
    let answer_tokens = 300 + turn.answer.len() / 3;
    let tool = &body["tools"][0];
    if let Some(advisor) = tool["model"].as_str() {
        let call = format!("srvtoolu_demo_{id}");
        let content = match catalog.get(advisor).and_then(|model| model.advice) {
            Some(Advice::Encrypted) => {
                json!({ "type": "advisor_redacted_result", "encrypted_content": "bWFkZSB1cA==".repeat(40) })
            }
            _ => json!({ "type": "advisor_result", "text": turn.advice }),
        };
        playlist.say(&turn.lead);
        playlist.block(
            0,
            json!({ "type": "server_tool_use", "id": call, "name": "advisor", "input": {} }),
            [],
        );
        playlist.block(
            1600,
            json!({ "type": "advisor_tool_result", "tool_use_id": call, "content": content }),
            [],
        );
        let mut advice = iteration(
            "advisor_message",
            prompt + 1400,
            if number == 0 { 0 } else { prompt + 500 },
            1620,
            &tool["caching"],
        );
        advice["model"] = advisor.into();
        iterations.extend([
            advice,
            iteration("message", prompt + 240, prompt - 4, answer_tokens, cache),
        ]);
    } else {
        iterations[0]["output_tokens"] = answer_tokens.into();
    }
    playlist.say(&turn.answer);
    let mut usage = json!({});
    for count in [
        "input_tokens",
        "output_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ] {
        usage[count] = iterations
            .iter()
            .filter(|pass| pass["type"] == "message")
            .filter_map(|pass| pass[count].as_u64())
            .sum::<u64>()
            .into();
    }
    usage["iterations"] = iterations.into();
    playlist.add(
        30,
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": usage }),
    );
    playlist.add(0, json!({ "type": "message_stop" }));
    playlist
}

/// The reply to a request: each delivery with the pause before it.
pub fn reply(
    catalog: &Catalog,
    request: &Request,
) -> impl Iterator<Item = (Duration, Delivery)> + use<> {
    let playlist = compose(
        catalog,
        &serde_json::from_str(&request.body).unwrap_or_default(),
    );
    let head = Delivery::Head {
        status: 200,
        headers: json!({ "server": "the counsel demo" }).to_string(),
    };
    let events = playlist
        .events
        .into_iter()
        .map(|(pause, event)| (pause, Delivery::Events(vec![event.to_string()])));
    std::iter::once((Duration::ZERO, head)).chain(events)
}
