//! What the audit says to change, and the dollars behind it.

use serde_json::Value;

use super::advised::{Advised, audit_of, study_of};
use crate::support::assert_has;
use crate::support::program::Home;

fn changes_for(log: &Advised) -> Vec<Value> {
    serde_json::from_value(study_of(log)["changes"].take()).unwrap()
}

fn change_for(log: &Advised, kind: &str) -> Option<Value> {
    let mut changes = changes_for(log).into_iter();
    changes.find(|change| change["kind"] == kind)
}

#[test]
fn changes_are_ranked_by_dollars_and_savings_are_estimates() {
    let log = Advised::default()
        .asks(100_000)
        .asks(100_000)
        .gets_cut_off(100_000);

    let mut ranked = Vec::new();
    for change in changes_for(&log) {
        let kind = change["kind"].as_str().unwrap();
        ranked.push(format!("{kind} {} {}", change["usd"], change["estimate"]));
    }
    assert_eq!(
        ranked,
        [
            "advisor_model_alone 1.494 true",
            "cheaper_advisor 0.9045 true",
            "advisor_cache 0.775 true",
            "truncated 0.5025 false",
        ]
    );
}

#[test]
fn a_cheaper_advisor_ranks_no_lower_if_one_does() {
    let change = change_for(&Advised::default().asks(10_000), "cheaper_advisor").unwrap();

    assert_eq!(
        change["title"],
        "Use sonnet-5-5 as the advisor in place of opus-4-8"
    );
    assert_has(change["detail"].as_str().unwrap(), "encrypted");
}

#[test]
fn no_advisor_is_suggested_that_the_executor_cannot_take() {
    let mut log = Advised::default().asks(10_000);
    log.log = log
        .log
        .with("/message/model", "claude-fable-5-2")
        .with("/message/usage/iterations/1/model", "claude-fable-5-2");

    assert_eq!(changes_for(&log), [] as [Value; 0]);
}

#[test]
fn a_cache_that_is_on_is_not_suggested_again_and_one_that_loses_is_turned_off() {
    let written = |log: Advised| {
        log.asks(0)
            .with_count("cache_creation_input_tokens", 100_000)
    };
    let read = |log: Advised| log.asks(0).with_count("cache_read_input_tokens", 100_000);

    // The second call missed, which no setting is known to cure.
    let working = read(read(written(written(Advised::default()))));
    assert_eq!(change_for(&working, "advisor_cache"), None);

    let losing = change_for(&written(Advised::default()), "advisor_cache").unwrap();
    assert_eq!(losing["title"], "Turn the advisor's cache off");
    assert_eq!(losing["usd"], 0.125);
}

#[test]
fn long_advice_suggests_a_cap_unless_a_cap_already_cuts_advice_off() {
    let long = Advised::default()
        .asks(10_000)
        .with_count("output_tokens", 6048);

    assert_eq!(change_for(&long, "cap_output").unwrap()["usd"], 0.1);
    assert_eq!(change_for(&long.gets_cut_off(10_000), "cap_output"), None);
}

#[test]
fn a_failure_is_listed_if_it_was_paid_for_or_is_common() {
    let mut often_advised = Advised::default();
    for _ in 0..10 {
        often_advised = often_advised.asks(10_000);
    }

    let rare = often_advised.fails("execution_time_exceeded");
    assert_eq!(change_for(&rare, "failed"), None);

    let paid = change_for(&rare.billed(10_000), "failed").unwrap();
    assert_eq!(paid["usd"], 0.0525);
    assert_eq!(paid["stake"], "paid");

    let common = change_for(&Advised::default().fails("model_not_found"), "failed").unwrap();
    assert_eq!(common["usd"], 0);
}

#[test]
fn an_effort_that_hardly_consults_is_named_once_there_are_turns_enough() {
    let mut log = Advised::default()
        .at_effort("high")
        .asks(10_000)
        .at_effort("low");
    for _ in 0..9 {
        log = log.answers();
    }
    assert_eq!(change_for(&log, "low_consult_rate"), None);

    let home = Home::new();
    home.write("log.jsonl", log.answers().text());
    let text = audit_of(&home, &["log.jsonl"]);
    assert_has(&text, "spent $0.0300 Tell sonnet-5 at low effort");
    assert_has(&text, "0 of 10 turns");
    assert_has(&text, "At high effort its rate was 100%.");
}
