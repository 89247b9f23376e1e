//! The composer's word on what a costly turn will cost.

use std::time::Duration;

use serde_json::json;

use crate::support::assert_has;
use crate::support::ui::Ui;

/// A chat whose one answer had 1,000 tokens, and left 199,000 in the cache of `sonnet-5`.
fn after_a_long_prompt(config: &str) -> Ui {
    let mut first = Ui::chat_with_config(config);
    first.say("hello");

    let usage =
        json!({ "input_tokens": 0, "cache_creation_input_tokens": 199_000, "output_tokens": 1000 });
    let mut journal = String::new();
    for line in first.home.read(first.home.journal()).lines() {
        let mut record: serde_json::Value = serde_json::from_str(line).unwrap();
        for place in [
            "/counsel/event/data/message/usage",
            "/counsel/event/data/usage",
        ] {
            if let Some(reported) = record.pointer_mut(place) {
                *reported = usage.clone();
            }
        }
        journal += &format!("{record}\n");
    }

    Ui::resuming(&journal)
}

#[test]
fn a_cheap_turn_has_no_price_and_needs_no_timer() {
    let mut ui = Ui::chat();

    ui.hides("next turn ~")
        .say("hello")
        .wait(1000)
        .hides("next turn ~");
    assert_eq!(ui.app.next_tick(), None);
}

#[test]
fn a_warm_cache_is_priced_as_read_and_the_advisor_apart() {
    // 199k read at $0.20, 1k written at $2.50 and 1k out at $10 are $0.0523. The advisor adds 201.5k at $5
    // and 1.6k at $25, and the executor then reads its 200k again: $1.0875.
    after_a_long_prompt("").shows(" next turn ~$0.05, or ~$1.14 with advice ");
}

#[test]
fn the_warning_comes_by_itself_when_the_cache_expires() {
    let mut ui = after_a_long_prompt("advisor = 'off'");
    ui.hides("next turn ~");

    let wait = ui.app.next_tick().unwrap();
    assert!(wait.abs_diff(Duration::from_secs(300)).as_secs() < 5);
    ui.wait(wait.as_millis() as u64 - 2000).hides("cold cache");

    // The 199k are written at $2.50 in place of being read at $0.20.
    ui.wait(2000)
        .shows("! cold cache adds ~$0.46 · next turn ~$0.51 ");
    assert_eq!(ui.app.next_tick(), None);
}

#[test]
fn a_setting_that_loses_the_cache_makes_it_cold_until_it_is_undone() {
    let mut ui = after_a_long_prompt("advisor = 'off'");

    ui.say("/model opus-4-8").shows("cold cache adds ~$1.14");
    ui.say("/model sonnet-5").hides("cold cache");
    ui.say("/system Be brief.").shows("cold cache adds ~$0.46");
    ui.say("/cache off")
        .hides("cold cache")
        .shows("next turn ~$0.41");
}

#[test]
fn the_text_and_the_files_of_the_draft_count() {
    let mut ui = Ui::chat_with_config("advisor = 'off'");
    let path = ui.home.write("big.txt", "word ".repeat(100_000));

    // 500 KB are 200k tokens.
    ui.keys(&format!("@{} ", path.display()))
        .shows("next turn ~$0.51");
    ui.paste(&"word ".repeat(100_000))
        .shows("next turn ~$1.01 · ");
    ui.keys("<ctrl+u>").hides("next turn ~");
}

#[test]
fn a_forced_consultation_has_one_price_and_a_running_turn_none() {
    let mut ui = after_a_long_prompt("");

    ui.say("/consult").shows(" next turn ~$1.14 with advice ");
    ui.is_holding = true;
    ui.say("go").hides("next turn ~");
}

#[test]
fn a_compaction_and_an_unpriced_model_leave_nothing_to_say() {
    after_a_long_prompt("").say("/compact").hides("next turn ~");

    let screen = after_a_long_prompt("")
        .say("/model local")
        .hides("next turn ~")
        .screen();
    assert_has(&screen, "unpriced");
}
