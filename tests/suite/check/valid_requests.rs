//! Requests that look broken, and are not. Each has a twin that is.

use serde_json::{Value, json};

use super::helpers::{
    assert_valid, bash, captured, custom_tool, findings, message, repaired, request_with, with,
};
use crate::support::log::{result, text};

#[track_caller]
fn assert_twins(valid: &Value, change: Value, expected: &str) {
    assert_valid(&valid.to_string());

    let mut broken = valid.as_object().unwrap().clone();
    broken.extend(change.as_object().unwrap().clone());
    assert_eq!(findings(&json!(broken).to_string()), [expected]);
}

fn user(words: &str) -> Value {
    message("user", [text(words)])
}

fn answer() -> Value {
    message("assistant", [text("Answer")])
}

fn effort_message() -> Value {
    json!({ "role": "system", "output_config": { "effort": "low" } })
}

#[test]
fn a_system_message_that_sets_the_effort_needs_no_content_and_may_stand_anywhere() {
    let messages = [
        effort_message(),
        user("One"),
        answer(),
        with(effort_message(), "content", ""),
        with(effort_message(), "content", json!([])),
        user("Two"),
    ];
    let bare = json!({ "role": "system", "content": [], "output_config": {} });

    let body = request_with(json!({ "messages": messages }));
    assert_twins(
        &body,
        json!({ "messages": [user("One"), bare] }),
        "1 empty_message",
    );
}

#[test]
fn a_repair_keeps_such_a_message_in_its_place() {
    let with_gap = message("assistant", [text(""), text("Answer")]);
    let body =
        request_with(json!({ "messages": [user("One"), with_gap, effort_message(), user("Two")] }));

    let copy: Value = serde_json::from_str(&repaired(&body.to_string())).unwrap();
    assert_eq!(
        copy["messages"],
        json!([user("One"), answer(), effort_message(), user("Two")])
    );
}

#[test]
fn system_text_may_follow_the_user() {
    let system = message("system", [text("Be brief.")]);
    let body =
        request_with(json!({ "messages": [user("One"), system, answer(), user("Two"), system] }));
    let change = json!({ "messages": [user("One"), system, user("Two")] });
    assert_twins(&body, change, "1 misplaced_system_message");
}

#[test]
fn a_continued_thread_may_open_with_results() {
    let running = with(result("t", "Started"), "status", "running");
    let body = request_with(json!({
        "thread": { "type": "continue", "previous_message_id": "msg_1" },
        "tools": null,
        "messages": [message("user", [running])],
    }));
    let change = json!({ "thread": { "type": "create" }, "messages": [message("user", [result("t", "ok")])] });
    assert_twins(&body, change, "1 result_without_call");
}

#[test]
fn a_running_call_may_have_several_results() {
    let history = |first_status: &str| {
        json!([
            user("One"),
            message("assistant", [bash("t")]),
            message(
                "user",
                [with(result("t", "Started"), "status", first_status)]
            ),
            answer(),
            message("user", [result("t", "Done"), text("And now?")]),
        ])
    };
    let tools = [
        custom_tool("Bash"),
        json!({ "type": "wait_20261101", "name": "wait" }),
    ];

    let body = request_with(json!({ "tools": tools, "messages": history("running") }));
    assert_twins(
        &body,
        json!({ "messages": history("completed") }),
        "1 result_without_call",
    );
}

#[test]
fn a_budget_may_exceed_max_tokens_where_thinking_is_interleaved() {
    let body = request_with(json!({
        "model": "claude-sonnet-4-6",
        "tools": [custom_tool("Bash")],
        "thinking": { "type": "enabled", "budget_tokens": 9000 },
    }));
    for model in ["claude-haiku-4-5", "claude-opus-4-6"] {
        assert_twins(&body, json!({ "model": model }), "1 invalid_setting");
    }
    assert_twins(&body, json!({ "tools": [] }), "1 invalid_setting");

    assert_valid(&captured(
        &body,
        "interleaved-thinking-2025-05-14",
        Value::Null,
    ));
    assert_eq!(
        findings(&captured(&body, "", Value::Null)),
        ["1 invalid_setting"]
    );
}

#[test]
fn a_compaction_request_may_end_with_an_answer() {
    let body = request_with(
        json!({ "compaction": { "type": "summarize" }, "messages": [user("One"), answer()] }),
    );
    assert_twins(&body, json!({ "compaction": null }), "1 invalid_setting");
}

#[test]
fn max_tokens_may_be_zero_or_absent_where_nothing_is_written() {
    let prewarm = request_with(json!({ "max_tokens": 0, "stream": null }));
    let count_tokens = request_with(json!({ "max_tokens": null, "stream": null }));

    assert_twins(&prewarm, json!({ "stream": true }), "1 invalid_setting");
    assert_twins(
        &count_tokens,
        json!({ "stream": false }),
        "1 invalid_setting",
    );
}

#[test]
fn the_first_mcp_beta_has_no_toolsets() {
    let server = json!({ "type": "url", "name": "wiki", "url": "https://example.test/mcp" });
    let body = request_with(json!({ "tools": null, "mcp_servers": [server] }));

    assert_valid(&body.to_string());
    assert_valid(&captured(&body, "mcp-client-2025-04-04", Value::Null));
    let current = captured(&body, "mcp-client-2025-11-20", Value::Null);
    assert_eq!(findings(&current), ["1 invalid_tool"]);
}

#[test]
fn a_bare_list_of_messages_is_not_blamed_for_its_missing_tools() {
    let running = with(result("t", "Started"), "status", "running");
    let messages = json!([
        user("One"),
        message("assistant", [bash("t")]),
        message("user", [running])
    ]);
    assert_valid(&messages.to_string());
}
