//! Changing a chat's settings, by commands, keys and menus.

use crate::support::ui::Ui;

#[test]
fn a_toggle_in_the_middle_of_a_turn_waits_for_the_next() {
    let mut ui = Ui::holding();
    ui.say("#pause").deliver_until("consulting");

    ui.say("/advisor off").shows("from the next turn").release();
    assert_eq!(ui.last_request()["tools"][0]["name"], "advisor");

    ui.say("next");
    assert_eq!(ui.last_request().get("tools"), None);
    assert_eq!(ui.traffic.len(), 3);
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn keys_and_pickers_change_the_advisor_and_the_caches() {
    let mut ui = Ui::chat();
    ui.keys("<f2>opus-5-5<enter><f3><f4><f6>medium<enter>");
    ui.shows("advisor → opus-5-5");
    ui.say("#advise").shows("encrypted");

    let request = ui.last_request();
    assert_eq!(request["tools"][0]["model"], "claude-opus-5-5");
    assert_eq!(request["tools"][0]["caching"]["ttl"], "5m");
    assert_eq!(request["cache_control"]["ttl"], "1h");
    assert_eq!(request["output_config"]["effort"], "medium");
}

#[test]
fn an_invalid_pair_is_refused_from_either_side_and_an_unknown_one_is_sent() {
    let mut ui = Ui::chat_with_config("advisor = 'opus-4-8'");
    ui.say("/advisor haiku-4-5")
        .shows("haiku-4-5 cannot advise sonnet-5. Valid advisors");
    ui.say("/model sonnet-5-5")
        .shows("opus-4-8 cannot advise sonnet-5-5");

    ui.say("/advisor opus-9").shows("not a documented pair");
    ui.say("hello");
    assert_eq!(ui.last_request()["model"], "claude-sonnet-5");
    assert_eq!(ui.last_request()["tools"][0]["model"], "opus-9");
}

#[test]
fn a_toggle_that_unbinds_thinking_says_so_and_keeps_the_history() {
    let mut ui = Ui::chat_with_config("model = 'sonnet-5-5'");
    ui.say("#advise");
    ui.say("/advisor off")
        .shows("drops 1 earlier thinking block");

    ui.say("next");
    let answer = &ui.last_request()["messages"][1]["content"];
    assert_eq!(answer[0]["type"], "thinking");
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn a_system_prompt_is_read_from_one_file_whatever_that_holds() {
    let mut ui = Ui::chat();
    let other = ui.home.write("other.txt", "Not this.");
    let text = format!("@{}", other.display());
    let file = ui.home.write("system.txt", &text);

    ui.say(&format!("/system @{}", file.display())).say("hello");
    assert_eq!(ui.last_request()["system"], text);
}

#[test]
fn a_refused_command_comes_back_to_be_corrected() {
    let mut ui = Ui::chat();
    let missing = ui.home.path("missing").display().to_string();

    let commands = [
        "/effort huge".to_owned(),
        "/theme none".to_owned(),
        format!("/open {missing}"),
        format!("/attach {missing}"),
        format!("/system @{missing}"),
    ];
    for command in commands {
        assert_eq!(ui.say(&command).shows("✗").draft(), command);
    }
}

#[test]
fn hints_and_help_follow_rebound_keys() {
    let mut ui = Ui::chat_with_config("keys.advisor = 'ctrl+t'");
    ui.shows("ctrl+t advisor");

    ui.keys("<f2>").hides("no advisor");
    ui.keys("<ctrl+t>").shows("no advisor");
    ui.keys("<esc><f1>").shows("ctrl+t       /advisor");
}
