//! The effort at which each response ran.

use counsel::catalog::Effort;
use counsel::model::Exchange;
use serde_json::{Value, json};

use super::client::{SONNET, message, usage};
use crate::support::log::{Log, text};
use crate::support::{lines, read};

fn efforts_in(transcript: &str) -> Vec<Option<Effort>> {
    let transcript = read(transcript);
    let exchanges = transcript.conversation.exchanges();
    exchanges.iter().map(Exchange::effort).collect()
}

#[test]
fn a_log_gives_the_effort_and_an_unknown_form_spoils_nothing() {
    let log = Log::default()
        .turn("one", "A")
        .with("/effort", "xhigh")
        .turn("two", "B")
        .turn("three", "C")
        .with("/effort", json!({ "budget": 85 }));

    assert_eq!(efforts_in(&log.text()), [Some(Effort::Xhigh), None, None]);
}

#[test]
fn a_request_gives_the_effort_also_where_it_repeats_the_one_before() {
    let mut messages = Vec::new();
    let mut exchanges: Vec<Value> = Vec::new();

    for (number, effort) in [Some("low"), Some("low"), Some("max"), None]
        .iter()
        .enumerate()
    {
        messages.push(json!({ "role": "user", "content": [text("go")] }));
        let mut body = json!({ "model": SONNET, "messages": messages });
        if let Some(effort) = effort {
            body["output_config"] = json!({ "effort": effort });
        }

        let answer = message(&format!("msg_{number}"), text("A"), usage(1000, 100));
        exchanges.push(json!({
            "request": { "method": "POST", "headers": {}, "body": body },
            "response": { "status": 200, "body": answer },
        }));
        messages.push(json!({ "role": "assistant", "content": [text("A")] }));
    }

    assert_eq!(
        efforts_in(&lines(&exchanges)),
        [
            Some(Effort::Low),
            Some(Effort::Low),
            Some(Effort::Max),
            None
        ]
    );
}
