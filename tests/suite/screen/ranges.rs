//! Selecting several blocks, to copy or export them.

use serde_json::Value;

use crate::support::log::working_session;
use crate::support::ui::Ui;
use crate::support::{assert_has, assert_lacks};

fn viewing() -> Ui {
    Ui::viewing(&working_session().text())
}

#[test]
fn a_range_is_copied_as_markdown_whichever_way_it_was_made() {
    let mut ui = viewing();
    ui.keys("jjvj").shows("2 blocks in turn 1");
    ui.keys("y").hides("2 blocks in").keys("vky");

    assert_eq!(ui.copied[0], ui.copied[1]);
    assert!(ui.copied[0].starts_with("**Bash**"));
    assert!(
        ui.copied[0]
            .trim_end()
            .ends_with("Close the queue before the join.")
    );
}

#[test]
fn its_code_and_its_json_are_copied_together() {
    let mut ui = viewing();
    ui.keys("vGc").keys("gvjjY");

    assert_eq!(
        ui.copied[0],
        "cargo test pool\n\n+close();\n join();\n-close();\n"
    );
    let blocks: Vec<Value> = serde_json::from_str(&ui.copied[1]).unwrap();
    let types: Vec<_> = blocks.iter().map(|block| &block["type"]).collect();
    assert_eq!(types, ["text", "text", "tool_use", "tool_result"]);
}

#[test]
fn under_a_filter_it_holds_only_what_shows() {
    let mut ui = viewing();
    ui.keys("fprompts<enter>vG")
        .shows("2 blocks in turns 1 to 2")
        .keys("y");
    assert_eq!(
        ui.copied,
        ["## Prompt\n\nWhy does the pool hang?\n\n## Prompt\n\nThanks\n\n"]
    );
}

#[test]
fn escape_drops_it() {
    let mut ui = viewing();
    assert_eq!(ui.keys("vj<esc>y").copied, ["I will run the tests."]);
}

#[test]
fn an_export_of_it_says_what_its_cost_covers() {
    let mut ui = viewing();
    ui.keys("]vxmarkdown<enter>")
        .shows("1 selected block")
        .keys("<enter>");

    let markdown = ui.home.read("conversation.md");
    assert_has(
        &markdown,
        "This is 1 block from turn 1 of 2. Its cost is $0.0180",
    );
    assert_has(&markdown, "A response counts whole");
    assert_has(&markdown, "Close the queue");
    for left_out in ["pool", "$0.0240"] {
        assert_lacks(&markdown, left_out);
    }
}
