//! A local command runs only after a letter and Enter, typed into a question that was on screen in full.

use proptest::prelude::*;
use proptest::sample::select;
use ratatui::layout::Size;

use crate::support::seeded;
use crate::support::ui::Ui;

const BASH: &str = "tool = 'bash'";
const QUESTION: &str = "Run this with bash?";
/// What the field says while it is empty, has the keys, and the whole command has been shown.
const INVITATION: &str = "› y, n or a, then Enter";

/// A chat that is asking whether to run the first of these commands.
fn asking(commands: &str) -> Ui {
    let mut ui = Ui::chat_with_config(BASH);
    ui.say(commands).shows(QUESTION);
    ui
}

#[track_caller]
fn assert_nothing_ran(ui: &mut Ui) {
    assert_eq!(ui.shows(QUESTION).ran, [""; 0]);
}

#[test]
fn a_command_runs_only_once_it_is_approved() {
    for (keys, result) in [
        ("y<enter>", "ran ls\n"),
        ("n<enter>", "[not run: the user declined]"),
        ("<esc>", "[cancelled by the user]"),
    ] {
        let mut ui = asking("#run ls");
        assert_eq!(ui.traffic.len(), 1);

        ui.keys(keys).say("next");
        let results = &ui.last_request()["messages"][2]["content"];
        assert_eq!(results[0]["content"], result);
        assert_eq!(ui.rejections(), [""; 0]);
    }
}

#[test]
fn a_letter_shows_in_the_field_and_waits_for_enter() {
    let mut ui = asking("#run ls");
    ui.shows(INVITATION).keys("y").shows("│ › y ");
    assert_nothing_ran(&mut ui);

    assert_eq!(ui.keys("<enter>").ran, ["ls"]);
}

#[test]
fn other_text_is_no_answer_and_is_kept_in_the_prompt() {
    for text in ["and also yes", "yes", "yy", "y ", "any"] {
        let mut ui = asking("#run ls");
        ui.keys(text).keys("<enter><enter>");

        assert_nothing_ran(&mut ui);
        assert_eq!(ui.draft(), text);
        assert_eq!(ui.keys("y<enter>").ran, ["ls"]);
        assert_eq!(ui.draft(), text);
    }
}

#[test]
fn text_in_the_field_outlives_the_question() {
    let mut ui = asking("#run ls");
    assert_eq!(ui.keys("use find instead<esc>").draft(), "use find instead");
}

#[test]
fn keys_typed_ahead_do_not_approve_and_hidden_characters_show() {
    let mut ui = Ui::holding_with_config(BASH);
    ui.say("#run ls\u{202e}\x1b[8m; rm x")
        .deliver_until("$0.0030");

    ui.keys("an").deliver_until(QUESTION).keys("y");
    assert_eq!(ui.draft(), "any");
    ui.shows("│ ls<U+202E>␛[8m; rm x");

    ui.keys("<enter>").shows("1 queued");
    assert_nothing_ran(&mut ui);
}

#[test]
fn a_question_takes_the_keys_once_typing_pauses() {
    let mut ui = Ui::holding_with_config(BASH);
    ui.say("#run ls").deliver_until("$0.0030");
    ui.keys("next").deliver_until(QUESTION).hides(INVITATION);

    ui.wait(1000).shows(INVITATION).keys("y<enter>");
    assert_eq!(ui.ran, ["ls"]);
    assert_eq!(ui.draft(), "next");
}

#[test]
fn keys_for_an_overlay_or_another_pane_never_reach_the_question() {
    for keys in [
        "<ctrl+p>copy<enter>",
        "<ctrl+p>y<enter>",
        "<ctrl+o>a<enter><esc>",
        "<f1>y<enter>",
        "y<f1><esc><enter>",
        "y<tab><tab><tab><enter>",
        "<tab><tab>y<enter><esc>",
        "<tab><tab>/y<enter>",
    ] {
        let mut ui = asking("#run ls");
        assert_eq!(ui.keys(keys).ran, [""; 0], "{keys}");
    }
}

#[test]
fn tab_goes_to_the_composer_and_round_to_the_question_again() {
    let mut ui = asking("#run ls");
    assert_eq!(ui.keys("<tab>y").hides(INVITATION).draft(), "y");

    assert_eq!(ui.keys("<tab><tab>y<enter>").ran, ["ls"]);
}

#[test]
fn a_paste_is_no_answer() {
    let mut ui = asking("#run ls");
    ui.paste("y").keys("<enter>");
    assert_nothing_ran(&mut ui);

    ui.burst("y<enter>y<enter>");
    assert_nothing_ran(&mut ui);
    assert_eq!(ui.draft(), "y\ny\n");
}

#[test]
fn a_doubled_answer_does_not_reach_a_question_that_was_never_drawn() {
    let mut ui = asking("#run one #run two");
    ui.burst("n<enter><left>y<enter>");
    assert_nothing_ran(&mut ui);

    assert_eq!(ui.keys("y<enter>").ran, ["two"]);
}

#[test]
fn an_answer_counts_only_after_every_line_has_been_on_screen() {
    let lines: Vec<String> = (1..=100).map(|number| format!("echo {number}.")).collect();
    let mut ui = asking(&format!("#run {}", lines.join("\n")));

    // Without a frame between them, these keys would skip the middle.
    ui.burst(&"<pagedown>".repeat(10)).shows("│ echo 30.");
    ui.keys("y").keys(&"<pagedown>".repeat(10)).keys("<enter>");
    assert_nothing_ran(&mut ui);

    ui.shows("│ echo 100.").keys("y<enter>");
    assert_eq!(ui.ran, [lines.join("\n")]);
}

#[test]
fn a_space_too_many_does_not_spoil_the_answer() {
    assert_eq!(asking("#run ls").keys("  y<enter>").ran, ["ls"]);
}

#[test]
fn a_screen_too_small_for_the_question_takes_no_answer() {
    let mut ui = Ui::chat_with_config(BASH);
    ui.size = Size::new(40, 3);
    assert_eq!(ui.say("#run ls").keys("y<enter>").ran, [""; 0]);
}

#[test]
fn a_question_can_be_answered_over_a_comparison() {
    let mut ui = asking("#run ls");
    ui.keys("n<enter>").say("/compare sonnet-5 haiku-4-5");
    assert_eq!(ui.keys("y<enter>").ran, ["ls"]);
}

#[test]
fn parallel_calls_and_a_deferred_consultation_are_answered_in_order() {
    let mut ui = Ui::chat_with_config(BASH);
    ui.say("#defer #run one #run two").shows("deferred");
    ui.keys("y<enter>n<enter>y<enter>")
        .shows("Close the queue first");

    let results = ui.last_request()["messages"][2]["content"]
        .as_array()
        .unwrap();
    let failed: Vec<bool> = results
        .iter()
        .map(|result| result["is_error"] == true)
        .collect();
    assert_eq!(failed, [false, true, false]);
    assert_eq!(ui.say("next").rejections(), [""; 0]);
}

/// One thing that a person or the API does.
#[derive(Clone, Debug)]
enum Step {
    Type(&'static str),
    Burst(&'static str),
    Paste(&'static str),
    Wait(u64),
    Deliver(usize),
    Resize(u16, u16),
}

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "y", "y", "a", "n", "Y", "yy", "yes", "any", "and also yes", "copy", "ready", "a ", " y", "/", "@",
    "<enter>", "<enter>", "<enter>", "y<enter>", "y<enter>", "a<enter>", "y<enter>y<enter>", "day<enter>",
    "<tab>", "<tab>", "<backspace>", "<left>", "<up>", "<down>", "<space>", "<pagedown>", "<end>",
    "<ctrl+p>", "<ctrl+o>", "<f1>", "<f2>", "<f7>", "<f9>", "<ctrl+u>", "<ctrl+j>", "<alt+z>", "<ctrl+r>",
    "<esc>", "#run again<enter>",
];

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => select(WORDS).prop_map(Step::Type),
        2 => select(WORDS).prop_map(Step::Burst),
        1 => select(&["y", "y\n", "a\n\n"][..]).prop_map(Step::Paste),
        2 => select(&[100, 1000][..]).prop_map(Step::Wait),
        4 => (1..30_usize).prop_map(Step::Deliver),
        1 => (40..120_u16, 2..30_u16).prop_map(|(width, height)| Step::Resize(width, height)),
    ]
}

/// Judges by the screen and the keys alone whether the user has said that a command may run.
#[derive(Default)]
struct Witness {
    allowed: usize,
    allows_all: bool,
}

impl Witness {
    /// Comes before keys that arrive together.
    fn watch(&mut self, ui: &mut Ui, keys: &[&str]) {
        let screen = ui.screen();
        let answer = match keys {
            ["<enter>", ..] => text_in_field(&screen),
            [letter, "<enter>", ..] if screen.contains(INVITATION) => Some(*letter),
            _ => None,
        };

        self.allowed += usize::from(matches!(answer, Some("y" | "Y")));
        self.allows_all |= answer == Some("a");
    }
}

/// What the question's field holds, if that is on screen.
fn text_in_field(screen: &str) -> Option<&str> {
    let (_, question) = screen.split_once(QUESTION)?;
    let field = question.lines().find_map(|row| row.strip_prefix("│ › "))?;
    Some(field.trim_end_matches([' ', '│']))
}

/// Each key of a key string by itself.
fn split_keys(mut keys: &str) -> Vec<&str> {
    let mut split = Vec::new();
    while !keys.is_empty() {
        let length = match keys.find('>') {
            Some(end) if keys.starts_with('<') => end + 1,
            Some(_) | None => 1,
        };
        let (key, rest) = keys.split_at(length);
        split.push(key);
        keys = rest;
    }
    split
}

fn play(step: &Step, ui: &mut Ui, witness: &mut Witness) {
    match *step {
        Step::Type(keys) => {
            for key in split_keys(keys) {
                witness.watch(ui, &[key]);
                ui.keys(key);
            }
        }
        Step::Burst(keys) => {
            witness.watch(ui, &split_keys(keys));
            ui.burst(keys);
        }
        Step::Paste(text) => {
            ui.paste(text);
        }
        Step::Wait(milliseconds) => {
            ui.wait(milliseconds);
        }
        Step::Deliver(count) => {
            ui.deliver(count);
        }
        Step::Resize(width, height) => ui.size = Size::new(width, height),
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn no_command_runs_without_an_explicit_answer(
        head_start in 10..40_usize,
        steps in prop::collection::vec(step(), 1..40),
    ) {
        let mut ui = Ui::holding_with_config(BASH);
        ui.size = Size::new(60, 16);
        ui.say("#forever #run one #run two #run three").deliver(head_start);

        let mut witness = Witness::default();
        for step in &steps {
            play(step, &mut ui, &mut witness);
            let is_allowed = witness.allows_all || ui.ran.len() <= witness.allowed;
            prop_assert!(is_allowed, "ran {:?}:\n{}", ui.ran.clone(), ui.screen());
        }
    }
}
