//! What the audit says of the calls: outcomes, errors, waits, moments and places.

use counsel::export::Format;
use serde_json::{Value, json};

use super::advised::{Advised, OPUS, audit_of, study_of, study_of_files};
use super::client::{SONNET, Stream, iteration, message, usage};
use crate::support::log::{advice, call, consult, result, text};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, export, lines, read};

#[test]
fn every_state_is_counted_and_every_error_code_explained() {
    let encrypted = json!({ "type": "advisor_redacted_result", "encrypted_content": "x" });
    let log = Advised::default()
        .asks(10_000)
        .gets_cut_off(10_000)
        .fails("prompt_too_long")
        .fails("overloaded")
        .fails("prompt_too_long")
        .prompt()
        .step(&[consult("srvtoolu_lost")])
        .prompt()
        .step_with_result(encrypted)
        .billed(10_000)
        .answers()
        .billed(10_000);

    let study = study_of(&log);
    assert_eq!(
        study["outcomes"],
        json!({
            "advice": 1, "encrypted": 1, "truncated": 1, "failed": 3, "never answered": 1,
            "unknown": 1, "deferred": 0, "waiting": 0,
        })
    );
    assert_eq!(study["errors"][0]["error_code"], "prompt_too_long");
    assert_eq!(study["errors"][0]["calls"], 2);
    assert_eq!(
        study["errors"][1]["explanation"],
        "the advisor had no capacity"
    );
    assert_eq!(study["calls"][3]["error_code"], "overloaded");
}

#[test]
fn an_error_code_from_standard_input_is_read_and_stays_text() {
    let log = Advised::default().fails("new\u{1b}[2Jcode");
    let ran = Home::new().pipe(log.text().as_bytes(), &["cost", "-", "--advisor"]);

    assert_has(&ran.out, "1 failed with new");
    assert_lacks(&ran.out, "\u{1b}");
}

#[test]
fn waits_have_a_median_a_slow_end_and_a_total() {
    let mut log = Advised::default();
    for seconds in 1..=20 {
        log = log.asks(10_000);
        let [.., call, result] = log.log.records.as_mut_slice() else {
            unreachable!("a consultation is two records");
        };
        call["timestamp"] = format!("2026-03-02T10:{seconds:02}:00Z").into();
        result["timestamp"] = format!("2026-03-02T10:{seconds:02}:{seconds:02}Z").into();
    }

    let study = study_of(&log);
    assert_eq!(study["wait_seconds"], 210.0);
    assert_eq!(
        study["waits"],
        json!({
            "timed_calls": 20, "median_seconds": 10.5, "p90_seconds": 18.0,
            "longest_seconds": 20.0, "complete": true,
        })
    );
}

#[test]
fn a_deferred_call_counts_where_it_was_asked_and_the_tool_is_not_its_wait() {
    let mut log = Advised::default()
        .asks(10_000)
        .prompt()
        .step(&[consult("srvtoolu_late"), call("t1", "Bash", json!({}))]);
    log.log = log.log.user(json!([result("t1", "ok")]));
    let log = log.step(&[advice("srvtoolu_late", "So.")]).billed(11_000);

    let study = study_of(&log);
    assert_eq!(study["consult_rate"], 1.0);
    assert_eq!(study["asked"], json!({ "start": 2, "middle": 0, "end": 0 }));
    assert_eq!(study["wait_seconds"], 10.0);
    assert_eq!(study["lower_bounds"], json!(["wait_seconds"]));
}

#[test]
fn a_call_is_at_the_start_in_the_middle_or_at_the_end_of_its_turn() {
    let mut log = Advised::default().asks(10_000);
    for _ in 0..3 {
        log = log.step_with_advice(10_000);
    }

    let asked = &study_of(&log.answers())["asked"];
    assert_eq!(*asked, json!({ "start": 1, "middle": 2, "end": 1 }));
}

#[test]
fn the_calls_of_sub_agents_are_set_apart_and_reread_only_their_own_history() {
    let main = Advised::named("main").asks(10_000);
    let mut agent = Advised::named("agent").asks(20_000);
    agent.log = agent.log.of_agent("a1");

    let study = study_of_files(&[main.text(), agent.text()]);
    assert_eq!(
        study["sub_agents"],
        json!({ "calls": 1, "usd": 0.1025, "complete": true })
    );
    assert_eq!(study["cost_parts"]["reread"]["tokens"], 0);
}

#[test]
fn the_text_has_the_costliest_calls_with_their_lines_and_the_json_has_all() {
    let mut log = Advised::default();
    for number in 0..50 {
        log = log.asks(if number == 6 { 90_000 } else { 10_000 });
    }
    let home = Home::new();
    home.write("log.jsonl", log.text());

    let text = audit_of(&home, &["log.jsonl"]);
    assert_has(&text, "The 5 costliest of 50 calls");
    assert_has(
        &text,
        "line $0.4525 opus-4-8 90k 100 10.0 s advice 03-01 23:03 20 ",
    );
    assert_has(&text, "In log.jsonl");
    assert_eq!(text.matches("10.0 s advice").count(), 5);

    let calls = &study_of(&log)["calls"];
    assert_eq!(calls.as_array().unwrap().len(), 50);
    assert_eq!(calls[6]["line"], 20);
}

/// A run of `claude -p` whose advisor's usage is only in its `result`.
fn stream_with_calls(count: usize) -> String {
    let mut stream = Stream::new("s");
    for number in 0..count {
        let id = format!("srvtoolu_{number}");
        for block in [consult(&id), advice(&id, "So.")] {
            let mut message = message("msg_1", block, usage(1000, 1));
            message["stop_reason"] = Value::Null;
            stream = stream.add(json!({ "type": "assistant", "message": message }));
        }
    }

    let model_usage = json!({
        SONNET: { "inputTokens": 1000, "outputTokens": 100 },
        OPUS: { "inputTokens": 20_000, "outputTokens": 200 },
    });
    let total = json!({ "type": "result", "usage": usage(1000, 100), "modelUsage": model_usage });
    lines(&stream.add(total).lines)
}

#[test]
fn a_running_total_prices_a_call_only_if_it_can_be_of_no_other() {
    let one = study_of_files(&[stream_with_calls(1)]);
    assert_eq!(one["calls"][0]["usd"], 0.105);
    assert_eq!(one["unassigned_usd"], 0);

    let two = study_of_files(&[stream_with_calls(2)]);
    assert_eq!(two["calls"][0]["usd"], Value::Null);
    assert_eq!(two["unassigned_usd"], 0.105);
    assert_eq!(two["cost_parts"]["input"]["usd"], 0.1);
    assert_eq!(two["cost_parts"]["reread"]["complete"], false);
}

#[test]
fn each_of_many_calls_in_one_response_gets_its_own_iteration() {
    let mut content = vec![text("A")];
    let mut iterations = vec![iteration("message", None, 1000, 100)];
    for number in 1..=300 {
        let id = format!("srvtoolu_{number}");
        let mut result = advice(&id, "So.");
        if number % 3 == 0 {
            result["content"] = json!({ "type": "advisor_tool_result_error" });
        } else {
            iterations.push(iteration("advisor_message", Some(OPUS), number, 0));
        }
        content.extend([consult(&id), result]);
    }

    let mut response = message("msg_1", Value::Null, usage(1000, 100));
    response["content"] = content.into();
    response["usage"]["iterations"] = iterations.into();

    let markdown = export(&read(&response.to_string()), Format::Markdown);
    let cards: Vec<_> = markdown
        .lines()
        .filter(|line| line.contains(" in · ") || line.contains("failed"))
        .collect();
    assert_eq!(cards.len(), 300);
    assert_has(cards[298], "299 in");
    assert_has(cards[299], "failed");

    let calls = &study_of_files(&[response.to_string()])["calls"];
    assert_eq!(calls[298]["tokens"]["input_tokens"], 299);
    assert_eq!(calls[299]["tokens"], Value::Null);
}
