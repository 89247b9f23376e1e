//! The proxy, between a client and a server that are both ours.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Barrier, Mutex, mpsc};

use counsel::tap::{Listening, Tap};
use counsel::transcript::{Journal, Transcript};
use serde_json::{Value, json};

use crate::support::program::{Home, KEY};
use crate::support::server::{self, Server, closed_port, head, stream_head};
use crate::support::{api, assert_has, assert_lacks, read, responses, total};

struct Rig {
    tap: Tap,
    address: String,
    home: Home,
}

/// HTTP/1.0, so that the response is the plain bytes up to the end of the connection.
fn open(address: &str, target: &str, headers: &str, body: &str) -> TcpStream {
    let mut socket = TcpStream::connect(address).unwrap();
    let host = if headers.contains("host:") {
        String::new()
    } else {
        format!("host: {address}\r\n")
    };
    let own = format!(
        "x-api-key: {KEY}\r\nanthropic-beta: advisor-tool-2026-03-01\r\ncontent-length: {}",
        body.len()
    );
    socket
        .write_all(format!("{target} HTTP/1.0\r\n{host}{headers}{own}\r\n\r\n{body}").as_bytes())
        .unwrap();
    socket
}

fn finish(mut socket: TcpStream) -> (String, Vec<u8>) {
    let mut bytes = Vec::new();
    socket.read_to_end(&mut bytes).unwrap();
    let body = bytes.split_off(memchr::memmem::find(&bytes, b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(bytes).unwrap(), body)
}

impl Rig {
    fn new(upstream: &str) -> Self {
        let (listening, home) = (
            Listening::bind(0, upstream.parse().unwrap()).unwrap(),
            Home::new(),
        );
        let address = listening.address.to_string();
        Self {
            tap: listening
                .start(Journal::create(home.path("tap.jsonl")).unwrap(), drop)
                .unwrap(),
            address,
            home,
        }
    }

    fn post(&self, body: &Value) -> (String, Vec<u8>) {
        finish(open(
            &self.address,
            "POST /v1/messages?beta=true",
            "",
            &body.to_string(),
        ))
    }

    /// Sends a request, and adds the answer and the next prompt to it.
    fn converse(&self, body: &mut Value, next: &str) {
        let answer = responses(&read(&String::from_utf8(self.post(body).1).unwrap())).remove(0);
        let more = [
            json!({ "role": "assistant", "content": answer["content"] }),
            api::request(next)["messages"][0].take(),
        ];
        body["messages"].as_array_mut().unwrap().extend(more);
    }

    fn journal(self) -> String {
        drop(self.tap);
        self.home.read("tap.jsonl")
    }
}

#[test]
fn bytes_and_headers_pass_as_they_came_and_no_credential_is_kept() {
    let (server, mut request) = (Server::api(), api::request("#advise"));
    request["mcp_servers"] = json!([{ "authorization_token": "made-up-mcp-token" }]);
    let rig = Rig::new(&server.url);
    let (head, body) = rig.post(&request);
    assert_eq!(body, api::sse(&api::events_for("#advise")).as_bytes());
    [
        "200",
        "request-id: req_1",
        "set-cookie: session=made-up-cookie",
    ]
    .into_iter()
    .for_each(|part| assert_has(&head, part));
    let received = &server.received()[0];
    assert_eq!(
        (&*received.target, &*received.headers["x-api-key"]),
        ("POST /v1/messages?beta=true HTTP/1.1", KEY)
    );
    assert_eq!(received.body, request.to_string().as_bytes());
    let journal = rig.journal();
    assert_eq!(total(&read(&journal)), "0.021");
    [KEY, "made-up-cookie", "made-up-mcp-token"]
        .into_iter()
        .for_each(|secret| assert_lacks(&journal, secret));
}

#[test]
fn errors_other_endpoints_and_bodies_that_are_no_json_pass_once() {
    let server = Server::fixed(head(529, "retry-after: 1\r\n") + "busy");
    let rig = Rig::new(&server.url);
    for target in ["POST /v1/messages", "GET /v1/models"] {
        let (head, body) = finish(open(&rig.address, target, "", "{not json"));
        assert!(
            head.contains(" 529 ") && head.contains("retry-after: 1") && body == b"busy",
            "{head}"
        );
    }
    assert_eq!(server.received().len(), 2);
}

#[test]
fn a_stream_is_not_held_back_and_a_hang_up_reaches_the_upstream() {
    let (sender, hung_up) = mpsc::channel();
    let server = Server::new(move |request, socket| {
        server::answer(request, socket)
            .or(Ok(()))
            .map(|()| sender.send(()).unwrap())
    });
    let rig = Rig::new(&server.url);
    let socket = open(
        &rig.address,
        "POST /v1/messages",
        "",
        &api::request("#advise #hang").to_string(),
    );
    assert!(
        BufReader::new(socket)
            .lines()
            .any(|line| line.unwrap() == "event: ping")
    );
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
        let rig = Rig::new(&Server::fixed([head(200, headers).as_bytes(), &packed].concat()).url);
        assert_eq!(rig.post(&api::request("#advise")).1, packed);
        assert_eq!(total(&read(&rig.journal())), "0.021", "{headers}");
    }
}

#[test]
fn web_pages_and_other_destinations_are_refused() {
    let (server, elsewhere) = (Server::api(), Server::api());
    let rig = Rig::new(&server.url);
    let absolute = format!("POST {}/v1/messages", elsewhere.url);
    for (target, headers) in [
        ("POST /v1/messages", "host: page.test\r\n"),
        ("POST /v1/messages", "origin: https://page.test\r\n"),
        (&absolute, ""),
    ] {
        assert_has(&finish(open(&rig.address, target, headers, "")).0, " 403 ");
    }
    assert!(server.received().is_empty() && elsewhere.received().is_empty());
}

#[test]
fn a_dead_upstream_a_busy_port_and_a_loop_are_explained() {
    let ((socket, dead), server) = (closed_port(), Server::api());
    let (head, body) = Rig::new(&dead).post(&api::request("hello"));
    assert_has(&head, " 502 ");
    assert_eq!(
        serde_json::from_slice::<Value>(&body).unwrap()["error"]["type"],
        "api_error"
    );
    let tap_at = |url: &str| {
        Home::new()
            .run(&[
                "tap",
                "--port",
                url.rsplit(':').next().unwrap(),
                "--upstream",
                url,
            ])
            .with_status(2)
            .errors
    };
    assert_has(&tap_at(&server.url), "--port");
    drop(socket);
    assert_has(&tap_at(&dead), "this tap itself");
}

#[test]
fn concurrent_agents_do_not_mix() {
    const AGENTS: usize = 20;
    let all_in_flight = Barrier::new(AGENTS);
    let server = Server::new(move |request, socket| {
        socket.write_all(stream_head().as_bytes())?;
        all_in_flight.wait();
        socket.write_all(
            api::sse(
                api::respond(&request.json(), "advisor-tool-2026-03-01", request.number).events(),
            )
            .as_bytes(),
        )
    });
    let (rig, agents) = (Rig::new(&server.url), Mutex::new(0..));
    let agent = || {
        let prompt = format!("#say I am agent {}", agents.lock().unwrap().next().unwrap());
        let mut body = api::request(&prompt);
        (0..2).for_each(|_| rig.converse(&mut body, &prompt));
    };
    std::thread::scope(|scope| (0..AGENTS).for_each(|_| drop(scope.spawn(agent))));
    let transcript: Transcript = read(&rig.journal());
    let conversation = &transcript.conversation;
    let turns: Vec<_> = conversation
        .thread_ids()
        .map(|thread| conversation.branch(conversation[thread].head).len())
        .collect();
    assert_eq!(
        (turns, total(&transcript)),
        (vec![2; AGENTS], "0.12".into())
    );
}

#[test]
fn the_journal_grows_with_the_conversation_and_not_with_its_square() {
    let size = |turns| {
        let (rig, mut body) = (Rig::new(&Server::api().url), api::request("first"));
        (0..turns).for_each(|_| rig.converse(&mut body, "next"));
        rig.journal().len()
    };
    assert!(size(40) < size(4) * 11);
}

#[test]
fn a_command_runs_against_the_tap_and_its_status_is_passed_on() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    for (prompt, status, bill) in [
        ("#advise", 0, "1 request, $0.0210"),
        ("#error", 1, "1 request, ≥$0.0020"),
    ] {
        assert_has(
            &home
                .run(&["tap", "--", env!("CARGO_BIN_EXE_counsel"), "ask", prompt])
                .with_status(status)
                .errors,
            bill,
        );
    }
}
