//! The list of requests, and resending one or keeping it as a task.

use std::time::Duration;

use counsel::api::{Backend, Client};
use counsel::tui::Message;
use serde_json::Value;

use crate::support::log::text;
use crate::support::server::Server;
use crate::support::server::endpoint_of;
use crate::support::ui::Ui;
use crate::support::{api, assert_has, capture};

/// A conversation of two requests, and another of one.
fn requests() -> [Value; 3] {
    let first = api::request("#say alpha");
    let second = capture::continued(&first, &[text("#advise #say beta")]);
    [first, second, api::request("#say gamma")]
}

fn viewing(server: &Server) -> Ui {
    let mut ui = Ui::viewing(&capture::of(&requests()));
    let endpoint = endpoint_of(&server.url);
    let backend = Backend::Live(Client::new(endpoint, Duration::from_secs(60)));
    ui.tell(Message::Connected(Ok(backend)));
    ui
}

#[test]
fn the_list_has_every_request_and_enter_goes_to_one_in_any_conversation() {
    let mut ui = Ui::viewing(&capture::of(&requests()));
    ui.keys("L").shows("3 requests · $0.0270").shows("$0.0210");

    ui.keys("G<enter>").shows("❯ #say gamma").hides("beta");
    ui.keys("Lgj<enter>").shows("beta");
    assert_eq!(ui.keys("Gy").copied.last().unwrap(), "beta");
}

#[test]
fn only_y_spends_money_and_the_question_has_the_likely_cost() {
    let server = Server::api();
    let mut ui = viewing(&server);

    ui.keys("Sjj<right>").shows("default → low");
    ui.keys("<enter>")
        .shows("Likely cost: ~$0.05")
        .shows(&server.url);
    ui.keys("<enter><enter> n").shows("Resend request 1");
    ui.burst("<enter>y").shows("Spend this?");
    ui.keys("<esc>").hides("Resend request");
    assert!(server.received().is_empty());
}

#[test]
fn both_answers_show_side_by_side_and_a_journal_keeps_the_new_one() {
    let server = Server::api();
    let mut ui = viewing(&server);

    ui.keys("LjSj<left><left><left><enter>y");
    let mut expected = requests()[1].clone();
    expected.as_object_mut().unwrap().shift_remove("tools");
    assert_eq!(server.bodies(), [expected]);

    ui.shows("Captured  sonnet-5+opus-4-8")
        .shows("Resent  sonnet-5 ")
        .shows("It cost 86% less.");
    assert_eq!(
        crate::support::total(&crate::support::read(&ui.home.read(ui.home.journal()))),
        "0.003"
    );
    assert_eq!(ui.keys("y").copied, ["beta"]);
    ui.keys("<enter>").shows("opus-4-8 → off");
}

#[test]
fn an_edit_is_sent_and_a_broken_one_is_not() {
    let server = Server::api();
    let mut ui = viewing(&server);

    ui.keys("Se").tell(Message::Edited(Ok("{".into())));
    ui.shows("not valid JSON").keys("<enter>y");
    assert!(server.received().is_empty());

    let edited = api::request("#say edited");
    ui.keys("e")
        .tell(Message::Edited(Ok(format!("{edited:#}"))));
    ui.keys("<enter>y").shows("edited");
    assert_eq!(server.bodies(), [edited]);
}

#[test]
fn a_task_names_a_copy_that_outlives_its_source() {
    let mut ui = Ui::viewing(&capture::of(&requests()));
    ui.home
        .write("tasks.jsonl", r#"{"prompt": "no line break"}"#);

    ui.keys("GA<enter>")
        .shows("Request 2 is task 2 in tasks.jsonl");
    ui.keys("A<enter>").shows("already");
    std::fs::remove_file(ui.home.path("transcript")).unwrap();

    let tasks = ui.home.read("tasks.jsonl");
    let task: Value = serde_json::from_str(tasks.lines().nth(1).unwrap()).unwrap();
    let plan = ui
        .home
        .run(&[
            "resend",
            task["request"].as_str().unwrap(),
            "--dry-run",
            "--json",
        ])
        .json();
    assert_eq!(plan["body"], requests()[1]);
    assert_has(&plan["betas"].to_string(), capture::ADVISOR_BETA);

    let compare = [
        "compare",
        "--prompts",
        "tasks.jsonl",
        "--setup",
        "haiku-5-5",
        "--dry-run",
    ];
    assert_has(&ui.home.run(&compare).with_status(0).out, "2 runs");
}

#[test]
fn a_task_is_never_added_to_a_file_of_another_kind() {
    let capture = capture::of(&requests());
    let mut ui = Ui::viewing(&capture);

    ui.keys("Atranscript<enter>").shows("does not hold tasks");
    assert_eq!(ui.home.read("transcript"), capture);
}
