//! The files of an unsent prompt outlive the process, as its text does.

use crate::support::assert_has;
use crate::support::pictures::clip;
use crate::support::ui::Ui;

fn attach(ui: &mut Ui, name: &str) {
    let path = ui.home.write(name, format!("text of {name}"));
    ui.say(&format!("/attach {}", path.display()));
}

#[test]
fn named_files_and_pasted_images_come_back_with_the_text() {
    let mut ui = Ui::chat();
    attach(&mut ui, "notes.txt");
    ui.put_on_clipboard(clip(4, 3))
        .keys("<ctrl+v>look")
        .wait(1000);

    let mut resumed = ui.killed_and_resumed();
    resumed
        .shows("notes.txt  17 B")
        .shows("clipboard image, 4×3");
    resumed.say("/effort low").keys("see<enter>");

    let sent = resumed.last_prompt();
    assert_eq!(sent[0]["type"], "image");
    assert_has(&sent[1].to_string(), "text of notes.txt");
    assert_eq!(sent[2]["text"], "see");
    resumed.killed_and_resumed().hides("+ ");
}

#[test]
fn the_files_of_a_queued_prompt_come_back_as_they_were_read() {
    let mut ui = Ui::holding();
    ui.say("first");
    let path = ui.home.write("mentioned.txt", "as it was");
    attach(&mut ui, "named.txt");
    ui.keys(&format!("see @{} <enter>", path.display()));
    std::fs::remove_file(path).unwrap();

    let mut resumed = ui.killed_and_resumed();
    resumed.shows("+ named.txt").shows("+ mentioned.txt");
    resumed.keys("<enter>");

    let request = resumed.last_request().to_string();
    assert_has(&request, "text of named.txt");
    assert_has(&request, "as it was");
}

#[test]
fn a_file_that_has_gone_is_named_and_the_others_stay() {
    let mut ui = Ui::chat();
    attach(&mut ui, "gone.txt");
    attach(&mut ui, "kept.txt");
    std::fs::remove_file(ui.wait(1000).home.path("gone.txt")).unwrap();

    let mut resumed = ui.killed_and_resumed();

    resumed.shows("kept.txt  16 B").shows("cannot attach");
    resumed.hides("gone.txt  16 B");
}

#[test]
fn an_image_is_written_once_however_the_draft_changes() {
    let mut ui = Ui::chat();
    ui.put_on_clipboard(clip(4, 3)).keys("<ctrl+v>").wait(1000);
    attach(&mut ui, "notes.txt");
    ui.keys("one").wait(1000).keys("two").wait(1000);

    let journal = ui.home.read(ui.home.journal());
    assert_eq!(journal.matches("image/png").count(), 1);
}

#[test]
fn files_that_are_taken_off_leave_no_journal() {
    let mut ui = Ui::chat();
    attach(&mut ui, "notes.txt");
    ui.wait(1000);

    let mut resumed = ui.killed_and_resumed();
    resumed.keys("<ctrl+u>").wait(1000);

    assert!(!resumed.app.session.transcript.journal().unwrap().exists());
}

#[test]
fn a_new_chat_takes_the_files_along() {
    let mut ui = Ui::chat();
    attach(&mut ui, "notes.txt");

    ui.keys("<ctrl+n>").shows("notes.txt  17 B");
}

#[test]
fn a_journal_from_elsewhere_attaches_nothing() {
    let mut ui = Ui::chat();
    ui.say("hello");
    attach(&mut ui, "private.txt");
    ui.wait(1000);
    let foreign = ui
        .home
        .write("foreign.jsonl", ui.home.read(ui.home.journal()));

    Ui::chat().resume(&foreign).hides("private.txt");
}
