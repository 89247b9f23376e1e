//! Reading tasks from JSON and CSV, refusing a file that is wrong, and `--dry-run`.

use serde_json::json;

use super::bench::{Bench, PAIR, levels};
use crate::support::program::{Home, Ran};
use crate::support::{assert_has, assert_lacks};

fn compare_file(bench: &Bench, name: &str, bytes: impl AsRef<[u8]>) -> Ran {
    bench.home.write(name, bytes);
    bench.home.run(&[
        "compare",
        "--prompts",
        name,
        "--setup",
        "sonnet-5",
        "--json",
    ])
}

#[test]
fn a_csv_is_read_as_spreadsheets_save_it() {
    let bench = Bench::new(&[]);
    let commas = "\u{feff}ID, Prompt ,expect,notes\r\n\r\n1,\"#say a, \"\"b\"\"\nc\",\"\"\"b\"\"\",x\r\n,,,\r\n\
                  2,#say 007,\"{\"\"equals\"\": \"\"7\"\"}\"\r\n3,#say {a},{a}\r\n4,#say 5\" nail";
    let semicolons = commas
        .replace(',', ";")
        .replace("a; ", "a, ")
        .replace("ID", "sep=;\r\nID");
    let tabs = commas.replace(',', "\t").replace("a\t ", "a, ");
    let utf16: Vec<u8> = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for (name, bytes) in [
        ("a.csv", commas.as_bytes()),
        ("b.CSV", semicolons.as_bytes()),
        ("no name", &utf16),
    ] {
        let ran = compare_file(&bench, name, bytes).with_status(0);

        let runs = ran.json();
        let statuses = Vec::from_iter(runs.as_array().unwrap().iter().map(|run| &run["status"]));
        assert_eq!(
            statuses,
            ["passed", "failed", "passed", "answered"],
            "{name}"
        );
        assert_eq!(runs[0]["prompt"], "#say a, \"b\"\nc");
        assert_has(&ran.errors, "ignored: notes");
    }
}

#[test]
fn a_line_of_text_with_a_comma_is_no_table() {
    let ran = compare_file(&Bench::new(&[]), "list", "Prompt, then wait\nand go on");

    assert_eq!(ran.with_status(0).json()[0]["prompt"], "Prompt, then wait");
}

#[test]
fn a_wrong_task_is_named_by_its_line_before_anything_is_spent() {
    let bench = Bench::new(&[]);
    for (task, problem) in [
        (
            r#"{"prompt": "a", "expected": "b"}"#,
            "did you mean `expect`?",
        ),
        (
            r#"{"prompt": "a", "expect": {"regex": "(b"}}"#,
            "the regex is not valid: unclosed group",
        ),
        (
            r#"{"prompt": "a", "expect": {"equal": "b"}}"#,
            "this object is no rule",
        ),
        (r#"{"prompt": "a", "expect": ""}"#, "the text is empty"),
        (r#"{"prompt": "a", "expect": 1.10}"#, "in quotes"),
        (r#"{"prompt": "a", "expect": true}"#, "true is not text"),
        (
            r#"{"prompt": "a", "check": 1}"#,
            "write a command as a string",
        ),
        (r#"{"prompt": "a", "judge": "b"}"#, "--judge MODEL"),
        (r#"{"prompt": "a", "folder": "gone"}"#, "`folder`: gone"),
        (
            r#"{"prompt": "a", "folder": "tasks"}"#,
            "it is not a folder",
        ),
        (r#"{"request": "gone.json#2"}"#, "`request`: gone.json"),
        (r#"{"prompt": " "}"#, "`prompt`: it is empty"),
        (r#"{"prompt": null}"#, "no `prompt` and no `request`"),
        (r#"{"prompt": "a""#, "broken"),
        ("// the hard ones", "looks like a comment"),
    ] {
        let ran = compare_file(
            &bench,
            "tasks",
            format!("fine\n\n{task}\n{{\"prompt\": \"fine\"}}\n"),
        );

        let errors = ran.with_status(2).errors;
        assert_has(&errors, "line 3");
        assert_has(&errors, problem);
    }

    for (table, problem) in [
        (
            "question,answer\na,b",
            "line 1: the first row must name the columns",
        ),
        (
            "prompt,expect\n\"a\nb\",c\n\nd,e,f",
            "line 5: a cell is in no named column",
        ),
        (
            "prompt,expect\na,b\n\"c,d\ne,f",
            "line 3: a quote is not closed",
        ),
        (
            "prompt,expect\n\"Hamlet\" who?,b",
            "line 2: a cell goes on after",
        ),
        ("prompt,expect\n,b", "line 2: the task has no `prompt`"),
        (
            "prompt,expect\na,{\"equals\": b}",
            "line 2: `expect` starts like a rule",
        ),
        ("prompt,expect,Expect\na,b,c", "2 columns named `expect`"),
    ] {
        assert_has(
            &compare_file(&bench, "tasks.csv", table)
                .with_status(2)
                .errors,
            problem,
        );
    }
    assert_eq!(bench.requests(), 0);
}

#[test]
fn every_wrong_task_is_named_at_once_even_inside_an_array() {
    let file = "[\n {\"prompt\": 1},\n \"fine\",\n {\"prompt\": \"a\",\n  \"juge\": \"b\"}\n]";

    let errors = compare_file(&Bench::new(&[]), "tasks", file)
        .with_status(2)
        .errors;

    assert_has(&errors, "line 2: `prompt`");
    assert_has(&errors, "line 4: there is no field `juge`");
}

#[test]
fn a_dry_run_needs_no_key_and_writes_nothing() {
    let home = Home::new();
    home.write("tasks.jsonl", "one\ntwo\n");
    let flags =
        format!("--dry-run --repeat 3 --budget 0.01 --setup sonnet-5@low,high --setup {PAIR}");

    let ran = home.run(&Bench::arguments(&flags)).with_status(0);

    assert_has(&ran.out, "18 runs to make, for an estimated ~$0.");
    assert_has(&ran.out, "The budget of $0.01 is likely to run out first.");
    assert!(!home.path("out").exists());
}

#[test]
fn a_dry_run_counts_what_is_missing_and_prices_it_by_the_runs_that_are_done() {
    let bench = Bench::new(&levels("11"));
    bench.compare(&format!("--setup {PAIR}")).with_status(0);

    let estimate = bench
        .compare(&format!("--setup {PAIR} --repeat 3 --dry-run --json"))
        .json();

    assert_eq!([&estimate["runs"], &estimate["runs_done"]], [4, 2]);
    assert_eq!(estimate["estimated_usd"], json!(0.084));
    assert_eq!(bench.requests(), 2);

    let unpriced = bench.compare("--setup local --dry-run").with_status(0).out;
    assert_has(&unpriced, "a cost that is unknown");
    assert_lacks(&unpriced, "$0");
}

#[test]
fn what_only_looks_like_tasks_is_not_paid_for() {
    for (tasks, remedy) in [
        ("- prompt: hi\n  expect: a", "line 1 looks like YAML"),
        ("{\"prompt\":\"x\"}\n\"prompt\":\"y\"}", "line 2 looks like"),
        (
            r#"{"prompt":"x","expect":{"regex":"\bDONE"}}"#,
            r"write \\b",
        ),
    ] {
        let ran = compare_file(&Bench::new(&[]), "tasks", tasks);
        assert_has(&ran.with_status(2).errors, remedy);
    }
}
