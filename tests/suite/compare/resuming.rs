//! The same command again: what is run, what is kept, and what the budget remembers.

use std::io::{Read, Write};

use serde_json::json;

use super::bench::{self, Bench, levels, prompt_of};
use crate::support::assert_has;
use crate::support::program::eventually;
use crate::support::server::{Server, rejection};

#[test]
fn only_runs_that_are_missing_or_whose_task_or_setup_changed_are_made() {
    let mut tasks = levels("159");
    let bench = Bench::new(&tasks);
    let newly_made = |flags: &str| {
        let before = bench.requests();
        bench.compare(flags).with_status(0);
        bench.requests() - before
    };

    assert_eq!(newly_made("--setup sonnet-5"), 3);
    let first = bench.report();
    assert_eq!(newly_made("--setup sonnet-5 --budget 5 --jobs 9"), 0);
    assert_eq!(bench.report(), first);

    assert_eq!(newly_made("--setup opus-4-8 --setup claude-sonnet-5"), 3);
    assert_eq!(newly_made("--setup sonnet-5 --repeat 2"), 3);
    assert_eq!(newly_made("--setup sonnet-5 --system Briefly"), 3);

    tasks.reverse();
    tasks[0]["expect"] = "STUCK".into();
    tasks[1]["id"] = "renamed".into();
    tasks.push(tasks[2].clone());
    bench.set_tasks(&tasks);
    assert_eq!(newly_made("--setup sonnet-5"), 2);
    assert_eq!(
        bench.column("runs", "status"),
        "passed failed passed passed"
    );
    assert_eq!(bench.column("setups", "usd"), "0.012");

    // All that was ever spent in the folder is what its journals add up to.
    let cost = bench
        .home
        .run(&["cost", "out", "--json"])
        .with_status(0)
        .out;
    assert_eq!(bench.report()["usd"], 0.0555);
    assert_has(&cost, "0.0555");
}

#[test]
fn what_was_spent_is_in_the_users_total_once_whatever_becomes_of_the_folder() {
    let bench = Bench::new(&levels("159"));
    bench.compare("--setup sonnet-5").with_status(0);
    let spent = bench.report()["usd"].clone();
    let assert_counts = |paths: &[&str]| {
        let ran = bench.home.run(&[&["cost", "--json"], paths].concat());
        let total = ran.with_status(0).json();
        assert_eq!(total["usd"], spent);
        assert_eq!(total["complete"], true);
    };

    assert_counts(&["out", "data"]);
    std::fs::remove_dir_all(bench.home.path("out")).unwrap();
    assert_counts(&[]);
}

#[test]
fn a_run_that_had_an_error_is_made_again() {
    let server = Server::new(|request, socket| match request.number {
        0 => socket.write_all(rejection(403, "Not now").as_bytes()),
        _ => bench::answer(request, socket),
    });
    let bench = Bench::against(server, &levels("11"));

    bench.compare("--setup sonnet-5 --jobs 1").with_status(1);
    bench.compare("--setup sonnet-5").with_status(0);

    assert_eq!(bench.requests(), 3);
    assert_eq!(bench.column("runs", "status"), "passed passed");
}

#[test]
fn a_budget_holds_across_commands_and_leaves_the_setups_level() {
    let bench = Bench::new(&levels("111111"));
    let compare = |budget| {
        bench.compare(&format!(
            "--setup sonnet-5@low,medium,high --repeat 2 --jobs 8 --budget {budget}"
        ))
    };

    // Each run is $0.003.
    compare("0.02").with_status(1);
    assert_eq!(bench.column("setups", "runs"), "2 2 3");
    assert_eq!(bench.column("setups", "unfinished"), "10 10 9");
    assert_eq!(bench.column("setups", "pass_rate"), "1.0 1.0 1.0");

    assert_has(
        &compare("0.02").with_status(1).errors,
        "29 runs not started",
    );
    assert_eq!(bench.requests(), 7);

    // Every task has had its first run before any has its second.
    compare("0.054").with_status(1);
    assert_eq!(bench.column("setups", "tasks"), "6 6 6");
    assert_eq!(bench.requests(), 18);
}

/// Starts a comparison whose third request is never answered, and waits until that is sent.
fn hanging() -> (Bench, std::process::Child) {
    let server = Server::new(|request, socket| match request.number {
        2 => socket.read(&mut [0]).map(drop),
        _ => bench::answer(request, socket),
    });
    let bench = Bench::against(server, &levels("111111"));
    let child = bench
        .home
        .command(&Bench::arguments("--setup sonnet-5 --jobs 1"))
        .spawn()
        .unwrap();

    assert!(eventually(|| bench.requests() == 3));
    (bench, child)
}

#[test]
fn after_a_kill_the_request_that_was_cut_off_still_counts_against_the_budget() {
    let (bench, mut child) = hanging();
    assert_has(
        &bench.compare("--setup sonnet-5").with_status(2).errors,
        "another counsel has it open",
    );
    child.kill().unwrap();
    child.wait().unwrap();
    assert_has(
        &bench.home.run(&["out"]).with_status(0).out,
        "4 unfinished runs",
    );

    // Two runs and the lost request come to $0.009, so there is room for one more.
    for _ in 0..2 {
        bench
            .compare("--setup sonnet-5 --budget 0.012")
            .with_status(1);
        assert_eq!(bench.requests(), 4);
    }

    bench.compare("--setup sonnet-5").with_status(0);
    assert_eq!(bench.requests(), 7);
    assert_has(&prompt_of(&bench.server.bodies()[3]), "task 3");
    assert_eq!(bench.column("setups", "complete"), "true");
    assert_eq!(bench.report()["complete"], false);
}

#[cfg(unix)]
#[test]
fn an_interruption_still_writes_the_report() {
    let (bench, mut child) = hanging();

    counsel::platform::terminate(child.id());

    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(
        bench.column("runs", "status"),
        "passed passed stopped stopped stopped stopped"
    );
}

#[test]
fn a_torn_log_loses_its_last_run_but_not_what_that_cost() {
    let bench = Bench::new(&levels("11"));
    bench.compare("--setup sonnet-5").with_status(0);
    let log = bench.home.read("out/runs.ndjson");
    bench.home.write("out/runs.ndjson", &log[..log.len() - 30]);

    for _ in 0..2 {
        bench.compare("--setup sonnet-5").with_status(0);

        assert_eq!(bench.requests(), 3);
        assert_eq!(bench.report()["usd"], 0.009);
        assert_eq!(bench.report()["complete"], true);
    }
}

#[test]
fn the_runs_of_released_versions_are_shown_and_never_made_again() {
    let bench = Bench::new(&levels("19"));
    bench.home.write(
        "out/design.json",
        include_str!("../../fixtures/comparison-1/design.json"),
    );
    bench.home.write(
        "out/runs.ndjson",
        include_str!("../../fixtures/comparison-1/runs.ndjson"),
    );

    let shown = bench.home.run(&["out"]).with_status(0).out;
    assert_eq!(shown.matches(" 1/2 ").count(), 2, "{shown}");

    let setups = format!("--setup sonnet-5 --setup {}", bench::PAIR);
    bench.compare(&setups).with_status(0);
    assert_eq!(bench.requests(), 0);
    assert_eq!(bench.column("setups", "passed"), "1 1");
    assert_eq!(bench.report()["usd"], 0.012);
}

#[test]
fn a_whole_run_that_cannot_be_read_is_not_paid_for_again() {
    let bench = Bench::new(&levels("11"));
    bench.compare("--setup sonnet-5").with_status(0);
    let log = bench.home.read("out/runs.ndjson");
    let of_a_later_version = log.replacen("passed", "excelled", 1);
    bench.home.write("out/runs.ndjson", &of_a_later_version);

    let refusal = bench.compare("--setup sonnet-5").with_status(2).errors;

    assert_has(&refusal, "line 1 of its runs.ndjson cannot be read");
    assert_eq!(bench.requests(), 2);
    assert_eq!(bench.home.read("out/runs.ndjson"), of_a_later_version);
}

#[test]
fn a_folder_with_someone_elses_report_is_left_alone() {
    let bench = Bench::new(&[json!({ "prompt": "a" })]);
    bench.home.write("out/report.html", "mine");

    assert_has(
        &bench.compare("").with_status(2).errors,
        "no part of a comparison",
    );

    assert_eq!(bench.home.read("out/report.html"), "mine");
    assert_eq!(bench.requests(), 0);
}
