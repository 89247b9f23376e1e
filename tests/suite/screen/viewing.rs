//! Finding one's way in a transcript, replaying it, and the picker.

use serde_json::json;

use crate::support::log::{Log, call, consult, text, working_session};
use crate::support::program::Home;
use crate::support::ui::Ui;
use crate::support::{api, assert_has, read, total};

fn session() -> Ui {
    let mut ui = Ui::viewing(&working_session().text());
    ui.size = (80, 10);
    ui
}

#[test]
fn search_is_smart_about_case_and_opens_folded_output() {
    let mut ui = session();
    ui.hides("needle")
        .keys("/needle<enter>")
        .shows("the needle timed out")
        .shows("1 of 1");
    ui.keys("g/queue<enter>")
        .shows("1 of 2")
        .keys("n")
        .shows("2 of 2")
        .shows("now closes first")
        .keys("/Queue<enter>")
        .shows("no matches");
}

#[test]
fn keys_that_move_the_selection_do_no_harm_where_there_is_none() {
    Ui::viewing("")
        .keys("/a<esc><enter>JK<esc>kj<space>y")
        .shows("no messages here yet");
}

#[test]
fn jumps_land_on_advice_errors_and_prompts() {
    let mut ui = session();
    ui.keys("]yEy}y").keys("]").shows("no advisor call below");
    assert_eq!(
        [&ui.copied[0], &ui.copied[2]],
        ["Close the queue before the join.", "Thanks"]
    );
    assert_has(&ui.copied[1], "needle");
}

#[test]
fn a_filter_and_the_outline_narrow_the_view() {
    let mut ui = session();
    ui.keys("fadvisor<enter>")
        .shows("Close the queue")
        .hides("cargo test")
        .keys("<esc>o")
        .shows("◆ 1   $0.0240");
    ui.keys("Thanks<enter>").shows("You are welcome.");
}

#[test]
fn the_json_tree_folds_and_copies_the_value_at_the_cursor() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.keys("jj<enter>l")
        .shows("command: \"cargo")
        .keys("jjjjjjy")
        .keys("k<space>")
        .hides("command: \"cargo")
        .keys("y");
    assert_eq!(
        ui.copied,
        ["cargo test pool", r#"{"command":"cargo test pool"}"#]
    );
}

#[test]
fn the_advisor_card_names_each_state() {
    for (content, state) in [
        (
            json!({ "type": "advisor_redacted_result", "encrypted_content": "x" }),
            "encrypted",
        ),
        (
            json!({ "type": "advisor_result", "text": "Half", "stop_reason": "max_tokens" }),
            "truncated",
        ),
        (
            json!({ "type": "advisor_tool_result_error", "error_code": "overloaded" }),
            "the advisor had no capacity",
        ),
        (json!(null), "never answered"),
    ] {
        let last = if content.is_null() {
            text("So")
        } else {
            json!({ "type": "advisor_tool_result", "tool_use_id": "s", "content": content })
        };
        Ui::viewing(
            &Log::default()
                .prompt("go")
                .block("msg_1", consult("s"))
                .block("msg_1", last)
                .text(),
        )
        .shows(state);
    }
}

#[test]
fn enter_steps_into_a_sub_agent_and_esc_steps_out() {
    let home = Home::new();
    let log = home.write(
        "session.jsonl",
        Log::default()
            .prompt("go")
            .block("msg_1", call("t", "Task", json!({ "prompt": "dig" })))
            .text(),
    );
    home.write(
        "session/subagents/agent-1.jsonl",
        Log::default().turn("dig", "Found it").of_agent("1").text(),
    );
    Ui::opening(home, &log, false)
        .shows("sub-agent $0.0030")
        .keys("j<enter>")
        .shows("Found it")
        .keys("<esc>")
        .hides("Found it");
}

#[test]
fn a_replay_pauses_steps_and_seeks_with_the_bill_in_step() {
    let home = Home::new();
    let log = home.write("log", working_session().text());
    let mut ui = Ui::opening(home, &log, true);
    ui.shows("recorded timing")
        .hides("I will run")
        .wait(1500)
        .shows("I will run")
        .keys("<space>")
        .wait(60_000)
        .hides("cargo test");
    ui.keys(">")
        .shows("cargo test")
        .keys(")")
        .shows("$0.0240")
        .hides("Thanks")
        .keys("(")
        .hides("I will run");
    ui.keys("<space>")
        .wait(60_000)
        .shows("■ end")
        .shows("$0.0270")
        .keys("<left><left><left>")
        .hides("You are welcome");
    let stream = ui
        .home
        .write("stream", api::sse(&api::events_for("#advise")));
    Ui::opening(ui.home, &stream, true)
        .shows("steady pace")
        .wait(1000)
        .shows("waiting");
}

#[test]
fn a_sub_agents_file_replays_at_its_own_time() {
    let (home, at) = (Home::new(), |second| format!("2026-03-01T23:00:{second}Z"));
    let main = Log::default()
        .prompt("go")
        .block("msg_1", call("t", "Task", json!({ "prompt": "dig" })))
        .turn("later", "Done");
    let agent = Log::default()
        .prompt("dig")
        .with("/timestamp", at(11))
        .block("msg_2", text("Found"))
        .with("/timestamp", at(12));
    let log = home.write("session.jsonl", main.text());
    home.write(
        "session/subagents/agent-1.jsonl",
        agent.of_agent("1").text(),
    );
    Ui::opening(home, &log, true)
        .wait(3600)
        .shows("sub-agent $0.0030")
        .hides("later")
        .wait(9000)
        .shows("$0.0090");
}

#[test]
fn any_conversation_can_be_continued_in_chat() {
    let mut ui = Ui::viewing(&working_session().text());
    assert_has(
        &ui.keys("R")
            .say("And now?")
            .shows("of which inherited")
            .last_request()
            .to_string(),
        "needle",
    );
    assert_eq!(
        (
            ui.home.read("transcript"),
            total(&ui.app.session.transcript)
        ),
        (working_session().text(), "0.03".into())
    );
}

#[test]
fn the_cost_view_answers_whether_the_advisor_was_worth_it() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.size = (110, 50);
    ui.keys("$")
        .shows("~$0.0120")
        .shows("~$0.0300")
        .shows("not of quality")
        .shows("list prices");
}

#[test]
fn the_picker_searches_renames_and_deletes_only_our_own() {
    let mut ui = Ui::chat("");
    let theirs = ui
        .home
        .write("claude/projects/p/a.jsonl", working_session().text());
    let ours = ui.say("My own chat").home.journal();
    ui.say("/new")
        .say("/open")
        .shows("My own chat")
        .shows("Why does the pool hang?")
        .shows("$0.0270");
    ui.keys("needle")
        .shows("the needle timed out")
        .hides("My own chat")
        .keys("<ctrl+x>")
        .shows("only counsel's own");
    ui.keys("<ctrl+u>ownchat<f2>Renamed own chat<enter>")
        .shows("Renamed own chat");
    assert_eq!(
        read(&ui.home.read(&ours)).title().unwrap(),
        "Renamed own chat"
    );
    assert!(
        ui.keys("<ctrl+x>n").home.journals() == [ours]
            && ui.keys("<ctrl+x>y").home.journals().is_empty()
            && theirs.exists()
    );
    ui.keys("<ctrl+u><enter>").shows("I will run the tests.");
}

#[test]
fn files_saved_by_a_test_stay_in_its_own_folder() {
    let mut ui = session();
    for (typed, name) in [
        ("relative.txt", "relative.txt"),
        ("../above.txt", "above.txt"),
    ] {
        ui.keys(&format!("s<ctrl+u>{typed}<enter>"));
        assert!(ui.home.path(name).is_file(), "{}", ui.screen());
    }
}
