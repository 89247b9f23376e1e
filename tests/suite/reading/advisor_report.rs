//! What the advisor cost, and what other setups would have.

use counsel::analysis::advisor::AdvisorReport;
use counsel::analysis::period::Period;
use counsel::catalog::{Caching, Catalog};
use counsel::cost::Books;
use counsel::session::Survey;
use serde_json::json;

use super::client::iteration;
use crate::support::log::{Log, advice, consult};
use crate::support::read;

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
