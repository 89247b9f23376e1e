//! The rules for the definitions of tools.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Breach;
use super::body::{RequestBody, name_of, type_of};
use super::lists::{ElementVerdict, judge_each, no_repeats};
use crate::check::{Finding, violations};
use crate::json;
use crate::model::Marks;

const MAX_NAME_LENGTH: usize = 128;
const WAIT_TOOL: &str = r#"{"type":"wait_20261101","name":"wait"}"#;

/// The user's own, as opposed to one that the API defines.
fn is_custom(tool: &str) -> bool {
    matches!(&*type_of(tool), "" | "custom")
}

pub(super) fn names_are_unique(request: &RequestBody) -> Option<Breach> {
    no_repeats(request, "tools", name_of, |path, name| {
        Finding::tool(path, format!("a second tool is named `{name}`"))
            .api_says("tools: Tool names must be unique.")
    })
}

pub(super) fn names_are_well_formed(request: &RequestBody) -> Option<Breach> {
    let mut taken: HashSet<_> = request.list("tools").into_iter().map(name_of).collect();
    let mut new_names = HashMap::default();

    let mut breach = judge_each(request, "tools", |path, tool| {
        let name = name_of(tool);
        let new_name = well_formed(&name);
        if !is_custom(tool) || (new_name == name && !name.is_empty()) {
            return ElementVerdict::Sound;
        }

        let cause = format!("the tool name `{name}` is not 1 to 128 letters, digits, _ and -");
        let finding = Finding::tool(format!("{path}.name"), cause)
            .api_says("String should match pattern '^[a-zA-Z0-9_-]{1,128}$'");
        if name.is_empty() || !taken.insert(new_name.clone().into()) {
            return ElementVerdict::Unfixable(finding.remedy("give it another name"));
        }

        let remedy = format!("rename it to `{new_name}`, in the code that runs it too");
        new_names.insert(name, new_name);
        ElementVerdict::Replace(finding.remedy(remedy), renamed(tool, &new_names).into())
    })?;

    if let Some(fix) = &mut breach.fix {
        fix.body = with_uses_renamed(request, &fix.body, &new_names);
    }
    Some(breach)
}

fn well_formed(name: &str) -> String {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
    let characters = name.chars().take(MAX_NAME_LENGTH);
    characters
        .map(|c| if is_allowed(c) { c } else { '_' })
        .collect()
}

/// New names for tools, by their old ones.
type NewNames<'a> = HashMap<Cow<'a, str>, String>;

fn renamed<'a>(object: &'a str, new_names: &NewNames) -> Cow<'a, str> {
    match new_names.get(&*name_of(object)) {
        Some(new_name) => json::with_field(object, "name", &json::quote(new_name)).into(),
        None => object.into(),
    }
}

/// Renames the calls in the history, and a forced tool.
fn with_uses_renamed(request: &RequestBody, body: &str, new_names: &NewNames) -> String {
    let messages = request.messages_with(|block| renamed(block, new_names));
    let old_messages = request.field("messages").unwrap_or_default();
    let body = json::with_field(body, "messages", &json::with_items(old_messages, &messages));

    match request.field("tool_choice") {
        Some(choice) => json::with_field(&body, "tool_choice", &renamed(choice, new_names)),
        None => body,
    }
}

pub(super) fn have_an_input_schema(request: &RequestBody) -> Option<Breach> {
    /// What other APIs, and MCP, call it.
    const OTHER_NAMES: [&str; 2] = ["parameters", "inputSchema"];

    judge_each(request, "tools", |path, tool| {
        if !is_custom(tool) || json::field(tool, "input_schema").is_some() {
            return ElementVerdict::Sound;
        }

        let cause = format!("the tool `{}` has no `input_schema`", name_of(tool));
        let finding =
            Finding::tool(format!("{path}.input_schema"), cause).api_says("Field required");
        for other_name in OTHER_NAMES {
            if let Some(schema) = json::field(tool, other_name) {
                let rest = json::without_field(tool, other_name);
                let finding = finding.remedy(format!("rename `{other_name}` to `input_schema`"));
                return ElementVerdict::Replace(
                    finding,
                    json::with_field(&rest, "input_schema", schema),
                );
            }
        }
        ElementVerdict::Unfixable(finding.remedy("add the JSON schema of its input"))
    })
}

pub(super) fn have_one_domain_list(request: &RequestBody) -> Option<Breach> {
    judge_each(request, "tools", |path, tool| {
        let allowed = json::field(tool, "allowed_domains");
        let blocked = json::field(tool, "blocked_domains");
        let Some((allowed, blocked)) = allowed.zip(blocked) else {
            return ElementVerdict::Sound;
        };

        let cause = "a web tool has both `allowed_domains` and `blocked_domains`";
        let finding = Finding::tool(path, cause)
            .api_says("`allowed_domains` and `blocked_domains` cannot be used together");
        match needless_list(&domains(allowed), &domains(blocked)) {
            Some(list) => ElementVerdict::Replace(
                finding.remedy(format!("remove `{list}`, which adds nothing")),
                json::without_field(tool, list),
            ),
            None => ElementVerdict::Unfixable(finding.remedy("say it with one of the lists")),
        }
    })
}

fn domains(list: &str) -> Vec<String> {
    let domains = json::items(list).into_iter().filter_map(json::string);
    domains.map(|domain| domain.to_lowercase()).collect()
}

/// The list that can go without letting the tool reach a site that was blocked.
fn needless_list(allowed: &[String], blocked: &[String]) -> Option<&'static str> {
    if allowed.is_empty() {
        return Some("allowed_domains");
    }

    // A domain covers its subdomains and paths, so any two under one name may overlap.
    let site = |domain: &String| {
        let host = domain.split('/').next().unwrap_or_default();
        Vec::from_iter(host.rsplit('.').take(2)).join(".")
    };
    let allowed_sites: HashSet<_> = allowed.iter().map(site).collect();
    let is_plain = |site: &String| site.contains('.') && !site.contains('*');
    let is_apart = |site: String| is_plain(&site) && !allowed_sites.contains(&site);

    let blocks_nothing =
        allowed_sites.iter().all(is_plain) && blocked.iter().map(site).all(is_apart);
    blocks_nothing.then_some("blocked_domains")
}

pub(super) fn wait_is_declared(request: &RequestBody) -> Option<Breach> {
    let running = request
        .items
        .iter()
        .find(|item| item.skeleton.is(Marks::RUNNING))?;
    let mut tools = request.list("tools");
    if !request.is_complete() || tools.iter().any(|tool| type_of(tool).starts_with("wait_")) {
        return None;
    }

    let cause = "a result is `running`, and the `wait` tool is not declared";
    let finding = Finding::tool(running.source.handle().path(), cause)
        .api_says(violations::NEEDS_WAIT_TOOL)
        .remedy(format!("add {WAIT_TOOL} to `tools`"));
    if tools.iter().any(|tool| name_of(tool) == "wait") {
        return Breach::unfixable(vec![finding]);
    }

    tools.push(WAIT_TOOL);
    Breach::fixed_by(finding, request.with_list("tools", &tools))
}

pub(super) fn pending_call_has_its_tool(request: &RequestBody) -> Option<Breach> {
    /// Other calls, such as those of code execution, may come from a tool of another name.
    const NAMED_AS_THEIR_TOOL: [&str; 3] = ["advisor", "web_search", "web_fetch"];

    if !request.is_complete() {
        return None;
    }

    let tools = request.list("tools");
    let pending = request.pending_calls();
    let mut findings = Vec::new();
    for name in NAMED_AS_THEIR_TOOL {
        let is_pending = pending
            .iter()
            .any(|&call| name_of(request.block(call)) == name);
        if !is_pending || tools.iter().any(|tool| type_of(tool).starts_with(name)) {
            continue;
        }

        let cause = format!("a call to {name} is pending, and the tool is gone");
        let finding = Finding::setting("tools", cause)
            .api_says(format!(
                "a server tool use is pending but no `{name}` tool was provided"
            ))
            .remedy(format!("attach the {name} tool until the call is answered"));
        findings.push(finding);
    }
    Breach::unfixable(findings)
}
