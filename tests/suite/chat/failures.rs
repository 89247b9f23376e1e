//! Servers that fail, stall, break off or reject a request.

use std::io::{Read, Write};

use counsel::model::sse::MAX_RECORD;
use counsel::transcript::Transcript;
use serde_json::json;

use crate::support::program::{Home, KEY};
use crate::support::server::{self, Server, closed_port, head, rejection, stream, stream_head};
use crate::support::{api, assert_has, assert_lacks, total};

#[track_caller]
fn assert_one_message_and_a_kept_prompt(url: &str, expected: &str) {
    let home = Home::talking_to(url);
    let ran = home.run(&["ask", "precious words"]).with_status(1);
    let journal = home.read(home.journal());

    assert_has(&ran.errors, expected);
    assert_eq!(ran.errors.matches("counsel: ").count(), 1, "{ran:?}");
    assert_eq!(ran.out, "");
    assert_has(&journal, "precious words");
    assert_lacks(&(journal + &ran.errors), KEY);
}

#[test]
fn each_failure_gives_one_message_and_keeps_the_prompt() {
    let elsewhere = Server::api();
    let html = "content-type: text/html\r\n";
    let bad_key = rejection(401, &format!("invalid x-api-key {KEY}"));
    let blocked =
        head(403, html) + "<html><title>Blocked by policy</title><body>\x1b[2J</body></html>";
    let portal = head(200, html) + "<html><title>Sign in</title></html>";
    let redirect = head(307, &format!("location: {}/v1/messages\r\n", elsewhere.url));

    for (response, expected) in [
        (bad_key, "ANTHROPIC_API_KEY"),
        (blocked, "Blocked by policy"),
        (portal, "Sign in"),
        (redirect, "Redirects are not followed"),
    ] {
        let server = Server::fixed(response);
        assert_one_message_and_a_kept_prompt(&server.url, expected);
        assert_eq!(server.received().len(), 1);
    }
    assert!(elsewhere.received().is_empty());

    let (_socket, unreachable) = closed_port();
    assert_one_message_and_a_kept_prompt(&unreachable, "ANTHROPIC_BASE_URL");
}

#[test]
fn an_overloaded_server_is_tried_again() {
    let server = Server::new(|request, socket| match request.number {
        0 | 1 => socket.write_all(head(529, "retry-after-ms: 1\r\n").as_bytes()),
        _ => server::answer(request, socket),
    });

    let home = Home::talking_to(&server.url);
    let ran = home.run(&["ask", "--json", "hello"]).with_status(0);

    assert_eq!(ran.json()["cost"]["usd"], 0.003);
    assert_eq!(ran.json()["cost"]["complete"], true);
    assert_has(&ran.errors, "HTTP 529; retrying");
}

#[test]
fn a_wait_of_hours_is_shown_and_ends_the_turn() {
    let server = Server::fixed(head(429, "retry-after: 12600\r\n"));

    assert_one_message_and_a_kept_prompt(&server.url, "a wait of 3 h 30 min");
    assert_eq!(server.received().len(), 1);
}

#[test]
fn a_stalled_stream_is_given_up_and_the_conversation_goes_on() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    home.configure("stall-timeout = 1");
    let ran = home.run(&["ask", "#advise #hang"]).with_status(1);
    assert_has(&ran.errors, "nothing arrived for 1 s");

    home.configure("");
    home.run(&["ask", "next", "--resume"]).with_status(0);
    assert_eq!(
        total(&Transcript::load(&home.journal()).unwrap()),
        "≥0.00501"
    );
}

#[test]
fn a_silent_server_is_not_asked_again_and_one_that_hangs_up_is() {
    let silent = Server::new(|_, socket| socket.read(&mut [0]).map(drop));
    let hanging_up = Server::fixed("");

    for (server, expected, attempts) in [
        (silent, "nothing arrived for 1 s", 1),
        (hanging_up, "the connection dropped", 3),
    ] {
        let home = Home::talking_to(&server.url);
        home.configure("stall-timeout = 1");

        let ran = home.run(&["ask", "--json", "hello"]).with_status(1);

        assert_has(&ran.errors, expected);
        assert_eq!(ran.json()["cost"]["complete"], false);
        assert_eq!(server.received().len(), attempts);
    }
}

#[test]
fn a_body_past_the_limit_is_not_called_a_dropped_connection() {
    let server = Server::new(|_, socket| {
        socket.write_all(stream_head().as_bytes())?;
        socket.write_all(&vec![b'x'; MAX_RECORD + 1])
    });

    let ran = Home::talking_to(&server.url).run(&["ask", "hello"]);

    assert_has(&ran.errors, "larger than the limit");
    assert_lacks(&ran.with_status(1).errors, "dropped");
}

#[test]
fn a_response_that_is_cut_before_its_usage_is_never_called_free() {
    let json_head = head(200, "content-type: application/json\r\n");
    for response in [
        stream_head(),
        stream_head() + ": keep-alive\n\nevent: message_start\n",
        stream_head() + "event: message_start\ndata: {\"type\":\"message_st",
        json_head.clone(),
        json_head + r#"{"id":"msg_1","type":"message","content":[{"type":"text","text":"Hal"#,
    ] {
        let server = Server::fixed(response.clone());
        let home = Home::talking_to(&server.url);

        let ran = home.run(&["ask", "--json", "hello"]).with_status(1);

        assert_eq!(ran.json()["cost"]["complete"], false, "{response}");
        assert_has(&ran.errors, "cost unknown");
        assert_eq!(total(&Transcript::load(&home.journal()).unwrap()), "≥0");
    }
}

#[test]
fn an_event_that_is_not_json_is_shown_and_makes_the_cost_a_lower_bound() {
    let events = api::events_for("hello");
    let (before, after) = events.split_at(7);
    let response = stream(before) + "data: {\"type\": oops\n\n" + &api::sse(after);
    let server = Server::fixed(response);
    let home = Home::talking_to(&server.url);

    let ran = home.run(&["ask", "--json", "hello"]).with_status(0);

    assert_has(&ran.errors, "not a JSON object");
    assert_has(&ran.errors, "oops");
    assert_has(&ran.errors, "≥$0.0030");
    assert_eq!(ran.json()["cost"]["complete"], false);
    assert_eq!(total(&Transcript::load(&home.journal()).unwrap()), "≥0.003");
}

#[test]
fn the_end_marker_of_other_apis_is_no_damage() {
    let server = Server::fixed(stream(&api::events_for("hello")) + "data: [DONE]\n\n");

    let ran = Home::talking_to(&server.url).run(&["ask", "--json", "hello"]);

    assert_eq!(ran.with_status(0).json()["cost"]["complete"], true);
}

#[test]
fn spacing_between_citations_goes_back_until_a_server_rejects_it() {
    let server = Server::new(|request, socket| {
        let why = "text content blocks must contain non-whitespace text";
        match request.number {
            0 => socket.write_all(rejection(400, why).as_bytes()),
            _ => server::answer(request, socket),
        }
    });
    let cited = json!({ "type": "text", "text": "So", "citations": [{ "cited_text": "So" }] });
    let content = json!([cited, { "type": "text", "text": " " }, cited]);
    let history = json!([
        { "role": "user", "content": "Search" },
        { "role": "assistant", "content": content },
    ]);
    let home = Home::talking_to(&server.url);
    home.write("history", history.to_string());

    let ran = home
        .run(&["ask", "more", "--resume", "history"])
        .with_status(0);

    assert_has(&ran.errors, "left out");
    let bodies = server.bodies();
    let sent: Vec<_> = bodies
        .iter()
        .map(|body| &body["messages"][1]["content"])
        .collect();
    assert_eq!(sent, [&content, &json!([cited, cited])]);
}
