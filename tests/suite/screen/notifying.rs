//! Notifications while the terminal is out of focus.

use crossterm::event::Event;

use crate::support::ui::Ui;

/// Sends a prompt, looks away, and lets the turn take so many seconds more than its stream.
fn leave_during(ui: &mut Ui, prompt: &str, seconds: u64) {
    ui.is_holding = true;
    ui.say(prompt).input(vec![Event::FocusLost]);
    ui.wait(seconds * 1000).release();
}

#[test]
fn the_end_of_a_long_turn_is_told_once_with_the_title() {
    let mut ui = Ui::chat();

    leave_during(&mut ui, "Drain the pool", 40);

    assert_eq!(
        ui.wait(9000).notified,
        ["answered in 41 s · Drain the pool"]
    );
}

#[test]
fn a_failure_and_a_question_are_told_as_such() {
    let mut ui = Ui::chat_with_config("tool = 'bash'");

    leave_during(&mut ui, "#cut", 10);
    leave_during(&mut ui, "#run ls", 0);

    assert!(ui.notified[0].starts_with("the turn failed after 1"));
    assert_eq!(ui.notified[1..], ["a question waits for you · #cut"]);
}

#[test]
fn queued_prompts_are_told_of_together() {
    let mut ui = Ui::holding();
    ui.say("first").wait(9000);

    leave_during(&mut ui, "second", 0);

    assert_eq!(ui.traffic.len(), 2);
    assert_eq!(ui.notified.len(), 1);
}

#[test]
fn a_short_turn_a_watching_user_and_the_setting_keep_it_quiet() {
    let mut ui = Ui::chat();
    leave_during(&mut ui, "short", 0);

    ui.is_holding = true;
    ui.say("watched")
        .input(vec![Event::FocusLost, Event::FocusGained]);
    ui.wait(60_000).release();

    ui.say("/notify off");
    leave_during(&mut ui, "long", 60);
    assert_eq!(ui.notified, [""; 0]);
}

#[cfg(unix)]
#[test]
fn each_route_writes_its_sequence_and_a_title_stays_text() {
    use crate::support::assert_has;
    use crate::support::program::{Home, eventually};
    use crate::support::pty::Pty;
    use crate::support::server::Server;

    const TEXT: &str = "a question waits for you · a,b␇␛]0,c<U+009C> #run ls";
    let server = Server::api();

    for (route, expected) in [
        ("auto", format!("\x1b]9;counsel: {TEXT}\x1b\\\x07")),
        ("osc777", format!("\x1b]777;notify;counsel;{TEXT}\x1b\\")),
        ("bell", "\x07".to_owned()),
    ] {
        let home = Home::talking_to(&server.url);
        home.run(&["ask", "a;b\x07\x1b]0;c\u{9c} #run ls"]);

        let mut pty = Pty::counsel(&home, &["-c", "--tool", "bash", "--notify", route]);
        pty.expect("Ask anything").send("#run ls\r\x1b[O");
        assert!(eventually(|| pty.output().contains(&expected)), "{route}");

        pty.send("\x11").wait();
        assert_has(&pty.output(), "\x1b[?1004h");
        assert!(eventually(|| pty.output().contains("\x1b[?1004l")));
    }
}
