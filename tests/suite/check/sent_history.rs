//! Whatever a transcript holds, the history that counsel exports and sends on from it is valid.

use counsel::export::Format;
use counsel::model::history::Target;
use counsel::model::rules::Allowance;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::helpers::{
    asked, bash, breakpoint, findings, message, rejection, request_with, result_of, thinking, with,
};
use crate::support::log::{advice, call, consult, result, text};
use crate::support::pictures::{image, png, screenshot};
use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::{assert_has, export, read, seeded};

fn exported(transcript: &str) -> Value {
    serde_json::from_str(&export(&read(transcript), Format::Messages)).unwrap()
}

fn answer_blocks() -> Vec<Value> {
    vec![
        text("So"),
        text(""),
        breakpoint(text("So")),
        thinking("free"),
        thinking(""),
        breakpoint(thinking("free")),
        bash("a"),
        bash("b"),
        bash("c:0"),
        call("d", "Bash", json!("cut")),
    ]
}

fn user_blocks() -> Vec<Value> {
    vec![
        text("And?"),
        text(" "),
        breakpoint(text("And?")),
        result("a", "ok"),
        result("c:0", "ok"),
        result("d", "ok"),
        with(result("a", "on"), "status", "running"),
        with(
            with(result("b", "no"), "status", "failed"),
            "is_error",
            true,
        ),
        result_of("b", vec![screenshot(2500); 11]),
        result_of("a", [image("image/png", b"<html>")]),
        image("image/gif", &png(9, 9, 9)),
        screenshot(9000),
    ]
}

fn any_message() -> impl Strategy<Value = Value> {
    let some_of = |blocks: Vec<Value>| prop::collection::vec(select(blocks), 1..4);
    let consultations = vec![
        vec![consult("srvtoolu_1"), advice("srvtoolu_1", "So")],
        vec![consult("call_2"), advice("call_2", "So")],
        vec![advice("s", "So")],
    ];
    prop_oneof![
        4 => some_of(answer_blocks()).prop_map(|blocks| message("assistant", blocks)),
        1 => select(consultations).prop_map(|blocks| message("assistant", blocks)),
        5 => some_of(user_blocks()).prop_map(|blocks| message("user", blocks)),
        1 => Just(message("system", [text("Be brief.")])),
    ]
}

fn any_history() -> impl Strategy<Value = Value> {
    prop::collection::vec(any_message(), 1..12).prop_map(|middle| {
        let first = vec![message("user", [text("First")])];
        let last = vec![message("user", [text("Last")])];
        json!([first, middle, last].concat())
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_api_accepts_every_exported_history(history in any_history()) {
        let body = request_with(json!({ "messages": exported(&history.to_string()) }));
        prop_assert_eq!(rejection(&body), None, "{}", body);
        prop_assert_eq!(findings(&body.to_string()), [""; 0], "{}", body);
    }

    #[test]
    fn every_history_in_a_request_can_be_repaired(history in any_history()) {
        let body = request_with(json!({ "messages": history })).to_string();
        let copy = counsel::check::repair(&counsel::catalog::Catalog::built_in(), &body).unwrap();
        prop_assert!(copy.remaining.is_empty(), "{:?}", copy);
    }
}

#[test]
fn a_further_result_of_a_running_call_goes_as_text() {
    let history = json!([
        message("user", [text("First")]),
        message("assistant", [bash("t")]),
        message("user", [with(result("t", "Started"), "status", "running")]),
        message("assistant", [text("Waiting")]),
        message("user", [result("t", "41 passed")]),
    ]);

    let messages = exported(&history.to_string());
    assert_eq!(messages[2], message("user", [result("t", "Started")]));
    assert_has(
        messages[4]["content"][0]["text"].as_str().unwrap(),
        "41 passed",
    );
}

#[test]
fn a_new_id_stays_the_same_as_the_history_grows() {
    let log = asked()
        .block("msg_1", bash("a:0"))
        .user(json!([result("a:0", "ok")]));
    let before = exported(&log.text());
    let after = exported(&log.block("msg_2", bash("a:0")).text());

    assert_eq!(before[1], after[1]);
    assert_ne!(after[1]["content"][0]["id"], after[3]["content"][0]["id"]);
}

#[test]
fn a_request_with_room_for_fewer_images_gets_the_newest() {
    let shots: Vec<_> = (1..=105).map(screenshot).collect();
    let transcript = read(&asked().user(json!(shots)).text());
    let conversation = &transcript.conversation;
    let allowance = Allowance {
        max_images: 100,
        ..Allowance::default()
    };

    let history = conversation.sendable_history_within(conversation.head(), Target::ANY, allowance);
    let images = conversation.images(&history, &transcript.store).unwrap();
    assert_eq!(images.len(), 100);
    assert_eq!(images[99].longest_side, 105);
}

#[test]
fn a_stuck_log_can_be_continued() {
    let log = asked()
        .block("msg_1", breakpoint(thinking("free")))
        .block("msg_1", bash("functions.Bash:0"))
        .user(json!([result_of(
            "functions.Bash:0",
            [image("image/png", b"")]
        )]))
        .block("msg_2", bash("functions.Bash:0"))
        .user(json!([with(
            result("functions.Bash:0", "on"),
            "status",
            "running"
        )]))
        .user(json!(vec![screenshot(2500); 25]))
        .block("msg_3", text("Seen"));
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("log.jsonl", log.text());

    home.run(&["ask", "--resume=log.jsonl", "Go on"])
        .with_status(0);
    let [request] = server.received().try_into().ok().unwrap();
    assert_eq!(request.json().to_string().matches("\"base64\"").count(), 20);
}
