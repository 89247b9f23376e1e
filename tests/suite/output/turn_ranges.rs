//! `export --turns`: what each format holds of a range, and what it says that the range cost.

use counsel::export::{Format, TurnRange};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::support::log::{Log, call, result, working_session};
use crate::support::program::{Home, Ran};
use crate::support::{assert_has, assert_lacks};

fn export(home: &Home, turns: &str, format: &str) -> Ran {
    let path = home.path("session.jsonl");
    home.run(&[
        "export",
        path.to_str().unwrap(),
        "--turns",
        turns,
        "--format",
        format,
    ])
}

fn home_with(log: &str) -> Home {
    let home = Home::new();
    home.write("session.jsonl", log);
    home
}

fn three_turns() -> Log {
    Log::default()
        .turn("alpha", "Alpha.")
        .turn("beta", "Beta.")
        .turn("gamma", "Gamma.")
}

#[test]
fn a_range_includes_both_ends_and_may_be_open_or_count_back() {
    let among_five = |text: &str| text.parse().and_then(|range: TurnRange| range.among(5));

    for (text, turns) in [
        ("2..4", 2..=4),
        ("3", 3..=3),
        ("4..", 4..=5),
        ("..2", 1..=2),
        ("-2..", 4..=5),
        ("-1", 5..=5),
        ("-9..99", 1..=5),
    ] {
        assert_eq!(among_five(text), Ok(turns), "{text}");
    }
    for text in [
        "",
        "0..2",
        "4..2",
        "6..",
        "..-6",
        "1-3",
        "1..2..3",
        "99999999999999999999",
    ] {
        assert!(among_five(text).is_err(), "{text}");
    }
}

#[test]
fn every_format_holds_the_range_and_nothing_else() {
    let home = home_with(&three_turns().text());
    for format in Format::VARIANTS {
        let text = export(&home, "2..2", format.name())
            .with_status(0)
            .out
            .to_lowercase();
        assert_has(&text, "beta");
        assert_lacks(&text, "alpha");
        assert_lacks(&text, "gamma");
    }
}

#[test]
fn the_cost_is_that_of_the_range_beside_that_of_the_whole() {
    let home = home_with(&working_session().text());
    for format in ["markdown", "html", "outline"] {
        let first = export(&home, "..1", format).out;
        assert_has(
            &first,
            "This is turn 1 of 2. Its cost is $0.0240: executor $0.0090, advisor $0.0150",
        );
        assert_has(&first, "The whole conversation cost $0.0270.");
        assert_has(
            &export(&home, "-1", format).out,
            "turn 2 of 2. Its cost is $0.0030, at",
        );
    }
}

#[test]
fn what_could_not_be_read_makes_it_a_lower_bound() {
    let log = three_turns().text().replacen("{\"", "{\"broken\n{\"", 1);
    assert_has(
        &export(&home_with(&log), "3", "markdown").out,
        "Its cost is ≥$0.0030",
    );
}

#[test]
fn a_sub_agent_goes_with_the_turn_that_started_it() {
    let log = Log::default()
        .turn("alpha", "Alpha.")
        .prompt("beta")
        .block("msg_task", call("t", "Task", json!({ "prompt": "dig" })))
        .user(json!([result("t", "Dug.")]));
    let home = home_with(&log.text());
    let agent = Log::default().turn("dig", "Found it").of_agent("1");
    home.write("session/subagents/agent-1.jsonl", agent.text());

    let second = export(&home, "2", "markdown").out;
    assert_has(&second, "Found it");
    assert_has(&second, "Its cost is $0.0060");
    assert_lacks(&export(&home, "1", "responses").out, "Found it");
}

#[test]
fn messages_of_a_range_are_a_valid_history() {
    let home = home_with(&working_session().turn("More", "Gladly.").text());
    let messages = export(&home, "..2", "messages").json();
    assert_eq!(messages.as_array().map(Vec::len), Some(8));

    let request: Value = json!({ "model": "claude-sonnet-5", "max_tokens": 10, "messages": export(&home, "2..", "messages").json().as_array().unwrap()[..3] });
    home.pipe(request.to_string().as_bytes(), &["check", "-"])
        .with_status(0);
}

#[test]
fn a_range_past_the_end_says_how_many_turns_there_are() {
    let ran = export(&home_with(&three_turns().text()), "4..9", "markdown").with_status(2);
    assert_has(&ran.errors, "which has 3 turns");
    assert_eq!(ran.out, "");
}
