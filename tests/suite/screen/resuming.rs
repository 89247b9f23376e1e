//! Going on with a conversation that is on disk, and what that keeps, names and asks.

use ratatui::layout::Size;
use serde_json::{Value, json};

use crate::support::log::working_session;
use crate::support::ui::Ui;
use crate::support::{assert_has, total};

const FIELD: &str = "What does get_weather return?";

#[test]
fn any_conversation_can_be_continued_in_chat() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.keys("R").say("And now?").shows("of which inherited");

    assert_has(&ui.last_request().to_string(), "needle");
    assert_eq!(ui.home.read("transcript"), working_session().text());
    assert_eq!(total(&ui.app.session.transcript), "0.03");
}

/// The journal of a chat on another machine, which had `bash` on.
fn foreign_journal() -> String {
    let mut ui = Ui::chat_with_config("tool = 'bash'\neffort = 'low'");
    ui.say("hello");
    ui.home.read(ui.home.journal())
}

/// Each way to go on with a transcript from outside the data folder.
fn continued(transcript: &str) -> [Ui; 2] {
    let mut by_key = Ui::viewing(transcript);
    by_key.keys("R");

    let mut by_flag = Ui::chat();
    let path = by_flag.home.write("transcript", transcript);
    by_flag.resume(&path);

    by_key.size = Size::new(240, 30);
    by_flag.size = Size::new(240, 30);
    [by_key, by_flag]
}

fn tool_names(request: &Value) -> Vec<&Value> {
    let tools = request["tools"].as_array().unwrap();
    tools.iter().map(|tool| &tool["name"]).collect()
}

#[test]
fn a_foreign_journal_turns_on_no_local_tool_and_says_so() {
    for mut ui in continued(&foreign_journal()) {
        ui.shows("turns on no local tool (bash)").say("next");

        assert_eq!(tool_names(ui.last_request()), ["advisor"]);
        assert_eq!(ui.last_request()["output_config"]["effort"], "low");
    }
}

#[test]
fn our_own_journal_keeps_its_tools_when_it_is_continued() {
    let mut ui = Ui::chat();
    let journal = ui.say("/tool bash").say("hello").home.journal();
    ui.say("/new").say("/tool off");

    ui.say(&format!("/open {}", journal.display()));
    ui.keys("R").say("next");
    assert_eq!(tool_names(ui.last_request()), ["advisor", "bash"]);
}

#[test]
fn settings_that_cannot_be_restored_are_named() {
    let journal = foreign_journal().replace(r#""effort":"low""#, r#""effort":"heroic""#);
    for mut ui in continued(&journal) {
        ui.shows("not restored").shows("heroic");
    }
}

/// Another program's request, which ends in a call to that program's own tool.
fn request_with_an_open_call() -> Value {
    let call = json!({ "type": "tool_use", "id": "toolu_1", "name": "get_weather", "input": { "city": "Oslo" } });
    json!({
        "model": "claude-haiku-4-5", "max_tokens": 500, "system": "You forecast.",
        "tools": [{ "name": "get_weather", "description": "Looks outside.", "input_schema": { "type": "object" } }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "Will it rain?" }] },
            { "role": "assistant", "content": [call] },
        ],
    })
}

fn last_result(ui: &Ui) -> &Value {
    &ui.last_request()["messages"][2]["content"][0]
}

#[test]
fn a_continued_request_keeps_its_setup_and_asks_for_the_result_of_its_call() {
    let original = request_with_an_open_call();
    for mut ui in continued(&original.to_string()) {
        ui.shows(FIELD).shows("Oslo");
        assert!(ui.traffic.is_empty());

        ui.keys("Rain: ").paste("12 mm\nall day").keys("<enter>");
        assert_eq!(last_result(&ui)["content"], "Rain: 12 mm\nall day");
        for field in ["model", "system", "tools"] {
            assert_eq!(ui.last_request()[field], original[field]);
        }
        assert_eq!(ui.rejections(), [""; 0]);
    }
}

#[test]
fn a_continued_capture_keeps_its_betas() {
    let capture = json!({
        "request": {
            "url": "https://api.example.test/v1/messages", "method": "POST",
            "headers": { "anthropic-beta": "made-up-2026-01-01" },
            "body": request_with_an_open_call(),
        },
        "response": null,
        "logged_at": "2026-03-01T23:00:00Z",
    });

    for mut ui in continued(&format!("{capture}\n")) {
        ui.keys("dry<enter><tab>C");
        assert_has(&ui.copied[0], "made-up-2026-01-01");
    }
}

#[test]
fn a_result_can_be_declined_and_an_empty_one_is_not_sent() {
    let [mut ui, _] = continued(&request_with_an_open_call().to_string());
    assert!(ui.keys("<enter>").traffic.is_empty());

    ui.keys("<ctrl+d>").hides(FIELD);
    assert_eq!(last_result(&ui)["is_error"], true);
    assert!(!ui.has_quit);
}

#[test]
fn a_call_that_is_left_open_is_asked_about_again() {
    let [mut ui, _] = continued(&request_with_an_open_call().to_string());
    ui.shows(FIELD).keys("<ctrl+n>").hides(FIELD);

    ui.keys("<ctrl+o>rain<ctrl+r>").shows(FIELD);
}

#[test]
fn another_programs_setup_does_not_follow_the_user_into_a_new_chat() {
    let [mut ui, _] = continued(&request_with_an_open_call().to_string());
    ui.keys("<ctrl+n>").say("hello");

    assert_eq!(ui.last_request().get("system"), None);
    assert_eq!(tool_names(ui.last_request()), ["advisor"]);
}

#[test]
fn the_sidebar_counts_what_was_spent_before_a_copy_against_the_limits() {
    let mut first = Ui::chat_with_config("budget = 1\nmax-advisor-calls = 5");
    first.say("#advise");

    for mut ui in continued(&first.home.read(first.home.journal())) {
        ui.shows("$0.0210 of $1").shows("1 of 5");
    }
}
