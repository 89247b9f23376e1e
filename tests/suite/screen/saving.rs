//! Saving a block and exporting replace a file only if nothing is lost, or if the user says so.

use ratatui::layout::Size;

use crate::support::assert_has;
use crate::support::log::working_session;
use crate::support::ui::Ui;

const PROMPT: &str = "Why does the pool hang?";
const QUESTION: &str = "Replace this file?";

fn viewing() -> Ui {
    Ui::viewing(&working_session().text())
}

#[test]
fn a_file_that_holds_something_is_kept_and_another_name_can_be_given() {
    let mut ui = viewing();
    let file = ui.home.write("taken.txt", "mine");

    ui.keys("s")
        .say(&file.display().to_string())
        .shows("exists");
    ui.keys("<end>2<enter>");
    assert_eq!(ui.home.read("taken.txt"), "mine");
    assert_eq!(ui.home.read("taken.txt2"), PROMPT);
}

#[test]
fn only_y_and_enter_replace_it() {
    for command in ["staken<enter>", "xmarkdown<enter>taken<enter>"] {
        let mut ui = viewing();
        ui.home.write("taken", "mine");

        ui.keys(command)
            .keys("<enter><enter>")
            .shows(QUESTION)
            .keys("<esc>");
        ui.keys(command).keys("n<enter>").shows("left as it is");
        ui.keys(command).keys("y");
        assert_eq!(ui.home.read("taken"), "mine");

        ui.keys("<enter>").shows("Saved");
        assert_has(&ui.home.read("taken"), PROMPT);
    }
}

#[test]
fn an_empty_file_and_an_unchanged_export_are_replaced_without_a_question() {
    let mut ui = Ui::chat();
    ui.home.write("out.md", "");

    ui.say("first")
        .say("/export markdown out.md")
        .shows("Saved");
    ui.say("second")
        .say("/export markdown out.md")
        .shows("Saved");
    assert_has(&ui.home.read("out.md"), "second");

    ui.home
        .write("out.md", ui.home.read("out.md") + "my own note");
    ui.say("/export markdown out.md").shows(QUESTION);
    assert_has(&ui.home.read("out.md"), "my own note");
}

#[test]
fn the_file_on_screen_and_the_open_journal_are_never_replaced() {
    let mut ui = viewing();
    ui.keys("stranscript<enter>").shows("never overwritten");
    assert_eq!(ui.home.read("transcript"), working_session().text());

    let mut ui = Ui::chat();
    ui.size = Size::new(250, 20);
    let journal = ui.say("hello").home.journal();
    let before = ui.home.read(&journal);
    ui.say(&format!("/export markdown {}", journal.display()));
    ui.shows("never overwritten");
    assert!(ui.home.read(&journal).starts_with(&before));
}

#[test]
fn a_save_carries_on_when_the_screen_changes() {
    let mut ui = Ui::chat();
    ui.say("hello").hold_jobs().say("/export markdown out.md");

    ui.keys("<ctrl+n>").release_jobs().hides("hello");
    assert_has(&ui.home.read("out.md"), "hello");
}

#[test]
fn files_saved_by_a_test_stay_in_its_own_folder() {
    let mut ui = viewing();
    for (typed, name) in [
        ("relative.txt", "relative.txt"),
        ("../above.txt", "above.txt"),
    ] {
        ui.keys(&format!("s<ctrl+u>{typed}<enter>"));
        assert!(ui.home.path(name).is_file(), "{}", ui.screen());
    }
}
