//! The events of a streamed response.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Kind;
use crate::json::{self, Str};

/// One event as it arrived, and what it means.
#[derive(Clone, Debug)]
pub struct WireEvent {
    pub json: Arc<str>,
    pub step: Step,
}

/// The type of a stream event, with what the fold needs of it.
#[derive(Clone, Debug)]
pub enum Step {
    MessageStart(Box<str>),
    BlockStart { index: u32, block: Box<str> },
    Delta { index: u32, delta: Delta },
    BlockStop { index: u32, retracted: bool },
    MessageDelta,
    MessageStop,
    Ping,
    Error,
    Unknown,
}

/// What a `content_block_delta` adds to its block.
#[derive(Clone, Debug)]
pub enum Delta {
    Text(Box<str>),
    Thinking(Box<str>),
    Input(Box<str>),
    Citation(Box<str>),
    /// An object whose fields replace the block's: a signature or a compaction.
    Replace(Box<str>),
}

impl Delta {
    /// Whether it can add to a block of this kind. One of an unknown type takes anything.
    pub fn fits(&self, block: Kind) -> bool {
        match (self, block) {
            (_, Kind::Other) => true,
            (Self::Text(_) | Self::Citation(_), block) => block == Kind::Text,
            (Self::Thinking(_), block) => block == Kind::Thinking,
            (Self::Input(_), block) => matches!(block, Kind::Call(_)),
            (Self::Replace(_), block) => matches!(block, Kind::Thinking | Kind::Compaction),
        }
    }

    /// The block that it would fit, if it holds words.
    pub fn empty_block(&self) -> Option<&'static str> {
        match self {
            Self::Text(_) => Some(r#"{"type":"text","text":""}"#),
            Self::Thinking(_) => Some(r#"{"type":"thinking","thinking":"","signature":""}"#),
            Self::Input(_) | Self::Citation(_) | Self::Replace(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct Fields<'a> {
    #[serde(rename = "type")]
    kind: Str<'a>,
    index: Option<u32>,
    message: Option<&'a RawValue>,
    content_block: Option<&'a RawValue>,
    delta: Option<DeltaFields<'a>>,
    incomplete: Option<bool>,
}

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct DeltaFields<'a> {
    #[serde(rename = "type")]
    kind: Option<Str<'a>>,
    text: Option<Box<str>>,
    thinking: Option<Box<str>>,
    partial_json: Option<Box<str>>,
    citation: Option<&'a RawValue>,
}

impl WireEvent {
    /// `None` unless `data` is a JSON object. An object of any other shape is an unknown event.
    pub fn parse(data: &str) -> Option<Self> {
        let data = json::fix_surrogates(data);
        let step = match serde_json::from_str::<Fields>(&data) {
            Ok(fields) => fields.step(&data).unwrap_or(Step::Unknown),
            Err(_) if json::is_object(&data) => Step::Unknown,
            Err(_) => return None,
        };
        Some(Self {
            json: json::one_line(&data).into(),
            step,
        })
    }
}

impl Fields<'_> {
    fn step(self, event: &str) -> Option<Step> {
        let owned = |value: &RawValue| Box::from(json::one_line(value.get()));
        Some(match &*self.kind {
            "message_start" => Step::MessageStart(owned(self.message?)),
            "content_block_start" => Step::BlockStart {
                index: self.index?,
                block: owned(self.content_block?),
            },
            "content_block_delta" => {
                let fields = self.delta?;
                let delta = match &*fields.kind? {
                    "text_delta" => Delta::Text(fields.text?),
                    "thinking_delta" => Delta::Thinking(fields.thinking.unwrap_or_default()),
                    "input_json_delta" => Delta::Input(fields.partial_json?),
                    "citations_delta" => Delta::Citation(owned(fields.citation?)),
                    "signature_delta" | "compaction_delta" => {
                        Delta::Replace(json::one_line(json::field(event, "delta")?).into())
                    }
                    _ => return None,
                };
                Step::Delta {
                    index: self.index?,
                    delta,
                }
            }
            "content_block_stop" => Step::BlockStop {
                index: self.index?,
                retracted: self.incomplete == Some(true),
            },
            "message_delta" => Step::MessageDelta,
            "message_stop" => Step::MessageStop,
            "ping" => Step::Ping,
            "error" => Step::Error,
            _ => return None,
        })
    }
}
