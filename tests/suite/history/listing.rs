//! `counsel list`, and the ways to group and narrow `counsel cost`.

use std::time::{Duration, SystemTime};

use counsel::history;
use counsel::session::{Detail, Unwatched};
use counsel::timestamp::Timestamp;
use serde_json::{Value, json};

use super::support::{Remembering, conversation, cost, save};
use crate::support::assert_has;
use crate::support::log::{Log, working_session};
use crate::support::program::Home;

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[name].clone())
        .collect()
}

/// Sunday the 8th and Monday the 9th of March lie in different weeks.
fn home() -> Home {
    let home = Home::new();
    save(
        &home,
        "late",
        &conversation("late", "api", &[8, 9]).with("/gitBranch", "fix"),
    );
    save(&home, "early", &conversation("early", "web", &[2]));
    home
}

#[test]
fn a_report_on_some_days_loads_only_their_logs_and_what_those_repeat() {
    let remembering = Remembering::new();
    let home = &remembering.home;
    save(home, "other", &conversation("other", "web", &[1]));
    save(home, "first", &conversation("one", "api", &[2]));
    save(home, "resumed", &conversation("one", "api", &[2, 9]));

    let since = Timestamp::parse("2026-03-09T00:00:00Z").unwrap();
    let times = since..Timestamp::ALL.end;
    let survey = history::survey_during(&remembering.resources, Detail::Books, times, &Unwatched);

    let responses = survey
        .subtotals
        .iter()
        .map(|subtotal| subtotal.sums.responses);
    assert_eq!(responses.sum::<u64>(), 3);
    assert_eq!(survey.books.postings().count(), 2);
}

#[test]
fn context_ranks_whole_logs_of_some_days_or_of_a_project() {
    let home = home();
    let usd = |flags: &[&str]| {
        let arguments = [&["context", "--json"], flags].concat();
        home.run(&arguments).with_status(0).json()["usd"].clone()
    };

    assert_eq!(usd(&[]), 0.009);
    assert_eq!(usd(&["--since", "2026-03-09"]), 0.006);
    assert_eq!(usd(&["--project", "web"]), 0.003);

    let of_one = [
        "context",
        "claude/projects/made-up/late.jsonl",
        "--since",
        "7d",
    ];
    assert_has(&home.run(&of_one).with_status(2).errors, "leave them out");
}

#[test]
fn the_cache_report_of_some_days_is_the_same_with_the_history_as_without() {
    let home = Home::new();
    save(&home, "early", &conversation("early", "web", &[2]));
    let usage = |written: u32| json!({ "input_tokens": 1, "output_tokens": 1, "cache_creation_input_tokens": written });
    let mut missed = conversation("missed", "api", &[4, 5]);
    missed.records[1]["message"]["usage"] = usage(50_000);
    missed.records[3]["message"]["usage"] = usage(51_000);
    save(&home, "missed", &missed);

    for (day, misses) in [("2026-03-05", 1), ("2026-03-06", 0)] {
        let remembered = cost(&home, &["--cache", "--since", day]);
        let read = cost(&home, &["--cache", "--since", day, "claude"]);
        assert_eq!(
            remembered["cache"]["misses"].as_array().unwrap().len(),
            misses
        );
        assert_eq!(remembered["cache"]["lost_usd"], read["cache"]["lost_usd"]);
        assert_eq!(remembered["usd"], read["usd"]);
    }
}

#[test]
fn the_list_is_newest_first_by_what_the_logs_say() {
    let home = home();
    let listed = home.run(&["list", "--json"]).with_status(0).json();

    assert_eq!(
        column(&listed, "title"),
        json!(["late on day 8", "early on day 2"])
    );
    assert_eq!(column(&listed, "usd"), json!([0.006, 0.003]));
    assert_eq!(listed[0]["project"], "/made/up/api");
    assert_eq!(listed[0]["started"], "2026-03-08T12:00:00Z");
    assert_eq!(listed[0]["ended"], "2026-03-09T12:00:00Z");
    assert_eq!(listed[0]["complete"], true);
    assert!(listed[0]["path"].as_str().unwrap().ends_with("late.jsonl"));

    let narrowed = home
        .run(&["list", "--json", "--until", "2026-03-07"])
        .json();
    assert_eq!(column(&narrowed, "title"), json!(["early on day 2"]));
    assert_has(&home.run(&["list"]).out, "2 conversations, $0.0090");
}

#[test]
fn a_sub_agent_is_a_part_of_its_conversation_and_of_its_project() {
    let home = Home::new();
    save(&home, "session", &working_session());
    let agent = Log::default().turn("Look", "Seen.").of_agent("a1");
    let agent = agent.text().replace("/made/up", "/a/worktree");
    home.write(
        "claude/projects/made-up/session/subagents/agent-a1.jsonl",
        agent,
    );

    let listed = home.run(&["list", "--json"]).json();
    assert_eq!(column(&listed, "usd"), json!([0.03]));
    assert_eq!(listed[0]["advisor_calls"], 1);
    assert_eq!(cost(&home, &["--project", "up"])["usd"], 0.03);
}

#[test]
fn cost_groups_by_week_and_by_branch() {
    let home = home();

    let weeks = &cost(&home, &["--by", "week"])["groups"];
    assert_eq!(column(weeks, "week"), json!(["2026-03-02", "2026-03-09"]));
    assert_eq!(column(weeks, "usd"), json!([0.006, 0.003]));

    let branches = &cost(&home, &["--by", "branch"])["groups"];
    assert_eq!(column(branches, "branch"), json!(["main", "fix"]));
    assert_eq!(column(branches, "usd"), json!([0.006, 0.003]));
}

#[test]
fn a_project_is_named_by_its_folder_or_by_one_above_it() {
    let home = home();
    for (project, usd) in [
        ("web", json!(0.003)),
        ("up/api", json!(0.006)),
        ("/made/up/", json!(0.009)),
        ("/made/u", json!(0)),
    ] {
        assert_eq!(
            cost(&home, &["--project", project])["usd"],
            usd,
            "{project}"
        );
        assert_eq!(
            cost(&home, &["--project", project, "--advisor"])["usd"],
            usd
        );
    }
}

#[test]
fn since_takes_a_number_of_days() {
    let home = Home::new();
    for (name, days) in [("old", 9), ("new", 6)] {
        let time = SystemTime::now() - Duration::from_secs(days * 86_400);
        let time = jiff::Timestamp::try_from(time).unwrap().to_string();
        save(
            &home,
            name,
            &conversation(name, "api", &[1]).with("/timestamp", time),
        );
    }

    assert_eq!(cost(&home, &["--since", "7d"])["usd"], 0.003);
    assert_eq!(cost(&home, &["--since", "2w"])["usd"], 0.006);
    assert_has(
        &home
            .run(&["cost", "--since", "7 days"])
            .with_status(2)
            .errors,
        "7d",
    );
}

#[test]
fn the_rows_of_responses_are_text_to_a_spreadsheet_and_show_what_was_not_read() {
    let home = Home::new();
    let log = conversation("a", "api", &[1, 2]).with("/gitBranch", "=cmd()");
    let stump = "{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tokens\n";
    home.write("claude/projects/made-up/a.jsonl", log.text() + stump);

    let out = home.run(&["cost", "--by", "response", "--csv"]).out;
    let mut csv = csv::Reader::from_reader(out.as_bytes());
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv.deserialize().map(Result::unwrap).collect();
    let rows = json!(rows);

    assert_eq!(
        column(&rows, "kind"),
        json!(["response", "response", "unread"])
    );
    assert_eq!(column(&rows, "usd"), json!(["0.003", "0.003", ""]));
    assert_eq!(column(&rows, "complete"), json!(["true", "true", "false"]));
    assert_eq!(rows[0]["time"], "2026-03-01T12:00:00.000Z");
    assert_eq!(rows[0]["message_id"], "msg_a_1");
    assert_eq!(rows[1]["branch"], "'=cmd()");
}

#[test]
fn a_log_outranks_a_stream_and_a_capture_of_the_same_work() {
    let home = Home::new();
    let log = conversation("session", "api", &[1]).with("/message/id", "msg_0123456789abcdef");
    let message = &log.records[1]["message"];

    let request = json!({ "method": "POST", "url": "https://example.com/v1/messages" });
    let content = json!({ "mimeType": "application/json", "text": message.to_string() });
    let entry = json!({ "request": request, "response": { "status": 200, "content": content } });
    let capture = json!({ "log": { "entries": [entry] } });
    home.write("claude/projects/a/capture.jsonl", capture.to_string());
    assert_eq!(cost(&home, &[])["usd"], 0.003);

    let path = save(&home, "session", &log);
    let line = json!({ "type": "assistant", "session_id": "session", "message": message });
    home.write("claude/projects/z/stream.jsonl", line.to_string());

    let listed = home.run(&["list", "--json", "--project", "api"]).json();
    assert_eq!(column(&listed, "usd"), json!([0.003]));
    assert_eq!(
        home.run(&["list", "--json"]).json()[0]["path"],
        json!(dunce::canonicalize(path).unwrap())
    );
}
