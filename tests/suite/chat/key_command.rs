//! Getting the API key from a command.

use std::os::unix::fs::PermissionsExt;

use crate::support::program::{Home, KEY};
use crate::support::pty::Pty;
use crate::support::server::Server;
use crate::support::{assert_has, assert_lacks};

fn home_with_key_command(server: &Server, script: &str) -> Home {
    let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);
    home.configure(&format!("key-command = ['sh', '-c', '{script}']"));
    home
}

#[test]
fn the_key_may_come_from_a_command_and_the_journal_is_private() {
    let server = Server::api();
    let home = home_with_key_command(&server, &format!("echo {KEY}"));

    home.run(&["ask", "hello"]).with_status(0);

    assert_eq!(server.received()[0].headers["x-api-key"], KEY);
    let permissions = home.journal().metadata().unwrap().permissions();
    assert_eq!(permissions.mode() & 0o777, 0o600);
}

#[test]
fn the_command_keeps_its_environment_and_leaves_a_piped_prompt_alone() {
    let server = Server::api();
    let home = home_with_key_command(&server, "cat >/dev/null; echo key-of-$ANTHROPIC_PROFILE");

    home.with("ANTHROPIC_PROFILE", "work")
        .pipe(b"piped", &["ask"])
        .with_status(0);

    assert_eq!(server.received()[0].headers["x-api-key"], "key-of-work");
    assert_eq!(
        server.last_body()["messages"][0]["content"][0]["text"],
        "piped"
    );
}

#[test]
fn the_command_may_ask_on_the_terminal() {
    let server = Server::api();
    let home = home_with_key_command(&server, "echo Passphrase >&2; read word; echo key-of-$word");

    let mut terminal = Pty::start(&home, env!("CARGO_BIN_EXE_counsel"), &["ask", "hello"]);
    terminal.expect("Passphrase").send("sesame\r");

    assert_eq!(terminal.wait(), 0);
    assert_eq!(server.received()[0].headers["x-api-key"], "key-of-sesame");
}

#[test]
fn what_a_failed_command_printed_is_not_quoted() {
    let server = Server::api();
    let home = home_with_key_command(&server, &format!("echo {KEY}; exit 3"));

    let ran = home.run(&["ask", "hello"]).with_status(2);

    assert_has(&ran.errors, "ended with status 3");
    assert_lacks(&ran.errors, KEY);
}
