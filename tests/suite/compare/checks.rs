//! A task's `check`, and the copy of its `folder` that tools and the check work in.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::bench::Bench;
use crate::support::program::KEY;
use crate::support::{assert_has, assert_lacks};

#[test]
fn a_check_needs_consent_before_anything_is_sent_or_run() {
    let bench = Bench::new(&[
        json!({ "prompt": "a" }),
        json!({ "prompt": "b", "check": "touch ran" }),
    ]);

    assert_has(
        &bench.compare("--setup sonnet-5").with_status(2).errors,
        "line 2: `check` runs a command",
    );
    bench
        .compare("--setup sonnet-5 --dry-run --yes")
        .with_status(0);

    assert_eq!(bench.requests(), 0);
    assert!(!bench.home.path("ran").exists());
}

#[test]
fn a_check_reads_the_answer_under_the_rules_for_tools() {
    let checks = [
        json!(r#"read line && [ "$line" = '$(touch injected) 42' ]"#),
        json!(["grep", "-qF", "$(touch injected)"]),
        json!("echo two tests failed; exit 3"),
        json!("sleep 600"),
        json!("env | grep -i -e anthropic -e sk-made-up"),
    ];
    let bench = Bench::new(
        &checks.map(|check| json!({ "prompt": "#say $(touch injected) 42", "check": check })),
    );
    bench.home.configure("tool-timeout = 3");

    bench.compare("--setup sonnet-5 --yes").with_status(0);

    assert_eq!(
        bench.column("runs", "status"),
        "passed passed failed failed failed"
    );
    let reasons = bench.column("runs", "reason");
    assert_has(&reasons, "(exit status 3): two tests failed");
    assert_has(&reasons, "timed out");
    assert_lacks(&reasons, KEY);
    assert!(!bench.home.path("injected").exists());
}

#[test]
fn a_check_that_could_pass_nothing_is_refused() {
    for (check, problem) in [
        ("no-such-program -q", "no program `no-such-program`"),
        ("grep 'open", "unexpected EOF"),
    ] {
        let bench = Bench::new(&[json!({ "prompt": "a", "check": check })]);

        assert_has(&bench.compare("--yes").with_status(2).errors, problem);
        assert_eq!(bench.requests(), 0);
    }
}

#[test]
fn each_run_works_in_a_fresh_copy_and_no_link_leads_back_to_the_original() {
    let mut bench = Bench::new(&[json!({
        "prompt": "#run echo more >> notes; echo linked >> absolute",
        "folder": "project",
        "check": r#"[ "$(cat notes | tr '\n' ' ')" = "first more linked " ] && [ -L relative ]"#,
    })]);
    let notes = bench.home.write("project/notes", "first\n");
    symlink(&notes, bench.home.path("project/absolute")).unwrap();
    symlink("notes", bench.home.path("project/relative")).unwrap();
    let temporary = tempfile::tempdir().unwrap();
    bench
        .home
        .environment
        .push(("TMPDIR", temporary.path().into()));

    bench
        .compare("--setup sonnet-5 --tool bash --yes --repeat 3")
        .with_status(0);

    assert_eq!(bench.column("runs", "status"), "passed passed passed");
    assert_eq!(bench.home.read(&notes), "first\n");
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_copy_has_neither_the_tasks_nor_the_results_and_only_a_change_to_it_is_run_again() {
    let bench = Bench::new(&[]);
    let task = json!({ "prompt": "a", "folder": ".", "check": "test -e code -a ! -e tasks.jsonl -a ! -e out" });
    bench.home.write("project/tasks.jsonl", task.to_string());
    bench.home.write("project/code", "one");
    let arguments =
        "compare --prompts project/tasks.jsonl --out project/out --setup sonnet-5 --yes --json";
    let compare = || {
        bench
            .home
            .run(&Vec::from_iter(arguments.split(' ')))
            .with_status(0)
            .json()
    };

    assert_eq!(compare()[0]["passed"], true);
    compare();
    assert_eq!(bench.requests(), 1);

    bench.home.write("project/code", "two");
    assert_eq!(compare()[0]["passed"], true);
    assert_eq!(bench.requests(), 2);
}
