//! `counsel check` as a command.

use serde_json::json;

use super::helpers::{MoreRecords, asked, split_by};
use crate::support::assert_has;
use crate::support::log::{call, result, text};
use crate::support::program::Home;

#[test]
fn the_command_explains_exits_1_and_never_overwrites() {
    let home = Home::new();
    let damaged = split_by(json!({ "type": "system", "subtype": "local_command" })).text();
    home.write("log", &damaged);

    insta::assert_snapshot!(home.run(&["check", "log"]).with_status(1).out);
    let findings = home.run(&["check", "log", "--json"]).with_status(1).json();
    assert_eq!(findings[0]["line"], 4);
    assert_eq!(findings[0]["claude_code"], "drops_and_retries");

    home.run(&["check", "log", "--repair", "log"])
        .with_status(2);
    let repair = home
        .run(&["check", "log", "--repair", "copy"])
        .with_status(0);
    assert_has(&repair.out, "structurally valid");
    home.run(&["check", "copy"]).with_status(0);
    assert_eq!(home.read("log"), damaged);
}

#[test]
fn an_error_that_no_edit_fixes_stays_in_the_copy() {
    let home = Home::new();
    home.write("log", asked().error("API Error: 400 no kites").text());

    let repair = home
        .run(&["check", "log", "--repair", "copy"])
        .with_status(1);
    assert_has(&repair.out, "1 finding that no edit can fix");
    assert_eq!(home.read("copy"), home.read("log"));
}

#[test]
fn a_finding_in_a_sub_agent_names_its_own_file() {
    let home = Home::new();
    let log = asked()
        .block("msg_1", call("t", "Agent", json!({ "prompt": "Question" })))
        .user(json!([result("t", "Done")]));
    let agent = asked().block("msg_2", text("")).of_agent("a1");
    home.write("log.jsonl", log.text());
    home.write("log/subagents/agent-a1.jsonl", agent.text());

    let findings = home
        .run(&["check", "log.jsonl", "--json"])
        .with_status(1)
        .json();
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_has(findings[0]["file"].as_str().unwrap(), "agent-a1.jsonl");
    assert_eq!(findings[0]["line"], 2);
}
