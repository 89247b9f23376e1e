//! The rules of the MCP connector. A server's URL and token may be secret, and are never quoted.

use std::borrow::Cow;

use foldhash::HashSet;

use super::Breach;
use super::body::{RequestBody, name_of, type_of};
use super::lists::{ElementVerdict, judge_each, no_repeats};
use crate::check::Finding;
use crate::json;

/// The first version of the connector, which had no toolsets.
const DEPRECATED_BETA: &str = "mcp-client-2025-04-04";

fn is_toolset(tool: &str) -> bool {
    type_of(tool) == "mcp_toolset"
}

/// The server that a toolset names. Other tools name none.
fn server_of(tool: &str) -> Cow<'_, str> {
    json::text_field(tool, "mcp_server_name").unwrap_or_default()
}

pub(super) fn has_its_beta(request: &RequestBody) -> Option<Breach> {
    request.list("mcp_servers").first()?;
    Breach::unless_beta(request, "mcp-client-2025-11-20", "`mcp_servers`")
}

pub(super) fn urls_are_https(request: &RequestBody) -> Option<Breach> {
    judge_each(request, "mcp_servers", |path, server| {
        let url = json::text_field(server, "url").unwrap_or_default();
        if url.to_ascii_lowercase().starts_with("https://") {
            return ElementVerdict::Sound;
        }

        let cause = format!(
            "the URL of the MCP server `{}` is not https",
            name_of(server)
        );
        let finding = Finding::tool(format!("{path}.url"), cause)
            .api_says("the URL must start with https://")
            .remedy("give the server's public https address");
        ElementVerdict::Unfixable(finding)
    })
}

pub(super) fn server_names_are_unique(request: &RequestBody) -> Option<Breach> {
    no_repeats(request, "mcp_servers", name_of, |path, name| {
        Finding::tool(path, format!("a second MCP server is named `{name}`"))
            .api_says("MCP server names must be unique")
    })
}

pub(super) fn toolsets_name_a_server(request: &RequestBody) -> Option<Breach> {
    let servers = request.list("mcp_servers");
    let names: HashSet<_> = servers.into_iter().map(name_of).collect();

    judge_each(request, "tools", |path, tool| {
        let server = server_of(tool);
        if !is_toolset(tool) || names.contains(&server) {
            return ElementVerdict::Sound;
        }

        let cause = format!("a toolset names `{server}`, which is not in `mcp_servers`");
        let finding = Finding::tool(format!("{path}.mcp_server_name"), cause)
            .api_says(format!(
                "MCP server '{server}' is not defined in mcp_servers"
            ))
            .remedy("remove the toolset");
        ElementVerdict::Remove(finding)
    })
}

pub(super) fn servers_have_a_toolset(request: &RequestBody) -> Option<Breach> {
    let tools = request.list("tools");
    let may_be_deprecated =
        !request.lacks_beta(DEPRECATED_BETA) && !tools.iter().any(|tool| is_toolset(tool));
    if may_be_deprecated || !request.is_complete() {
        return None;
    }

    let named: HashSet<_> = tools.into_iter().map(server_of).collect();
    judge_each(request, "mcp_servers", |path, server| {
        let name = name_of(server);
        if named.contains(&name) {
            return ElementVerdict::Sound;
        }

        // Adding a toolset would turn on tools that nobody chose.
        let finding = Finding::tool(path, format!("the MCP server `{name}` has no toolset"))
            .api_says(format!(
                "MCP server '{name}' is not referenced by any mcp_toolset"
            ))
            .remedy("remove the server, which offers nothing without an `mcp_toolset` in `tools`");
        ElementVerdict::Remove(finding)
    })
}

pub(super) fn servers_have_no_second_toolset(request: &RequestBody) -> Option<Breach> {
    no_repeats(request, "tools", server_of, |path, name| {
        Finding::tool(
            path,
            format!("the MCP server `{name}` has a second toolset"),
        )
        .api_says("each MCP server can be referenced by only one mcp_toolset")
    })
}
