//! The rules of a request body, or of a bare array of messages.
//!
//! A rule is a function from a [`RequestBody`] to a [`Breach`], and a row of [`RULES`].

mod advisor;
mod body;
mod cache;
mod changes;
mod fields;
mod history;
mod lists;
mod mcp;
mod messages;
mod model;
mod tools;

pub use changes::{Adapted, adapt, missing_betas};

use super::Finding;
use super::rejection::{Clues, Rejection};
use crate::catalog::Catalog;
use crate::json;
use body::RequestBody;

type Rule = fn(&RequestBody) -> Option<Breach>;

/// Each rule, with the clues by which to know its 400. Repair applies them in this order.
const RULES: &[(Rule, Clues)] = &[
    (messages::at_least_one, &["at least one message"]),
    (messages::none_is_empty, &["non-empty"]),
    (messages::system_is_not_first, &["system"]),
    (history::blocks_follow_the_rules, &[]),
    (messages::no_prefill, &["prefill"]),
    (messages::prefill_is_trimmed, &["trailing whitespace"]),
    (messages::compaction_has_no_open_call, &["compaction"]),
    (fields::system_is_not_blank, &["system", "non-whitespace"]),
    (fields::max_tokens_is_present, &["max_tokens"]),
    (fields::compaction_stands_alone, &["context_management"]),
    (fields::previous_id_is_a_response, &["previous_message_id"]),
    (fields::block_binding_has_its_beta, &["block_binding"]),
    (advisor::has_its_beta, &["advisor", "beta"]),
    (advisor::has_its_name, &["advisor"]),
    (advisor::suits_the_executor, &["advisor", "cannot be used"]),
    (advisor::max_tokens_is_in_range, &["max_tokens"]),
    (tools::names_are_unique, &["names must be unique"]),
    (tools::names_are_well_formed, &[".name"]),
    (tools::have_an_input_schema, &["input_schema"]),
    (tools::have_one_domain_list, &["_domains"]),
    (tools::wait_is_declared, &["wait", "running"]),
    (tools::pending_call_has_its_tool, &["tool was provided"]),
    (mcp::has_its_beta, &["mcp"]),
    (mcp::urls_are_https, &["mcp", "https"]),
    (mcp::server_names_are_unique, &["mcp"]),
    (mcp::toolsets_name_a_server, &["mcp"]),
    (mcp::servers_have_a_toolset, &["mcp"]),
    (mcp::servers_have_no_second_toolset, &["mcp"]),
    (cache::prewarm_asks_for_no_output, &["max_tokens"]),
    (cache::deferred_tools_have_no_breakpoint, &["defer_loading"]),
    (cache::at_most_four_breakpoints, &["cache_control"]),
    (cache::long_lifetimes_come_first, &["cache_control"]),
    (model::max_tokens_is_in_range, &["max_tokens"]),
    (model::takes_the_effort, &["effort"]),
    (model::takes_the_thinking_type, &["thinking"]),
    (model::budget_is_in_range, &["budget_tokens"]),
    (model::thinking_off_has_no_fields, &["thinking"]),
    (model::effort_has_thinking, &["effort"]),
    (model::takes_a_forced_tool, &["tool_choice"]),
    (model::takes_sampling, &["temperature", "top_", "sampling"]),
];

/// One fix can settle or uncover another, so each is made on the result of the last.
const MAX_FIXES: usize = 3 * RULES.len();

/// How a request breaks one rule.
struct Breach {
    findings: Vec<Finding>,
    /// `None` where no edit is safe.
    fix: Option<Fix>,
    /// The beta whose header would settle it.
    missing_beta: Option<String>,
}

/// A request that no longer breaks some rule, or breaks it less often.
pub struct Fix {
    pub body: String,
    pub fixed: Vec<Finding>,
}

impl Breach {
    fn unfixable(findings: Vec<Finding>) -> Option<Self> {
        if findings.is_empty() {
            return None;
        }
        Some(Self {
            findings,
            fix: None,
            missing_beta: None,
        })
    }

    /// For a `feature` that is in use. Any date of its beta will do.
    fn unless_beta(request: &RequestBody, beta: &str, feature: &str) -> Option<Self> {
        let undated = beta.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
        if !request.lacks_beta(undated) {
            return None;
        }

        let cause = format!("{feature} is used without its beta header");
        let finding = Finding::setting("anthropic-beta", cause)
            .api_says(format!("{feature} needs the beta {beta}"))
            .remedy(format!("send `anthropic-beta: {beta}`"));
        let mut breach = Self::unfixable(vec![finding])?;
        breach.missing_beta = Some(beta.to_owned());
        Some(breach)
    }

    /// One finding, and the body without it.
    fn fixed_by(finding: Finding, body: String) -> Option<Self> {
        Self::all_fixed_by(vec![finding], || body)
    }

    fn all_fixed_by(findings: Vec<Finding>, body: impl FnOnce() -> String) -> Option<Self> {
        Self::partly_fixed_by(findings.clone(), findings, body)
    }

    /// `body` is only asked for if there is something in `fixed`.
    fn partly_fixed_by(
        findings: Vec<Finding>,
        fixed: Vec<Finding>,
        body: impl FnOnce() -> String,
    ) -> Option<Self> {
        let mut breach = Self::unfixable(findings)?;
        if !fixed.is_empty() {
            let body = body();
            breach.fix = Some(Fix { body, fixed });
        }
        Some(breach)
    }
}

/// A finding on a request.
pub struct Checked {
    pub finding: Finding,
    /// The number of the block that it is about, counted through all the messages.
    pub block: Option<usize>,
    pub explains_rejection: bool,
}

/// Runs every rule. `headers` is a JSON object, and empty where none were recorded.
pub fn check(
    catalog: &Catalog,
    body: &str,
    headers: &str,
    rejection: Option<&Rejection>,
) -> Vec<Checked> {
    let betas =
        (headers != "{}").then(|| json::text_field(headers, "anthropic-beta").unwrap_or_default());
    let Some(request) = RequestBody::parse(catalog, body, betas.as_deref()) else {
        return Vec::new();
    };

    let mut checked = Vec::new();
    for &(rule, clues) in RULES {
        for finding in rule(&request)
            .into_iter()
            .flat_map(|breach| breach.findings)
        {
            checked.push(Checked {
                block: request.block_number(&finding),
                explains_rejection: rejection
                    .is_some_and(|rejection| rejection.is_explained_by(&finding, clues)),
                finding,
            });
        }
    }

    // The API's real words beat those that we expect of it.
    let explanation = checked.iter_mut().find(|one| one.explains_rejection);
    if let Some((checked, rejection)) = explanation.zip(rejection) {
        checked.finding.api_error.clone_from(&rejection.message);
    }
    checked
}

/// Applies every safe edit. `None` if `body` is not a request.
pub fn repair(catalog: &Catalog, body: &str) -> Option<Fix> {
    let mut repaired = Fix {
        body: body.to_owned(),
        fixed: Vec::new(),
    };
    for _ in 0..MAX_FIXES {
        let request = RequestBody::parse(catalog, &repaired.body, None)?;
        let Some(fix) = first_fix(&request) else {
            break;
        };
        repaired.body = fix.body;
        repaired.fixed.extend(fix.fixed);
    }
    Some(repaired)
}

fn first_fix(request: &RequestBody) -> Option<Fix> {
    let mut fixes = RULES.iter().filter_map(|(rule, _)| rule(request)?.fix);
    fixes.find(|fix| fix.body != request.body)
}
