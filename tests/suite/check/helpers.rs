//! What the tests of `check` share.

use counsel::catalog::Catalog;
use counsel::check::{self, Finding};
use serde_json::{Value, json};

use crate::support::api::{self, Reply};
use crate::support::log::{Log, advice, call, consult, text};
use crate::support::{read, total};

pub fn full_findings(text: &str) -> Vec<Finding> {
    check::findings(&Catalog::built_in(), &read(text))
}

/// Each finding as its line and its kind.
pub fn findings(text: &str) -> Vec<String> {
    let mut described = Vec::new();
    for finding in full_findings(text) {
        let kind = json!(finding.problem);
        described.push(format!("{} {}", finding.line, kind.as_str().unwrap()));
    }
    described
}

#[track_caller]
pub fn assert_valid(text: &str) {
    assert_eq!(findings(text), [""; 0], "{text}");
    if let Ok(repaired) = check::repair(&Catalog::built_in(), text) {
        assert_eq!(repaired.changes, [""; 0]);
        assert_eq!(repaired.text, text);
    }
}

/// The repaired text, which must be sound, cost the same and need no second repair.
#[track_caller]
pub fn repaired(text: &str) -> String {
    let first = check::repair(&Catalog::built_in(), text).unwrap();
    assert!(!first.changes.is_empty(), "{text}");
    assert!(first.remaining.is_empty(), "{:?}", first.remaining);
    assert_eq!(total(&read(&first.text)), total(&read(text)));
    assert_valid(&first.text);
    first.text
}

#[track_caller]
pub fn assert_unfixable(text: &str) {
    let repaired = check::repair(&Catalog::built_in(), text).unwrap();
    assert_eq!(repaired.text, text);
    assert!(!repaired.remaining.is_empty());
}

/// Why the made-up API rejects a request, if it does.
pub fn rejection(body: &Value) -> Option<String> {
    match api::respond(body, "advisor-tool-2026-03-01", 0) {
        Reply::Rejection(_, why) => Some(why),
        Reply::Stream(_) => None,
    }
}

pub fn message(role: &str, blocks: impl IntoIterator<Item = Value>) -> Value {
    json!({ "role": role, "content": Vec::from_iter(blocks) })
}

/// An object with one more field.
pub fn with(mut object: Value, name: &str, value: impl Into<Value>) -> Value {
    object[name] = value.into();
    object
}

/// A sound request with some fields replaced. A null removes one.
pub fn request_with(fields: Value) -> Value {
    let mut body = api::request("One");
    let object = body.as_object_mut().unwrap();
    object.extend(fields.as_object().unwrap().clone());
    object.retain(|_, value| !value.is_null());
    body
}

/// One line of a claude-trace capture.
pub fn captured(body: &Value, betas: &str, response: Value) -> String {
    let request = json!({
        "method": "POST", "url": "https://example.test/v1/messages",
        "headers": { "anthropic-beta": betas }, "body": body,
    });
    format!("{}\n", json!({ "request": request, "response": response }))
}

pub fn custom_tool(name: &str) -> Value {
    json!({ "name": name, "input_schema": { "type": "object" } })
}

pub fn bash(id: &str) -> Value {
    call(id, "Bash", json!({}))
}

pub fn thinking(signature: &str) -> Value {
    json!({ "type": "thinking", "thinking": "So", "signature": signature })
}

pub fn breakpoint(block: Value) -> Value {
    with(block, "cache_control", json!({ "type": "ephemeral" }))
}

pub fn result_of(id: &str, blocks: impl IntoIterator<Item = Value>) -> Value {
    json!({ "type": "tool_result", "tool_use_id": id, "content": Vec::from_iter(blocks) })
}

pub fn encrypted_advice(id: &str) -> Value {
    let content = json!({ "type": "advisor_redacted_result", "encrypted_content": "foreign" });
    with(advice(id, ""), "content", content)
}

pub fn asked() -> Log {
    Log::default().prompt("Question")
}

/// A log with a record between an advisor call and its advice.
pub fn split_by(intruder: Value) -> Log {
    asked()
        .block("msg_1", consult("srvtoolu_1"))
        .add(intruder)
        .block("msg_1", advice("srvtoolu_1", "Keep this."))
        .block("msg_1", text("Answer"))
}

/// Further records for a made-up log.
pub trait MoreRecords {
    /// Claude Code's record of a request that failed.
    fn error(self, shown: &str) -> Self;
    fn compacted(self) -> Self;
}

impl MoreRecords for Log {
    fn error(self, shown: &str) -> Self {
        let message = json!({
            "id": format!("error-{}", self.records.len()), "role": "assistant", "model": "<synthetic>",
            "content": [text(shown)], "usage": { "input_tokens": 0, "output_tokens": 0 },
        });
        self.add(json!({ "type": "assistant", "isApiErrorMessage": true, "message": message }))
    }

    fn compacted(self) -> Self {
        let before = self.records.last().unwrap()["uuid"].clone();
        self.add(json!({ "type": "system", "subtype": "compact_boundary" }))
            .with("/parentUuid", Value::Null)
            .with("/logicalParentUuid", before)
            .prompt("Summary")
            .with("/isCompactSummary", true)
    }
}
