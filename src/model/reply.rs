//! What a response says of itself, apart from its content.

use std::sync::Arc;

use strum::{Display, EnumString};

use super::compact::shared_name;
use super::{Body, Contents, Iteration, IterationKind, Origin, Reported, Scanned, Usage};
use crate::json::{self, Cursor, FromFields, Malformed, Str};

/// The API's `stop_reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum StopReason {
    EndTurn,
    StopSequence,
    ToolUse,
    PauseTurn,
    Compaction,
    MaxTokens,
    ModelContextWindowExceeded,
    Refusal,
    SchemaEnforcementFailed,
    Other,
}

impl StopReason {
    pub fn read(name: &str) -> Self {
        name.parse().unwrap_or(Self::Other)
    }

    pub fn is_ordinary(self) -> bool {
        matches!(
            self,
            Self::EndTurn | Self::StopSequence | Self::ToolUse | Self::PauseTurn | Self::Compaction
        )
    }

    /// The API asks clients not to send such a response back.
    pub fn discards_output(self) -> bool {
        matches!(self, Self::Refusal | Self::SchemaEnforcementFailed)
    }
}

/// A Message's own fields, borrowed from its JSON.
#[derive(Clone, Debug, Default)]
pub struct MessageFields<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub content: Option<Contents<'a>>,
    pub stop_reason: Option<Str<'a>>,
    /// As JSON.
    stop_details: Option<&'a str>,
    pub usage: Option<Reported<'a>>,
}

impl<'a> FromFields<'a> for MessageFields<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "id" => cursor.fill(&mut self.id),
            "model" => cursor.fill(&mut self.model),
            "content" => cursor.fill(&mut self.content),
            "stop_reason" => cursor.fill(&mut self.stop_reason),
            "stop_details" => cursor.fill(&mut self.stop_details),
            "usage" => cursor.fill(&mut self.usage),
            _ => cursor.skip(),
        }
    }
}

impl<'a> MessageFields<'a> {
    /// If the usage makes no sense, the rest is still read, and the response counts as one with no usage.
    pub fn read(message: &'a str) -> Self {
        if let Ok(fields) = json::parse(message) {
            return fields;
        }

        Self {
            id: json::text_field(message, "id").map(Str),
            model: json::text_field(message, "model").map(Str),
            content: json::field(message, "content").and_then(|content| json::parse(content).ok()),
            stop_reason: json::text_field(message, "stop_reason").map(Str),
            ..Self::default()
        }
    }

    pub fn blocks(&self) -> &[Scanned<'a>] {
        self.content.as_ref().map_or(&[], |content| &content.blocks)
    }

    /// Whether the client wrote the message itself, so that no model was paid for it.
    pub fn is_synthetic(&self) -> bool {
        self.model.as_deref() == Some("<synthetic>")
    }
}

/// A response without its content.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub id: Option<Arc<str>>,
    pub model: Option<Arc<str>>,
    pub usage: Option<Usage>,
    /// The usage is the last word, not the count at the start of the stream.
    pub usage_is_final: bool,
    pub stop: Option<StopReason>,
    /// Whether a refusal's category is one that is billed even when nothing was written, if it has one.
    pub billable_refusal: Option<bool>,
    /// The Message as JSON, or a record that holds it as `message`.
    /// Its `content` is stale: the entries hold the content.
    pub envelope: Option<Body>,
}

/// Orders two accounts of one response: the greater is the one to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Completeness {
    pub is_final: bool,
    pub tokens: u64,
}

impl Completeness {
    pub(super) fn of(iterations: &[Iteration], is_final: bool) -> Self {
        let totals = iterations.iter().map(|iteration| iteration.tokens.total());
        Self {
            is_final,
            tokens: totals.sum(),
        }
    }
}

impl Reply {
    pub const EMPTY_ENVELOPE: &str = r#"{"type":"message","role":"assistant"}"#;

    /// `json` is what `message` was read from.
    pub fn new<'a>(message: &MessageFields<'a>, json: &'a str, origin: &Origin) -> Self {
        let stop = message.stop_reason.as_deref().map(StopReason::read);
        let usage = message.usage.as_ref().map(Usage::from);
        let has_output = message.usage.as_ref().is_some_and(Reported::has_output);
        let has_prompt = usage.as_ref().is_some_and(Usage::has_prompt);

        // After a fallback, the refusal's category is in the block that marks it.
        let mut refusal = message.stop_details;
        if usage
            .as_ref()
            .is_some_and(|usage| usage.has(IterationKind::Fallback))
        {
            let mut blocks = message.blocks().iter();
            let trigger = blocks.find_map(|block| json::field(block.json, "trigger"));
            refusal = trigger.or(refusal);
        }

        Self {
            id: message.id.as_deref().map(Arc::from),
            model: message.model.as_deref().map(shared_name),
            usage,
            usage_is_final: stop.is_some() && has_output && has_prompt,
            stop,
            billable_refusal: refusal.and_then(is_billable_refusal),
            envelope: Some(origin.body(json)),
        }
    }

    pub fn completeness(&self) -> Completeness {
        let iterations = self.usage.as_ref().map(Usage::iterations);
        Completeness::of(iterations.unwrap_or_default(), self.usage_is_final)
    }
}

/// The Message itself, where a log's record wraps it.
pub(super) fn unwrap_message(envelope: &str) -> &str {
    match json::field(envelope, "message") {
        Some(message) if message.starts_with('{') => message,
        _ => envelope,
    }
}

pub(super) fn is_billable_refusal(details: &str) -> Option<bool> {
    let category = json::text_field(details, "category")?;
    Some(matches!(
        &*category,
        "bio" | "frontier_llm" | "reasoning_extraction"
    ))
}
