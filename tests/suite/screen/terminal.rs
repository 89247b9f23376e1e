//! The real binary on a pseudo-terminal.

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;

use super::saved::save;
use crate::support::log::{Log, working_session};
use crate::support::program::{Home, KEY, eventually};
use crate::support::pty::Pty;
use crate::support::server::Server;
use crate::support::{api, assert_has, assert_lacks, read, total};

const CTRL_C: &str = "\x03";
const CTRL_G: &str = "\x07";
const CTRL_N: &str = "\x0e";
const CTRL_U: &str = "\x15";
const CTRL_Z: &str = "\x1a";
const ESC: &str = "\x1b";
const RIGHT: &str = "\x1b[C";

#[test]
fn with_no_key_the_demo_plays_and_saves_nothing() {
    let home = Home::new();
    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("DEMO").expect("ANTHROPIC_API_KEY");
    pty.expect("◆ advisor  opus-4-8").expect("Ask anything");

    assert_eq!(pty.send("/quit\r").wait(), 0);
    pty.expect("To go live, set ANTHROPIC_API_KEY");
    assert!(home.journals().is_empty());
}

#[test]
fn home_notices_logs_that_come_and_grow() {
    let home = Home::new();
    let log = Log::default().turn("The first question", "An answer");
    save(&home, "one", "/work/api", 0, log.clone());

    let mut pty = Pty::counsel(&home, &["open"]);
    pty.expect("$0.0030 · 1 conversation");

    save(
        &home,
        "one",
        "/work/api",
        0,
        log.turn("A later question", "Another"),
    );
    pty.expect("$0.0060 · 1 conversation")
        .expect("❯ A later question");

    let other = Log::default().turn("Something new", "An answer");
    save(&home, "two", "/work/api", -1, other);
    pty.expect("$0.0090 · 2 conversations")
        .expect("2/2 by time");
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
        std::mem::forget(counsel::tui::terminal::Guard::enter().unwrap());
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
    let editor =
        r#"echo "Editing, key [$ANTHROPIC_API_KEY]"; read more; printf ' %s' "$more" >> "$1""#;
    home.write("editor.sh", editor);

    let mut pty = Pty::counsel(&home, &[]);
    pty.expect("Ask anything").send("draft").expect("draft");
    pty.send(CTRL_G).expect("Editing, key []");
    assert!(pty.is_restored());

    pty.send("edited\r").expect("draft edited").send(CTRL_Z);
    assert!(eventually(|| pty.is_restored()));
    assert!(eventually(|| pty
        .signal(Signal::CONT)
        .screen()
        .contains("draft edited")));
}

#[test]
fn a_key_command_that_prompts_gets_the_terminal() {
    let server = Server::api();
    let home = Home::new().with("ANTHROPIC_BASE_URL", &server.url);
    home.configure("key-command = ['sh', 'unlock.sh']");
    let unlock = format!(
        "printf 'Passphrase: ' >/dev/tty; read word </dev/tty; [ $word = open ] && echo {KEY}"
    );
    home.write("unlock.sh", unlock);
    home.write("log", working_session().text());

    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("You are welcome.")
        .send(CTRL_N)
        .expect("Passphrase:");
    assert!(pty.is_restored());
    pty.send(CTRL_C).expect("key-command");

    pty.send("R").expect("Passphrase:").send("open\r");
    pty.expect("Ask anything")
        .send("#say Unlocked\r")
        .expect("$0.0300");
    assert_eq!(server.received().last().unwrap().headers["x-api-key"], KEY);
}

#[test]
fn a_killed_chat_resumes_and_only_one_process_writes_its_journal() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let mut first = Pty::counsel(&home, &[]);
    first.expect("Ask anything").send("#advise #hang\r");
    first.expect("consulting the advisor");

    let journal = home.journal();
    let before = home.read(&journal);
    let meanwhile = home.run(&["ask", "meanwhile", "--resume"]).with_status(0);
    assert_has(&meanwhile.errors, "continuing in a copy");
    assert_lacks(&home.read(&journal), "meanwhile");
    first.signal(Signal::KILL).wait();

    let mut second = Pty::counsel(&home, &["--resume", journal.to_str().unwrap()]);
    second.expect("#advise #hang").expect("Let me ask.");
    second.send("#say Carried on\r").expect("≥$0.0050");
    assert!(home.read(&journal).starts_with(&before));
}

#[test]
fn a_draft_outlives_a_kill_in_a_chat_that_has_sent_nothing() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let mut first = Pty::counsel(&home, &[]);
    first.expect("Ask anything").send("half a thought");

    let is_saved = || {
        home.journals()
            .iter()
            .any(|path| home.read(path).contains("a thought"))
    };
    assert!(eventually(is_saved));
    first.signal(Signal::KILL).wait();

    Pty::counsel(&home, &["--resume"]).expect("half a thought");
}

#[test]
fn a_command_runs_after_a_letter_and_enter_and_after_nothing_else() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let mut pty = Pty::counsel(&home, &["--tool", "bash"]);
    pty.expect("Ask anything")
        .send("#run touch ran\r")
        .expect("then Enter");

    pty.send("and also yes\r").expect("no answer");
    assert!(!home.path("ran").exists());

    pty.send("y\r").expect("pool.join()").expect("and also yes");
    assert!(home.path("ran").exists());
}

#[test]
fn a_copy_goes_out_by_osc_52_and_a_models_escapes_do_not() {
    let hostile = "safe \x1b]0;title\x07 \x1b]52;c;ZXZpbA==\x07 end";
    let home = Home::new();
    home.write(
        "stream",
        api::sse(&api::events_for(&format!("#say {hostile}"))),
    );

    let mut pty = Pty::counsel(&home, &["stream"]);
    pty.expect("safe").send("Gy").expect("OSC 52 (unconfirmed)");

    let output = pty.output();
    assert_has(
        &output,
        &format!("\x1b]52;c;{}", BASE64_STANDARD.encode(hostile)),
    );
    assert_lacks(&output, "\x1b]0;");
    assert_lacks(&output, "\x1b]52;c;ZXZpbA");
}

#[test]
fn inside_gnu_screen_a_copy_is_passed_through_in_short_strings() {
    let words = "word ".repeat(500);
    let home = Home::new().with("STY", "1.pts-0.made-up");
    home.write("log", Log::default().turn("go", &words).text());

    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("word").send("Gy").expect("OSC 52 (unconfirmed)");

    let mut passed_on = String::new();
    for string in pty.output().split("\x1bP").skip(1) {
        let (content, _) = string.split_once("\x1b\\").unwrap();
        assert!(content.len() < 256);
        passed_on += content;
    }
    assert_eq!(
        passed_on,
        format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(words))
    );
}

#[test]
fn a_copy_that_no_route_can_take_is_offered_a_file() {
    let words = "word ".repeat(20_000);
    let home = Home::new();
    home.write("log", Log::default().turn("go", &words).text());

    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("word").send("Gy").expect("too large for OSC 52");
    pty.send("\r").expect("Saved");
    assert_eq!(home.read("copied.txt"), words);
}

#[test]
fn a_block_too_large_for_one_frame_is_searched_inspected_and_saved() {
    let filler = "filler line\n\n".repeat(100_000);
    let answer = format!("opening\n\n{filler}a needle here\n\n{filler}closing");
    let mut log = Log::default();
    for _ in 0..20 {
        log = log.turn("early", "short");
    }
    let home = Home::new();
    home.write(
        "log",
        log.turn("go", &answer).turn("after", "the end").text(),
    );

    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("early")
        .send("/needle\r")
        .expect("a needle here");

    pty.send("d").expect("opening");
    pty.send("l").expect("type: \"text\"");
    pty.send(ESC).expect("a needle here");

    pty.send(&format!("s{CTRL_U}saved.txt")).expect("saved.txt");
    pty.send("\r").expect("Saved");
    assert!(home.read("saved.txt") == answer);
}

#[test]
fn far_seeks_in_a_long_replay_land_on_the_right_bill() {
    let mut log = Log::default();
    for turn in 0..2500 {
        log = log.turn(&format!("prompt {turn}."), "answer");
    }
    let whole_bill = total(&read(&log.text()));
    let home = Home::new();
    home.write("log", log.text());

    let mut pty = Pty::counsel(&home, &["replay", "log"]);
    assert!(eventually(|| pty
        .send(RIGHT)
        .screen()
        .contains("prompt 2499.")));
    pty.expect(&whole_bill);

    pty.send("((").expect("paused");
    assert!(eventually(|| !pty.screen().contains("prompt 2498.")));
    pty.expect("prompt 2497.");

    pty.send("))").expect("prompt 2499.").expect(&whole_bill);
}

#[test]
fn a_file_is_followed_as_it_grows_and_when_it_is_replaced() {
    let home = Home::new();
    let log = Log::default().turn("first", "One");
    home.write("log", log.text());
    let mut pty = Pty::counsel(&home, &["log"]);
    pty.expect("One");

    home.write("log", log.turn("second", "Two").text());
    pty.expect("Two");

    home.write("new", Log::default().turn("other", "Three").text());
    std::fs::rename(home.path("new"), home.path("log")).unwrap();
    pty.expect("Three").expect("was replaced");
}

#[test]
fn a_piped_transcript_is_shown_while_keys_come_from_the_terminal() {
    let home = Home::new();
    home.write("stream", api::sse(&api::events_for("#advise")));

    let pipeline = "cat stream | \"$0\" - --theme dark";
    let mut pty = Pty::start(
        &home,
        "sh",
        &["-c", pipeline, env!("CARGO_BIN_EXE_counsel")],
    );
    pty.expect("Close the queue first").expect("$0.0210");
    assert_eq!(pty.send("q").wait(), 0);
}

#[test]
fn the_tap_shows_its_address_and_then_the_traffic() {
    let server = Server::api();
    let home = Home::new();
    let mut pty = Pty::counsel(&home, &["tap", "--port", "0", "--upstream", &server.url]);

    let screen = pty.expect("unchanged").screen();
    let (_, after) = screen.split_once("export ANTHROPIC_BASE_URL=").unwrap();
    let url = after.split_whitespace().next().unwrap();

    Home::talking_to(url)
        .run(&["ask", "#advise"])
        .with_status(0);
    pty.expect("Close the queue first").expect("$0.0210");
}
