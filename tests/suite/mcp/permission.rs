//! A server's tool runs only if the user or the config allows it.

use super::{Rig, text_of};
use crate::support::assert_has;
use crate::support::mcp::{self, logged};
use crate::support::ui::Ui;

fn chat() -> Ui {
    let server = mcp::config("fake", "");
    Ui::chat_with_config(&format!(
        "tool = ['fake', 'bash']\n{server}allow = ['reply']"
    ))
}

#[test]
fn the_question_shows_all_that_the_server_would_get() {
    let mut ui = chat();
    ui.say("#use fake__echo {\"path\":\"a\",\"path\":\"b\u{202e}\"}");

    ui.shows("Run this with fake__echo?")
        .shows(r#"│   "path": "b<U+202E>""#);
    assert_eq!(ui.ran, [""; 0]);
    assert_eq!(ui.keys("y<enter>").ran.len(), 1);
}

#[test]
fn an_allowed_tool_does_not_ask() {
    assert_eq!(chat().say("#use fake__reply {}").ran, ["{}"]);
}

#[test]
fn always_allows_one_tool_and_no_other() {
    let mut ui = chat();
    ui.say("#use fake__echo {} #use fake__echo {} #use fake__env {} #run ls");

    assert_eq!(ui.keys("a<enter>").ran.len(), 2);
    ui.shows("Run this with fake__env?").keys("a<enter>");
    assert_eq!(ui.shows("Run this with bash?").ran.len(), 3);
}

#[test]
fn a_tool_that_was_not_offered_never_reaches_the_server() {
    let rig = Rig::new();

    assert_has(
        &text_of(&rig.result_of("#use fake__hidden {}")),
        "no tool named",
    );
    assert_eq!(logged(&rig.home, "tools/call"), [""; 0]);
}

#[test]
fn without_yes_ask_runs_only_what_is_allowed() {
    let rig = Rig::with_config(&(mcp::config("fake", "") + "allow = ['echo']"));

    let prompt = "#use fake__echo {} #use fake__env {}";
    rig.home.run(&["ask", prompt]).with_status(0);

    assert_eq!(text_of(&rig.last_results()[0]), "echo {}");
    assert_has(&text_of(&rig.last_results()[1]), "not run");
    assert_eq!(logged(&rig.home, "tools/call").len(), 1);
}

#[test]
fn only_a_journal_of_your_own_turns_a_server_on() {
    let rig = Rig::new();
    rig.ask("hello");
    rig.home.configure(&mcp::config("fake", ""));
    let own = rig.home.journal();
    rig.home.write("sent.jsonl", rig.home.read(&own));

    let ran = rig
        .home
        .run(&["ask", "--resume", "sent.jsonl", "more"])
        .with_status(0);
    assert_has(&ran.errors, "turns on no local tool");
    assert_eq!(logged(&rig.home, "process").len(), 1);

    rig.home
        .run(&["ask", "--resume", own.to_str().unwrap(), "more"])
        .with_status(0);
    assert_eq!(logged(&rig.home, "process").len(), 2);
}
