//! The strings of a block or a record that someone said or did, found without parsing the rest.
//!
//! It takes JSON as it comes: a line that is cut short or not valid yields the strings that it has.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memchr;
use memchr::memmem::{self, Finder};

use crate::model::Harness;

/// The letter after a backslash, and the character that the two stand for.
pub const SHORT_ESCAPES: [(u8, char); 8] = [
    (b'n', '\n'),
    (b'"', '"'),
    (b'\\', '\\'),
    (b't', '\t'),
    (b'r', '\r'),
    (b'/', '/'),
    (b'b', '\x08'),
    (b'f', '\x0c'),
];

/// What a value is, by the fields that lead to it. The items of an array have the array's place.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// A record of a Claude Code log.
    Record,
    /// The `type` of a record or of its attachment.
    RecordType,
    Message,
    Attachment,
    /// The `data` of a `progress` record, which may quote a sub-agent's record.
    Progress,
    /// A record's content, or the text of one of its blocks. It may be a reminder from the client.
    Content,
    /// A content block, or a part of one.
    Block,
    /// A document's or an image's `data`, which is either text or encoded.
    Data,
    /// In a tool's input, every field is the model's own work.
    Input,
    /// Ids, signatures, counts and the like.
    Bookkeeping,
}

impl Place {
    fn of_field(self, name: &[u8]) -> Self {
        match (self, name) {
            (Self::Record | Self::Attachment, b"type") => Self::RecordType,
            (Self::Record, b"message") => Self::Message,
            (Self::Record, b"attachment") => Self::Attachment,
            (Self::Record, b"data") => Self::Progress,
            (Self::Progress, b"message") => Self::Record,
            (Self::Message, b"content") | (Self::Attachment, b"prompt") => Self::Content,
            (Self::Content, b"text") => Self::Content,
            (Self::Content, name) => Self::Block.of_field(name),
            (Self::Block, b"input") | (Self::Input, _) => Self::Input,
            (Self::Block, b"data") => Self::Data,
            (Self::Block, name) if !is_bookkeeping(name) => Self::Block,
            _ => Self::Bookkeeping,
        }
    }
}

fn is_bookkeeping(field: &[u8]) -> bool {
    match field {
        b"type" | b"id" | b"tool_use_id" | b"signature" | b"media_type" | b"caller"
        | b"citations" | b"cache_control" => true,
        _ => field.starts_with(b"encrypted_"),
    }
}

/// Other records may have a `message` too, as a copy of what was sent.
fn holds_a_message(record_type: &[u8]) -> bool {
    matches!(
        record_type,
        b"user" | b"assistant" | b"progress" | b"attachment" | b"queued_command"
    )
}

/// Yields each readable string as the JSON spells it, without its quotes.
pub struct ReadableStrings<'a> {
    json: &'a [u8],
    position: usize,
    /// The places of the objects and arrays around the position, the outermost first.
    enclosing: Vec<Place>,
    /// The place of the next value.
    place: Place,
    /// Where the latest object began.
    object_start: usize,
}

impl<'a> ReadableStrings<'a> {
    pub fn of(json: &'a [u8], root: Place) -> Self {
        Self {
            json,
            position: 0,
            enclosing: Vec::new(),
            place: root,
            object_start: 0,
        }
    }

    /// Reads the string whose opening quote has just been passed.
    fn read_string(&mut self) -> &'a [u8] {
        let rest = &self.json[self.position..];
        let string = &rest[..closing_quote(rest).unwrap_or(rest.len())];
        self.position = self.json.len().min(self.position + string.len() + 1);
        string
    }

    fn is_after_a_key(&self) -> bool {
        self.json[self.position..].trim_ascii_start().first() == Some(&b':')
    }

    /// Whether a text's first words, or its record's flag, show that the client wrote it.
    fn is_reminder(&self, text: &[u8]) -> bool {
        static META_FLAG: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""isMeta":"#));

        let is_flagged = META_FLAG.find(self.json).is_some_and(|at| {
            let value = &self.json[at + META_FLAG.needle().len()..];
            value.trim_ascii_start().starts_with(b"true")
        });
        is_flagged || Harness::by_opening(text) == Some(Harness::Reminder)
    }

    /// Whether the object of the `data` that was just read has a `type` or a `media_type` of text.
    fn is_plain_text(&self, data: &[u8]) -> bool {
        let before = &self.json[self.object_start..self.position - data.len()];
        let rest = &self.json[self.position..];
        let after = &rest[..memchr(b'}', rest).unwrap_or(rest.len())];

        let says_text = |fields| memmem::find(fields, b"\"text").is_some();
        says_text(before) || says_text(after)
    }
}

impl<'a> Iterator for ReadableStrings<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let byte = *self.json.get(self.position)?;
            self.position += 1;

            match byte {
                b'{' | b'[' => {
                    self.enclosing.push(self.place);
                    self.object_start = self.position;
                    continue;
                }
                b'}' | b']' => {
                    self.place = self.enclosing.pop()?;
                    continue;
                }
                b'"' => {}
                _ => continue,
            }

            let string = self.read_string();
            if self.is_after_a_key() {
                let object = *self.enclosing.last()?;
                // A record has one message, so nothing that follows its content is readable.
                if object == Place::Message && self.place == Place::Content {
                    return None;
                }
                self.place = object.of_field(string);
                continue;
            }

            match self.place {
                Place::Block | Place::Input => return Some(string),
                Place::Content if !self.is_reminder(string) => {
                    return Some(string);
                }
                Place::Data if self.is_plain_text(string) => return Some(string),
                Place::RecordType if !holds_a_message(string) => return None,
                _ => {}
            }
        }
    }
}

/// The first quote that is not escaped.
fn closing_quote(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'"', text).find(|&at| {
        let backslashes = text[..at].iter().rev().take_while(|&&byte| byte == b'\\');
        backslashes.count() % 2 == 0
    })
}

/// The text that the inside of a JSON string stands for. What is not valid becomes `\u{fffd}`.
pub fn decode(string: &[u8]) -> Cow<'_, str> {
    let spelled = match simdutf8::basic::from_utf8(string) {
        Ok(valid) => Cow::Borrowed(valid),
        Err(_) => String::from_utf8_lossy(string),
    };
    if memchr(b'\\', string).is_none() {
        return spelled;
    }

    let mut text = String::with_capacity(spelled.len());
    let mut rest = &*spelled;
    while let Some(at) = memchr(b'\\', rest.as_bytes()) {
        let escape = read_escape(&rest.as_bytes()[at..]);
        text.push_str(&rest[..at]);
        text.push(escape.character);
        rest = &rest[at + escape.len..];
    }
    text.push_str(rest);
    text.into()
}

/// A backslash with what belongs to it.
pub struct Escape {
    pub character: char,
    pub len: usize,
}

/// Reads the escape that `json` starts with. A backslash that starts none stands for itself.
pub fn read_escape(json: &[u8]) -> Escape {
    if let Some(first) = code_unit(json) {
        let units = [first, code_unit(&json[6..]).unwrap_or(0)];
        let decoded = char::decode_utf16(units).next().and_then(Result::ok);
        let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        return Escape {
            character,
            len: 6 * character.len_utf16(),
        };
    }

    for (letter, character) in SHORT_ESCAPES {
        if json.get(1) == Some(&letter) {
            return Escape { character, len: 2 };
        }
    }
    Escape {
        character: '\\',
        len: 1,
    }
}

/// The number in the `\uXXXX` that `json` starts with.
fn code_unit(json: &[u8]) -> Option<u16> {
    let digits = json.strip_prefix(br"\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
