//! HTTP captures that are not quite as their recorder would write them, and side requests in them.

use counsel::export::Format;
use serde_json::{Value, json};

use crate::support::{api, assert_has, assert_lacks, capture, export, read, total};

fn cassette(method: Value, status: Value) -> String {
    let request = api::request("#advise");
    let interaction = json!({
        "request": { "method": method, "uri": "https://api.anthropic.com/v1/messages", "body": request.to_string() },
        "response": { "status": status, "body": { "string": capture::stream(&request, 0) } },
    });
    json!({ "interactions": [interaction] }).to_string()
}

#[test]
fn an_odd_status_or_method_loses_no_exchange() {
    for status in [
        json!({ "code": "200" }),
        json!("200 OK"),
        json!({ "code": "fine" }),
        json!(null),
    ] {
        assert_eq!(total(&read(&cassette("POST".into(), status))), "0.021");
    }
    for method in [json!("post"), json!("P0ST"), json!(""), json!(7)] {
        assert_eq!(
            total(&read(&cassette(method, json!({ "code": 200 })))),
            "0.021"
        );
    }

    let preflight = read(&cassette("OPTIONS".into(), json!({ "code": 200 })));
    assert!(preflight.conversation.exchanges().is_empty());
}

#[test]
fn the_instructions_of_a_compaction_are_no_prompt() {
    let request = api::request("Sum it up.\n\n# Summary instructions\nBe brief.");
    let line = capture::of(&[request]).replace(
        r#""host""#,
        r#""x-claude-code-request-class":"compaction","host""#,
    );

    let markdown = export(&read(&line), Format::Markdown);
    assert_has(&markdown, "summary instructions");
    assert_lacks(&markdown, "## Prompt");
}
