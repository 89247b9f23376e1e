//! A part of the context, and what it cost over its lifetime.

use std::ops::AddAssign;
use std::sync::Arc;

use rust_decimal::Decimal;
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::PartSubject;
use crate::model::{Entry, EntryId, Harness, Kind, Role, Tool};

/// A block, a piece of the preamble, or some spending that is no block's.
#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    /// Its block. For a sub-agent, that is the call that started it.
    pub entry: Option<EntryId>,
    /// A call and its result share theirs.
    pub subject: Arc<PartSubject>,
    /// One, unless it is the sum of its like in many conversations.
    pub blocks: u64,
    /// For a sub-agent or a side request, the size of its largest prompt.
    pub tokens: u64,
    /// Its tokens were not measured on their own, so size decided its share.
    pub is_estimate: bool,
    /// How many requests carried it.
    pub requests: u64,
    pub costs: Costs,
}

/// What a part is, under its name in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum PartKind {
    /// The system prompt and the tools.
    Preamble,
    /// The messages from before the beginning of a log that was cut.
    EarlierHistory,
    Prompt,
    /// An image, a document or a text file that came with a prompt.
    Attachment,
    /// What the client added to the user's messages.
    Reminder,
    Summary,
    Text,
    Thinking,
    ToolUse,
    ToolResult,
    Advice,
    /// What the advisor reads beyond the executor's context.
    AdvisorInstructions,
    SubAgent,
    SideRequest,
    SearchFees,
    /// Usage that only a client's running totals report.
    Remainder,
    Unexplained,
}

/// The few kinds of part that a chart can tell apart, from the bottom of its stack up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, EnumCount, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Preamble,
    EarlierHistory,
    Prompts,
    Output,
    ToolResults,
    Advice,
    SubAgents,
    Other,
}

/// What a part cost, by what was done with it. All are dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Costs {
    /// Being written by the executor.
    pub output: Decimal,
    /// Being sent for the first time, as a cache write or as plain input.
    pub written: Decimal,
    /// Being read from the cache.
    pub read: Decimal,
    /// Being sent again at the full price, after a miss or with caching off.
    pub rewritten: Decimal,
    /// Being read or written by the advisor.
    pub advisor: Decimal,
    /// Spending that is not taken apart, such as a sub-agent's.
    pub other: Decimal,
}

impl Part {
    pub(super) fn new(kind: PartKind, subject: Arc<PartSubject>) -> Self {
        Self {
            kind,
            entry: None,
            subject,
            blocks: 1,
            tokens: 0,
            is_estimate: false,
            requests: 0,
            costs: Costs::default(),
        }
    }
}

impl PartKind {
    pub(super) fn of(block: &Entry) -> Self {
        match block.kind() {
            Kind::Thinking => Self::Thinking,
            Kind::Call(_) => Self::ToolUse,
            Kind::Result(Tool::Advisor) => Self::Advice,
            Kind::Result(_) => Self::ToolResult,
            Kind::Media | Kind::Harness(Harness::Attachment) => Self::Attachment,
            Kind::Compaction | Kind::Harness(Harness::Summary) => Self::Summary,
            Kind::Harness(Harness::Command) => Self::Prompt,
            Kind::Harness(_) | Kind::Notice(_) => Self::Reminder,
            Kind::Text | Kind::Fallback | Kind::Other => match block.role {
                Role::Assistant => Self::Text,
                Role::User => Self::Prompt,
                Role::System => Self::Reminder,
            },
        }
    }

    pub fn category(self) -> Category {
        match self {
            Self::Preamble => Category::Preamble,
            Self::EarlierHistory => Category::EarlierHistory,
            Self::Prompt | Self::Attachment | Self::Reminder | Self::Summary => Category::Prompts,
            Self::Text | Self::Thinking | Self::ToolUse => Category::Output,
            Self::ToolResult => Category::ToolResults,
            Self::Advice | Self::AdvisorInstructions => Category::Advice,
            Self::SubAgent => Category::SubAgents,
            Self::SideRequest | Self::SearchFees | Self::Remainder | Self::Unexplained => {
                Category::Other
            }
        }
    }
}

impl Costs {
    pub fn total(&self) -> Decimal {
        self.output + self.written + self.read + self.rewritten + self.advisor + self.other
    }
}

impl AddAssign for Costs {
    fn add_assign(&mut self, other: Self) {
        self.output += other.output;
        self.written += other.written;
        self.read += other.read;
        self.rewritten += other.rewritten;
        self.advisor += other.advisor;
        self.other += other.other;
    }
}
