//! A comparison's folder on screen.

use ratatui::layout::Size;

use super::bench::{Bench, PAIR, levels};
use crate::support::ui::Ui;

fn opened(digits: &str, flags: &str) -> Ui {
    let bench = Bench::new(&levels(digits));
    bench.compare(flags);

    let folder = bench.home.path("out");
    let mut ui = Ui::new(bench.home, "");
    ui.start_chat().say(&format!("/open {}", folder.display()));
    ui
}

#[test]
fn enter_opens_the_selected_run_and_escape_comes_back_to_it() {
    let mut ui = opened(
        "159",
        &format!("--repeat 2 --setup sonnet-5 --setup {PAIR}"),
    );
    ui.shows("pass rate by cost of a run")
        .shows("✗✗")
        .shows("too few tasks to tell");

    ui.keys("jlll")
        .shows("passed  task 2 · sonnet-5+opus-4-8 · run 2 of 2 · $0.0210");
    ui.keys("<enter>")
        .shows("Close the queue first")
        .shows("level 5, task 2")
        .shows("esc comparison");

    // The details close first.
    ui.keys("d<esc>").shows("Close the queue first");
    ui.keys("<esc>")
        .shows("task 2 · sonnet-5+opus-4-8 · run 2 of 2");

    ui.keys("e")
        .shows("failed  task 3 · sonnet-5 · run 1 of 2")
        .shows("does not contain “SOLVED”");
    ui.keys("<tab>").shows("Findings");
    ui.keys("<esc><esc>")
        .hides("Findings")
        .shows("pass rate by cost of a run");
}

#[test]
fn its_keys_are_in_the_help_and_the_palette() {
    let mut ui = opened("11", "--setup sonnet-5");

    ui.keys("<f1>")
        .shows("Open the transcript of the selected run");
    ui.keys("<esc><ctrl+p>findings<enter>").shows("Findings");
}

#[test]
fn a_run_that_was_not_started_says_so() {
    let mut ui = opened("11", "--setup sonnet-5 --budget 0.001");

    ui.keys("j").shows("not started  task 2");
    ui.keys("<enter>").shows("nothing was sent for this run");
}

#[test]
fn every_run_can_be_reached_at_any_size() {
    let mut ui = opened(
        "19",
        "--repeat 7 --setup sonnet-5@low,medium,high,xhigh,max --jobs 8",
    );
    ui.shows("7/7").shows("0/7");

    for width in [1, 7, 30, 74, 200] {
        for height in [1, 2, 6, 13, 60] {
            ui.size = Size::new(width, height);
            ui.keys("lj ");
            ui.screen();
        }
    }
    ui.size = Size::new(50, 24);
    ui.shows("sonnet-5@max · run 5 of 7");
}
