//! How often the advisor was offered, and how often it was consulted.

use serde_json::{Value, json};

use super::advised::{Advised, audit_of, study_of, study_of_files};
use super::samples::every_format;
use crate::support::log::{Log, text};
use crate::support::program::Home;
use crate::support::{assert_has, lines};

fn offers(study: &Value, unit: &str) -> [Value; 2] {
    ["offered", "consulted"].map(|count| study["offers"][unit][count].clone())
}

#[test]
fn the_rate_is_of_turns_and_conversations_that_never_asked_count() {
    let twice_in_a_turn = Advised::named("a")
        .asks(10_000)
        .step_with_advice(11_000)
        .step(&[text("A")])
        .answers();
    let never = Advised::named("b").answers().answers();
    let not_offered = Log::default().turn("one", "A");

    let study = study_of_files(&[twice_in_a_turn.text(), never.text(), not_offered.text()]);
    assert_eq!(study["consult_rate"], 0.25);
    assert_eq!(offers(&study, "turns"), [4, 1]);
    assert_eq!(offers(&study, "conversations"), [2, 1]);
    assert_eq!(offers(&study, "requests"), [6, 2]);
    assert_eq!(study["offer_unknown"]["turns"], 0);
}

#[test]
fn an_offer_that_is_never_taken_is_a_rate_of_zero_and_no_offer_is_none() {
    let home = Home::new();
    let offered = Advised::default().answers().answers();
    let not_offered = Log::default().turn("one", "A").text();
    home.write("offered.jsonl", offered.text());
    home.write("plain.jsonl", &not_offered);

    assert_eq!(study_of(&offered)["consult_rate"], 0.0);
    assert_eq!(study_of_files(&[not_offered])["consult_rate"], Value::Null);
    assert_has(
        &audit_of(&home, &["offered.jsonl"]),
        "not consulted. It was offered in 2 turns, and consulted in none.",
    );
    assert_has(&audit_of(&home, &["plain.jsonl"]), "No turn offered it.");
}

#[test]
fn each_effort_has_a_rate_of_its_own() {
    let log = Advised::default()
        .at_effort("high")
        .asks(10_000)
        .at_effort("low")
        .answers()
        .answers();

    let rows = &study_of(&log)["by_executor"];
    assert_eq!(rows[0]["executor"], "claude-sonnet-5");
    assert_eq!(rows[0]["effort"], "low");
    assert_eq!(rows[0]["offered"], 2);
    assert_eq!(rows[0]["consult_rate"], 0.0);
    assert_eq!(rows[1]["effort"], "high");
    assert_eq!(rows[1]["consult_rate"], 1.0);
    assert_eq!(rows[1]["usd"], 0.0525);
}

#[test]
fn only_a_format_with_the_request_shows_an_offer() {
    for (name, sample) in every_format() {
        let study = study_of_files(&[sample]);
        assert_eq!(study["outcomes"]["advice"], 1, "{name}");

        if ["HAR", "cassette", "claude-trace", "claude-tap"].contains(&name) {
            assert_eq!(study["consult_rate"], 1.0, "{name}");
        } else {
            assert_eq!(study["consult_rate"], Value::Null, "{name}");
            assert_eq!(study["offer_unknown"], json!({ "turns": 1, "calls": 1 }));
        }
    }
}

#[test]
fn a_response_whose_offer_is_unknown_is_no_refusal() {
    let home = Home::new();
    let bare_message = &Log::default().turn("one", "A").records[1]["message"];
    home.write("logs/message.json", bare_message.to_string());
    home.write("logs/log.jsonl", Advised::default().asks(10_000).text());

    let text = audit_of(&home, &["logs"]);
    assert_has(&text, "offered in 1 turn, and consulted in 1 (100%)");
    assert_has(&text, "Not counted in the rate: the record of 1 turn");
}

#[test]
fn a_turn_counts_once_when_each_of_two_files_has_its_best_half() {
    let whole = Advised::default().asks(10_000).step(&[text("A")]).log;

    let mut files = Vec::new();
    for unfinished in [1..3, 3..4] {
        let mut records = whole.records.clone();
        for record in &mut records[unfinished] {
            record["message"]["stop_reason"] = Value::Null;
        }
        files.push(lines(&records));
    }

    let study = study_of_files(&files);
    assert_eq!(offers(&study, "turns"), [1, 1]);
    assert_eq!(offers(&study, "requests"), [2, 1]);
}

#[test]
fn a_period_counts_only_its_own_turns() {
    let mut log = Advised::default().asks(10_000).answers();
    log.log = log.log.with("/timestamp", "2026-03-02T10:00:00Z");
    let home = Home::new();
    home.write("log.jsonl", log.text());

    let text = audit_of(&home, &["log.jsonl", "--since", "2026-03-02"]);
    assert_has(&text, "offered in 1 turn, and consulted in none");
}
