//! Why the cache was not read, and what that cost.

use counsel::analysis::cache::{self, Reason};
use counsel::catalog::Catalog;
use serde_json::{Value, json};

use super::client::{SONNET, message};
use crate::support::log::text;
use crate::support::{lines, read};

fn request(messages: &[&str]) -> Value {
    let roles = ["user", "assistant"].iter().cycle();
    let messages: Vec<_> = roles
        .zip(messages)
        .map(|(role, content)| json!({ "role": role, "content": content }))
        .collect();
    json!({ "model": SONNET, "system": "A", "messages": messages })
}

/// A captured exchange that wrote 10,000 tokens to the cache and read none.
fn writing_all(seconds: u32, body: Value) -> Value {
    let usage = json!({ "cache_creation_input_tokens": 10_000, "output_tokens": 0 });
    let mut reply = message("msg_1", text("hi"), usage);
    reply["model"] = body["model"].clone();

    json!({
        "request": { "method": "POST", "timestamp": seconds, "body": body },
        "response": { "status_code": 200, "body": reply },
    })
}

fn second_miss(seconds: u32, edit: impl Fn(&mut Value)) -> String {
    let mut body = request(&["one", "hi", "two"]);
    edit(&mut body);
    let transcript = read(&lines(&[
        writing_all(0, request(&["one"])),
        writing_all(seconds, body),
    ]));

    let catalog = Catalog::built_in();
    let conversation = &transcript.conversation;
    let misses: Vec<_> = conversation
        .exchange_ids()
        .flat_map(|id| cache::misses(&catalog, conversation, &transcript.store, id))
        .collect();

    assert_eq!(misses.len(), 2);
    assert_eq!(misses[0].reason, Reason::FirstRequest);
    format!("{}, {}", misses[1].reason, misses[1].lost)
}

#[test]
fn a_cache_miss_gets_its_cause_and_its_price() {
    assert_eq!(
        second_miss(600, |_| {}),
        "expired: 10 min idle on a 5m cache, ~$0.0230"
    );
    assert_eq!(
        second_miss(10, |body| body["system"] = "B".into()),
        "`system` changed, ~$0.0230"
    );
    assert_eq!(
        second_miss(10, |body| body["model"] = "claude-opus-4-8".into()),
        "the model changed from sonnet-5 to opus-4-8, ~$0.0575"
    );
    assert_eq!(
        second_miss(10, |_| {}),
        "unknown: the transcript shows no cause, ~$0.0230"
    );
}
