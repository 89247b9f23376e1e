//! The events of a streamed response.

use std::sync::Arc;

use super::{Count, Kind};
use crate::json::{self, Cursor, FromFields, Malformed, Str};

/// One event as it arrived, and what it means.
#[derive(Clone, Debug)]
pub struct WireEvent {
    pub json: Arc<str>,
    pub kind: StreamEventKind,
}

/// The type of a stream event, with what the fold needs of it.
#[derive(Clone, Debug)]
pub enum StreamEventKind {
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

/// Those that are no `Str` are JSON.
#[derive(Default)]
struct Fields<'a> {
    kind: Option<Str<'a>>,
    index: Option<Count>,
    message: Option<&'a str>,
    content_block: Option<&'a str>,
    delta: Option<DeltaFields<'a>>,
    incomplete: Option<bool>,
}

impl<'a> FromFields<'a> for Fields<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "type" => cursor.fill(&mut self.kind),
            "index" => cursor.fill(&mut self.index),
            "message" => cursor.fill(&mut self.message),
            "content_block" => cursor.fill(&mut self.content_block),
            "delta" => cursor.fill(&mut self.delta),
            "incomplete" => cursor.fill(&mut self.incomplete),
            _ => cursor.skip(),
        }
    }
}

#[derive(Default)]
struct DeltaFields<'a> {
    kind: Option<Str<'a>>,
    text: Option<Str<'a>>,
    thinking: Option<Str<'a>>,
    partial_json: Option<Str<'a>>,
    citation: Option<&'a str>,
}

impl<'a> FromFields<'a> for DeltaFields<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "type" => cursor.fill(&mut self.kind),
            "text" => cursor.fill(&mut self.text),
            "thinking" => cursor.fill(&mut self.thinking),
            "partial_json" => cursor.fill(&mut self.partial_json),
            "citation" => cursor.fill(&mut self.citation),
            _ => cursor.skip(),
        }
    }
}

impl WireEvent {
    /// `None` unless `data` is a JSON object. An object of any other shape is an unknown event.
    pub fn parse(data: &str) -> Option<Self> {
        let data = json::fix_surrogates(data);
        let kind = match json::parse::<Fields>(&data) {
            Ok(fields) => fields.kind(&data).unwrap_or(StreamEventKind::Unknown),
            Err(_) if json::is_object(&data) => StreamEventKind::Unknown,
            Err(_) => return None,
        };
        Some(Self {
            json: json::one_line(&data).into(),
            kind,
        })
    }
}

impl Fields<'_> {
    fn kind(self, event: &str) -> Option<StreamEventKind> {
        let index = self.index.map(|Count(index)| index);
        let kind = match &*self.kind? {
            "message_start" => StreamEventKind::MessageStart(on_one_line(self.message?)),
            "content_block_start" => StreamEventKind::BlockStart {
                index: index?,
                block: on_one_line(self.content_block?),
            },
            "content_block_delta" => StreamEventKind::Delta {
                index: index?,
                delta: self.delta?.delta(event)?,
            },
            "content_block_stop" => StreamEventKind::BlockStop {
                index: index?,
                retracted: self.incomplete == Some(true),
            },
            "message_delta" => StreamEventKind::MessageDelta,
            "message_stop" => StreamEventKind::MessageStop,
            "ping" => StreamEventKind::Ping,
            "error" => StreamEventKind::Error,
            _ => return None,
        };
        Some(kind)
    }
}

impl DeltaFields<'_> {
    fn delta(self, event: &str) -> Option<Delta> {
        let delta = match &*self.kind? {
            "text_delta" => Delta::Text(self.text?.0.into()),
            "thinking_delta" => Delta::Thinking(self.thinking.unwrap_or_default().0.into()),
            "input_json_delta" => Delta::Input(self.partial_json?.0.into()),
            "citations_delta" => Delta::Citation(on_one_line(self.citation?)),
            "signature_delta" | "compaction_delta" => {
                Delta::Replace(on_one_line(json::field(event, "delta")?))
            }
            _ => return None,
        };
        Some(delta)
    }
}

fn on_one_line(value: &str) -> Box<str> {
    json::one_line(value).into()
}
