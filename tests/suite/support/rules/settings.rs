//! The made-up API's rules for a request's other fields.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{advisor, blocks, list, text};

pub fn judge(body: &Value, betas: &str) -> Result<()> {
    judge_advisor(body, betas)?;
    judge_model_settings(body)?;
    judge_max_tokens(body)?;

    ensure!(
        body.get("compaction").is_none() || body.get("context_management").is_none(),
        "compaction cannot be combined with context_management"
    );

    let previous = &body["diagnostics"]["previous_message_id"];
    ensure!(
        previous.is_null() || text(previous).starts_with("msg_"),
        "diagnostics.previous_message_id: must start with msg_"
    );

    let holders = blocks(body)
        .chain(list(&body["tools"]))
        .chain(list(&body["system"]))
        .chain([body]);
    let breakpoints = holders.filter(|holder| holder["cache_control"].is_object());
    ensure!(
        breakpoints.count() <= 4,
        "A maximum of 4 blocks with cache_control may be provided."
    );
    Ok(())
}

/// An executor takes advisors of its own rank or higher. Rank 0 cannot advise.
fn rank(model: &str) -> Option<u8> {
    Some(match model.strip_prefix("claude-")? {
        "haiku-4-5" => 0,
        "haiku-5-5" | "sonnet-5" => 2,
        "opus-4-8" => 3,
        "sonnet-5-5" => 4,
        "opus-5-5" => 5,
        _ => return None,
    })
}

fn judge_advisor(body: &Value, betas: &str) -> Result<()> {
    let has_advice = blocks(body).any(|block| block["type"] == "advisor_tool_result");
    if has_advice || advisor(body).is_some() {
        ensure!(
            betas.contains("advisor-tool-2026-03-01"),
            "the beta header is missing"
        );
    }

    if let Some(needed) = rank(text(&body["model"]))
        && let Some(offered) = advisor(body).and_then(rank)
    {
        ensure!(offered >= needed.max(1), "that model cannot be used here");
    }
    Ok(())
}

fn judge_model_settings(body: &Value) -> Result<()> {
    let model = text(&body["model"]);
    let takes_tool_choice = !matches!(model, "claude-sonnet-5-5" | "claude-opus-5-5");
    ensure!(
        takes_tool_choice || body.get("tool_choice").is_none(),
        "no forced tools"
    );

    let thinking = text(&body["thinking"]["type"]);
    if model == "claude-haiku-4-5" {
        ensure!(
            thinking != "adaptive" && body.get("output_config").is_none(),
            "not on this model"
        );
        return Ok(());
    }

    ensure!(
        thinking != "enabled",
        "budgets are not supported on this model"
    );
    if thinking == "disabled" {
        let is_bare = body["thinking"]
            .as_object()
            .is_some_and(|fields| fields.len() == 1);
        ensure!(
            is_bare && model != "claude-sonnet-5-5",
            "thinking cannot be off"
        );
    }
    Ok(())
}

fn judge_max_tokens(body: &Value) -> Result<()> {
    ensure!(body["max_tokens"].is_u64(), "max_tokens: Field required");
    if body["max_tokens"] != 0 {
        return Ok(());
    }

    let asks_for_output = body["stream"] == true
        || body["thinking"]["type"] == "enabled"
        || body["output_config"].get("format").is_some()
        || matches!(text(&body["tool_choice"]["type"]), "tool" | "any");
    ensure!(!asks_for_output, "max_tokens: 0 only fills the cache");
    Ok(())
}
