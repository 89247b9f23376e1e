//! What a chat sends.

use serde_json::json;

use crate::support::ui::Ui;
use crate::support::{assert_has, responses, total};

#[test]
fn the_first_request_has_the_defaults() {
    let mut ui = Ui::chat();
    let expected = json!({
        "model": "claude-sonnet-5", "max_tokens": 32000, "stream": true,
        "tools": [{ "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-4-8" }],
        "thinking": { "type": "adaptive", "display": "summarized" },
        "cache_control": { "type": "ephemeral", "ttl": "5m" },
        "diagnostics": { "previous_message_id": null },
        "messages": [{ "role": "user", "content": [{ "type": "text", "text": "hello" }] }],
    });

    assert_eq!(ui.keys("hello<enter>").last_request(), &expected);
}

#[test]
fn an_unknown_executor_is_sent_plainly_and_is_unpriced() {
    let mut ui = Ui::chat_with_config("model = 'local'");
    ui.say("hello").shows("local · 1.1 s · unpriced");

    let request = ui.last_request();
    assert_eq!(request["model"], "local");
    for field in ["tools", "thinking", "output_config"] {
        assert_eq!(request.get(field), None);
    }
}

#[test]
fn an_answer_goes_back_exactly_as_it_came() {
    let mut ui = Ui::chat();
    ui.say("#advise").say("and then?");

    let transcript = &ui.app.session.transcript;
    let sent_back = &ui.last_request()["messages"][1]["content"];
    assert_eq!(sent_back, &responses(transcript)[0]["content"]);
    assert_eq!(sent_back.as_array().unwrap().len(), 5);
    assert_eq!(total(transcript), "0.024");
}

#[test]
fn consult_forces_the_tool_for_one_turn() {
    let mut ui = Ui::chat();

    ui.say("/consult is it safe?");
    assert_eq!(ui.last_request()["tool_choice"]["name"], "advisor");
    assert_eq!(
        ui.last_request()["messages"][0]["content"][0]["text"],
        "is it safe?"
    );

    ui.say("next");
    assert_eq!(ui.last_request().get("tool_choice"), None);
}

#[test]
fn consult_asks_in_words_where_the_tool_cannot_be_forced() {
    let mut ui = Ui::chat_with_config("model = 'sonnet-5-5'");
    ui.say("/consult is it safe?");

    assert_has(
        &ui.last_request()["messages"].to_string(),
        "Consult the advisor",
    );
    assert_eq!(ui.rejections(), [""; 0]);
}

#[test]
fn guidance_goes_ahead_of_the_system_prompt_with_brief_first() {
    let mut ui = Ui::chat_with_config("guidance = ['coding', 'brief']\nsystem = 'Mine.'");
    let system = ui.say("hello").last_request()["system"].as_str().unwrap();

    let parts = ["under 100 words", "when you are stuck", "Mine."];
    let places = parts.map(|words| system.find(words).unwrap());
    assert!(places.is_sorted(), "{system}");
}
