//! Commands on the user's machine: what they get, and what is kept of them.

use std::io::Write;

use counsel::chat::Answer;

use super::in_process::{LiveChat, NOW};
use crate::support::assert_has;
use crate::support::program::{Home, KEY, eventually, has_ended};
use crate::support::server::{Server, stream};

/// The result that the model gets for its first call.
fn result_of(home: &Home, server: &Server, arguments: &[&str]) -> String {
    home.run(&[&["ask", "--tool", "bash"], arguments].concat())
        .with_status(0);
    let result = &server.last_body()["messages"][2]["content"][0]["content"];
    result.as_str().unwrap().to_owned()
}

#[test]
fn a_command_needs_yes_and_gets_no_key_and_no_input() {
    let server = Server::api();
    let home = Home::talking_to(&server.url).with("MY_COPY", KEY);

    assert_has(&result_of(&home, &server, &["#run touch ran"]), "not run");
    assert!(!home.path("ran").exists());

    let prompt = "#run echo \"[$ANTHROPIC_API_KEY$MY_COPY]\"; cat; exit 3";
    assert_eq!(
        result_of(&home, &server, &["--yes", prompt]),
        "[]\n[exit status 3]"
    );
}

#[test]
fn a_command_gets_no_credential_of_any_name() {
    let server = Server::api();
    let home = Home::talking_to(&server.url)
        .with("ANTHROPIC_ADMIN_KEY", "planted-admin-key")
        .with("ANTHROPIC_AWS_API_KEY", "planted")
        .with("ANTHROPIC_SOMETHING_NEW", "planted")
        .with("anthropic_api_key", "planted")
        .with("MY_COPY", "Bearer planted-admin-key")
        .with("UNRELATED", "kept");

    let prompt = "#run env | grep -c planted; echo $UNRELATED";

    assert_eq!(result_of(&home, &server, &["--yes", prompt]), "0\nkept\n");
}

#[test]
fn output_is_capped() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);

    let capped = result_of(&home, &server, &["--yes", "#run yes | head -c 100000"]);

    assert!(capped.len() < 33_000, "{}", capped.len());
    assert!(capped.ends_with("67232 more bytes were left out]"));
}

#[test]
fn the_cap_leaves_no_part_of_a_key() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write("long", "x".repeat((32 << 10) - KEY.len() + 1) + KEY);

    let capped = result_of(&home, &server, &["--yes", "#run cat long"]);

    assert_has(&capped, "xxx\n[output capped");
}

#[test]
fn a_time_out_ends_the_whole_group() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.configure("tool-timeout = 1");

    let result = result_of(&home, &server, &["--yes", "#run sleep 600 & echo $!; wait"]);

    assert_has(&result, "timed out");
    let sleeper = result.lines().next().unwrap();
    assert!(eventually(|| has_ended(sleeper)));
}

#[test]
fn a_users_tool_gets_its_input_as_json() {
    let server = Server::new(|request, socket| {
        let response = stream(request.reply().events()).replace("\"bash\"", "\"echo\"");
        socket.write_all(response.as_bytes())
    });
    let home = Home::talking_to(&server.url);
    home.configure("[tools.echo]\ndescription = 'Echoes.'\ncommand = ['cat']");

    let result = result_of(
        &home,
        &server,
        &["--yes", "--tool", "echo", "#run $(touch ran)"],
    );

    assert_eq!(result, r#"{"command":"$(touch ran)"}"#);
    assert!(!home.path("ran").exists());
}

#[test]
fn an_answer_to_no_question_allows_nothing() {
    let server = Server::api();
    let home = Home::new();
    let mut live = LiveChat::new(&home, &server, "tool = [\"bash\"]");

    live.chat.answer(&mut live.session, Answer::Always, NOW);
    live.say("#run true");

    assert!(live.chat.pending_approval().is_some());
}
