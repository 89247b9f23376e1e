//! What is wrong, in plain words and in the API's.

use serde::Serialize;

use crate::model::rules::Violation;
use crate::model::{Conversation, EntryId};

/// The kind of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    LoneSurrogate,
    EmptyMessage,
    InvalidPair,
    InvalidSetting,
    InvalidTool,
    UnreadableAdvice,
    /// The API said no, for a reason that no rule finds.
    Rejected,
    #[serde(untagged)]
    History(Violation),
}

/// What Claude Code 2.1.358 did when it resumed a log with some kind of damage.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// Its first request was valid.
    FixesOnLoading,
    /// It got the 400, left out the advice, thinking or image, and tried again.
    DropsAndRetries,
    /// Every request failed.
    NeedsRepair,
}

impl Recovery {
    fn in_words(self) -> &'static str {
        match self {
            Self::FixesOnLoading => "Claude Code 2.1.358 fixes this itself on loading",
            Self::DropsAndRetries => {
                "Claude Code 2.1.358 gets past the 400 by leaving out what the API rejects"
            }
            Self::NeedsRepair => "Claude Code 2.1.358 stays stuck on this without `--repair`",
        }
    }
}

/// One reason for the API to reject a conversation.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub line: u32,
    /// Where it is in a request body, as the API counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(rename = "kind")]
    pub problem: Problem,
    pub cause: String,
    pub api_error: String,
    pub remedy: String,
    /// Only for a Claude Code log, and only for the kinds that were tried.
    #[serde(rename = "claude_code", skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
    /// The block or notice at which the screen shows it.
    #[serde(skip)]
    pub entry: Option<EntryId>,
}

impl Finding {
    pub(super) fn new(problem: Problem, cause: impl Into<String>) -> Self {
        Self {
            line: 0,
            path: None,
            problem,
            cause: cause.into(),
            api_error: String::new(),
            remedy: String::new(),
            recovery: None,
            entry: None,
        }
    }

    /// A finding about a field of a request.
    pub(super) fn setting(path: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::new(Problem::InvalidSetting, cause).at_path(path)
    }

    /// A finding about the definition of a tool or an MCP server.
    pub(super) fn tool(path: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::new(Problem::InvalidTool, cause).at_path(path)
    }

    pub(super) fn api_says(mut self, api_error: impl Into<String>) -> Self {
        self.api_error = api_error.into();
        self
    }

    pub(super) fn remedy(mut self, remedy: impl Into<String>) -> Self {
        self.remedy = remedy.into();
        self
    }

    pub(super) fn at_path(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    pub(super) fn at_entry(mut self, conversation: &Conversation, entry: EntryId) -> Self {
        self.line = conversation[entry].line;
        self.entry = Some(entry);
        self
    }

    pub(super) fn with_recovery(mut self, recovery: Recovery) -> Self {
        self.remedy = format!("{}. {}", self.remedy, recovery.in_words());
        self.recovery = Some(recovery);
        self
    }

    pub(super) fn lone_surrogate() -> Self {
        let cause = "a string holds half of a surrogate pair, as when an emoji is cut in two";
        Self::new(Problem::LoneSurrogate, cause)
            .api_says("The request body is not valid JSON: no low surrogate in string")
            .remedy("replace it with U+FFFD")
    }

    pub(super) fn is_rejection_for_surrogate(&self) -> bool {
        self.problem == Problem::Rejected && self.api_error.contains("surrogate")
    }
}
