//! Where the money went, and cache misses, on screen.

use crate::reading::sized_log::{PREAMBLE, SizedLog};
use crate::support::ui::Ui;

/// A large result, then enough turns to scroll it out of view, and at last a miss.
fn viewing_a_long_log() -> Ui {
    let mut log = SizedLog::new().prompt().read("schema", 30_000).consult("s");
    for _ in 0..12 {
        log = log.turn();
    }
    Ui::viewing(&log.prompt().reading_only(PREAMBLE).answer().text())
}

#[test]
fn the_context_view_ranks_the_parts() {
    insta::assert_snapshot!(viewing_a_long_log().keys("%").screen());
}

#[test]
fn enter_goes_to_the_block_whose_cost_tab_has_its_lifetime() {
    let mut ui = viewing_a_long_log();
    ui.keys("G")
        .hides("schema.rs")
        .keys("%<enter>")
        .hides("Where $")
        .shows("schema.rs");

    ui.keys("<enter><right><right>G")
        .shows("Tool result  30k tokens, sent 14×")
        .shows("sent again at the full price");
}

#[test]
fn a_block_that_came_after_the_cost_tab_was_opened_has_a_lifetime_too() {
    let mut ui = Ui::chat();
    ui.say("one")
        .keys("<tab>G<enter><right><right>G")
        .shows("turn 1/1")
        .shows("written by the executor");

    ui.keys("<tab>")
        .say("two")
        .keys("<tab>G<enter>G")
        .shows("turn 2/2")
        .shows("written by the executor");
}

#[test]
fn tab_groups_the_parts() {
    let mut ui = viewing_a_long_log();
    ui.keys("%").shows("Read  schema.rs");
    ui.keys("<tab>").shows("blocks").hides("schema.rs");
    ui.keys("<tab>").shows("schema.rs").hides("Preamble");
    ui.keys("<tab>").shows("Tool result");
}

#[test]
fn the_context_view_keeps_up_with_a_running_turn() {
    let mut ui = Ui::holding();
    ui.say("#advise").keys("/context<enter>").hides("Advice");
    ui.release()
        .wait(100)
        .shows("Where $0.0210 went")
        .shows("Advice");
}

#[test]
fn a_miss_shows_in_the_transcript_the_sidebar_and_the_cost_view() {
    let mut ui = viewing_a_long_log();
    ui.keys("G")
        .shows("✗ cache miss ~$0.0703 · likely: the history was rewritten")
        .shows("✗ cache miss, ~$0.0703 lost");
    ui.keys("$G").shows("history rewritten at a prompt");
}
