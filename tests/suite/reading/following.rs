//! Reading a file while another program writes it.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use counsel::transcript::{Loader, Transcript, Update};

use crate::support::log::{Log, working_session};
use crate::support::program::Home;
use crate::support::total;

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
