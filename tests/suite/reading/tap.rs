//! The proxy, between a client and a server that are both ours.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Barrier, mpsc};

use counsel::tap::{Listening, Tap};
use counsel::transcript::Journal;
use serde_json::{Value, json};

use crate::support::program::{Home, KEY};
use crate::support::server::{self, Server, closed_port, head, stream_head};
use crate::support::{api, assert_has, assert_lacks, read, responses, total};

const BETA: &str = "advisor-tool-2026-03-01";
const MESSAGES: &str = "POST /v1/messages";

/// A running tap, with a client for it.
struct Rig {
    tap: Tap,
    address: String,
    home: Home,
}

struct Response {
    head: String,
    body: Vec<u8>,
}

impl Rig {
    fn new(upstream: &str) -> Self {
        let listening = Listening::bind(0, upstream.parse().unwrap()).unwrap();
        let address = listening.address.to_string();
        let home = Home::new();

        let journal = Journal::create(home.path("tap.jsonl")).unwrap();
        let tap = listening.start(Some(journal), drop).unwrap();
        Self { tap, address, home }
    }

    /// HTTP/1.0, so that the response is the plain bytes up to the end of the connection.
    fn open(&self, target: &str, headers: &str, body: &str) -> TcpStream {
        let mut request = format!("{target} HTTP/1.0\r\n{headers}");
        if !headers.contains("host:") {
            request += &format!("host: {}\r\n", self.address);
        }
        request += &format!("x-api-key: {KEY}\r\nanthropic-beta: {BETA}\r\n");
        request += &format!("content-length: {}\r\n\r\n{body}", body.len());

        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.write_all(request.as_bytes()).unwrap();
        socket
    }

    fn send(&self, target: &str, headers: &str, body: &str) -> Response {
        let mut bytes = Vec::new();
        self.open(target, headers, body)
            .read_to_end(&mut bytes)
            .unwrap();

        let head_len = memchr::memmem::find(&bytes, b"\r\n\r\n").unwrap() + 4;
        let body = bytes.split_off(head_len);
        Response {
            head: String::from_utf8(bytes).unwrap(),
            body,
        }
    }

    fn post(&self, body: &Value) -> Response {
        self.send("POST /v1/messages?beta=true", "", &body.to_string())
    }

    /// Holds a conversation in which every turn has the same prompt.
    fn converse(&self, prompt: &str, turns: usize) {
        let mut body = api::request(prompt);
        let prompt_message = body["messages"][0].clone();

        for _ in 0..turns {
            let stream = String::from_utf8(self.post(&body).body).unwrap();
            let answer = responses(&read(&stream)).remove(0);

            let messages = body["messages"].as_array_mut().unwrap();
            messages.push(json!({ "role": "assistant", "content": answer["content"] }));
            messages.push(prompt_message.clone());
        }
    }

    fn journal(self) -> String {
        drop(self.tap);
        self.home.read("tap.jsonl")
    }
}

#[test]
fn bytes_and_headers_pass_as_they_came_and_no_credential_is_kept() {
    let server = Server::api();
    let rig = Rig::new(&server.url);
    let mut request = api::request("#advise");
    request["mcp_servers"] = json!([{ "authorization_token": "made-up-mcp-token" }]);

    let response = rig.post(&request);
    assert_eq!(
        response.body,
        api::sse(&api::events_for("#advise")).as_bytes()
    );
    assert_has(&response.head, "200");
    assert_has(&response.head, "request-id: req_1");
    assert_has(&response.head, "set-cookie: session=made-up-cookie");

    let received = &server.received()[0];
    assert_eq!(received.target, "POST /v1/messages?beta=true HTTP/1.1");
    assert_eq!(received.headers["x-api-key"], KEY);
    assert_eq!(received.body, request.to_string().as_bytes());

    let journal = rig.journal();
    assert_eq!(total(&read(&journal)), "0.021");
    for secret in [KEY, "made-up-cookie", "made-up-mcp-token"] {
        assert_lacks(&journal, secret);
    }
}

#[test]
fn errors_other_endpoints_and_bodies_that_are_no_json_pass_once() {
    let server = Server::fixed(head(529, "retry-after: 1\r\n") + "busy");
    let rig = Rig::new(&server.url);

    for target in [MESSAGES, "GET /v1/models"] {
        let response = rig.send(target, "", "{not json");
        assert_has(&response.head, " 529 ");
        assert_has(&response.head, "retry-after: 1");
        assert_eq!(response.body, b"busy");
    }
    assert_eq!(server.received().len(), 2);
}

#[test]
fn a_stream_is_not_held_back_and_a_hang_up_reaches_the_upstream() {
    let (sender, hung_up) = mpsc::channel();
    let server = Server::new(move |request, socket| {
        // This answer goes on until the connection breaks.
        let _ = server::answer(request, socket);
        sender.send(()).unwrap();
        Ok(())
    });
    let rig = Rig::new(&server.url);

    let socket = rig.open(MESSAGES, "", &api::request("#advise #hang").to_string());
    let mut lines = BufReader::new(socket).lines();
    assert!(lines.any(|line| line.unwrap() == "event: ping"));
    drop(lines);

    hung_up.recv().unwrap();
    assert_has(&rig.journal(), "the client hung up");
}

#[test]
fn compressed_responses_pass_untouched_and_are_recorded() {
    let stream = api::sse(&api::events_for("#advise"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(stream.as_bytes()).unwrap();
    let message = responses(&read(&stream))[0].to_string();

    for (headers, packed) in [
        (
            "content-type: text/event-stream\r\ncontent-encoding: gzip\r\n",
            gzip.finish().unwrap(),
        ),
        (
            "content-type: application/json\r\ncontent-encoding: zstd\r\n",
            zstd::encode_all(message.as_bytes(), 0).unwrap(),
        ),
    ] {
        let server = Server::fixed([head(200, headers).as_bytes(), &packed].concat());
        let rig = Rig::new(&server.url);

        assert_eq!(rig.post(&api::request("#advise")).body, packed);
        assert_eq!(total(&read(&rig.journal())), "0.021", "{headers}");
    }
}

#[test]
fn web_pages_and_other_destinations_are_refused() {
    let server = Server::api();
    let elsewhere = Server::api();
    let rig = Rig::new(&server.url);

    let absolute = format!("POST {}/v1/messages", elsewhere.url);
    for (target, headers) in [
        (MESSAGES, "host: page.test\r\n"),
        (MESSAGES, "origin: https://page.test\r\n"),
        (&absolute, ""),
    ] {
        assert_has(&rig.send(target, headers, "").head, " 403 ");
    }

    assert!(server.received().is_empty());
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_dead_upstream_gives_the_client_an_api_error() {
    let (_socket, dead) = closed_port();

    let response = Rig::new(&dead).post(&api::request("hello"));
    assert_has(&response.head, " 502 ");
    let body: Value = serde_json::from_slice(&response.body).unwrap();
    assert_eq!(body["error"]["type"], "api_error");
}

/// What a tap says when it is told to listen on its upstream's own port.
fn refusal_to_listen_at(url: &str) -> String {
    let port = url.rsplit(':').next().unwrap();
    let run = Home::new().run(&["tap", "--port", port, "--upstream", url]);
    run.with_status(2).errors
}

#[test]
fn a_busy_port_and_a_loop_are_explained() {
    let server = Server::api();
    assert_has(&refusal_to_listen_at(&server.url), "--port");

    let (socket, free) = closed_port();
    drop(socket);
    assert_has(&refusal_to_listen_at(&free), "this tap itself");
}

#[test]
fn concurrent_agents_do_not_mix() {
    const AGENTS: usize = 20;
    let all_in_flight = Barrier::new(AGENTS);
    let server = Server::new(move |request, socket| {
        socket.write_all(stream_head().as_bytes())?;
        all_in_flight.wait();
        let response = api::respond(&request.json(), BETA, request.number);
        socket.write_all(api::sse(response.events()).as_bytes())
    });

    let rig = Rig::new(&server.url);
    std::thread::scope(|scope| {
        for agent in 0..AGENTS {
            let rig = &rig;
            scope.spawn(move || rig.converse(&format!("#say I am agent {agent}"), 2));
        }
    });

    let transcript = read(&rig.journal());
    let conversation = &transcript.conversation;
    let turns: Vec<_> = conversation
        .thread_ids()
        .map(|thread| conversation.branch(conversation[thread].head).len())
        .collect();
    assert_eq!(turns, [2; AGENTS]);
    assert_eq!(total(&transcript), "0.12");
}

fn journal_size_after(turns: usize) -> usize {
    let server = Server::api();
    let rig = Rig::new(&server.url);
    rig.converse("next", turns);
    rig.journal().len()
}

#[test]
fn the_journal_grows_with_the_conversation_and_not_with_its_square() {
    assert!(journal_size_after(40) < journal_size_after(4) * 11);
}

#[test]
fn a_command_runs_against_the_tap_and_its_status_is_passed_on() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    for (prompt, status, bill) in [
        ("#advise", 0, "1 request, $0.0210"),
        ("#error", 1, "1 request, ≥$0.0020"),
    ] {
        let run = home.run(&["tap", "--", env!("CARGO_BIN_EXE_counsel"), "ask", prompt]);
        assert_has(&run.with_status(status).errors, bill);
    }
}
