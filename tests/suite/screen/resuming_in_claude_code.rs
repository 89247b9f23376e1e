//! Ctrl+R in Home runs `claude --resume ID`, here with a script in the place of the real program.

use std::os::unix::fs::PermissionsExt;

use super::saved::save;
use crate::support::log::working_session;
use crate::support::program::{Home, KEY, eventually};
use crate::support::pty::Pty;
use crate::support::{assert_has, assert_lacks};

const PROJECT: &str = "it's $(touch x) here";

fn install_claude(home: &Home, folder: &str, script: &str) {
    let program = home.write(
        &format!("{folder}/claude"),
        format!("#!/bin/sh\n{script}\n"),
    );
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
}

/// A log of this session in a project that has a `claude` of its own, which must never run.
fn home_with_session(session: &str, base_url: &str) -> Home {
    let home = Home::talking_to(base_url);
    let path = format!(".:{}:/usr/bin:/bin", home.path("bin").display());
    let home = home.with("PATH", &path);

    install_claude(&home, "bin", r#"{ echo "$# $*"; pwd; env; } > "$HOME/ran""#);
    install_claude(&home, PROJECT, "exit 9");
    let project = home.path(PROJECT);
    save(
        &home,
        session,
        project.to_str().unwrap(),
        0,
        working_session(),
    );
    home
}

fn press_resume(home: &Home) -> Pty {
    let mut pty = Pty::counsel(home, &["open"]);
    pty.expect("$0.0270").send("\x12");
    pty
}

#[test]
fn claude_runs_in_the_project_with_the_base_url_and_without_the_key() {
    let home = home_with_session("1234-abcd", "http://127.0.0.1:9");
    let mut pty = press_resume(&home);
    let ran = || std::fs::read_to_string(home.path("ran")).unwrap_or_default();
    assert!(eventually(|| ran().contains("PATH=")));
    pty.expect("Conversations");

    assert_has(&ran(), "2 --resume 1234-abcd\n");
    assert_has(&ran(), &format!("/{PROJECT}\n"));
    assert_has(&ran(), "ANTHROPIC_BASE_URL=http://127.0.0.1:9");
    assert_lacks(&ran(), KEY);
}

#[test]
fn a_name_that_could_be_an_option_is_refused() {
    let home = home_with_session("--dangerously-skip-permissions", "http://127.0.0.1:9");
    press_resume(&home).expect("not named after a session");
    assert!(!home.path("ran").exists());
}

#[test]
fn a_project_that_is_gone_is_said() {
    let home = home_with_session("1234", "http://127.0.0.1:9");
    std::fs::remove_dir_all(home.path(PROJECT)).unwrap();
    press_resume(&home).expect("✗ its project folder");
}

#[test]
fn with_a_credential_in_the_base_url_the_command_is_copied_and_not_run() {
    let home = home_with_session("1234", "http://me:made-up-0123456789@127.0.0.1:9");
    press_resume(&home).expect("the command for your shell");
    assert!(!home.path("ran").exists());
}
