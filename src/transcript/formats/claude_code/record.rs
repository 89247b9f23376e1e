//! The fields of a Claude Code record that the reader needs.

use std::borrow::Cow;

use super::sub_agents::ToolUseResult;
use crate::catalog::Effort;
use crate::json::{self, Cursor, FromFields, FromJson, Malformed, Str};
use crate::model::{Digest, Fact, Harness, MessageFields};
use crate::timestamp::Timestamp;
use crate::transcript::formats::client_records::is_of_another_type;

/// One line of a log. Fields that few types have are read from the line when they are needed.
#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    kind: Option<Str<'a>>,
    pub subtype: Option<Str<'a>>,
    pub uuid: Option<Uuid<'a>>,
    pub parent_uuid: Parent,
    logical_parent_uuid: Parent,
    pub is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    /// `None` also for a `timestamp` that makes no sense.
    pub at: Option<Timestamp>,
    pub request_id: Option<Digest>,
    pub request_ref: Option<Digest>,
    pub requested_model: Option<Str<'a>>,
    pub advisor_model: Option<Str<'a>>,
    pub agent_id: Option<Digest>,
    pub session_id: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub message: Option<MessageFields<'a>>,
    custom_title: Option<Str<'a>>,
    ai_title: Option<Str<'a>>,
    pub tool_use_result: Option<ToolUseResult<'a>>,
    /// This and the rest are JSON, so that a form that we do not know cannot spoil the line.
    effort: Option<&'a str>,
    pub forked_from: Option<&'a str>,
    git_branch: Option<&'a str>,
    attachment: Option<&'a str>,
    pub data: Option<&'a str>,
    parent_tool_use_id: Option<&'a str>,
    summary: Option<&'a str>,
    described_request: Option<&'a str>,
}

impl<'a> FromFields<'a> for Record<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "type" => cursor.fill(&mut self.kind),
            "subtype" => cursor.fill(&mut self.subtype),
            "uuid" => cursor.fill(&mut self.uuid),
            "parentUuid" => self.parent_uuid.fill(cursor),
            "logicalParentUuid" => self.logical_parent_uuid.fill(cursor),
            "isSidechain" => cursor.fill(&mut self.is_sidechain),
            "isMeta" => cursor.fill(&mut self.is_meta),
            "isCompactSummary" => cursor.fill(&mut self.is_compact_summary),
            "isApiErrorMessage" => cursor.fill(&mut self.is_api_error_message),
            "timestamp" => self.read_time(cursor),
            "requestId" => cursor.fill(&mut self.request_id),
            "requestRef" => cursor.fill(&mut self.request_ref),
            "requestedModel" => cursor.fill(&mut self.requested_model),
            "advisorModel" => cursor.fill(&mut self.advisor_model),
            "agentId" => cursor.fill(&mut self.agent_id),
            "sessionId" => cursor.fill(&mut self.session_id),
            "cwd" => cursor.fill(&mut self.cwd),
            "message" => cursor.fill(&mut self.message),
            "customTitle" => cursor.fill(&mut self.custom_title),
            "aiTitle" => cursor.fill(&mut self.ai_title),
            "toolUseResult" => cursor.fill(&mut self.tool_use_result),
            "effort" => cursor.fill(&mut self.effort),
            "forkedFrom" => cursor.fill(&mut self.forked_from),
            "gitBranch" => cursor.fill(&mut self.git_branch),
            "attachment" => cursor.fill(&mut self.attachment),
            "data" => cursor.fill(&mut self.data),
            "parentToolUseID" => cursor.fill(&mut self.parent_tool_use_id),
            "summary" => cursor.fill(&mut self.summary),
            "id" => cursor.fill(&mut self.described_request),
            _ => cursor.skip(),
        }
    }
}

/// A record's own id.
#[derive(Clone, Debug)]
pub struct Uuid<'a> {
    pub text: Cow<'a, str>,
    digest: Digest,
}

impl<'a> Uuid<'a> {
    pub fn new(text: Cow<'a, str>) -> Self {
        let digest = Digest::of(&text);
        Self { text, digest }
    }
}

impl<'a> FromJson<'a> for Uuid<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Result<Self, Malformed> {
        cursor.string().map(Self::new)
    }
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

impl Parent {
    fn fill(&mut self, cursor: &mut Cursor) -> Result<(), Malformed> {
        if *self != Self::Unstated {
            return Err(Malformed);
        }

        let mut uuid = None;
        cursor.fill(&mut uuid)?;
        *self = uuid.map_or(Self::Root, Self::Record);
        Ok(())
    }
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str) -> Result<Self, Malformed> {
        match json::parse(text) {
            Err(_) if is_of_another_type(text) => Ok(Self::of_another_type(text)),
            parsed => parsed,
        }
    }

    /// A record of a type that uses the usual names for other things. Only its place in the tree is read.
    fn of_another_type(text: &'a str) -> Self {
        let field = |name| json::field(text, name).unwrap_or_default();
        Self {
            uuid: json::parse(field("uuid")).ok(),
            parent_uuid: json::parse(field("parentUuid")).map_or(Parent::Unstated, Parent::Record),
            ..Self::default()
        }
    }

    /// Its `type`, or nothing.
    pub fn kind(&self) -> &str {
        self.kind.as_deref().unwrap_or_default()
    }

    pub fn id(&self) -> Option<Digest> {
        Some(self.uuid.as_ref()?.digest)
    }

    fn read_time(&mut self, cursor: &mut Cursor) -> Result<(), Malformed> {
        if self.at.is_some() {
            return Err(Malformed);
        }

        let mut time: Option<Str> = None;
        cursor.fill(&mut time)?;
        self.at = time.and_then(|time| Timestamp::parse(&time));
        Ok(())
    }

    pub fn effort(&self) -> Option<Effort> {
        json::string(self.effort?)?.parse().ok()
    }

    /// Outside a repository the field is empty.
    pub fn git_branch(&self) -> Option<Cow<'a, str>> {
        json::string(self.git_branch?).filter(|branch| !branch.is_empty())
    }

    /// The call that a `progress` record reports on.
    pub fn parent_call(&self) -> Option<Digest> {
        json::parse(self.parent_tool_use_id?).ok()
    }

    /// The id of an `api-request` record, which a response's `requestRef` names.
    pub fn described_request(&self) -> Option<Digest> {
        if self.kind() != "api-request" {
            return None;
        }
        json::parse(self.described_request?).ok()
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
        self.attachment.unwrap_or_default()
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
        let text = match self.kind() {
            "custom-title" => self.custom_title.as_deref()?.into(),
            "ai-title" => self.ai_title.as_deref()?.into(),
            "summary" => json::string(self.summary?)?.into(),
            _ => return None,
        };
        Some(Fact::Title {
            text,
            chosen: self.kind() == "custom-title",
        })
    }
}
