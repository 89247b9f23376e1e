//! Finding why a conversation is rejected, and mending it.

use counsel::catalog::Catalog;
use counsel::check;
use serde_json::{Value, json};

use crate::support::api::{self, Reply};
use crate::support::log::{Log, advice, call, consult, result, text, working_session};
use crate::support::program::Home;
use crate::support::{assert_has, read};

fn findings(text: &str) -> Vec<String> {
    let describe = |finding: check::Finding| {
        format!(
            "{} {}",
            finding.line,
            json!(finding.problem).as_str().unwrap()
        )
    };
    check::findings(&Catalog::built_in(), &read(text))
        .into_iter()
        .map(describe)
        .collect()
}

/// The mended text, which must be sound and need no second repair.
fn repaired(text: &str) -> String {
    let first = check::repair(&Catalog::built_in(), text).unwrap();
    let second = check::repair(&Catalog::built_in(), &first.text).unwrap();
    assert!(
        !first.changes.is_empty() && first.remaining.is_empty(),
        "{:?}",
        first.remaining
    );
    assert_eq!((second.text, second.changes), (first.text.clone(), vec![]));
    first.text
}

fn asked() -> Log {
    Log::default().prompt("Question")
}

fn split_by(intruder: Value) -> Log {
    asked()
        .block("msg_1", consult("s"))
        .add(intruder)
        .block("msg_1", advice("s", "Keep this."))
        .block("msg_1", text("Answer"))
}

#[test]
fn each_kind_of_damage_in_a_log_is_found_and_mended() {
    let user = |is_meta: bool| json!({ "type": "user", "isMeta": is_meta, "message": { "role": "user", "content": "Keep this." } });
    let kept = || text("Keep this.");
    for (log, expected) in [
        (
            split_by(json!({ "type": "system", "subtype": "local_command", "content": "/usage" })),
            "4 split_call",
        ),
        (split_by(user(true)), "4 split_call"),
        (split_by(user(false)), "4 split_call"),
        (
            asked().block("msg_1", advice("s", "Keep this.")),
            "2 result_without_call",
        ),
        (
            asked()
                .block("msg_1", advice("s", "Keep this."))
                .with("/message/content/0/tool_use_id", Value::Null),
            "2 result_without_call",
        ),
        (
            asked()
                .block("msg_1", kept())
                .user(json!([result("t", "stray")])),
            "3 result_without_call",
        ),
        (
            asked()
                .block("msg_1", kept())
                .block("msg_1", call("t", "Bash", json!({}))),
            "3 unanswered_tool_call",
        ),
        (
            asked().block("msg_1", text("")).block("msg_1", kept()),
            "2 empty_text",
        ),
        (
            asked()
                .block(
                    "msg_1",
                    json!({ "type": "thinking", "thinking": "So", "signature": "" }),
                )
                .block("msg_1", kept()),
            "2 unsigned_thinking",
        ),
        (
            asked().block("msg_1", text("Keep this. HALF")),
            "2 lone_surrogate",
        ),
    ] {
        let damaged = log
            .turn("Next", "Last")
            .text()
            .replace("HALF", "\\ud83d")
            .replacen('{', "{  ", 1);
        assert_eq!(findings(&damaged), [expected]);
        let mended = repaired(&damaged);
        assert_has(&mended, "Keep this.");
        assert_eq!(
            [mended.lines().next(), mended.lines().last()],
            [damaged.lines().next(), damaged.lines().last()]
        );
    }
}

#[test]
fn words_typed_during_a_consultation_move_to_after_the_turn() {
    let mended = repaired(
        &split_by(json!({ "type": "user", "message": { "role": "user", "content": "Wait!" } }))
            .text(),
    );
    assert!(mended.find("Wait!") > mended.find("Answer"), "{mended}");
}

#[test]
fn sound_logs_raise_no_alarm() {
    let running = asked()
        .block("msg_1", consult("s"))
        .block("msg_1", call("t", "Bash", json!({})));
    let deferred = running
        .clone()
        .user(json!([result("t", "ok")]))
        .block("msg_2", advice("s", "So."));
    let interrupted = running
        .clone()
        .user(json!([
            result("t", "stopped"),
            text("[Request interrupted by user]")
        ]))
        .turn("Next", "Last");
    let titled = split_by(json!({ "type": "progress" }));
    for log in [working_session(), running, deferred, interrupted, titled] {
        let text = log.text();
        assert_eq!(
            [findings(&text), findings(&text[..text.len() - 9])],
            [[""; 0]; 2],
            "{text}"
        );
    }
}

#[test]
fn a_mended_request_is_one_that_the_api_accepts() {
    let message = |role: &str, content: Value| json!({ "role": role, "content": content });
    let history = |answer: Value| {
        json!([
            message("user", json!([text("One")])),
            message("assistant", answer),
            message("user", json!([text("Two")]))
        ])
    };
    let accepts = |body: &Value| {
        matches!(
            api::respond(body, "advisor-tool-2026-03-01", 0),
            Reply::Stream(_)
        )
    };
    for (field, value, expected) in [
        (
            "messages",
            history(json!([text("So"), consult("s")])),
            "unanswered_server_call",
        ),
        (
            "messages",
            history(json!([advice("s", "So")])),
            "result_without_call",
        ),
        (
            "messages",
            history(json!([call("t", "bash", json!({}))])),
            "unanswered_tool_call",
        ),
        (
            "messages",
            history(json!([text(" "), text("So")])),
            "blank_text",
        ),
        ("model", json!("claude-opus-5-5"), "invalid_pair"),
        (
            "thinking",
            json!({ "type": "enabled", "budget_tokens": 1024 }),
            "invalid_setting",
        ),
    ] {
        let mut body = api::request("One");
        body[field] = value;
        assert_eq!(findings(&body.to_string()), [format!("1 {expected}")]);
        let mended = serde_json::from_str(&repaired(&body.to_string())).unwrap();
        assert!(!accepts(&body) && accepts(&mended), "{mended}");
    }
}

#[test]
fn the_command_explains_exits_1_and_never_overwrites() {
    let (home, damaged) = (
        Home::new(),
        split_by(json!({ "type": "system", "subtype": "local_command" })).text(),
    );
    home.write("log", &damaged);
    insta::assert_snapshot!(home.run(&["check", "log"]).with_status(1).out);
    assert_eq!(
        home.run(&["check", "log", "--json"]).with_status(1).json()[0]["line"],
        4
    );
    home.run(&["check", "log", "--repair", "log"])
        .with_status(2);
    assert_has(
        &home
            .run(&["check", "log", "--repair", "mended"])
            .with_status(0)
            .out,
        "structurally valid",
    );
    home.run(&["check", "mended"]).with_status(0);
    assert_eq!(home.read("log"), damaged);
}
