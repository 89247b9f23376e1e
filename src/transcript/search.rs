//! Finding text in blocks, folded or not, without decoding those that cannot match.

use std::ops::Range;

use regex::{Regex, RegexBuilder, bytes};
use serde_json::Value;

use super::store::Sequential;
use crate::json;
use crate::model::{Body, Content, Entry};

const BYTES_BEFORE_MATCH: usize = 30;
const BYTES_AFTER_MATCH: usize = 160;

/// Text to search for.
#[derive(Clone, Debug)]
pub struct Query {
    text: Regex,
    /// Matches the JSON of anything whose text matches.
    prefilter: Option<bytes::Regex>,
}

impl Query {
    /// Literal text. Case counts only if the text has a capital letter.
    pub fn new(text: &str) -> Option<Self> {
        if text.is_empty() {
            return None;
        }

        let pattern = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(ignores_case(text))
            .build();
        Some(Self {
            text: pattern.ok()?,
            prefilter: prefilter(text),
        })
    }

    /// False only if no string in this JSON can match.
    pub fn may_match(&self, json: &[u8]) -> bool {
        match &self.prefilter {
            Some(prefilter) => prefilter.is_match(json),
            None => true,
        }
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.text.find_iter(text).map(|found| found.range())
    }

    pub fn count(&self, body: &Body, bodies: &Sequential) -> usize {
        let Some(value) = self.candidate(body, bodies) else {
            return 0;
        };

        let strings = readable_strings(&value);
        strings.iter().map(|text| self.matches(text).count()).sum()
    }

    /// The first match, with a few words on either side.
    pub fn snippet(&self, body: &Body, bodies: &Sequential) -> Option<String> {
        let value = self.candidate(body, bodies)?;

        for text in readable_strings(&value) {
            if let Some(found) = self.matches(text).next() {
                return Some(words_around(text, found));
            }
        }
        None
    }

    /// The body decoded, unless it cannot match.
    fn candidate(&self, body: &Body, bodies: &Sequential) -> Option<Value> {
        let decode_if_may_match = |json: &[u8]| self.may_match(json).then(|| decode(json));
        match body {
            Body::Inline(json) => decode_if_may_match(json.as_bytes()),
            Body::Stored(span) => bodies.with_bytes(*span, decode_if_may_match).ok()?,
        }
    }
}

/// An entry's content in a form that another thread can search.
pub fn searchable(entry: &Entry) -> Body {
    match &entry.content {
        Content::Whole(body) => body.clone(),
        Content::Arriving(partial) => Body::Inline(partial.to_json().into()),
    }
}

fn ignores_case(text: &str) -> bool {
    !text.chars().any(char::is_uppercase)
}

/// A pattern for the longest part of the text that every JSON writer spells alike.
fn prefilter(text: &str) -> Option<bytes::Regex> {
    let plain = longest_run(text, is_never_escaped);
    let non_ascii = longest_run(text, |c| !c.is_ascii());

    // Two letters rule out too little. Other characters stand either as they are or as escapes.
    let uses_non_ascii = plain.len() <= 2 && !non_ascii.is_empty();
    let pattern = if uses_non_ascii {
        format!(r"{}|\\u", regex::escape(non_ascii))
    } else if plain.is_empty() {
        return None;
    } else {
        regex::escape(plain)
    };

    bytes::RegexBuilder::new(&pattern)
        .unicode(uses_non_ascii)
        .case_insensitive(ignores_case(text))
        .build()
        .ok()
}

fn is_never_escaped(c: char) -> bool {
    c == ' ' || (c.is_ascii_graphic() && !"\"\\/<>&'+=`".contains(c))
}

fn longest_run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    let runs = text.split(|c| !belongs(c));
    runs.max_by_key(|run| run.len()).unwrap_or_default()
}

/// What is not JSON is searched as it stands.
fn decode(json: &[u8]) -> Value {
    let text = String::from_utf8_lossy(json);
    serde_json::from_str(&json::fix_surrogates(&text)).unwrap_or_else(|_| Value::from(&*text))
}

fn words_around(text: &str, found: Range<usize>) -> String {
    let start = text.floor_char_boundary(found.start.saturating_sub(BYTES_BEFORE_MATCH));
    let end = text.ceil_char_boundary(found.end + BYTES_AFTER_MATCH);

    let words: Vec<_> = text[start..end].split_whitespace().collect();
    let ellipsis = if start > 0 { "…" } else { "" };
    format!("{ellipsis}{}", words.join(" "))
}

fn readable_strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(readable_strings).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| is_readable(name, value))
            .flat_map(|(_, field)| readable_strings(field))
            .collect(),
        _ => Vec::new(),
    }
}

/// Ids, signatures and encoded data are not text that anyone reads.
fn is_readable(field: &str, object: &Value) -> bool {
    match field {
        "data" => object["type"] == "text",
        "type" | "id" | "tool_use_id" | "signature" | "media_type" | "caller" | "citations"
        | "cache_control" => false,
        _ => !field.starts_with("encrypted_"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::Store;

    #[test]
    fn matches_are_found_however_the_json_spells_them() {
        let body = Body::from(
            r#"{"type":"text","text":"Caf\u00e9 \"a\/b\" \u65e5\u672c, café","signature":"cafe"}"#,
        );
        let store = Store::default();

        for (text, count) in [
            ("café", 2),
            ("Café", 1),
            ("\"a/b\"", 1),
            ("日本", 1),
            ("cafe", 0),
            ("text", 0),
        ] {
            let query = Query::new(text).unwrap();
            assert_eq!(query.count(&body, &store.sequential()), count, "{text}");
        }
    }
}
