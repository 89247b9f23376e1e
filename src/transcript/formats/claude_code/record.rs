//! The fields of a Claude Code record that the reader needs.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::catalog::Effort;
use crate::json::{self, Str};
use crate::model::{Digest, Fact, Harness, MessageFields};
use crate::timestamp::Timestamp;
use crate::transcript::formats::client_records::is_of_another_type;

/// One line of a log. Fields that few types have are read from the line when they are needed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub subtype: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub parent_uuid: Parent,
    logical_parent_uuid: Parent,
    pub is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub timestamp: Option<Str<'a>>,
    pub request_id: Option<Str<'a>>,
    pub request_ref: Option<Str<'a>>,
    pub requested_model: Option<Str<'a>>,
    pub advisor_model: Option<Str<'a>>,
    /// Raw, so that a form that we do not know cannot spoil the line.
    effort: Option<&'a RawValue>,
    pub agent_id: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    pub forked_from: Option<IgnoredAny>,
    pub cwd: Option<Str<'a>>,
    /// Raw, as `effort` is.
    git_branch: Option<&'a RawValue>,
    pub message: Option<MessageFields<'a>>,
    pub tool_use_result: Option<&'a RawValue>,
    attachment: Option<&'a RawValue>,
    pub data: Option<&'a RawValue>,
    #[serde(rename = "parentToolUseID")]
    parent_tool_use_id: Option<&'a RawValue>,
    custom_title: Option<Str<'a>>,
    ai_title: Option<Str<'a>>,
    summary: Option<&'a RawValue>,
}

/// What a record says about the one before it.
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
        match Option::<Str>::deserialize(deserializer)? {
            Some(uuid) => Ok(Self::Record(Digest::of(&*uuid))),
            None => Ok(Self::Root),
        }
    }
}

pub fn digest(id: &Option<Str>) -> Option<Digest> {
    id.as_deref().map(Digest::of)
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        match serde_json::from_str(text) {
            Err(_) if is_of_another_type(text) => Ok(Self::of_another_type(text)),
            parsed => parsed,
        }
    }

    /// A record of a type that uses the usual names for other things. Only its place in the tree is read.
    fn of_another_type(text: &'a str) -> Self {
        let parent = json::text_field(text, "parentUuid");
        Self {
            uuid: json::text_field(text, "uuid").map(Str),
            parent_uuid: parent.map_or(Parent::Unstated, |uuid| Parent::Record(Digest::of(&*uuid))),
            ..Self::default()
        }
    }

    pub fn at(&self) -> Option<Timestamp> {
        Timestamp::parse(self.timestamp.as_deref()?)
    }

    pub fn effort(&self) -> Option<Effort> {
        json::string(self.effort?.get())?.parse().ok()
    }

    /// Outside a repository the field is empty.
    pub fn git_branch(&self) -> Option<Cow<'a, str>> {
        json::string(self.git_branch?.get()).filter(|branch| !branch.is_empty())
    }

    /// The call that a `progress` record reports on.
    pub fn parent_call(&self) -> Option<Digest> {
        let id = json::string(self.parent_tool_use_id?.get())?;
        Some(Digest::of(&*id))
    }

    /// A compaction starts a new chain, and names the record that it follows on screen.
    pub fn parent(&self) -> Parent {
        if self.parent_uuid == Parent::Root && self.logical_parent_uuid != Parent::Unstated {
            return self.logical_parent_uuid;
        }
        self.parent_uuid
    }

    /// Empty if it has none.
    pub fn attachment(&self) -> &'a str {
        self.attachment.map_or("", RawValue::get)
    }

    /// What the record's flags say of its text, whatever the text itself looks like.
    pub fn harness(&self) -> Option<Harness> {
        if self.is_compact_summary == Some(true) {
            Some(Harness::Summary)
        } else if self.is_meta == Some(true) {
            Some(Harness::Reminder)
        } else {
            None
        }
    }

    /// The title that the record gives the session.
    pub fn title(&self) -> Option<Fact> {
        let text = match &*self.kind {
            "custom-title" => self.custom_title.as_deref()?.into(),
            "ai-title" => self.ai_title.as_deref()?.into(),
            "summary" => json::string(self.summary?.get())?.into(),
            _ => return None,
        };
        Some(Fact::Title {
            text,
            chosen: &*self.kind == "custom-title",
        })
    }
}
