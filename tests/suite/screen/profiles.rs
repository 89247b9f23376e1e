//! Switching profiles in a chat.

use crate::support::ui::Ui;

const CONFIG: &str = "
[profiles.deep]
model = 'opus-4-8'
effort = 'high'
system = 'Think hard.'
mouse = false

[profiles.quick]
model = 'haiku'

[profiles.clash]
effort = 'low'
advisor = 'haiku-4-5'
theme = 'light'
";

#[test]
fn a_profile_changes_the_chat_and_the_screen_and_says_how() {
    let mut ui = Ui::chat_with_config(CONFIG);

    ui.keys("<alt+p>")
        .shows("model opus-4-8 · effort high · a system prompt");
    ui.keys("deep<enter>")
        .shows("profile → deep · model → opus-4-8");
    ui.say("hello");

    assert_eq!(ui.last_request()["output_config"]["effort"], "high");
    assert!(!ui.app.wants_mouse());
}

#[test]
fn the_next_profile_takes_the_place_of_the_last_but_not_of_what_the_user_set() {
    let mut ui = Ui::chat_with_config(CONFIG);
    ui.say("/profile deep").say("/effort low");

    ui.say("/profile quick").say("hello");
    assert_eq!(ui.last_request()["model"], "claude-haiku-5-5");
    assert_eq!(ui.last_request().get("system"), None);
    assert_eq!(ui.last_request()["output_config"]["effort"], "low");
    assert!(ui.app.wants_mouse());

    ui.say("/profile off").say("again");
    assert_eq!(ui.last_request()["model"], "claude-sonnet-5");
}

#[test]
fn a_profile_that_cannot_be_used_changes_nothing() {
    let mut ui = Ui::chat_with_config(CONFIG);
    let before = ui.buffer()[(1, 0)].clone();

    ui.say("/profile clash").shows("haiku-4-5 cannot advise");
    ui.say("/profile nope").shows("there is no profile `nope`");
    ui.say("hello");

    assert_eq!(ui.last_request().get("output_config"), None);
    assert_eq!(ui.buffer()[(1, 0)], before);
}

#[test]
fn with_no_profiles_the_key_says_how_to_make_one() {
    Ui::chat()
        .keys("<alt+p>")
        .shows("there are no profiles yet");
}

#[test]
fn a_comparison_names_the_models_behind_a_profile() {
    let mut ui = Ui::chat_with_config(CONFIG);

    ui.say("hello").say("/compare quick sonnet-5");

    ui.shows("quick: haiku-5-5+opus-4-8");
}
