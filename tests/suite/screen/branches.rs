//! Editing, comparing and starting afresh. None of them overwrites anything.

use counsel::transcript::Transcript;
use ratatui::layout::Size;

use crate::support::ui::Ui;
use crate::support::{assert_lacks, total};

#[test]
fn an_edit_makes_a_branch_and_the_bill_counts_both() {
    let mut ui = Ui::chat();
    ui.say("first").say("second");

    ui.say("/edit").keys(" thought<enter>");
    ui.shows("second thought").shows("$0.0090");

    ui.keys("<tab>h").hides("second thought");
    ui.keys("<tab>").say("third");
    let second_prompt = &ui.last_request()["messages"][2];
    assert_eq!(second_prompt["content"][0]["text"], "second");
}

#[test]
fn the_chosen_column_of_a_comparison_is_the_one_that_goes_on() {
    let mut ui = Ui::chat();
    ui.size = Size::new(120, 30);
    ui.say("#advise").say("/compare").keys("<enter>");
    insta::assert_snapshot!(ui.screen());

    ui.keys("3<enter>").say("next");
    let sent = ui.last_request()["messages"].to_string();
    assert_lacks(&sent, "advisor_tool_result");
    assert_eq!(total(&ui.app.session.transcript), "0.0555");
}

#[test]
fn new_starts_another_journal_and_keeps_the_settings() {
    let mut ui = Ui::chat();
    ui.say("/cache 1h").say("one").say("/new").say("two");

    let request = ui.last_request();
    assert_eq!(request["messages"].as_array().unwrap().len(), 1);
    assert_eq!(request["cache_control"]["ttl"], "1h");

    let journals = ui.home.journals();
    assert_eq!(journals.len(), 2);
    for journal in journals {
        assert_eq!(total(&Transcript::load(&journal).unwrap()), "0.003");
    }
}
