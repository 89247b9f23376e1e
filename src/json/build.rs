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
    enclose('[', items, ']')
}

/// The keys are plain text, and the values are JSON.
pub fn object<K: AsRef<str>, V: AsRef<str>>(fields: impl IntoIterator<Item = (K, V)>) -> String {
    let members = fields
        .into_iter()
        .map(|(key, value)| format!("{}:{}", quote(key.as_ref()), value.as_ref()));
    enclose('{', members, '}')
}

fn enclose<S: AsRef<str>>(open: char, parts: impl IntoIterator<Item = S>, close: char) -> String {
    let mut text = String::from(open);

    for (index, part) in parts.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        text.push_str(part.as_ref());
    }

    text.push(close);
    text
}
