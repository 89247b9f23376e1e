//! The stream that would have made a Message that was recorded whole.

use crate::json;
use crate::model::blocks_of;

/// The fields of a Message that are known only at its end, and come in the last event's `delta`.
const STOP_FIELDS: [&str; 4] = ["stop_reason", "stop_sequence", "stop_details", "container"];

/// Each block comes in one piece.
pub fn of_message(message: &str) -> Vec<String> {
    let fields = json::fields(message);
    let mut opening = json::with_field(message, "content", "[]");
    let mut stop = Vec::new();
    for (name, value) in &fields {
        if STOP_FIELDS.contains(&&**name) {
            opening = json::with_field(&opening, name, "null");
            stop.push((name, value));
        }
    }

    let mut events = vec![event("message_start", &[("message", &opening)])];
    for (index, block) in blocks_of(message).into_iter().enumerate() {
        let index = index.to_string();
        let Opened { start, deltas } = Opened::of(block);

        events.push(event(
            "content_block_start",
            &[("index", &index), ("content_block", &start)],
        ));
        for delta in deltas {
            events.push(event(
                "content_block_delta",
                &[("index", &index), ("delta", &delta)],
            ));
        }
        events.push(event("content_block_stop", &[("index", &index)]));
    }

    let usage = json::find(&fields, "usage").unwrap_or(r#"{"output_tokens":0}"#);
    events.push(event(
        "message_delta",
        &[("delta", &json::object(stop)), ("usage", usage)],
    ));
    events.push(event("message_stop", &[]));
    events
}

/// A block as it starts, and the deltas that complete it.
struct Opened {
    start: String,
    deltas: Vec<String>,
}

impl Opened {
    fn of(block: &str) -> Self {
        let mut opened = Self {
            start: block.to_owned(),
            deltas: Vec::new(),
        };

        match &*json::text_field(block, "type").unwrap_or_default() {
            "text" => {
                for citation in json::items(json::field(block, "citations").unwrap_or_default()) {
                    opened.start = json::with_field(&opened.start, "citations", "[]");
                    opened
                        .deltas
                        .push(event("citations_delta", &[("citation", citation)]));
                }
                opened.defer_text(block, "text");
            }
            "thinking" => {
                opened.defer_text(block, "thinking");
                opened.defer_text(block, "signature");
            }
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                let input =
                    json::quote(&json::one_line(json::field(block, "input").unwrap_or("{}")));
                opened.start = json::with_field(block, "input", "{}");
                opened
                    .deltas
                    .push(event("input_json_delta", &[("partial_json", &input)]));
            }
            _ => {}
        }
        opened
    }

    /// Empties a field at the start, and has its text come in the delta of the same name.
    fn defer_text(&mut self, block: &str, name: &str) {
        if let Some(text) = json::field(block, name) {
            self.start = json::with_field(&self.start, name, "\"\"");
            self.deltas
                .push(event(&format!("{name}_delta"), &[(name, text)]));
        }
    }
}

/// An object of this type. The values are JSON.
fn event(kind: &str, fields: &[(&str, &str)]) -> String {
    let kind = json::quote(kind);
    json::object([("type", kind.as_str())].iter().chain(fields).copied())
}

/// The body of a streamed response.
pub fn to_sse(events: &[String]) -> String {
    let mut body = String::new();
    for event in events {
        // A line break in a recorded type would start a field of its own.
        let kind = json::text_field(event, "type").unwrap_or_default();
        let kind = kind.split(['\n', '\r']).next().unwrap_or_default();
        body.extend(["event: ", kind, "\ndata: ", &json::one_line(event), "\n\n"]);
    }
    body
}
