//! `counsel resend`: what is sent, where, and what is said of it.

use std::io::Write;

use serde_json::json;

use crate::support::capture::{self, ADVISOR_BETA, THEIR_KEY};
use crate::support::log::text;
use crate::support::program::{Home, KEY, Ran};
use crate::support::server::{self, Server};
use crate::support::{api, assert_has, assert_lacks};

/// Spelled as no serialiser of ours would.
const SPELLED: &str = r#"{"max_tokens":2000,"model":"claude-sonnet-5","future":{"n": 1.10},"messages":[{"role": "user", "content": [{"type": "text", "text": "caf\u00e9"}]}]}"#;

struct Rig {
    server: Server,
    home: Home,
}

impl Rig {
    fn new(capture: &str) -> Self {
        Self::against(Server::api(), capture)
    }

    fn against(server: Server, capture: &str) -> Self {
        let home = Home::talking_to(&server.url);
        home.write("capture", capture);
        Self { server, home }
    }

    fn spelled() -> Self {
        let response = capture::stream(&api::request("#say before"), 7);
        Self::new(&capture::line(SPELLED, 200, &response))
    }

    fn resend(&self, arguments: &[&str]) -> Ran {
        self.home.run(&[&["resend", "capture"], arguments].concat())
    }

    fn last_bytes(&self) -> String {
        String::from_utf8(self.server.received().pop().unwrap().body).unwrap()
    }

    #[cfg(unix)]
    fn editing_with(mut self, script: &str) -> Self {
        let editor = self.home.write("editor", script);
        self.home = self
            .home
            .with("EDITOR", &format!("sh {}", editor.display()));
        self
    }
}

#[test]
fn only_what_a_flag_names_changes_and_the_config_changes_nothing() {
    let rig = Rig::spelled();
    rig.home
        .configure("model = 'haiku-5-5'\nadvisor = 'opus-4-8'\nsystem = 'mine'\neffort = 'max'");

    rig.resend(&[]).with_status(0);
    assert_eq!(rig.last_bytes(), SPELLED);

    rig.resend(&["--model", "opus-5-5"]).with_status(0);
    assert_eq!(rig.last_bytes(), SPELLED.replace("sonnet-5", "opus-5-5"));
}

#[test]
fn a_family_suits_the_captured_pair_and_not_the_configs() {
    let rig = Rig::new(&capture::of(&[api::request("hello")]));
    rig.home.configure("advisor = 'off'");

    let ran = rig.resend(&["-m", "sonnet"]).with_status(0);
    assert_eq!(rig.server.last_body()["model"], "claude-sonnet-5");
    assert_has(
        &ran.errors,
        "sonnet-5, the newest sonnet that suits opus-4-8",
    );

    let ran = rig.resend(&["--advisor", "opus"]).with_status(0);
    assert_has(&ran.errors, "opus-5-5, the newest opus that suits sonnet-5");
}

#[test]
fn it_goes_to_the_users_server_with_the_users_key_and_the_captured_betas() {
    let rig = Rig::spelled();
    let before = rig.home.read("capture");
    let ran = rig.resend(&[]).with_status(0);

    let headers = &rig.server.received()[0].headers;
    assert_eq!(headers["x-api-key"], KEY);
    assert_eq!(format!("http://{}", headers["host"]), rig.server.url);
    assert_eq!(headers["anthropic-beta"], ADVISOR_BETA);
    assert_eq!(headers["anthropic-version"], "2026-10-21");

    assert_eq!(rig.home.read("capture"), before);
    for secret in [KEY, THEIR_KEY] {
        assert_lacks(
            &format!("{ran:?}{}", rig.home.read(rig.home.journal())),
            secret,
        );
    }
}

#[test]
fn both_answers_and_both_bills_are_shown_and_the_journal_has_only_the_new_one() {
    let mut request = api::request("#advise #say hello");
    request["tools"] = json!([]);
    let rig = Rig::new(&capture::line(
        &request.to_string(),
        200,
        &capture::stream(&api::request("#say before"), 7),
    ));

    let ran = rig.resend(&["--advisor", "opus-4-8"]).with_status(0);
    for wanted in [
        "Captured  sonnet-5 ",
        "before",
        "Resent  sonnet-5+opus-4-8",
        "hello",
        "$0.0030",
        "$0.0210",
        "7.00 times",
    ] {
        assert_has(&ran.out, wanted);
    }
    assert_has(&ran.errors, "advisor off → opus-4-8");

    let journal = rig.home.journal();
    let cost = rig.home.run(&["cost", "--json", journal.to_str().unwrap()]);
    assert_eq!(cost.json()["usd"], json!(0.021));
    assert_has(
        &rig.home.run(&["ask", "hi", "--resume"]).errors,
        "no chat to resume",
    );

    let report = rig.resend(&["--advisor", "opus-4-8", "--json"]).json();
    assert_eq!(report["captured"]["answer"], "before");
    assert_eq!(report["captured"]["usd"], json!(0.003));
    assert_eq!(report["resent"]["advisor_usd"], json!(0.015));
    assert_eq!(report["resent"]["response"]["stop_reason"], "end_turn");
    assert_eq!(
        report["changes"],
        json!([{ "setting": "advisor", "from": "off", "to": "opus-4-8" }])
    );
}

#[test]
fn a_request_is_chosen_by_its_number_in_the_list() {
    let requests = [api::request("first"), api::request("second")];
    let rig = Rig::new(&capture::of(&requests));

    let list = rig.resend(&["--list", "--json"]).json();
    assert_eq!(list[1]["request"], 2);
    assert_eq!(list[1]["status"], 200);
    assert_has(&rig.resend(&["--list"]).out, "$0.0030");

    rig.resend(&[]).with_status(0);
    rig.resend(&["--request", "1"]).with_status(0);
    rig.home.run(&["resend", "capture#1"]).with_status(0);
    assert_eq!(
        rig.server.bodies(),
        [1, 0, 0].map(|index| requests[index].clone())
    );

    for number in ["0", "3"] {
        assert_has(
            &rig.resend(&["--request", number]).with_status(2).errors,
            "from 1 to 2",
        );
    }
}

#[test]
fn nothing_is_sent_for_a_dry_run_an_invalid_pair_or_a_file_with_no_request() {
    let rig = Rig::spelled();

    let plan = rig
        .resend(&["--dry-run", "--json", "--effort", "low"])
        .json();
    assert_eq!(plan["body"]["output_config"]["effort"], "low");
    let likely = plan["likely_usd"].as_f64().unwrap();
    assert!((0.003..0.0031).contains(&likely), "{likely}");
    assert_has(
        &rig.resend(&["--advisor", "haiku-4-5"])
            .with_status(2)
            .errors,
        "cannot advise",
    );

    rig.home.write("capture", api::sse(&api::events_for("hi")));
    assert_has(&rig.resend(&[]).with_status(2).errors, "holds no request");
    assert!(rig.server.received().is_empty() && rig.home.journals().is_empty());
}

#[test]
fn a_client_tool_is_never_run() {
    let mut request = api::request("#run touch ran");
    request["tools"] = json!([{ "name": "bash", "input_schema": { "type": "object" } }]);
    let rig = Rig::new(&capture::of(&[request]));
    rig.home.configure("tool = 'bash'");

    assert_has(&rig.resend(&[]).with_status(0).out, "touch ran");
    assert!(!rig.home.path("ran").exists());
    assert_eq!(rig.server.received().len(), 1);
}

#[test]
fn a_request_that_was_rejected_is_sent_as_it_was() {
    let mut request = api::request("hi");
    request["thinking"] = json!({ "type": "enabled", "budget_tokens": 1024 });
    let rig = Rig::new(&capture::line(
        &request.to_string(),
        400,
        &api::error_body("no").to_string(),
    ));

    let ran = rig.resend(&[]).with_status(1);
    assert_has(&ran.errors, "the API may reject this");
    assert_has(&ran.errors, "budgets are not supported");
    assert_eq!(rig.server.bodies(), [request]);
}

#[test]
fn what_the_server_no_longer_takes_is_left_out_and_named() {
    let server = Server::new(|request, socket| {
        let body = request.json();
        let why = if body.get("container").is_some() {
            "container has expired"
        } else if body["messages"].to_string().contains("signature") {
            "Invalid `signature` in `thinking` block"
        } else {
            return server::answer(request, socket);
        };
        socket.write_all(server::rejection(400, why).as_bytes())
    });
    let mut request = capture::continued(&api::request("hi"), &[text("and?")]);
    request["container"] = "container_1".into();
    let rig = Rig::against(server, &capture::of(&[request]));

    let notes = rig.resend(&["--json"]).with_status(0).json()["notes"].to_string();
    assert_has(&notes, "`container`");
    assert_has(&notes, "earlier thinking");
    assert_eq!(rig.server.received().len(), 3);
}

#[test]
fn what_it_spends_is_not_taken_for_a_part_of_the_captured_session() {
    let mut request = api::request("hi");
    request["metadata"] = json!({ "user_id": "user_1_account__session_abc" });
    let rig = Rig::new(&capture::of(&[request]));
    rig.resend(&[]).with_status(0);

    let owner = |path| {
        counsel::transcript::Transcript::load(path)
            .unwrap()
            .conversation
            .exchanges()[0]
            .owner()
    };
    let capture = rig.home.path("capture");
    let journal = rig.home.journal();
    assert!(owner(&capture).session.is_some());
    assert!(owner(&journal).session.is_none());
}

#[cfg(unix)]
#[test]
fn an_edit_changes_only_what_was_edited() {
    let rig =
        Rig::spelled().editing_with(r#"sed 's/2000/3000/' "$1" > "$1.new" && mv "$1.new" "$1""#);

    rig.resend(&["--edit"]).with_status(0);
    assert_eq!(rig.last_bytes(), SPELLED.replace("2000", "3000"));
    assert_eq!(rig.server.received()[0].betas(), ADVISOR_BETA);

    let rig = Rig::spelled().editing_with(r#"sed 's/1.10/2/' "$1" > "$1.new" && mv "$1.new" "$1""#);
    assert_has(
        &rig.resend(&["--edit"]).errors,
        "future as captured → edited",
    );
}

#[cfg(unix)]
#[test]
fn an_edit_that_is_not_json_is_kept_and_not_sent() {
    let mut rig = Rig::spelled().editing_with(r#"echo 'hours of work' >> "$1""#);
    let folder = rig.home.path("");
    rig.home = rig.home.with("TMPDIR", folder.to_str().unwrap());

    let errors = rig.resend(&["--edit"]).with_status(2).errors;
    let kept = errors
        .split(' ')
        .find(|word| word.ends_with(".json"))
        .unwrap();
    assert_has(&rig.home.read(kept), "hours of work");
    assert!(rig.server.bodies().is_empty());
}
