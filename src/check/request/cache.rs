//! The rules for cache breakpoints, and for a request that only fills the cache.

use std::borrow::Cow;

use super::Breach;
use super::body::{RequestBody, name_of};
use super::lists::{ElementVerdict, judge_each};
use crate::check::Finding;
use crate::json;
use crate::model::sendable::MAX_BREAKPOINTS;
use crate::model::{Kind, Marks};

/// `max_tokens: 0` fills the cache and writes nothing.
pub(super) fn prewarm_asks_for_no_output(request: &RequestBody) -> Option<Breach> {
    if request.max_tokens() != Some(0) {
        return None;
    }

    let mut conflicts = Vec::new();
    if request.field("stream") == Some("true") {
        conflicts.push("stream");
    }
    if request.inner_text("thinking", "type").as_deref() == Some("enabled") {
        conflicts.push("thinking");
    }
    if request.forces_a_tool() {
        conflicts.push("tool_choice");
    }
    let config = request.field("output_config").unwrap_or_default();
    if json::field(config, "format").is_some() {
        conflicts.push("output_config.format");
    }

    let findings: Vec<_> = conflicts.iter().copied().map(prewarm_conflict).collect();
    let first = Vec::from_iter(findings.first().cloned());
    Breach::partly_fixed_by(findings, first, || match conflicts[0].split_once('.') {
        Some((outer, name)) => request.without_inner(outer, name),
        None => request.without(conflicts[0]),
    })
}

fn prewarm_conflict(path: &str) -> Finding {
    let cause = format!("`max_tokens: 0` only fills the cache, and excludes this `{path}`");
    Finding::setting(path, cause)
        .api_says(format!("max_tokens: 0 cannot be used with `{path}`"))
        .remedy(format!("remove `{path}`"))
}

pub(super) fn deferred_tools_have_no_breakpoint(request: &RequestBody) -> Option<Breach> {
    judge_each(request, "tools", |path, tool| {
        let is_deferred = json::field(tool, "defer_loading") == Some("true");
        if !is_deferred || json::field(tool, "cache_control").is_none() {
            return ElementVerdict::Sound;
        }

        let name = name_of(tool);
        let cause = format!("the tool `{name}` has both `defer_loading` and `cache_control`");
        let finding = Finding::tool(path, cause)
            .api_says("a tool with defer_loading cannot have cache_control")
            .remedy("remove its `cache_control`");
        ElementVerdict::Replace(finding, json::without_field(tool, "cache_control"))
    })
}

pub(super) fn at_most_four_breakpoints(request: &RequestBody) -> Option<Breach> {
    let count = lifetimes(request).len();
    if count <= MAX_BREAKPOINTS {
        return None;
    }

    let finding = Finding::setting(
        "cache_control",
        "there are more than four cache breakpoints",
    )
    .api_says(format!(
        "A maximum of 4 blocks with cache_control may be provided. Found {count}."
    ));
    without_breakpoints_in_messages(request, finding)
}

pub(super) fn long_lifetimes_come_first(request: &RequestBody) -> Option<Breach> {
    if lifetimes(request).is_sorted() {
        return None;
    }

    let cause = "a one-hour cache breakpoint follows a five-minute one";
    let finding = Finding::setting("cache_control", cause).api_says(
        "a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block",
    );
    without_breakpoints_in_messages(request, finding)
}

/// In the order in which the API wants them.
#[derive(PartialEq, PartialOrd)]
enum Lifetime {
    Hour,
    FiveMinutes,
}

/// The lifetime of each breakpoint, in the order of the cache's prefix.
fn lifetimes(request: &RequestBody) -> Vec<Lifetime> {
    let mut holders = request.list("tools");
    holders.extend(request.list("system"));
    for item in &request.items {
        // One on thinking is a finding of its own.
        if item.skeleton.is(Marks::BREAKPOINT) && item.skeleton.kind != Kind::Thinking {
            holders.push(request.block(item.source.handle()));
        }
    }

    let controls = holders
        .into_iter()
        .filter_map(|holder| json::field(holder, "cache_control"))
        .chain(request.field("cache_control"));
    controls
        .map(|control| match json::field(control, "ttl") {
            Some("\"1h\"") => Lifetime::Hour,
            _ => Lifetime::FiveMinutes,
        })
        .collect()
}

fn without_breakpoints_in_messages(request: &RequestBody, finding: Finding) -> Option<Breach> {
    let messages =
        request.messages_with(|block| Cow::Owned(json::without_field(block, "cache_control")));
    let body = request.with_messages(&messages);
    if body == request.body {
        let remedy = "change the breakpoints of `tools` and `system`";
        return Breach::unfixable(vec![finding.remedy(remedy)]);
    }
    Breach::fixed_by(
        finding.remedy("remove the breakpoints inside messages"),
        body,
    )
}
