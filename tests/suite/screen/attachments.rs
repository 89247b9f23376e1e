//! Only a mention that the user typed or completed attaches a file, and each shows before it is sent.

use counsel::tui::Message;
use ratatui::layout::Size;

use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks};

const CONTENT: &str = "the file's own words";
/// How the composer lists the file.
const LISTED: &str = "notes.txt  20 B";

/// Writes a file, and returns the mention of it.
fn mention(ui: &Ui, name: &str) -> String {
    let path = ui.home.write(name, CONTENT);
    format!("@{}", path.display()).replace('\\', "/")
}

fn last_prompt(ui: &Ui) -> String {
    let messages = ui.last_request()["messages"].as_array().unwrap();
    messages.last().unwrap().to_string()
}

#[track_caller]
fn assert_sends_the_file(ui: &mut Ui) {
    ui.shows(LISTED).keys("<enter>");
    assert_eq!(last_prompt(ui).matches(CONTENT).count(), 1);
}

#[track_caller]
fn assert_sends_only_text(ui: &mut Ui) {
    ui.hides(LISTED).keys("<enter>");
    assert_has(&last_prompt(ui), "notes.txt");
    assert_lacks(&last_prompt(ui), CONTENT);
}

#[test]
fn a_typed_mention_shows_with_its_size_and_attaches() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");
    assert_sends_the_file(ui.keys(&format!("sum up {notes}.")));
}

#[test]
fn a_completed_mention_attaches_a_file_and_any_other_at_sign_is_text() {
    let mut ui = Ui::chat();
    let start = mention(&ui, "notes.txt").replace("notes.txt", "no");
    ui.home.write("notes.txt", b"\xff\xfeh\0i\0\r\0\n\0");

    ui.paste(&format!("ask @nobody about {start}"))
        .keys("<tab><enter>");
    let content = &ui.last_request()["messages"][0]["content"];
    assert_eq!(content[0]["text"], "<file name=\"notes.txt\">\nhi\n</file>");
    assert_has(content[1]["text"].as_str().unwrap(), "ask @nobody about");
}

#[test]
fn a_pasted_mention_attaches_nothing_and_says_so() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    ui.paste(&format!("the log says {notes} is bad"));
    assert_sends_only_text(ui.shows("not attached"));

    assert_sends_only_text(ui.burst(&format!("{notes}<enter>and a second line")));
}

#[test]
fn a_tab_within_a_paste_does_not_complete_for_the_user() {
    let mut ui = Ui::chat();
    let start = mention(&ui, "notes.txt").replace("notes.txt", "no");
    assert_sends_only_text(ui.burst(&format!("{start}<tab>column")));
}

/// Keys after which the composer holds a mention again, or still.
const DETOURS: [&str; 9] = [
    "<backspace>t",
    "<home>look at <end> please",
    "<ctrl+u><alt+z>",
    "<alt+z><ctrl+y>",
    "<ctrl+u><up>",
    "<enter><up>",
    "<enter>/edit<enter>",
    "<ctrl+n><end>",
    "<home>/consult ",
];

#[test]
fn a_pasted_mention_stays_pasted_through_edits_undo_and_recall() {
    for keys in DETOURS {
        let mut ui = Ui::chat();
        let notes = mention(&ui, "notes.txt");
        assert_sends_only_text(ui.paste(&notes).keys(keys));
    }
}

#[test]
fn a_typed_mention_stays_typed_through_edits_undo_and_recall() {
    for keys in DETOURS {
        let mut ui = Ui::chat();
        let notes = mention(&ui, "notes.txt");
        assert_sends_the_file(ui.keys(&notes).keys(keys));
    }
}

#[test]
fn a_mention_that_is_partly_pasted_attaches_nothing() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");
    assert_sends_only_text(ui.keys("@").paste(&notes[1..]));
}

#[test]
fn a_restored_draft_attaches_nothing() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");
    ui.paste(&notes).wait(2000);
    let journal = ui.home.read(ui.home.journal());

    let mut later = Ui::chat();
    let own = later
        .home
        .write("data/counsel/conversations/chat.jsonl", journal);
    assert_eq!(later.resume(&own).draft(), notes);
    assert_sends_only_text(&mut later);
}

#[test]
fn the_external_editor_keeps_typed_mentions_and_adds_none() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");
    let other = mention(&ui, "other.txt");

    let edited = format!("Compare {notes} with {other}");
    ui.keys(&notes).tell(Message::Edited(Ok(edited)));
    assert_sends_the_file(&mut ui);
    assert_lacks(&last_prompt(&ui), "name=\\\"other.txt");
}

#[test]
fn a_file_that_no_frame_has_shown_is_not_sent() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    // The last key of the mention and Enter arrive together.
    ui.keys(notes.strip_suffix('t').unwrap()).burst("t<enter>");
    assert!(ui.shows("not sent yet").traffic.is_empty());
    assert_sends_the_file(&mut ui);
}

#[test]
fn pasted_lines_cannot_attach_a_file_and_send_it_unseen() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    ui.burst(&format!("/attach {notes}<enter>hello<enter>"));
    assert!(ui.shows(LISTED).traffic.is_empty());
}

#[test]
fn a_frame_that_comes_after_enter_does_not_count_as_showing_the_file() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    // After the jobs that complete its name and check it, a frame is drawn while it is being read.
    ui.hold_jobs()
        .burst(&format!("/attach {notes}<enter>hello<enter>"));
    ui.run_held_jobs().run_held_jobs();
    ui.shows(LISTED).release_jobs();
    assert!(ui.shows("not sent yet").traffic.is_empty());
}

#[test]
fn pasted_lines_cannot_make_a_file_the_system_prompt_and_send_it() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    ui.burst(&format!("/system {notes}<enter>hello<enter>"));
    assert!(ui.hides("system →").traffic.is_empty());
}

#[test]
fn attach_adds_a_file_until_it_is_sent_or_cleared() {
    let mut ui = Ui::chat();
    let attach = format!("/attach {}", mention(&ui, "notes.txt"));

    assert_sends_the_file(ui.say(&attach).keys("look"));
    ui.hides(LISTED);

    ui.say(&attach).keys("look<ctrl+u>").shows(LISTED);
    ui.keys("<ctrl+u>").hides(LISTED);
}

#[test]
fn files_that_do_not_fit_are_summed_up() {
    let mut ui = Ui::chat();
    ui.size = Size::new(40, 9);
    for number in 0..5 {
        let file = mention(&ui, &format!("notes{number}.txt"));
        ui.say(&format!("/attach {file}"));
    }
    ui.shows("notes1.txt  20 B").shows("3 more files  60 B");
}

#[test]
fn a_prompt_that_is_handed_back_keeps_its_attachments() {
    let mut ui = Ui::holding();
    let notes = mention(&ui, "notes.txt");
    let named = mention(&ui, "named.txt");
    let queued = mention(&ui, "queued.txt");

    ui.say(&format!("/attach {named}"));
    ui.keys(&format!("#busy {notes}<enter>"));
    ui.keys(&format!("then {queued}<enter>")).shows("1 queued");
    for name in ["notes.txt", "named.txt", "queued.txt"] {
        std::fs::remove_file(ui.home.path(name)).unwrap();
    }

    ui.release().shows("Overloaded");
    ui.shows(LISTED)
        .shows("named.txt  20 B")
        .shows("queued.txt  20 B");
    ui.keys("<home><up><home><alt+d><enter>");
    assert_eq!(last_prompt(&ui).matches(CONTENT).count(), 3);
}

#[test]
fn a_prompt_that_goes_back_to_the_history_keeps_its_attachments() {
    let mut ui = Ui::holding();
    let attach = format!("/attach {}", mention(&ui, "notes.txt"));
    ui.say(&attach).say("#busy").keys("another thought");

    ui.release().hides(LISTED).keys("<up>");
    assert_sends_the_file(ui.keys("<ctrl+w>again"));
}

#[test]
fn a_mention_that_is_handed_back_is_read_afresh_and_can_be_removed() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");
    ui.keys(&format!("#busy {notes}<enter>"));

    ui.home.write("notes.txt", "shorter");
    ui.keys("<enter>");
    assert_has(&last_prompt(&ui), "shorter");
    assert_lacks(&last_prompt(&ui), CONTENT);

    ui.keys("something else<enter>");
    assert_lacks(&last_prompt(&ui), "shorter");
}

#[test]
#[cfg(unix)]
fn a_mention_that_a_slow_link_delivers_at_once_is_typed() {
    let mut ui = Ui::chat();
    let notes = mention(&ui, "notes.txt");

    ui.burst(&format!("sum up {notes}"))
        .hides("not attached")
        .keys("<enter>");
    assert_eq!(
        ui.last_request()["messages"][0]["content"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
