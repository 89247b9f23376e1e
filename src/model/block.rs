//! The skeleton of a content block: enough to pair, filter and validate it without its body.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Body, Digest, Marks, Origin, Scanned};
use crate::json;

/// Whose message a block is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Assistant,
    System,
    #[serde(other)]
    User,
}

/// A block's `type`, in as much detail as showing and checking it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Harness(Harness),
    Thinking,
    Call(Tool),
    Result(Tool),
    /// An image or a document.
    Media,
    Compaction,
    Fallback,
    Other,
    /// Not a block, and never sent.
    Notice(Notice),
}

/// Who runs a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Client,
    Server,
    Advisor,
}

/// Text in a user message that the user's program wrote, not the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Harness {
    Command,
    Output,
    Interrupt,
    Reminder,
    Summary,
    /// A text file that was attached to a prompt.
    Attachment,
}

/// Something that happened in a conversation and is no part of its messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Info,
    Setting,
    Command,
    Warning,
    Error,
    /// Why the entry's exchange ended as it did; the words come from the exchange.
    Outcome,
    /// The turn's prompt went back to the composer, and the turn is never sent.
    Withdrawn,
    /// The turn asks for a summary, and is never sent.
    Summarising,
    /// History starts again here.
    Compacted,
    /// History starts again here, except for the turn before.
    CompactedOlder,
    /// The client has emptied some earlier tool results.
    ClearedResults,
    /// Earlier encrypted advice is left out from here on.
    DroppedAdvice,
    /// Earlier thinking is left out from here on.
    DroppedThinking,
    /// Earlier blank text between cited passages is left out from here on.
    DroppedSpacing,
    /// This server rejects advisor blocks unless the tool is attached.
    AdviceNeedsTool,
    /// Something that could not be read, and may have held usage.
    Damage,
    /// A line of the file that could not be read. The notice's text names it.
    #[serde(rename = "damage", skip_deserializing)]
    DamagedLine,
    /// The file ends inside a line, which may yet be finished.
    Torn,
    /// A record or event of a type that we do not know.
    Unknown,
    Bookkeeping,
}

impl Notice {
    /// Whether the notice changes what is sent from then on.
    pub fn shapes_history(self) -> bool {
        matches!(
            self,
            Self::Withdrawn | Self::Summarising | Self::Compacted | Self::CompactedOlder
        ) || self.is_history_fix()
    }

    /// Whether it records what was left out after the API rejected a request.
    pub fn is_history_fix(self) -> bool {
        matches!(
            self,
            Self::DroppedAdvice
                | Self::DroppedThinking
                | Self::DroppedSpacing
                | Self::AdviceNeedsTool
        )
    }
}

/// A size to within 16 bytes, up to a megabyte. It fits where a skeleton would have padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RoughSize(u16);

impl RoughSize {
    const UNIT_BYTES: usize = 16;

    pub fn of(bytes: usize) -> Self {
        Self(u16::try_from(bytes / Self::UNIT_BYTES).unwrap_or(u16::MAX))
    }

    pub fn bytes(self) -> usize {
        usize::from(self.0) * Self::UNIT_BYTES
    }
}

/// What stays in memory of a block whose body is in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skeleton {
    pub kind: Kind,
    pub marks: Marks,
    /// In a tool result that holds images, the size of the rest of its content.
    pub beside_images: RoughSize,
    /// The id of the call that this block makes or answers.
    pub call: Digest,
}

/// A content block or a notice, as a reader hands it to the conversation.
#[derive(Clone, Debug)]
pub struct Block {
    pub skeleton: Skeleton,
    pub body: Body,
    /// The line of its file.
    pub line: u32,
}

impl Skeleton {
    pub fn bare(kind: Kind) -> Self {
        Self {
            kind,
            marks: Marks::empty(),
            beside_images: RoughSize::default(),
            call: Digest::default(),
        }
    }

    /// Reads a block, or a bare string that stands for a text block.
    pub fn scan(block: &str) -> Self {
        Scanned::of(block).skeleton()
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    /// Marks a text block as written by the user's program.
    pub fn written_by(mut self, harness: Option<Harness>) -> Self {
        if self.kind == Kind::Text
            && let Some(harness) = harness
        {
            self.kind = Kind::Harness(harness);
        }
        self
    }

    pub fn harness(&self) -> Option<Harness> {
        if let Kind::Harness(harness) = self.kind {
            Some(harness)
        } else {
            None
        }
    }

    /// Whether such a block in a user message begins a new turn.
    pub fn opens_turn(&self) -> bool {
        matches!(
            self.kind,
            Kind::Text | Kind::Media | Kind::Harness(Harness::Command)
        )
    }
}

/// The server also counts the four ASCII separators as white space.
pub fn is_blank(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c))
}

impl Block {
    pub fn read(block: &Scanned, origin: &Origin) -> Self {
        Self::new(block.skeleton(), block.json, origin)
    }

    pub fn new(skeleton: Skeleton, block: &str, origin: &Origin) -> Self {
        let line = origin.line_of(block);
        if skeleton.kind == Kind::Notice(Notice::Damage) {
            let text = format!(
                "a value nests deeper than the limit of {} levels, and was left out",
                json::MAX_DEPTH
            );
            return Self::notice(Notice::Damage, &text, line);
        }

        Self {
            skeleton,
            body: origin.body(block),
            line,
        }
    }

    /// A notice whose body is a record of the file, kept as it is.
    pub fn record(notice: Notice, origin: &Origin, record: &str) -> Self {
        let notice = if json::too_deep(record) {
            Notice::Damage
        } else {
            notice
        };
        Self::new(Skeleton::bare(Kind::Notice(notice)), record, origin)
    }

    pub fn notice(notice: Notice, text: &str, line: u32) -> Self {
        Self {
            skeleton: Skeleton::bare(Kind::Notice(notice)),
            body: json::quote(text).as_str().into(),
            line,
        }
    }
}
