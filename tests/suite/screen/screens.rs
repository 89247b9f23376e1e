//! How each screen looks, and that it survives any size.

use serde_json::{Value, json};

use crate::support::log::{Log, call, consult, text, working_session};
use crate::support::ui::Ui;

#[test]
fn an_empty_chat_says_what_to_do() {
    insta::assert_snapshot!(Ui::chat("").screen());
}

#[test]
fn a_consultation_while_it_runs_and_once_it_is_over() {
    let mut ui = Ui::holding("");
    ui.say("How do I stop the pool? #advise");
    ui.deliver_until("consulting").deliver(2).wait(65_000);
    insta::assert_snapshot!("waiting", ui.screen());
    insta::assert_snapshot!("advised", ui.release().screen());

    ui.size = (80, 24);
    insta::assert_snapshot!("narrow", ui.screen());
    insta::assert_snapshot!("advisor_picker", ui.keys("<f2>").screen());
    insta::assert_snapshot!("arithmetic", ui.keys("<esc><tab>[<enter>ll").screen());
}

#[test]
fn a_question_stands_above_the_composer() {
    let mut ui = Ui::chat("tool = 'bash'");
    ui.size = (80, 18);
    insta::assert_snapshot!(ui.say("#run cargo test\n  --workspace").screen());
}

#[test]
fn markdown_is_laid_out() {
    let source = "# Title\n\n- one\n  1. *nested* `code`\n\n> quoted\n\n| a | b |\n|---|--:|\n| left | 1 |\n\n[a link](https://example.test)";
    let mut ui = Ui::chat("thinking = 'off'");
    ui.size = (60, 34);
    insta::assert_snapshot!(ui.say(&format!("#say {source}")).screen());
}

#[test]
fn a_claude_code_log_reads_as_what_happened() {
    insta::assert_snapshot!(Ui::viewing(&working_session().text()).screen());
}

#[test]
fn findings_show_at_their_blocks() {
    let log = Log::default()
        .prompt("Question")
        .block("msg_1", call("t", "Bash", json!({})))
        .turn("Next", "Last");

    Ui::viewing(&log.text())
        .shows("1 finding")
        .shows("the Bash call has no result");
}

fn advisor_result(content: Value) -> Value {
    json!({ "type": "advisor_tool_result", "tool_use_id": "s", "content": content })
}

#[test]
fn the_advisor_card_names_each_state() {
    let encrypted = json!({ "type": "advisor_redacted_result", "encrypted_content": "x" });
    let truncated =
        json!({ "type": "advisor_result", "text": "Half", "stop_reason": "max_tokens" });
    let failed = json!({ "type": "advisor_tool_result_error", "error_code": "overloaded" });

    for (next_block, state) in [
        (advisor_result(encrypted), "encrypted"),
        (advisor_result(truncated), "truncated"),
        (advisor_result(failed), "the advisor had no capacity"),
        (text("So"), "never answered"),
    ] {
        let log = Log::default()
            .prompt("go")
            .block("msg_1", consult("s"))
            .block("msg_1", next_block);
        Ui::viewing(&log.text()).shows(state);
    }
}

#[test]
fn the_cost_view_answers_whether_the_advisor_was_worth_it() {
    let mut ui = Ui::viewing(&working_session().text());
    ui.size = (110, 70);
    ui.keys("$");

    for text in ["~$0.0120", "~$0.0300", "not of quality", "list prices"] {
        ui.shows(text);
    }
}

/// The keys that lead from a chat to each of its screens.
const SCREENS: [&str; 17] = [
    "",
    "/",
    "<f1>",
    "<f2>",
    "<f7>",
    "<ctrl+p>",
    "<ctrl+o>",
    "<f9>",
    "/compare<enter><enter>",
    "/rename<enter>",
    "#run ls<enter>",
    "<tab>/queue",
    "<tab>o",
    "<tab><enter>",
    "<tab><enter>l",
    "<tab><enter>ll",
    "<tab><enter>llll",
];

#[test]
fn no_size_crashes_any_screen() {
    for keys in SCREENS {
        let mut ui = Ui::chat("tool = 'bash'");
        ui.say("日本語 🦀 #advise #say | a | b |\n|-|-|\n| 日本 | 🦀 |\n\n> - x");
        ui.keys(keys);

        for width in [1, 2, 3, 5, 9, 20, 99, 100, 116, 180] {
            for height in [1, 2, 3, 4, 7, 17] {
                ui.size = (width, height);
                let frame = ui.keys("<pagedown>").frame();
                let is_inside = frame.cursor.is_none_or(|at| frame.buffer.area.contains(at));
                assert!(is_inside, "{keys} at {width}x{height}");
            }
        }
    }
}
