//! Why the cache was not read, what that cost, and what another lifetime would have.

use serde_json::{Value, json};

use super::client::{SONNET, message};
use super::sized_log::{PREAMBLE, SizedLog};
use crate::support::log::{call, text};
use crate::support::program::Home;
use crate::support::{assert_has, lines};

fn cache_report(input: &str) -> Value {
    let run = Home::new().pipe(input.as_bytes(), &["cost", "-", "--cache", "--json"]);
    run.with_status(0).json()["cache"].take()
}

#[track_caller]
fn only_miss(input: &str) -> Value {
    let mut report = cache_report(input);
    assert_eq!(report["misses"].as_array().unwrap().len(), 1, "{report}");
    report["misses"][0].take()
}

fn request(messages: &[&str]) -> Value {
    let roles = ["user", "assistant"].iter().cycle();
    let messages: Vec<_> = roles
        .zip(messages)
        .map(|(role, content)| json!({ "role": role, "content": content }))
        .collect();
    json!({ "model": SONNET, "system": "A", "messages": messages })
}

/// A captured exchange that wrote 10,000 tokens to the cache and read none.
fn writing_all(seconds: u32, body: Value) -> Value {
    let usage = json!({ "cache_creation_input_tokens": 10_000, "output_tokens": 0 });
    let mut reply = message(&format!("msg_{seconds}"), text("hi"), usage);
    reply["model"] = body["model"].clone();

    json!({
        "request": { "method": "POST", "timestamp": seconds, "body": body },
        "response": { "status_code": 200, "body": reply },
    })
}

/// Two requests, of which the second is changed and sent after some seconds.
fn capture(seconds: u32, edit: impl Fn(&mut Value)) -> String {
    let mut body = request(&["one", "hi", "two"]);
    edit(&mut body);
    lines(&[
        writing_all(0, request(&["one"])),
        writing_all(seconds, body),
    ])
}

#[track_caller]
fn assert_explained(input: &str, reason: &str, lost_usd: f64) {
    let miss = only_miss(input);
    assert_eq!(miss["reason"], reason);
    assert_eq!(miss["lost_usd"], lost_usd);
}

#[test]
fn a_miss_in_a_capture_gets_its_cause_and_its_price() {
    assert_explained(
        &capture(600, |_| {}),
        "expired: 10 min idle on a 5m cache",
        0.023,
    );
    assert_explained(
        &capture(10, |body| body["system"] = "B".into()),
        "`system` changed",
        0.023,
    );
    assert_explained(
        &capture(10, |_| {}),
        "unknown: the transcript shows no cause",
        0.023,
    );

    let switched = capture(10, |body| body["model"] = "claude-opus-4-8".into());
    assert_explained(
        &switched,
        "the model changed from sonnet-5 to opus-4-8",
        0.0575,
    );
}

#[test]
fn a_changed_setting_is_the_cause_unless_the_preamble_changed_too() {
    let with_system = |system: &str| {
        capture(10, |body| {
            body["system"] = system.into();
            body["thinking"] = json!({ "type": "adaptive" });
        })
    };

    assert_eq!(
        only_miss(&with_system("A"))["difference"]["path"],
        "thinking"
    );
    assert_eq!(only_miss(&with_system("B"))["difference"]["path"], "system");
}

#[test]
fn spelling_out_the_default_effort_is_no_change() {
    let with_effort = |effort: &str| {
        capture(10, |body| {
            body["output_config"] = json!({ "effort": effort })
        })
    };

    assert_eq!(
        only_miss(&with_effort("low"))["reason"],
        "the effort changed from high to low"
    );
    assert_eq!(only_miss(&with_effort("high"))["cause"], "unknown");
}

#[test]
fn a_difference_is_quoted_where_it_lies_and_the_attribution_block_is_none() {
    let exchange = |seconds, version: &str, day: &str, messages| {
        let mut body = request(messages);
        let long_line = format!(
            "{} Today is {day}. {}",
            "Be brief. ".repeat(300),
            "Be kind. ".repeat(300)
        );
        body["system"] = json!([
            text(&format!("x-anthropic-billing-header: {version}")),
            text(&long_line)
        ]);
        writing_all(seconds, body)
    };
    let first = exchange(0, "1", "Monday", &["one"]);

    let miss = only_miss(&lines([
        &first,
        &exchange(10, "2", "Friday", &["one", "hi", "two"]),
    ]));
    assert_eq!(miss["difference"]["path"], "system[1].text");
    assert_has(
        miss["difference"]["before"].as_str().unwrap(),
        "Today is Monday",
    );
    assert_has(
        miss["difference"]["after"].as_str().unwrap(),
        "Today is Friday",
    );

    let miss = only_miss(&lines([
        &first,
        &exchange(10, "2", "Monday", &["one", "hi", "two"]),
    ]));
    assert_eq!(miss["cause"], "unknown");
}

#[test]
fn an_edit_in_the_middle_of_a_history_names_its_message() {
    let requests = [
        writing_all(0, request(&["one"])),
        writing_all(10, request(&["one", "hi", "two"])),
        writing_all(20, request(&["one", "hi", "two", "hi", "three"])),
        writing_all(
            30,
            request(&["one", "hi", "TWO", "hi", "three", "hi", "four"]),
        ),
    ];

    let report = cache_report(&lines(&requests));
    let mut misses = report["misses"].as_array().unwrap().iter();
    let last = misses.find(|miss| miss["line"] == 4).unwrap();
    assert_eq!(last["reason"], "`messages[2].content[0].text` changed");
}

fn long_conversation() -> SizedLog {
    SizedLog::new().prompt().read("a", 10_000).read("b", 10_000)
}

#[test]
fn a_first_request_and_a_hit_are_no_misses() {
    let report = cache_report(&long_conversation().answer().turn().text());

    assert_eq!(report["misses"], json!([]));
    assert_eq!(report["causes"][0]["cause"], "unknown");
    assert_eq!(report["lost_usd"], 0);
}

#[test]
fn what_came_just_before_a_miss_in_a_log_is_its_likely_cause() {
    let missing = |log: SizedLog| log.reading_only(PREAMBLE).answer();
    let after_call = |name| missing(long_conversation().tool("c", name, "", 100));
    let updated = missing(
        long_conversation()
            .answer()
            .with("/version", "2.1.1")
            .prompt(),
    )
    .with("/version", "2.1.2");

    for (log, cause) in [
        (after_call("Skill"), "skill_call"),
        (after_call("ToolSearch"), "tool_search"),
        (updated, "client_updated"),
        (
            missing(long_conversation().answer().prompt()),
            "history_rewritten",
        ),
    ] {
        let miss = only_miss(&log.text());
        assert_eq!(miss["cause"], cause);
        assert_eq!(miss["likely"], true);
    }
    assert_eq!(only_miss(&after_call("Bash").text())["cause"], "unknown");
}

#[test]
fn what_a_log_records_is_a_certain_cause() {
    let missing = |log: SizedLog| log.reading_only(PREAMBLE).answer();
    let diagnosis = json!({ "cache_miss_reason": { "type": "tools_changed" } });
    let cleared = json!({ "type": "system", "subtype": "microcompact_boundary" });
    let at_low_effort = long_conversation().answer().with("/effort", "low").prompt();

    for (log, cause) in [
        (
            missing(long_conversation()).with("/message/diagnostics", diagnosis),
            "tools_changed",
        ),
        (missing(long_conversation().add(cleared)), "results_cleared"),
        (
            missing(at_low_effort).with("/effort", "max"),
            "effort_changed",
        ),
    ] {
        let miss = only_miss(&log.text());
        assert_eq!(miss["cause"], cause);
        assert_eq!(miss["likely"], false);
    }
}

#[test]
fn a_compaction_that_keeps_the_preamble_loses_nothing() {
    let log = long_conversation().answer().compact(3000).answer();
    assert_eq!(cache_report(&log.text())["misses"], json!([]));
}

#[test]
fn a_run_of_calls_is_one_position_of_the_lookback() {
    let many_texts: Vec<_> = (0..22).map(|number| text(&number.to_string())).collect();
    let many_calls: Vec<_> = (0..22)
        .map(|number| call(&format!("c{number}"), "Read", json!({})))
        .collect();

    for (blocks, cause) in [(many_texts, "lookback"), (many_calls, "unknown")] {
        let log = long_conversation().respond(&blocks, 200).result("c0", 10);
        assert_eq!(
            only_miss(&log.reading_only(PREAMBLE).answer().text())["cause"],
            cause
        );
    }
}

#[test]
fn the_tokens_that_were_read_tell_where_the_prefix_broke() {
    let log = long_conversation().read("c", 10_000);
    let second_prompt = PREAMBLE + 10_020;

    for (read, place, line) in [
        (0, "start", json!(null)),
        (9000, "preamble", json!(null)),
        (second_prompt, "message", json!(4)),
    ] {
        let miss = only_miss(&log.clone().reading_only(read).answer().text());
        assert_eq!(miss["broke_at"], place);
        assert_eq!(miss["broke_at_line"], line);
    }
}

/// It writes 20,010 tokens, pauses until `time`, and writes those and 20 more again.
fn paused_until(time: &str) -> String {
    let log = SizedLog::new().turn().prompt().reading_only(0).answer();
    log.with("/timestamp", time).text()
}

#[test]
fn a_one_hour_cache_saves_only_on_pauses_that_it_outlasts() {
    let comparison = |time| {
        cache_report(&paused_until(time))["one_hour_cache"]["where_five_minutes_were_used"].take()
    };

    let half_an_hour = comparison("2026-03-01T23:30:00Z");
    assert_eq!(half_an_hour["saved_usd"], 0.046023);
    assert_eq!(half_an_hour["premium_usd"], 0.030045);

    let two_hours = comparison("2026-03-02T01:00:00Z");
    assert_eq!(two_hours["saved_usd"], 0);
    assert_eq!(two_hours["premium_usd"], 0.06006);
}

#[test]
fn the_report_leads_with_the_loss_and_counts_a_copied_miss_once() {
    let home = Home::new();
    home.write("logs/one.jsonl", paused_until("2026-03-01T23:30:00Z"));
    home.write("logs/copy.jsonl", paused_until("2026-03-01T23:30:00Z"));

    let shown = home.run(&["cost", "logs", "--cache"]).with_status(0).out;
    assert!(
        shown.starts_with("Lost to cache misses: ~$0.0460  1 miss"),
        "{shown}"
    );
    assert_has(&shown, "A one-hour cache would have saved ~$0.0160");
    assert_has(&shown, "→ Answer before the cache expires");
}

#[test]
fn a_loss_past_the_limit_fails_the_command() {
    let home = Home::new();
    home.write("log", paused_until("2026-03-01T23:30:00Z"));
    let with_limit = |dollars| home.run(&["cost", "log", "--max-lost", dollars]);

    with_limit("0.05").with_status(0);
    assert_has(
        &with_limit("0.04").with_status(1).errors,
        "more than --max-lost 0.04",
    );
    assert_has(&with_limit("much").with_status(2).errors, "give dollars");
}

#[test]
fn a_loss_is_complete_only_if_all_was_read_and_priced() {
    let sound = capture(600, |_| {});
    let mut unpriced = request(&["one", "hi", "two", "hi", "three"]);
    unpriced["model"] = "local".into();
    assert_eq!(cache_report(&sound)["complete"], true);

    for rest in [
        "{\"request\":{\"usage\n".to_owned(),
        lines(&[writing_all(610, unpriced)]),
    ] {
        let report = cache_report(&(sound.clone() + &rest));
        assert_eq!(report["lost_usd"], 0.023, "{rest}");
        assert_eq!(report["complete"], false, "{rest}");
    }
}

#[test]
fn a_premium_of_nothing_is_not_unknown() {
    let only_read = json!({ "cache_read_input_tokens": 10_000, "output_tokens": 0 });
    let mut first = writing_all(0, request(&["one"]));
    first["response"]["body"]["usage"] = only_read;
    let input = lines(&[first, writing_all(600, request(&["one", "hi", "two"]))]);

    let ran = Home::new().pipe(input.as_bytes(), &["cost", "-", "--cache"]);

    let words: Vec<_> = ran.out.split_whitespace().collect();
    assert_has(&words.join(" "), "and ~$0.0000 more for its writes");
}
