//! What the made-up API rejects. It shares no code with counsel's own rules, or it could not test them.

mod history;
mod images;
mod settings;
mod tools;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The blocks of all of a request's messages.
pub fn blocks(body: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    list(&body["messages"])
        .iter()
        .flat_map(|message| list(&message["content"]))
}

/// The model of the advisor tool.
pub fn advisor(body: &Value) -> Option<&str> {
    list(&body["tools"])
        .iter()
        .find(|tool| tool["name"] == "advisor")
        .map(|tool| text(&tool["model"]))
}

fn binds_thinking(body: &Value) -> bool {
    text(&body["model"]).ends_with("-5-5")
}

/// The signature of thinking that answers this request.
pub fn signature(body: &Value) -> String {
    if !binds_thinking(body) {
        return "free".into();
    }

    let mut hasher = DefaultHasher::new();
    body["system"].to_string().hash(&mut hasher);
    body["tools"].to_string().hash(&mut hasher);
    format!("bound-{:x}", hasher.finish())
}

/// The id of the advisor call that the next response has to answer, if any, or else the 400's message.
pub fn examine<'a>(body: &'a Value, betas: &str) -> anyhow::Result<Option<&'a str>> {
    settings::judge(body, betas)?;
    tools::judge(body)?;
    images::judge(body)?;
    history::judge(body, betas)
}

/// Whether a name or an id has only ASCII letters, digits and the characters of `extra`, and at least one.
fn is_word(word: &str, extra: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || extra.contains(c);
    !word.is_empty() && word.chars().all(is_allowed)
}
