//! The tap, answering from a recording.

use std::io::{Read, Write};
use std::net::TcpStream;

use counsel::tap::replay::{Ignored, Recording, parse_pattern};
use counsel::tap::{Listening, Tap};
use counsel::transcript::Journal;
use serde_json::{Value, json};

use crate::support::log::{Log, text};
use crate::support::program::Home;
use crate::support::{api, assert_has, capture, read, responses, total};

/// A running replay, with a client for it.
struct Rig {
    tap: Tap,
    address: String,
    home: Home,
}

impl Rig {
    fn new(recording: &str) -> Self {
        Self::ignoring(recording, &[])
    }

    fn ignoring(recording: &str, patterns: &[&str]) -> Self {
        let patterns = patterns
            .iter()
            .map(|pattern| parse_pattern(pattern).unwrap())
            .collect();
        let recording = Recording::new(read(recording), Ignored { patterns }).unwrap();
        let listening = Listening::replaying(0, recording).unwrap();
        let address = listening.address.to_string();

        let home = Home::new();
        let journal = Journal::create(home.path("replay.jsonl")).unwrap();
        let tap = listening.start(Some(journal), drop).unwrap();
        Self { tap, address, home }
    }

    /// The response with its head, as `curl -i` prints it.
    fn send(&self, path: &str, body: &str) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        write!(
            socket,
            "POST {path} HTTP/1.0\r\nhost: {}\r\ncontent-length: {length}\r\n\r\n{body}",
            self.address
        )
        .unwrap();

        let mut response = String::new();
        socket.read_to_string(&mut response).unwrap();
        response
    }

    fn post(&self, body: &Value) -> String {
        self.send("/v1/messages", &body.to_string())
    }

    fn message(&self, body: &Value) -> Value {
        responses(&read(&self.post(body))).remove(0)
    }
}

#[test]
fn an_answer_comes_streamed_or_whole_whichever_way_it_was_recorded() {
    let mut request = api::request("#advise #use look");
    let message = capture::message(&request, 0);
    let streamed = capture::of(&[request.clone()]);
    let whole = capture::line(&request.to_string(), 200, &message.to_string());

    for recording in [streamed, whole] {
        let rig = Rig::new(&recording);
        for (stream, content_type) in [(true, "text/event-stream"), (false, "application/json")] {
            request["stream"] = stream.into();
            assert_has(&rig.post(&request), content_type);
            assert_eq!(rig.message(&request), message);
        }
    }
}

#[test]
fn spelling_cache_marks_and_metadata_make_no_difference() {
    let mut recorded = api::request("hi");
    recorded["system"] = "rules".into();
    recorded["temperature"] = json!(1.0);
    let rig = Rig::new(&capture::of(&[recorded.clone()]));

    let mut asked = recorded.clone();
    asked["system"] = json!([text("x-anthropic-billing-header: 1"), text("rules")]);
    asked["system"][1]["cache_control"] = json!({ "type": "ephemeral" });
    asked["messages"][0]["content"] = "hi".into();
    asked["metadata"] = json!({ "user_id": "someone" });
    asked["temperature"] = 1.into();
    asked.sort_all_objects();

    assert_has(
        &rig.send("/v1/messages?beta=true", &format!("{asked:#}")),
        "200 OK",
    );
}

#[test]
fn a_repeated_request_gets_its_answers_in_order_and_then_again() {
    let request = api::request("hi");
    let body = request.to_string();
    let cut_off = capture::stream(&api::request("#cut"), 0);
    let recording = [
        capture::line(&body, 529, &api::error_body("Overloaded").to_string()),
        capture::line(&body, 200, &capture::stream(&api::request("#say one"), 1)),
        capture::line(&body, 200, &cut_off),
        capture::line(&body, 200, &capture::stream(&api::request("#say two"), 2)),
    ];
    let rig = Rig::new(&recording.concat());

    for wanted in [" 529 ", "one", "two", " 529 ", "one"] {
        assert_has(&rig.post(&request), wanted);
    }
}

#[test]
fn a_request_that_matches_nothing_gets_the_nearest_difference_and_no_retry() {
    let prompts = [
        "Name a prime",
        "What is the weather in Oslo?",
        "Write a poem",
    ];
    let rig = Rig::new(&capture::of(&prompts.map(api::request)));

    let response = rig.post(&api::request("What is the weather in Bern?"));
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    assert_has(head, " 400 ");
    assert_has(head, "x-should-retry: false");

    let error = &serde_json::from_str::<Value>(body).unwrap()["error"];
    assert_eq!(error["type"], "invalid_request_error");
    assert_has(
        error["message"].as_str().unwrap(),
        "request 2: messages[0].content[0].text was `What is the weather in Oslo?`, and is now `What is the weather in Bern?`",
    );

    let longer = capture::continued(&api::request(prompts[2]), &[text("again")]);
    assert_has(&rig.post(&longer), "request 3: messages[1] is new");
    assert_has(&rig.send("/v1/messages", "{"), " 400 ");
    assert_has(&rig.send("/v1/messages/count_tokens", "{}"), " 404 ");
}

#[test]
fn ignored_text_makes_no_difference() {
    let recording = capture::of(&[api::request("Today is 2027-01-04.")]);
    let rig = Rig::ignoring(&recording, &[r"\d{4}-\d\d-\d\d"]);

    assert_has(&rig.post(&api::request("Today is 2027-02-01.")), "200 OK");
    assert_has(&rig.post(&api::request("Tomorrow is 2027-02-01.")), " 400 ");
}

#[test]
fn claude_codes_date_and_ids_are_ignored_only_in_its_own_recordings() {
    let first_run = "Today's date is 2027-01-04. agentId: a0123456789abcdef";
    let second_run = "Today's date is 2027-01-05. agentId: afedcba9876543210";

    for (user, status) in [
        ("user_1_account__session_abc", "200 OK"),
        ("someone", " 400 "),
    ] {
        let mut recorded = api::request(first_run);
        recorded["metadata"] = json!({ "user_id": user });
        assert_has(
            &Rig::new(&capture::of(&[recorded])).post(&api::request(second_run)),
            status,
        );
    }
}

#[test]
fn a_replayed_answer_is_free_and_takes_nothing_from_the_one_that_was_paid_for() {
    let request = api::request("#advise");
    let recording = capture::of(&[request.clone(), api::request("#cut")]);
    let rig = Rig::new(&recording);

    let response = rig.post(&request);
    assert_eq!(total(&read(&response)), "0");
    rig.post(&api::request("#cut"));
    drop(rig.tap);
    assert_eq!(total(&read(&rig.home.read("replay.jsonl"))), "0");

    rig.home.write("paid.jsonl", capture::of(&[request]));
    for files in [
        ["paid.jsonl", "replay.jsonl"],
        ["replay.jsonl", "paid.jsonl"],
    ] {
        let cost = rig.home.run(&["cost", "--json", files[0], files[1]]);
        assert_eq!(cost.json()["usd"], json!(0.021));
    }
}

#[test]
fn a_clients_own_log_of_a_replay_is_free_too() {
    let log = Log::default().turn("hi", "hello");
    assert_ne!(total(&read(&log.text())), "0");

    let replayed = log.with("/requestId", "req_replayed_by_counsel");
    assert_eq!(total(&read(&replayed.text())), "0");
}

#[cfg(unix)]
#[test]
fn a_command_is_replayed_to_with_no_upstream_and_no_journal() {
    let server = crate::support::server::Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "#advise #say recorded"]).with_status(0);
    let journal = home.journal();
    let paid = home.run(&["cost", "--json"]).json()["usd"].clone();

    let counsel = env!("CARGO_BIN_EXE_counsel");
    let replay = |prompt| {
        home.run(&[
            "tap",
            "--replay",
            journal.to_str().unwrap(),
            "--",
            counsel,
            "ask",
            prompt,
        ])
    };
    let ran = replay("#advise #say recorded").with_status(0);
    assert_has(&ran.out, "recorded");
    assert_has(
        &ran.errors,
        "1 request, $0.0000 (1 replayed, 0 not in the recording)",
    );
    assert_has(
        &replay("other").with_status(1).errors,
        "1 not in the recording",
    );

    assert_eq!(server.received().len(), 1);
    assert_eq!(home.journals().len(), 3, "only `ask` writes one");
    assert_eq!(home.run(&["cost", "--json"]).json()["usd"], paid);
}

#[test]
fn a_file_without_an_exchange_is_refused() {
    let home = Home::new();
    home.write("body.json", api::request("hi").to_string());

    let ran = home.run(&["tap", "--replay", "body.json"]).with_status(2);
    assert_has(&ran.errors, "holds no request with its response");
}
