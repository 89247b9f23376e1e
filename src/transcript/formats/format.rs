//! Telling formats apart by their content.

use crate::model::json;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Journal,
    ClaudeCode,
    StreamJson,
    Sse,
    /// Stream events as JSON Lines.
    Events,
    /// Messages, request bodies, error bodies and batch results.
    Bodies,
    /// HAR, claude-trace and claude-tap.
    Capture,
}

pub const READABLE: &str = "counsel reads its own journals, Claude Code logs, `claude -p` stream-json, raw SSE, stream \
events as JSON Lines, a Message, a request or error body, an array of messages, batch results, and HAR, claude-trace \
and claude-tap captures";

impl Format {
    /// The format that a line or document belongs to, if it is telling.
    pub fn of(record: &str) -> Option<Self> {
        if [
            "event: message_",
            "event:message_",
            "event: content_",
            "event: ping",
            "event: error",
            "data: {",
            "data:{",
            "HTTP/",
        ]
        .iter()
        .any(|start| record.starts_with(start))
        {
            return Some(Self::Sse);
        }
        if record.starts_with('[') {
            let items = serde_json::from_str::<Vec<&serde_json::value::RawValue>>(record).ok()?;
            let Some(first) = items.first().map(|first| first.get()) else {
                return Some(Self::Bodies);
            };
            let is_message =
                json::field(first, "role").is_some() && json::field(first, "content").is_some();
            return if is_message {
                Some(Self::Bodies)
            } else {
                Self::of_object(first)
            };
        }
        Self::of_object(record)
    }

    fn of_object(record: &str) -> Option<Self> {
        let fields = json::fields(record);
        let has = |name: &str| fields.iter().any(|field| field.0 == name);
        let inner = |outer, name| {
            json::find(&fields, outer)
                .and_then(|outer| json::field(outer, name))
                .is_some()
        };
        let first_item_has = |list, name| {
            json::find(&fields, list).is_some_and(|list| {
                json::items(list)
                    .first()
                    .is_some_and(|item| json::field(item, name).is_some())
            })
        };
        let kind = json::find(&fields, "type")
            .and_then(json::string)
            .unwrap_or_default();
        Some(match &*kind {
            _ if has("counsel") && has("t") => Self::Journal,
            _ if inner("log", "entries") || (inner("request", "method") && has("response")) => {
                Self::Capture
            }
            "message_start"
            | "content_block_start"
            | "content_block_delta"
            | "message_delta"
            | "ping" => Self::Events,
            "message" if has("content") => Self::Bodies,
            "error" if has("error") => Self::Bodies,
            "" if first_item_has("messages", "role") || first_item_has("requests", "params") => {
                Self::Bodies
            }
            "" if (has("custom_id") && has("result"))
                || (has("role") && has("usage"))
                || (has("model") && has("messages")) =>
            {
                Self::Bodies
            }
            "" => return None,
            _ if ["parentUuid", "sessionId", "leafUuid", "isSidechain"]
                .into_iter()
                .any(has) =>
            {
                Self::ClaudeCode
            }
            _ if has("session_id") || has("parent_tool_use_id") => Self::StreamJson,
            "user" | "assistant" if has("message") => Self::ClaudeCode,
            "summary" | "file-history-snapshot" | "queue-operation" | "permission-mode" => {
                Self::ClaudeCode
            }
            _ => return None,
        })
    }
}
