//! What `ask` sends and prints when all goes well.

use std::io::Write;

use serde_json::json;

use crate::support::program::{Home, KEY};
use crate::support::server::{Server, stream_head};
use crate::support::{api, assert_has, assert_lacks, read, responses};

#[test]
fn the_answer_goes_to_standard_output_and_advice_and_cost_to_standard_error() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    let ran = home.pipe(b"piped\r\n", &["ask", "#advise"]).with_status(0);

    assert_eq!(ran.out, format!("Let me ask.\n\n{}\n", api::ANSWER));
    assert_has(&ran.errors, "Close the queue first");
    assert_has(&ran.errors, "$0.0210");
    let prompt = &server.last_body()["messages"][0]["content"][0]["text"];
    assert_eq!(prompt, "#advise\n\npiped\n");
}

#[test]
fn the_users_headers_are_sent_and_only_known_ones_are_kept() {
    let server = Server::api();
    let home = Home::talking_to(&server.url).with("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue");

    home.run(&["ask", "#advise"]).with_status(0);

    let request = &server.received()[0];
    assert_eq!(request.target, "POST /v1/messages HTTP/1.1");
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    assert_eq!(request.headers["anthropic-beta"], api::ADVISOR_BETA);
    assert_eq!(request.headers["x-team"], "blue");
    for secret in [KEY, "blue", "made-up-cookie"] {
        assert_lacks(&home.read(home.journal()), secret);
    }
}

#[test]
fn a_stream_that_comes_a_byte_at_a_time_is_read_whole() {
    let stream = api::sse(&api::events_for("#advise #say 日本語 🦀 é"));
    let response = stream_head() + &stream;
    let server = Server::new(move |_, socket| {
        socket.set_nodelay(true)?;
        for byte in response.bytes() {
            socket.write_all(&[byte])?;
        }
        Ok(())
    });

    let home = Home::talking_to(&server.url);
    let printed = home.run(&["ask", "--json", "hello"]).with_status(0).json();

    assert_eq!(printed["responses"], json!(responses(&read(&stream))));
    assert_eq!(printed["responses"][0]["content"][4]["text"], "日本語 🦀 é");
    assert_eq!(printed["cost"]["usd"], 0.021);
}
