//! `counsel status`.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::support::{conversation, save};
use crate::support::log::working_session;
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks};

/// An old conversation of $0.027, and $0.003 spent today in another.
fn home_and_input() -> (Home, Value) {
    let home = Home::new();
    let path = save(&home, "session", &working_session());
    let now = jiff::Timestamp::now().to_string();
    save(
        &home,
        "today",
        &conversation("today", "api", &[1]).with("/timestamp", now),
    );

    let input = json!({
        "session_id": "session",
        "transcript_path": path,
        "model": { "id": "claude-sonnet-5", "display_name": "Sonnet 5" },
        "cost": { "total_cost_usd": 0.027_000_000_000_000_003 },
        "context_window": {
            "context_window_size": 1_000_000,
            "used_percentage": 18,
            "current_usage": { "input_tokens": 2000, "cache_read_input_tokens": 180_000 },
        },
        "prompt_cache": { "warm": true, "expires_at": 4_102_490_700_u64 },
    });
    (home, input)
}

fn status(home: &Home, input: impl ToString, arguments: &[&str]) -> String {
    let arguments = [&["status"], arguments].concat();
    let ran = home
        .pipe(input.to_string().as_bytes(), &arguments)
        .with_status(0);
    assert_eq!(ran.out.lines().count(), 1, "{ran:?}");
    ran.out.trim_end().to_owned()
}

#[test]
fn the_line_has_the_cost_the_advisor_today_the_context_and_the_cache() {
    let (home, input) = home_and_input();
    assert_eq!(
        status(&home, input, &[]),
        "$0.0270 · ◆ 1 advisor call, 56% · today $0.0030 · context 182k (18%) · cache warm until 12:45"
    );
}

#[test]
fn it_fits_the_columns_and_keeps_the_cost_longest() {
    let (mut home, input) = home_and_input();
    for columns in [80, 50, 30, 16, 7] {
        home = home.with("COLUMNS", &columns.to_string());
        let line = status(&home, &input, &[]);
        assert!(
            line.width() <= columns && line.starts_with("$0.0270"),
            "{line}"
        );
    }
}

#[test]
fn what_the_client_has_spent_beyond_its_log_makes_a_lower_bound() {
    let (home, mut input) = home_and_input();
    input["cost"]["total_cost_usd"] = 0.03.into();
    assert_eq!(
        status(&home, input, &["--format", "{cost} {today}"]),
        "≥$0.0270 ≥$0.0030"
    );
}

#[test]
fn a_cache_that_has_expired_is_cold() {
    let (home, mut input) = home_and_input();
    input["prompt_cache"]["expires_at"] = 1_000_000.into();
    assert_has(&status(&home, input, &[]), "cache cold");
}

#[test]
fn a_format_names_fields_and_outside_text_stays_text() {
    let (home, mut input) = home_and_input();
    input["model"]["display_name"] = "Sonnet\n\u{1b}[2J".into();

    let line = status(
        &home,
        &input,
        &["--format", "{advisor_calls}x {advisor_share} {model}"],
    );
    assert!(line.starts_with("1x 56% Sonnet"), "{line}");
    assert_lacks(&line, "\u{1b}");
    assert_has(
        &status(&home, &input, &["--format", "{costs}"]),
        "no field {costs}",
    );
}

#[test]
fn a_log_outside_the_default_folders_or_not_yet_written_is_no_error() {
    let home = Home::new();
    let path = home.write("elsewhere.jsonl", working_session().text());
    assert_has(
        &status(&home, json!({ "transcript_path": path }), &[]),
        "$0.0270 · ",
    );

    let unwritten = json!({ "transcript_path": home.path("new.jsonl"), "context_window": { "current_usage": null } });
    assert_eq!(status(&home, unwritten, &[]), "$0.0000 · today $0.0000");
}

#[test]
fn bad_input_and_a_bad_config_still_give_one_short_line() {
    let home = Home::new();
    for input in ["", "no json", "[1]", "{\"cost\":", &"[".repeat(100_000)] {
        let line = status(&home, input, &[]);
        assert!(
            line.starts_with("counsel: ") && line.width() <= 120,
            "{line}"
        );
    }
    status(
        &home,
        json!({ "cost": "free", "transcript_path": 7, "model": [] }),
        &[],
    );

    home.configure("this is no TOML");
    assert_has(&status(&home, "{}", &[]), "config");
}
