//! The real binary on a pseudo-terminal.

use base64::Engine;
use rustix::process::Signal;

use crate::support::log::{Log, working_session};
use crate::support::program::{Home, eventually};
use crate::support::pty::Pty;
use crate::support::server::Server;
use crate::support::{api, assert_has, assert_lacks};

#[test]
fn with_no_key_the_demo_plays_and_saves_nothing() {
    let home = Home::new();
    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("DEMO")
        .expect("ANTHROPIC_API_KEY")
        .expect("◆ advisor  opus-4-8")
        .expect("Ask anything")
        .send("/quit\r");
    assert_eq!((pty.wait(), home.journals().len()), (0, 0));
}

#[test]
fn the_terminal_is_restored_after_quitting_and_after_each_signal() {
    let home = Home::new();
    home.write("log", working_session().text());
    for signal in [
        None,
        Some(Signal::TERM),
        Some(Signal::HUP),
        Some(Signal::INT),
    ] {
        let mut pty = Pty::counsel(&home, &["log"]);
        assert!(!pty.expect("Why does the pool hang?").is_restored());
        match signal {
            Some(signal) => pty.signal(signal).wait(),
            None => pty.send("q").wait(),
        };
        assert!(eventually(|| pty.is_restored()), "{signal:?}");
    }
}

#[test]
fn the_terminal_is_restored_after_a_panic() {
    if std::env::var_os("PANIC_ON_A_PTY").is_some() {
        std::mem::forget(counsel::tui::terminal::Guard::take().unwrap());
        panic!("on purpose");
    }
    let this_test = [
        "--exact",
        "screen::terminal::the_terminal_is_restored_after_a_panic",
        "--nocapture",
    ];
    let home = Home::new().with("PANIC_ON_A_PTY", "1");
    let mut pty = Pty::start(&home, std::env::current_exe().unwrap(), &this_test);
    assert_ne!(pty.expect("on purpose").wait(), 0);
    assert!(eventually(|| pty.is_restored()));
}

#[test]
fn suspending_and_the_editor_each_get_the_terminal() {
    let server = Server::api();
    let home = Home::talking_to(&server.url).with("EDITOR", "sh editor.sh");
    home.write(
        "editor.sh",
        "echo \"Editing, key [$ANTHROPIC_API_KEY]\"; read more; printf ' %s' \"$more\" >> \"$1\"",
    );
    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("Ask anything")
        .send("draft")
        .expect("draft")
        .send("\x07")
        .expect("Editing, key []");
    assert!(pty.is_restored());
    pty.send("edited\r").expect("draft edited").send("\x1a");
    assert!(eventually(|| pty.is_restored()));
    assert!(eventually(|| pty
        .signal(Signal::CONT)
        .screen()
        .contents()
        .contains("draft edited")));
}

#[test]
fn a_killed_chat_resumes_and_only_one_process_writes_its_journal() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let mut first = Pty::counsel(&home, &[]);
    first
        .expect("Ask anything")
        .send("#advise #hang\r")
        .expect("consulting the advisor");
    let (journal, before) = (home.journal(), home.read(home.journal()));
    assert_has(
        &home
            .run(&["ask", "meanwhile", "--resume"])
            .with_status(0)
            .errors,
        "continuing in a copy",
    );
    assert_lacks(&home.read(&journal), "meanwhile");
    first.signal(Signal::KILL).wait();
    let mut second = Pty::counsel(&home, &["--resume", journal.to_str().unwrap()]);
    second
        .expect("#advise #hang")
        .expect("Let me ask.")
        .send("#say Carried on\r")
        .expect("≥$0.0050");
    assert!(home.read(&journal).starts_with(&before));
}

#[test]
fn a_copy_goes_out_by_osc_52_and_a_models_escapes_do_not() {
    let (home, hostile) = (
        Home::new(),
        "safe \x1b]0;title\x07 \x1b]52;c;ZXZpbA==\x07 end",
    );
    home.write(
        "stream",
        api::sse(&api::events_for(&format!("#say {hostile}"))),
    );
    let mut pty = Pty::counsel(&home, &["stream"]);
    pty.expect("safe").send("Gy").expect("OSC 52 (unconfirmed)");
    assert_has(
        &pty.output(),
        &format!(
            "\x1b]52;c;{}",
            base64::engine::general_purpose::STANDARD.encode(hostile)
        ),
    );
    ["\x1b]0;", "\x1b]52;c;ZXZpbA"]
        .into_iter()
        .for_each(|escape| assert_lacks(&pty.output(), escape));
}

#[test]
fn a_copy_that_no_route_can_take_is_offered_a_file() {
    let (home, words) = (Home::new(), "word ".repeat(20_000));
    home.write("log", Log::default().turn("go", &words).text());
    Pty::counsel(&home, &["log"])
        .expect("word")
        .send("Gy")
        .expect("too large for OSC 52")
        .send("\r")
        .expect("Saved");
    assert_eq!(home.read("copied.txt"), words);
}

#[test]
fn a_block_too_large_for_one_frame_is_searched_inspected_and_saved() {
    let lines = "filler line\n\n".repeat(100_000);
    let (home, answer) = (
        Home::new(),
        format!("opening\n\n{lines}a needle here\n\n{lines}closing"),
    );
    let log = (0..20).fold(Log::default(), |log, _| log.turn("early", "short"));
    home.write(
        "log",
        log.turn("go", &answer).turn("after", "the end").text(),
    );
    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("early")
        .send("/needle\r")
        .expect("a needle here");
    pty.send("d")
        .expect("opening")
        .send("l")
        .expect("type: \"text\"")
        .send("\x1b")
        .expect("a needle here");
    pty.send("s\x15saved.txt")
        .expect("saved.txt")
        .send("\r")
        .expect("Saved");
    assert!(home.read("saved.txt") == answer);
}

#[test]
fn far_seeks_in_a_long_replay_land_on_the_right_bill() {
    let home = Home::new();
    let log = (0..2500).fold(Log::default(), |log, turn| {
        log.turn(&format!("prompt {turn}."), "answer")
    });
    home.write("log", log.text());
    let whole = crate::support::total(&crate::support::read(&log.text())).to_string();
    let mut pty = Pty::counsel(&home, &["replay", "log"]);
    assert!(eventually(|| pty
        .send("\x1b[C")
        .screen()
        .contents()
        .contains("prompt 2499.")));
    pty.expect(&whole).send("((").expect("paused");
    assert!(eventually(|| !pty
        .screen()
        .contents()
        .contains("prompt 2498.")));
    pty.expect("prompt 2497.")
        .send("))")
        .expect("prompt 2499.")
        .expect(&whole);
}

#[test]
fn a_piped_transcript_is_shown_while_keys_come_from_the_terminal() {
    let home = Home::new();
    home.write("stream", api::sse(&api::events_for("#advise")));
    let mut pty = Pty::start(
        &home,
        "sh",
        &[
            "-c",
            "cat stream | \"$0\" - --theme dark",
            env!("CARGO_BIN_EXE_counsel"),
        ],
    );
    assert_eq!(
        pty.expect("Close the queue first")
            .expect("$0.0210")
            .send("q")
            .wait(),
        0
    );
}

#[test]
fn the_tap_shows_its_address_and_then_the_traffic() {
    let (server, home) = (Server::api(), Home::new());
    let mut pty = Pty::counsel(&home, &["tap", "--port", "0", "--upstream", &server.url]);
    let screen = pty.expect("unchanged").screen().contents();
    let url = screen
        .split_once("export ANTHROPIC_BASE_URL=")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap();
    Home::talking_to(url)
        .run(&["ask", "#advise"])
        .with_status(0);
    pty.expect("Close the queue first").expect("$0.0210");
}
