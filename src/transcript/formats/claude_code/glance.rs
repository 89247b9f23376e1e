//! Byte searches that tell which lines a bill has no need to parse.
//!
//! Quotes inside strings are escaped, so a quoted word matches only the structure of a record.

use std::sync::LazyLock;

use memchr::memmem::{Finder, FinderRev};

use crate::model::json;

#[derive(PartialEq)]
pub enum Glance {
    Wanted,
    ToolResult,
    Irrelevant,
}

pub fn glance(line: &[u8]) -> Glance {
    static FINDERS: LazyLock<[Finder; 6]> = LazyLock::new(|| {
        [
            "t_tokens\"",
            "\"tool_result\"",
            "\"assistant\"",
            "\"user\"",
            "Title\"",
            "\"summary\"",
        ]
        .map(Finder::new)
    });
    let [usage, tool_result, rest @ ..] = &*FINDERS;
    let line = line.trim_ascii_end();
    match () {
        // Damage is reported by the full reader.
        () if !line.starts_with(b"{") || !line.ends_with(b"}") || usage.find(line).is_some() => {
            Glance::Wanted
        }
        () if tool_result.find(line).is_some() => Glance::ToolResult,
        () if rest.iter().any(|finder| finder.find(line).is_some()) => Glance::Wanted,
        () => Glance::Irrelevant,
    }
}

/// Whether a block begins by naming a type that no bill depends on.
fn is_plain(block: &[u8]) -> bool {
    let kind = block.strip_prefix(br#"{"type":"#).unwrap_or_default();
    [&br#""text""#[..], br#""thinking""#, br#""tool_use""#]
        .iter()
        .any(|plain| kind.starts_with(plain))
}

/// What surrounds the content on a response's line, from its id to its uuid. The lines of one
/// response repeat this, usage and all, and differ only in their block.
#[derive(Default)]
pub struct Frame {
    start: usize,
    before: Vec<u8>,
    after: Vec<u8>,
}

const UUID_KEY: &str = "\"uuid\":\"";

impl Frame {
    pub fn forget(&mut self) {
        self.after.clear();
    }

    /// `id`, `content` and `uuid` are slices of `line`.
    pub fn learn(&mut self, line: &str, id: &str, content: &str, uuid: &str) -> Option<()> {
        let [id, content, uuid] = [id, content, uuid].map(|part| json::range_in(line, part));
        let (id, content, uuid) = (id?, content?, uuid?);
        let (before, after) = (
            line.get(id.start..content.start)?,
            line.get(content.end..uuid.start)?,
        );
        after.contains("\"usage\"").then(|| {
            self.start = id.start;
            before.as_bytes().clone_into(&mut self.before);
            after.as_bytes().clone_into(&mut self.after);
        })
    }

    /// The line's uuid, if the line has this frame around a block that costs nothing more.
    pub fn repeated_by<'a>(&self, line: &'a [u8]) -> Option<&'a str> {
        static UUID: LazyLock<FinderRev> = LazyLock::new(|| FinderRev::new(UUID_KEY));
        static NEXT_BLOCK: LazyLock<Finder> = LazyLock::new(|| Finder::new("},{"));
        let rest = line
            .get(self.start..)
            .filter(|_| !self.after.is_empty())?
            .strip_prefix(&self.before[..])?;
        let (framed, uuid) = rest.split_at(UUID.rfind(rest)? + UUID_KEY.len());
        let content = framed
            .strip_suffix(&self.after[..])
            .filter(|_| line.trim_ascii_end().ends_with(b"}"))?;
        str::from_utf8(&uuid[..memchr::memchr(b'"', uuid)?])
            .ok()
            .filter(|_| is_plain(content) && NEXT_BLOCK.find(content).is_none())
    }
}
