//! Whatever could hold usage and was not read makes the total a lower bound, and is named.

use std::io::Write;

use counsel::catalog::Catalog;
use counsel::cost::Ledger;
use counsel::export::Format;
use counsel::transcript::Transcript;
use serde_json::{Value, json};

use super::client::{
    SONNET, agreed_total, cost, cost_state, message, model_usage, report, total_of, usage,
};
use crate::support::log::{Log, result, text};
use crate::support::program::Home;
use crate::support::{api, assert_has, export, lines, read, responses};

fn one_turn() -> Log {
    Log::default().turn("one", "First")
}

fn turns_with_results(count: usize) -> String {
    let mut log = Log::default();
    for number in 0..count {
        log = log
            .turn(&format!("{number:02}"), "An answer")
            .user(json!([result("t", "The output")]));
    }
    log.text()
}

#[test]
fn a_damaged_sub_agent_is_named_with_its_own_file_and_line() {
    let home = Home::new();
    let sub_agent = Log::default().turn("two", "Second").of_agent("a1").text();
    home.write("s.jsonl", one_turn().text());
    home.write(
        "s/subagents/agent-a1.jsonl",
        format!("{sub_agent}{}\n", &sub_agent.lines().nth(1).unwrap()[..200]),
    );

    assert_eq!(agreed_total(&home, "s.jsonl"), "≥0.006");
    let unread = &report(&home, &["s.jsonl"])["unread"][0];
    assert!(
        unread["path"].as_str().unwrap().ends_with("agent-a1.jsonl") && unread["line"] == 3,
        "{unread}"
    );
    assert_has(
        &home.run(&["export", "s.jsonl"]).out,
        "line 3 of agent-a1.jsonl",
    );
}

#[test]
fn a_write_torn_at_any_byte_never_passes_for_exact_with_a_response_missing() {
    let log = one_turn()
        .turn("twö", "Secönd")
        .user(json!([result("t", "Größe")]))
        .turn("three", "Third")
        .text();
    let records: Vec<_> = log.lines().map(str::as_bytes).collect();

    let home = Home::new();
    let catalog = Catalog::built_in();
    for torn in [3, 4] {
        for cut in 1..records[torn].len() {
            let glued = [&records[torn][..cut], records[torn + 1]].concat();
            let all = [&records[..torn], &[glued.as_slice()], &records[torn + 2..]].concat();
            let path = home.write("s.jsonl", all.join(&b'\n'));

            let whole = Transcript::load(&path).unwrap();
            let quick = Transcript::load_costs(&path).unwrap();
            let [whole, quick] =
                [whole, quick].map(|read| Ledger::of(&catalog, &read.conversation).total().total());
            assert_eq!(whole, quick, "line {torn} cut at {cut}");
            if torn == 3 {
                assert_eq!(whole.to_string(), "≥$0.0060", "cut at {cut}");
            } else {
                assert_eq!(whole.unrounded(), "0.009", "cut at {cut}");
            }
        }
    }
}

#[test]
fn damage_across_lines_of_a_long_log_is_seen_by_the_quick_reading_too() {
    // Long enough for responses to be read by their likeness to earlier ones.
    let log = turns_with_results(12);
    let middles_of = |words: &str| -> Vec<_> {
        let found = log.match_indices(words);
        found.map(|(at, _)| at + words.len()).collect()
    };

    let results = middles_of("The out");
    let answers = middles_of(r#""content":[{"type":"text","text":""#);
    let next_answer = log[..answers[10]].rfind('\n').unwrap() + 1;
    let torn = [&log[..answers[9]], &log[next_answer..]].concat();

    let mut damaged = vec![torn.into_bytes()];
    for blank in [0x00, 0xff] {
        for stretch in [results[8]..results[10], answers[8]..answers[10]] {
            let mut bytes = log.clone().into_bytes();
            bytes[stretch].fill(blank);
            damaged.push(bytes);
        }
    }

    let home = Home::new();
    for text in damaged {
        home.write("s.jsonl", text);
        assert!(agreed_total(&home, "s.jsonl").starts_with('≥'));
    }
}

#[test]
fn a_line_that_joins_the_ends_of_two_others_makes_a_lower_bound() {
    let log = turns_with_results(24);
    let home = Home::new();

    // Each cut begins inside a string and ends before one, late enough for patterns to be in use.
    for (from, to) in [
        ("output", r#""The output"#),
        ("answer", r#""An answer"#),
        ("output", r#""uuid""#),
    ] {
        let (start, _) = log.match_indices(from).nth(20).unwrap();
        let (end, _) = log.rmatch_indices(to).next().unwrap();
        home.write("s.jsonl", [&log[..start], &log[end..]].concat());

        let total = agreed_total(&home, "s.jsonl");
        assert!(total.starts_with('≥'), "{from} to {to}: {total}");
    }
}

#[test]
fn a_stray_byte_in_a_tool_result_leaves_the_total_exact() {
    let log = one_turn().user(json!([result("t", "caf~")])).text();
    let mut bytes = log.clone().into_bytes();
    bytes[log.find('~').unwrap()] = 0xe9;

    let home = Home::new();
    home.write("s.jsonl", bytes);
    assert_eq!(agreed_total(&home, "s.jsonl"), "0.003");
}

#[test]
fn usage_that_is_not_understood_is_no_exact_zero() {
    for strange in [
        json!({ "promptTokenCount": 12, "candidatesTokenCount": 3 }),
        usage(0, 0),
        json!({ "input_tokens": 1000, "completion_tokens": 9 }),
    ] {
        let total = total_of(&message("msg_1", text("Hello"), strange).to_string());
        assert!(total.starts_with('≥'), "{total}");
    }
}

#[test]
fn a_list_or_a_second_value_where_a_count_belongs_is_damage() {
    let log = one_turn().turn("two", "Second").text();
    let count = r#""input_tokens":1000"#;

    for strange in [r#""cache_creation":[7]"#, r#""input_tokens":7"#] {
        let damaged = log.replacen(count, &format!("{count},{strange}"), 1);
        assert_eq!(total_of(&damaged), "≥0.003", "{strange}");
    }
}

#[test]
fn an_unknown_record_is_bookkeeping_unless_it_holds_usage() {
    let harmless = json!({ "type": "weather", "message": 7, "summary": [], "cwd": {} });
    let costly = json!({ "type": "speculation", "spent": usage(500, 5) });

    assert_eq!(
        total_of(&(lines([&json!({ "type": "weather" })]) + &one_turn().add(harmless).text())),
        "0.003"
    );
    assert_eq!(total_of(&one_turn().add(costly).text()), "≥0.003");
}

#[test]
fn in_a_folder_only_broken_files_that_may_be_transcripts_cast_doubt() {
    let home = Home::new();
    home.write("logs/s.jsonl", one_turn().text());
    home.write(
        "logs/tsconfig.json",
        "{\n  // a comment\n  \"strict\": true\n}",
    );
    home.write(
        "logs/client.py",
        "print(reply[\"usage\"][\"input_tokens\"])",
    );
    assert_eq!(cost(&home, &["logs"]), "0.003");

    let saved = format!("{:#}", json!([message("msg_2", text("Hi"), usage(10, 1))]));
    home.write("logs/saved.txt", &saved[..saved.len() - 5]);
    assert_eq!(cost(&home, &["logs"]), "≥0.003");
    assert_has(
        &home.run(&["cost", "logs"]).out,
        "saved.txt: its JSON breaks off",
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_in_a_folder_is_passed_over() {
    let home = Home::new();
    home.write("logs/s.jsonl", one_turn().text());
    for name in ["logs/pipe.jsonl", "logs/agent-pipe.jsonl"] {
        assert!(
            std::process::Command::new("mkfifo")
                .arg(home.path(name))
                .status()
                .unwrap()
                .success()
        );
    }

    assert_eq!(cost(&home, &["logs"]), "0.003");
    assert_eq!(agreed_total(&home, "logs/s.jsonl"), "0.003");
}

#[test]
fn an_undated_response_may_belong_to_any_period() {
    let home = Home::new();
    home.write("logs/s.jsonl", one_turn().text());
    home.write(
        "logs/saved.json",
        message("msg_2", text("Hi"), usage(1000, 100)).to_string(),
    );

    assert_eq!(cost(&home, &["logs"]), "0.006");
    assert_eq!(cost(&home, &["logs", "--since", "2026-01-01"]), "≥0.003");
}

#[test]
fn a_request_that_was_accepted_has_cost_something_whatever_was_saved_of_it() {
    for body in ["", "{\"id\":\"msg_1\",\"content\":[{\"type\":\"te"] {
        assert_eq!(
            total_of(&format!("HTTP/1.1 200 OK\r\nvia: made-up\r\n\r\n{body}\n")),
            "≥0"
        );
    }
    assert_eq!(
        total_of(&format!(
            "HTTP/1.1 400 Bad Request\n\n{}\n",
            api::error_body("no")
        )),
        "0"
    );
}

#[test]
fn a_malformed_event_in_a_capture_is_shown_and_casts_doubt() {
    let stream =
        api::sse(&api::events_for("plain")).replacen("\n\n", "\n\ndata: {\"type\":\n\n", 1);
    let capture = lines([&json!({
        "request": { "method": "POST", "body": api::request("plain") },
        "response": { "status_code": 200, "body_raw": stream },
    })]);

    assert!(total_of(&capture).starts_with('≥'));
    assert_has(&export(&read(&capture), Format::Markdown), "not valid JSON");
}

#[test]
fn words_sent_to_a_block_of_another_type_are_kept_and_hide_nothing() {
    let delta = |delta: Value| json!({ "type": "content_block_delta", "index": 0, "delta": delta });
    let events = [
        json!({ "type": "content_block_start", "index": 0, "content_block": text("") }),
        delta(json!({ "type": "thinking_delta", "thinking": "Hm." })),
        delta(json!({ "type": "text_delta", "text": "The answer." })),
        json!({ "type": "content_block_stop", "index": 0 }),
    ];

    let content = &responses(&read(&lines(&events)))[0]["content"];
    assert_eq!(content[0], text("The answer."));
    assert_eq!(content[1]["thinking"], "Hm.");
}

#[test]
fn a_compressed_log_may_break_off_anywhere() {
    let mut log = Log::default();
    for turn in 0..400 {
        log = log.turn(&format!("prompt {turn}"), &"word ".repeat(turn));
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(log.text().as_bytes()).unwrap();
    let zstd = zstd::encode_all(log.text().as_bytes(), 0).unwrap();

    let home = Home::new();
    for packed in [gzip.finish().unwrap(), zstd] {
        for tenths in 1..10 {
            home.write("logs/s.jsonl.gz", &packed[..packed.len() * tenths / 10]);
            assert_eq!(report(&home, &["logs"])["complete"], false);
        }
    }
}

#[test]
fn a_compaction_is_a_lower_bound_until_its_request_or_a_running_total_is_there() {
    let boundary = json!({ "type": "system", "subtype": "compact_boundary" });
    let log = Log::default()
        .turn("one", "First")
        .add(boundary)
        .turn("two", "Second");
    assert_eq!(total_of(&log.text()), "≥0.006");
    assert_eq!(
        total_of(&log.clone().add(cost_state(model_usage(3000, 300))).text()),
        "0.009"
    );

    let call = json!({
        "type": "model_call", "source": "compact", "sent": { "model": SONNET },
        "came": { "stop_reason": "end_turn", "usage": usage(1000, 100) },
    });
    let calls = Log::default().add(json!({ "type": "attachment", "attachment": call }));
    let home = Home::new();
    home.write("s.jsonl", log.text());
    home.write(
        "s/subagents/model-calls/calls.jsonl.record",
        calls.of_agent("model-calls").text(),
    );
    assert_eq!(agreed_total(&home, "s.jsonl"), "0.009");
}

#[test]
fn a_path_gives_its_region_and_its_endpoint_however_it_is_escaped() {
    let answer = message("msg_1", text("Plum"), usage(1000, 100)).to_string();

    for (path, expected) in [
        ("model/eu.anthropic.claude-sonnet-5/invoke", "0.0033"),
        (
            "publishers/anthropic/models/claude-sonnet-5%3ArawPredict",
            "0.003",
        ),
    ] {
        let entry = json!({
            "request": { "method": "POST", "url": format!("https://example.test/{path}") },
            "response": { "status": 200, "content": { "text": answer } },
        });
        assert_eq!(
            total_of(&json!({ "log": { "entries": [entry] } }).to_string()),
            expected
        );
    }
}
