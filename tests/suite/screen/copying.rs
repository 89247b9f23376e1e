//! Copying gives the source, never what the screen made of it.

use ratatui::layout::Size;

use crate::support::api::{ADVICE, ANSWER};
use crate::support::assert_has;
use crate::support::log::working_session;
use crate::support::ui::Ui;

#[test]
fn copies_are_the_source_text() {
    let mut ui = Ui::chat();
    ui.size = Size::new(30, 12);
    ui.say("#advise");

    ui.keys("<tab>"); // To the answer
    ui.keys("y"); // Its text
    ui.keys("c"); // Its code
    ui.keys("["); // Back to the advice
    ui.keys("y"); // Its text
    ui.keys("Y"); // Its JSON
    ui.keys("C"); // Its request, for curl

    assert_eq!(
        ui.copied[..3],
        [ANSWER, "queue.close();\npool.join();", ADVICE]
    );
    assert_has(&ui.copied[3], r#""type":"advisor_result""#);
    assert_has(&ui.copied[4], "curl -N");
    assert_has(&ui.copied[4], &ui.last_request().to_string());
}

#[test]
fn one_of_several_fences_is_chosen() {
    let mut ui = Ui::chat();
    ui.say("#say ```a\none\n```\n\n```b\ntwo\n```");

    ui.keys("<tab>c").shows("Copy which code?");
    assert_eq!(ui.keys("<down><enter>").copied, ["two"]);
}

#[test]
fn the_json_tree_folds_and_copies_the_value_at_the_cursor() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.keys("jj<enter>l").shows("command: \"cargo");

    ui.keys("jjjjjjy");
    ui.keys("k<space>").hides("command: \"cargo").keys("y");
    assert_eq!(
        ui.copied,
        ["cargo test pool", r#"{"command":"cargo test pool"}"#]
    );
}
