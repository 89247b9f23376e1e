//! What one response costs. Each expected figure is worked out from the list prices.

use serde_json::{Value, json};

use super::client::iteration;
use crate::support::log::text;
use crate::support::{api, read, total};

fn message(model: &str, mut usage: Value) -> Value {
    if usage.is_object() && usage.get("output_tokens").is_none() {
        usage["output_tokens"] = 0.into();
    }

    json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": model,
        "content": [text("hi")], "stop_reason": "end_turn", "usage": usage,
    })
}

fn price(model: &str, usage: Value) -> String {
    total(&read(&message(model, usage).to_string()))
}

#[test]
fn each_iteration_is_priced_at_its_own_model_and_the_top_level_is_not_added() {
    let iterations = [
        iteration("message", None, 1128, 135),
        iteration("advisor_message", Some("claude-opus-4-8"), 2543, 18),
        iteration("message", None, 1283, 10),
    ];
    let usage = json!({ "input_tokens": 2411, "output_tokens": 145, "iterations": iterations });
    assert_eq!(price("claude-sonnet-5", usage), "0.019437");

    let iterations = [
        iteration("message", None, 1051, 35),
        iteration("advisor_message", Some("claude-opus-4-7"), 2728, 3880),
        iteration("message", None, 3676, 3356),
    ];
    let usage = json!({ "input_tokens": 4727, "output_tokens": 3391, "iterations": iterations });
    assert_eq!(price("claude-sonnet-4-6", usage), "0.175686");
}

#[test]
fn the_context_is_what_the_last_iteration_read_and_wrote() {
    let iterations = [
        iteration("message", None, 1128, 135),
        iteration("advisor_message", Some("claude-opus-4-8"), 2543, 18),
        iteration("message", None, 1283, 10),
    ];
    let transcript =
        read(&message("claude-sonnet-5", json!({ "iterations": iterations })).to_string());

    let usage = transcript.conversation.exchanges()[0].usage();
    assert_eq!(usage.as_ref().unwrap().context(), 1293);
}

#[test]
fn cache_reads_have_each_models_own_price() {
    let usage = json!({ "cache_read_input_tokens": 1_000_000 });

    assert_eq!(price("claude-sonnet-5", usage.clone()), "0.2");
    assert_eq!(price("claude-sonnet-5-5", usage.clone()), "0.1");
    assert_eq!(price("claude-fable-5-1", usage), "0.25");
}

#[test]
fn cache_writes_last_five_minutes_unless_they_are_said_to_last_an_hour() {
    let mut usage = json!({ "cache_creation_input_tokens": 3000 });
    assert_eq!(price("claude-sonnet-5", usage.clone()), "0.0075");

    for stated_short in [1000, 0] {
        usage["cache_creation"] =
            json!({ "ephemeral_5m_input_tokens": stated_short, "ephemeral_1h_input_tokens": 2000 });
        assert_eq!(price("claude-sonnet-5", usage.clone()), "0.0105");
    }
}

#[test]
fn a_long_prompt_costs_more_only_on_some_models() {
    let mut usage = json!({ "input_tokens": 100_000, "output_tokens": 1000 });
    assert_eq!(price("claude-haiku-5-5", usage.clone()), "0.0105");

    usage["cache_read_input_tokens"] = 1000.into();
    assert_eq!(price("claude-haiku-5-5", usage), "0.05255");

    let usage = json!({ "input_tokens": 300_000, "output_tokens": 1000 });
    assert_eq!(price("claude-sonnet-4-5", usage), "1.8225");
    assert_eq!(
        price("claude-sonnet-5", json!({ "input_tokens": 900_000 })),
        "1.8"
    );
}

#[test]
fn speed_routing_tier_and_region_multiply_the_price() {
    let mut usage = json!({ "input_tokens": 1000, "speed": "fast" });
    assert_eq!(price("claude-opus-4-8", usage.clone()), "0.01");

    usage["inference_geo"] = "us".into();
    assert_eq!(price("claude-opus-4-8", usage), "0.011");

    let batched = json!({ "input_tokens": 1000, "service_tier": "batch" });
    assert_eq!(price("claude-sonnet-5", batched), "0.001");

    let regional = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
    assert_eq!(price(regional, json!({ "input_tokens": 1000 })), "0.0011");
}

#[test]
fn web_searches_are_billed_by_number() {
    let usage = json!({ "input_tokens": 1000, "server_tool_use": { "web_search_requests": 3 } });
    assert_eq!(price("claude-sonnet-5", usage), "0.032");
}

#[test]
fn counts_may_be_strings_or_floats_but_not_negative() {
    let usage = json!({ "input_tokens": "1000", "output_tokens": 100.0 });
    assert_eq!(price("claude-sonnet-5", usage), "0.003");
    assert_eq!(
        price("claude-sonnet-5", json!({ "input_tokens": -1 })),
        "≥0"
    );
}

#[test]
fn an_unknown_model_gets_no_price_from_a_relative() {
    assert_eq!(
        price("claude-opus-5-9", json!({ "input_tokens": 1000 })),
        "≥0"
    );
}

#[test]
fn routing_reaches_the_advisor_and_fast_mode_does_not() {
    let iterations = [
        iteration("message", None, 1000, 0),
        iteration("advisor_message", Some("claude-opus-4-8"), 1000, 0),
    ];
    let usage = json!({ "speed": "fast", "inference_geo": "us", "iterations": iterations });
    assert_eq!(price("claude-opus-4-8", usage), "0.0165");
}

#[test]
fn a_compaction_iteration_is_billed() {
    let iterations = [
        iteration("compaction", None, 50_000, 1000),
        iteration("message", None, 1000, 100),
    ];
    let usage = json!({ "input_tokens": 1000, "output_tokens": 100, "iterations": iterations });
    assert_eq!(price("claude-sonnet-5", usage), "0.113");
}

#[test]
fn the_attempt_before_a_fallback_is_billed_if_it_wrote_anything() {
    for (output, expected) in [(10, "0.018"), (0, "≥0.0075")] {
        let iterations = [
            iteration("message", Some("claude-fable-5"), 1000, output),
            iteration("fallback_message", Some("claude-opus-4-8"), 1000, 100),
        ];
        assert_eq!(
            price("claude-opus-4-8", json!({ "iterations": iterations })),
            expected
        );
    }
}

#[test]
fn a_refusal_before_any_output_is_billed_only_in_some_categories() {
    for (category, content, expected) in [
        ("cyber", json!([]), "0"),
        ("bio", json!([]), "0.002"),
        ("cyber", json!([text("So")]), "0.002"),
    ] {
        let mut refusal = message("claude-sonnet-5", json!({ "input_tokens": 1000 }));
        refusal["stop_reason"] = "refusal".into();
        refusal["stop_details"] = json!({ "category": category });
        refusal["content"] = content;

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
