//! Money. Each expected figure is worked out by hand from the list prices.

use counsel::analysis::advisor::AdvisorReport;
use counsel::analysis::cache::{self, Reason};
use counsel::analysis::spending::{Period, Statement};
use counsel::catalog::{Caching, Catalog};
use serde_json::{Value, json};

use super::client::report;
use crate::support::log::{Log, advice, call, consult, result, text, working_session};
use crate::support::program::Home;
use crate::support::{api, assert_has, assert_lacks, lines, read, total};

fn message(model: &str, mut usage: Value) -> Value {
    if usage.is_object() && usage.get("output_tokens").is_none() {
        usage["output_tokens"] = 0.into();
    }
    json!({ "id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": [text("hi")], "stop_reason": "end_turn", "usage": usage })
}

fn price(model: &str, usage: Value) -> String {
    total(&read(&message(model, usage).to_string()))
}

fn pass(kind: &str, model: Option<&str>, input: u32, output: u32) -> Value {
    json!({ "type": kind, "model": model, "input_tokens": input, "output_tokens": output })
}

#[test]
fn each_iteration_is_priced_at_its_own_model_and_the_top_level_is_not_added() {
    for (executor, advisor, [first, advice, last], expected) in [
        (
            "claude-sonnet-5",
            "claude-opus-4-8",
            [(1128, 135), (2543, 18), (1283, 10)],
            "0.019437",
        ),
        (
            "claude-sonnet-4-6",
            "claude-opus-4-7",
            [(1051, 35), (2728, 3880), (3676, 3356)],
            "0.175686",
        ),
    ] {
        let iterations = [
            pass("message", None, first.0, first.1),
            pass("advisor_message", Some(advisor), advice.0, advice.1),
            pass("message", None, last.0, last.1),
        ];
        let usage = json!({ "input_tokens": first.0 + last.0, "output_tokens": first.1 + last.1, "iterations": iterations });
        let transcript = read(&message(executor, usage).to_string());
        assert_eq!(total(&transcript), expected);
        assert_eq!(
            transcript.conversation.exchanges()[0]
                .reply
                .usage
                .as_ref()
                .unwrap()
                .context(),
            u64::from(last.0 + last.1)
        );
    }
}

#[test]
fn rates_follow_the_model_and_the_terms() {
    let writes = |short: u32, long: u32| json!({ "ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long });
    for (model, usage, expected) in [
        (
            "claude-sonnet-5",
            json!({ "cache_read_input_tokens": 1_000_000 }),
            "0.2",
        ),
        (
            "claude-sonnet-5-5",
            json!({ "cache_read_input_tokens": 1_000_000 }),
            "0.1",
        ),
        (
            "claude-fable-5-1",
            json!({ "cache_read_input_tokens": 1_000_000 }),
            "0.25",
        ),
        (
            "claude-sonnet-5",
            json!({ "cache_creation_input_tokens": 3000, "cache_creation": writes(1000, 2000) }),
            "0.0105",
        ),
        (
            "claude-sonnet-5",
            json!({ "cache_creation_input_tokens": 3000, "cache_creation": writes(0, 2000) }),
            "0.0105",
        ),
        (
            "claude-sonnet-5",
            json!({ "cache_creation_input_tokens": 3000 }),
            "0.0075",
        ),
        (
            "claude-haiku-5-5",
            json!({ "input_tokens": 100_000, "output_tokens": 1000 }),
            "0.0105",
        ),
        (
            "claude-haiku-5-5",
            json!({ "input_tokens": 100_000, "cache_read_input_tokens": 1000, "output_tokens": 1000 }),
            "0.05255",
        ),
        ("claude-sonnet-5", json!({ "input_tokens": 900_000 }), "1.8"),
        (
            "claude-sonnet-4-5",
            json!({ "input_tokens": 300_000, "output_tokens": 1000 }),
            "1.8225",
        ),
        (
            "claude-opus-4-8",
            json!({ "input_tokens": 1000, "speed": "fast" }),
            "0.01",
        ),
        (
            "claude-opus-4-8",
            json!({ "input_tokens": 1000, "speed": "fast", "inference_geo": "us" }),
            "0.011",
        ),
        (
            "claude-sonnet-5",
            json!({ "input_tokens": 1000, "service_tier": "batch" }),
            "0.001",
        ),
        (
            "claude-sonnet-5",
            json!({ "input_tokens": 1000, "server_tool_use": { "web_search_requests": 3 } }),
            "0.032",
        ),
        (
            "claude-sonnet-5",
            json!({ "input_tokens": "1000", "output_tokens": 100.0 }),
            "0.003",
        ),
        (
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            json!({ "input_tokens": 1000 }),
            "0.0011",
        ),
        ("claude-opus-5-9", json!({ "input_tokens": 1000 }), "≥0"),
        ("claude-sonnet-5", json!({ "input_tokens": -1 }), "≥0"),
    ] {
        assert_eq!(price(model, usage.clone()), expected, "{model} {usage}");
    }
}

#[test]
fn routing_reaches_the_advisor_and_fast_mode_does_not() {
    let iterations = [
        pass("message", None, 1000, 0),
        pass("advisor_message", Some("claude-opus-4-8"), 1000, 0),
    ];
    assert_eq!(
        price(
            "claude-opus-4-8",
            json!({ "speed": "fast", "inference_geo": "us", "iterations": iterations })
        ),
        "0.0165"
    );
}

#[test]
fn compaction_and_fallback_iterations_are_billed() {
    let compacted = [
        pass("compaction", None, 50_000, 1000),
        pass("message", None, 1000, 100),
    ];
    assert_eq!(
        price(
            "claude-sonnet-5",
            json!({ "input_tokens": 1000, "output_tokens": 100, "iterations": compacted })
        ),
        "0.113"
    );
    let fell_back = |output| {
        [
            pass("message", Some("claude-fable-5"), 1000, output),
            pass("fallback_message", Some("claude-opus-4-8"), 1000, 100),
        ]
    };
    assert_eq!(
        price("claude-opus-4-8", json!({ "iterations": fell_back(10) })),
        "0.018"
    );
    assert_eq!(
        price("claude-opus-4-8", json!({ "iterations": fell_back(0) })),
        "≥0.0075"
    );
}

#[test]
fn a_refusal_before_any_output_is_billed_only_in_some_categories() {
    for (category, content, expected) in [
        ("cyber", json!([]), "0"),
        ("bio", json!([]), "0.002"),
        ("cyber", json!([text("So")]), "0.002"),
    ] {
        let mut refusal = message("claude-sonnet-5", json!({ "input_tokens": 1000 }));
        (
            refusal["stop_reason"],
            refusal["stop_details"],
            refusal["content"],
        ) = ("refusal".into(), json!({ "category": category }), content);
        assert_eq!(total(&read(&refusal.to_string())), expected, "{refusal}");
    }
}

#[test]
fn usage_that_is_missing_makes_a_lower_bound() {
    let mut events = api::events_for("#advise");
    assert_eq!(total(&read(&api::sse(&events))), "0.021");
    let delta = events.len() - 2;
    assert_eq!(total(&read(&api::sse(&events[..delta]))), "≥0.00201");
    events[delta]["usage"]["iterations"].take();
    assert_eq!(total(&read(&api::sse(&events))), "≥0.006");
}

#[test]
fn a_response_counts_once_across_lines_forks_and_copies() {
    let early = |log: Log| {
        log.with("/message/usage/output_tokens", 3)
            .with("/message/stop_reason", Value::Null)
    };
    let partial = early(Log::default().prompt("go").block("msg_1", text("One")));
    let whole = partial.clone().block("msg_1", text("Two"));
    let fork = whole
        .clone()
        .with("/requestId", Value::Null)
        .turn("more", "Three");
    let home = Home::new();
    for (name, log) in [("a", &partial), ("b", &whole), ("c", &fork), ("d", &whole)] {
        home.write(&format!("claude/projects/p/{name}.jsonl"), log.text());
    }
    let all = report(&home, &[]);
    assert_eq!(
        [&all["usd"], &all["responses"], &all["complete"]],
        [&json!(0.006), &json!(2), &json!(true)]
    );
    assert_eq!(
        report(&home, &["claude/projects/p/a.jsonl"])["complete"],
        false
    );
}

#[test]
fn a_gateway_that_reuses_one_id_does_not_collapse_responses() {
    let reply = |log: Log, block, input: u32| {
        log.block("gw", block)
            .with("/requestId", Value::Null)
            .with("/message/usage/input_tokens", input)
    };
    let log = reply(
        Log::default().prompt("one"),
        call("t", "Read", json!({})),
        1000,
    )
    .user(json!([result("t", "ok")]));
    let log = reply(
        reply(log, text("Done"), 2000).prompt("two"),
        text("Done"),
        2000,
    );
    let home = Home::new();
    home.write("log", log.text());
    assert_eq!(
        (total(&read(&log.text())), &report(&home, &["log"])["usd"]),
        ("0.013".into(), &json!(0.013))
    );
}

#[test]
fn a_log_includes_its_sub_agents_and_names_what_is_unpriced() {
    let home = Home::new();
    home.write("session.jsonl", working_session().text());
    home.write(
        "session/subagents/deep/agent-1.jsonl",
        Log::default()
            .turn("help", "ok")
            .turn("again", "ok")
            .with("/message/model", "local")
            .of_agent("1")
            .text(),
    );
    let all = report(&home, &["session.jsonl"]);
    assert_eq!(
        [&all["usd"], &all["unpriced"], &all["complete"]],
        [&json!(0.03), &json!(["local"]), &json!(false)]
    );
    assert_eq!(
        [
            &all["advisor"]["calls"],
            &all["advisor"]["usd"],
            &all["models"]["claude-sonnet-5"]["usd"]
        ],
        [&json!(1), &json!(0.015), &json!(0.015)]
    );
    home.configure("models.local.prices = { input = 1, output = 10 }");
    assert_eq!(report(&home, &["session.jsonl"])["usd"], 0.032);
}

#[test]
fn days_are_local_and_cells_stay_text() {
    let (utc, east) = (Home::new(), Home::new().with("TZ", "EAST-9"));
    let log = working_session().text().replace("/made/up", "=cmd()");
    let csv = |home: &Home, arguments: &[&str]| {
        home.pipe(
            log.as_bytes(),
            &[&["cost", "-", "--csv"], arguments].concat(),
        )
        .with_status(0)
        .out
    };
    assert_has(&csv(&utc, &["--by", "day"]), "\n2026-03-01,");
    assert_has(
        &csv(&east, &["--by", "day", "--since", "2026-03-02"]),
        "\n2026-03-02,",
    );
    assert_lacks(
        &csv(&utc, &["--by", "day", "--since", "2026-03-02"]),
        "2026",
    );
    assert_has(&csv(&utc, &["--by", "project"]), "\n'=cmd(),");
}

#[test]
fn a_damaged_line_makes_the_total_a_lower_bound() {
    let (home, log) = (
        Home::new(),
        working_session()
            .text()
            .replacen(r#""usage":{"#, r#""usage":{{"#, 1),
    );
    assert_eq!(
        home.pipe(log.as_bytes(), &["cost", "-", "--json"]).json()["complete"],
        false
    );
    assert_eq!(total(&read(&log)), "≥0.027");
}

/// Consultations of 10,000 tokens, then 11,000 and so on, with this many minutes between them.
fn study(calls: u32, minutes: u32) -> AdvisorReport {
    let consulted = (0..calls).fold(Log::default(), |log, call| {
        let (id, tool, at) = (
            format!("msg_{call}"),
            format!("s{call}"),
            format!("2026-03-01T10:{:02}:00Z", call * minutes),
        );
        let iterations = [
            pass("message", None, 1000, 100),
            pass(
                "advisor_message",
                Some("claude-opus-4-8"),
                10_000 + 1000 * call,
                0,
            ),
        ];
        let log = log
            .prompt("go")
            .block(&id, consult(&tool))
            .with("/timestamp", at);
        log.block(&id, advice(&tool, "So."))
            .with("/message/usage/iterations", json!(iterations))
    });
    let (catalog, conversation) = (Catalog::built_in(), read(&consulted.text()).conversation);
    AdvisorReport::of(
        &catalog,
        &Statement::of(&catalog, &conversation, conversation.exchange_ids()),
        &Period::all_time(),
    )
}

#[test]
fn the_same_tokens_are_repriced_under_other_setups() {
    let study = study(3, 1);
    assert_eq!(
        [study.actual, study.without, study.advisor_alone].map(|amount| amount.to_string()),
        ["$0.1740", "~$0.0090", "~$0.0225"]
    );
    assert_eq!(
        study
            .other_advisors
            .iter()
            .find(|other| other.model == "opus-5-5")
            .unwrap()
            .total
            .unrounded(),
        "0.141"
    );
    assert_eq!(
        study
            .caching
            .iter()
            .map(|option| option.total.unrounded())
            .collect::<Vec<_>>(),
        ["0.174", "0.0945", "0.1395"]
    );
}

#[test]
fn the_cheapest_advisor_cache_depends_on_the_calls_and_their_times() {
    for (calls, minutes, expected) in [
        (1, 1, (Caching::Off, None)),
        (3, 1, (Caching::FiveMinutes, Some(2))),
        (3, 10, (Caching::OneHour, Some(3))),
    ] {
        assert_eq!(
            study(calls, minutes)
                .cheapest_caching()
                .map(|best| (best.setting, best.breaks_even_at)),
            Some(expected)
        );
    }
}

#[test]
fn a_cache_miss_gets_its_cause_and_its_price() {
    let exchange = |seconds: u32, edit: &dyn Fn(&mut Value)| {
        let mut body = json!({ "model": "claude-sonnet-5", "system": "A", "messages": [{ "role": "user", "content": "one" }] });
        if seconds > 0 {
            body["messages"].as_array_mut().unwrap().extend([
                json!({ "role": "assistant", "content": "hi" }),
                json!({ "role": "user", "content": "two" }),
            ]);
        }
        edit(&mut body);
        let reply = message(
            body["model"].as_str().unwrap(),
            json!({ "cache_creation_input_tokens": 10_000 }),
        );
        json!({ "request": { "method": "POST", "timestamp": seconds, "body": body }, "response": { "status_code": 200, "body": reply } })
    };
    let second_miss = |seconds, edit: &dyn Fn(&mut Value)| {
        let transcript = read(&lines(&[exchange(0, &|_| {}), exchange(seconds, edit)]));
        let misses = |id| {
            cache::misses(
                &Catalog::built_in(),
                &transcript.conversation,
                &transcript.store,
                id,
            )
        };
        let [first, second] = transcript
            .conversation
            .exchange_ids()
            .flat_map(misses)
            .collect::<Vec<_>>()
            .try_into()
            .unwrap();
        assert_eq!(first.reason, Reason::FirstRequest);
        format!("{}, {}", second.reason, second.lost)
    };
    assert_eq!(
        second_miss(600, &|_| {}),
        "expired: 10 min idle on a 5m cache, ~$0.0230"
    );
    assert_eq!(
        second_miss(10, &|body| body["system"] = "B".into()),
        "`system` changed, ~$0.0230"
    );
    assert_eq!(
        second_miss(10, &|body| body["model"] = "claude-opus-4-8".into()),
        "the model changed from sonnet-5 to opus-4-8, ~$0.0575"
    );
    assert_eq!(
        second_miss(10, &|_| {}),
        "unknown: the transcript shows no cause, ~$0.0230"
    );
}
