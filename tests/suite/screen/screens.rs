//! How each screen looks, and that it survives any size.
//!
//! `#advise`, `#say` and `#run` in a prompt tell the made-up API what to do: see `support/api.rs`.

use ratatui::layout::Size;
use serde_json::{Value, json};

use crate::support::log::{Log, call, consult, text, working_session};
use crate::support::ui::Ui;

#[test]
fn an_empty_chat_says_what_to_do() {
    insta::assert_snapshot!(Ui::chat().screen());
}

/// A chat whose advisor has been thinking for over a minute.
fn consulting_chat() -> Ui {
    let mut ui = Ui::holding();
    ui.say("How do I stop the pool? #advise");
    ui.deliver_until("consulting");

    // The end of the call's block, and the first ping.
    ui.deliver(2);
    // Long enough for the timer to show minutes.
    ui.wait(65_000);
    ui
}

/// That chat once it has its answer, on a small terminal.
fn narrow_advised_chat() -> Ui {
    let mut ui = consulting_chat();
    ui.release();
    ui.size = Size::new(80, 24);
    ui
}

#[test]
fn a_consultation_while_it_runs_and_once_it_is_over() {
    let mut ui = consulting_chat();
    insta::assert_snapshot!("waiting", ui.screen());
    insta::assert_snapshot!("advised", ui.release().screen());
}

#[test]
fn a_narrow_screen_has_one_line_in_place_of_the_sidebar() {
    insta::assert_snapshot!("narrow", narrow_advised_chat().screen());
}

#[test]
fn the_picker_lists_the_advisors() {
    let mut ui = narrow_advised_chat();
    insta::assert_snapshot!("advisor_picker", ui.keys("<f2>").screen());
}

#[test]
fn the_cost_tab_shows_the_arithmetic() {
    let mut ui = narrow_advised_chat();
    ui.keys("<tab>"); // To the transcript
    ui.keys("["); // Back to the advice
    ui.keys("<enter>"); // Its details
    ui.keys("ll"); // Past the JSON tab

    insta::assert_snapshot!("arithmetic", ui.screen());
}

#[test]
fn tool_approval_is_shown_above_the_composer() {
    let mut ui = Ui::chat_with_config("tool = 'bash'");
    ui.size = Size::new(80, 18);
    insta::assert_snapshot!(ui.say("#run cargo test\n  --workspace").screen());
}

#[test]
fn markdown_is_laid_out() {
    let source = "# Title\n\n- one\n  1. *nested* `code`\n\n> quoted\n\n| a | b |\n|---|--:|\n| left | 1 |\n\n[a link](https://example.test)";
    let mut ui = Ui::chat_with_config("thinking = 'off'");
    ui.size = Size::new(60, 34);
    insta::assert_snapshot!(ui.say(&format!("#say {source}")).screen());
}

#[test]
fn claude_code_log_is_rendered() {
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
    ui.size = Size::new(110, 80);
    ui.keys("$");

    // Four responses of $0.003 on Sonnet 5, which would cost 2.5 times that on their advisor, Opus 4.8.
    ui.shows("~$0.0120").shows("~$0.0300");
    // The caveats: this compares prices and not answers, and no discount is known.
    ui.shows("not of quality").shows("list prices");
}

/// A screen, and the way to it from a chat.
struct Screen {
    name: &'static str,
    keys: &'static str,
    /// Text that is on this screen, and not on the chat before the keys.
    shows: &'static str,
}

const fn screen(name: &'static str, keys: &'static str, shows: &'static str) -> Screen {
    Screen { name, keys, shows }
}

const SCREENS: [Screen; 16] = [
    screen("completion", "/", "/model"),
    screen("help", "<f1>", "Keys and commands"),
    screen("advisor picker", "<f2>", "no advisor"),
    screen("costs", "<f7>", "By model"),
    screen("palette", "<ctrl+p>", "╭ Commands"),
    screen("home", "<ctrl+o>", "Conversations   Spending"),
    screen("plain mode", "<f9>", "\nLet me ask."),
    screen(
        "comparison",
        "/compare<enter><enter>",
        "2 sonnet-5+opus-4-8",
    ),
    screen("rename", "/rename<enter>", "/rename TITLE"),
    screen("tool approval", "#run ls<enter>", "y, n or a"),
    screen("search", "<tab>/queue", "1 of 1"),
    screen("outline", "<tab>o", "╭ Prompts"),
    screen("block tab", "<tab><enter>", "assistant · "),
    screen("JSON tab", "<tab><enter>l", "{2 fields}"),
    screen("cost tab", "<tab><enter>ll", "This response"),
    screen("wire tab", "<tab><enter>llll", "message_start"),
];

/// A chat with advice, wide characters, a table and a nested list.
fn busy_chat() -> Ui {
    let mut ui = Ui::chat_with_config("tool = 'bash'");
    ui.say("日本語 🦀 #advise #say | a | b |\n|-|-|\n| 日本 | 🦀 |\n\n> - x");
    ui
}

fn assert_survives_any_size(ui: &mut Ui, name: &str) {
    for width in [1, 2, 3, 5, 9, 20, 99, 100, 116, 180] {
        for height in [1, 2, 3, 4, 7, 17] {
            ui.size = Size::new(width, height);
            let frame = ui.keys("<pagedown>").frame();
            let is_inside = frame.cursor.is_none_or(|at| frame.buffer.area.contains(at));
            assert!(is_inside, "{name} at {width}x{height}");
        }
    }
}

#[test]
fn no_size_crashes_any_screen() {
    assert_survives_any_size(&mut busy_chat(), "chat");

    for Screen { name, keys, shows } in SCREENS {
        let mut ui = busy_chat();
        ui.hides(shows).keys(keys).shows(shows);
        assert_survives_any_size(&mut ui, name);
    }
}
