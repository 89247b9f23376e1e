//! The entries of a request's `tools`.

use std::sync::Arc;

use serde_json::{Value, json};

use super::mcp::Listing;
use crate::catalog::ThinkingType;
use crate::config::{BuiltInTool, INHERITED, Resources, Settings};
use crate::json;

const BASH_DESCRIPTION: &str = "Run a command with bash in the user's working folder, once the user has approved it. Each call \
starts a new shell with no terminal and no input, and whatever it leaves running is stopped when it returns.";

/// The tools that these settings offer, each as JSON: those of a continued request, our own, and
/// those in the servers' `listings`.
pub fn definitions(
    settings: &Settings,
    resources: &Resources,
    listings: &[Arc<Listing>],
) -> Vec<String> {
    let mut own: Vec<_> = settings
        .tools
        .iter()
        .filter_map(|name| define(name, settings, resources))
        .collect();
    for listing in listings {
        own.extend(listing.tools.iter().map(|tool| tool.definition.clone()));
    }

    // Names must be unique, and the user's own choice comes first.
    let is_replaced = |tool: &Value| own.iter().any(|own| own["name"] == tool["name"]);
    let inherited = inherited(settings).iter().filter(|tool| !is_replaced(tool));

    inherited.chain(&own).map(Value::to_string).collect()
}

/// The size of what one name of the `tool` setting adds to a request.
///
/// `None` for a server, and for a tool whose real definition only the API has.
pub fn definition_bytes(name: &str, settings: &Settings, resources: &Resources) -> Option<usize> {
    if name == INHERITED {
        return Some(json::encode(&settings.inherited.tools).len());
    }
    if name.parse().is_ok_and(BuiltInTool::runs_on_the_server) {
        return None;
    }
    Some(define(name, settings, resources)?.to_string().len())
}

/// The tools of a continued request, unless they have been turned off.
pub(super) fn inherited(settings: &Settings) -> &[Value] {
    if settings.offers_tool(INHERITED) {
        &settings.inherited.tools
    } else {
        &[]
    }
}

fn define(name: &str, settings: &Settings, resources: &Resources) -> Option<Value> {
    if let Ok(tool) = name.parse() {
        // The newer versions filter results with code, which models from before adaptive thinking cannot do.
        let model = resources.catalog.get(&settings.model);
        let is_recent = model.is_some_and(|model| model.thinking.contains(&ThinkingType::Adaptive));
        let versions = if is_recent { &RECENT } else { &OLDER };
        return Some(define_built_in(tool, versions));
    }

    let tool = resources.tools.get(name)?;
    Some(json!({
        "name": name,
        "description": tool.description,
        "input_schema": tool.input_schema().ok()?,
    }))
}

/// The `type` of each server tool.
struct Versions {
    web_search: &'static str,
    web_fetch: &'static str,
    code: &'static str,
}

const RECENT: Versions = Versions {
    web_search: "web_search_20260318",
    web_fetch: "web_fetch_20260318",
    code: "code_execution_20260521",
};

const OLDER: Versions = Versions {
    web_search: "web_search_20250305",
    web_fetch: "web_fetch_20250910",
    code: "code_execution_20250825",
};

fn define_built_in(tool: BuiltInTool, versions: &Versions) -> Value {
    match tool {
        BuiltInTool::WebSearch => json!({ "type": versions.web_search, "name": "web_search" }),
        BuiltInTool::WebFetch => json!({ "type": versions.web_fetch, "name": "web_fetch" }),
        BuiltInTool::Code => json!({ "type": versions.code, "name": "code_execution" }),
        BuiltInTool::Bash => json!({
            "name": "bash",
            "description": BASH_DESCRIPTION,
            "input_schema": {
                "type": "object",
                "properties": { "command": { "type": "string" } },
                "required": ["command"],
            },
        }),
    }
}
