//! What was typed and not sent is in the journal within a second or two.

use crate::support::read;
use crate::support::ui::Ui;

/// The draft that a resume would find if the process were killed now.
fn draft_on_disk(ui: &Ui) -> String {
    let journal = read(&ui.home.read(ui.home.journal()));
    journal.conversation.facts.draft.to_string()
}

#[test]
fn a_draft_is_saved_in_a_chat_that_has_sent_nothing() {
    let mut ui = Ui::chat();
    ui.keys("first words");
    assert!(ui.app.next_tick().is_some_and(|wait| wait.as_secs() <= 1));

    assert_eq!(draft_on_disk(ui.wait(1000)), "first words");
    assert_eq!(ui.app.next_tick(), None);
}

#[test]
fn typing_on_does_not_put_the_save_off() {
    let mut ui = Ui::chat();
    for _ in 0..6 {
        ui.keys("a").wait(300);
    }
    assert!(draft_on_disk(&ui).starts_with("aaaa"));
}

#[test]
fn queued_prompts_and_text_in_a_question_are_saved_too() {
    let mut ui = Ui::holding_with_config("tool = 'bash'");
    ui.say("#run ls").say("queued").release();

    ui.keys("not yet").wait(1000);
    assert_eq!(draft_on_disk(&ui), "queued not yet");
}

#[test]
fn a_sent_prompt_and_a_command_are_no_drafts() {
    let mut ui = Ui::chat();
    ui.keys("hello").wait(1000).keys("<enter>");
    assert_eq!(draft_on_disk(&ui), "");

    assert_eq!(draft_on_disk(ui.keys("/model").wait(1000)), "");
    ui.keys("<ctrl+u>/usr/bin is full").wait(1000);
    assert_eq!(draft_on_disk(&ui), "/usr/bin is full");
}

#[test]
fn editing_a_huge_draft_does_not_write_it_every_second() {
    let mut ui = Ui::chat();
    let huge = "word ".repeat(200_000);
    assert_eq!(draft_on_disk(ui.paste(&huge).wait(1000)).len(), huge.len());

    for _ in 0..20 {
        ui.keys("a").wait(1000);
    }
    assert!(draft_on_disk(&ui).ends_with('a'));
    assert!(ui.home.read(ui.home.journal()).len() < 3 * huge.len());
}
