//! Servers in the chat on screen.

use serde_json::json;

use super::Rig;
use crate::support::mcp::{self, logged};
use crate::support::program::eventually;
use crate::support::pty::Pty;
use crate::support::ui::Ui;
use crate::support::{assert_has, pictures};

fn say(chat: &mut Pty, line: &str) {
    let end = &line[line.len().saturating_sub(20)..];
    chat.send(&format!("\x1b[200~{line}\x1b[201~"))
        .expect(end)
        .send("\r");
}

fn allowing(tools: &str) -> Rig {
    Rig::with_config(&format!("{}allow = [{tools}]", mcp::config("fake", "")))
}

#[test]
fn the_screen_works_while_a_server_starts_and_esc_ends_the_wait() {
    let rig = Rig::with_config(&(mcp::config("fake", "silent") + "start-timeout = 600"));
    let mut chat = rig.chat();

    say(&mut chat, "hello");
    chat.expect("waiting for the MCP servers")
        .send("\x1b")
        .expect("cancelled");
    assert!(rig.api.received().is_empty());
}

#[test]
fn a_server_that_does_not_start_is_reported_unasked() {
    let rig = Rig::with_config(&mcp::config("fake", "dies"));
    let mut chat = rig.chat();

    chat.expect("the server fake did not start");
    say(&mut chat, "/tool");
    chat.expect("failed").expect("exiting");
}

#[test]
fn the_panel_shows_state_tokens_tools_and_log_and_restarts() {
    let rig = allowing("'echo', 'misspelt'");
    let mut chat = rig.chat();

    say(&mut chat, "/tool");
    chat.expect("ready")
        .expect("12 tools, ~")
        .expect("made-up 1.0");
    assert_has(&chat.screen(), "allowed");

    chat.send("\t")
        .expect("listening")
        .expect("`allow` names misspelt");
    chat.send("\x12").expect("it was restarted");
    assert!(eventually(|| logged(&rig.home, "process").len() == 2));
}

#[test]
fn the_panel_turns_a_server_on_and_off() {
    let mut ui = Ui::chat_with_config(&mcp::config("fake", ""));

    ui.say("/tool")
        .keys("fake")
        .shows("enter turn on")
        .keys("<enter>");
    assert_has(&ui.say("hello").last_request().to_string(), "fake__echo");

    ui.say("/tool").shows("enter turn off").keys("<enter>");
    ui.shows("tool → off").say("again");
    assert_eq!(ui.last_request()["tools"].as_array().unwrap().len(), 1);
}

#[test]
fn esc_cancels_a_call_and_tells_the_server() {
    let rig = allowing("'wait', 'echo'");
    let mut chat = rig.chat();

    say(&mut chat, "#use fake__wait {}");
    assert!(eventually(|| !logged(&rig.home, "tools/call").is_empty()));
    chat.send("\x1b").expect("cancelled by the user");
    assert!(eventually(
        || !logged(&rig.home, "notifications/cancelled").is_empty()
    ));

    say(&mut chat, "#use fake__echo {}");
    chat.expect("Drain it");
    assert_eq!(logged(&rig.home, "process").len(), 1);
}

#[test]
fn tools_that_change_are_offered_from_the_next_turn() {
    let rig = allowing("'grow'");
    let mut chat = rig.chat();

    say(&mut chat, "#use fake__grow {}");
    chat.expect("Drain it");
    assert_eq!(rig.offered().len(), 12);

    say(&mut chat, "/tool");
    chat.expect("13 tools").send("\x1b");
    assert!(eventually(|| !chat.screen().contains("13 tools")));
    say(&mut chat, "#say thanks");
    assert!(eventually(|| rig.offered().len() == 13));
}

#[test]
fn each_kind_of_result_shows_as_what_it_is() {
    let rig = Rig::new();
    let image = pictures::image("image/png", &pictures::png(20, 10, 30));
    let content =
        [json!({ "type": "image", "mimeType": "image/png", "data": image["source"]["data"] })];
    let result = json!({ "content": content, "structuredContent": { "degrees": 18 } });
    rig.ask(&format!("#use fake__reply {result}"));

    let mut ui = Ui::viewing(&rig.home.read(rig.home.journal()));

    ui.shows("1 image").shows("image: image/png · 20×10");
    ui.keys("jj<space>").shows("│   \"degrees\": 18");
}
