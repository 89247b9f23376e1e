//! From a block's JSON to its skeleton.
//!
//! The telling fields are picked up in the same pass that reads the record around them, since a
//! second pass over every tool result would be a third of the time that a large log takes to open.

mod skeleton;

use super::Role;
use crate::json::{self, Cursor, FromJson, Malformed};

/// A block and the JSON of its telling fields. An absent field is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scanned<'a> {
    pub json: &'a str,
    kind: &'a str,
    id: &'a str,
    tool_use_id: &'a str,
    name: &'a str,
    text: &'a str,
    citations: &'a str,
    signature: &'a str,
    input: &'a str,
    content: &'a str,
    source: &'a str,
    is_error: &'a str,
    status: &'a str,
    has_breakpoint: bool,
}

impl<'a> Scanned<'a> {
    /// `block` may be a bare string, which stands for a text block.
    pub fn of(block: &'a str) -> Self {
        let fields = json::parse(block).unwrap_or_default();
        Self {
            json: block,
            ..fields
        }
    }

    /// Whether it is a server call, its result or a fallback: the blocks that a bill depends on.
    pub fn is_server_side(&self) -> bool {
        matches!(self.kind, "\"server_tool_use\"" | "\"fallback\"")
            || self.kind.ends_with("_tool_result\"")
    }

    pub fn is_image(&self) -> bool {
        self.kind == "\"image\""
    }

    fn note_field(&mut self, name: &str, value: &'a str) {
        match name {
            "type" => self.kind = value,
            "id" => self.id = value,
            "tool_use_id" => self.tool_use_id = value,
            "name" => self.name = value,
            "text" => self.text = value,
            "citations" => self.citations = value,
            "signature" => self.signature = value,
            "input" => self.input = value,
            "content" => self.content = value,
            "source" => self.source = value,
            "is_error" => self.is_error = value,
            "status" => self.status = value,
            "cache_control" => self.has_breakpoint = value != "null",
            _ => {}
        }
    }
}

impl<'a> FromJson<'a> for Scanned<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let mut block = Self::default();
        let start = cursor.mark();

        match cursor.peek() {
            Some(b'{') => {
                cursor.open_object()?;
                while let Some(key) = cursor.next_key()? {
                    let name = key.text().unwrap_or_default();
                    block.note_field(&name, cursor.value()?);
                }
            }
            Some(b'"') => {
                block.kind = "text";
                block.text = cursor.value()?;
            }
            Some(b'[' | b'n') => cursor.skip()?,
            _ => return Err(Malformed),
        }

        block.json = cursor.since(start);
        Ok(block)
    }
}

/// A message's `content`.
#[derive(Clone, Debug, Default)]
pub struct Contents<'a> {
    pub json: &'a str,
    pub blocks: Vec<Scanned<'a>>,
}

impl<'a> FromJson<'a> for Contents<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        let start = cursor.mark();
        let blocks = match cursor.peek() {
            Some(b'[') => Vec::read(cursor)?,
            Some(b'"') => vec![Scanned::read(cursor)?],
            Some(b'{') => {
                cursor.skip()?;
                Vec::new()
            }
            _ => return Err(Malformed),
        };

        Ok(Self {
            json: cursor.since(start),
            blocks,
        })
    }
}

/// The blocks of a message's `content`, which is an array or one string.
pub fn content_blocks(content: &str) -> Vec<&str> {
    if content.starts_with('"') {
        vec![content]
    } else {
        json::items(content)
    }
}

/// The blocks of a message.
pub fn blocks_of(message: &str) -> Vec<&str> {
    content_blocks(json::field(message, "content").unwrap_or_default())
}

/// The role of a message. One that has none counts as the user's.
pub fn role_of(message: &str) -> Role {
    json::field(message, "role")
        .and_then(|role| serde_json::from_str(role).ok())
        .unwrap_or(Role::User)
}
