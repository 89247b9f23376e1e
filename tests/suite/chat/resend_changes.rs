//! A captured request stays valid under every change, by the made-up API's own rules.

use counsel::chat::resend::{CapturedRequest, Source};
use counsel::config::{Config, Resources, Settings};
use counsel::model::ExchangeId;
use serde_json::{Value, json};

use crate::support::api::{self, Reply};
use crate::support::log::{result, text};
use crate::support::program::Home;
use crate::support::{assert_has, assert_lacks, capture, read};

const MODELS: [&str; 6] = [
    "haiku-4-5",
    "haiku-5-5",
    "sonnet-5",
    "opus-4-8",
    "sonnet-5-5",
    "opus-5-5",
];

fn resources() -> Resources {
    Config::parse("", Home::new().folders()).unwrap().resources
}

fn captured(body: &Value, resources: &Resources) -> CapturedRequest {
    let source = Source::of(read(&body.to_string()), ExchangeId::new(0), resources);
    source.unwrap().request
}

/// `flags` is such as `model=opus-5-5 cache=1h`.
fn try_change(
    request: &CapturedRequest,
    flags: &str,
    resources: &Resources,
) -> anyhow::Result<CapturedRequest> {
    let mut settings = Settings::default();
    let mut asked = Vec::new();
    for (name, value) in flags.split(' ').filter_map(|flag| flag.split_once('=')) {
        let setting = name.parse().unwrap();
        settings.enter(setting, value, resources).unwrap();
        asked.push(setting);
    }
    request.changed(&settings, &asked, &resources.catalog)
}

fn change(body: &Value, flags: &str) -> Value {
    let resources = resources();
    let changed = try_change(&captured(body, &resources), flags, &resources).unwrap();
    serde_json::from_str(&changed.body).unwrap()
}

fn on(model: &str, advisor: &str, prompt: &str) -> Value {
    let mut request = api::request(prompt);
    request["model"] = format!("claude-{model}").into();
    request["tools"][0]["model"] = format!("claude-{advisor}").into();
    request["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "bash", "input_schema": {} }));
    request
}

fn with(mut request: Value, fields: Value) -> Value {
    request
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    request
}

fn samples() -> Vec<Value> {
    let deferred = on("opus-5-5", "opus-5-5", "#defer");
    let answer = capture::message(&deferred, 0);
    let call = answer["content"].as_array().unwrap().last().unwrap();

    vec![
        capture::continued(&on("opus-5-5", "opus-5-5", "#advise"), &[text("and?")]),
        capture::continued(&on("sonnet-5", "opus-4-8", "#pause"), &[]),
        capture::continued(&deferred, &[result(call["id"].as_str().unwrap(), "done")]),
        with(
            on("haiku-4-5", "opus-4-8", "hi"),
            json!({ "thinking": { "type": "enabled", "budget_tokens": 1500 } }),
        ),
        with(
            on("sonnet-5", "opus-4-8", "hi"),
            json!({ "thinking": { "type": "disabled" }, "tool_choice": { "type": "tool", "name": "advisor" } }),
        ),
    ]
}

#[test]
fn every_change_of_model_advisor_effort_and_caches_is_accepted() {
    let resources = resources();
    let others = [
        "",
        "effort=low cache=1h",
        "effort=xhigh advisor-cache=5m",
        "system=new cache=off",
        "thinking=off",
    ];

    for sample in samples() {
        let request = captured(&sample, &resources);
        for model in MODELS {
            for advisor in ["", "advisor=off", "advisor=opus-5-5"] {
                for other in others {
                    let flags = format!("model={model} {advisor} {other}");
                    let changed = try_change(&request, &flags, &resources).unwrap();

                    let body = serde_json::from_str(&changed.body).unwrap();
                    if let Reply::Rejection(_, why) =
                        api::respond(&body, &changed.betas.join(","), 1)
                    {
                        panic!("{flags}: {why}\n{body}");
                    }
                    assert_eq!(body["model"], format!("claude-{model}"));
                }
            }
        }
    }
}

#[test]
fn thinking_stays_on_or_off_under_the_new_models_own_type() {
    let adaptive = with(api::request("hi"), json!({ "max_tokens": 128_000 }));
    let budgeted = change(&adaptive, "model=haiku-4-5");
    assert_eq!(budgeted["max_tokens"], 64_000);
    assert_eq!(
        budgeted["thinking"],
        json!({ "type": "enabled", "budget_tokens": 32_000 })
    );
    assert_eq!(
        change(&budgeted, "model=sonnet-5")["thinking"],
        json!({ "type": "adaptive" })
    );

    let off = with(
        api::request("hi"),
        json!({ "thinking": { "type": "disabled" } }),
    );
    assert_eq!(
        change(&off, "model=sonnet-5-5")["thinking"]["type"],
        "between_tools"
    );

    let hard = change(&off, "model=opus-5 effort=max");
    assert_eq!(hard["output_config"]["effort"], "max");
    assert_eq!(hard["thinking"]["type"], "adaptive");
}

#[test]
fn the_cache_changes_at_every_breakpoint_and_nowhere_else() {
    let mark = json!({ "type": "ephemeral" });
    let schema = json!({ "properties": { "cache_control": { "type": "string" } } });
    let mut request = with(
        api::request("hi"),
        json!({
            "system": [{ "type": "text", "text": "rules", "cache_control": mark }],
            "tools": [{ "name": "look", "input_schema": schema }],
        }),
    );
    request["messages"][0]["content"][0]["cache_control"] = mark;

    assert_eq!(change(&request, "cache=5m"), request);
    let hour = change(&request, "cache=1h");
    assert_eq!(hour.to_string().matches(r#""ttl":"1h""#).count(), 2);
    assert_eq!(
        change(&hour, "system=other")["system"][0]["cache_control"]["ttl"],
        "1h"
    );

    let off = change(&request, "cache=off");
    assert_lacks(&off.to_string(), "ephemeral");
    assert_eq!(off["tools"], request["tools"]);
    assert_eq!(change(&off, "cache=1h")["cache_control"]["ttl"], "1h");
}

#[test]
fn an_effort_that_a_message_sets_follows_the_flag() {
    let mut request = api::request("hi");
    let message = json!({ "role": "system", "content": [], "output_config": { "effort": "high" } });
    request["messages"].as_array_mut().unwrap().push(message);

    assert_eq!(
        change(&request, "effort=low")["messages"][1]["output_config"]["effort"],
        "low"
    );
    assert_eq!(
        change(&request, "model=haiku-4-5")["messages"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_change_that_no_edit_can_make_valid_is_refused() {
    let resources = resources();
    let mut prefill = with(
        api::request("hi"),
        json!({ "model": "claude-haiku-4-5", "thinking": null }),
    );
    prefill["messages"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "role": "assistant", "content": "{" }));
    let threaded = with(
        api::request("hi"),
        json!({ "thread": { "type": "continue" } }),
    );

    for (body, flags, cause) in [
        (prefill, "model=sonnet-5", "prefill"),
        (threaded, "system=new", "thread"),
    ] {
        let error = try_change(&captured(&body, &resources), flags, &resources).unwrap_err();
        assert_has(&error.to_string(), cause);
    }
}

#[test]
fn a_request_for_a_cloud_is_put_as_the_claude_api_takes_it() {
    let resources = resources();
    let body = with(
        api::request("hi"),
        json!({
            "model": "us.anthropic.claude-sonnet-5",
            "anthropic_version": "bedrock-2023-05-31",
            "anthropic_beta": ["made-up-2026-01-01"],
        }),
    );

    let request = captured(&body, &resources);
    assert_eq!(request.body.to_string(), api::request("hi").to_string());
    assert_eq!(request.betas, ["made-up-2026-01-01"]);
}

#[test]
fn an_advisor_that_the_new_model_does_not_take_gives_way() {
    let paused = capture::continued(&on("sonnet-5", "opus-4-8", "#pause"), &[]);
    let advisor_on =
        |model: &str| change(&paused, &format!("model={model}"))["tools"][0]["model"].clone();

    assert_eq!(advisor_on("haiku-5-5"), "claude-opus-4-8");
    for model in ["opus-5-5", "sonnet-5-6"] {
        assert_ne!(advisor_on(model), "claude-opus-4-8");
    }
    assert_lacks(&change(&paused, "model=opus-4-5").to_string(), "advisor");
}
