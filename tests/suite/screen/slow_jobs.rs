//! What the screen does while a job takes its time.

use serde_json::json;

use crate::support::log::{Log, many_turns, working_session};
use crate::support::ui::Ui;

fn viewing() -> Ui {
    Ui::viewing(&working_session().text())
}

#[test]
fn the_cost_view_fills_in_under_another_overlay() {
    let mut ui = viewing();
    ui.break_clipboard().hold_jobs().keys("y");

    // The copy is still under way when the key stops waiting for it.
    ui.keys("$").wait(5000).shows("Adding up…");
    ui.release_jobs().shows("Not copied");
    ui.keys("<esc>").shows("By model").hides("Adding up…");
}

#[test]
fn keys_wait_for_the_file_that_they_are_meant_for() {
    let mut ui = Ui::chat();
    let log = ui.home.write("log", working_session().text());

    ui.hold_jobs().say(&format!("/open {}", log.display()));
    ui.keys("y").shows("Ask anything");
    assert_eq!(ui.release_jobs().copied, ["Why does the pool hang?"]);
}

#[test]
fn a_job_that_never_ends_does_not_lock_the_keys_out() {
    let mut ui = Ui::chat();
    ui.hold_jobs().say("/open on-a-disk-that-hangs");

    assert!(!ui.keys("<ctrl+q>").has_quit);
    assert!(ui.wait(5000).has_quit);
}

#[test]
fn a_key_acts_on_a_tab_and_not_on_its_placeholder() {
    let mut ui = viewing();
    ui.hold_jobs().keys("jj<enter>l").shows("Reading…");

    ui.keys("jjjjjjy").release_jobs();
    assert_eq!(ui.copied, ["cargo test pool"]);
}

#[test]
fn the_screen_moves_while_the_details_are_being_made() {
    let mut ui = viewing();
    ui.hold_jobs().keys("<enter>JJl<esc>").hides("Reading…");
    ui.release_jobs().keys("Y");
    assert!(ui.copied[0].contains("cargo test pool"));
}

#[test]
fn the_total_of_a_huge_log_takes_in_its_running_total() {
    let usage = json!({ "inputTokens": 6_000_000, "outputTokens": 600_000, "costUSD": 18.0 });
    let total = json!({ "type": "cost-state", "modelUsage": { "claude-sonnet-5": usage } });
    let log = many_turns(5500).add(total);

    Ui::viewing(&log.text()).shows("$18.0").hides("adding up");
}

#[test]
fn code_shows_while_its_syntax_is_being_compiled() {
    let filler = "Words.\n\n".repeat(100);
    let log = Log::default().turn("q", &format!("{filler}```ts\nconst size = 1;\n```\n"));
    let mut ui = Ui::viewing(&log.text());

    let plain = ui.hold_jobs().keys("G").shows("const size = 1;").buffer();
    assert_ne!(ui.release_jobs().shows("const size = 1;").buffer(), plain);
}

#[test]
fn a_key_waits_for_a_long_string_to_be_opened() {
    let mut ui = Ui::viewing(
        &Log::default()
            .prompt(&format!("{}the end", "word ".repeat(60_000)))
            .text(),
    );
    ui.keys("dlG").hides("the end");

    ui.hold_jobs().keys(" G").hides("the end");
    ui.release_jobs().shows("the end");
}
