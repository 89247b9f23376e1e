//! Writes made-up HTTP captures, in claude-trace's format.

use serde_json::{Value, json};

use super::{api, read, responses};

pub const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";
/// A credential of whoever made the capture.
pub const THEIR_KEY: &str = "sk-captured-9876543210fedcba";

/// A line with a request as it is spelled, and a response's body. Nothing listens at its URL.
pub fn line(request: &str, status: u16, response: &str) -> String {
    let headers = json!({
        "anthropic-beta": format!("oauth-2025-04-20,{ADVISOR_BETA}"),
        "anthropic-version": "2026-10-21",
        "x-api-key": THEIR_KEY,
        "host": "127.0.0.1:1",
    });
    let entry = json!({
        "request": { "method": "POST", "url": "http://127.0.0.1:1/v1/messages", "headers": headers, "body": request },
        "response": { "status_code": status, "body_raw": response },
    });
    format!("{entry}\n")
}

/// The made-up API's stream for a request. `number` makes its ids differ from another's.
pub fn stream(request: &Value, number: usize) -> String {
    api::sse(api::respond(request, ADVISOR_BETA, number).events())
}

/// The same response as a whole Message.
pub fn message(request: &Value, number: usize) -> Value {
    responses(&read(&stream(request, number))).remove(0)
}

/// Each request with its streamed response.
pub fn of(requests: &[Value]) -> String {
    let numbered = requests.iter().enumerate();
    numbered
        .map(|(number, request)| line(&request.to_string(), 200, &stream(request, number)))
        .collect()
}

/// The request that follows the answer to `request` with these blocks of the user's, if any.
pub fn continued(request: &Value, blocks: &[Value]) -> Value {
    let answer = message(request, 0);
    let mut next = request.clone();

    let messages = next["messages"].as_array_mut().unwrap();
    messages.push(json!({ "role": "assistant", "content": answer["content"] }));
    if !blocks.is_empty() {
        messages.push(json!({ "role": "user", "content": blocks }));
    }
    next
}
