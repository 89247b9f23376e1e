//! Turns that fail, are cancelled or never end, and a journal that cannot be written.

use counsel::transcript::Transcript;

use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks, responses};

#[test]
fn endless_pauses_are_stopped() {
    let mut ui = Ui::chat();
    ui.say("#pause #forever")
        .shows("stopped after resuming 10 pauses");

    ui.say("next");
    assert_eq!(ui.traffic.len(), 12);
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn endless_tool_calls_are_stopped() {
    let mut ui = Ui::chat_with_config("tool = 'bash'\nmax-steps = 3");
    ui.say("#forever #run ls");
    ui.keys("a<enter>").shows("stopped after 3 rounds");

    ui.say("next");
    assert_eq!(ui.traffic.len(), 4);
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn a_cancelled_consultation_stays_on_screen_as_a_lower_bound() {
    let mut ui = Ui::holding();
    ui.say("#advise").deliver_until("consulting").shows("~$");

    ui.keys("<esc>").release();
    ui.shows("never answered").shows("≥$0.0020");

    ui.say("next");
    assert_lacks(&ui.last_request().to_string(), "server_tool_use");
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn a_prompt_that_got_nothing_comes_back_after_two_visible_retries() {
    let mut ui = Ui::holding();
    ui.say("#busy");
    ui.deliver_until("retry 1 of 2")
        .deliver_until("retry 2 of 2");

    ui.release().shows("Overloaded");
    assert_eq!(ui.traffic.len(), 3);
    assert_eq!(ui.draft(), "#busy");

    assert_lacks(&ui.say("other").last_request().to_string(), "#busy");
}

#[test]
fn an_error_after_content_is_never_retried_unasked() {
    for prompt in ["#cut", "#error"] {
        let mut ui = Ui::chat();
        ui.say(prompt).shows("Drain it").shows("/retry");
        assert_eq!(ui.traffic.len(), 1);

        let messages = &ui.keys("<ctrl+r>").last_request()["messages"];
        assert_eq!(messages.as_array().unwrap().len(), 1);
    }
}

#[test]
fn advice_that_cannot_be_read_back_is_left_out_from_then_on() {
    let mut ui = Ui::chat();
    ui.say("#foreign").say("two").shows("could not read back");

    ui.say("three");
    assert_eq!(ui.traffic.len(), 4);
    assert_eq!(ui.rejections().len(), 1);

    let journal = ui.home.read(ui.home.journal());
    assert_has(&journal, r#""encrypted_content":"foreign""#);
}

#[test]
fn a_conversation_that_is_too_long_goes_on_after_compact() {
    let mut ui = Ui::chat();
    ui.say("oldest")
        .say("latest")
        .say("#long")
        .shows("/compact");
    ui.say("/compact").say("/retry");

    let sent = ui.last_request()["messages"].to_string();
    for kept in ["Summary of the conversation", "latest", "#long"] {
        assert_has(&sent, kept);
    }
    assert_lacks(&sent, "oldest");
    assert_eq!(ui.rejections().len(), 1);
}

#[test]
fn a_journal_that_cannot_be_written_does_not_stop_the_chat() {
    let mut ui = Ui::chat();
    let obstacle = ui.home.write("data", "");
    ui.say("one").shows("not saved");

    ui.say("/export markdown out.md");
    assert_has(&ui.home.read("out.md"), "pool.join()");

    std::fs::remove_file(obstacle).unwrap();
    ui.say("two").hides("not saved");
    let saved = Transcript::load(&ui.home.journal()).unwrap();
    assert_eq!(responses(&saved).len(), 2);
}
