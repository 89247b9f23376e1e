//! The history survives other counsels, kills, full disks and damage, and the report still comes.

use std::fs;
use std::process::Child;
use std::time::Duration;

use serde_json::Value;

use super::session::MadeUpSession;
use super::support::{DATABASE, conversation, cost, save, see_and_delete};
use crate::support::assert_has;
use crate::support::program::Home;

const SET_ASIDE: &str = "data/counsel/history.damaged-1.sqlite";

/// A deleted log and one that exists, of $0.003 each.
fn home_with_a_past() -> Home {
    let home = Home::new();
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));
    cost(&home, &[]);
    save(&home, "kept", &conversation("kept", "api", &[2]));
    home
}

/// Writes each into the default folder, and into `all`.
fn add_sessions(home: &Home, seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let mut session = MadeUpSession::new(seed);
        for _ in 0..10 {
            session.go_on();
        }
        home.write(
            &format!("claude/projects/many/{seed}.jsonl"),
            session.text(),
        );
        home.write(&format!("all/{seed}.jsonl"), session.text());
    }
}

fn report_of(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn many_counsels_at_once_all_give_the_total() {
    let home = Home::new();
    add_sessions(&home, 0..20);
    let expected = cost(&home, &["all"])["usd"].clone();

    let start = |_| home.command(&["cost", "--json"]).spawn().unwrap();
    let children: Vec<_> = (0..6).map(start).collect();
    for child in children {
        assert_eq!(report_of(child)["usd"], expected);
    }

    cost(&home, &[]);
    fs::remove_dir_all(home.path("claude")).unwrap();
    assert_eq!(cost(&home, &[])["usd"], expected);
}

#[test]
fn a_kill_in_the_middle_of_a_write_loses_nothing() {
    let home = Home::new();
    add_sessions(&home, 0..3);
    cost(&home, &[]);
    fs::remove_dir_all(home.path("claude")).unwrap();
    add_sessions(&home, 3..60);

    // SQLite's journal exists only while it writes.
    let journal = home.path(&format!("{DATABASE}-journal"));
    for wait in [0, 2, 10] {
        let mut child = home.command(&["cost"]).spawn().unwrap();
        while !journal.exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_millis(wait));
        child.kill().unwrap();
        child.wait().unwrap();
    }

    let ran = home.run(&["cost", "--json"]).with_status(0);
    assert_eq!(ran.errors, "");
    assert_eq!(ran.json()["usd"], cost(&home, &["all"])["usd"]);
}

#[cfg(unix)]
#[test]
fn on_a_full_disk_the_report_is_whole_and_the_history_is_unharmed() {
    let home = home_with_a_past();
    let before = fs::read(home.path(DATABASE)).unwrap();

    let output = std::process::Command::new("sh")
        .args(["-c", "ulimit -f 0; exec \"$0\" cost --json"])
        .arg(env!("CARGO_BIN_EXE_counsel"))
        .env_clear()
        .envs(home.environment.clone())
        .output()
        .unwrap();

    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(output.status.success());
    assert_eq!(report["usd"], 0.006);
    assert_eq!(report["complete"], true);
    assert_has(&String::from_utf8_lossy(&output.stderr), "was not updated");
    assert_eq!(fs::read(home.path(DATABASE)).unwrap(), before);
}

#[test]
fn with_nowhere_to_put_a_history_the_report_is_whole() {
    let home = Home::new();
    home.write("data", "a file, where the folder should be");
    save(&home, "kept", &conversation("kept", "api", &[2]));

    let ran = home.run(&["cost", "--json"]).with_status(0);
    assert_eq!(ran.json()["usd"], 0.003);
    assert_eq!(ran.json()["complete"], true);
    assert_has(&ran.errors, "was not updated");
}

#[test]
fn a_ruined_history_is_set_aside_and_the_total_is_a_lower_bound_until_that_is_accepted() {
    let home = home_with_a_past();
    let ruin = "no database".repeat(1000);
    home.write(DATABASE, &ruin);

    let ran = home.run(&["cost", "--json"]).with_status(0);
    assert_has(&ran.errors, "history.damaged-1.sqlite");
    assert_eq!(ran.json()["usd"], 0.003);
    assert_eq!(cost(&home, &[])["complete"], false);

    home.run(&["forget", SET_ASIDE]).with_status(0);
    assert_eq!(cost(&home, &[])["complete"], true);
    assert_eq!(home.read(SET_ASIDE), ruin);
}

#[test]
fn no_damaged_byte_gives_a_wrong_total_that_is_called_exact() {
    let home = home_with_a_past();
    cost(&home, &[]);
    let sound = fs::read(home.path(DATABASE)).unwrap();

    let used: Vec<_> = (0..sound.len()).filter(|&at| sound[at] != 0).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut salvaged = 0;

    for _ in 0..40 {
        let position = used[random.usize(..used.len())];
        let mut damaged = sound.clone();
        damaged[position] ^= 0x55;
        home.write(DATABASE, damaged);

        let ran = home.run(&["cost", "--json"]).with_status(0);
        if ran.json()["complete"] == true {
            assert_eq!(ran.json()["usd"], 0.006, "byte {position}");
            salvaged += usize::from(ran.errors.contains("was damaged"));
        }
    }
    assert!(salvaged > 0);
}

#[test]
fn a_history_that_was_emptied_is_not_taken_for_a_new_one() {
    let home = home_with_a_past();
    home.write(DATABASE, "");

    let ran = home.run(&["cost", "--json"]).with_status(0);
    assert_has(&ran.errors, "was damaged");
    assert_eq!(ran.json()["complete"], false);
}
