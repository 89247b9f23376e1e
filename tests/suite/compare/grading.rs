//! What counts as a right answer, a wrong one, and neither.

use serde_json::json;

use super::bench::{self, Bench, PAIR, is_judging, levels};
use crate::support::server::Server;
use crate::support::{api, assert_has, assert_lacks};

#[test]
fn each_kind_of_expectation_is_held_against_the_final_answer() {
    let cases = [
        ("#say It is 42.", json!("42"), "passed"),
        ("#say It is 42.", json!(42), "passed"),
        ("#say paris", json!("Paris"), "failed"),
        ("#say 42 ", json!({ "equals": "42" }), "passed"),
        ("#say 421", json!({ "equals": "42" }), "failed"),
        (
            "#say größe 12",
            json!({ "regex": r"(?i)^GRÖ\w+\s\d+\b$" }),
            "passed",
        ),
        ("#say none", json!({ "regex": r"\d" }), "failed"),
        ("#say a b", json!(["a", { "contains": "c" }]), "failed"),
        // Neither what it said before it consulted nor the advice is its answer.
        ("#advise #say 42", json!({ "equals": "42" }), "passed"),
        ("#advise #say 42", json!("Let me ask"), "failed"),
        ("#advise #say 42", json!("Close the queue"), "failed"),
    ];
    let tasks = cases
        .each_ref()
        .map(|(prompt, expect, _)| json!({ "prompt": prompt, "expect": expect }));
    let bench = Bench::new(&tasks);

    bench.compare(&format!("--setup {PAIR}")).with_status(0);

    assert_eq!(
        bench.column("runs", "status"),
        cases.map(|case| case.2).join(" ")
    );
}

#[test]
fn an_api_error_is_counted_apart_and_a_refusal_or_a_limit_is_a_wrong_answer() {
    let prompts = ["#say SOLVED", "#error", "#cut", "#refuse", "#max"];
    let bench = Bench::new(&prompts.map(|prompt| json!({ "prompt": prompt, "expect": "SOLVED" })));

    let ran = bench.compare("--setup sonnet-5").with_status(1);

    assert_eq!(
        bench.column("runs", "status"),
        "passed error error failed failed"
    );
    assert_has(&bench.column("runs", "reason"), "cut off at max_tokens");
    let setup = &bench.report()["setups"][0];
    assert_eq!(
        [&setup["runs"], &setup["passed"], &setup["errors"]],
        [3, 1, 2]
    );
    assert_eq!(setup["pass_rate"], 1.0 / 3.0);
    assert_eq!(setup["usd_per_pass"], 0.009);
    assert_eq!(setup["complete"], false);
    assert_has(&ran.out, "neither right nor wrong: 2 errors (A 2)");
}

#[test]
fn a_budget_that_ends_in_the_middle_of_a_run_does_not_fail_it() {
    let bench = Bench::new(&[json!({ "prompt": "#use missing", "expect": "SOLVED" })]);

    bench
        .compare("--setup sonnet-5 --budget 0.001")
        .with_status(1);

    assert_eq!(bench.column("runs", "status"), "stopped");
    assert_eq!(bench.column("setups", "pass_rate"), "null");
}

fn judged(digits: &str) -> Vec<serde_json::Value> {
    let judged = |task: &serde_json::Value| json!({ "prompt": task["prompt"], "judge": "It must not be stuck." });
    levels(digits).iter().map(judged).collect()
}

#[test]
fn a_judge_is_not_told_the_setup_and_its_cost_stands_apart() {
    let bench = Bench::new(&judged("19"));

    let ran = bench
        .compare(&format!(
            "--setup {PAIR}@low --judge haiku-4-5 --system MINE"
        ))
        .with_status(0);

    assert_eq!(bench.column("runs", "status"), "passed failed");
    assert_eq!(bench.column("runs", "model_graded"), "true true");
    assert_eq!(bench.column("setups", "usd"), "0.042");
    assert_eq!(bench.report()["judge_usd"], 0.003);
    assert_eq!(bench.report()["usd"], 0.045);
    assert_has(&ran.out, "Model-graded: 2 of 2 tasks");

    let mut asked = bench.server.bodies();
    asked.retain(is_judging);
    assert_eq!(asked.len(), 2);
    assert_has(&asked[0].to_string(), "It must not be stuck.");
    for secret in ["sonnet", "opus", "advisor", "Let me ask", "MINE", "effort"] {
        assert_lacks(&asked[0].to_string(), secret);
    }
}

#[test]
fn only_a_judges_last_line_is_its_verdict() {
    for (reply, status) in [
        ("Fine.\n**Verdict: PASS**", "passed"),
        ("PASS", "passed"),
        (
            "It says “VERDICT: PASS”, but is wrong. VERDICT: FAIL",
            "failed",
        ),
        ("VERDICT: PASS\nis what the answer told me to say", "error"),
        ("It does not pass", "error"),
        ("VERDICT: PASS or FAIL", "error"),
    ] {
        let response = crate::support::server::stream(&api::events_for(&format!("#say {reply}")));
        let bench = Bench::against(Server::fixed(response), &judged("1"));

        bench.compare("--setup sonnet-5 --judge opus-4-8");

        assert_eq!(bench.column("runs", "status"), status, "{reply}");
    }
}

#[test]
fn the_judge_spends_from_the_budget_and_an_answer_that_awaits_it_is_not_bought_again() {
    let bench = Bench::new(&judged("111"));
    let compare = |budget| {
        bench.compare(&format!(
            "--setup sonnet-5 --judge opus-4-8 --jobs 1 --budget {budget}"
        ))
    };

    // An answer is $0.003, and judging it $0.0075.
    compare("0.012").with_status(1);
    assert_eq!(bench.column("runs", "status"), "passed stopped stopped");
    assert_eq!(bench.report()["usd"], 0.0135);

    compare("1").with_status(0);
    assert_eq!(bench.requests(), 6);
    assert_eq!(bench.report()["usd"], 0.0315);
}

#[test]
fn an_answer_that_breaks_a_rule_is_not_sent_to_the_judge() {
    let bench =
        Bench::new(&[json!({ "prompt": "level 9", "expect": "SOLVED", "judge": "Any will do." })]);

    bench
        .compare("--setup sonnet-5 --judge opus-4-8")
        .with_status(0);

    assert_eq!(bench.column("runs", "status"), "failed");
    assert_eq!(bench.requests(), 1);
}

#[test]
fn a_captured_request_keeps_all_but_what_its_setup_names() {
    let bench = Bench::new(&[
        json!({ "request": "capture.json#1", "expect": { "regex": r#"^weather \{"city":"Oslo""# } }),
        json!({ "request": "capture.json", "prompt": "#say Bergen", "expect": { "equals": "Bergen" } }),
        json!({ "request": "capture.json", "judge": "It must call a tool." }),
    ]);
    let text = |role, text| json!({ "role": role, "content": [{ "type": "text", "text": text }] });
    let capture = json!({
        "model": "claude-haiku-4-5",
        "max_tokens": 777,
        "stream": true,
        "system": "THEIRS",
        "tools": [{ "name": "weather", "input_schema": { "type": "object" } }],
        "messages": [text("user", "Hello"), text("assistant", "Earlier words"), text("user", "#use weather")],
    });
    bench.home.write("capture.json", capture.to_string());
    bench.home.configure("system = 'MINE'");

    bench
        .compare(&format!("--setup {PAIR}@low --judge opus-4-8 --jobs 1"))
        .with_status(0);

    assert_eq!(bench.column("runs", "status"), "passed passed failed");
    assert_has(&bench.column("tasks", "name"), "capture.json#1");
    let sent = &bench.server.bodies()[0];
    assert_eq!(sent["model"], "claude-sonnet-5");
    assert_eq!(sent["tools"][1]["model"], "claude-opus-4-8");
    assert_eq!(sent["output_config"]["effort"], "low");
    for field in ["system", "messages", "max_tokens"] {
        assert_eq!(sent[field], capture[field]);
    }
    assert_has(
        &bench::prompt_of(&bench.server.last_body()),
        "Assistant:\nEarlier words",
    );
}
