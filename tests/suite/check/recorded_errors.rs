//! A transcript that ends in a 400 is never valid, and the 400 is reported once.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::helpers::{
    MoreRecords, asked, assert_unfixable, assert_valid, bash, captured, custom_tool,
    encrypted_advice, findings, full_findings, repaired, request_with, thinking,
};
use crate::support::api::{error_body, sse};
use crate::support::log::{Log, consult, result, text};
use crate::support::pictures::{image, screenshot};
use crate::support::program::Home;
use crate::support::server::{Server, head};
use crate::support::{assert_has, assert_lacks, lines};

const UNKNOWN: &str = "messages.0.kite: Extra inputs are not permitted";
const BETA: &str = "advisor-tool-2026-03-01";

fn rejected(log: Log, message: &str) -> String {
    log.error(&format!("API Error: 400 {message}")).text()
}

fn refusal(message: &str) -> Value {
    json!({ "status_code": 400, "body": error_body(message) })
}

#[track_caller]
fn assert_only_finding(transcript: &str, kind: &str, message: &str) {
    let findings = full_findings(transcript);
    assert_eq!(findings.len(), 1, "{findings:?}\n{transcript}");
    assert_eq!(json!(findings[0].problem), kind);
    assert_eq!(findings[0].api_error, message);
}

#[test]
fn every_way_in_which_a_log_records_a_400_is_reported() {
    let body = error_body(UNKNOWN);
    let retry = json!({ "type": "system", "subtype": "api_error", "error": { "status": 400, "error": body } });
    for log in [
        asked().error(&format!("API Error: 400 {UNKNOWN}")),
        asked().error(&format!("API Error: 400 {body}")),
        asked().error(&format!("API Error (a-model): 400 {UNKNOWN}")),
        asked().error(UNKNOWN).with("/apiErrorStatus", 400),
        asked()
            .error("Reworded")
            .with("/errorDetails", format!("400 {body}")),
        asked().add(retry),
        asked()
            .error(&format!("API Error: 400 {UNKNOWN}"))
            .prompt("Again")
            .error("API Error: 529"),
    ] {
        assert_only_finding(&log.text(), "rejected", UNKNOWN);
        assert_unfixable(&log.text());
    }

    let reworded = "Prompt is too long";
    assert_only_finding(&asked().error(reworded).text(), "rejected", reworded);
}

#[test]
fn an_error_that_says_nothing_against_the_history_is_no_finding() {
    let stuck = || asked().error(&format!("API Error: 400 {UNKNOWN}"));
    for log in [
        stuck().turn("Again", "Answer"),
        stuck().compacted(),
        stuck()
            .prompt("Rewound")
            .with("/parentUuid", "u0")
            .block("msg_1", text("Answer")),
        asked().error("API Error: 529 Overloaded after 400 ms"),
        asked()
            .error("Prompt is too long")
            .with("/apiErrorStatus", 429),
    ] {
        assert_valid(&log.text());
    }
}

#[test]
fn a_400_is_reported_in_every_other_format() {
    let body = error_body(UNKNOWN);
    let shown = format!("API Error: 400 {UNKNOWN}");
    let stream_json = lines(&[
        json!({ "type": "system", "subtype": "init", "session_id": "s" }),
        json!({ "type": "assistant", "session_id": "s", "message": { "model": "<synthetic>", "content": [text(&shown)] } }),
        json!({ "type": "result", "session_id": "s", "is_error": true, "result": shown }),
    ]);
    let batch = json!({ "custom_id": "a", "result": { "type": "errored", "error": body } });
    let capture = captured(&request_with(json!({})), BETA, refusal(UNKNOWN));

    for transcript in [
        stream_json,
        body.to_string(),
        lines(&[batch]),
        sse(std::slice::from_ref(&body)),
        format!("HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\n\r\n{body}"),
        capture.repeat(3),
    ] {
        assert_only_finding(&transcript, "rejected", UNKNOWN);
    }
}

#[test]
fn a_journal_that_ends_in_a_400_is_not_valid() {
    let body = error_body(UNKNOWN).to_string();
    let headers = format!("content-length: {}\r\n", body.len());
    let server = Server::fixed(head(400, &headers) + &body);
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "Hello"]);

    let journal = home.journal();
    let ran = home
        .run(&["check", journal.to_str().unwrap()])
        .with_status(1);
    assert_has(&ran.out, UNKNOWN);
}

#[test]
fn a_rule_that_explains_a_400_stands_for_it() {
    let said = "tools: Tool names must be unique.";
    let body = request_with(json!({ "tools": [custom_tool("a"), custom_tool("a")] }));
    assert_only_finding(&captured(&body, BETA, refusal(said)), "invalid_tool", said);

    let said = "messages.0.content.1.image.source.base64: image cannot be empty";
    let log = asked().user(json!([image("image/png", b"")]));
    let log = rejected(
        log.error(&format!("API Error: 400 {said}")).prompt("Again"),
        said,
    );
    assert_only_finding(&log, "bad_image", said);
    assert_lacks(&repaired(&log), "API Error");
}

#[test]
fn a_rule_about_something_else_does_not_hide_a_400() {
    let body = request_with(json!({ "tools": [custom_tool("a"), custom_tool("a")] }));
    let capture = captured(&body, BETA, refusal(UNKNOWN));
    assert_eq!(findings(&capture), ["1 invalid_tool", "1 rejected"]);

    let log = rejected(asked().block("msg_1", text("")).prompt("Next"), UNKNOWN);
    assert_eq!(findings(&log), ["2 empty_text", "4 rejected"]);

    let other_call =
        "`tool_use` ids were found without `tool_result` blocks immediately after: toolu_b";
    let log = rejected(
        asked().block("msg_1", bash("toolu_a")).prompt("Next"),
        other_call,
    );
    assert_eq!(findings(&log), ["2 unanswered_tool_call", "4 rejected"]);
}

#[test]
fn what_usually_passes_is_found_and_fixed_once_a_400_names_it() {
    let gateway = asked()
        .block("msg_1", bash("a:0"))
        .user(json!([result("a:0", "ok")]))
        .block("msg_2", text("Accepted"));
    let late = asked()
        .block("msg_1", bash("t"))
        .user(json!([text("Hi"), result("t", "ok")]));
    let no_result = "`tool_use` ids were found without `tool_result` blocks immediately after: t";

    for (log, said, kind) in [
        (
            gateway,
            "tool_use.id: String should match pattern",
            "malformed_call_id",
        ),
        (late, no_result, "late_result"),
        (
            asked().block("msg_1", bash("t")),
            no_result,
            "unanswered_tool_call",
        ),
        (
            asked().block("msg_1", text(" ")),
            "text content blocks must contain non-whitespace text",
            "blank_text",
        ),
        (
            asked()
                .block("msg_1", text("So"))
                .block("msg_1", thinking("ok")),
            "The final block in an assistant message cannot be `thinking`.",
            "trailing_thinking",
        ),
        (
            asked().block("msg_1", consult("srvtoolu_1")).prompt("Next"),
            "`advisor` tool use with id `srvtoolu_1` was found without a corresponding `advisor_tool_result` block",
            "unanswered_server_call",
        ),
    ] {
        assert_valid(&log.text());

        let log = rejected(log, said);
        assert_only_finding(&log, kind, said);
        repaired(&log);
    }
}

#[test]
fn errors_that_only_the_api_can_see_have_their_repairs() {
    let thought = || {
        asked()
            .block("msg_1", thinking("altered"))
            .block("msg_1", text("So"))
    };
    let advised = asked()
        .block("msg_1", consult("srvtoolu_1"))
        .block("msg_1", encrypted_advice("srvtoolu_1"));
    let offline = asked().error("API Error: Unable to connect.");

    for (log, said, gone) in [
        (
            thought(),
            "`thinking` blocks in the latest assistant message cannot be modified",
            "altered",
        ),
        (
            thought(),
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
            "altered",
        ),
        (
            advised,
            "Advisor tool result content could not be processed.",
            "foreign",
        ),
        (
            offline,
            "diagnostics.previous_message_id: must be the `id` from a prior response",
            "Unable",
        ),
        (
            asked().prompt("HALF"),
            "The request body is not valid JSON: no low surrogate in string",
            "ud83d",
        ),
    ] {
        let log = rejected(log.prompt("Next"), said).replace("HALF", "\\ud83d");
        assert_eq!(findings(&log).len(), 1, "{log}");
        assert_lacks(&repaired(&log), gone);
    }
}

#[test]
fn a_rejected_image_that_looks_sound_is_among_those_since_the_last_response() {
    let old = screenshot(11);
    let new = screenshot(12);
    let log = asked()
        .user(json!([old]))
        .block("msg_1", text("Seen"))
        .user(json!([new]));

    let copy = repaired(&rejected(log, "Could not process image"));
    assert_has(&copy, &old.to_string());
    assert_lacks(&copy, &new.to_string());
}

#[test]
fn the_request_that_a_log_describes_can_explain_its_400() {
    let prompt = r#"{"content":[{"text":"Question","type":"text"}],"role":"user"}"#;
    let hash: String = Sha256::digest(prompt)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let tools = [custom_tool("search"), custom_tool("search")];
    let log = asked()
        .add(json!({ "type": "api-request-shape", "shapeHash": "h", "shape": { "tools": tools } }))
        .add(json!({
            "type": "api-request", "id": "r", "shapeHash": "h", "keep": 0, "tail": [hash],
            "params": { "model": "claude-sonnet-5", "max_tokens": 100 },
        }));

    let said = "tools: Tool names must be unique.";
    let log = rejected(log, said);
    assert_only_finding(&log, "invalid_tool", said);
    assert_has(&full_findings(&log)[0].cause, "`search`");
    assert_unfixable(&log);
}
