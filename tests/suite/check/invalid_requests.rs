//! Each rule of a request: `check` finds what the made-up API rejects, and a repair is accepted.

use serde_json::{Value, json};

use super::helpers::{
    assert_unfixable, bash, breakpoint, captured, custom_tool, findings, full_findings, message,
    rejection, repaired, request_with, result_of, thinking, with,
};
use crate::support::log::{advice, call, consult, result, text};
use crate::support::pictures::{image, png, screenshot};

/// Returns the repaired request.
#[track_caller]
fn assert_fixed(fields: Value, kind: &str) -> Value {
    let body = request_with(fields);
    assert!(rejection(&body).is_some(), "{body}");
    assert_eq!(findings(&body.to_string()), [format!("1 {kind}")], "{body}");

    let copy = serde_json::from_str(&repaired(&body.to_string())).unwrap();
    assert_eq!(rejection(&copy), None, "{copy}");
    copy
}

#[track_caller]
fn assert_only_reported(fields: Value, kind: &str) {
    let body = request_with(fields);
    assert!(rejection(&body).is_some(), "{body}");
    assert_eq!(findings(&body.to_string()), [format!("1 {kind}")], "{body}");
    assert_unfixable(&body.to_string());
}

fn prompt() -> Value {
    message("user", [text("One")])
}

/// A request whose first prompt gets this answer, and the answer this reply.
fn history(answer: Vec<Value>, reply: Vec<Value>) -> Value {
    json!({ "messages": [prompt(), message("assistant", answer), message("user", reply)] })
}

fn after_answer(answer: Vec<Value>) -> Value {
    history(answer, vec![text("Two")])
}

fn tools(tools: impl IntoIterator<Item = Value>) -> Value {
    json!({ "tools": Vec::from_iter(tools) })
}

#[test]
fn blocks_and_their_pairs() {
    let ok = |id| result(id, "ok");
    let both = with(with(ok("t"), "status", "failed"), "is_error", true);
    let redacted = json!({ "type": "redacted_thinking", "data": "x" });

    for (fields, kind) in [
        (
            after_answer(vec![text("So"), consult("srvtoolu_1")]),
            "unanswered_server_call",
        ),
        (after_answer(vec![advice("s", "So")]), "result_without_call"),
        (after_answer(vec![bash("t")]), "unanswered_tool_call"),
        (after_answer(vec![text(" "), text("So")]), "blank_text"),
        (
            after_answer(vec![text("So"), thinking("free")]),
            "trailing_thinking",
        ),
        (
            after_answer(vec![breakpoint(thinking("free")), text("So")]),
            "breakpoint_on_thinking",
        ),
        (
            after_answer(vec![breakpoint(redacted), text("So")]),
            "breakpoint_on_thinking",
        ),
        (
            after_answer(vec![consult("call_1"), advice("call_1", "So")]),
            "malformed_call_id",
        ),
        (
            history(vec![bash("a|b")], vec![ok("a|b")]),
            "malformed_call_id",
        ),
        (
            history(vec![bash("t"), bash("t")], vec![ok("t"), ok("t")]),
            "duplicate_call_id",
        ),
        (
            history(vec![bash("t")], vec![text("First"), ok("t")]),
            "late_result",
        ),
        (history(vec![bash("t")], vec![both]), "status_with_is_error"),
        (
            history(vec![bash("t")], vec![with(ok("t"), "status", "running")]),
            "invalid_tool",
        ),
    ] {
        assert_fixed(fields, kind);
    }
}

#[test]
fn calls_that_share_an_id_each_keep_their_own_result() {
    let calls = vec![
        call("t", "Bash", json!({ "n": 1 })),
        call("t", "Bash", json!({ "n": 2 })),
    ];
    let results = vec![result("t", "first"), result("t", "second")];
    let copy = assert_fixed(history(calls, results), "duplicate_call_id");

    let second_call = &copy["messages"][1]["content"][1];
    let second_result = &copy["messages"][2]["content"][1];
    assert_eq!(second_result["tool_use_id"], second_call["id"]);
    assert_eq!(second_result["content"], "second");
    assert_eq!(copy["messages"][1]["content"][0]["id"], "t");
}

#[test]
fn images() {
    let shown = |blocks: Vec<Value>| history(vec![bash("t")], vec![result_of("t", blocks)]);
    assert_fixed(shown(vec![image("image/png", b"")]), "bad_image");
    assert_fixed(shown(vec![image("image/png", b"<html>")]), "bad_image");
    assert_fixed(shown(vec![image("image/gif", &png(9, 9, 9))]), "bad_image");
    assert_fixed(shown(vec![screenshot(8001)]), "bad_image");

    let mut crowd = shown(vec![screenshot(9); 20]);
    crowd["messages"][0] = message("user", [screenshot(2001)]);
    assert_fixed(crowd, "wide_image_among_many");

    let too_many = json!({
        "model": "claude-haiku-4-5", "thinking": null,
        "messages": [message("user", vec![screenshot(9); 101])],
    });
    assert_fixed(too_many, "too_many_images");
}

#[test]
fn system_messages() {
    let system = message("system", [text("Be brief.")]);
    let first = json!({ "system": "Be kind.", "messages": [system, prompt()] });
    let copy = assert_fixed(first, "misplaced_system_message");
    assert_eq!(copy["system"], json!([text("Be kind."), text("Be brief.")]));

    let after_answer =
        json!({ "messages": [prompt(), message("assistant", [text("So")]), system] });
    let copy = assert_fixed(after_answer, "misplaced_system_message");
    assert_eq!(copy["messages"][2], message("user", [text("Be brief.")]));
}

#[test]
fn fields() {
    let prewarm =
        |name: &str, value: Value| with(json!({ "max_tokens": 0, "stream": null }), name, value);
    let compaction =
        json!({ "compaction": { "type": "summarize" }, "context_management": { "edits": [] } });

    assert_fixed(json!({ "model": "claude-opus-5-5" }), "invalid_pair");
    for fields in [
        json!({ "thinking": { "type": "enabled", "budget_tokens": 1024 } }),
        json!({ "max_tokens": null }),
        json!({ "diagnostics": { "previous_message_id": "0b5c-uuid" } }),
        json!({ "messages": [message("user", vec![breakpoint(text("One")); 5])] }),
        compaction,
        prewarm("stream", true.into()),
        prewarm("tool_choice", json!({ "type": "any" })),
        prewarm(
            "output_config",
            json!({ "format": { "type": "json_schema" } }),
        ),
    ] {
        assert_fixed(fields, "invalid_setting");
    }
    assert_only_reported(json!({ "messages": [] }), "empty_message");
}

#[test]
fn tool_definitions() {
    let advisor = json!({ "type": "advisor_20260301", "name": "advisor" });
    let misnamed = with(
        with(advisor.clone(), "model", "claude-opus-4-8"),
        "name",
        "mentor",
    );
    let deferred = with(breakpoint(custom_tool("a")), "defer_loading", true);
    let search = |blocked: &str| json!({ "type": "web_search_20250305", "name": "web_search", "allowed_domains": ["docs.test"], "blocked_domains": [blocked] });

    for fixable in [
        vec![custom_tool("a"), custom_tool("a")],
        vec![custom_tool(&"a".repeat(129))],
        vec![json!({ "name": "a", "parameters": { "type": "object" } })],
        vec![advisor],
        vec![misnamed],
        vec![deferred],
        vec![search("ads.test")],
    ] {
        assert_fixed(tools(fixable), "invalid_tool");
    }
    for unsafe_to_edit in [
        vec![
            custom_tool("a"),
            with(custom_tool("a"), "description", "Another"),
        ],
        vec![custom_tool("a.b"), custom_tool("a_b")],
        vec![json!({ "name": "a" })],
        vec![search("old.docs.test")],
    ] {
        assert_only_reported(tools(unsafe_to_edit), "invalid_tool");
    }
}

#[test]
fn a_renamed_tool_is_renamed_wherever_it_is_used() {
    let mut fields = history(
        vec![call("t", "fs.read", json!({}))],
        vec![result("t", "ok")],
    );
    fields["tools"] = json!([custom_tool("fs.read")]);
    fields["tool_choice"] = json!({ "type": "tool", "name": "fs.read" });

    let copy = assert_fixed(fields, "invalid_tool");
    assert_eq!(copy.to_string().matches("fs_read").count(), 3);
}

#[test]
fn mcp_servers() {
    let server = |name: &str| json!({ "type": "url", "name": name, "url": "https://example.test" });
    let toolset = |name: &str| json!({ "type": "mcp_toolset", "mcp_server_name": name });
    let mcp =
        |servers: Vec<Value>, toolsets: Vec<Value>| with(tools(toolsets), "mcp_servers", servers);

    for fields in [
        mcp(vec![server("a")], vec![toolset("a"), toolset("b")]),
        mcp(vec![server("a"), server("b")], vec![toolset("a")]),
        mcp(vec![server("a"), server("a")], vec![toolset("a")]),
        mcp(vec![server("a")], vec![toolset("a"), toolset("a")]),
    ] {
        assert_fixed(fields, "invalid_tool");
    }

    let plain = with(server("a"), "url", "http://example.test/?token=hush");
    let fields = mcp(vec![plain], vec![toolset("a")]);
    let reported = full_findings(&request_with(fields.clone()).to_string());
    assert!(!format!("{reported:?}").contains("hush"));
    assert_only_reported(fields, "invalid_tool");
}

#[test]
fn settings_that_depend_on_the_model() {
    let haiku = |fields: Value| with(fields, "model", "claude-haiku-4-5");
    let prefill = [prompt(), message("assistant", [text("So ")])];

    for (fields, path) in [
        (json!({ "max_tokens": 128_001 }), "max_tokens"),
        (json!({ "top_k": 5 }), "top_k"),
        (json!({ "system": [text(" ")] }), "system"),
        (
            json!({ "thinking": { "type": "disabled", "display": "omitted" } }),
            "thinking",
        ),
        (
            haiku(json!({ "thinking": null, "output_config": { "effort": "low" } })),
            "output_config",
        ),
        (
            haiku(json!({ "thinking": { "type": "enabled", "budget_tokens": 9 } })),
            "thinking",
        ),
        (
            haiku(json!({ "thinking": null, "messages": prefill })),
            "messages.1.content.0",
        ),
    ] {
        let body = request_with(fields).to_string();
        let paths: Vec<_> = full_findings(&body)
            .into_iter()
            .map(|one| one.path)
            .collect();
        assert_eq!(paths, [Some(path.to_owned())]);
        repaired(&body);
    }
}

#[test]
fn a_missing_beta_shows_only_where_the_headers_were_recorded() {
    let capture = captured(&request_with(json!({})), "some-other-beta", Value::Null);
    let paths: Vec<_> = full_findings(&capture)
        .into_iter()
        .map(|one| one.path)
        .collect();
    assert_eq!(paths, [Some("anthropic-beta".to_owned())]);
}

#[test]
fn a_repair_keeps_the_layout_of_all_that_it_does_not_touch() {
    let sound = serde_json::to_string_pretty(&request_with(json!({}))).unwrap();
    let broken = serde_json::to_string_pretty(&request_with(json!({ "top_k": 5 }))).unwrap();
    assert_eq!(repaired(&broken), sound);
}
