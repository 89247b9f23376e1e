//! What makes two requests the same, although their client ran twice.

use std::collections::BTreeMap;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use crate::catalog::normalise;
use crate::json;
use crate::model::Digest;
use crate::model::meaning::{self, meaning_of};
use crate::model::secrets::{Secrets, mask_request_field};
use crate::transcript::is_attribution;

/// These differ from run to run or from cloud to cloud, and do not shape the answer.
const PASSING_FIELDS: [&str; 7] = [
    "anthropic_beta",
    "anthropic_version",
    "betas",
    "cache_control",
    "diagnostics",
    "metadata",
    "stream",
];

/// What Claude Code writes anew into each run's requests: the date, the ids of its session and its
/// sub-agents, and how long those took.
const CLAUDE_CODE_NOISE: &str = r"Today's date is [0-9-]+|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\ba[0-9a-f]{16}\b|duration_ms(>|: )\d+";

/// Text that is left out of every string before requests are compared, such as today's date.
#[derive(Default)]
pub struct Ignored {
    pub patterns: Vec<Regex>,
}

impl Ignored {
    pub(super) fn add_claude_code_noise(&mut self) {
        self.patterns
            .push(parse_pattern(CLAUDE_CODE_NOISE).expect("a valid pattern"));
    }
}

/// A pattern for [`Ignored`], in which `\d`, `\s` and `\w` are ASCII.
pub fn parse_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).build()
}

/// A request with only what counts, each part in one spelling.
pub struct Essence {
    pub fields: BTreeMap<String, Value>,
    pub messages: Vec<Value>,
}

/// A digest of each part of an [`Essence`].
pub struct Fingerprint {
    pub fields: BTreeMap<String, Digest>,
    pub messages: Vec<Digest>,
}

impl Essence {
    /// `None` unless the body is a request.
    pub fn of(body: &str, ignored: &Ignored) -> Option<Self> {
        let all = json::fields(body);
        let listed = json::find(&all, "messages").filter(|list| list.starts_with('['))?;

        let mut fields = BTreeMap::new();
        for (name, value) in &all {
            if name != "messages" && *value != "null" && !PASSING_FIELDS.contains(&&**name) {
                fields.insert(name.to_string(), essence_of_field(name, value));
            }
        }
        let mut messages = Vec::new();
        for message in json::items(listed) {
            messages.push(meaning::parse(message).unwrap_or_else(|| message.into()));
        }

        for value in fields.values_mut().chain(&mut messages) {
            level(value, ignored);
        }
        Some(Self { fields, messages })
    }
}

fn essence_of_field(name: &str, value: &str) -> Value {
    // A recording has these tokens masked.
    let value = mask_request_field(name, value, &mut Secrets::default());
    let value = serde_json::from_str(&value).unwrap_or_else(|_| Value::from(value));

    match (name, value) {
        ("model", Value::String(id)) => normalise(&id).into(),
        ("system", text @ Value::String(_)) => meaning::as_blocks(text),
        ("system", Value::Array(mut blocks)) => {
            blocks.retain(|block| !is_attribution(block));
            blocks.into()
        }
        (_, value) => value,
    }
}

/// Takes out the ignored text, and makes `1.0` the same as `1`.
fn level(value: &mut Value, ignored: &Ignored) {
    match value {
        Value::String(text) => {
            for pattern in &ignored.patterns {
                if pattern.is_match(text.as_bytes()) {
                    let rest = pattern.replace_all(text.as_bytes(), b"");
                    *text = String::from_utf8_lossy(&rest).into_owned();
                }
            }
        }
        Value::Number(number) => {
            if let Some(whole) = number.to_string().strip_suffix(".0")
                && let Ok(whole) = whole.parse()
            {
                *number = whole;
            }
        }
        Value::Array(items) => {
            for item in items {
                level(item, ignored);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                level(field, ignored);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

impl Fingerprint {
    /// `None` unless the body is a request.
    pub fn of(body: &str, ignored: &Ignored) -> Option<Self> {
        let Essence { fields, messages } = Essence::of(body, ignored)?;
        let fields = fields
            .into_iter()
            .map(|(name, value)| (name, meaning_of(&value)));
        Some(Self {
            fields: fields.collect(),
            messages: messages.iter().map(meaning_of).collect(),
        })
    }

    pub fn digest(&self) -> Digest {
        Digest::of((&self.fields, &self.messages))
    }

    /// How many messages and fields are not the same in both.
    pub fn distance_to(&self, other: &Self) -> usize {
        let pairs = self.messages.iter().zip(&other.messages);
        let same_messages = pairs.filter(|(own, others)| own == others).count();
        let messages = self.messages.len().max(other.messages.len()) - same_messages;

        let changed = self
            .fields
            .iter()
            .filter(|(name, own)| other.fields.get(*name) != Some(own));
        let lacking = other
            .fields
            .keys()
            .filter(|name| !self.fields.contains_key(*name));
        messages + changed.count() + lacking.count()
    }
}
