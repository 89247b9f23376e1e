//! A server runs only while it is on, and nothing that it started outlives counsel.

use rustix::process::Signal;

use super::Rig;
use crate::support::mcp::{self, logged};
use crate::support::program::{eventually, has_ended};
use crate::support::pty::Pty;

fn have_all_ended(rig: &Rig) -> bool {
    let processes = logged(&rig.home, "process");
    assert!(processes.len() > 1, "{processes:?}");
    processes.iter().all(|process| has_ended(process))
}

/// A chat whose server has started children, and no longer reads its input.
fn with_hung_server() -> (Rig, Pty) {
    let rig = Rig::with_config(&(mcp::config("fake", "") + "allow = ['spawn', 'hang']"));
    let mut chat = rig.chat();
    chat.send("#use fake__spawn {} #use fake__hang {}")
        .expect("hang {}")
        .send("\r");
    assert!(eventually(|| logged(&rig.home, "tools/call").len() == 2));
    (rig, chat)
}

#[test]
fn all_are_gone_when_ask_returns() {
    let rig = Rig::new();
    rig.ask("#use fake__spawn {}");

    assert!(have_all_ended(&rig));
}

#[test]
fn all_are_gone_when_a_signal_has_ended_counsel() {
    for signal in [Signal::TERM, Signal::HUP] {
        let (rig, mut chat) = with_hung_server();
        chat.signal(signal).wait();

        assert!(have_all_ended(&rig));
    }
}

#[test]
fn all_go_after_counsel_is_killed() {
    let (rig, mut chat) = with_hung_server();
    chat.signal(Signal::KILL).wait();

    assert!(eventually(|| have_all_ended(&rig)));
}

#[test]
fn all_go_when_the_server_is_turned_off() {
    let (rig, mut chat) = with_hung_server();
    chat.send("\x1b").expect("cancelled");
    chat.send("/tool off").expect("/tool off").send("\r");

    assert!(eventually(|| have_all_ended(&rig)));
}

#[test]
fn a_server_that_is_off_is_never_started() {
    let rig = Rig::new();
    rig.home
        .run(&["ask", "--tool", "off", "hello"])
        .with_status(0);

    assert_eq!(logged(&rig.home, "process"), [""; 0]);
}
