//! One request and its response.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strum::{Display, EnumString};

use super::json::{self, Str};
use super::{
    Bodies, Body, Contents, EntryId, IterationKind, Origin, Reported, RequestKey, Sent, SourceId,
    Span, Timestamp, TurnId, Usage,
};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Cancelled,
    Unreachable,
    /// An HTTP status other than success.
    Rejected,
    /// An `error` event inside a stream.
    ErrorEvent,
    Dropped,
    Stalled,
    /// The reply was not a Messages response at all.
    Unreadable,
    /// The stream ended without `message_stop`.
    #[serde(other)]
    Unfinished,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Failure {
    pub cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The API's `error.type`, or its more exact `error_code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The request was made again, so this is not the turn's last word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            status: None,
            code: None,
            message: message.into(),
            retried: false,
        }
    }

    pub fn means_too_long(&self) -> bool {
        self.status == Some(413)
            || ["prompt is too long", "exceeds the available context"]
                .iter()
                .any(|words| self.message.contains(words))
    }

    /// Reads an error body. Anything but the API's own shape is cut down to a line of its text.
    pub fn from_body(cause: Cause, status: Option<u16>, body: &str) -> Self {
        let mut error = body;
        for _ in 0..3 {
            error = json::field(error, "error").unwrap_or(error);
        }
        let detail = json::field(error, "details")
            .and_then(|details| json::text_field(details, "error_code"));
        let code = detail
            .or_else(|| json::text_field(error, "type"))
            .map(Into::into);
        let message = json::text_field(error, "message").or_else(|| json::string(error));
        Self {
            status,
            code,
            ..Self::new(cause, message.map_or_else(|| gist(body), Into::into))
        }
    }
}

/// The title of an HTML page, or the start of other text.
fn gist(body: &str) -> String {
    let title = body
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"));
    let text = title.map_or(body, |(title, _)| title);
    let outside_tags = text
        .split('<')
        .enumerate()
        .map(|(n, part)| match part.split_once('>') {
            Some((_, after)) if n > 0 => after,
            _ => part,
        });
    let words: Vec<_> = outside_tags
        .flat_map(str::split_whitespace)
        .take(40)
        .collect();
    words.join(" ").chars().take(240).collect()
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Open,
    Done,
    Failed(Box<Failure>),
}

/// A Message's own fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct MessageFields<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub content: Contents<'a>,
    pub stop_reason: Option<Str<'a>>,
    pub stop_details: Option<&'a RawValue>,
    pub usage: Option<Reported<'a>>,
}

impl<'a> MessageFields<'a> {
    /// If the usage makes no sense, the rest is still read, and the response counts as one with no usage.
    pub fn read(message: &'a str) -> Self {
        serde_json::from_str(message).unwrap_or_else(|_| {
            let text = |name| json::text_field(message, name).map(Str);
            Self {
                id: text("id"),
                model: text("model"),
                stop_reason: text("stop_reason"),
                ..Self::default()
            }
        })
    }
}

/// What a response says of itself, apart from its content.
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
    /// The Message as JSON, or a record that holds it as `message`. Its `content` is stale: the entries hold the content.
    pub envelope: Option<Body>,
}

impl Reply {
    /// `json` is what `message` was read from.
    pub fn new<'a>(message: &MessageFields<'a>, json: &'a str, origin: &Origin) -> Self {
        let stop = message.stop_reason.as_deref().map(StopReason::read);
        let usage = message.usage.as_ref().map(Usage::from);
        let fell_back = usage
            .iter()
            .flat_map(Usage::iterations)
            .any(|pass| pass.kind == IterationKind::Fallback);
        let blocks = if fell_back {
            message.content.blocks(json)
        } else {
            Vec::new()
        };
        let trigger = blocks
            .into_iter()
            .find_map(|block| json::field(block.json, "trigger"));
        Self {
            id: message.id.as_deref().map(Arc::from),
            model: message.model.as_deref().map(Arc::from),
            usage,
            usage_is_final: stop.is_some() && message.usage.is_some(),
            stop,
            billable_refusal: trigger
                .or(message.stop_details.map(RawValue::get))
                .and_then(is_billable_refusal),
            envelope: Some(origin.body(json)),
        }
    }

    /// The Message in the envelope. It is empty if there is none, or if it cannot be read.
    pub fn message(&self, bodies: &dyn Bodies) -> String {
        let envelope = self
            .envelope
            .as_ref()
            .and_then(|envelope| envelope.json(bodies).ok())
            .unwrap_or_default();
        json::field(&envelope, "message")
            .unwrap_or(&envelope)
            .to_owned()
    }

    /// Orders two accounts of one response.
    pub fn completeness(&self) -> (bool, u64) {
        let tokens = self
            .usage
            .iter()
            .flat_map(Usage::iterations)
            .map(|pass| pass.tokens.total());
        (self.usage_is_final, tokens.sum())
    }
}

pub fn is_billable_refusal(details: &str) -> Option<bool> {
    Some(matches!(
        &*json::text_field(details, "category")?,
        "bio" | "frontier_llm" | "reasoning_extraction"
    ))
}

/// Where a response's stream events are kept.
#[derive(Clone, Debug, Default)]
pub enum WireLog {
    #[default]
    Empty,
    /// Lines of `milliseconds<TAB>event`.
    Kept(String),
    /// The same lines, in a file.
    Spilled(Span),
    /// The stretch of a file that holds them, perhaps among other records.
    Within(Span),
}

/// What is known only when the HTTP traffic itself was recorded.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub sent: Option<Arc<Sent>>,
    pub status: Option<u16>,
    pub headers: Option<Body>,
    pub wire: WireLog,
    pub last_ping: Option<Timestamp>,
    /// Blocks that have started and not stopped, by their index in the stream.
    pub(super) open: Vec<(u32, EntryId)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    #[default]
    Own,
    /// Copied from the conversation that this one continues.
    Inherited,
    /// Usage that a closing summary reports beyond the responses in the file.
    Remainder,
}

#[derive(Clone, Debug, Default)]
pub struct Exchange {
    pub key: RequestKey,
    pub turn: TurnId,
    pub source: SourceId,
    pub line: u32,
    pub provenance: Provenance,
    /// The advisor that was on offer.
    pub advisor: Option<Arc<str>>,
    pub reply: Reply,
    /// Another response in the same file has this one's id, as some gateways do.
    pub shares_id: bool,
    /// A closing summary accounts for whatever usage this response did not report.
    pub settled: bool,
    pub state: State,
    pub started: Option<Timestamp>,
    pub last_heard: Option<Timestamp>,
    pub blocks: Vec<EntryId>,
    /// The notice that says how it ended, if it ended badly.
    pub outcome: Option<EntryId>,
    pub traffic: Option<Box<Traffic>>,
    /// How many entries its turn had after its last block.
    pub(super) turn_length: u32,
}

impl Exchange {
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.state {
            State::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// Whether the API began a Message, as opposed to rejecting the request or never seeing it.
    pub fn is_response(&self) -> bool {
        self.provenance != Provenance::Remainder
            && (self.reply.envelope.is_some() || !self.blocks.is_empty())
    }

    pub fn sent(&self) -> Option<&Sent> {
        self.traffic.as_ref()?.sent.as_deref()
    }

    /// The executor: as the response names it, or else as it was asked for.
    pub fn model(&self) -> Option<&Arc<str>> {
        self.reply
            .model
            .as_ref()
            .or_else(|| self.sent()?.setup.model.as_ref())
    }

    pub(super) fn traffic(&mut self) -> &mut Traffic {
        self.traffic.get_or_insert_default()
    }
}
