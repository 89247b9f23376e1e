//! A credential reaches no file, export or copy, whichever way it comes in.

use std::io::Write;

use counsel::chat::resume;
use counsel::config::Setting;
use counsel::export::{Format, curl_command};
use counsel::transcript::Transcript;
use counsel::transcript::journal::record::{self, Record};
use proptest::prelude::*;
use serde_json::{Value, json};
use strum::VariantArray;

use super::in_process::{LiveChat, NOW};
use crate::support::log::Log;
use crate::support::program::{Home, KEY};
use crate::support::server::{self, Server, head, stream};
use crate::support::{api, assert_has, assert_lacks, export, responses, seeded};

const ADMIN_KEY: &str = "sk-made-up-admin-fedcba9876543210";
const URL_TOKEN: &str = "made-up/url+token-13579";
const HEADER_TOKEN: &str = "made-up-header-token-24680";
const MCP_TOKEN: &str = "made-up-mcp-token-a1b2c3d4";

/// Every export of a transcript, and the `curl` copy of each request.
fn ways_out(transcript: &Transcript) -> String {
    let mut text = String::new();
    for &format in Format::VARIANTS {
        text += &export(transcript, format);
    }

    let route = server::route_of(&Default::default(), &[]);
    for exchange in transcript.conversation.exchanges() {
        text.extend(curl_command(transcript, exchange, &route).unwrap());
    }
    text
}

/// Every journal of a home, and every way out of it.
fn all_that_is_kept(home: &Home) -> String {
    let mut text = String::new();
    for journal in home.journals() {
        text += &home.read(&journal);
        text += &ways_out(&Transcript::load(&journal).unwrap());
    }
    text
}

/// A response whose text comes in these pieces.
fn events_saying(pieces: &[&str]) -> Vec<Value> {
    let mut events = api::events_for("#say it");
    let delta = events
        .iter()
        .position(|event| event["delta"]["text"] == "it")
        .unwrap();
    let template = events.remove(delta);
    for piece in pieces.iter().rev() {
        let mut event = template.clone();
        event["delta"]["text"] = (*piece).into();
        events.insert(delta, event);
    }
    events
}

/// The made-up API, unless the prompt asks for `planted` to be echoed in one way or another.
fn echoing_server(planted: String) -> Server {
    Server::new(move |request, socket| {
        let body = request.json();
        let prompt = body["messages"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()
            .to_string();
        let response = if prompt.contains("#echo-error") {
            let error = api::error_body(&planted).to_string().replace('/', "\\/");
            head(401, &format!("request-id: {planted}\r\n")) + &error
        } else if prompt.contains("#echo-page") {
            // A page is cut short, which is in the middle of the key here.
            head(403, "") + &"x".repeat(220) + &planted
        } else if prompt.contains("#echo-stream") {
            let pieces: Vec<_> = planted.split_inclusive(|_| true).collect();
            stream(&events_saying(&pieces)) + &format!("data: {planted}\n\n")
        } else {
            return server::answer(request, socket);
        };
        socket.write_all(response.as_bytes())
    })
}

#[test]
fn a_key_that_is_planted_in_every_input_of_the_commands_is_found_nowhere() {
    let secrets = [KEY, ADMIN_KEY, URL_TOKEN, HEADER_TOKEN];
    let planted = secrets.join(" ");
    let server = echoing_server(planted.clone());
    let query = URL_TOKEN.replace('/', "%2F").replace('+', "%2B");
    let home = Home::talking_to(&format!("{}/?token={query}", server.url))
        .with("ANTHROPIC_ADMIN_KEY", ADMIN_KEY)
        .with(
            "ANTHROPIC_CUSTOM_HEADERS",
            &format!("X-Gateway-Token: {HEADER_TOKEN}"),
        );

    let mut request = api::request(&planted);
    request["system"] = planted.clone().into();
    request["tools"] = json!([{ "name": "theirs", "description": planted, "input_schema": {} }]);
    home.write("request", request.to_string());
    home.write("log", Log::default().turn(&planted, &planted).text());
    home.write("notes", &planted);
    home.write(KEY, "named after the key");
    home.configure(&format!(
        "[tools.mine]\ndescription = '{planted}'\ncommand = ['cat']"
    ));

    let mut printed = String::new();
    for arguments in [
        &["ask", &planted, "@notes", "--attach", KEY][..],
        &["ask", "hello", "--system", "@notes", "--tool", "mine"],
        &["ask", "hello", "--system", &planted],
        &["ask", "hello", "--resume"],
        &["ask", "#run cat notes", "--tool", "bash", "--yes"],
        &["ask", "hello", "--resume", "log"],
        &["ask", "#use theirs", "--resume", "request"],
        &["ask", "--resume", "--result", &planted],
        &["ask", "#echo-error"],
        &["ask", "#echo-page"],
        &["ask", "#echo-stream"],
        &["ask", "#echo-stream", "--json"],
        &["compare", "--json", "--prompts", "notes"],
    ] {
        let ran = home.pipe(planted.as_bytes(), arguments);
        assert_ne!(ran.status, 2, "{ran:?}");
        printed += &(ran.out + &ran.errors);
    }

    let sent = Value::from(server.bodies()).to_string();
    for text in [&all_that_is_kept(&home), &printed, &sent] {
        assert_has(text, "[masked]");
        for secret in secrets {
            assert_lacks(text, &secret[..16]);
        }
    }
}

#[test]
fn a_key_that_is_planted_in_every_input_of_a_chat_is_found_nowhere() {
    let server = Server::api();
    let home = Home::new();
    let system = home.write("system", KEY);
    let mut live = LiveChat::new(&home, &server, "");

    live.type_draft(KEY);
    let text = record::text(KEY);
    live.session
        .transcript
        .record(Some(NOW), Record::Title { text });
    live.set(Setting::System, &format!("@{}", system.display()))
        .unwrap();
    live.set(Setting::Advisor, KEY).unwrap();
    live.set(Setting::Advisor, "auto").unwrap();
    live.say(KEY).say("more");
    live.chat.compact(&mut live.session, NOW).unwrap();
    live.run();

    let transcript = &live.session.transcript;
    assert_lacks(&format!("{:?}", transcript.conversation), KEY);
    assert_lacks(&ways_out(transcript), KEY);

    let resources = live.session.resources.clone();
    drop(live);
    resume::rename(&home.journal(), KEY, &resources, NOW).unwrap();
    assert_lacks(&all_that_is_kept(&home), KEY);
}

#[test]
fn the_tokens_of_an_mcp_server_are_masked_in_a_saved_request() {
    let mut request = api::request("hello");
    request["mcp_servers"] = json!([
        { "type": "url", "name": "a", "url": format!("https://example.com/mcp?key={MCP_TOKEN}") },
        { "type": "url", "name": "b", "url": format!("https://me:{MCP_TOKEN}@example.com/") },
        { "type": "url", "name": "c", "url": "https://example.com/", "authorization_token": MCP_TOKEN },
    ]);

    let copied = ways_out(&crate::support::read(&request.to_string()));

    assert_has(&copied, "https://example.com/mcp?key=[masked]");
    assert_lacks(&copied, MCP_TOKEN);
}

#[test]
fn masking_is_announced_and_a_resume_sends_the_same_history() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let prompt = format!("is {KEY} valid?");

    let first = home.run(&["ask", &prompt, "--system", KEY]).with_status(0);
    home.run(&["ask", "more", "--resume"]).with_status(0);

    assert_has(&first.errors, "the prompt holds a credential");
    assert_has(&first.errors, "the system prompt holds a credential");
    for body in server.bodies() {
        assert_eq!(body["system"], "[masked]");
        assert_eq!(
            body["messages"][0]["content"][0]["text"],
            "is [masked] valid?"
        );
    }
}

#[test]
fn a_journal_that_holds_todays_key_goes_on_in_a_masked_copy_and_says_so() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&["ask", &format!("my next key is {ADMIN_KEY}")])
        .with_status(0);

    let home = home.with("ANTHROPIC_API_KEY", ADMIN_KEY);
    let ran = home
        .run(&["ask", "--json", "more", "--resume"])
        .with_status(0);

    assert_has(&ran.errors, "holds a credential; delete that file");
    assert_has(&ran.errors, "is sent as [masked], not as it was written");
    assert_lacks(
        &home.read(ran.json()["journal"].as_str().unwrap()),
        ADMIN_KEY,
    );
}

#[test]
fn words_that_are_no_credential_stay_as_they_were_typed() {
    let server = Server::api();
    let headers = "X-Author: Featherstonehaugh\nX-Auth-Type: service-account";
    let home = Home::talking_to(&format!("{}/?api-version=2024-10-01-preview", server.url))
        .with("ANTHROPIC_API_KEY", "not-needed-here")
        .with("ANTHROPIC_MODEL", "claude-haiku-4-5-20251001")
        .with("ANTHROPIC_CUSTOM_HEADERS", headers);
    let prompt = "Featherstonehaugh: a service-account is not-needed-here for 2024-10-01-preview \
        or claude-haiku-4-5-20251001, says {\"api_key\": \"8f14e45fceea167a\"}";

    let ran = home.run(&["ask", prompt]).with_status(0);

    assert_eq!(
        server.last_body()["messages"][0]["content"][0]["text"],
        prompt
    );
    assert_lacks(&(home.read(home.journal()) + &ran.errors), "masked");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_stream_is_masked_wherever_it_is_cut_and_loses_no_other_text(
        parts in prop::collection::vec(prop::sample::select(vec![KEY, &KEY[..9], "yes, ", "é ", "\n"]), 1..6),
        sizes in prop::collection::vec(1..12_usize, 200),
    ) {
        let text = format!("so {} end", parts.concat());
        let mut pieces = Vec::new();
        let mut rest = text.as_str();
        for size in sizes {
            let (piece, after) = rest.split_at(rest.ceil_char_boundary(size));
            pieces.push(piece);
            rest = after;
        }
        let server = Server::fixed(stream(&events_saying(&pieces)));
        let home = Home::new();

        LiveChat::new(&home, &server, "").say("hello");

        let response = responses(&Transcript::load(&home.journal()).unwrap()).remove(0);
        let said = response["content"][1]["text"].as_str().unwrap();
        // Up to three letters of the key may have gone out before it could be told from a word.
        let mut said = said.to_owned();
        for start in ["sk-", "sk", "s"] {
            said = said.replace(&format!("{start}[masked]"), "[masked]");
        }
        prop_assert_eq!(said, text.replace(KEY, "[masked]"));
    }
}
