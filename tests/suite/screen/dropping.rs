//! A file that is dropped on the terminal arrives as its path.
#![cfg(unix)]

use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks};

const NAME: &str = "it's a (größe) #1.txt";

/// A chat, and the folder in which `NAME` lies.
fn chat() -> (Ui, String) {
    let ui = Ui::chat();
    let path = ui.home.write(NAME, "the words");
    let folder = path.parent().unwrap().display().to_string();
    (ui, folder)
}

#[test]
fn each_terminals_spelling_is_offered_whether_or_not_it_is_marked_as_a_paste() {
    for spelling in [
        r"'DIR/it'\''s a (größe) #1.txt' ",
        r"DIR/it\'s\ a\ \(größe\)\ \#1.txt ",
        r#""DIR/it's a (größe) #1.txt""#,
        "DIR/it's a (größe) #1.txt",
        "file://DIR/it's%20a%20(gr%C3%B6%C3%9Fe)%20%231.txt",
        "file://localhostDIR/it%27s%20a%20(gr%C3%B6%C3%9Fe)%20%231.txt ",
    ] {
        for arrive in [Ui::paste, Ui::burst] {
            let (mut ui, folder) = chat();
            arrive(&mut ui, &spelling.replace("DIR", &folder));

            ui.shows(&format!("tab attaches {NAME}  9 B")).keys("<tab>");
            assert_eq!(ui.draft(), "", "{spelling}");
            assert_has(&ui.say("Read it").last_prompt()[0].to_string(), "the words");
        }

        let (mut ui, folder) = chat();
        ui.say(&format!("/attach {}", spelling.replace("DIR", &folder)));
        ui.shows(&format!("{NAME}  9 B"));
    }
}

#[test]
fn several_files_are_one_offer() {
    for spelling in [
        "'DIR/a b' 'DIR/c' ",
        r"DIR/a\ b DIR/c",
        "DIR/a b\nDIR/c",
        "DIR/a b DIR/c ",
        "file://DIR/a%20b\r\nfile://DIR/c\r\n",
    ] {
        let (mut ui, folder) = chat();
        ui.home.write("a b", "1");
        ui.home.write("c", "22");

        ui.paste(&spelling.replace("DIR", &folder));

        ui.shows("tab attaches 2 files  3 B").keys("<tab>");
        ui.shows("/a b  1 B").shows("/c  2 B");
    }
}

#[test]
fn the_offer_outlasts_further_typing_and_leaves_the_names_in_the_sentence() {
    let (mut ui, folder) = chat();
    ui.home.write("old.rs", "1");
    ui.home.write("new.rs", "2");

    ui.keys("Compare:").paste(&format!("{folder}/old.rs"));
    ui.keys(" with ").paste(&format!("'{folder}/new.rs'"));
    ui.keys(", please").keys("<tab>.");

    assert_eq!(ui.draft(), "Compare:old.rs with new.rs, please.");
    assert_eq!(ui.keys("<enter>").last_prompt().len(), 3);
}

#[test]
fn nothing_is_attached_unless_a_typed_tab_takes_an_offer_that_was_on_screen() {
    let (mut ui, folder) = chat();
    let path = format!("{folder}/{NAME}");

    ui.say(&path);
    ui.burst(&format!("{path}<tab>")).keys("<esc><enter>");
    ui.paste(&path).burst("<tab>and<enter>more").keys("<enter>");
    ui.paste(&path)
        .keys("<esc> ")
        .hides("tab attaches")
        .keys("<enter>");

    assert_eq!(ui.traffic.len(), 4);
    assert_lacks(&ui.last_request().to_string(), "the words");
}

#[test]
fn what_is_no_file_is_not_offered() {
    let (mut ui, folder) = chat();
    ui.home.write("a", "1");

    for text in [
        &folder,
        "/no/such/file",
        "Cargo.toml",
        "/dev/null",
        "'/open",
    ] {
        ui.paste(text).hides("tab attaches").keys("<ctrl+u>");
    }
    ui.keys(&format!("{folder}/a")).shows("tab attaches");
    ui.keys(".bak").hides("tab attaches");
}
