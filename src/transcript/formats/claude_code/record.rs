//! The fields of a Claude Code record that the reader needs.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::model::json::{self, Str};
use crate::model::{Digest, Harness, Marks, MessageFields, Notice};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub subtype: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub parent_uuid: Parent,
    pub logical_parent_uuid: Parent,
    pub is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub timestamp: Option<Str<'a>>,
    pub request_id: Option<Str<'a>>,
    pub advisor_model: Option<Str<'a>>,
    pub agent_id: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub message: Option<MessageFields<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    custom_title: Option<Str<'a>>,
    ai_title: Option<Str<'a>>,
    summary: Option<&'a RawValue>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Parent {
    /// The record has no such field, and follows the one before it.
    #[default]
    Unstated,
    Root,
    Record(Digest),
}

impl<'de> Deserialize<'de> for Parent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::<Str>::deserialize(deserializer)?
            .map_or(Self::Root, |uuid| Self::Record(Digest::of(&*uuid))))
    }
}

impl Record<'_> {
    /// What the record's flags say of its text, whatever the text itself looks like.
    pub fn harness(&self) -> Option<Harness> {
        match (self.is_compact_summary, self.is_meta) {
            (Some(true), _) => Some(Harness::Summary),
            (_, Some(true)) => Some(Harness::Reminder),
            _ => None,
        }
    }

    /// The title that the record gives the session, and whether a person chose it.
    pub fn title(&self) -> Option<(Box<str>, bool)> {
        match &*self.kind {
            "custom-title" => Some((self.custom_title.as_deref()?.into(), true)),
            "ai-title" => Some((self.ai_title.as_deref()?.into(), false)),
            "summary" => Some((json::string(self.summary?.get())?.into(), false)),
            _ => None,
        }
    }

    /// How to show a record that is not a message.
    pub fn notice(&self) -> (Notice, Marks) {
        let attached = self
            .attachment
            .and_then(|attachment| json::text_field(attachment.get(), "type"));
        let notice = match (
            &*self.kind,
            self.subtype
                .as_deref()
                .or(attached.as_deref())
                .unwrap_or_default(),
        ) {
            ("system", "compact_boundary") => Notice::Compacted,
            ("system", "local_command") | ("attachment", "queued_command") => Notice::Command,
            ("system", "api_error" | "model_refusal_fallback") => Notice::Warning,
            ("system", "error" | "api_refusal") => Notice::Error,
            ("system", "away_summary" | "informational") => Notice::Info,
            ("attachment", "advisor_stripped") => Notice::DroppedAdvice,
            (
                "system"
                | "attachment"
                | "progress"
                | "summary"
                | "custom-title"
                | "ai-title"
                | "agent-name"
                | "last-prompt"
                | "mode"
                | "permission-mode"
                | "file-history-snapshot"
                | "queue-operation"
                | "atis-latch"
                | "pr-link"
                | "frame-link"
                | "worktree-state"
                | "relocated"
                | "bridge-session"
                | "started"
                | "result"
                | "tag",
                _,
            ) => Notice::Bookkeeping,
            _ => Notice::Unknown,
        };
        let becomes_a_message =
            self.uuid.is_some() && (notice == Notice::Command || &*self.kind == "attachment");
        (
            notice,
            if becomes_a_message {
                Marks::IN_HISTORY
            } else {
                Marks::empty()
            },
        )
    }
}
