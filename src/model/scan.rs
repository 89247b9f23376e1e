//! From a block's JSON to its skeleton.
//!
//! The telling fields are picked up in the same pass that reads the record around them, since a
//! second pass over every tool result would be a third of the time that a large log takes to open.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Digest, Harness, Kind, Marks, Notice, Role, Skeleton, Tool, is_blank, json};

/// A block and the JSON of its telling fields. An absent field is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scanned<'a> {
    pub json: &'a str,
    /// The first key and the last value, from which `json` is found.
    ends: Option<(&'a str, &'a str)>,
    kind: &'a str,
    id: &'a str,
    tool_use_id: &'a str,
    name: &'a str,
    text: &'a str,
    citations: &'a str,
    signature: &'a str,
    input: &'a str,
    content: &'a str,
    is_error: &'a str,
}

/// Any value where a block or a message's `content` should be.
#[derive(Debug, Default)]
pub enum Contents<'a> {
    Block(Scanned<'a>),
    List(Vec<Scanned<'a>>),
    /// A string, or a list that holds something other than blocks.
    #[default]
    Irregular,
}

struct Scan {
    is_in_list: bool,
}

impl<'de> Visitor<'de> for Scan {
    type Value = Contents<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("content")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut block = Scanned::default();
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            block.ends = Some((
                block.ends.map_or(key.get(), |(first, _)| first),
                value.get(),
            ));
            *match key.get().trim_matches('"') {
                "type" => &mut block.kind,
                "id" => &mut block.id,
                "tool_use_id" => &mut block.tool_use_id,
                "name" => &mut block.name,
                "text" => &mut block.text,
                "citations" => &mut block.citations,
                "signature" => &mut block.signature,
                "input" => &mut block.input,
                "content" => &mut block.content,
                "is_error" => &mut block.is_error,
                _ => continue,
            } = value.get();
        }
        Ok(Contents::Block(block))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        if self.is_in_list {
            return IgnoredAny.visit_seq(items).map(|_| Contents::Irregular);
        }
        let (mut blocks, mut is_regular) = (Vec::with_capacity(1), true);
        while let Some(item) = items.next_element_seed(Self { is_in_list: true })? {
            match item {
                Contents::Block(block) if block.ends.is_some() => blocks.push(block),
                _ => is_regular = false,
            }
        }
        Ok(if is_regular {
            Contents::List(blocks)
        } else {
            Contents::Irregular
        })
    }

    fn visit_str<E: Error>(self, _: &str) -> Result<Self::Value, E> {
        Ok(Contents::Irregular)
    }

    fn visit_unit<E: Error>(self) -> Result<Self::Value, E> {
        Ok(Contents::Irregular)
    }
}

impl<'de> serde::de::DeserializeSeed<'de> for Scan {
    type Value = Contents<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Contents<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Scan { is_in_list: false })
    }
}

impl<'a> Contents<'a> {
    /// `holder` is the JSON that this was read from: a message, or a record with a `message`.
    pub fn blocks(&self, holder: &'a str) -> Vec<Scanned<'a>> {
        let locate = |block: &Scanned<'a>| {
            let (first, last) = block.ends?;
            let (start, end) = (
                json::range_in(holder, first)?.start,
                json::range_in(holder, last)?.end,
            );
            Some(Scanned {
                json: &holder[holder[..start].rfind('{')?..=end + holder[end..].find('}')?],
                ..*block
            })
        };
        match self {
            Self::List(blocks) => blocks.iter().filter_map(locate).collect(),
            _ => blocks_of(json::field(holder, "message").unwrap_or(holder))
                .into_iter()
                .map(Scanned::of)
                .collect(),
        }
    }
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
        let fields = if let Ok(Contents::Block(fields)) = serde_json::from_str(block) {
            fields
        } else {
            Self::default()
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

    /// Also recognises the wrappers that agent programs put in user messages.
    pub fn user_skeleton(&self) -> Skeleton {
        self.skeleton().written_by(Harness::of(self.text))
    }

    pub fn skeleton(&self) -> Skeleton {
        let kind = match self.kind.trim_matches('"') {
            "text" => {
                let cited = if self.citations.contains('{') {
                    Marks::CITED
                } else {
                    Marks::empty()
                };
                return Skeleton {
                    marks: blankness(self.text) | cited,
                    ..Skeleton::bare(Kind::Text)
                };
            }
            "thinking" => {
                let is_signed = self.signature.starts_with('"') && self.signature.len() > 2;
                return Skeleton {
                    marks: if is_signed {
                        Marks::empty()
                    } else {
                        Marks::UNSIGNED
                    },
                    ..Skeleton::bare(Kind::Thinking)
                };
            }
            "redacted_thinking" => Kind::Thinking,
            "tool_use" => Kind::Call(Tool::Client),
            "server_tool_use" if self.name == "\"advisor\"" => Kind::Call(Tool::Advisor),
            "server_tool_use" | "mcp_tool_use" => Kind::Call(Tool::Server),
            "tool_result" => Kind::Result(Tool::Client),
            "advisor_tool_result" => Kind::Result(Tool::Advisor),
            name if name.ends_with("_tool_result") => Kind::Result(Tool::Server),
            "image" | "document" => Kind::Media,
            "compaction" => Kind::Compaction,
            "fallback" => Kind::Fallback,
            _ => Kind::Other,
        };
        if !self.content.starts_with('"') && json::too_deep(self.json) {
            return Skeleton::bare(Kind::Notice(Notice::Damage));
        }
        let mut marks = Marks::empty();
        let id = match kind {
            Kind::Call(_) => {
                marks.set(Marks::BAD_INPUT, !self.input.starts_with('{'));
                marks.set(
                    Marks::DELEGATES,
                    matches!(self.name, "\"Task\"" | "\"Agent\""),
                );
                self.id
            }
            Kind::Result(_) => {
                marks = result_marks(self.content);
                marks.set(
                    Marks::FAILED,
                    marks.contains(Marks::FAILED) || self.is_error == "true",
                );
                self.tool_use_id
            }
            _ => return Skeleton::bare(kind),
        };
        Skeleton {
            kind,
            marks,
            call: Digest::of(&*json::string(id).unwrap_or_default()),
        }
    }
}

fn blankness(quoted: &str) -> Marks {
    let starts_visibly = quoted
        .as_bytes()
        .get(1)
        .is_some_and(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte));
    match quoted {
        "" | "null" | "\"\"" => Marks::EMPTY | Marks::BLANK,
        _ if !starts_visibly && json::string(quoted).is_some_and(|text| is_blank(&text)) => {
            Marks::BLANK
        }
        _ => Marks::empty(),
    }
}

fn result_marks(content: &str) -> Marks {
    let mut marks = Marks::empty();
    if content.starts_with('{') {
        let fields = json::fields(content);
        let text = |name| {
            json::find(&fields, name)
                .and_then(json::string)
                .unwrap_or_default()
        };
        marks.set(Marks::FAILED, text("type").ends_with("_error"));
        marks.set(Marks::ENCRYPTED, text("type") == "advisor_redacted_result");
        marks.set(Marks::TRUNCATED, text("stop_reason") == "max_tokens");
    }
    marks
}

impl Harness {
    fn of(quoted: &str) -> Option<Self> {
        const OPENINGS: [(&str, Harness); 12] = [
            ("<command-name>", Harness::Command),
            ("<command-message>", Harness::Command),
            ("<bash-input>", Harness::Command),
            ("<local-command-stdout>", Harness::Output),
            ("<local-command-stderr>", Harness::Output),
            ("<bash-stdout>", Harness::Output),
            ("<task-notification>", Harness::Output),
            ("[Request interrupted by user", Harness::Interrupt),
            ("<local-command-caveat>", Harness::Reminder),
            ("<system-reminder>", Harness::Reminder),
            ("<ide_opened_file>", Harness::Reminder),
            ("<ide_selection>", Harness::Reminder),
        ];
        let text = quoted.strip_prefix('"')?;
        OPENINGS
            .iter()
            .find(|(opening, _)| text.starts_with(opening))
            .map(|&(_, harness)| harness)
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

pub fn blocks_of(message: &str) -> Vec<&str> {
    content_blocks(json::field(message, "content").unwrap_or_default())
}

pub fn role_of(message: &str) -> Role {
    json::field(message, "role")
        .and_then(|role| serde_json::from_str(role).ok())
        .unwrap_or(Role::User)
}
