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
            judge_schema(&tool["input_schema"])?;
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

fn judge_schema(schema: &Value) -> Result<()> {
    ensure!(
        ["oneOf", "allOf", "anyOf"]
            .iter()
            .all(|keyword| schema.get(keyword).is_none()),
        "input_schema does not support oneOf, allOf, or anyOf at the top level"
    );
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        ensure!(
            is_word(name, "_.-") && name.len() <= 64,
            "input_schema.properties: Property keys should match pattern"
        );
        ensure!(
            property.is_object() || property.is_boolean(),
            "JSON schema is invalid"
        );
    }
    ensure!(
        list(&schema["required"]).iter().all(Value::is_string),
        "JSON schema is invalid"
    );
    Ok(())
}
