//! The rules for the advisor tool.

use super::Breach;
use super::body::{RequestBody, type_of};
use super::lists::{ElementVerdict, judge_each};
use crate::catalog::Pairing;
use crate::check::{Finding, Problem};
use crate::config::MIN_ADVISOR_TOKENS;
use crate::json;
use crate::model::{Kind, Tool};

fn is_advisor(tool: &str) -> bool {
    type_of(tool).starts_with("advisor_")
}

fn judge_advisor(
    request: &RequestBody,
    judge: impl Fn(&str, &str) -> ElementVerdict,
) -> Option<Breach> {
    judge_each(request, "tools", |path, tool| {
        if is_advisor(tool) {
            judge(path, tool)
        } else {
            ElementVerdict::Sound
        }
    })
}

/// The beta is needed for advice in the history too, long after the tool is gone.
pub(super) fn has_its_beta(request: &RequestBody) -> Option<Breach> {
    let has_tool = request.list("tools").into_iter().any(is_advisor);
    let has_advice = request
        .items
        .iter()
        .any(|item| item.skeleton.kind == Kind::Result(Tool::Advisor));
    if !has_tool && !has_advice {
        return None;
    }
    Breach::unless_beta(request, "advisor-tool-2026-03-01", "the advisor")
}

pub(super) fn has_its_name(request: &RequestBody) -> Option<Breach> {
    judge_advisor(request, |path, tool| {
        let name = json::text_field(tool, "name").unwrap_or_default();
        if name == "advisor" {
            return ElementVerdict::Sound;
        }

        let cause = format!("the advisor tool's name is fixed, and cannot be `{name}`");
        let finding = Finding::tool(format!("{path}.name"), cause)
            .api_says("Input should be 'advisor'")
            .remedy("name it `advisor`");
        ElementVerdict::Replace(finding, json::with_field(tool, "name", "\"advisor\""))
    })
}

pub(super) fn suits_the_executor(request: &RequestBody) -> Option<Breach> {
    let executor = request.model_id();
    judge_advisor(request, |path, tool| {
        let path = format!("{path}.model");
        let Some(advisor) = json::text_field(tool, "model") else {
            let finding = Finding::tool(path, "the advisor tool names no model");
            return with_valid_advisor(request, tool, finding.api_says("Field required"));
        };
        if request.catalog.pairing(&executor, &advisor) != Pairing::Invalid {
            return ElementVerdict::Sound;
        }

        let cause = format!("{advisor} cannot advise {executor}");
        let finding = Finding::new(Problem::InvalidPair, cause)
            .at_path(path)
            .api_says(format!(
                "'{advisor}' cannot be used as an advisor when the request model is '{executor}'"
            ));
        with_valid_advisor(request, tool, finding)
    })
}

/// Puts in the weakest advisor that suits the executor.
fn with_valid_advisor(request: &RequestBody, tool: &str, finding: Finding) -> ElementVerdict {
    let catalog = request.catalog;
    let executor = request.model_id();
    let valid: Vec<_> = catalog
        .advisors_for(&executor)
        .into_iter()
        .filter(|model| !model.limited_access)
        .map(|model| catalog.complete(&model.name))
        .collect();

    let Some((weakest, others)) = valid.split_first() else {
        return match catalog.get(&executor) {
            Some(_) => ElementVerdict::Remove(finding.remedy("remove the advisor tool")),
            None => {
                ElementVerdict::Unfixable(finding.remedy("name a model that can advise this one"))
            }
        };
    };

    let mut remedy = format!("change the advisor to {weakest}");
    if !others.is_empty() {
        remedy += &format!(" (also valid: {})", others.join(", "));
    }
    let tool = json::with_field(tool, "model", &json::quote(weakest));
    ElementVerdict::Replace(finding.remedy(remedy), tool)
}

pub(super) fn max_tokens_is_in_range(request: &RequestBody) -> Option<Breach> {
    judge_advisor(request, |path, tool| {
        let asked = json::field(tool, "max_tokens").and_then(|count| count.parse::<u32>().ok());
        let Some(asked) = asked else {
            return ElementVerdict::Sound;
        };

        let advisor = json::text_field(tool, "model").unwrap_or_default();
        let limit = request
            .catalog
            .get(&advisor)
            .and_then(|model| model.max_output);
        let allowed = asked.min(limit.unwrap_or(u32::MAX)).max(MIN_ADVISOR_TOKENS);
        if allowed == asked {
            return ElementVerdict::Sound;
        }

        let cause = format!("the advisor's max_tokens of {asked} is out of range");
        let finding = Finding::setting(format!("{path}.max_tokens"), cause)
            .api_says("max_tokens: out of range")
            .remedy(format!("set it to {allowed}"));
        let tool = json::with_field(tool, "max_tokens", &allowed.to_string());
        ElementVerdict::Replace(finding, tool)
    })
}
