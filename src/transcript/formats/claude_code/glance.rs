//! Quick checks that tell which lines a bill has no need to take apart.
//!
//! Quotes inside strings are escaped, so a quoted word matches only the structure of a record.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::json;

static TYPE_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"type\":"));
static TOOL_RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"tool_result\""));
static MODEL_CALL: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"model_call\""));
static COMPACTION: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"compact_boundary\""));
static USAGE: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"usage\""));

/// What a line looks like, without parsing it.
#[derive(Debug, PartialEq)]
pub enum Glance {
    Wanted,
    ToolResult,
    Irrelevant,
}

/// Judges, without parsing it, whether a line can matter to the bill. In doubt it is wanted.
pub fn glance(line: &[u8]) -> Glance {
    let line = line.trim_ascii_end();
    let Some(FirstType { name, head }) = first_type(line) else {
        return Glance::Wanted;
    };

    let glance = match name {
        b"user" if TOOL_RESULT.find(line).is_none() => return Glance::Wanted,
        b"attachment" if MODEL_CALL.find(line).is_some() => return Glance::Wanted,
        b"system" if COMPACTION.find(line).is_some() => return Glance::Wanted,
        b"user" | b"tool_result" => Glance::ToolResult,
        b"assistant"
        | b"message"
        | b"text"
        | b"image"
        | b"document"
        | b"thinking"
        | b"redacted_thinking"
        | b"tool_use"
        | b"server_tool_use"
        | b"advisor_tool_result" => return Glance::Wanted,
        b"ai-title" | b"custom-title" | b"summary" | b"cost-state" | b"model_call"
        | b"fork-context-ref" | b"api-request" => return Glance::Wanted,
        _ => Glance::Irrelevant,
    };

    // A broken line may join the start of one record to the end of a later one, with whole
    // responses lost between them.
    if is_in_its_place(name, head) && json::is_one_value_without(line, is_sign_of_spending) {
        return glance;
    }
    Glance::Wanted
}

/// `string` is a key or a value, with its quotes.
#[inline(always)]
fn is_sign_of_spending(string: &[u8]) -> bool {
    // Every name of a token count ends so, in snake case and in camel case.
    let names_a_count = string.ends_with(b"okens\"");
    let starts_a_background_agent = string == b"\"async_launched\"";
    names_a_count || starts_a_background_agent
}

/// Whether a type lies as deep as such a type does. Anywhere else, it says nothing of its record.
fn is_in_its_place(name: &[u8], head: &[u8]) -> bool {
    let depth = memchr::memchr_iter(b'{', head).count();
    match depth {
        1 => true,
        2 => head.ends_with(br#""attachment":{"type":"#) || head.ends_with(br#""data":{"type":"#),
        3 => name == b"tool_result",
        _ => false,
    }
}

/// The first `type` in a line, which is the record's own or that of what it holds.
struct FirstType<'a> {
    name: &'a [u8],
    /// The line up to there.
    head: &'a [u8],
}

fn first_type(line: &[u8]) -> Option<FirstType<'_>> {
    let key_end = TYPE_KEY.find(line)? + TYPE_KEY.needle().len();
    let (head, rest) = line.split_at(key_end);

    let value = rest.trim_ascii_start().strip_prefix(b"\"")?;
    let name = &value[..memchr::memchr(b'"', value)?];
    line.starts_with(b"{").then_some(FirstType { name, head })
}

/// What surrounds the content on a response's line, from its id to its uuid. The lines of one
/// response repeat this, usage and all, and differ only in their block.
#[derive(Default)]
pub struct Frame {
    start: usize,
    before: Vec<u8>,
    after: Vec<u8>,
    /// How many bytes there are from the uuid to the end of the line.
    tail_len: usize,
}

impl Frame {
    pub fn forget(&mut self) {
        self.after.clear();
    }

    /// `id`, `content` and `uuid` are slices of `line`.
    pub fn learn(&mut self, line: &str, id: &str, content: &str, uuid: &str) -> Option<()> {
        let id = json::range_in(line, id)?;
        let content = json::range_in(line, content)?;
        let uuid = json::range_in(line, uuid)?;

        let before = line.get(id.start..content.start)?;
        let after = line.get(content.end..uuid.start)?;
        if USAGE.find(after.as_bytes()).is_some() {
            self.start = id.start;
            self.tail_len = line.len() - uuid.start;
            before.as_bytes().clone_into(&mut self.before);
            after.as_bytes().clone_into(&mut self.after);
        }
        Some(())
    }

    /// The line's uuid, if the line has this frame around a block that costs nothing more.
    pub fn repeated_by<'a>(&self, line: &'a [u8]) -> Option<&'a str> {
        if self.after.is_empty() || !line.trim_ascii_end().ends_with(b"}") {
            return None;
        }

        let rest = line
            .get(self.start..)?
            .strip_prefix(self.before.as_slice())?;
        let (framed, uuid) = rest.split_at(rest.len().checked_sub(self.tail_len)?);
        let content = framed.strip_suffix(self.after.as_slice())?;
        if !is_one_plain_block(content) {
            return None;
        }
        str::from_utf8(&uuid[..memchr::memchr(b'"', uuid)?]).ok()
    }
}

/// Whether a message's `content` is a single block, of a type that no bill depends on.
pub fn is_one_plain_block(content: &[u8]) -> bool {
    let [b'[', block @ .., b']'] = content else {
        return false;
    };

    let kind = block.strip_prefix(br#"{"type":"#).unwrap_or_default();
    let is_plain = kind.starts_with(br#""text""#)
        || kind.starts_with(br#""thinking""#)
        || kind.starts_with(br#""tool_use""#);
    is_plain && json::is_one_value(block)
}
