//! Putting JSON together from pieces that are JSON already.

use serde::Serialize;

/// The JSON string for a text.
pub fn quote(text: &str) -> String {
    encode(&text)
}

/// Serialises one of our own types, which have no way to fail.
pub fn encode(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the value has only string keys")
}

pub fn array<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let mut text = String::from('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        text.push_str(item.as_ref());
    }
    text + "]"
}

/// The keys are plain text, and the values are JSON.
pub fn object<K: AsRef<str>, V: AsRef<str>>(fields: impl IntoIterator<Item = (K, V)>) -> String {
    let mut text = String::from('{');
    for (index, (key, value)) in fields.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        text.extend([&quote(key.as_ref()), ":", value.as_ref()]);
    }
    text + "}"
}
