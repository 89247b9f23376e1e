//! `compare`: its figures, and the file of prompts.

use serde_json::Value;

use crate::support::assert_has;
use crate::support::program::{Home, Ran};
use crate::support::server::Server;

fn compare_prompts(server: &Server, prompts: &str) -> Ran {
    let arguments = ["compare", "--json", "--prompts", "-", "--setup", "sonnet-5"];
    Home::talking_to(&server.url).pipe(prompts.as_bytes(), &arguments)
}

fn summary(run: &Value) -> String {
    let setup = run["setup"].as_str().unwrap();
    format!(
        "{setup} {} {} {}",
        run["usd"], run["advisor_calls"], run["complete"]
    )
}

#[test]
fn a_comparison_has_exact_costs_and_one_failure_loses_no_other_run() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    home.write(
        "prompts",
        "\u{feff}#advise\r\n\r\n{\"prompt\": \"#error\"}\r\n",
    );
    let mut arguments = vec!["compare", "--json", "--prompts", "prompts"];
    for setup in ["sonnet-5", "sonnet-5+opus-4-8@medium", "opus-4-8"] {
        arguments.extend(["--setup", setup]);
    }

    let runs = home.run(&arguments).with_status(1).json();

    let summaries: Vec<_> = runs.as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        summaries[..4],
        [
            "sonnet-5 0.003 0 true",
            "sonnet-5+opus-4-8@medium 0.021 1 true",
            "opus-4-8 0.0075 0 true",
            "sonnet-5 0.00201 0 false"
        ]
    );
    assert_eq!(summaries.len(), 6);
    assert_eq!(home.journals().len(), 6);

    let mut at_medium = server.bodies();
    at_medium.retain(|body| body["output_config"]["effort"] == "medium");
    assert_eq!(at_medium.len(), 2);
}

#[test]
fn prompts_are_read_from_lines_and_from_json_however_it_is_laid_out() {
    let server = Server::api();
    for (file, expected) in [
        (
            "[\n  \"one\",\n  {\n    \"prompt\": \"two\"\n  }\n]\n",
            &["one", "two"][..],
        ),
        (r#"["one", "two\nlines"]"#, &["one", "two\nlines"]),
        (
            "{\n  \"prompt\": \"one\"\n}\n{\n  \"prompt\": \"two\"\n}",
            &["one", "two"],
        ),
        (
            "\"one\"\n\"Hamlet\", who?\n42",
            &["one", "\"Hamlet\", who?", "42"],
        ),
        (
            "[urgent] why?\n{name} is what?",
            &["[urgent] why?", "{name} is what?"],
        ),
    ] {
        let runs = compare_prompts(&server, file).with_status(0).json();

        let prompts: Vec<_> = runs
            .as_array()
            .unwrap()
            .iter()
            .map(|run| &run["prompt"])
            .collect();
        assert_eq!(prompts, expected, "{file}");
    }
}

#[test]
fn broken_json_is_refused_before_anything_is_sent() {
    let server = Server::api();
    for (file, problem) in [
        ("[\n  \"one\",\n  \"two\",\n]\n", "broken at line 4"),
        ("[\n  \"one\",\n  \"tw", "broken at line 3"),
        ("fine\n{\"prompt\": \"one\"\n", "broken at line"),
        ("{'prompt': 'one'}", "broken at line 1"),
        (
            "{\"prompt\": \"one\"},\n{\"prompt\": \"two\"}",
            "line 1 goes on",
        ),
        ("fine\n{\"question\": \"one\"}", "prompt 2 is missing"),
        ("{\n  \"prompts\": [\"one\"]\n}", "prompt 1 is missing"),
        ("[1, 2]", "prompt 1 is missing"),
        ("[]", "there is no prompt"),
    ] {
        assert_has(
            &compare_prompts(&server, file).with_status(2).errors,
            problem,
        );
    }
    assert!(server.received().is_empty());
}

#[test]
fn a_list_of_efforts_is_one_setup_for_each() {
    let server = Server::api();
    let home = Home::talking_to(&server.url);
    let compare = |setup| home.run(&["compare", "hello", "--json", "--setup", setup]);

    for (setup, problem) in [
        ("sonnet-5@low,hihg", "`hihg` in `sonnet-5@low,hihg` is not"),
        ("sonnet-5@low,", "is not an effort"),
        ("sonnet-5,opus-4-8", "needs its own --setup"),
    ] {
        assert_has(&compare(setup).with_status(2).errors, problem);
    }
    assert!(server.received().is_empty());

    let runs = compare("sonnet-5+opus-4-8@low, high").with_status(0).json();

    assert_eq!(runs[0]["setup"], "sonnet-5+opus-4-8@low");
    assert_eq!(runs[1]["setup"], "sonnet-5+opus-4-8@high");
    let effort = |body: &Value| body["output_config"]["effort"].to_string();
    let mut efforts: Vec<_> = server.bodies().iter().map(effort).collect();
    efforts.sort();
    assert_eq!(efforts, [r#""high""#, r#""low""#]);
}
