//! A log is read once, and then only as far as it has grown.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use counsel::session::Detail;
use counsel::transcript::read::discover::{self, Selection};
use proptest::prelude::*;

use super::session::MadeUpSession;
use super::support::{Remembering, append, conversation, padded};
use crate::support::seeded;

const LOG: &str = "claude/projects/made-up/log.jsonl";

#[test]
fn an_unchanged_log_is_not_read_and_a_grown_one_only_from_its_last_response() {
    let history = Remembering::new();
    let text = padded(&conversation("a", "api", &[1, 2, 3, 4]).text());
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let path = history.home.write(LOG, lines[..4].concat());

    assert_eq!(history.bytes_read(), lines[..4].concat().len() as u64);
    assert_eq!(history.bytes_read(), 0);

    for end in [6, 8] {
        append(&path, lines[end - 2..end].concat());
        assert_eq!(
            history.bytes_read(),
            lines[end - 3..end].concat().len() as u64
        );
        history.assert_equals_reading_in_detail();
    }
}

#[cfg(unix)]
#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_noticed() {
    let history = Remembering::new();
    let text = conversation("a", "api", &[1, 2]).text();
    let path = history.home.write(LOG, &text);
    let modified = path.metadata().unwrap().modified().unwrap();
    history.survey(Detail::Subtotals);

    // Some file systems keep times to the second.
    std::thread::sleep(Duration::from_millis(1100));
    history.home.write(LOG, text.replace(":1000,", ":1500,"));
    set_time(&path, modified);
    history.assert_equals_reading_in_detail();
}

#[test]
fn a_log_that_was_read_in_pieces_is_checked_whole_once_it_is_quiet() {
    let history = Remembering::new();
    let text = conversation("a", "api", &[1, 2, 3]).text();
    let lines: Vec<_> = text.split_inclusive('\n').collect();

    // The first response lies between two samples.
    let blanks = " ".repeat(600_000);
    let start = |first: &str| {
        format!(
            "{}{blanks}{first}{blanks}{}{}",
            lines[0], lines[2], lines[3]
        )
    };
    let path = history.home.write(LOG, start(lines[1]));
    history.survey(Detail::Subtotals);

    let edited = lines[1].replace(":1000,", ":9000,");
    history
        .home
        .write(LOG, start(&edited) + lines[4] + lines[5]);
    assert!(history.bytes_read() < 10_000);

    set_time(&path, SystemTime::now() - Duration::from_secs(7200));
    history.assert_equals_reading_in_detail();
    assert_eq!(history.bytes_read(), 0);
}

fn set_time(path: &Path, time: SystemTime) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(time).unwrap();
}

/// Writes a log in pieces that end anywhere, and returns how many of them were read alone.
fn grow_in_pieces(log: &[u8], name: &str, pieces: usize, seed: u64) -> usize {
    let history = Remembering::new();
    let mut random = fastrand::Rng::with_seed(seed);
    let path = history
        .home
        .write(&format!("claude/projects/made-up/{name}"), padded(""));

    let mut ends: Vec<_> = (1..pieces).map(|_| random.usize(..log.len())).collect();
    for end in &mut ends {
        if random.bool() {
            *end += memchr::memchr(b'\n', &log[*end..]).map_or(0, |length| length + 1);
        }
    }
    ends.push(log.len());
    ends.sort_unstable();

    let mut start = 0;
    let mut read_alone = 0;
    for end in ends {
        append(&path, &log[start..end]);
        start = end;

        read_alone += usize::from((1..1 << 20).contains(&history.bytes_read()));
        history.assert_equals_reading_in_detail();
    }
    read_alone
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_log_read_in_pieces_comes_to_the_same_as_one_read_whole(seed: u64, misbehaves: bool) {
        let mut session = MadeUpSession::new(seed);
        for step in 0..30 {
            session.go_on();
            if misbehaves && step % 6 == 5 {
                session.misbehave();
            }
        }

        let read_alone = grow_in_pieces(session.text().as_bytes(), "log.jsonl", 12, seed);
        prop_assert!(misbehaves || read_alone > 0);
    }
}

#[test]
#[ignore = "needs COUNSEL_RECORDINGS"]
fn real_logs_read_in_pieces_come_to_the_same() {
    let recordings = std::env::var_os("COUNSEL_RECORDINGS").unwrap();
    let folders = ["current", "claude-code"].map(|name| Path::new(&recordings).join(name));
    let mut read_alone = 0;

    for (seed, found) in (0..).zip(discover::list(&folders, Selection::Logs).files) {
        let name = found.path.file_name().unwrap().to_str().unwrap();
        let is_log = name.ends_with(".jsonl")
            && !name.contains("stream")
            && name != "tap-model-switch.jsonl";
        if is_log {
            read_alone += grow_in_pieces(&fs::read(&found.path).unwrap(), name, 4, seed);
        }
    }
    assert!(read_alone > 10, "{read_alone}");
}
