//! The settings that depend on the model. One that the catalog does not describe is not judged.

use serde::de::DeserializeOwned;

use super::Breach;
use super::body::RequestBody;
use crate::api::MIN_THINKING_BUDGET;
use crate::catalog::{Effort, Model, ThinkingType};
use crate::check::Finding;
use crate::json;

fn inner<T: DeserializeOwned>(request: &RequestBody, outer: &str, name: &str) -> Option<T> {
    serde_json::from_str(json::field(request.field(outer)?, name)?).ok()
}

fn effort(request: &RequestBody) -> Option<Effort> {
    inner(request, "output_config", "effort")
}

/// The type of thinking that is asked for, if the model takes it.
fn accepted_thinking(request: &RequestBody) -> Option<ThinkingType> {
    let kind = inner(request, "thinking", "type")?;
    request.model()?.thinking.contains(&kind).then_some(kind)
}

fn thinking_off(request: &RequestBody) -> Option<ThinkingType> {
    accepted_thinking(request)
        .filter(|kind| matches!(kind, ThinkingType::Disabled | ThinkingType::BetweenTools))
}

pub(super) fn max_tokens_is_in_range(request: &RequestBody) -> Option<Breach> {
    let model = request.model()?;
    let limit = model.max_output?;
    if request.max_tokens()? <= limit {
        return None;
    }

    let cause = format!("{} writes at most {limit} tokens", model.name);
    let finding = Finding::setting("max_tokens", cause)
        .api_says("max_tokens: out of range for this model")
        .remedy("lower max_tokens");
    Breach::fixed_by(finding, request.with("max_tokens", &limit.to_string()))
}

pub(super) fn takes_the_effort(request: &RequestBody) -> Option<Breach> {
    let model = request.model()?;
    let effort = effort(request)?;
    if model.efforts.contains(&effort) {
        return None;
    }

    let cause = format!("{} takes no effort `{effort}`", model.name);
    let finding = Finding::setting("output_config", cause)
        .api_says(format!(
            "This model does not support effort level '{effort}'."
        ))
        .remedy("remove the effort");
    Breach::fixed_by(finding, request.without_inner("output_config", "effort"))
}

pub(super) fn takes_the_thinking_type(request: &RequestBody) -> Option<Breach> {
    let model = request.model()?;
    let kind: ThinkingType = inner(request, "thinking", "type")?;
    if model.thinking.contains(&kind) {
        return None;
    }

    let cause = format!("{} takes no thinking of type `{kind}`", model.name);
    let finding = Finding::setting("thinking", cause)
        .api_says(format!(
            "\"thinking.type.{kind}\" is not supported for this model."
        ))
        .remedy("remove `thinking`, and take the model's default");
    Breach::fixed_by(finding, request.without("thinking"))
}

pub(super) fn budget_is_in_range(request: &RequestBody) -> Option<Breach> {
    // With `max_tokens: 0` no budget would do, which is another rule's to say.
    if accepted_thinking(request)? != ThinkingType::Enabled || request.max_tokens() == Some(0) {
        return None;
    }

    let budget = request.thinking_budget().unwrap_or(0);
    let fits = request.max_tokens().is_none_or(|limit| budget < limit);
    if budget >= MIN_THINKING_BUDGET && (fits || may_interleave(request, request.model()?)) {
        return None;
    }

    let cause = "the thinking budget must be at least 1024 and below max_tokens";
    let finding = Finding::setting("thinking", cause)
        .api_says("thinking.budget_tokens: out of range")
        .remedy("remove `thinking`, or change the budget");
    Breach::fixed_by(finding, request.without("thinking"))
}

/// Thinking between tool calls has one budget for the whole turn, which may exceed `max_tokens`.
fn may_interleave(request: &RequestBody, model: &Model) -> bool {
    let has_tools = !request.list("tools").is_empty() || request.continues_thread();
    has_tools && !request.lacks_beta("interleaved-thinking") && model.interleaves_thinking()
}

pub(super) fn thinking_off_has_no_fields(request: &RequestBody) -> Option<Breach> {
    let kind = thinking_off(request)?;
    if json::fields(request.field("thinking")?).len() == 1 {
        return None;
    }

    let cause = format!("thinking of type `{kind}` takes no other field");
    let finding = Finding::setting("thinking", cause)
        .api_says("Extra inputs are not permitted")
        .remedy("keep only `type`");
    let bare = json::object([("type", json::encode(&kind))]);
    Breach::fixed_by(finding, request.with("thinking", &bare))
}

pub(super) fn effort_has_thinking(request: &RequestBody) -> Option<Breach> {
    thinking_off(request)?;
    let effort = effort(request)?;
    if request.model()?.thinking_off(Some(effort)).is_some() {
        return None;
    }

    let finding = Finding::setting("output_config", format!("effort `{effort}` needs thinking"))
        .api_says(format!(
            "effort {effort} is not supported when thinking is disabled on this model"
        ))
        .remedy("remove the effort");
    Breach::fixed_by(finding, request.without_inner("output_config", "effort"))
}

pub(super) fn takes_a_forced_tool(request: &RequestBody) -> Option<Breach> {
    let model = request.model()?;
    let has_budget = accepted_thinking(request) == Some(ThinkingType::Enabled);
    if !request.forces_a_tool() || (model.forced_tool && !has_budget) {
        return None;
    }

    let cause = format!("{} cannot be forced to use a tool here", model.name);
    let finding = Finding::setting("tool_choice", cause)
        .api_says("tool_choice: type \"tool\" and \"any\" are not supported for this model.")
        .remedy("remove `tool_choice`, and ask in the prompt");
    Breach::fixed_by(finding, request.without("tool_choice"))
}

pub(super) fn takes_sampling(request: &RequestBody) -> Option<Breach> {
    // Sampling went out with budgeted thinking.
    let model = request.model()?;
    if model.thinking.contains(&ThinkingType::Enabled) {
        return None;
    }

    let mut findings = Vec::new();
    let mut body = None;
    for parameter in ["temperature", "top_p", "top_k"] {
        let Some(value) = request.field(parameter) else {
            continue;
        };
        if parameter == "temperature" && value.parse() == Ok(1.0) {
            continue;
        }

        let finding = Finding::setting(parameter, format!("{} takes no `{parameter}`", model.name))
            .api_says("sampling parameters are not supported for this model")
            .remedy("remove it");
        findings.push(finding);
        let so_far = body.as_deref().unwrap_or(request.body);
        body = Some(json::without_field(so_far, parameter));
    }

    let body = body?;
    Breach::all_fixed_by(findings, || body)
}
