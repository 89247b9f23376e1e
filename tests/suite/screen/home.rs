//! The list of conversations.

use std::path::PathBuf;

use crate::support::log::working_session;
use crate::support::read;
use crate::support::ui::Ui;

struct Listed {
    ui: Ui,
    own: PathBuf,
    claude_codes: PathBuf,
}

/// Home, over a new chat, with one journal and one Claude Code log in it.
fn listed() -> Listed {
    let mut ui = Ui::chat();
    let claude_codes = ui
        .home
        .write("claude/projects/p/a.jsonl", working_session().text());
    let own = ui.say("My own chat").home.journal();

    ui.say("/new").say("/open");
    Listed {
        ui,
        own,
        claude_codes,
    }
}

#[test]
fn home_searches_titles_and_texts_and_opens_a_conversation() {
    let mut ui = listed().ui;
    ui.shows("My own chat")
        .shows("Why does the pool hang?")
        .shows("$0.0270");

    ui.keys("needle");
    ui.shows("the needle timed out").hides("My own chat");
    ui.keys("<enter>").shows("I will run the tests.");
}

#[test]
fn home_renames_and_deletes_only_our_own() {
    let Listed {
        mut ui,
        own,
        claude_codes,
    } = listed();
    ui.keys("needle<ctrl+x>").shows("only counsel's own");

    ui.keys("<ctrl+u>ownchat<f2>Renamed own chat<enter>");
    ui.shows("Renamed own chat");
    assert_eq!(
        read(&ui.home.read(&own)).title().unwrap(),
        "Renamed own chat"
    );

    assert_eq!(ui.keys("<ctrl+x>n").home.journals(), [own]);
    assert!(ui.keys("<ctrl+x>y").home.journals().is_empty());
    assert!(claude_codes.exists());

    ui.keys("<ctrl+u><enter>").shows("I will run the tests.");
}

#[test]
fn home_resumes_a_chat_in_its_own_journal() {
    let Listed { mut ui, own, .. } = listed();
    ui.keys("ownchat<ctrl+r>").say("more");

    assert_eq!(ui.last_request()["messages"].as_array().unwrap().len(), 3);
    assert_eq!(ui.home.journals(), [own]);
}

#[test]
fn a_turn_goes_on_beneath_home() {
    let mut ui = Ui::holding();
    ui.say("hello")
        .keys("<ctrl+o>")
        .release()
        .hides("pool.join()");
    ui.keys("<esc>").shows("pool.join()");
}
