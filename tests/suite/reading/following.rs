//! Reading a file while another program writes it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use counsel::transcript::{Loader, Transcript, Update};

use super::har_files::{entry, har};
use crate::support::log::{Log, many_turns, text, working_session};
use crate::support::program::Home;
use crate::support::{lines, total};

struct Follower {
    transcript: Transcript,
    updates: Receiver<Option<Update>>,
}

impl Follower {
    fn of(path: &Path) -> Self {
        let loader = Loader::open_whole(path).unwrap();
        let transcript = Transcript::over(loader.store.clone());

        let (sender, updates) = mpsc::channel();
        std::thread::spawn(move || loader.follow(|update| sender.send(update).is_ok()));
        Self {
            transcript,
            updates,
        }
    }

    fn catch_up_to(&mut self, expected: &str) {
        for update in self.updates.iter().take(400).flatten() {
            match update {
                Update::Events { events, .. } => self.transcript.apply(&events),
                Update::Restarted(store) => self.transcript = Transcript::over(store),
                Update::CaughtUp(_) if total(&self.transcript) == expected => return,
                _ => {}
            }
        }
        panic!("the total is {}, not {expected}", total(&self.transcript));
    }
}

#[test]
fn a_file_is_followed_as_it_grows_and_when_it_is_replaced() {
    let log = working_session().text();
    let (start, rest) = log.split_at(log.len() - 50);
    let home = Home::new();
    let path = home.write("log", start);

    let mut follower = Follower::of(&path);
    follower.catch_up_to("≥0.024");

    let mut file = File::options().append(true).open(&path).unwrap();
    file.write_all(rest.as_bytes()).unwrap();
    follower.catch_up_to("0.027");

    home.write("log", Log::default().turn("other", "ok").text());
    follower.catch_up_to("0.003");
}

#[test]
fn a_har_file_is_read_again_when_its_recorder_writes_it_anew() {
    let home = Home::new();
    let path = home.write("capture.har", format!("{}\n", har([entry(1)])));
    let mut follower = Follower::of(&path);
    follower.catch_up_to("0.003");

    let longer = format!("{:#}\n", har([1, 2, 3].map(entry)));
    home.write("capture.har", &longer[..longer.len() - 200]);
    follower.catch_up_to("≥0.006");

    home.write("capture.har", longer);
    follower.catch_up_to("0.009");
}

#[test]
fn a_long_log_that_grows_still_knows_its_earlier_lines() {
    let log = many_turns(10_500).block("msg_q10499", text("The same response goes on."));
    let start = log.text();
    let (start, rest) = start.split_at(start.len() - 50);
    let home = Home::new();
    let path = home.write("log", start);

    let mut follower = Follower::of(&path);
    follower.catch_up_to("≥31.5");

    let repeated_lines = many_turns(2).text();
    let branch = log.prompt("again").with("/parentUuid", "u1");
    let branch = lines(&branch.block("msg_new", text("ok")).records[21_001..]);
    let mut file = File::options().append(true).open(&path).unwrap();
    write!(file, "{rest}{repeated_lines}{branch}").unwrap();
    follower.catch_up_to("31.503");

    let conversation = &follower.transcript.conversation;
    assert_eq!(conversation.exchanges().len(), 10_501);
    assert_eq!(conversation.branch_entries(conversation.head()).count(), 4);
}
