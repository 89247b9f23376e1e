//! The made-up API's rules for tools and MCP servers.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{is_word, list, text};

pub fn judge(body: &Value) -> Result<()> {
    let tools = list(&body["tools"]);
    for tool in tools {
        judge_tool(tool)?;
        let is_unique = tool.get("name").is_none() || count(tools, "name", &tool["name"]) == 1;
        ensure!(is_unique, "tools: Tool names must be unique.");
    }

    let servers = list(&body["mcp_servers"]);
    for server in servers.iter().filter(|server| server["type"] == "url") {
        let name = &server["name"];
        ensure!(
            text(&server["url"]).starts_with("https://"),
            "an MCP server needs https"
        );
        ensure!(
            count(servers, "name", name) == 1,
            "MCP server names must be unique"
        );
        ensure!(
            count(tools, "mcp_server_name", name) == 1,
            "each MCP server has exactly one toolset"
        );
    }
    for toolset in tools.iter().filter(|tool| tool["type"] == "mcp_toolset") {
        ensure!(
            count(servers, "name", &toolset["mcp_server_name"]) == 1,
            "a toolset must name an MCP server"
        );
    }
    Ok(())
}

fn count(objects: &[Value], field: &str, value: &Value) -> usize {
    objects.iter().filter(|one| one[field] == *value).count()
}

fn judge_tool(tool: &Value) -> Result<()> {
    let has = |field: &str| tool.get(field).is_some();
    let name = text(&tool["name"]);
    match text(&tool["type"]) {
        "" | "custom" => {
            ensure!(
                is_word(name, "_-") && name.len() <= 128,
                "custom.name: String should match pattern"
            );
            ensure!(has("input_schema"), "input_schema: Field required");
        }
        "advisor_20260301" => {
            ensure!(
                name == "advisor" && has("model"),
                "the advisor needs its name and a model"
            );
        }
        _ => {}
    }

    ensure!(
        tool["defer_loading"] != true || !has("cache_control"),
        "a tool with defer_loading cannot have cache_control"
    );
    ensure!(
        !has("allowed_domains") || !has("blocked_domains"),
        "use allowed_domains or blocked_domains, not both"
    );
    Ok(())
}
