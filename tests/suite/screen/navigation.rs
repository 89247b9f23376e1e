//! Finding one's way in a transcript, by keys and by the mouse.

use crossterm::event::{MouseButton, MouseEventKind};
use ratatui::layout::Size;
use serde_json::json;

use crate::support::assert_has;
use crate::support::log::{Log, call, working_session};
use crate::support::program::Home;
use crate::support::ui::Ui;

fn on_a_small_screen() -> Ui {
    let mut ui = Ui::viewing(&working_session().text());
    ui.size = Size::new(80, 10);
    ui
}

#[test]
fn keys_that_move_the_selection_do_no_harm_where_there_is_none() {
    Ui::viewing("")
        .keys("/a<esc><enter>JK<esc>kj<space>y")
        .shows("no messages here yet");
}

#[test]
fn jumps_land_on_advice_errors_and_prompts() {
    let mut ui = on_a_small_screen();
    ui.keys("]yEy}y").keys("]").shows("no advisor call below");

    assert_eq!(ui.copied[0], "Close the queue before the join.");
    assert_has(&ui.copied[1], "needle");
    assert_eq!(ui.copied[2], "Thanks");
}

#[test]
fn a_filter_and_the_outline_narrow_the_view() {
    let mut ui = on_a_small_screen();
    ui.keys("fadvisor<enter>");
    ui.shows("Close the queue").hides("cargo test");

    ui.keys("<esc>o").shows("◆ 1   $0.0240");
    ui.keys("Thanks<enter>").shows("You are welcome.");
}

#[test]
fn enter_steps_into_a_sub_agent_and_esc_steps_out() {
    let task = call("t", "Task", json!({ "prompt": "dig" }));
    let main = Log::default().prompt("go").block("msg_1", task);
    let agent = Log::default().turn("dig", "Found it").of_agent("1");

    let home = Home::new();
    let log = home.write("session.jsonl", main.text());
    home.write("session/subagents/agent-1.jsonl", agent.text());

    let mut ui = Ui::opening(home, &log);
    ui.shows("sub-agent $0.0030");
    ui.keys("j<enter>").shows("Found it");
    ui.keys("<esc>").hides("Found it");
    ui.keys("tdig<enter>").shows("Found it");
}

#[test]
fn the_mouse_folds_and_scrolls_and_can_be_turned_off() {
    let mut ui = Ui::chat();
    let screen = ui.say("#advise").hides("may still be busy").screen();
    let thinking = screen.lines().position(|line| line.contains("thinking"));

    let click = MouseEventKind::Down(MouseButton::Left);
    ui.mouse(click, 8, thinking.unwrap());
    ui.shows("may still be busy");

    ui.size = Size::new(80, 10);
    ui.keys("g").shows("❯ #advise");
    ui.mouse(MouseEventKind::ScrollDown, 8, 2)
        .hides("❯ #advise");

    assert!(ui.app.wants_mouse());
    assert!(!ui.keys("<f8>").app.wants_mouse());
}
