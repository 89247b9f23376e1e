//! Up and the search, over the prompts of earlier chats.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::program::KEY;
use crate::support::ui::Ui;
use crate::support::{assert_lacks, lines};

fn input(block: Value) -> Value {
    json!({ "t": 1_790_000_000_000_i64, "counsel": { "input": { "turn": 0, "role": "user", "block": block } } })
}

fn prompt(text: &str) -> Value {
    input(json!({ "type": "text", "text": text }))
}

fn write_journal(ui: &Ui, name: &str, age_in_days: u32, bytes: impl AsRef<[u8]>) {
    let path = format!("data/counsel/conversations/{name}.jsonl");
    let file = File::options()
        .append(true)
        .open(ui.home.write(&path, bytes));
    let age = Duration::from_secs(24 * 60 * 60) * age_in_days;
    file.unwrap().set_modified(SystemTime::now() - age).unwrap();
}

fn chat_after(prompts: &[&str]) -> Ui {
    let ui = Ui::chat();
    let records: Vec<_> = prompts.iter().map(|text| prompt(text)).collect();
    write_journal(&ui, "earlier", 1, lines(&records));
    ui
}

/// What Up shows, until it has nothing older.
fn all_recalled(ui: &mut Ui) -> Vec<String> {
    let mut recalled = Vec::new();
    loop {
        let text = ui.keys("<up>").draft().to_owned();
        if recalled.last() == Some(&text) {
            return recalled;
        }
        recalled.push(text);
    }
}

#[test]
fn up_goes_through_this_chat_and_then_the_others_newest_first_and_down_comes_back() {
    let mut ui = chat_after(&["third", "again", "second"]);
    write_journal(
        &ui,
        "oldest",
        9,
        lines(&[prompt("fourth"), prompt("third")]),
    );
    ui.say("again").keys("draft");

    assert_eq!(
        all_recalled(&mut ui),
        ["again", "second", "third", "fourth"]
    );
    ui.shows("from a chat of 2026-09-2");

    assert_eq!(ui.keys("<down><down><down><down>").draft(), "draft");
    ui.hides("from a chat");
}

#[test]
fn up_passes_over_a_tall_prompt_unless_the_caret_has_moved_into_it() {
    let mut ui = chat_after(&["oldest", "one\ntwo\nthree"]);

    assert_eq!(ui.keys("<up><up>").draft(), "oldest");
    assert_eq!(ui.keys("<down><left><up>!").draft(), "one\ntwo!\nthree");
}

#[test]
fn a_new_chat_recalls_the_one_that_it_replaced() {
    let mut ui = Ui::chat();
    ui.say("#advise the first").keys("<ctrl+n>");

    assert_eq!(all_recalled(&mut ui), ["#advise the first"]);
}

#[test]
fn only_what_the_user_wrote_in_a_chat_is_recalled() {
    let mut ui = Ui::chat();
    let mut file = prompt("<file>");
    file["counsel"]["input"]["harness"] = "attachment".into();
    let result = input(json!({ "type": "tool_result", "content": "output" }));
    let records = [
        prompt("one"),
        file,
        result,
        prompt(&"huge ".repeat(99_999)),
        prompt("two"),
    ];

    write_journal(
        &ui,
        "mixed",
        3,
        lines(&records) + "{\"counsel\":{\"input\":{\"tu",
    );
    write_journal(&ui, "tap-1", 2, lines(&[prompt("another program's")]));
    write_journal(&ui, "compare-1", 2, lines(&[prompt("a task")]));
    write_journal(&ui, "damaged", 1, b"\0\xff\xfe\"input\"\n");

    assert_eq!(all_recalled(&mut ui), ["two", "one"]);
}

#[test]
fn a_journal_that_an_editor_has_saved_reads_like_any_other() {
    let mut ui = Ui::chat();
    let text = format!("\u{feff}{}\r\n\r\n", prompt("größe"));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    write_journal(&ui, "saved", 1, bytes);

    assert_eq!(all_recalled(&mut ui), ["größe"]);
}

#[test]
fn a_recalled_prompt_attaches_no_file_and_runs_no_command() {
    for keys in ["<up>", "<ctrl+s><enter>"] {
        let mut ui = Ui::chat();
        let path = ui.home.write("private.txt", "private words");
        let mention = format!("Read @{} now", path.display());
        write_journal(&ui, "earlier", 1, lines(&[prompt(&mention)]));

        ui.keys(keys).shows("not attached").keys("<enter>");
        assert_eq!(ui.last_prompt().len(), 1);

        let mut ui = chat_after(&["/tool bash"]);
        ui.keys(keys).keys("<enter>");
        assert_eq!(ui.last_prompt()[0]["text"], " /tool bash");
    }
}

#[test]
fn a_credential_that_is_now_in_use_is_masked() {
    let mut ui = chat_after(&[&format!("Is {KEY} valid?")]);
    ui.app.session.resources.credentials.add([KEY].into_iter());

    assert_lacks(&ui.keys("<ctrl+s>").screen(), KEY);
    assert_eq!(ui.keys("<esc><up>").draft(), "Is [masked] valid?");
}

#[test]
fn the_search_is_fuzzy_shows_the_whole_prompt_and_keeps_the_draft() {
    let mut ui = chat_after(&["Explain the worker pool\nand its shutdown", "Name a prime"]);
    ui.say("hello").keys("draft<ctrl+s>");
    ui.shows("3 of 3").shows("this chat");

    ui.keys("shtdwn pool")
        .shows("1 of 3")
        .shows("│ and its shutdown");
    ui.keys("<enter>");

    assert_eq!(ui.draft(), "Explain the worker pool\nand its shutdown");
    assert_eq!(ui.traffic.len(), 1);
    assert_eq!(ui.keys("<up><up>").draft(), "draft");
}

#[test]
fn the_command_takes_a_query_and_enter_on_no_match_does_nothing() {
    let mut ui = chat_after(&["one", "two"]);

    ui.say("/recall onex")
        .keys("<enter>")
        .shows("Nothing matches");
    assert_eq!(ui.keys("<backspace><enter>").draft(), "one");
}

#[test]
fn keys_wait_for_the_journals_and_typing_in_the_search_does_not() {
    let mut ui = chat_after(&["one", "two"]);

    ui.hold_jobs().keys("<up><up>!");
    assert_eq!(ui.release_jobs().draft(), "one!");

    ui.keys("<ctrl+u>")
        .hold_jobs()
        .keys("<ctrl+s>tw")
        .shows("› tw");
    assert_eq!(ui.keys("<enter>").release_jobs().draft(), "two");
}
