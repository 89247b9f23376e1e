//! The settings of a request body that its model rejects, each with its fix.

use serde_json::Value;

use super::{Finding, Problem};
use crate::api::LEAST_THINKING_BUDGET;
use crate::catalog::{Catalog, Effort, Model, Pairing, ThinkingType};
use crate::config::LEAST_ADVISOR_TOKENS;
use crate::model::{advisor_tool, is_blank, json};

/// A finding, and the top-level field that mends it: its new value, or `None` to remove it.
pub struct Fix {
    pub finding: Finding,
    pub field: &'static str,
    pub value: Option<String>,
}

fn fix(
    field: &'static str,
    value: Option<String>,
    cause: String,
    api_error: String,
    remedy: &str,
) -> Fix {
    Fix {
        finding: Finding {
            path: Some(field.into()),
            ..Finding::new(Problem::InvalidSetting, cause, api_error, remedy)
        },
        field,
        value,
    }
}

fn number(object: &str, name: &str) -> Option<u32> {
    json::field(object, name)?.parse().ok()
}

fn typed<T: serde::de::DeserializeOwned>(object: Option<&str>, name: &str) -> Option<T> {
    serde_json::from_str(json::field(object?, name)?).ok()
}

pub fn examine(catalog: &Catalog, body: &str) -> Vec<Fix> {
    let fields = json::fields(body);
    let field = |name| json::find(&fields, name);
    let executor = field("model").and_then(json::string).unwrap_or_default();
    let mut fixes =
        Vec::from_iter(field("tools").and_then(|tools| advisor(catalog, &executor, tools)));
    let is_blank_text = |block: &str| {
        json::string(block)
            .or_else(|| json::text_field(block, "text"))
            .is_some_and(|text| is_blank(&text))
    };
    if let Some(system) = field("system").filter(|system| *system != "\"\"") {
        let blocks = crate::model::content_blocks(system);
        let kept: Vec<_> = blocks
            .iter()
            .filter(|block| !is_blank_text(block))
            .collect();
        if kept.len() < blocks.len() {
            let error = "system: text content blocks must contain non-whitespace text".into();
            fixes.push(fix(
                "system",
                (!kept.is_empty()).then(|| json::array(kept)),
                "the system prompt has a blank block".into(),
                error,
                "remove the block",
            ));
        }
    }
    if let Some(model) = catalog
        .get(&executor)
        .filter(|model| model.has_known_settings())
    {
        fixes.extend(for_model(model, &field));
    }
    fixes
}

fn advisor(catalog: &Catalog, executor: &str, tools: &str) -> Option<Fix> {
    let tool = advisor_tool(tools)?;
    let advisor = json::text_field(tool, "model")?;
    let replace = |new: Option<String>| {
        let all: Vec<_> = json::items(tools)
            .into_iter()
            .filter_map(|item| {
                if item == tool {
                    new.clone()
                } else {
                    Some(item.to_owned())
                }
            })
            .collect();
        Some(json::with_items(tools, &all))
    };
    if catalog.pairing(executor, &advisor) == Pairing::Invalid {
        let valid: Vec<_> = catalog
            .advisors_for(executor)
            .into_iter()
            .filter(|model| !model.limited_access)
            .map(|model| catalog.complete(&model.name))
            .collect();
        let remedy = match valid.split_first() {
            Some((first, [])) => format!("change the advisor to {first}"),
            Some((first, others)) => format!(
                "change the advisor to {first} (also valid: {})",
                others.join(", ")
            ),
            None => "remove the advisor tool".into(),
        };
        let error = format!(
            "'{advisor}' cannot be used as an advisor when the request model is '{executor}'"
        );
        let tools = replace(
            valid
                .first()
                .map(|model| json::with_field(tool, "model", &json::quote(model))),
        );
        let mut fix = fix(
            "tools",
            tools,
            format!("{advisor} cannot advise {executor}"),
            error,
            &remedy,
        );
        fix.finding.problem = Problem::InvalidPair;
        return Some(fix);
    }
    let (asked, most) = (
        number(tool, "max_tokens")?,
        catalog
            .get(&advisor)
            .and_then(|model| model.max_output)
            .unwrap_or(u32::MAX),
    );
    let allowed = asked.min(most).max(LEAST_ADVISOR_TOKENS);
    let tools = replace(Some(json::with_field(
        tool,
        "max_tokens",
        &allowed.to_string(),
    )));
    (allowed != asked).then(|| {
        fix(
            "tools",
            tools,
            format!("the advisor's max_tokens of {asked} is out of range"),
            "max_tokens: out of range".into(),
            &format!("set it to {allowed}"),
        )
    })
}

fn for_model<'a>(model: &Model, field: &impl Fn(&'static str) -> Option<&'a str>) -> Vec<Fix> {
    let (name, mut fixes) = (&model.name, Vec::new());
    let max_tokens: Option<u32> = field("max_tokens").and_then(|count| count.parse().ok());
    if let Some(most) = model.max_output.filter(|most| max_tokens > Some(*most)) {
        fixes.push(fix(
            "max_tokens",
            Some(most.to_string()),
            format!("{name} writes at most {most} tokens"),
            "max_tokens: out of range for this model".into(),
            "lower max_tokens",
        ));
    }
    let effort: Option<Effort> = typed(field("output_config"), "effort");
    let without_effort = || {
        field("output_config")
            .map(|config| json::without_field(config, "effort"))
            .filter(|rest| rest != "{}")
    };
    if let Some(effort) = effort.filter(|effort| !model.efforts.contains(effort)) {
        let error = format!("This model does not support effort level '{effort}'.");
        fixes.push(fix(
            "output_config",
            without_effort(),
            format!("{name} takes no effort `{effort}`"),
            error,
            "remove the effort",
        ));
    }
    let (thinking, kind) = (
        field("thinking").unwrap_or_default(),
        typed::<ThinkingType>(field("thinking"), "type"),
    );
    match kind {
        Some(kind) if !model.thinking.contains(&kind) => {
            let error = format!("\"thinking.type.{kind}\" is not supported for this model.");
            fixes.push(fix(
                "thinking",
                None,
                format!("{name} takes no thinking of type `{kind}`"),
                error,
                "remove `thinking`, and take the model's default",
            ));
        }
        Some(ThinkingType::Enabled)
            if number(thinking, "budget_tokens").is_none_or(|budget| {
                budget < LEAST_THINKING_BUDGET || max_tokens.is_some_and(|most| budget >= most)
            }) =>
        {
            let cause = "the thinking budget must be at least 1024 and below max_tokens".into();
            fixes.push(fix(
                "thinking",
                None,
                cause,
                "thinking.budget_tokens: out of range".into(),
                "remove `thinking`, or change the budget",
            ));
        }
        Some(kind @ (ThinkingType::Disabled | ThinkingType::BetweenTools)) => {
            if json::fields(thinking).len() > 1 {
                let bare = json::object([("type", json::encode(&kind))]);
                fixes.push(fix(
                    "thinking",
                    Some(bare),
                    format!("thinking of type `{kind}` takes no other field"),
                    "Extra inputs are not permitted".into(),
                    "keep only `type`",
                ));
            }
            if let Some(effort) = effort.filter(|_| model.thinking_off(effort).is_none()) {
                let error = format!(
                    "effort {effort} is not supported when thinking is disabled on this model"
                );
                fixes.push(fix(
                    "output_config",
                    without_effort(),
                    format!("effort `{effort}` needs thinking"),
                    error,
                    "remove the effort",
                ));
            }
        }
        _ => {}
    }
    let is_forced = typed::<String>(field("tool_choice"), "type")
        .is_some_and(|choice| choice == "tool" || choice == "any");
    if is_forced && (!model.forced_tool || kind == Some(ThinkingType::Enabled)) {
        let error =
            "tool_choice: type \"tool\" and \"any\" are not supported for this model.".into();
        fixes.push(fix(
            "tool_choice",
            None,
            format!("{name} cannot be forced to use a tool here"),
            error,
            "remove `tool_choice`, and ask in the prompt",
        ));
    }
    // Sampling went out with budgeted thinking.
    for parameter in ["temperature", "top_p", "top_k"]
        .into_iter()
        .filter(|_| !model.thinking.contains(&ThinkingType::Enabled))
    {
        if field(parameter)
            .is_some_and(|value| parameter != "temperature" || value.parse() != Ok(1.0))
        {
            fixes.push(fix(
                parameter,
                None,
                format!("{name} takes no `{parameter}`"),
                "sampling parameters are not supported for this model".into(),
                "remove it",
            ));
        }
    }
    fixes
}

/// Too many cache breakpoints, or a long-lived one after a short-lived one.
pub fn breakpoints(body: &str) -> Option<Finding> {
    let body: Value = serde_json::from_str(body).ok()?;
    let list = |value: &'_ Value| {
        value
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| item["cache_control"].clone())
            .collect::<Vec<_>>()
    };
    let in_messages = body["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .flat_map(|message| list(&message["content"]));
    let all = list(&body["tools"])
        .into_iter()
        .chain(list(&body["system"]))
        .chain(in_messages)
        .chain([body["cache_control"].clone()]);
    let lasts_an_hour: Vec<_> = all
        .filter(Value::is_object)
        .map(|control| control["ttl"] == "1h")
        .collect();
    let (cause, error) = if lasts_an_hour.len() > 4 {
        (
            "there are more than four cache breakpoints",
            format!(
                "A maximum of 4 blocks with cache_control may be provided. Found {}.",
                lasts_an_hour.len()
            ),
        )
    } else if lasts_an_hour.windows(2).any(|pair| pair == [false, true]) {
        (
            "a one-hour cache breakpoint follows a five-minute one",
            "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block"
                .into(),
        )
    } else {
        return None;
    };
    Some(Finding {
        path: Some("cache_control".into()),
        ..Finding::new(
            Problem::InvalidSetting,
            cause,
            error,
            "remove the breakpoints inside messages",
        )
    })
}
