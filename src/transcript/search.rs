//! Finding text in blocks, folded or not, without decoding those that cannot match.

use std::ops::Range;

use regex::RegexBuilder;
use serde_json::Value;

use super::store::Sequential;
use crate::model::{Body, Content, Entry, json};

#[derive(Clone, Debug)]
pub struct Query {
    text: regex::Regex,
    /// Matches the JSON of anything whose text matches.
    sieve: Option<regex::bytes::Regex>,
}

impl Query {
    /// Literal text. Case counts only if the text has a capital letter.
    pub fn new(text: &str) -> Option<Self> {
        let ignores_case = !text.chars().any(char::is_uppercase);
        let never_escaped =
            |c: char| c == ' ' || (c.is_ascii_graphic() && !"\"\\/<>&'+=`".contains(c));
        let plain = text
            .split(|c| !never_escaped(c))
            .max_by_key(|run| run.len())
            .unwrap_or_default();
        let other = text
            .split(|c: char| c.is_ascii())
            .max_by_key(|run| run.len())
            .unwrap_or_default();
        let sieve = match (plain.len(), other.len()) {
            (0, 0) => None,
            (0..=2, 1..) => Some((format!(r"{}|\\u", regex::escape(other)), true)),
            _ => Some((regex::escape(plain), false)),
        };
        let sieve = sieve.and_then(|(pattern, unicode)| {
            regex::bytes::RegexBuilder::new(&pattern)
                .unicode(unicode)
                .case_insensitive(ignores_case)
                .build()
                .ok()
        });
        let pattern = RegexBuilder::new(&regex::escape(text))
            .case_insensitive(ignores_case)
            .build();
        pattern
            .ok()
            .filter(|_| !text.is_empty())
            .map(|text| Self { text, sieve })
    }

    pub fn may_match(&self, json: &[u8]) -> bool {
        self.sieve.as_ref().is_none_or(|sieve| sieve.is_match(json))
    }

    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        self.text.find_iter(text).map(|found| found.range())
    }

    /// Calls `found` with each string of the body that holds a match.
    fn visit(&self, body: &Body, bodies: &Sequential, found: &mut impl FnMut(&str)) {
        let mut search = |bytes: &[u8]| {
            if self.may_match(bytes) {
                let text = String::from_utf8_lossy(bytes);
                let value = serde_json::from_str(&json::fix_surrogates(&text))
                    .unwrap_or_else(|_| Value::from(&*text));
                readable_strings(&value, &mut |text| {
                    if self.text.is_match(text) {
                        found(text)
                    }
                });
            }
        };
        match body {
            Body::Inline(json) => search(json.as_bytes()),
            Body::Stored(span) => bodies.with_bytes(*span, search).unwrap_or_default(),
        }
    }

    pub fn count(&self, body: &Body, bodies: &Sequential) -> usize {
        let mut count = 0;
        self.visit(body, bodies, &mut |text| {
            count += self.matches(text).count()
        });
        count
    }

    /// The first match, with a few words on either side.
    pub fn snippet(&self, body: &Body, bodies: &Sequential) -> Option<String> {
        let mut snippet = None;
        self.visit(body, bodies, &mut |text| {
            let Some(found) = self.matches(text).next().filter(|_| snippet.is_none()) else {
                return;
            };
            let (start, end) = (
                text.floor_char_boundary(found.start.saturating_sub(30)),
                text.ceil_char_boundary(found.end + 160),
            );
            let words = text[start..end]
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            snippet = Some(if start > 0 {
                format!("…{words}")
            } else {
                words
            });
        });
        snippet
    }
}

/// An entry's content in a form that another thread can search.
pub fn searchable(entry: &Entry) -> Body {
    match &entry.content {
        Content::Whole(body) => body.clone(),
        Content::Arriving(partial) => Body::Inline(partial.to_json().into()),
    }
}

/// Ids, signatures and encoded data are not text that anyone reads.
fn readable_strings(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| readable_strings(item, visit)),
        Value::Object(fields) => {
            let is_text = fields.get("type").is_some_and(|kind| kind == "text");
            let is_opaque = |name: &str| match name {
                "data" => !is_text,
                "type" | "id" | "tool_use_id" | "signature" | "media_type" | "caller"
                | "citations" | "cache_control" => true,
                _ => name.starts_with("encrypted_"),
            };
            fields
                .iter()
                .filter(|(name, _)| !is_opaque(name))
                .for_each(|(_, value)| readable_strings(value, visit));
        }
        _ => {}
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
        let count = |text| {
            Query::new(text)
                .unwrap()
                .count(&body, &Store::default().sequential())
        };
        assert_eq!(
            [
                count("café"),
                count("Café"),
                count("\"a/b\""),
                count("日本"),
                count("cafe"),
                count("text")
            ],
            [2, 1, 1, 1, 0, 0]
        );
    }
}
