//! What stands before the messages: the system prompt and the tools.

use std::sync::Arc;

use serde_json::Value;

use super::parts::Parts;
use super::walk::Arrival;
use super::{PartKind, Source};
use crate::config::SERVER_SEPARATOR;
use crate::model::{Digest, Exchange};
use crate::transcript::RequestSettings;

/// The pieces of one request's preamble.
#[derive(Clone)]
pub struct Preamble {
    /// `None` where the request is not on record. It is then a single piece of unknown size.
    pub id: Option<Digest>,
    pub pieces: Arc<[Arrival]>,
}

impl Preamble {
    pub fn of(source: Source, exchange: &Exchange, parts: &mut Parts) -> Self {
        let transcript = source.transcript;
        let Some(settings) = transcript.request_settings(exchange) else {
            return Self::not_on_record("system prompt and tools", parts);
        };

        let model = exchange.model_id();
        let mut pieces = Vec::new();
        for (name, bytes) in sizes(&settings) {
            pieces.push(Arrival {
                part: parts.named(PartKind::Preamble, &name),
                estimate: source.catalog.estimate_tokens(model, bytes).max(1),
            });
        }
        Self {
            id: transcript.preamble_id(exchange),
            pieces: pieces.into(),
        }
    }

    pub fn not_on_record(name: &str, parts: &mut Parts) -> Self {
        let part = parts.named(PartKind::Preamble, name);
        Self {
            id: None,
            pieces: [Arrival { part, estimate: 1 }].into(),
        }
    }
}

/// Each piece's name and bytes, in the order of the prompt. The tools of one MCP server are one piece.
fn sizes(settings: &RequestSettings) -> Vec<(String, usize)> {
    let mut sizes: Vec<(String, usize)> = Vec::new();

    let tools = settings.get("tools").and_then(Value::as_array);
    for tool in tools.into_iter().flatten() {
        // A deferred tool enters the context with the result that finds it.
        if tool["defer_loading"] == true {
            continue;
        }

        let name = name_of(tool);
        let bytes = tool.to_string().len();
        match sizes.iter_mut().rfind(|(other, _)| *other == name) {
            Some((_, sum)) => *sum += bytes,
            None => sizes.push((name, bytes)),
        }
    }

    if let Some(system) = settings.get("system")
        && !system.is_null()
    {
        sizes.push(("system prompt".into(), system.to_string().len()));
    }
    sizes
}

fn name_of(tool: &Value) -> String {
    let name = tool["name"]
        .as_str()
        .or(tool["type"].as_str())
        .unwrap_or_default();
    // Claude Code writes `mcp__files__read`, and counsel `files__read`.
    let bare = name.strip_prefix("mcp__").unwrap_or(name);
    let prefixed = bare.split_once(SERVER_SEPARATOR).map(|(server, _)| server);

    match prefixed.or(tool["mcp_server_name"].as_str()) {
        Some(server) => format!("MCP server {server}"),
        None => format!("tool {name}"),
    }
}
