//! Going on with another program's request: its setup is kept, and its tools are the user's to answer.

use std::io::Write;
use std::sync::Arc;

use counsel::config::Inherited;
use serde_json::{Value, json};

use super::in_process::{LiveChat, NOW};
use crate::support::program::Home;
use crate::support::server::{self, Server, rejection};
use crate::support::{api, assert_has};

const OWN_BETA: &str = "made-up-beta-2026-01-01";

fn tool(name: &str) -> Value {
    json!({ "name": name, "description": "Theirs.", "input_schema": { "type": "object" } })
}

fn system() -> Value {
    json!([{ "type": "text", "text": "You forecast. " }, { "type": "text", "text": "Be brief." }])
}

fn tools() -> Value {
    let advisor = json!({
        "type": "advisor_20260301", "name": "advisor", "model": "claude-opus-5-5", "max_uses": 2,
    });
    json!([tool("weather"), tool("bash"), advisor])
}

fn request(prompt: &str) -> Value {
    let mut request = api::request(prompt);
    request["model"] = "claude-opus-4-8".into();
    request["temperature"] = 1.into();
    request["system"] = system();
    request["system"][1]["cache_control"] = json!({ "type": "ephemeral", "ttl": "1h" });
    request["tools"] = tools();
    request
}

/// A home with `capture` in it: a HAR file of one exchange.
fn home_with_capture(server: &Server, prompt: &str) -> Home {
    let request = request(prompt);
    let betas = format!("{},{OWN_BETA}", api::ADVISOR_BETA);
    let stream = api::sse(api::respond(&request, &betas, 99).events());
    let entry = json!({
        "request": {
            "method": "POST",
            "url": "https://api.anthropic.com/v1/messages",
            "headers": [{ "name": "anthropic-beta", "value": betas }],
            "postData": { "text": request.to_string() },
        },
        "response": { "status": 200, "content": { "text": stream } },
    });

    let home = Home::talking_to(&server.url);
    home.write(
        "capture",
        json!({ "log": { "entries": [entry] } }).to_string(),
    );
    home
}

/// The contents of the tool results that a request ends in.
fn last_results(body: &Value) -> Vec<&str> {
    let last_message = body["messages"].as_array().unwrap().last().unwrap();
    let blocks = last_message["content"].as_array().unwrap().iter();
    blocks
        .filter_map(|block| block["content"].as_str())
        .collect()
}

#[test]
fn the_system_prompt_tools_model_and_betas_are_kept_through_two_resumes() {
    let server = Server::api();
    let home = home_with_capture(&server, "hello");
    home.configure("system = 'Mine.'\nguidance = 'coding'\ntool = 'web-search'");

    let first = home
        .run(&["ask", "one", "--resume", "capture"])
        .with_status(0);
    home.run(&["ask", "two", "--resume"]).with_status(0);

    assert_has(&first.errors, "not restored: the request's temperature");
    assert_eq!(server.received().len(), 2);
    for sent in server.received() {
        assert_eq!(sent.json()["model"], "claude-opus-4-8");
        assert_eq!(sent.json()["system"], system());
        assert_eq!(sent.json()["tools"], tools());
        assert_eq!(sent.betas(), format!("{},{OWN_BETA}", api::ADVISOR_BETA));
    }
}

#[test]
fn flags_outrank_the_request() {
    let server = Server::api();
    let home = home_with_capture(&server, "hello");
    let resume = ["ask", "one", "--resume", "capture", "--advisor", "off"];

    let flags = ["--model", "sonnet-5", "--system", "Mine.", "--tool", "off"];
    home.run(&[&resume[..], &flags].concat()).with_status(0);
    assert_eq!(server.last_body()["model"], "claude-sonnet-5");
    assert_eq!(server.last_body()["system"], "Mine.");
    assert_eq!(server.last_body().get("tools"), None);

    home.run(&[&resume[..], &["--tool", "inherited,bash"]].concat())
        .with_status(0);
    let tools = server.last_body()["tools"].take();
    assert_eq!(tools.as_array().unwrap().len(), 2);
    assert_eq!(tools[0], tool("weather"));
    assert_has(tools[1]["description"].as_str().unwrap(), "Run a command");
}

#[test]
fn a_saved_request_without_tools_gets_none() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let request = json!({
        "model": "house-blend", "max_tokens": 500, "system": "Be brief.", "betas": [OWN_BETA],
        "messages": [{ "role": "user", "content": "Hi" }, { "role": "assistant", "content": "Hello" }],
    });
    home.write("request", request.to_string());

    home.run(&["ask", "more", "--resume", "request"])
        .with_status(0);

    let sent = &server.received()[0];
    for field in ["model", "max_tokens", "system", "tools"] {
        assert_eq!(sent.json().get(field), request.get(field), "{field}");
    }
    assert_eq!(sent.betas(), OWN_BETA);
}

#[test]
fn a_beta_that_the_api_rejects_is_left_out_from_then_on() {
    let server = Server::new(|request, socket| {
        if request.betas().contains(OWN_BETA) {
            let why = format!("Unexpected value(s) `{OWN_BETA}` for the `anthropic-beta` header.");
            return socket.write_all(rejection(400, &why).as_bytes());
        }
        server::answer(request, socket)
    });
    let home = home_with_capture(&server, "hello");

    let first = home
        .run(&["ask", "one", "--resume", "capture"])
        .with_status(0);
    home.run(&["ask", "two", "--resume"]).with_status(0);

    assert_has(&first.errors, &format!("rejects the beta {OWN_BETA}"));
    assert_eq!(server.received().len(), 3);
}

#[test]
fn ask_stops_at_a_call_that_it_cannot_run_and_takes_its_result_later() {
    let server = Server::api();
    let home = home_with_capture(&server, "hello");

    let prompt = "#use weather #run touch ran";
    let stopped = home.run(&["ask", prompt, "--yes", "--json", "--resume", "capture"]);
    let stopped = stopped.with_status(1);
    assert_has(
        &stopped.errors,
        r#"cannot run: weather {"city":"Oslo"}, bash"#,
    );
    assert_has(&stopped.errors, "--result TEXT");
    assert_eq!(stopped.json()["open_calls"][0]["input"]["city"], "Oslo");
    assert!(!home.path("ran").exists());

    home.run(&["ask", "--resume", "--result", "-3 C"])
        .with_status(1);
    assert_eq!(server.received().len(), 1);

    let answered = home
        .run(&["ask", "--resume", "--result", "done"])
        .with_status(0);
    assert_eq!(answered.out, format!("{}\n", api::ANSWER));
    assert_eq!(last_results(&server.last_body()), ["-3 C", "done"]);
}

#[test]
fn a_capture_that_ends_in_a_call_takes_one_result_and_no_more() {
    let server = Server::api();
    let home = home_with_capture(&server, "#use weather");
    let resume = ["ask", "--resume", "capture", "--result", "rain"];

    let too_many = home.run(&[&resume[..], &["--result", "sun"]].concat());
    assert_has(&too_many.with_status(2).errors, "2 results given");
    assert!(server.received().is_empty());

    home.run(&resume).with_status(0);
    assert_eq!(last_results(&server.last_body()), ["rain"]);
}

#[test]
fn a_chat_waits_for_the_user_to_give_or_decline_each_result() {
    let server = Server::api();
    let home = Home::new();
    let mut live = LiveChat::new(&home, &server, "");
    live.chat.settings.tools = vec!["inherited".into()];
    live.chat.settings.inherited = Arc::new(Inherited {
        tools: vec![tool("weather"), tool("tides")],
        ..Inherited::default()
    });

    live.say("#use weather #use tides #use unheard-of");
    assert_eq!(live.chat.awaited_call().unwrap().tool, "weather");
    live.chat.give_result(&mut live.session, "rain", NOW);
    assert_eq!(live.chat.awaited_call().unwrap().tool, "tides");
    live.chat.decline_call(&mut live.session, NOW);
    live.run();

    assert_eq!(
        last_results(&server.last_body()),
        [
            "[There is no tool named `unheard-of` here.]",
            "rain",
            "[not run: the user gave no result]"
        ]
    );
}

#[test]
fn inherited_tools_that_break_a_rule_are_not_sent() {
    let mut request = request("hello");
    request["tools"] = json!([tool("weather"), tool("weather")]);
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("request", request.to_string());

    let refused = home
        .run(&["ask", "more", "--resume", "request"])
        .with_status(1);
    assert_has(&refused.errors, "--tool off");
    assert!(server.received().is_empty());

    home.run(&["ask", "more", "--resume", "request", "--tool", "off"])
        .with_status(0);
}
