//! Servers in `compare`.

use serde_json::json;

use super::Rig;
use crate::support::{assert_has, mcp};

const COMPARE: [&str; 9] = [
    "compare",
    "--prompts",
    "tasks.jsonl",
    "--setup",
    "sonnet-5",
    "--setup",
    "haiku-4-5",
    "--yes",
    "--json",
];

#[test]
fn each_run_has_a_server_of_its_own_in_its_own_folder() {
    let rig = Rig::new();
    rig.home.write("case/notes.txt", "");
    let task = json!({
        "prompt": "#use fake__echo {}",
        "folder": "case",
        "check": ["sh", "-c", "test -e notes.txt && test $(grep -c tools/call server.log) = 1"],
    });
    rig.home.write("tasks.jsonl", task.to_string());

    let runs = rig.home.run(&COMPARE).with_status(0).json();

    assert_eq!(
        [&runs[0]["passed"], &runs[1]["passed"]],
        [true; 2],
        "{runs}"
    );
    assert!(!rig.home.path("server.log").exists());
    assert!(!rig.home.path("case/server.log").exists());
}

#[test]
fn a_run_whose_server_does_not_start_is_an_error_and_costs_nothing() {
    let rig = Rig::with_config(&mcp::config("fake", "dies"));
    rig.home.write("tasks.jsonl", r#"{"prompt":"hello"}"#);

    let ran = rig.home.run(&COMPARE).with_status(1);

    assert_has(&ran.out, "the server fake did not start");
    assert!(rig.api.received().is_empty());
}
