//! One made-up response with advice, in every format that can hold one. It costs $0.021.

use serde_json::{Value, json};

use crate::support::log::Log;
use crate::support::program::KEY;
use crate::support::{api, lines, read, responses};

const PROMPT: &str = "#advise";

/// Each format's name and its sample. Those that keep headers hold a credential.
pub fn every_format() -> Vec<(&'static str, String)> {
    let events = api::events_for(PROMPT);
    let stream = api::sse(&events);
    let message = responses(&read(&stream)).remove(0);

    let with_head = format!("HTTP/2 200\nset-cookie: {KEY}\nrequest-id: req_1\n\n{stream}");
    let batch = json!({ "custom_id": "a", "result": { "type": "succeeded", "message": message } });
    let traced = json!({ "status_code": 200, "body_raw": stream });
    let tapped: Vec<_> = events
        .iter()
        .map(|event| json!({ "data": event }))
        .collect();

    vec![
        ("SSE", stream.clone()),
        ("curl -i", with_head),
        ("events", lines(&events)),
        ("Message", format!("{message:#}")),
        ("Messages", json!([message]).to_string()),
        ("batch", lines(&[batch])),
        ("Claude Code", claude_code_log(&message)),
        ("stream-json", stream_json(&events)),
        ("HAR", har(&stream)),
        ("cassette", cassette(&stream)),
        ("claude-trace", proxy_line(traced)),
        (
            "claude-tap",
            proxy_line(json!({ "status": 200, "sse_events": tapped })),
        ),
    ]
}

fn claude_code_log(message: &Value) -> String {
    let mut log = Log::default().prompt(PROMPT);

    for block in message["content"].as_array().unwrap() {
        let mut with_one_block = message.clone();
        with_one_block["content"] = json!([block]);
        log = log.add(json!({ "type": "assistant", "message": with_one_block }));
    }
    log.text()
}

fn stream_json(events: &[Value]) -> String {
    let wrapped: Vec<_> = events
        .iter()
        .map(|event| json!({ "type": "stream_event", "session_id": "s", "event": event }))
        .collect();
    lines(&wrapped)
}

fn har(stream: &str) -> String {
    let entry = json!({
        "startedDateTime": "2026-03-01T10:00:00Z",
        "request": {
            "method": "POST",
            "url": format!("https://example.test/v1/messages?key={KEY}"),
            "headers": [{ "name": "X-Api-Key", "value": KEY }],
            "postData": { "text": api::request(PROMPT).to_string() },
        },
        "response": {
            "status": 200,
            "headers": [{ "name": "Set-Cookie", "value": KEY }],
            "content": { "text": stream },
        },
    });
    format!("{:#}", json!({ "log": { "entries": [entry] } }))
}

/// A JSON string is a YAML string too.
fn cassette(stream: &str) -> String {
    let request = json!(api::request(PROMPT).to_string());
    let response = json!(stream);

    format!(
        "interactions:
- request:
    method: POST
    uri: https://example.test/v1/messages
    headers:
      x-api-key:
      - {KEY}
    body: {request}
  response:
    status:
      code: 200
    body:
      string: {response}
version: 1
"
    )
}

fn proxy_line(response: Value) -> String {
    let request = json!({
        "method": "POST",
        "headers": { "authorization": format!("Bearer {KEY}") },
        "body": api::request(PROMPT),
    });
    lines(&[json!({ "request": request, "response": response })])
}
