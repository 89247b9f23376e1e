//! Searching the transcript.

use ratatui::layout::Size;

use crate::support::log::working_session;
use crate::support::ui::Ui;

#[test]
fn search_is_smart_about_case_and_opens_folded_output() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.size = Size::new(80, 10);

    ui.hides("needle").keys("/needle<enter>");
    ui.shows("the needle timed out").shows("1 of 1");

    ui.keys("g/queue<enter>").shows("1 of 2");
    ui.keys("n").shows("2 of 2").shows("now closes first");
    ui.keys("/Queue<enter>").shows("no matches");
}

#[test]
fn a_block_that_grows_is_searched_again() {
    let mut ui = Ui::holding();
    ui.say("go").deliver_until("Drain");
    ui.keys("<tab>/pool<enter>").shows("no matches");

    ui.release().shows("1 of 1");
}

#[test]
fn a_result_that_arrives_after_its_call_is_searched() {
    let mut ui = Ui::holding();
    ui.say("#advise").deliver_until("consulting");
    ui.keys("<tab>/wait for the workers<enter>")
        .shows("no matches");

    ui.release().shows("1 of 1");
}

#[test]
fn matches_in_a_block_that_grows_are_counted_once() {
    let mut ui = Ui::holding();
    ui.say("#say ebb ebb ebb").deliver_until("writing");
    ui.keys("<tab>/ebb<enter>");

    for _ in 0..10 {
        ui.deliver(1).frame();
    }
    ui.shows("1 of 6");
}
