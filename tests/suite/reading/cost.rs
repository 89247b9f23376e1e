//! The `cost` command over logs and folders.

use serde_json::{Value, json};

use super::client::report;
use crate::support::log::{Log, call, result, text, working_session};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, read, total};

#[test]
fn a_response_counts_once_across_lines_forks_and_copies() {
    let partial = Log::default()
        .prompt("go")
        .block("msg_1", text("One"))
        .with("/message/usage/output_tokens", 3)
        .with("/message/stop_reason", Value::Null);
    let whole = partial.clone().block("msg_1", text("Two"));
    let fork = whole
        .clone()
        .with("/requestId", Value::Null)
        .turn("more", "Three");

    let home = Home::new();
    for (name, log) in [("a", &partial), ("b", &whole), ("c", &fork), ("d", &whole)] {
        home.write(&format!("claude/projects/p/{name}.jsonl"), log.text());
    }

    let all = report(&home, &[]);
    assert_eq!(all["usd"], 0.006);
    assert_eq!(all["responses"], 2);
    assert_eq!(all["complete"], true);

    let partial_alone = report(&home, &["claude/projects/p/a.jsonl"]);
    assert_eq!(partial_alone["complete"], false);
}

fn gateway_response(log: Log, block: Value, input: u32) -> Log {
    log.block("always-this-id", block)
        .with("/requestId", Value::Null)
        .with("/message/usage/input_tokens", input)
}

#[test]
fn a_gateway_that_reuses_one_id_does_not_collapse_responses() {
    let mut log = Log::default().prompt("one");
    log = gateway_response(log, call("t", "Read", json!({})), 1000);
    log = log.user(json!([result("t", "ok")]));
    log = gateway_response(log, text("Done"), 2000);
    log = log.prompt("two");
    log = gateway_response(log, text("Done"), 2000);

    let home = Home::new();
    home.write("log", log.text());
    assert_eq!(total(&read(&log.text())), "0.013");
    assert_eq!(report(&home, &["log"])["usd"], 0.013);
}

#[test]
fn a_log_includes_its_sub_agents_and_names_what_is_unpriced() {
    let agent = Log::default()
        .turn("help", "ok")
        .turn("again", "ok")
        .with("/message/model", "local")
        .of_agent("1");
    let home = Home::new();
    home.write("session.jsonl", working_session().text());
    home.write("session/subagents/deep/agent-1.jsonl", agent.text());

    let all = report(&home, &["session.jsonl"]);
    assert_eq!(all["usd"], 0.03);
    assert_eq!(all["unpriced"], json!(["local"]));
    assert_eq!(all["complete"], false);
    assert_eq!(all["advisor"]["calls"], 1);
    assert_eq!(all["advisor"]["usd"], 0.015);
    assert_eq!(all["models"]["claude-sonnet-5"]["usd"], 0.015);

    home.configure("models.local.prices = { input = 1, output = 10 }");
    assert_eq!(report(&home, &["session.jsonl"])["usd"], 0.032);
}

fn csv(home: &Home, log: &str, flags: &[&str]) -> String {
    let arguments = [&["cost", "-", "--csv"], flags].concat();
    home.pipe(log.as_bytes(), &arguments).with_status(0).out
}

#[test]
fn days_are_local() {
    let log = working_session().text();
    let since_the_second = ["--by", "day", "--since", "2026-03-02"];

    let utc = Home::new();
    assert_has(&csv(&utc, &log, &["--by", "day"]), "\n2026-03-01,");
    assert_lacks(&csv(&utc, &log, &since_the_second), "2026");

    let east = Home::new().with("TZ", "EAST-9");
    assert_has(&csv(&east, &log, &since_the_second), "\n2026-03-02,");
}

#[test]
fn cells_stay_text_in_a_spreadsheet() {
    let log = working_session().text().replace("/made/up", "=cmd()");
    assert_has(&csv(&Home::new(), &log, &["--by", "project"]), "\n'=cmd(),");
}

#[test]
fn a_damaged_line_makes_the_total_a_lower_bound() {
    let log = working_session()
        .text()
        .replacen(r#""usage":{"#, r#""usage":{{"#, 1);

    let report = Home::new()
        .pipe(log.as_bytes(), &["cost", "-", "--json"])
        .json();
    assert_eq!(report["complete"], false);
    assert_eq!(total(&read(&log)), "≥0.027");
}
