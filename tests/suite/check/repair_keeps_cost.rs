//! A repair never changes what a log cost, nor how many responses it has.

use counsel::catalog::Catalog;
use counsel::check;
use counsel::transcript::Transcript;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::helpers::{
    MoreRecords, asked, bash, breakpoint, encrypted_advice, repaired, result_of, thinking,
};
use crate::support::log::{Log, advice, call, consult, result, text};
use crate::support::pictures::image;
use crate::support::program::Home;
use crate::support::{assert_has, read, seeded, total};

/// One record, or a few that belong together.
#[derive(Clone, Debug)]
enum Step {
    /// One line of the response that is under way. Each has more output than the one before.
    Block(Value),
    /// A further line, and the only one to say what the advisor cost.
    BlockWithIterations(Value),
    /// An advisor call and its advice, with something between them or not.
    Consult(Option<Value>),
    User(Value),
    /// A result that is all that tells of a sub-agent's usage.
    AgentResult(&'static str),
    Compact,
}

const ERRORS: &[&str] = &[
    "529 Overloaded",
    "400 no kites",
    "400 text content blocks must contain non-whitespace text",
    "400 Invalid `signature` in `thinking` block",
    "400 Advisor tool result content could not be processed.",
    "400 Could not process image",
    "400 `tool_use` ids must be unique",
    "400 due to tool use concurrency issues.",
    "400 was found without a corresponding `advisor_tool_result` block",
];

fn any_step() -> impl Strategy<Value = Step> {
    let blocks = vec![
        text("So"),
        text(""),
        text(" "),
        thinking(""),
        breakpoint(thinking("ok")),
        bash("a"),
        bash("b:0"),
        call("c", "Agent", json!({})),
        call("c", "Agent", json!("cut")),
        consult("srvtoolu_open"),
        advice("srvtoolu_lost", "So"),
    ];
    let replies = vec![
        json!("Next"),
        json!(""),
        json!([result("a", "ok")]),
        json!([text("First"), result("b:0", "ok")]),
        json!([result_of("a", [image("image/png", b"")])]),
    ];
    let intruders = vec![
        json!({ "type": "system", "subtype": "local_command" }),
        json!({ "type": "user", "message": { "role": "user", "content": "Wait!" } }),
    ];

    prop_oneof![
        6 => select(blocks.clone()).prop_map(Step::Block),
        1 => select(blocks).prop_map(Step::BlockWithIterations),
        2 => prop::option::of(select(intruders)).prop_map(Step::Consult),
        5 => select(replies).prop_map(Step::User),
        1 => select(&["c", "lost"][..]).prop_map(Step::AgentResult),
        1 => Just(Step::Compact),
    ]
}

fn with_agent_usage(log: Log) -> Log {
    let report = json!({
        "status": "completed", "agentId": format!("agent{}", log.records.len()), "totalToolUseCount": 0,
        "resolvedModel": "claude-haiku-4-5", "usage": { "input_tokens": 7000, "output_tokens": 700 },
    });
    log.with("/toolUseResult", report)
}

fn write_log(steps: &[Step]) -> Log {
    let iterations = json!([
        { "type": "message", "input_tokens": 1000, "output_tokens": 900 },
        { "type": "advisor_message", "model": "claude-opus-4-8", "input_tokens": 2000, "output_tokens": 200 },
    ]);
    let mut log = asked();
    let mut response = "msg_first".to_owned();

    for (number, step) in steps.iter().cloned().enumerate() {
        if matches!(step, Step::User(_) | Step::AgentResult(_) | Step::Compact) {
            response = format!("msg_{number}");
        }
        log = match step {
            Step::Block(block) => log
                .block(&response, block)
                .with("/message/usage/output_tokens", 100 + number),
            Step::BlockWithIterations(block) => log
                .block(&response, block)
                .with("/message/usage/iterations", iterations.clone()),
            Step::Consult(intruder) => {
                let id = format!("srvtoolu_{number}");
                let called = log.block(&response, consult(&id));
                let waiting = intruder.into_iter().fold(called, Log::add);
                waiting.block(&response, encrypted_advice(&id))
            }
            Step::User(content) => log.user(content),
            Step::AgentResult(id) => with_agent_usage(log.user(json!([result(id, "Done")]))),
            Step::Compact => log.compacted(),
        };
    }
    log
}

fn responses(transcript: &Transcript) -> usize {
    let exchanges = transcript.conversation.exchanges().iter();
    exchanges.filter(|exchange| exchange.is_response()).count()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_damage_is_repaired_at_no_change_in_cost(
        steps in prop::collection::vec(any_step(), 1..16),
        error in prop::option::of(select(ERRORS)),
    ) {
        let mut log = write_log(&steps);
        if let Some(error) = error {
            log = log.error(&format!("API Error: {error}"));
        }
        let original = log.text();

        let copy = check::repair(&Catalog::built_in(), &original).unwrap();
        let before = read(&original);
        let after = read(&copy.text);
        prop_assert_eq!(total(&after), total(&before));
        prop_assert_eq!(responses(&after), responses(&before));

        // All that may be left is a 400 whose cause is not in the log.
        for finding in &copy.remaining {
            prop_assert_eq!(Some(finding.api_error.as_str()), error.map(|error| &error[4..]), "{:?}", copy);
        }
        let again = check::repair(&Catalog::built_in(), &copy.text).unwrap();
        prop_assert_eq!(again.text, copy.text);
    }
}

#[test]
fn the_cost_command_gives_the_same_figures_for_a_copy() {
    let log = write_log(&[
        Step::Consult(None),
        Step::BlockWithIterations(text("")),
        Step::User(json!("Next")),
        Step::Block(text("")),
        Step::AgentResult("lost"),
    ]);
    let home = Home::new();
    home.write("log.jsonl", log.text());
    home.run(&["check", "log.jsonl", "--repair", "copy.jsonl"])
        .with_status(0);

    let before = home.run(&["cost", "log.jsonl", "--json"]).json();
    let after = home.run(&["cost", "copy.jsonl", "--json"]).json();
    // $0.026 with advice, $0.00303 for the empty answer, and $0.0105 for the sub-agent.
    assert_eq!(before["usd"], 0.03953);
    for figure in ["usd", "responses", "complete"] {
        assert_eq!(after[figure], before[figure]);
    }
}

#[test]
fn a_sub_agents_result_gets_a_call_and_is_not_removed() {
    let log = asked()
        .block("msg_1", call("t", "Agent", json!({})))
        .compacted()
        .user(json!([result("t", "The agent's findings")]));

    assert_has(
        &repaired(&with_agent_usage(log).text()),
        "The agent's findings",
    );
}

#[test]
fn a_copy_that_would_cost_something_else_is_not_written() {
    // This gateway gives every response one id. Only the open call makes these two lines one response.
    let log = asked()
        .block("same", consult("srvtoolu_1"))
        .with("/requestId", Value::Null)
        .prompt("Next")
        .block("same", text("So"))
        .with("/requestId", Value::Null)
        .error("API Error: 400 was found without a corresponding `advisor_tool_result` block");
    let home = Home::new();
    home.write("log", log.text());

    let refusal = home
        .run(&["check", "log", "--repair", "copy"])
        .with_status(2);
    assert_has(&refusal.errors, "no copy was written");
    assert!(!home.path("copy").exists());
}
