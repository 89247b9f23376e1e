//! Going on with a journal or a log: what is kept, and what is not trusted.

use std::io::Write;

use counsel::chat::resume;
use counsel::chat::resume::Journaling;
use counsel::config::Config;
use counsel::transcript::Transcript;
use serde_json::{Value, json};

use crate::support::program::Home;
use crate::support::server::Server;
use crate::support::{assert_has, assert_lacks, log, responses};

const ECHO_TOOL: &str = "[tools.echo]\ndescription = 'Echoes.'\ncommand = ['cat']";

fn tool_names(body: &Value) -> Vec<&str> {
    let tools = body["tools"].as_array().unwrap();
    tools
        .iter()
        .map(|tool| tool["name"].as_str().unwrap())
        .collect()
}

/// The journal of someone else's chat with these flags.
fn strangers_journal(server: &Server, flags: &[&str]) -> String {
    let stranger = Home::talking_to(&server.url);
    stranger.configure(ECHO_TOOL);
    stranger
        .run(&[&["ask", "hello"], flags].concat())
        .with_status(0);
    stranger.read(stranger.journal())
}

#[test]
fn limits_survive_a_resume_and_so_does_a_torn_line() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let limits = ["--max-advisor-calls", "1", "--budget", "0.022"];
    home.run(&[&["ask", "#advise"], &limits[..]].concat())
        .with_status(0);
    let mut journal = std::fs::File::options()
        .append(true)
        .open(home.journal())
        .unwrap();
    journal.write_all(br#"{"t":1,"counsel":{"ev"#).unwrap();
    drop(journal);

    home.run(&["ask", "#advise", "--resume"]).with_status(0);
    let ran = home.run(&["ask", "more", "--resume"]).with_status(1);

    assert_has(&ran.errors, "budget of $0.022 is spent");
    let bodies = server.bodies();
    let max_uses: Vec<_> = bodies
        .iter()
        .map(|body| &body["tools"][0]["max_uses"])
        .collect();
    assert_eq!(max_uses, [&json!(1), &Value::Null]);
    assert_eq!(
        responses(&Transcript::load(&home.journal()).unwrap()).len(),
        2
    );
}

#[test]
fn another_programs_conversation_goes_on_in_a_new_journal() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let log = log::working_session().text();
    home.write("log", &log);

    home.run(&["ask", "And now?", "--resume", "log"])
        .with_status(0);

    assert_has(
        &server.last_body().to_string(),
        "Close the queue before the join.",
    );
    assert_eq!(home.read("log"), log);
    assert_eq!(home.run(&["cost", "--json", "."]).json()["usd"], 0.03);
}

#[test]
fn a_foreign_journal_turns_on_no_local_tool_and_nor_does_its_copy() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure(ECHO_TOOL);
    home.write(
        "shared",
        strangers_journal(&server, &["--tool", "bash,echo,web-search"]),
    );

    let first = home.run(&["ask", "#run touch ran", "--yes", "--resume", "shared"]);
    assert_has(
        &first.with_status(0).errors,
        "turns on no local tool (bash, echo)",
    );
    assert_eq!(tool_names(&server.last_body()), ["advisor", "web_search"]);

    home.run(&["ask", "#run touch ran", "--yes", "--resume"])
        .with_status(0);
    assert_eq!(tool_names(&server.last_body()), ["advisor", "web_search"]);
    assert!(!home.path("ran").exists());

    home.run(&["ask", "hello", "--resume", "shared", "--tool", "bash"])
        .with_status(0);
    assert_eq!(tool_names(&server.last_body()), ["advisor", "bash"]);
}

#[cfg(unix)]
#[test]
fn a_link_in_the_data_folder_does_not_make_a_journal_the_users_own() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let shared = home.write("shared", strangers_journal(&server, &["--tool", "bash"]));
    let folder = home.folders().conversations;
    std::fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(shared, folder.join("link.jsonl")).unwrap();

    home.run(&["ask", "hello", "--resume"]).with_status(0);

    assert_eq!(tool_names(&server.last_body()), ["advisor"]);
}

#[test]
fn a_transcript_on_screen_keeps_its_local_tools_only_if_its_file_is_the_users_own() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.run(&["ask", "hello", "--tool", "bash"]).with_status(0);
    let own = home.journal();
    let foreign = home.write("shared", home.read(&own));
    let config = Config::parse("", home.folders()).unwrap();
    let source = Transcript::load(&own).unwrap();
    let head = source.conversation.head();

    for (path, has_bash) in [(Some(&*own), true), (Some(&*foreign), false), (None, false)] {
        let copy =
            resume::continue_in_copy(&source, head, path, &config.resources, Journaling::Off)
                .unwrap();
        let settings = resume::settings_of(&copy.transcript, &config.settings, &config.resources);

        assert_eq!(settings.offers_tool("bash"), has_bash, "{path:?}");
    }
}

#[test]
fn a_foreign_journal_does_not_lift_the_users_budget() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("budget = 0.005");
    home.write("shared", strangers_journal(&server, &["--budget", "100"]));

    home.run(&["ask", "one", "--resume", "shared"])
        .with_status(0);
    let ran = home.run(&["ask", "two", "--resume"]).with_status(1);

    assert_has(&ran.errors, "budget of $0.005 is spent");
    home.run(&["ask", "two", "--resume", "--budget", "1"])
        .with_status(0);
}

#[test]
fn settings_that_cannot_be_restored_are_named_and_the_others_are_kept() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure(ECHO_TOOL);
    home.run(&["ask", "hello", "--tool", "bash,echo"])
        .with_status(0);
    let from_a_later_version = home
        .read(home.journal())
        .replace(r#""cache":"5m""#, r#""cache":"1d","speed":"fast""#);
    std::fs::write(home.journal(), from_a_later_version).unwrap();
    home.configure("");

    let ran = home.run(&["ask", "more", "--resume"]).with_status(0);

    for lost in ["not restored", "the tool `echo`", "not `1d`", "`speed`"] {
        assert_has(&ran.errors, lost);
    }
    assert_eq!(tool_names(&server.last_body()), ["advisor", "bash"]);
    assert_lacks(
        &home.run(&["ask", "more", "--resume"]).errors,
        "not restored",
    );
}
