//! Deleted logs stay in the reports, marked, and leave nothing but counts behind.

use std::fs;

use counsel::transcript::read::discover::{self, Selection};
use serde_json::json;

use super::support::{DATABASE, conversation, cost, database_text, save, see_and_delete};
use crate::support::log::working_session;
use crate::support::program::{Home, KEY};
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_deleted_log_is_counted_and_marked_unless_paths_are_given() {
    let home = Home::new();
    save(&home, "kept", &conversation("kept", "api", &[2]));
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1, 2]));

    let report = cost(&home, &[]);
    assert_eq!(report["usd"], 0.009);
    assert_eq!(report["complete"], true);
    assert_eq!(report["deleted_logs"], 1);
    assert_eq!(report["groups"][1]["deleted_usd"], 0.003);

    let table = home.run(&["cost"]).out;
    assert_has(&table, "2026-03-01 †");
    assert_has(&table, "† Includes $0.0060 from 1 deleted log");
    assert_has(&home.run(&["cost", "--csv"]).out, ",0.006,true,0.003\n");

    assert_eq!(cost(&home, &["claude"])["usd"], 0.003);
}

#[test]
fn the_audit_of_the_advisor_outlives_the_log() {
    let home = Home::new();
    let path = save(&home, "gone", &working_session());
    let before = cost(&home, &["--advisor"]);
    fs::remove_file(path).unwrap();

    assert_eq!(before["study"]["outcomes"]["advice"], 1);
    assert_eq!(cost(&home, &["--advisor"])["study"], before["study"]);
}

#[test]
fn the_cache_report_says_that_deleted_logs_cannot_be_examined() {
    let home = Home::new();
    save(&home, "kept", &conversation("kept", "api", &[2]));
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));

    let report = cost(&home, &["--cache"]);
    assert_eq!(report["usd"], 0.006);
    assert_eq!(report["cache"]["complete"], false);
}

#[test]
fn a_corrected_price_applies_to_deleted_logs() {
    let home = Home::new();
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));
    assert_eq!(cost(&home, &[])["usd"], 0.003);

    home.configure("[models.sonnet-5.prices]\ninput = \"4\"");
    assert_eq!(cost(&home, &[])["usd"], 0.005);
}

#[test]
fn a_title_lasts_only_as_long_as_its_log_and_no_other_words_are_kept() {
    let home = Home::new();
    let path = save(&home, "log", &conversation("session", "api", &[1, 2]));
    cost(&home, &[]);
    assert_has(&database_text(&home), "session on day 1");
    assert_lacks(&database_text(&home), "private answer");

    fs::remove_file(path).unwrap();
    let listed = home.run(&["list", "--json"]).json();
    assert_eq!(listed[0]["title"], json!(null));
    assert_eq!(listed[0]["deleted"], true);
    assert_lacks(&database_text(&home), "session on day 1");
}

#[test]
fn a_key_in_a_first_prompt_reaches_neither_the_history_nor_the_list() {
    let home = Home::talking_to("http://127.0.0.1:9");
    let prompt = format!("use {KEY} or sk-ant-api03-another1");
    save(
        &home,
        "log",
        &crate::support::log::Log::default().prompt(&prompt),
    );

    let listed = home.run(&["list"]).out;
    assert_has(&listed, "use ");
    for text in [listed, database_text(&home)] {
        assert_lacks(&text, "0123456789");
        assert_lacks(&text, "another1");
    }
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_the_history() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));

    let mode = |name| home.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(DATABASE), 0o600);
    assert_eq!(mode("data/counsel"), 0o700);
}

#[test]
fn with_the_history_off_nothing_is_kept() {
    let home = Home::new();
    home.configure("history = \"off\"");
    save(&home, "kept", &conversation("kept", "api", &[2]));
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));

    assert_eq!(cost(&home, &[])["usd"], 0.003);
    assert!(!home.path(DATABASE).exists());
}

#[test]
fn a_log_that_is_named_is_not_remembered() {
    let home = Home::new();
    home.write("elsewhere.jsonl", conversation("a", "api", &[1]).text());
    cost(&home, &["elsewhere.jsonl"]);

    assert_eq!(cost(&home, &[])["usd"], 0);
}

#[test]
fn a_moved_log_is_not_taken_for_a_deleted_one() {
    let home = Home::new();
    let log = conversation("a", "api", &[1, 2]);
    see_and_delete(&home, "old", &log);
    cost(&home, &[]);
    save(&home, "new", &conversation("a", "api", &[1, 2, 3]));

    let report = cost(&home, &[]);
    assert_eq!(report["usd"], 0.009);
    assert_eq!(report["deleted_logs"], 0);
}

#[test]
fn a_repair_ends_the_doubt_that_the_damage_cast() {
    let home = Home::new();
    let log = conversation("a", "api", &[1, 2]);
    let stump = "{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tokens\n";
    home.write("claude/projects/made-up/a.jsonl", log.text() + stump);
    assert_eq!(cost(&home, &[])["complete"], false);

    save(&home, "a", &log);
    let report = cost(&home, &[]);
    assert_eq!(report["usd"], 0.006);
    assert_eq!(report["complete"], true);
}

#[test]
fn each_profile_of_claude_code_has_its_own_totals() {
    let mut home = Home::new();
    see_and_delete(&home, "gone", &conversation("gone", "api", &[1]));
    let own_environment = home.environment.clone();

    home.write(
        "work/projects/a/a.jsonl",
        conversation("a", "api", &[1, 2]).text(),
    );
    let work = home.path("work");
    home = home.with("CLAUDE_CONFIG_DIR", work.to_str().unwrap());
    assert_eq!(cost(&home, &[])["usd"], 0.006);

    home.environment = own_environment;
    assert_eq!(cost(&home, &[])["usd"], 0.003);

    fs::remove_dir_all(work).unwrap();
    assert_eq!(cost(&home, &[])["usd"], 0.009);
}

#[test]
#[ignore = "needs COUNSEL_RECORDINGS"]
fn deleting_any_one_account_of_a_real_session_leaves_the_total_as_it_was() {
    let recordings = std::env::var_os("COUNSEL_RECORDINGS").unwrap();
    let folder = std::path::Path::new(&recordings).join("current");
    let found = discover::list(std::slice::from_ref(&folder), Selection::Logs).files;

    let home = Home::new();
    let mut copies = Vec::new();
    for file in &found {
        let name = file.path.strip_prefix(&folder).unwrap().display();
        copies.push(home.write(
            &format!("claude/projects/a/{name}"),
            fs::read(&file.path).unwrap(),
        ));
    }
    let total = cost(&home, &[])["usd"].clone();
    let database = fs::read(home.path(DATABASE)).unwrap();

    for (file, copy) in found.iter().zip(copies) {
        fs::remove_file(&copy).unwrap();
        assert_eq!(cost(&home, &[])["usd"], total, "{copy:?}");

        fs::copy(&file.path, copy).unwrap();
        home.write(DATABASE, &database);
    }
}
