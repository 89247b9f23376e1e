//! What it takes to read a format.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Bookmark, Need, Output, ParsedLine};
use crate::json;
use crate::model::{Conversation, Origin};

/// The family that a file belongs to, which is all that its users need to know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Format {
    Journal,
    ClaudeCode,
    StreamJson,
    Sse,
    /// Stream events as JSON Lines.
    Events,
    /// Messages, request bodies, error bodies and batch results.
    Bodies,
    /// Recorded HTTP traffic.
    Capture,
}

/// How a reader wants its file cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// One JSON object at a time, also where they have been collected into an array.
    Objects,
    /// One JSON value at a time, arrays included.
    Values,
    /// Every line as it is, blank ones too.
    Lines,
    /// Line by line, for a file that only makes sense whole, and so is read again when it changes.
    Document,
}

/// Why a reader could not take a record.
#[derive(Debug)]
pub enum Unreadable {
    /// It is not what the format has there.
    Shape,
    NewerJournal(u32),
    /// The file is of no use as a whole, for this reason.
    Document(String),
}

impl From<serde_json::Error> for Unreadable {
    fn from(_: serde_json::Error) -> Self {
        Self::Shape
    }
}

impl From<json::Malformed> for Unreadable {
    fn from(_: json::Malformed) -> Self {
        Self::Shape
    }
}

/// What is known of a file apart from its content.
#[derive(Clone, Debug, Default)]
pub struct FileContext {
    /// Its name without any extension.
    pub stem: String,
    /// The name to show, if it is a sub-agent's file that is read along with its parent's.
    pub companion_name: Option<String>,
}

/// Reads one file of one format.
pub trait FormatReader: Send {
    /// What the format is called in the list of all that can be read.
    fn description() -> &'static str
    where
        Self: Sized;

    /// Whether a record shows that its file is of this format.
    fn recognises(record: &Probe) -> bool
    where
        Self: Sized;

    fn new(file: &FileContext) -> Self
    where
        Self: Sized;

    fn format(&self) -> Format;

    fn framing(&self) -> Framing {
        Framing::Objects
    }

    /// Emits the events of one record, which is a slice of `origin.text`.
    fn read(&mut self, record: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable>;

    /// As [`Self::read`], for a line that another thread has parsed as one of a Claude Code log.
    fn read_parsed(
        &mut self,
        line: &ParsedLine,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        self.read(line.text.trim_ascii(), origin, out)
    }

    /// The file has ended, for now: it may grow.
    fn pause(&mut self, _out: &mut Output) -> Result<(), Unreadable> {
        Ok(())
    }

    /// Returns whether a line can be left unparsed for this job. If so, it has noted what it needs of the line.
    fn skip_line(&mut self, _line: &[u8], _need: &Need) -> bool {
        false
    }

    /// Whether a line that is damaged may have held usage.
    fn may_hold_usage(&self, _line: &[u8]) -> bool {
        true
    }

    /// Whether a reading that began at a bookmark holds, now that it has come to `conversation`.
    fn stands_alone(&self, _conversation: &Conversation) -> bool {
        true
    }

    /// Where a reading for costs can go on once the file has grown. With none, it is read whole.
    fn bookmark(&mut self, _conversation: &Conversation) -> Option<Bookmark> {
        None
    }
}

/// A reader's place in the list of formats.
pub struct FormatListing {
    pub describe: fn() -> &'static str,
    pub recognises: fn(&Probe) -> bool,
    pub start: fn(&FileContext) -> Box<dyn FormatReader>,
}

impl FormatListing {
    pub const fn of<R: FormatReader + 'static>() -> Self {
        Self {
            describe: R::description,
            recognises: R::recognises,
            start: |file| Box::new(R::new(file)),
        }
    }
}

/// A record, taken apart once for every reader to look at. For an array, that is its first item.
pub struct Probe<'a> {
    pub text: &'a str,
    fields: Vec<(Cow<'a, str>, &'a str)>,
    /// Its `type`, or nothing.
    pub kind: Cow<'a, str>,
}

impl<'a> Probe<'a> {
    pub fn of(text: &'a str) -> Self {
        let object = json::items(text).first().copied().unwrap_or(text);
        let fields = json::fields(object);
        let kind = json::find(&fields, "type")
            .and_then(json::string)
            .unwrap_or_default();
        Self { text, fields, kind }
    }

    pub fn is_array(&self) -> bool {
        self.text.starts_with('[')
    }

    /// Whether it has the field, even as null.
    pub fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(key, _)| key == name)
    }

    /// Whether the field `outer` is an object with the field `name`.
    pub fn has_inner(&self, outer: &str, name: &str) -> bool {
        let outer = json::find(&self.fields, outer).unwrap_or_default();
        json::field(outer, name).is_some()
    }

    /// Whether the field `list` is an array whose first item has the field `name`.
    pub fn first_item_has(&self, list: &str, name: &str) -> bool {
        let items = json::items(json::find(&self.fields, list).unwrap_or_default());
        items
            .first()
            .is_some_and(|item| json::field(item, name).is_some())
    }
}
