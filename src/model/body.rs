//! Where a piece of JSON is kept: in memory, or in a file that is read on demand.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use crate::json;

/// One of the files behind a conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceId([u8; 3]);

impl SourceId {
    pub fn new(index: usize) -> Self {
        let [low, middle, high, ..] = index.to_le_bytes();
        Self([low, middle, high])
    }

    pub fn index(self) -> usize {
        let [low, middle, high] = self.0;
        u32::from_le_bytes([low, middle, high, 0]) as usize
    }
}

/// A stretch of bytes in one of the files behind a conversation.
///
/// It takes 15 bytes, which leaves a [`Body`] one for its tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(Rust, packed)]
pub struct Span {
    pub source: SourceId,
    pub offset: u64,
    pub len: u32,
}

impl Span {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.len)
    }

    pub fn contains(self, part: Self) -> bool {
        self.source == part.source && self.offset <= part.offset && part.end() <= self.end()
    }
}

/// A piece of JSON, or the place where it can be read.
#[derive(Clone, Debug)]
pub enum Body {
    /// Boxed, for a pointer of half the size.
    Inline(Arc<Box<str>>),
    Stored(Span),
}

/// Reads stored bodies, which keeps the model itself free of IO.
pub trait Bodies {
    fn read(&self, span: Span) -> io::Result<String>;

    /// Masks the credentials that are not to be shown, in JSON that is in memory.
    fn conceal<'a>(&self, json: &'a str) -> Cow<'a, str> {
        json.into()
    }
}

impl Body {
    pub fn inline(json: impl Into<Box<str>>) -> Self {
        Self::Inline(Arc::new(json.into()))
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Inline(json) => json.len(),
            Self::Stored(span) => span.len as usize,
        }
    }

    pub fn json(&self, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        match self {
            Self::Inline(json) => Ok(bodies.conceal(json)),
            Self::Stored(span) => bodies.read(*span).map(Cow::Owned),
        }
    }

    /// About the first `len` bytes.
    pub fn start(&self, len: usize, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        let span = match self {
            Self::Inline(json) => return Ok(bodies.conceal(&json[..json.floor_char_boundary(len)])),
            Self::Stored(span) => *span,
        };

        if self.size() > len {
            // One of four lengths in a row ends between two characters.
            for shorter in 0..4 {
                let len = len.saturating_sub(shorter) as u32;
                if let Ok(start) = bodies.read(Span { len, ..span }) {
                    return Ok(start.into());
                }
            }
        }
        self.json(bodies)
    }

    /// The body as a content block: a message's `content` may be a bare string.
    pub fn block_json(&self, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        self.json(bodies).map(as_block)
    }
}

/// Makes a text block of a bare string, and leaves a block as it is.
pub fn as_block(json: Cow<'_, str>) -> Cow<'_, str> {
    if json.starts_with('"') {
        format!(r#"{{"type":"text","text":{json}}}"#).into()
    } else {
        json
    }
}

pub fn text_block(text: &str) -> String {
    as_block(json::quote(text).into()).into_owned()
}

impl From<&str> for Body {
    fn from(json: &str) -> Self {
        Self::inline(json::one_line(json))
    }
}

/// The record that is being read. Slices of it become spans, and anything else is kept inline.
#[derive(Clone, Copy, Default)]
pub struct Origin<'a> {
    pub text: &'a str,
    /// Where `text` is stored, if anywhere.
    pub span: Option<Span>,
    pub line: u32,
    /// The offsets of the line breaks in `text`, when it is a pretty-printed document.
    pub breaks: &'a [usize],
}

impl Origin<'_> {
    pub fn body(&self, part: &str) -> Body {
        match self.span_of(part) {
            Some(span) => Body::Stored(span),
            None => part.into(),
        }
    }

    /// Where `part` is stored, if it is a slice of a stored record.
    pub fn span_of(&self, part: &str) -> Option<Span> {
        let record = self.span?;
        let range = json::range_in(self.text, part)?;
        Some(Span {
            source: record.source,
            offset: record.offset + range.start as u64,
            len: range.len() as u32,
        })
    }

    pub fn source(&self) -> SourceId {
        self.span.unwrap_or_default().source
    }

    pub fn line_of(&self, part: &str) -> u32 {
        let start = json::range_in(self.text, part).map_or(0, |range| range.start);
        self.line + self.breaks.partition_point(|&at| at < start) as u32
    }
}
