//! Usage that is in no `assistant` record of a plain log. Each made-up response costs $0.003.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::client::{
    SONNET, Stream, agreed_total, cost, cost_state, message, model_usage, report, total_of, usage,
};
use crate::support::log::{Log, advice, call, consult, result, text};
use crate::support::program::Home;
use crate::support::{api, assert_has, assert_lacks, lines};

fn delegating() -> Log {
    Log::default()
        .prompt("Survey")
        .block("msg_1", call("t1", "Agent", json!({ "prompt": "Count" })))
}

fn progress(id: &str, block: Value, usage: Value) -> Value {
    let quoted = json!({ "type": "assistant", "uuid": id, "message": message(id, block, usage) });
    json!({ "type": "progress", "parentToolUseID": "t1", "data": { "type": "agent_progress", "agentId": "a1", "message": quoted } })
}

fn finished(log: Log, tool_calls: u32, last_usage: Value) -> Log {
    let details = json!({ "agentId": "a1", "totalToolUseCount": tool_calls, "usage": last_usage });
    log.user(json!([result("t1", "Six")]))
        .with("/toolUseResult", details)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_sub_agent_is_billed_from_its_progress_records_and_its_result() {
    let searching = progress("msg_a", call("t2", "Grep", json!({})), usage(1000, 100));
    let log = delegating().add(searching.clone()).add(searching);

    assert_eq!(total_of(&log.text()), "0.006");
    assert_eq!(
        total_of(&finished(log.clone(), 1, usage(2000, 200)).text()),
        "0.012"
    );
    assert_eq!(
        total_of(&finished(log, 5, usage(2000, 200)).text()),
        "≥0.012"
    );
}

#[test]
fn a_result_completes_the_last_response_of_a_sub_agents_own_log() {
    let home = Home::new();
    let own_log = Log::default()
        .turn("Count", "Six")
        .with("/message/stop_reason", Value::Null)
        .with("/message/usage", usage(2000, 2));
    home.write(
        "logs/s.jsonl",
        finished(delegating(), 0, usage(2000, 200)).text(),
    );
    home.write(
        "logs/s/subagents/agent-a1.jsonl",
        own_log.of_agent("a1").text(),
    );

    assert_eq!(agreed_total(&home, "logs/s.jsonl"), "0.009");
    assert_eq!(cost(&home, &["logs"]), "0.009");
}

#[test]
fn a_missing_sub_agent_is_a_lower_bound_until_a_running_total_covers_it() {
    let launched = json!({ "status": "async_launched", "agentId": "a1" });
    let in_background = delegating()
        .user(json!([result("t1", "Started")]))
        .with("/toolUseResult", launched);

    for log in [in_background, finished(delegating(), 3, usage(2000, 200))] {
        assert_eq!(total_of(&log.text()), "≥0.003");
        assert_eq!(
            total_of(&log.add(cost_state(model_usage(6000, 600))).text()),
            "0.018"
        );
    }
}

#[test]
fn interleaved_compaction_calls_get_their_own_models() {
    let attachment = |fields: Value| json!({ "type": "attachment", "attachment": fields });
    let sent = |model| {
        attachment(json!({ "type": "model_call", "source": "compact", "sent": { "model": model } }))
    };
    let came = |input| {
        attachment(
            json!({ "type": "model_call", "came": { "stop_reason": "end_turn", "usage": usage(input, 0) } }),
        )
    };
    let begun = Log::default()
        .add(sent("claude-haiku-4-5"))
        .add(sent(SONNET))
        .add(came(1000));
    let answered = begun.clone().add(came(5000)).with("/parentUuid", "u0");

    for (calls, expected) in [(begun, "≥0.005"), (answered, "0.01")] {
        let home = Home::new();
        home.write("s.jsonl", Log::default().turn("one", "First").text());
        home.write(
            "s/subagents/model-calls/calls.jsonl.record",
            calls.of_agent("model-calls").text(),
        );
        assert_eq!(agreed_total(&home, "s.jsonl"), expected);
    }
}

#[test]
fn what_only_cost_state_has_is_a_named_remainder() {
    let home = Home::new();
    home.write(
        "s.jsonl",
        Log::default()
            .turn("one", "First")
            .add(cost_state(model_usage(1500, 150)))
            .text(),
    );

    assert_eq!(agreed_total(&home, "s.jsonl"), "0.0045");
    assert_eq!(report(&home, &["s.jsonl"])["remainder_usd"], 0.0015);
    assert_has(
        &home.run(&["cost", "s.jsonl"]).out,
        "$0.0015 for titles, prompt suggestions",
    );
}

#[test]
fn a_running_total_may_have_been_through_a_data_tool() {
    let counts = json!({ SONNET: { "inputTokens": 2000.0, "outputTokens": "200" } });
    let log = Log::default().turn("Hello", "Hi.").add(cost_state(counts));
    assert_eq!(
        crate::support::total(&crate::support::read(&log.text())),
        "0.006"
    );
}

#[test]
fn a_remainder_keeps_its_lifetimes_and_is_no_long_request() {
    let seen = Stream::new("s").answer("msg_1", "Done", 1000);
    let written = json!({ SONNET: {
        "inputTokens": 1000, "outputTokens": 1, "cacheCreationInputTokens": 3000,
        "cacheCreationEphemeral5mInputTokens": 2000, "cacheCreationEphemeral1hInputTokens": 1000,
    } });
    assert_eq!(total_of(&seen.clone().result(written).text()), "0.01101");

    // Above 200,000 tokens this model costs double, and only the client knows whether that was one prompt.
    for (stated, expected) in [
        (json!(0.9), "0.90201"),
        (json!(1.8), "1.80201"),
        (Value::Null, "≥0.90201"),
    ] {
        let mut totals = model_usage(1000, 1);
        totals["claude-sonnet-4-5"] =
            json!({ "inputTokens": 300_000, "outputTokens": 0, "costUSD": stated });
        assert_eq!(total_of(&seen.clone().result(totals).text()), expected);
    }
}

#[test]
fn a_streams_remainder_on_the_advisors_model_is_the_advisors() {
    let mut stream = Stream::new("s");
    for block in [consult("s1"), advice("s1", "Do less.")] {
        stream = stream.answer("msg_1", "", 1000);
        stream.lines.last_mut().unwrap()["message"]["content"] = json!([block]);
    }
    let mut totals = model_usage(1000, 100);
    totals["claude-opus-4-8"] = json!({ "inputTokens": 2000, "outputTokens": 200 });

    let home = Home::new();
    home.write("run.jsonl", stream.result(totals).text());
    assert_eq!(agreed_total(&home, "run.jsonl"), "0.018");
    assert_eq!(
        report(&home, &["run.jsonl"])["advisor"],
        json!({ "calls": 1, "usd": 0.015, "complete": true })
    );
}

#[test]
fn compressed_logs_read_like_plain_ones_with_their_sub_agents() {
    let home = Home::new();
    let log = Log::default().turn("one", "First").text();
    let sub_agent = Log::default().turn("two", "Second").of_agent("a1").text();
    home.write("logs/s.jsonl.gz", gzip(&log));
    home.write(
        "logs/s/subagents/agent-a1.jsonl.zst",
        zstd::encode_all(sub_agent.as_bytes(), 1).unwrap(),
    );

    assert_eq!(agreed_total(&home, "logs/s.jsonl.gz"), "0.006");
    assert_eq!(cost(&home, &["logs"]), "0.006");
    assert_eq!(
        home.pipe(&gzip(&log), &["cost", "-", "--json"]).json()["usd"],
        0.003
    );
}

#[test]
fn a_compressed_log_that_breaks_off_keeps_what_came_before() {
    let mut bytes = gzip(&Log::default().turn("one", "First").text());
    bytes.truncate(bytes.len() - 4);

    let home = Home::new();
    home.write("s.jsonl.gz", bytes);
    assert_eq!(agreed_total(&home, "s.jsonl.gz"), "≥0.003");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_log_has_the_sub_agents_of_the_real_file() {
    let home = Home::new();
    let log = home.write("logs/s.jsonl", Log::default().turn("one", "First").text());
    home.write(
        "logs/s/subagents/agent-a1.jsonl",
        Log::default().turn("two", "Second").of_agent("a1").text(),
    );
    std::os::unix::fs::symlink(log, home.path("latest")).unwrap();

    assert_eq!(agreed_total(&home, "latest"), "0.006");
    assert_eq!(cost(&home, &["latest", "logs"]), "0.006");
}

#[test]
fn coworks_logs_are_found_and_its_audit_stream_is_not_billed_again() {
    let home = Home::new();
    let task = "Library/Application Support/Claude/local-agent-mode-sessions/org/account/local_1";
    let id = "msg_01MadeUpCowork";
    let log = Log::default().prompt("Sort").block(id, text("Sorted"));
    let audit = Stream::new("session")
        .answer(id, "Sorted", 1000)
        .result(model_usage(1000, 100));
    home.write(
        &format!("{task}/.claude/projects/p/session.jsonl"),
        log.text(),
    );
    home.write(&format!("{task}/audit.jsonl"), audit.text());

    assert_eq!(cost(&home, &[]), "0.003");
}

#[test]
fn a_cassette_may_hold_compressed_bodies_aliases_and_other_traffic() {
    let answer = message("msg_1", text("Plum"), usage(1000, 100)).to_string();
    let cassette = format!(
        "# made up
version: 1
interactions:
- request: {{method: GET, uri: 'https://example.test/v1/models'}}
  response: {{status: {{code: 200}}, body: {{string: '{{}}'}}}}
- request:
    method: POST
    uri: &address https://example.test/v1/messages
    headers: {{x-api-key: [sk-ant-made-up-cassette-key]}}
    parsed_body:
      model: {SONNET}
      messages: [{{role: user, content: Name a fruit}}]
  response:
    status: {{code: 200}}
    headers: {{Content-Encoding: [gzip]}}
    body:
      string: !!binary |
        {}
- request: {{method: POST, uri: *address}}
  response:
    status: {{code: 200}}
    body: {{string: '{}'}}
",
        STANDARD.encode(gzip(&answer)),
        answer.replace("msg_1", "msg_2"),
    );

    let home = Home::new();
    home.write("cassette.yaml", cassette.replace('\n', "\r\n"));
    assert_eq!(agreed_total(&home, "cassette.yaml"), "0.006");

    let shown = home.run(&["export", "cassette.yaml"]).out;
    assert_has(&shown, "Name a fruit");
    assert_lacks(&shown, "cassette-key");
}

#[test]
fn a_cassette_that_swells_through_aliases_is_refused() {
    let mut cassette = "interactions:\n- a0: &a0 [x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..12 {
        let earlier = vec![format!("*a{}", level - 1); 8].join(", ");
        cassette.push_str(&format!("  a{level}: &a{level} [{earlier}]\n"));
    }

    let home = Home::new();
    home.write("cassette.yaml", cassette);
    assert_has(
        &home.run(&["cost", "cassette.yaml"]).with_status(2).errors,
        "through aliases",
    );
}

#[test]
fn a_captured_response_is_billed_without_its_request() {
    let stream = api::sse(&api::events_for("#advise"));
    let entry = |method| {
        json!({
            "request": { "method": method, "url": "https://example.test/v1/messages" },
            "response": { "status": 200, "content": { "text": if method == "POST" { &stream } else { "" } } },
        })
    };
    assert_eq!(
        total_of(&lines(&[
            json!({ "log": { "entries": [entry("OPTIONS"), entry("POST")] } })
        ])),
        "0.021"
    );
}

#[test]
fn a_regional_request_costs_more_although_its_response_names_the_bare_model() {
    let log = Log::default().turn("one", "First");
    for (requested, expected) in [
        ("eu.anthropic.claude-sonnet-5", "0.0033"),
        ("global.anthropic.claude-sonnet-5", "0.003"),
    ] {
        assert_eq!(
            total_of(&log.clone().with("/requestedModel", requested).text()),
            expected
        );
    }
}
