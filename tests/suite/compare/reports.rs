//! `report.json`, `report.html`, and what is printed.

use serde_json::json;

use super::bench::{Bench, PAIR, levels};
use crate::support::program::KEY;
use crate::support::{assert_has, assert_lacks};

#[test]
fn the_report_has_each_setups_figures_in_the_order_given() {
    let bench = Bench::new(&levels("12345689"));

    let flags = format!("--repeat 2 --setup sonnet-5@low,high --setup {PAIR} --setup opus-4-8");
    let ran = bench.compare(&flags).with_status(0);

    for (field, expected) in [
        (
            "setup",
            "sonnet-5@low sonnet-5@high sonnet-5+opus-4-8 opus-4-8",
        ),
        ("runs", "16 16 16 16"),
        ("passed", "8 8 12 14"),
        ("pass_rate", "0.5 0.5 0.75 0.875"),
        ("usd", "0.048 0.048 0.336 0.12"),
        ("usd_per_pass", "0.006 0.006 0.028 0.0085714286"),
        ("consult_rate", "0.0 0.0 1.0 0.0"),
        ("on_frontier", "true true false true"),
    ] {
        assert_eq!(bench.column("setups", field), expected);
    }

    // Wilson's interval for 4 of 8, as if there were no repeats.
    let report = bench.report();
    let low = report["setups"][0]["interval"][0].as_f64().unwrap();
    assert!((low - 0.2152).abs() < 0.0001, "{low}");

    assert_eq!(report["verdicts"][0]["verdict"], "too_few_tasks");
    assert_has(&ran.out, "sonnet-5+opus-4-8: too few tasks to tell; about");
    let journal = report["runs"][63]["journal"].as_str().unwrap();
    assert_has(&bench.home.read(format!("out/{journal}")), "level 9");
}

#[test]
fn outside_text_stays_text_and_a_key_is_kept_nowhere() {
    let hostile =
        format!("<script>alert(1)</script> \"><img src=x> \u{1b}]0;title\u{7} \u{9b}2J {KEY}");
    let bench = Bench::new(&[
        json!({ "id": hostile, "prompt": format!("#say {hostile}"), "expect": format!("not {hostile}") }),
    ]);

    let ran = bench
        .compare("--setup sonnet-5 --setup <b>x</b>")
        .with_status(0);

    let page = bench.home.read("out/report.html");
    assert_has(&page, "&lt;script&gt;alert(1)");
    for markup in ["<script", "<img", "<b>x", "://"] {
        assert_lacks(&page, markup);
    }

    let listed = bench.compare("--setup sonnet-5 --json").out;
    let viewed = bench.home.run(&["out"]).out;
    for text in [
        page,
        bench.home.read("out/report.json"),
        ran.out,
        listed,
        viewed,
    ] {
        assert!(!text.contains(['\u{1b}', '\u{9b}', '\u{7}']), "{text}");
        assert_lacks(&text, &KEY[..16]);
    }
    for file in walkdir::WalkDir::new(bench.home.path("out")) {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap_or_default();
        assert_lacks(&text, &KEY[..16]);
    }
}

#[test]
fn prompts_with_no_grading_get_costs_and_no_verdict() {
    let bench = Bench::new(&[json!({ "prompt": "#advise" })]);

    let out = bench.compare("").with_status(0).out;

    assert_has(&out, "queue.close();");
    assert_has(&out, "$0.0210");
    assert_lacks(&out, "pay");
    assert_eq!(bench.column("setups", "pass_rate"), "null null null");
    assert_eq!(bench.column("setups", "runs"), "1 1 1");
}
