//! The command line's conduct.

use crate::support::assert_has;
use crate::support::log::Log;
use crate::support::program::Home;
use crate::support::server::Server;

const COMMANDS: [&str; 13] = [
    "demo",
    "ask",
    "open",
    "replay",
    "export",
    "cost",
    "check",
    "compare",
    "tap",
    "models",
    "config",
    "completions",
    "man",
];

#[test]
fn every_command_has_examples_a_manual_section_and_completions() {
    let home = Home::new();
    let manual = home.run(&["man"]).out;
    let completions = home.run(&["completions", "fish"]).out;

    for command in COMMANDS {
        let help = home.run(&[command, "--help"]).with_status(0).out;
        let (_, examples) = help.split_once("Example").unwrap();

        assert_has(examples, &format!("counsel {command}"));
        assert_has(&manual, &format!("COUNSEL {}", command.to_uppercase()));
        assert_has(&completions, &format!("-a \"{command}\""));
    }
}

#[test]
fn models_are_listed_with_the_date_of_their_prices() {
    let listing = Home::new().run(&["models"]).with_status(0).out;

    for text in [
        "list prices as of 20",
        "claude-opus-4-8",
        "readable",
        "Valid advisors",
    ] {
        assert_has(&listing, text);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let home = Home::new();
    let long_answer = "words ".repeat(100_000);
    home.write("log", Log::default().turn("go", &long_answer).text());

    for arguments in [
        &["export", "log"][..],
        &["cost", "log", "--csv"],
        &["models"],
        &["man"],
        &["completions", "bash"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);

        let output = home.command(arguments).stdout(writer).output().unwrap();

        assert_eq!(output.status.code(), Some(0), "{arguments:?}");
        assert_eq!(output.stderr, b"", "{arguments:?}");
    }
}

#[test]
fn a_slip_on_the_command_line_is_explained_and_costs_nothing() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("tasks.jsonl", "A task");

    for (arguments, advice) in [
        (&["cots"][..], "neither a command nor a file"),
        (&["What is a monad?"], "`counsel ask PROMPT`"),
        (&["compare", "tasks.jsonl"], "use --prompts tasks.jsonl"),
    ] {
        assert_has(&home.run(arguments).with_status(2).errors, advice);
    }
    assert_eq!(server.received().len(), 0);
}
