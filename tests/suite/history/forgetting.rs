//! `counsel forget`.

use super::support::{conversation, cost, database_text, save, see_and_delete};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks};

/// Five deleted turns of $0.003.
fn home() -> Home {
    let home = Home::new();
    see_and_delete(&home, "a", &conversation("a", "secret-client", &[1]));
    see_and_delete(&home, "b", &conversation("b", "api", &[2, 3, 4]));
    see_and_delete(&home, "c", &conversation("c", "api", &[5]));
    home
}

#[test]
fn a_project_is_forgotten_without_a_trace() {
    let home = home();
    let ran = home.run(&["forget", "--project", "secret-client"]);

    assert_eq!(ran.with_status(0).out, "Forgot 1 deleted conversation.\n");
    assert_eq!(cost(&home, &[])["usd"], 0.012);
    assert_lacks(&database_text(&home), "secret-client");
}

#[test]
fn a_part_of_a_name_forgets_nothing() {
    let home = home();
    assert_has(&home.run(&["forget", "--project", "client"]).out, "Nothing");
    assert_eq!(cost(&home, &[])["usd"], 0.015);
}

#[test]
fn a_period_is_forgotten_and_the_days_around_it_stay() {
    let home = home();
    home.run(&["forget", "--until", "2026-03-03"])
        .with_status(0);

    let report = cost(&home, &[]);
    assert_eq!(report["usd"], 0.006);
    assert_eq!(report["groups"][0]["day"], "2026-03-04");
    assert_eq!(
        cost(&home, &["--by", "response"])["groups"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn everything_is_forgotten_only_when_asked_and_no_log_is_touched() {
    let home = home();
    let kept = save(&home, "kept", &conversation("kept", "api", &[6]));

    assert_has(&home.run(&["forget"]).with_status(2).errors, "--all");
    assert_has(
        &home.run(&["forget", "--all", "--dry-run"]).out,
        "Would forget 3",
    );
    assert_eq!(cost(&home, &[])["usd"], 0.018);

    assert_has(
        &home.run(&["forget", "--all"]).out,
        "1 conversation still on disk",
    );
    assert_lacks(&database_text(&home), "made-up");
    assert_eq!(cost(&home, &[])["usd"], 0.003);
    assert!(kept.exists());
}

#[test]
fn it_says_when_a_conversation_that_exists_loses_a_part() {
    let home = Home::new();
    save(&home, "a", &conversation("a", "api", &[1, 2]));
    cost(&home, &[]);
    save(&home, "a", &conversation("a", "api", &[1]));
    assert_eq!(cost(&home, &[])["usd"], 0.006);

    let ran = home.run(&["forget", "--all"]);
    assert_has(&ran.out, "Forgot 1 deleted or rewritten log");
    assert_eq!(cost(&home, &[])["usd"], 0.003);
}
