//! Writing a prompt: editing, pasting, recalling, queueing and completing.

use ratatui::layout::Position;
use ratatui::layout::Size;

use crate::support::ui::Ui;

#[test]
fn the_composer_edits_by_graphemes_and_never_loses_a_draft() {
    let mut ui = Ui::chat();
    let caret = ui.keys("日本e\u{301}<left>").frame().cursor;
    assert!(matches!(caret, Some(Position { x: 6, .. })));

    assert_eq!(ui.keys("<delete><alt+enter>b").draft(), "日本\nb");
    assert_eq!(ui.keys("<ctrl+u>").draft(), "");
    assert_eq!(ui.keys("<alt+z>").draft(), "日本\nb");
    assert_eq!(ui.keys("<ctrl+c><up>").draft(), "日本\nb");
    assert!(!ui.has_quit);
}

#[test]
fn a_paste_without_brackets_is_one_draft() {
    let mut ui = Ui::chat();
    ui.burst("one<enter>two<enter>three");

    assert_eq!(ui.draft(), "one\ntwo\nthree");
    assert!(ui.traffic.is_empty());
}

#[test]
fn a_draft_outlives_sending_a_recalled_prompt() {
    let mut ui = Ui::chat();
    ui.say("first").keys("half a thought<up><enter>");

    assert_eq!(ui.keys("<up>").draft(), "first");
    assert_eq!(ui.keys("<up>").draft(), "half a thought");
}

#[test]
fn prompts_typed_during_a_turn_are_queued_and_survive_a_cancel() {
    let mut ui = Ui::holding();
    ui.say("one").deliver(3).say("two").shows("1 queued");

    ui.release();
    let second_prompt = &ui.last_request()["messages"][2];
    assert_eq!(second_prompt["content"][0]["text"], "two");

    ui.is_holding = true;
    ui.say("three").deliver_until("thinking ·").say("four");
    assert_eq!(ui.keys("<esc>").draft(), "four");
}

#[test]
fn commands_and_their_arguments_are_completed() {
    let mut ui = Ui::chat();
    ui.home
        .write("config/counsel/themes/mine.toml", "inherits = 'dark'");

    assert_eq!(ui.keys("/effo<tab>med<tab>").draft(), "/effort medium ");
    assert_eq!(ui.keys("<ctrl+u>/theme min<tab>").draft(), "/theme mine ");
}

#[test]
fn the_view_stays_put_while_it_is_scrolled_up() {
    let mut ui = Ui::chat();
    ui.size = Size::new(80, 12);
    ui.say("#advise");

    ui.is_holding = true;
    let before = top_lines(ui.say("second").keys("<tab>g"));
    assert_eq!(top_lines(ui.release()), before);

    ui.keys("G").shows("pool.join()");
}

fn top_lines(ui: &mut Ui) -> String {
    // The scrollbar, in the last column, shows that the conversation has grown.
    let screen = ui.screen();
    let lines = screen.lines().take(6);
    lines.flat_map(|line| line.chars().take(79)).collect()
}
