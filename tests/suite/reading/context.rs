//! Which part of the context cost what. Sonnet 5 costs $2 in, $10 out, $2.50 written and $0.20 read.

use counsel::analysis::context::{ContextReport, Part, PartKind, Subjects};
use counsel::catalog::Catalog;
use counsel::export::Format;
use counsel::transcript::Transcript;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::client::{cost_state, model_usage};
use super::sized_log::{PREAMBLE, SHORT, SizedLog, words};
use crate::support::log::{Log, call, text};
use crate::support::pictures::screenshot;
use crate::support::program::Home;
use crate::support::{api, assert_has, assert_lacks, export, lines, read};

pub fn report_on(transcript: &Transcript) -> ContextReport {
    ContextReport::of_transcript(
        &Catalog::built_in(),
        transcript,
        transcript.conversation.head(),
        Subjects::OfAll,
    )
}

fn report(log: &SizedLog) -> ContextReport {
    let report = report_on(&read(&log.text()));
    assert_adds_up(&report);
    assert!(
        report
            .parts
            .iter()
            .all(|part| part.kind != PartKind::Unexplained)
    );
    report
}

#[track_caller]
pub fn assert_adds_up(report: &ContextReport) {
    let sum: Decimal = report.parts.iter().map(|part| part.costs.total()).sum();
    assert_eq!(sum, report.total.usd);

    for Part { costs, .. } in &report.parts {
        let shares = [
            costs.output,
            costs.written,
            costs.read,
            costs.rewritten,
            costs.advisor,
            costs.other,
        ];
        assert!(
            shares.iter().all(|share| *share >= Decimal::ZERO),
            "{costs:?}"
        );
    }
}

#[track_caller]
fn result<'a>(report: &'a ContextReport, id: &str) -> &'a Part {
    let is_wanted = |part: &&Part| {
        part.kind == PartKind::ToolResult && part.subject.call_id.as_deref() == Some(id)
    };
    report.parts.iter().find(is_wanted).unwrap()
}

#[track_caller]
fn costliest(report: &ContextReport, kind: PartKind) -> &Part {
    report.parts.iter().find(|part| part.kind == kind).unwrap()
}

pub fn usd(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[test]
fn a_result_with_an_image_is_sized_by_its_text_too() {
    let content = json!([screenshot(100), text(&words(40_000))]);
    let result = json!({ "type": "tool_result", "tool_use_id": "a", "content": content });
    let log = Log::default()
        .prompt("Look")
        .block("msg_1", call("a", "Browse", json!({})))
        .user(json!([result]));

    let report = report_on(&read(&log.text()));

    let mut parts = report.parts.iter();
    let result = parts.find(|part| part.kind == PartKind::ToolResult);
    let tokens = result.unwrap().tokens;
    assert!((30_000..50_000).contains(&tokens), "{tokens}");
}

#[test]
fn a_result_is_written_once_and_then_read_by_every_request() {
    let report = report(
        &SizedLog::new()
            .prompt()
            .read("a", 40_000)
            .read("b", 500)
            .answer()
            .turn(),
    );

    let big = result(&report, "a");
    assert_eq!(
        (big.tokens, big.requests, big.is_estimate),
        (40_000, 3, false)
    );
    assert_eq!(big.costs.written, usd("0.1"));
    assert_eq!(big.costs.read, usd("0.016"));
    assert_eq!(big.costs.total(), usd("0.116"));

    assert_eq!(report.parts[0].subject.call_id.as_deref(), Some("a"));
    assert_eq!(costliest(&report, PartKind::Preamble).tokens, PREAMBLE);
    assert_eq!(
        costliest(&report, PartKind::ToolUse).costs.output,
        usd("0.0001")
    );
}

#[test]
fn usage_decides_a_size_and_bytes_only_divide_it() {
    let calls = [call("a", "Read", json!({})), call("b", "Read", json!({}))];
    let mut log = SizedLog::new()
        .prompt()
        .respond(&calls, 20)
        .result("a", 3000)
        .result("b", 1000);
    log.context += 4000;
    let report = report(&log.answer());

    assert_eq!(
        result(&report, "a").tokens + result(&report, "b").tokens,
        8000
    );
    assert!(result(&report, "a").tokens.abs_diff(6000) < 20);
    assert!(result(&report, "a").is_estimate);
}

#[test]
fn a_miss_writes_what_lies_beyond_the_break_again() {
    let log = SizedLog::new()
        .prompt()
        .read("a", 10_000)
        .answer()
        .prompt()
        .reading_only(PREAMBLE)
        .answer();
    let report = report(&log);

    assert_eq!(result(&report, "a").costs.rewritten, usd("0.025"));
    assert_eq!(
        costliest(&report, PartKind::Preamble).costs.rewritten,
        Decimal::ZERO
    );
    let marks: Vec<_> = report
        .samples
        .iter()
        .map(|sample| sample.missed_cache)
        .collect();
    assert_eq!(marks, [false, false, true]);
}

#[test]
fn the_advisor_reads_every_part_at_its_own_price_and_advice_bears_its_output() {
    let report = report(
        &SizedLog::new()
            .prompt()
            .read("a", 10_000)
            .consult("s")
            .turn(),
    );

    assert_eq!(result(&report, "a").costs.advisor, usd("0.05"));
    assert_eq!(
        costliest(&report, PartKind::Preamble).costs.advisor,
        usd("0.1")
    );
    assert_eq!(
        costliest(&report, PartKind::AdvisorInstructions)
            .costs
            .advisor,
        usd("0.0075")
    );

    let advice = costliest(&report, PartKind::Advice);
    assert_eq!((advice.tokens, advice.costs.advisor), (300, usd("0.05")));
}

#[test]
fn a_compaction_ends_every_part_but_the_preamble() {
    let report = report(
        &SizedLog::new()
            .prompt()
            .read("a", 10_000)
            .answer()
            .compact(2000)
            .answer()
            .turn(),
    );

    assert_eq!(result(&report, "a").requests, 1);
    assert_eq!(costliest(&report, PartKind::Preamble).requests, 4);
    assert_eq!(costliest(&report, PartKind::Summary).tokens, 2000);
    assert!(report.samples[2].follows_compaction);
}

#[test]
fn cleared_results_cost_no_more_whether_or_not_the_log_names_them() {
    for (named, cleared, kept) in [(json!(["b"]), "b", "a"), (json!([]), "a", "b")] {
        let boundary = json!({
            "type": "system", "subtype": "microcompact_boundary",
            "microcompactMetadata": { "compactedToolIds": named },
        });
        let mut log = SizedLog::new()
            .prompt()
            .read("a", 9000)
            .read("b", 9000)
            .answer()
            .add(boundary);
        log.context -= 9000;
        let report = report(&log.reading_only(PREAMBLE).turn().turn());

        assert_eq!(result(&report, cleared).costs.rewritten, Decimal::ZERO);
        assert_eq!(result(&report, kept).costs.rewritten, usd("0.0225"));
    }
}

#[test]
fn thinking_that_is_dropped_at_a_prompt_is_paid_for_only_as_output() {
    let thought = json!({ "type": "thinking", "thinking": words(4000), "signature": words(4000) });
    let mut log = SizedLog::new()
        .prompt()
        .read("a", 5000)
        .respond(&[thought, text(&words(SHORT))], 4010);
    log.context -= 4000;
    let report = report(&log.turn().turn());

    let thinking = costliest(&report, PartKind::Thinking);
    assert!(thinking.costs.total() - thinking.costs.output < usd("0.0001"));
    assert_eq!(result(&report, "a").costs.read, usd("0.002"));
}

#[test]
fn a_dead_branch_costs_only_while_it_lives() {
    let trunk = SizedLog::new().prompt().read("kept", 1000).answer();
    let log = trunk
        .clone()
        .prompt()
        .read("dead", 8000)
        .answer()
        .rewind_to(&trunk)
        .read("new", 2000)
        .answer();
    let report = report(&log);

    assert_eq!(result(&report, "dead").requests, 1);
    assert_eq!(result(&report, "kept").requests, 5);
    assert_eq!(result(&report, "new").tokens, 2000);
    assert_eq!(report.samples.len(), 4);
}

#[test]
fn without_final_usage_a_call_and_its_result_share_the_difference() {
    let log = SizedLog::new()
        .prompt()
        .respond(&[call("a", "Read", json!({}))], SHORT)
        .with("/message/stop_reason", Value::Null)
        .with("/message/usage/output_tokens", 1)
        .result("a", 10_000)
        .answer();
    let report = report(&log);

    assert!(result(&report, "a").tokens.abs_diff(10_000) < 20);
    assert!(result(&report, "a").is_estimate);
    assert!(report.total.to_string().starts_with('≥'));
}

#[test]
fn a_log_that_begins_midway_does_not_pass_its_history_off_as_the_preamble() {
    let mut log = SizedLog::new()
        .prompt()
        .with("/parentUuid", "not-in-this-file");
    log.context += 60_000;
    let report = report(&log.answer().prompt().reading_only(PREAMBLE).answer());

    assert_eq!(costliest(&report, PartKind::Preamble).tokens, PREAMBLE);
    assert_eq!(costliest(&report, PartKind::EarlierHistory).tokens, 60_000);
}

fn json_report(home: &Home, arguments: &[&str]) -> Value {
    let arguments = [&["context", "--json"], arguments].concat();
    home.run(&arguments).with_status(0).json()
}

fn part_of_kind<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let parts = report["parts"].as_array().unwrap();
    parts.iter().find(|part| part["kind"] == kind).unwrap()
}

#[test]
fn a_sub_agent_rolls_up_under_its_call_and_a_remainder_is_named() {
    let task = call("t", "Task", json!({ "prompt": "dig" }));
    let main = Log::default()
        .prompt("go")
        .block("msg_1", task)
        .add(cost_state(model_usage(3500, 350)));
    let agent = Log::default()
        .turn("dig", "Found it")
        .turn("more", "And more")
        .of_agent("1");

    let home = Home::new();
    home.write("s.jsonl", main.text());
    home.write("s/subagents/agent-1.jsonl", agent.text());
    let report = json_report(&home, &["s.jsonl"]);

    let sub_agent = part_of_kind(&report, "sub_agent");
    assert_eq!(sub_agent["id"], "t");
    assert_eq!(sub_agent["usd"], 0.006);
    assert_eq!(sub_agent["requests"], 2);
    assert_eq!(part_of_kind(&report, "remainder")["usd"], 0.0015);
    assert_eq!(report["usd"], 0.0105);
}

fn request_with_tools() -> Value {
    let tool = |name: &str, tokens| json!({ "name": name, "description": words(tokens), "input_schema": {} });
    let mut request = api::request("hello");
    request["system"] = words(1000).into();
    request["tools"] = json!([
        tool("Bash", 2000),
        tool("mcp__docs__find", 3000),
        tool("mcp__docs__get", 4000)
    ]);
    request
}

#[test]
fn a_recorded_preamble_is_split_by_tool_and_server() {
    let mut answer = super::client::message(
        "msg_1",
        text("Hi"),
        json!({ "input_tokens": 20_000, "output_tokens": 5 }),
    );
    answer["model"] = request_with_tools()["model"].clone();
    let exchange = json!({
        "request": { "method": "POST", "body": request_with_tools() },
        "response": { "status_code": 200, "body": answer },
    });
    let report = report_on(&read(&lines(&[exchange])));

    for (part, (name, tokens)) in report.parts.iter().zip([
        ("MCP server docs", 14_000),
        ("tool Bash", 4000),
        ("system prompt", 2000),
    ]) {
        assert_eq!(part.subject.text, name);
        assert!(part.tokens.abs_diff(tokens) < 50, "{part:?}");
    }
    assert_adds_up(&report);
}

#[test]
fn input_with_no_usage_gets_sizes_only_and_says_so() {
    let run = Home::new().pipe(
        request_with_tools().to_string().as_bytes(),
        &["context", "-"],
    );
    let shown = run.with_status(0).out;

    assert_has(&shown, "sizes only");
    assert_has(&shown, "MCP server docs");
    assert_lacks(&shown, "$");
}

#[test]
fn a_folder_ranks_tools_and_files_with_each_response_once() {
    let first = SizedLog::new()
        .prompt()
        .read("a", 40_000)
        .tool("b", "Edit", "/made/up/a.rs", 100)
        .answer();
    let resumed = first.clone().prompt().tool("c", "Bash", "", 1000).answer();
    let home = Home::new();
    home.write("logs/first.jsonl", first.text());
    home.write("logs/resumed.jsonl", resumed.text());

    let together = json_report(&home, &["logs"]);
    let alone = json_report(&home, &["logs/resumed.jsonl"]);
    assert_eq!(together["usd"], alone["usd"]);

    for list in ["tools", "files"] {
        assert_eq!(together[list][0]["label"], alone[list][0]["label"]);
        assert_eq!(together[list][0]["usd"], alone[list][0]["usd"]);
    }
    assert_eq!(together["files"][0]["label"], "/made/up/a.rs");
    assert_eq!(together["tools"][0]["label"], "Read");
    assert_has(&home.run(&["context", "logs"]).out, "by file");
}

fn eventful_log() -> SizedLog {
    let log = SizedLog::new()
        .prompt()
        .read("schema", 30_000)
        .consult("s")
        .turn();
    let log = log
        .prompt()
        .reading_only(PREAMBLE)
        .tool("b", "Bash", "", 12_000)
        .answer();
    log.compact(3000).read("main", 4000).answer()
}

#[test]
fn the_command_shows_the_chart_and_the_costliest_parts() {
    let run = Home::new().pipe(
        eventful_log().text().as_bytes(),
        &["context", "-", "--top", "6"],
    );
    insta::assert_snapshot!(run.with_status(0).out);
}

#[test]
fn the_page_has_the_chart_and_no_markup_from_outside() {
    let log = eventful_log()
        .prompt()
        .tool("x", "<script>", "<img src=x>", 50_000)
        .answer();
    let page = export(&read(&log.text()), Format::Html);

    assert_has(&page, "aria-label=\"The context over time\"");
    assert_has(&page, "Read: schema.rs");
    assert_has(&page, "history rewritten at a prompt");
    assert_lacks(&page, "<script");
    assert_lacks(&page, "<img");
}
