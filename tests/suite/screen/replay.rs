//! Playing a transcript back in time.

use serde_json::json;

use crate::support::api;
use crate::support::log::{Log, call, text, working_session};
use crate::support::program::Home;
use crate::support::ui::Ui;

fn replaying(transcript: &str) -> Ui {
    let home = Home::new();
    let path = home.write("transcript", transcript);
    Ui::replaying(home, &path)
}

#[test]
fn a_replay_pauses_steps_and_seeks_with_the_bill_in_step() {
    let mut ui = replaying(&working_session().text());
    ui.shows("recorded timing").hides("I will run");
    ui.wait(1500).shows("I will run");
    ui.keys("<space>").wait(60_000).hides("cargo test");

    ui.keys(">").shows("cargo test");
    ui.keys(")").shows("$0.0240").hides("Thanks");
    ui.keys("(").hides("I will run");

    ui.keys("<space>").wait(60_000);
    ui.shows("■ end").shows("$0.0270");
    ui.keys("<left><left><left>").hides("You are welcome");
}

#[test]
fn a_stream_without_times_plays_at_a_steady_pace() {
    let mut ui = replaying(&api::sse(&api::events_for("#advise")));
    ui.shows("steady pace").wait(1000).shows("waiting");
}

#[test]
fn a_sub_agents_file_replays_at_its_own_time() {
    let main = Log::default()
        .prompt("go")
        .block("msg_1", call("t", "Task", json!({ "prompt": "dig" })))
        .turn("later", "Done");
    let agent = Log::default()
        .prompt("dig")
        .with("/timestamp", "2026-03-01T23:00:11Z")
        .block("msg_2", text("Found"))
        .with("/timestamp", "2026-03-01T23:00:12Z")
        .of_agent("1");

    let home = Home::new();
    let log = home.write("session.jsonl", main.text());
    home.write("session/subagents/agent-1.jsonl", agent.text());

    let mut ui = Ui::replaying(home, &log);
    ui.wait(3600).shows("sub-agent $0.0030").hides("later");
    ui.wait(9000).shows("$0.0090");
}
