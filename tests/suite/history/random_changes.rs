//! Whatever happens to the logs, the history equals a fresh reading of every log that it has seen.

use std::fs;
use std::io::Write;

use proptest::prelude::*;

use super::session::MadeUpSession;
use super::support::{Remembering, padded};
use crate::support::seeded;

/// Holds the longest version of each session that the history has been shown.
const EVER_SEEN: &str = "ever-seen";

#[derive(Clone, Copy, Debug)]
enum Change {
    Start,
    Grow,
    Fork,
    Move,
    Copy,
    Delete,
    /// The same records in other bytes.
    Rewrite,
    /// The end is cut off.
    Shorten,
    /// Another session takes the file's place.
    Replace,
    Report,
}

fn changes() -> impl Strategy<Value = Change> {
    prop_oneof![
        1 => Just(Change::Start),
        5 => Just(Change::Grow),
        1 => Just(Change::Fork),
        2 => Just(Change::Move),
        1 => Just(Change::Copy),
        2 => Just(Change::Delete),
        1 => Just(Change::Rewrite),
        1 => Just(Change::Shorten),
        1 => Just(Change::Replace),
        6 => Just(Change::Report),
    ]
}

/// A file that holds the first lines of a session.
#[derive(Clone)]
struct LogFile {
    name: String,
    session: usize,
    lines: usize,
}

struct World {
    history: Remembering,
    random: fastrand::Rng,
    sessions: Vec<MadeUpSession>,
    /// For each session, the most lines that a report has seen.
    seen: Vec<usize>,
    files: Vec<LogFile>,
}

impl World {
    fn fresh_name(&mut self) -> String {
        let project = self.random.u8(..3);
        format!("claude/projects/{project}/{}.jsonl", self.random.u64(..))
    }

    fn add_session(&mut self, session: MadeUpSession, name: String) {
        let file = LogFile {
            name,
            session: self.sessions.len(),
            lines: session.lines.len(),
        };
        self.sessions.push(session);
        self.seen.push(0);
        self.write(&file);
        self.files.push(file);
    }

    /// One session in three is large enough to be read in pieces.
    fn text_of(&self, file: &LogFile) -> String {
        let text = self.sessions[file.session].lines[..file.lines].concat();
        if file.session.is_multiple_of(3) {
            return padded(&text);
        }
        text
    }

    fn write(&self, file: &LogFile) {
        self.history.home.write(&file.name, self.text_of(file));
    }

    fn rewrite(&mut self, file: &LogFile) {
        let text = self.text_of(file);
        let bytes = if self.random.bool() {
            format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes()
        } else {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
            gzip.write_all(text.trim_start().as_bytes()).unwrap();
            gzip.finish().unwrap()
        };
        self.history.home.write(&file.name, bytes);
    }

    fn apply(&mut self, change: Change) {
        let seed = self.random.u64(..);
        let name = self.fresh_name();
        if self.files.is_empty() {
            return self.add_session(MadeUpSession::new(seed), name);
        }

        let chosen = self.random.usize(..self.files.len());
        let mut file = self.files[chosen].clone();
        let path = self.history.home.path(&file.name);

        match change {
            Change::Start => self.add_session(MadeUpSession::new(seed), name),
            Change::Fork => {
                // The fork's parent is on record by then, as it is when a client forks.
                self.grow(chosen, 0);
                self.report();
                self.add_session(self.sessions[file.session].fork(seed), name);
            }
            Change::Grow => self.grow(chosen, 4),
            Change::Move | Change::Copy => {
                file.name = name;
                self.history
                    .home
                    .write(&file.name, fs::read(&path).unwrap());
                self.files.push(file);
                if matches!(change, Change::Move) {
                    self.delete(chosen);
                }
            }
            Change::Delete => self.delete(chosen),
            Change::Rewrite => self.rewrite(&file),
            Change::Shorten => {
                self.files[chosen].lines = self.random.usize(0..=file.lines);
                self.write(&self.files[chosen]);
            }
            Change::Replace => {
                self.files.remove(chosen);
                self.add_session(MadeUpSession::new(seed), file.name);
            }
            Change::Report => self.report(),
        }
    }

    fn grow(&mut self, chosen: usize, steps: usize) {
        let session = &mut self.sessions[self.files[chosen].session];
        for _ in 0..steps {
            session.go_on();
        }
        self.files[chosen].lines = session.lines.len();
        self.write(&self.files[chosen]);
    }

    fn delete(&mut self, chosen: usize) {
        let file = self.files.remove(chosen);
        fs::remove_file(self.history.home.path(&file.name)).unwrap();
    }

    fn report(&mut self) {
        for file in &self.files {
            self.seen[file.session] = self.seen[file.session].max(file.lines);
        }
        for (number, session) in self.sessions.iter().enumerate() {
            let text = session.lines[..self.seen[number]].concat();
            let name = format!("{EVER_SEEN}/{number:03}.jsonl");
            self.history.home.write(&name, text);
        }
        self.history.assert_equals_reading_of(EVER_SEEN);
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_history_equals_a_fresh_reading_of_every_log_ever_seen(
        seed: u64,
        changes in prop::collection::vec(changes(), 1..30),
    ) {
        let mut world = World {
            history: Remembering::new(),
            random: fastrand::Rng::with_seed(seed),
            sessions: Vec::new(),
            seen: Vec::new(),
            files: Vec::new(),
        };

        for change in changes {
            world.apply(change);
        }
        world.report();
    }
}
