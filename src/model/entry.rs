//! One content block or notice of a conversation.

use std::borrow::Cow;
use std::io;

use super::compact::{PackedTime, keep_within};
use super::{
    Bodies, Body, EntryId, ExchangeId, Harness, Kind, Marks, Partial, Role, Skeleton, Span, TurnId,
    as_block,
};
use crate::json;
use crate::timestamp::Timestamp;

/// An entry's JSON: all there, or still being streamed.
#[derive(Clone, Debug)]
pub enum Content {
    Whole(Body),
    Arriving(Box<Partial>),
}

/// One content block or notice.
#[derive(Clone, Debug)]
pub struct Entry {
    pub skeleton: Skeleton,
    pub role: Role,
    pub turn: TurnId,
    pub exchange: Option<ExchangeId>,
    /// A call's result, or a result's call.
    pub partner: Option<EntryId>,
    pub(super) at: PackedTime,
    /// The line of the file that it came from, or 0.
    pub line: u32,
    pub content: Content,
}

const _: () = keep_within::<Entry>(56);

impl Entry {
    pub fn kind(&self) -> Kind {
        self.skeleton.kind
    }

    pub fn at(&self) -> Option<Timestamp> {
        self.at.get()
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.skeleton.is(marks)
    }

    pub fn is_prompt(&self) -> bool {
        let is_typed = matches!(self.kind(), Kind::Text | Kind::Harness(Harness::Command));
        self.role == Role::User && is_typed
    }

    pub fn partial(&self) -> Option<&Partial> {
        match &self.content {
            Content::Arriving(partial) => Some(partial),
            Content::Whole(_) => None,
        }
    }

    /// Where its JSON is stored, if that is in a file.
    pub fn span(&self) -> Option<Span> {
        match self.content {
            Content::Whole(Body::Stored(span)) => Some(span),
            Content::Whole(Body::Inline(_)) | Content::Arriving(_) => None,
        }
    }

    pub fn size(&self) -> usize {
        match &self.content {
            Content::Whole(body) => body.size(),
            Content::Arriving(partial) => partial.opening().len() + partial.text().len(),
        }
    }

    pub fn json(&self, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        match &self.content {
            Content::Whole(body) => body.block_json(bodies),
            Content::Arriving(partial) => Ok(partial.to_json().into()),
        }
    }

    /// About the first `len` bytes of the block, closed so that they are valid JSON.
    pub fn start_of_json(&self, len: usize, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        let Content::Whole(body) = &self.content else {
            return self.json(bodies);
        };
        if body.size() <= len {
            return self.json(bodies);
        }

        let start = json::close_string(&body.start(len, bodies)?);
        if start.starts_with('"') {
            return Ok(as_block(start.into()));
        }
        Ok(json::close_cut_off(&start).unwrap_or_default().into())
    }

    /// The block's `text` field, if it has one.
    pub fn text(&self, bodies: &dyn Bodies) -> io::Result<Option<String>> {
        let block = self.json(bodies)?;
        Ok(json::text_field(&block, "text").map(Cow::into_owned))
    }
}
