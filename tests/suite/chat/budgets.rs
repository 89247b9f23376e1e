//! Budgets and caps where requests overlap, follow one another in a turn, or move to another journal.
//!
//! A plain request costs $0.003 here, and one with advice $0.021.

use std::sync::Barrier;

use counsel::chat::{Answer, TurnOutcome};
use counsel::config::Setting;
use serde_json::Value;

use super::in_process::{LiveChat, NOW};
use crate::support::program::{Home, Ran};
use crate::support::server::{self, Server, stream};
use crate::support::{api, assert_has};

fn compare_twelve(server: &Server, flags: &[&str]) -> Ran {
    let arguments = [&["compare", "--prompts", "-", "--setup", "sonnet-5"], flags].concat();
    Home::talking_to(&server.url).pipe("prompt\n".repeat(12).as_bytes(), &arguments)
}

fn offers_advisor(body: &Value) -> bool {
    body["tools"][0]["name"] == "advisor"
}

#[test]
fn a_workload_passes_its_budget_by_one_request_however_many_run_at_once() {
    for jobs in ["1", "12"] {
        // With so few tokens of output, several requests do fit in flight.
        for max_tokens in ["default", "100"] {
            let server = Server::api();
            let flags = [
                "--jobs",
                jobs,
                "--budget",
                "0.026",
                "--max-tokens",
                max_tokens,
            ];

            let ran = compare_twelve(&server, &flags).with_status(1);

            assert_has(&ran.errors, "3 runs not started");
            assert_eq!(server.received().len(), 9);
        }
    }
}

#[test]
fn runs_still_overlap_under_a_budget_that_has_room_for_them() {
    // After the first, which shows what a request costs, no run is answered until all have asked.
    let all_have_asked = Barrier::new(11);
    let server = Server::new(move |request, socket| {
        if request.number > 0 {
            all_have_asked.wait();
        }
        server::answer(request, socket)
    });

    compare_twelve(&server, &["--jobs", "12", "--budget", "10"]).with_status(0);
}

#[test]
fn the_branches_of_a_comparison_wait_for_the_budget_too() {
    let server = Server::api();
    let home = Home::new();
    let mut live = LiveChat::new(&home, &server, "budget = 0.01");

    live.compare("#advise", &["sonnet-5+opus-4-8", "sonnet-5", "opus-4-8"]);

    let finished = live.chat.take_finished();
    let outcomes: Vec<_> = finished.iter().map(|turn| turn.outcome).collect();
    assert_eq!(
        outcomes,
        [
            TurnOutcome::Answered,
            TurnOutcome::Withdrawn,
            TurnOutcome::Withdrawn
        ]
    );
    assert_eq!(server.received().len(), 1);
}

#[test]
fn a_budget_that_is_set_during_a_turn_holds_for_its_next_step() {
    let server = Server::api();
    let home = Home::new();
    let mut live = LiveChat::new(&home, &server, "tool = 'bash'");
    live.say("#forever #run true");

    live.set(Setting::Budget, "0.001").unwrap();
    live.chat.answer(&mut live.session, Answer::No, NOW);
    live.run();

    assert!(!live.chat.is_busy());
    assert_eq!(server.received().len(), 1);
}

#[test]
fn what_was_spent_follows_a_conversation_through_copies() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let limits = ["--budget", "0.025", "--max-advisor-calls", "1"];
    let first = home.run(&[&["ask", "--json", "#advise"], &limits[..]].concat());

    let mut ran = first.with_status(0);
    for expected_status in [0, 0, 1] {
        home.write("moved", home.read(ran.json()["journal"].as_str().unwrap()));
        ran = home.run(&["ask", "--json", "#advise", "--resume", "moved"]);
        ran = ran.with_status(expected_status);
    }

    assert_has(&ran.errors, "budget of $0.025 is spent ($0.0270 so far)");
    let offered: Vec<_> = server.bodies().iter().map(offers_advisor).collect();
    assert_eq!(offered, [true, false, false]);
}

#[test]
fn a_budget_is_refused_with_a_model_that_has_no_price() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("budget = 1");

    for arguments in [
        ["ask", "hello", "--model", "local"],
        ["ask", "hello", "--advisor", "local"],
        ["compare", "hello", "--setup", "local"],
        ["compare", "hello", "--setup", "sonnet-5+local"],
    ] {
        let ran = home.run(&arguments).with_status(2);
        assert_has(&ran.errors, "give it `prices` under [models.\"local\"]");
    }
    assert!(server.received().is_empty());

    home.configure("budget = 1\n[models.local]\nprices = { input = 0, output = 0 }");
    home.run(&["ask", "hello", "--model", "local"])
        .with_status(0);
}

#[test]
fn a_chat_cannot_be_changed_into_one_that_its_budget_cannot_count() {
    let server = Server::api();
    let home = Home::new();

    let mut under_budget = LiveChat::new(&home, &server, "budget = 1");
    assert!(under_budget.set(Setting::Advisor, "local").is_err());
    assert!(under_budget.set(Setting::Model, "local").is_err());

    let mut unpriced = LiveChat::new(&home, &server, "model = 'local'");
    assert!(unpriced.set(Setting::Budget, "1").is_err());
}

#[test]
fn a_budget_stops_when_the_server_answers_with_a_model_that_has_no_price() {
    let response = stream(&api::events_for("hello")).replace("claude-sonnet-5", "house-blend");
    let server = Server::fixed(response);

    let ran = compare_twelve(&server, &["--budget", "10"]).with_status(1);

    assert_has(
        &ran.errors,
        "11 runs not started: the server answered with house-blend",
    );
}

#[test]
fn the_cap_on_calls_holds_within_a_turn_on_a_server_that_counts_each_request() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("max-advisor-calls = 2\nmax-steps = 4\ntool = 'bash'");

    home.run(&["ask", "#forever #advise #run true"])
        .with_status(1);

    let offered: Vec<_> = server.bodies().iter().map(offers_advisor).collect();
    assert_eq!(offered, [true, true, false, false]);
    assert_eq!(server.bodies()[0]["tools"], server.bodies()[1]["tools"]);
}

#[test]
fn the_last_call_under_the_cap_is_answered_even_if_it_is_paused_and_no_later_one_is() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("max-advisor-calls = 1");

    let ran = home.run(&["ask", "#pause"]).with_status(0);
    assert_has(&ran.errors, "Close the queue first");

    let ran = home.run(&["ask", "#forever #pause"]).with_status(1);
    assert_has(&ran.errors, "beyond `max-advisor-calls`");
    assert_eq!(ran.errors.matches("Close the queue first").count(), 1);
    home.run(&["ask", "go on", "--resume"]).with_status(0);
}
