//! From a block's JSON to its skeleton.
//!
//! The telling fields are picked up in the same pass that reads the record around them, since a
//! second pass over every tool result would be a third of the time that a large log takes to open.

mod skeleton;

use std::fmt;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Role;
use crate::json;

/// A block and the JSON of its telling fields. An absent field is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scanned<'a> {
    pub json: &'a str,
    /// serde does not say where an object lies, so `json` is found from these two.
    first_key: &'a str,
    last_value: &'a str,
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
        if block.starts_with('"') {
            return Self {
                json: block,
                kind: "text",
                text: block,
                ..Self::default()
            };
        }

        let fields = match serde_json::from_str(block) {
            Ok(Contents::Block(fields)) => fields,
            _ => Self::default(),
        };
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

    fn note_field(&mut self, key: &'a str, value: &'a str) {
        if self.first_key.is_empty() {
            self.first_key = key;
        }
        self.last_value = value;

        match key.trim_matches('"') {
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

    /// Fills in `json`, given the text that the block was read from.
    fn located_in(&self, holder: &'a str) -> Option<Self> {
        let fields_start = json::range_in(holder, self.first_key)?.start;
        let fields_end = json::range_in(holder, self.last_value)?.end;
        let opening_brace = holder[..fields_start].rfind('{')?;
        let closing_brace = fields_end + holder[fields_end..].find('}')?;
        Some(Self {
            json: &holder[opening_brace..=closing_brace],
            ..*self
        })
    }
}

/// Any value where a block or a message's `content` should be.
#[derive(Clone, Debug, Default)]
#[expect(
    clippy::large_enum_variant,
    reason = "a box would cost an allocation for every block of a log"
)]
pub enum Contents<'a> {
    Block(Scanned<'a>),
    List(Vec<Scanned<'a>>),
    /// The JSON of a list that nobody has asked for yet.
    Unread(&'a str),
    /// A string, or a list that holds something other than blocks.
    #[default]
    Irregular,
}

impl<'a> Contents<'a> {
    /// `holder` is the JSON that this was read from: a message, or a record with a `message`.
    pub fn blocks(&self, holder: &'a str) -> Vec<Scanned<'a>> {
        let blocks = match self {
            Self::List(blocks) => {
                let located = blocks.iter().filter_map(|block| block.located_in(holder));
                return located.collect();
            }
            Self::Unread(content) => content_blocks(content),
            Self::Block(_) | Self::Irregular => match content_in_record(holder) {
                Some(content) => content_blocks(content),
                None => blocks_of(json::field(holder, "message").unwrap_or(holder)),
            },
        };
        blocks.into_iter().map(Scanned::of).collect()
    }

    /// The JSON of a list of blocks, with its brackets.
    pub fn list_in(&self, holder: &'a str) -> Option<&'a str> {
        let blocks = match self {
            Self::List(blocks) => blocks,
            Self::Unread(list) => return Some(list),
            Self::Block(_) | Self::Irregular => return None,
        };

        let start = json::range_in(holder, blocks.first()?.first_key)?.start;
        let end = json::range_in(holder, blocks.last()?.last_value)?.end;
        let opening = holder[..start].rfind('[')?;
        let closing = end + holder[end..].find(']')?;
        Some(&holder[opening..=closing])
    }
}

/// The `content` of a record's `message`, found in one pass.
fn content_in_record(record: &str) -> Option<&str> {
    #[derive(Deserialize)]
    struct Record<'a> {
        #[serde(borrow)]
        message: Message<'a>,
    }
    #[derive(Deserialize)]
    struct Message<'a> {
        #[serde(borrow)]
        content: &'a RawValue,
    }

    let record: Record = serde_json::from_str(record).ok()?;
    Some(record.message.content.get())
}

impl<'de: 'a, 'a> Deserialize<'de> for Contents<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentsVisitor { is_in_list: false })
    }
}

struct ContentsVisitor {
    /// A list inside a list is skipped, so that hostile nesting cannot recurse.
    is_in_list: bool,
}

impl<'de> Visitor<'de> for ContentsVisitor {
    type Value = Contents<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("content")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut block = Scanned::default();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            block.note_field(key.get(), value.get());
        }
        Ok(Contents::Block(block))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        if self.is_in_list {
            IgnoredAny.visit_seq(items)?;
            return Ok(Contents::Irregular);
        }

        // A line of a log holds one block.
        let mut blocks = Vec::with_capacity(1);
        let mut is_regular = true;
        while let Some(item) = items.next_element_seed(Self { is_in_list: true })? {
            match item {
                Contents::Block(block) if !block.first_key.is_empty() => blocks.push(block),
                _ => is_regular = false,
            }
        }

        if is_regular {
            Ok(Contents::List(blocks))
        } else {
            Ok(Contents::Irregular)
        }
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Self::Value, E> {
        Ok(Contents::Irregular)
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Contents::Irregular)
    }
}

impl<'de> DeserializeSeed<'de> for ContentsVisitor {
    type Value = Contents<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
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
