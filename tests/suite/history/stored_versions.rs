//! A history that any release has written opens whole in this one.
//!
//! Each fixture was written by the release of its version, from made-up logs of every kind that the
//! history stores, which were then deleted. Never write one again: add a migration, and another.

use std::fs;

use counsel::model::{Digest, Owner};

use super::support::{DATABASE, conversation, cost, save, see_and_delete};
use crate::support::assert_has;
use crate::support::program::Home;

const VERSION_1: &[u8] = include_bytes!("../../fixtures/history-1.sqlite");

fn home_with(database: &[u8]) -> Home {
    let home = Home::new();
    home.write(DATABASE, database);
    home
}

#[test]
fn version_1_opens_whole() {
    let home = home_with(VERSION_1);
    let ran = home
        .run(&["cost", "--by", "response", "--csv"])
        .with_status(0);

    assert_eq!(ran.errors, "");
    insta::assert_snapshot!(ran.out);
    assert_has(&home.run(&["cost", "--advisor"]).out, "overloaded");
}

#[test]
fn a_copy_of_a_log_that_version_1_has_seen_counts_once() {
    let home = home_with(VERSION_1);
    let before = cost(&home, &[])["usd"].clone();

    save(&home, "copy", &conversation("plain", "api", &[1, 2]));
    assert_eq!(cost(&home, &[])["usd"], before);
}

#[test]
fn the_digests_that_are_stored_never_change() {
    let digests = [
        Digest::of("msg_1"),
        Digest::of(Some("msg_1")),
        Digest::of((Digest(1), 2_u32, Owner::default())),
    ];
    insta::assert_debug_snapshot!(digests);
}

#[test]
fn a_log_that_another_build_has_read_is_read_again_and_counts_once() {
    let home = Home::new();
    save(&home, "log", &conversation("log", "api", &[1]));
    cost(&home, &[]);

    // A row holds the build's digest after the file's. Another build's title shows what is read again.
    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    let mut facts: Vec<u8> = database
        .query_row("SELECT facts FROM logs", [], |row| row.get(0))
        .unwrap();
    let reader = Digest::of(env!("COUNSEL_READER")).0.to_le_bytes();
    let position = memchr::memmem::find(&facts, &reader).unwrap();
    facts[position] ^= 1;
    facts.truncate(facts.len() - 8);
    facts.extend(xxhash_rust::xxh3::xxh3_64(&facts).to_le_bytes());
    database
        .execute("UPDATE logs SET facts = ?, title = 'misread'", [facts])
        .unwrap();

    let ran = home.run(&["list", "--json"]);
    assert_eq!(ran.errors, "");
    assert_eq!(ran.json()[0]["title"], "log on day 1");
    assert_eq!(ran.json()[0]["usd"], 0.003);
}

#[test]
fn a_history_from_a_newer_counsel_is_left_alone() {
    let home = Home::new();
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));
    save(&home, "kept", &conversation("kept", "api", &[2]));

    let database = rusqlite::Connection::open(home.path(DATABASE)).unwrap();
    database.pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(home.path(DATABASE)).unwrap();

    let ran = home.run(&["cost", "--json"]).with_status(0);
    assert_has(&ran.errors, "from a newer counsel");
    assert_eq!(ran.json()["usd"], 0.003);
    assert_eq!(ran.json()["complete"], false);
    assert_eq!(fs::read(home.path(DATABASE)).unwrap(), before);
}
