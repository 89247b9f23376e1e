//! The first place at which two requests differ, as the cache sees them.

use serde::Serialize;
use serde_json::Value;

use crate::model::{Exchange, meaning};
use crate::transcript::Transcript;

/// How much of each side is kept, before and after the first character that differs.
const BYTES_BEFORE: usize = 30;
const BYTES_AFTER: usize = 50;

/// A place in a request, with what stood there before and what stands there now.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// Such as `tools[3].description`.
    pub path: String,
    /// Both are excerpts. One is empty if the value is absent on that side, and both are if it is not known.
    pub before: String,
    pub after: String,
}

impl Difference {
    pub(super) fn somewhere_in(path: &str) -> Self {
        Self {
            path: path.into(),
            before: String::new(),
            after: String::new(),
        }
    }
}

/// Key order, nulls and cache markers make no difference.
pub fn first_difference(
    path: &str,
    old: Option<&Value>,
    new: Option<&Value>,
) -> Option<Difference> {
    let old = old.unwrap_or(&Value::Null);
    let new = new.unwrap_or(&Value::Null);
    if old == new {
        return None;
    }

    match (old, new) {
        (Value::Array(old), Value::Array(new)) => (0..old.len().max(new.len())).find_map(|index| {
            first_difference(&format!("{path}[{index}]"), old.get(index), new.get(index))
        }),
        (Value::Object(old), Value::Object(new)) => {
            let names = old.keys().chain(new.keys());
            names
                .filter(|name| *name != "cache_control")
                .find_map(|name| {
                    first_difference(&format!("{path}.{name}"), old.get(name), new.get(name))
                })
        }
        _ => Some(excerpts(path, &as_text(old), &as_text(new))),
    }
}

/// Messages that were only added at the end are no difference.
pub fn first_message_difference(
    transcript: &Transcript,
    before: &Exchange,
    now: &Exchange,
) -> Option<Difference> {
    let old = transcript.conversation.whole_request(before)?.messages;
    let new = transcript.conversation.whole_request(now)?.messages;
    let bodies = transcript.store.sequential();

    for (index, (old, new)) in old.into_iter().zip(new).enumerate() {
        if std::ptr::eq(old, new) {
            continue;
        }

        let old = meaning::parse(&old.json(&bodies).ok()?);
        let new = meaning::parse(&new.json(&bodies).ok()?);
        let difference =
            first_difference(&format!("messages[{index}]"), old.as_ref(), new.as_ref());
        if difference.is_some() {
            return difference;
        }
    }
    None
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn excerpts(path: &str, old: &str, new: &str) -> Difference {
    let pairs = old.bytes().zip(new.bytes());
    let common = pairs.take_while(|(old, new)| old == new).count();

    Difference {
        path: path.into(),
        before: excerpt(old, common),
        after: excerpt(new, common),
    }
}

fn excerpt(text: &str, around: usize) -> String {
    let start = text.floor_char_boundary(around.saturating_sub(BYTES_BEFORE));
    let end = text.ceil_char_boundary(around + BYTES_AFTER);

    let opening = if start > 0 { "…" } else { "" };
    let closing = if end < text.len() { "…" } else { "" };
    format!("{opening}{}{closing}", text[start..end].replace('\n', "⏎"))
}
