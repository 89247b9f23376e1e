//! What the made-up API rejects. It shares no code with counsel's own rules, or it could not test them.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn blocks(body: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list(&body["messages"])
        .iter()
        .flat_map(|message| list(&message["content"]))
}

pub fn advisor(body: &Value) -> Option<&str> {
    list(&body["tools"])
        .iter()
        .find(|tool| tool["name"] == "advisor")
        .map(|tool| text(&tool["model"]))
}

fn binds_thinking(body: &Value) -> bool {
    text(&body["model"]).ends_with("-5-5")
}

pub fn signature(body: &Value) -> String {
    let mut hasher = DefaultHasher::new();
    (body["system"].to_string(), body["tools"].to_string()).hash(&mut hasher);
    if binds_thinking(body) {
        format!("bound-{:x}", hasher.finish())
    } else {
        "free".into()
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// The id of the advisor call that the next response has to answer, if any.
pub fn examine<'a>(body: &'a Value, betas: &str) -> Result<Option<&'a str>, String> {
    settings(body, betas)?;
    let (mut client_calls, mut server_call) = (Vec::<&Value>::new(), None);
    for (index, message) in list(&body["messages"]).iter().enumerate() {
        let (content, is_user) = (list(&message["content"]), index % 2 == 0);
        require(
            message["role"] == if is_user { "user" } else { "assistant" },
            "roles must alternate",
        )?;
        require(
            content
                .last()
                .is_some_and(|last| last["type"] != "thinking"),
            "a message is empty or ends in thinking",
        )?;
        for block in content {
            match text(&block["type"]) {
                "tool_result" => {
                    let call = client_calls
                        .iter()
                        .position(|id| **id == block["tool_use_id"]);
                    client_calls.remove(call.ok_or("a tool_result has no tool_use")?);
                }
                _ if is_user && !client_calls.is_empty() => {
                    return Err("tool results must come first".into());
                }
                _ if is_user && server_call.is_some() => {
                    return Err("a server tool use has no result".into());
                }
                "text" => require(
                    !text(&block["text"]).trim().is_empty(),
                    "a text block is blank",
                )?,
                "thinking" => thinking(block, body, betas)?,
                "tool_use" => {
                    require(block["input"].is_object(), "input must be an object")?;
                    client_calls.push(&block["id"]);
                }
                "server_tool_use" => require(
                    server_call.replace(text(&block["id"])).is_none(),
                    "a call has no result",
                )?,
                "advisor_tool_result" => {
                    require(
                        server_call.take() == block["tool_use_id"].as_str(),
                        "advice has no call",
                    )?;
                    require(
                        block["content"]["encrypted_content"] != "foreign",
                        "Advisor tool result content could not be processed.",
                    )?;
                }
                _ => {}
            }
        }
        require(
            !is_user || client_calls.is_empty(),
            "a tool_use has no tool_result",
        )?;
    }
    let ends_with_user = list(&body["messages"]).len() % 2 == 1;
    require(
        client_calls.is_empty() && (ends_with_user || server_call.is_some()),
        "the user must speak last",
    )?;
    require(
        server_call.is_none() || advisor(body).is_some(),
        "a call is pending, and its tool is gone",
    )?;
    Ok(server_call)
}

fn thinking(block: &Value, body: &Value, betas: &str) -> Result<(), String> {
    let (signed, drops) = (
        text(&block["signature"]),
        body["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block",
    );
    require(
        !drops || betas.contains("thinking-binding-controls"),
        "block_binding needs its beta",
    )?;
    let is_stale =
        binds_thinking(body) && signed.starts_with("bound") && signed != signature(body) && !drops;
    require(
        !signed.is_empty() && !is_stale,
        "Invalid `signature` in `thinking` block",
    )
}

fn settings(body: &Value, betas: &str) -> Result<(), String> {
    const WEAKEST_FIRST: [&str; 6] = [
        "haiku-4-5",
        "haiku-5-5",
        "sonnet-5",
        "opus-4-8",
        "sonnet-5-5",
        "opus-5-5",
    ];
    let rank = |model: &str| {
        WEAKEST_FIRST
            .iter()
            .position(|known| model == format!("claude-{known}"))
            .map(|rank| rank.max(2) * rank.min(1))
    };
    let (model, thinking) = (text(&body["model"]), &body["thinking"]);
    let has_advice =
        advisor(body).is_some() || blocks(body).any(|block| block["type"] == "advisor_tool_result");
    require(
        !has_advice || betas.contains("advisor-tool-2026-03-01"),
        "the beta header is missing",
    )?;
    if let Some((needed, offered)) = rank(model).zip(advisor(body).and_then(rank)) {
        require(offered >= needed.max(1), "that model cannot be used here")?;
    }
    require(
        body.get("tool_choice").is_none()
            || !matches!(model, "claude-sonnet-5-5" | "claude-opus-5-5"),
        "no forced tools",
    )?;
    match (model, text(&thinking["type"])) {
        ("claude-haiku-4-5", kind) => require(
            kind != "adaptive" && body.get("output_config").is_none(),
            "not on this model",
        ),
        (_, "enabled") => Err("budgets are not supported on this model".into()),
        (_, "disabled") => require(
            model != "claude-sonnet-5-5" && thinking.as_object().unwrap().len() == 1,
            "thinking cannot be off",
        ),
        _ => Ok(()),
    }
}
