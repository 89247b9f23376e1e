//! Credentials that expire, and the recipes of docs/signing-in.md.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use crate::support::program::Home;
use crate::support::pty::Pty;
use crate::support::server::{self, Received, Server};
use crate::support::{assert_has, assert_lacks};

/// Each run prints this, followed by its own number.
const STEM: &str = "made-up-9f8e7d6c5b4a-";

fn credential_of(request: &Received) -> &str {
    let bearer = request.headers.get("authorization");
    bearer.unwrap_or_else(|| &request.headers["x-api-key"])
}

/// Turns down the credentials up to this number, and says any later one back.
fn server_expiring(last_expired: u32) -> Server {
    Server::new(move |request, socket| {
        let credential = credential_of(request).to_owned();
        let (_, number) = credential.split_once(STEM).unwrap();
        if number.parse::<u32>().unwrap() <= last_expired {
            let rejection = server::rejection(401, &format!("{credential} has expired"));
            return socket.write_all(rejection.as_bytes());
        }

        let mut echo = request.clone();
        let body = String::from_utf8_lossy(&request.body);
        echo.body = body.replace("ECHO", &credential).into_bytes();
        server::answer(&echo, socket)
    })
}

/// `again` is shell code that runs every time but the first.
fn home_with(key: &str, server: &Server, again: &str) -> Home {
    let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);
    home.configure(&format!("{key} = ['sh', 'sign-in.sh']"));
    home.write(
        "sign-in.sh",
        format!("if [ -e runs ]; then {again}; fi; echo >>runs; echo {STEM}$(($(wc -l <runs)))"),
    );
    home
}

fn runs(home: &Home) -> usize {
    home.read("runs").len()
}

#[test]
fn either_command_runs_again_after_a_401_and_what_it_prints_is_masked() {
    for (key, prefix) in [("key-command", ""), ("token-command", "Bearer ")] {
        let server = server_expiring(1);
        let home = home_with(key, &server, "true");

        let ran = home.run(&["ask", "#say Got ECHO"]).with_status(0);

        let received = server.received();
        assert_eq!(credential_of(&received[1]), format!("{prefix}{STEM}2"));
        assert_eq!(received[0].body, received[1].body);
        assert_has(&ran.out, &format!("Got {prefix}[masked]"));
        assert_has(&ran.errors, &format!("ran {key} again after a 401"));
        for text in [ran.out, ran.errors, home.read(home.journal())] {
            assert_lacks(&text, STEM);
        }
    }
}

#[test]
fn a_second_401_ends_the_turn() {
    let server = server_expiring(u32::MAX);
    let home = home_with("token-command", &server, "true");

    let ran = home.run(&["ask", "hello"]).with_status(1);

    assert_has(&ran.errors, "HTTP 401");
    assert_lacks(&ran.errors, STEM);
    assert_eq!(server.received().len(), 2);
}

#[test]
fn a_command_that_fails_the_second_time_is_named() {
    let server = server_expiring(1);
    let home = home_with("token-command", &server, "exit 7");

    let ran = home.run(&["ask", "hello"]).with_status(1);

    assert_has(
        &ran.errors,
        "401, and then token-command `sh` ended with status 7",
    );
    assert_eq!(server.received().len(), 1);
}

#[test]
fn a_command_that_hangs_with_no_terminal_is_ended() {
    let server = server_expiring(1);
    let home = home_with("token-command", &server, "exec sleep 600");
    home.configure("token-command = 'sh sign-in.sh'\nstall-timeout = 3");

    // The command shares standard error, so this returns only once that is gone too.
    let ran = home.run(&["ask", "hello"]).with_status(1);

    assert_has(&ran.errors, "did not end within `stall-timeout`");
}

#[test]
fn a_credential_from_the_environment_is_not_replaced() {
    let server = server_expiring(1);
    let home = home_with("token-command", &server, "true")
        .with("ANTHROPIC_AUTH_TOKEN", &format!("{STEM}0"));

    home.run(&["ask", "hello"]).with_status(1);

    assert_eq!(server.received().len(), 1);
    assert!(!home.path("runs").exists());
}

#[test]
fn the_runs_of_a_comparison_share_one_new_token_and_all_mask_it() {
    let server = server_expiring(1);
    let home = home_with("token-command", &server, "sleep 0.2");
    home.write("prompts", "#say One ECHO\n#say Two ECHO\n");

    let ran = home.run(&["compare", "--prompts", "prompts", "--json"]);

    assert_lacks(&ran.with_status(0).out, STEM);
    assert_eq!(runs(&home), 2);
    assert_eq!(home.journals().len(), 6);
    for journal in home.journals() {
        assert_lacks(&home.read(journal), STEM);
    }
}

#[test]
fn a_chat_lends_the_command_its_terminal_and_survives_giving_up() {
    let server = server_expiring(1);
    let ask = "printf 'Passphrase %s: ' $(($(cat tries | wc -l))); echo >>tries; read word";
    let home = home_with("token-command", &server, &format!("({ask}) >/dev/tty"));
    home.write("tries", "");

    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("Ask anything").send("#say Got ECHO\r");
    pty.expect("Passphrase 0:");
    assert!(pty.is_restored());
    pty.send("\x03").expect("401, and then token-command");

    pty.send("\r").expect("Passphrase 1:").send("open\r");
    pty.expect("Got Bearer [masked]");
    assert_lacks(&pty.output(), STEM);
}

#[test]
fn output_that_is_no_token_and_two_commands_are_refused() {
    let server = Server::api();
    let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);

    for (config, expected) in [
        ("token-command = 'true'", "printed no token"),
        ("token-command = 'echo Signed in'", "more than a token"),
        ("token-command = 'echo {}'", "more than a token"),
        ("token-command = 'a'\nkey-command = 'b'", "keep either"),
    ] {
        home.configure(config);
        assert_has(&home.run(&["ask", "hi"]).with_status(2).errors, expected);
    }
    assert_eq!(server.received().len(), 0);
}

/// The config under a heading of the page.
fn recipe(heading: &str) -> &'static str {
    let page = include_str!("../../../docs/signing-in.md");
    let mut sections = page.split("\n## ");
    let section = sections.find(|text| text.starts_with(heading)).unwrap();

    let (_, block) = section.split_once("```toml\n").unwrap();
    block.split("```").next().unwrap()
}

/// Follows a recipe in a profile, with loopback in place of `origin`, and returns the request that it made.
fn follow(heading: &str, origin: &str) -> Received {
    let server = Server::api();
    let of_environment = Server::api();
    let home = Home::talking_to(&of_environment.url)
        .with("ANTHROPIC_AWS_API_KEY", "made-up/0123456789+==")
        .with("PATH", "bin:/usr/bin:/bin");

    let config = recipe(heading).replace(origin, &server.url);
    assert_lacks(&config, "https:");
    home.configure(&format!("[profiles.cloud]\n{config}"));

    for program in ["ant", "gcloud"] {
        let script = format!("#!/bin/sh\necho {program} \"$@\" | tr ' ' _");
        let path = home.write(&format!("bin/{program}"), script);
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o700)).unwrap();
    }

    home.run(&["ask", "hello", "--profile", "cloud"])
        .with_status(0);
    assert_eq!(of_environment.received().len(), 0);

    let request = server.received().remove(0);
    assert!(!request.headers.contains_key("x-api-key"));
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    assert_eq!(request.json()["model"], "claude-sonnet-5");
    request
}

#[test]
fn the_recipe_for_ant() {
    let request = follow("The `ant`", "https://api.anthropic.com");

    assert_eq!(request.target, "POST /v1/messages HTTP/1.1");
    assert_eq!(
        credential_of(&request),
        "Bearer ant_auth_print-credentials_--access-token"
    );
    assert_has(request.betas(), "advisor-tool");
    assert_has(request.betas(), ",oauth-2025-04-20");
}

#[test]
fn the_recipe_for_aws() {
    let request = follow(
        "Claude Platform on AWS",
        "https://aws-external-anthropic.REGION.api.aws",
    );

    assert_eq!(request.target, "POST /v1/messages HTTP/1.1");
    assert_eq!(credential_of(&request), "Bearer made-up/0123456789+==");
    assert_eq!(request.headers["anthropic-workspace-id"], "WORKSPACE");
}

#[test]
fn the_recipe_for_google_cloud() {
    let request = follow("Google Cloud", "https://claude.googleapis.com");

    assert_eq!(
        request.target,
        "POST /v1/projects/PROJECT/locations/global/workspaces/WORKSPACE/invoke/v1/messages HTTP/1.1"
    );
    assert_eq!(
        credential_of(&request),
        "Bearer gcloud_auth_print-access-token"
    );
}
