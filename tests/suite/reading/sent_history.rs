//! A client's records give the history and the requests that it really sent.

use counsel::export::Format;
use counsel::transcript::Transcript;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::client::{SONNET, Stream, model_usage};
use crate::support::log::{Log, call, result, text};
use crate::support::{assert_has, assert_lacks, export, lines, read};

/// The words and tool results of the history, in order. A chat that continues it has the same.
#[track_caller]
fn history(text: &str) -> Vec<String> {
    let original = read(text);
    let mut continued = Transcript::new(None);
    continued
        .adopt(&original, original.conversation.head())
        .unwrap();

    let words = words_of_history(&original);
    assert_eq!(words_of_history(&continued), words);
    words
}

fn words_of_history(transcript: &Transcript) -> Vec<String> {
    let messages: Vec<Value> = serde_json::from_str(&export(transcript, Format::Messages)).unwrap();
    let blocks = messages
        .iter()
        .flat_map(|message| message["content"].as_array().unwrap());
    blocks
        .filter_map(|block| block["text"].as_str().or(block["content"].as_str()))
        .map(String::from)
        .collect()
}

fn attachment(fields: Value) -> Value {
    json!({ "type": "attachment", "attachment": fields })
}

fn running_a_tool() -> Log {
    Log::default()
        .prompt("Build")
        .block("msg_1", call("t1", "Bash", json!({})))
        .user(json!([result("t1", "Built")]))
}

#[test]
fn preserved_messages_follow_their_anchor() {
    let by_list =
        |anchor| json!({ "preservedMessages": { "anchorUuid": anchor, "uuids": ["u2", "u3"] } });
    let by_ends =
        json!({ "preservedSegment": { "anchorUuid": "u5", "headUuid": "u2", "tailUuid": "u3" } });

    for (metadata, expected) in [
        (by_list("u5"), ["Summary", "two", "Second", "three"]),
        (by_ends, ["Summary", "two", "Second", "three"]),
        (by_list("u4"), ["two", "Second", "Summary", "three"]),
    ] {
        let boundary =
            json!({ "type": "system", "subtype": "compact_boundary", "compactMetadata": metadata });
        let log = Log::default()
            .turn("one", "First")
            .turn("two", "Second")
            .add(boundary);
        let log = log
            .prompt("Summary")
            .with("/isCompactSummary", true)
            .prompt("three");
        assert_eq!(history(&log.text()), expected);
    }
}

#[test]
fn a_queued_prompt_follows_the_result_and_a_replacement_is_sent_in_its_place() {
    let queued = attachment(json!({ "type": "queued_command", "prompt": [text("And test")] }));
    let replaced = json!({ "type": "content-replacement", "replacements": [{ "toolUseId": "t1", "replacement": "Cut" }] });
    let log = running_a_tool().add(queued).block("msg_2", text("Done"));
    assert_eq!(history(&log.text()), ["Build", "Built", "And test", "Done"]);

    let log = log.add(replaced).text();
    assert_eq!(history(&log), ["Build", "Cut", "And test", "Done"]);
    assert_has(&export(&read(&log), Format::Markdown), "Built");
}

#[test]
fn a_result_that_is_written_before_its_call_is_put_after_it() {
    let mut log = running_a_tool()
        .add(attachment(json!({ "type": "date" })))
        .block("msg_2", text("Done"));
    log.records[1..4].rotate_left(1);
    assert_eq!(history(&log.text()), ["Build", "Built", "Done"]);
}

#[test]
fn a_hook_that_reuses_its_uuid_makes_no_branch() {
    let hook = || json!({ "type": "saved_hook_context" });
    let log = Log::default()
        .add(hook())
        .turn("one", "First")
        .add(hook())
        .with("/uuid", "u0")
        .turn("two", "Second");
    assert_eq!(history(&log.text()), ["one", "First", "two", "Second"]);
}

#[test]
fn a_stream_obeys_supersedes_compaction_and_reset() {
    let stream = Stream::new("s")
        .prompt("one")
        .answer("msg_1", "Draft", 10)
        .with("uuid", "draft");
    let stream = stream
        .answer("msg_2", "Final", 10)
        .with("uuid", "final")
        .with("supersedes", json!(["draft"]));
    assert_eq!(history(&stream.text()), ["one", "Final"]);

    let metadata =
        json!({ "preserved_messages": { "anchor_uuid": "summary", "uuids": ["final"] } });
    let stream = stream.result(model_usage(20, 2)).add(
        json!({ "type": "system", "subtype": "compact_boundary", "compact_metadata": metadata }),
    );
    let stream = stream
        .prompt("Summary")
        .with("isSynthetic", true)
        .prompt("two");
    assert_eq!(history(&stream.text()), ["Summary", "Final", "two"]);

    let stream = stream
        .add(json!({ "type": "conversation_reset" }))
        .under_id("next")
        .prompt("three");
    assert_eq!(history(&stream.text()), ["three"]);
}

#[test]
fn bookkeeping_of_any_type_stays_out_of_exports() {
    let novelty = json!({ "type": "mood-ring", "colour": "MAUVE" });
    let log = Log::default()
        .turn("one", "First")
        .add(novelty.clone())
        .text();
    let stream = Stream::new("s").prompt("one").add(novelty).text();

    for transcript in [log, stream] {
        for format in [Format::Markdown, Format::Html] {
            assert_lacks(&export(&read(&transcript), format), "MAUVE");
        }
    }
}

/// `message` has its keys in sorted order.
fn hash(message: &str) -> String {
    Sha256::digest(message)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[test]
fn a_request_is_rebuilt_only_where_its_hashes_confirm_it() {
    let first = r#"{"content":[{"text":"Reminder","type":"text"},{"text":"one","type":"text"}],"role":"user"}"#;
    let answer = r#"{"content":[{"text":"First","type":"text"}],"role":"assistant"}"#;
    let second = r#"{"content":[{"text":"two","type":"text"}],"role":"user"}"#;
    let params = json!({ "model": SONNET, "max_tokens": 64, "betas": ["made-up-beta"] });
    let breakpoint =
        json!({ "path": ["messages", 2, "content", 0], "value": { "type": "ephemeral" } });

    let log = Log::default()
        .prompt("one")
        .add(json!({ "type": "api-request-shape", "shapeHash": "shape", "shape": { "system": [text("Be brief")] } }))
        .add(json!({ "type": "api-request-blob", "hash": hash(first), "message": serde_json::from_str::<Value>(first).unwrap() }))
        .add(json!({ "type": "api-request", "id": "r1", "shapeHash": "shape", "params": params, "keep": 0, "tail": [hash(first)] }))
        .block("msg_1", text("First"))
        .prompt("two")
        .add(json!({
            "type": "api-request", "id": "r2", "shapeHash": "shape", "params": params,
            "base": "r1", "keep": 1, "tail": [hash(answer), hash(second)], "cacheControl": [breakpoint],
        }))
        .block("msg_2", text("Second"))
        .with("/requestRef", "r2");

    let transcript = read(&log.text());
    let exchange = &transcript.conversation.exchanges()[1];
    let body: Value =
        serde_json::from_str(&transcript.request_body(exchange).unwrap().unwrap()).unwrap();
    assert_eq!(body["system"][0]["text"], "Be brief");
    assert_eq!(body["messages"][0]["content"][0]["text"], "Reminder");
    assert_eq!(
        body["messages"][2]["content"][0]["cache_control"]["type"],
        "ephemeral"
    );
    assert_has(
        &transcript.request_headers(exchange).unwrap().unwrap(),
        "made-up-beta",
    );

    let edited = read(&lines(&log.records).replace("\"First\"", "\"Edited\""));
    assert_eq!(
        edited
            .request_body(&edited.conversation.exchanges()[1])
            .unwrap(),
        None
    );
}

#[test]
fn every_request_is_rebuilt_across_compactions_and_repeated_messages() {
    let message = |role: &str, words: &str| json!({ "content": [{ "text": words, "type": "text" }], "role": role });
    let shape = json!({ "type": "api-request-shape", "shapeHash": "shape", "shape": {} });
    let mut log = Log::default().add(shape);
    let mut history = Vec::new();
    let mut sent = Vec::new();

    for number in 0..9 {
        if number % 3 == 0 {
            log = log.add(json!({ "type": "system", "subtype": "compact_boundary" }));
            history.clear();
        }
        history.push(message("user", "Go on"));
        sent.push(Value::from(history.clone()));

        let id = format!("r{number}");
        let answer = format!("Answer {number}");
        let tail: Vec<_> = history.iter().map(|one| hash(&one.to_string())).collect();
        log = log
            .prompt("Go on")
            .add(json!({ "type": "api-request", "id": id, "shapeHash": "shape", "params": {}, "tail": tail }))
            .block(&format!("msg_{number}"), text(&answer))
            .with("/requestRef", id);
        history.push(message("assistant", &answer));
    }

    let transcript = read(&log.text());
    let mut rebuilt = Vec::new();
    for exchange in transcript.conversation.exchanges() {
        let body = transcript.request_body(exchange).unwrap().unwrap();
        rebuilt.push(serde_json::from_str::<Value>(&body).unwrap()["messages"].take());
    }
    assert_eq!(rebuilt, sent);
}

#[test]
fn a_message_recorded_as_a_string_is_sent_as_one_until_it_has_a_breakpoint() {
    let hash = hash(r#"{"content":[{"text":"one","type":"text"}],"role":"user"}"#);
    let marker = json!({ "type": "ephemeral" });
    let content_sent_with = |breakpoints: Value| {
        let log = Log::default()
            .prompt("one")
            .add(json!({ "type": "api-request-shape", "shapeHash": "shape", "shape": {} }))
            .add(json!({ "type": "api-request-blob", "hash": hash, "message": { "role": "user", "content": "one" } }))
            .add(json!({ "type": "api-request", "id": "r1", "shapeHash": "shape", "params": {}, "tail": [hash], "cacheControl": breakpoints }))
            .block("msg_1", text("First"))
            .with("/requestRef", "r1");

        let transcript = read(&log.text());
        let exchange = &transcript.conversation.exchanges()[0];
        let body = transcript.request_body(exchange).unwrap().unwrap();
        serde_json::from_str::<Value>(&body).unwrap()["messages"][0]["content"].take()
    };

    assert_eq!(content_sent_with(json!([])), "one");
    assert_eq!(
        content_sent_with(json!([{ "path": ["messages", 0, "content", 0], "value": marker }])),
        json!([{ "type": "text", "text": "one", "cache_control": marker }])
    );
}
