//! `counsel FILE:LINE` selects the block on that line.

use crate::support::log::{Log, text};
use crate::support::program::Home;
use crate::support::ui::Ui;

fn long_log() -> Log {
    let mut log = Log::default();
    for turn in 1..=40 {
        log = log.turn(&format!("Question {turn}."), &format!("Answer {turn}."));
    }
    log
}

fn copied_at(home: Home, name: &str) -> String {
    let path = home.path(name);
    let mut ui = Ui::opening(home, &path);
    ui.keys("y").copied.remove(0)
}

#[test]
fn the_block_on_the_line_is_selected() {
    for (name, expected) in [
        ("log:50", "Answer 25."),
        ("log:51:", "Question 26."),
        ("log:9999", "Answer 40."),
        ("log:0", "Question 1."),
    ] {
        let home = Home::new();
        home.write("log", long_log().text());
        assert_eq!(copied_at(home, name), expected);
    }
}

#[test]
fn the_lines_of_a_sub_agent_are_not_those_of_its_log() {
    let home = Home::new();
    home.write("session.jsonl", Log::default().turn("Q", "A").text());
    let agent = long_log().of_agent("a").text();
    home.write("session/subagents/agent-a.jsonl", agent);

    assert_eq!(copied_at(home, "session.jsonl:50"), "A");
}

#[test]
fn a_line_on_an_abandoned_branch_brings_that_branch_up() {
    let log = long_log()
        .prompt("Again, from the start.")
        .with("/parentUuid", "u1")
        .block("msg", text("Anew."));
    let home = Home::new();
    home.write("log", log.text());

    assert_eq!(copied_at(home, "log:50"), "Answer 25.");
}

#[cfg(unix)]
#[test]
fn a_file_may_have_a_name_that_ends_like_a_line() {
    let home = Home::new();
    home.write("log:50", long_log().text());

    assert_eq!(copied_at(home, "log:50"), "Question 1.");
}
