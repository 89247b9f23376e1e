//! Telling whether two pieces of a request say the same, however a client spelled them.

use serde_json::Value;

use super::Digest;

/// A digest of what a message or a field says. Key order, nulls and cache markers do not count.
pub fn meaning(json: &str) -> Digest {
    match parse(json) {
        Some(value) => meaning_of(&value),
        None => Digest::of(json),
    }
}

/// A message's meaning without its thinking, which clients drop from the history when the model changes.
pub fn meaning_without_thinking(message: &str) -> Digest {
    let Some(mut value) = parse(message) else {
        return Digest::of(message);
    };

    if let Some(Value::Array(blocks)) = value.get_mut("content") {
        blocks.retain(|block| block["type"] != "thinking" && block["type"] != "redacted_thinking");
    }
    meaning_of(&value)
}

/// Reads a message or a field, [`with_blocks`].
pub fn parse(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().map(with_blocks)
}

/// A `content` that is a bare string becomes the text block that it stands for.
pub fn with_blocks(mut value: Value) -> Value {
    if let Some(content) = value.get_mut("content")
        && content.is_string()
    {
        *content = as_blocks(content.take());
    }
    value
}

/// The list of one text block that a bare string stands for.
pub fn as_blocks(text: Value) -> Value {
    serde_json::json!([{ "type": "text", "text": text }])
}

/// As [`meaning`], for what has been parsed.
pub fn meaning_of(value: &Value) -> Digest {
    match value {
        Value::Array(items) => Digest::of(items.iter().map(meaning_of).collect::<Vec<_>>()),
        Value::Object(fields) => {
            let mut in_any_order = 0;
            for (name, value) in fields {
                if name != "cache_control" && !value.is_null() {
                    in_any_order ^= Digest::of((name, meaning_of(value))).0;
                }
            }
            Digest(in_any_order)
        }
        scalar => Digest::of(scalar),
    }
}
