//! What the advisor cost, and what other setups would have.

use counsel::analysis::advisor::AdvisorReport;
use counsel::analysis::period::Period;
use counsel::catalog::{Caching, Catalog};
use counsel::cost::Books;
use counsel::present::advisor::audit;
use counsel::session::Survey;
use serde_json::json;

use super::advised::{Advised, audit_of, study_of, study_of_files};
use super::client::iteration;
use crate::support::log::{Log, advice, consult};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, read};

/// Consultations of 10,000 tokens, then 11,000 and so on.
fn consultations(calls: u32, minutes_between: u32) -> Log {
    let mut log = Log::default();

    for call in 0..calls {
        let message = format!("msg_{call}");
        let tool = format!("s{call}");
        let time = format!("2026-03-01T10:{:02}:00Z", call * minutes_between);
        let iterations = [
            iteration("message", None, 1000, 100),
            iteration(
                "advisor_message",
                Some("claude-opus-4-8"),
                10_000 + 1000 * call,
                0,
            ),
        ];

        log = log
            .prompt("go")
            .block(&message, consult(&tool))
            .with("/timestamp", time)
            .block(&message, advice(&tool, "So."))
            .with("/message/usage/iterations", json!(iterations));
    }
    log
}

fn report_on(log: &Log) -> AdvisorReport {
    let catalog = Catalog::built_in();
    let books = Books::of(&catalog, &read(&log.text()).conversation);
    AdvisorReport::of(&catalog, &Survey::of_books(books), &Period::all_time())
}

#[test]
fn the_same_tokens_are_repriced_under_other_setups() {
    let report = report_on(&consultations(3, 1));
    assert_eq!(report.actual.to_string(), "$0.1740");
    assert_eq!(report.without.to_string(), "~$0.0090");
    assert_eq!(report.advisor_alone.to_string(), "~$0.0225");

    let mut others = report.other_advisors.iter();
    let other = others.find(|other| other.model == "opus-5-5").unwrap();
    assert_eq!(other.total.unrounded(), "0.141");

    let cached: Vec<_> = report
        .caching
        .iter()
        .map(|option| option.total.unrounded())
        .collect();
    assert_eq!(cached, ["0.174", "0.0945", "0.1395"]);
}

#[test]
fn the_cheapest_advisor_cache_depends_on_the_calls_and_their_times() {
    for (calls, minutes, setting, breaks_even_at) in [
        (1, 1, Caching::Off, None),
        (3, 1, Caching::FiveMinutes, Some(2)),
        (3, 10, Caching::OneHour, Some(3)),
    ] {
        let report = report_on(&consultations(calls, minutes));
        let cheapest = report.cheapest_caching().unwrap();

        assert_eq!(cheapest.setting, setting);
        assert_eq!(cheapest.breaks_even_at, breaks_even_at);
    }
}

#[test]
fn each_share_of_the_advisor_names_its_base() {
    let mut plain = Log::default();
    for number in 0..58 {
        plain = plain.turn(&format!("plain {number}"), "A");
        plain = plain.with("/sessionId", "plain");
    }
    let home = Home::new();
    home.write("logs/advised.jsonl", consultations(3, 1).text());
    home.write("logs/plain.jsonl", plain.text());

    let folder = audit_of(&home, &["logs"]);
    assert_has(
        &folder,
        "47% of all $0.3480, and 95% of the $0.1740 spent in the one conversation that consulted it",
    );
    assert_has(&folder, "3 advisor calls, 47% of all $0.3480");

    let file = audit_of(&home, &["logs/advised.jsonl"]);
    assert_has(&file, "in 3 calls: 95% of all $0.1740.");
    assert_lacks(&file, "that consulted it");
}

#[test]
fn rereading_is_what_an_earlier_call_had_read_since_the_last_compaction() {
    let boundary = json!({
        "type": "system", "subtype": "compact_boundary", "compactMetadata": { "preTokens": 1 },
    });
    let mut log = Advised::default().asks(10_000).asks(12_000);
    log.log = log.log.add(boundary);
    let log = log.asks(20_000).asks(21_000).asks(5_000);

    let parts = &study_of(&log)["cost_parts"];
    assert_eq!(parts["input"]["tokens"], 68_000);
    assert_eq!(parts["input"]["usd"], 0.34);
    assert_eq!(parts["reread"]["tokens"], 30_000);
    assert_eq!(parts["reread"]["usd"], 0.15);
    assert_eq!(parts["output"]["usd"], 0.0125);
}

#[test]
fn a_lower_bound_stays_one_in_every_figure() {
    let log = Advised::default().asks(10_000).asks(12_000);
    let home = Home::new();
    home.write(
        "log.jsonl",
        log.text() + "{\"type\":\"assistant\",\"message\":{\"usage\n",
    );

    let ran = home.run(&["cost", "log.jsonl", "--advisor", "--json"]);
    let study = &ran.json()["study"];
    assert_eq!(study["complete"], false);
    assert_eq!(
        study["lower_bounds"],
        json!([
            "advisor_usd",
            "actual_usd",
            "without_consultations_usd",
            "advisor_model_alone_usd",
            "other_advisors_usd",
            "wait_seconds"
        ])
    );
    for figure in [
        "/advisor_cache/5m",
        "/cost_parts/input",
        "/cost_parts/reread",
        "/changes/0",
        "/by_executor/0",
        "/outcome_costs/advice",
    ] {
        assert_eq!(
            study.pointer(figure).unwrap()["complete"],
            false,
            "{figure}"
        );
    }

    let text = audit_of(&home, &["log.jsonl"]);
    assert_has(&text, "The advisor cost ≥$0.1150");
    assert_has(&text, "without the consultations ≥$0.0060");
    assert_has(&text, "with advisor cache 5m ≥$");
    assert_eq!(study_of(&log)["lower_bounds"], json!([]));
}

#[test]
fn no_sum_over_calls_is_complete_beside_a_log_that_was_not_read() {
    let sound = Advised::named("a").asks(10_000).asks(12_000);
    let damaged =
        Advised::named("b").answers().text() + "{\"type\":\"assistant\",\"message\":{\"usage\n";

    let study = study_of_files(&[sound.text(), damaged]);

    for figure in [
        "",
        "/advisor_cache/5m",
        "/outcome_costs/failed",
        "/sub_agents",
        "/waits",
    ] {
        let complete = &study.pointer(figure).unwrap()["complete"];
        assert_eq!(complete, false, "{figure}");
    }
    assert_eq!(study["calls"][0]["complete"], true);
}

#[test]
fn a_saving_that_leaves_out_an_unpriced_conversation_is_not_complete() {
    let priced = Advised::named("a").asks(10_000);
    let mut unpriced = Advised::named("b").asks(10_000).answers();
    unpriced.log = unpriced.log.with("/message/model", "local");

    let study = study_of_files(&[priced.text(), unpriced.text()]);

    let mut changes = study["changes"].as_array().unwrap().iter();
    let alone = changes.find(|change| change["kind"] == "advisor_model_alone");
    assert_eq!(alone.unwrap()["complete"], false);
}

#[test]
fn a_single_consultation_rereads_nothing() {
    let study = study_of(&Advised::default().asks(10_000));

    let nothing = json!({ "tokens": 0, "usd": 0, "complete": true });
    assert_eq!(study["cost_parts"]["reread"], nothing);
}

#[test]
fn a_period_that_leaves_out_undated_calls_makes_the_advisors_cost_incomplete() {
    let mut log = Advised::default().asks(10_000);
    for record in &mut log.log.records {
        record.as_object_mut().unwrap().remove("timestamp");
    }

    let arguments = ["cost", "-", "--json", "--since", "2026-01-01"];
    let ran = Home::new().pipe(log.text().as_bytes(), &arguments);

    assert_eq!(ran.json()["advisor"]["complete"], false);
}

#[test]
fn an_unpriced_advisor_is_never_free() {
    let mut log = Advised::default().asks(10_000);
    log.log = log.log.with("/message/usage/iterations/1/model", "local");

    let study = study_of(&log);
    assert_eq!(study["advisor_usd"], json!(null));
    assert_eq!(study["advisor_model_alone_usd"], json!(null));
    assert_eq!(study["calls"][0]["usd"], json!(null));
    assert_eq!(study["changes"], json!([]));
}

#[test]
fn the_audit_reads_well_and_fits_a_narrow_screen() {
    let mut log = Advised::default().at_effort("low");
    for _ in 0..10 {
        log = log.answers();
    }
    let log = log
        .at_effort("high")
        .asks(40_000)
        .fails("overloaded")
        .answers()
        .asks(50_000)
        .gets_cut_off(60_000);

    let catalog = Catalog::built_in();
    let survey = Survey::of_transcript(&catalog, &read(&log.text()));
    let report = AdvisorReport::of(&catalog, &survey, &Period::all_time());
    for width in [60, 80, 200] {
        for line in audit(&catalog, &report, width) {
            assert!(line.width() <= width, "{}", line.text());
            assert_lacks(line.text(), "…");
        }
    }

    // Times of day, which depend on the zone, have no column at this width.
    let lines = audit(&catalog, &report, 76);
    let text: Vec<_> = lines.iter().map(|line| line.text().trim_end()).collect();
    insta::assert_snapshot!(text.join("\n"));
}
