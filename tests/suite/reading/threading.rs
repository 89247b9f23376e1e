//! How recorded traffic is threaded into conversations. The tap and captures share this.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use counsel::export::Format;
use counsel::model::{Kind, SidePurpose, Tool};
use counsel::transcript::Transcript;
use serde_json::{Value, json};

use super::client::{SONNET, message, total_of, usage};
use crate::support::log::{advice, call, consult, result, text};
use crate::support::{api, assert_has, assert_lacks, export, lines, read, total};

fn user(block: Value) -> Value {
    json!({ "role": "user", "content": [block] })
}

fn assistant(block: Value) -> Value {
    json!({ "role": "assistant", "content": [block] })
}

/// Writes made-up traffic. Each response costs $0.003.
#[derive(Default)]
struct Traffic {
    exchanges: Vec<Value>,
    headers: Value,
}

impl Traffic {
    fn of_session(mut self, session: &str) -> Self {
        self.headers = json!({ "x-claude-code-session-id": session });
        self
    }

    fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers[name] = value.into();
        self
    }

    fn exchange(mut self, messages: &[Value], answer: Value) -> Self {
        let body = json!({ "model": SONNET, "tools": [{ "name": "Agent" }], "messages": messages });
        let id = format!("msg_{}", self.exchanges.len());
        self.exchanges.push(json!({
            "request": { "method": "POST", "headers": self.headers, "body": body },
            "response": { "status": 200, "body": message(&id, answer, usage(1000, 100)) },
        }));
        self
    }

    fn last(&mut self) -> &mut Value {
        self.exchanges.last_mut().unwrap()
    }

    fn read(&self) -> Transcript {
        read(&lines(&self.exchanges))
    }
}

fn thread_count(transcript: &Transcript) -> usize {
    transcript.conversation.thread_ids().len()
}

#[test]
fn history_matches_without_the_thinking_that_a_client_dropped() {
    let thought = json!({ "role": "assistant", "content": [{ "type": "thinking", "thinking": "Hm", "signature": "s" }, text("A")] });
    let traffic = Traffic::default()
        .exchange(&[user(text("one"))], text("A"))
        .exchange(&[user(text("one")), thought, user(text("two"))], text("B"))
        .exchange(
            &[
                user(text("one")),
                assistant(text("A")),
                user(text("two")),
                assistant(text("B")),
                user(text("three")),
            ],
            text("C"),
        );

    let transcript = traffic.read();
    assert_eq!(transcript.conversation.turns().len(), 3);
    assert_eq!(
        transcript
            .conversation
            .lineage(transcript.conversation.head())
            .count(),
        3
    );
}

#[test]
fn session_headers_part_equal_histories_and_join_rewritten_ones() {
    let traffic = Traffic::default()
        .of_session("first")
        .exchange(&[user(text("one"))], text("A"))
        .of_session("second")
        .exchange(&[user(text("one"))], text("A"))
        .of_session("first")
        .exchange(
            &[
                user(text("one, rewritten")),
                assistant(text("A")),
                user(text("two")),
            ],
            text("B"),
        )
        .exchange(&[user(text("a summary"))], text("C"));

    let transcript = traffic.read();
    assert_eq!(thread_count(&transcript), 2);
    assert_eq!(
        transcript
            .conversation
            .lineage(transcript.conversation.head())
            .count(),
        3
    );
    assert_lacks(&export(&transcript, Format::Messages), "two");

    let headers = transcript
        .request_headers(&transcript.conversation.exchanges()[0])
        .unwrap()
        .unwrap();
    assert_has(&headers, "\"x-claude-code-session-id\":\"first\"");
}

#[test]
fn side_requests_are_billed_and_listed_and_never_where_the_conversation_stands() {
    let so_far = [user(text("one")), assistant(text("A"))];
    let after = |words: &str| [&so_far[..], &[user(text(words))]].concat();

    let mut traffic = Traffic::default()
        .of_session("s")
        .exchange(&[user(text("<session>one</session>"))], text("A title"));
    traffic.last()["request"]["body"]["tools"] = json!([]);
    let traffic = traffic
        .exchange(&so_far[..1], text("A"))
        .exchange(&after("[SUGGESTION MODE: guess]"), text("Guessed"))
        .with_header("x-claude-code-request-class", "auxiliary")
        .exchange(&after("Something new"), text("Guessed again"));

    let transcript = traffic.read();
    let conversation = &transcript.conversation;
    let purposes: Vec<_> = conversation
        .thread_ids()
        .map(|thread| conversation[thread].side_purpose)
        .collect();
    assert_eq!(
        purposes,
        [
            Some(SidePurpose::Title),
            None,
            Some(SidePurpose::Suggestion),
            Some(SidePurpose::Other)
        ]
    );
    assert_eq!(conversation.latest_thread(), conversation.main_thread());
    assert_eq!(conversation.siblings(conversation.head().unwrap()).len(), 1);
    assert_eq!(total(&transcript), "0.012");
    assert_lacks(&export(&transcript, Format::Messages), "Guessed");
}

#[test]
fn a_forked_sub_agent_hangs_on_its_call_and_leaves_its_parents_result_alone() {
    let delegation = call("t1", "Agent", json!({ "prompt": "Count" }));
    let answered = |words| {
        [
            user(text("one")),
            assistant(delegation.clone()),
            user(result("t1", words)),
        ]
    };
    let traffic = Traffic::default()
        .of_session("s")
        .exchange(&[user(text("one"))], delegation.clone())
        .with_header("x-claude-code-agent-id", "a1")
        .exchange(&answered("You are the fork"), text("Six"))
        .of_session("s")
        .exchange(&answered("Launched"), text("Done"));

    let transcript = traffic.read();
    let conversation = &transcript.conversation;
    let first_call = conversation.exchanges()[0].blocks[0];
    let own_result = conversation[first_call].partner.unwrap();
    assert!(conversation.sub_agent_of(first_call).is_some());
    assert_has(
        &conversation[own_result].json(&transcript.store).unwrap(),
        "Launched",
    );
}

#[test]
fn advice_that_opens_the_next_response_is_paired_with_its_call() {
    let pending =
        json!({ "role": "assistant", "content": [consult("s1"), call("t1", "Agent", json!({}))] });
    let resumed = [
        user(text("one")),
        pending.clone(),
        user(result("t1", "Ran")),
    ];

    let mut seen_from_the_start = Traffic::default().exchange(&resumed[..1], text(""));
    seen_from_the_start.last()["response"]["body"]["content"] = pending["content"].clone();

    for traffic in [seen_from_the_start, Traffic::default()] {
        let transcript = traffic
            .exchange(&resumed, advice("s1", "Slow down."))
            .read();
        let conversation = &transcript.conversation;
        let advice = conversation
            .entries()
            .iter()
            .find(|entry| entry.kind() == Kind::Result(Tool::Advisor));
        assert!(advice.unwrap().partner.is_some());
        assert_eq!(
            conversation
                .exchange_ids()
                .map(|id| conversation.advisor_calls(id))
                .sum::<usize>(),
            1
        );
    }
}

/// AWS's event stream, with its checksums left at zero.
fn frames(events: &[Value]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for event in events {
        let payload = json!({ "bytes": STANDARD.encode(event.to_string()) }).to_string();
        bytes.extend((payload.len() as u32 + 16).to_be_bytes());
        bytes.extend([0; 8]);
        bytes.extend(payload.bytes());
        bytes.extend([0; 4]);
    }
    bytes
}

#[test]
fn bedrock_and_vertex_traffic_is_read_and_other_billed_traffic_is_a_lower_bound() {
    let events = api::events_for("#advise");
    let sse = api::sse(&events).into_bytes();

    for (path, response, expected) in [
        (
            "/model/us.anthropic.claude-sonnet-5/invoke-with-response-stream",
            frames(&events),
            "0.0231",
        ),
        (
            "/v1/projects/p/locations/l/publishers/anthropic/models/claude-sonnet-5:streamRawPredict",
            sse.clone(),
            "0.021",
        ),
        (
            "/v1/projects/p/locations/l/publishers/anthropic/models/count-tokens:rawPredict",
            b"{}".to_vec(),
            "0",
        ),
        (
            "/model/us.anthropic.claude-sonnet-5/converse",
            b"{}".to_vec(),
            "≥0",
        ),
    ] {
        let body = json!({ "messages": [user(text("one"))] }).to_string();
        let entry = json!({
            "request": { "method": "POST", "url": format!("https://example.test{path}"), "postData": { "text": body } },
            "response": { "status": 200, "content": { "encoding": "base64", "text": STANDARD.encode(response) } },
        });
        assert_eq!(
            total_of(&json!({ "log": { "entries": [entry] } }).to_string()),
            expected,
            "{path}"
        );
    }
}
