//! The journal's records. The format is in docs/journal.md.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::Str;
use crate::model::{
    Failure, Harness, Notice, Provenance, RequestKey, Role, SidePurpose, ThreadKey, TurnKey,
};
use crate::timestamp::Timestamp;

mod changes;

pub const VERSION: u32 = 1;

/// One line of a journal.
#[derive(Deserialize, Serialize)]
pub struct Line<'a> {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub t: Option<Timestamp>,
    #[serde(borrow)]
    pub counsel: Record<'a>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// All that a journal can hold.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case", bound(deserialize = "'de: 'a"))]
pub enum Record<'a> {
    Journal {
        version: u32,
        project: Option<Str<'a>>,
    },
    Title {
        text: Str<'a>,
    },
    Settings(BTreeMap<String, String>),
    /// What was typed and not yet sent.
    Draft {
        text: Str<'a>,
    },
    /// The files that go with the draft: the first `keep` of those that it had, and then `add`.
    DraftFiles {
        keep: usize,
        add: Vec<&'a RawValue>,
    },
    Turn {
        turn: TurnKey,
        conversation: ThreadKey,
        parent: Option<TurnKey>,
        #[serde(default, skip_serializing_if = "is_default")]
        fork: Option<RequestKey>,
    },
    /// The turn that has just opened is a side request.
    Side {
        turn: TurnKey,
        purpose: SidePurpose,
    },
    /// The conversation is a sub-agent's. `call` is the id of the call that started it.
    SubAgent {
        conversation: ThreadKey,
        call: Option<Str<'a>>,
    },
    Select {
        turn: TurnKey,
    },
    Input {
        turn: TurnKey,
        role: Role,
        #[serde(default, skip_serializing_if = "is_default")]
        harness: Option<Harness>,
        block: &'a RawValue,
    },
    Output {
        turn: TurnKey,
        call: Str<'a>,
        text: Str<'a>,
    },
    Notice {
        turn: TurnKey,
        kind: Notice,
        text: Str<'a>,
    },
    Request {
        request: RequestKey,
        conversation: ThreadKey,
        turn: TurnKey,
        #[serde(default, skip_serializing_if = "is_default")]
        provenance: Provenance,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        advisor: Option<Str<'a>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sent: Option<Difference<'a>>,
        /// It went to one of Bedrock's regional endpoints, and has no `sent` to say so.
        #[serde(default, skip_serializing_if = "is_default")]
        regional: bool,
    },
    Head {
        request: RequestKey,
        status: u16,
        headers: &'a RawValue,
    },
    Event {
        request: RequestKey,
        data: &'a RawValue,
    },
    /// A response that came whole.
    Message {
        request: RequestKey,
        turn: TurnKey,
        data: &'a RawValue,
    },
    End {
        request: RequestKey,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        failure: Option<Failure>,
    },
}

/// A request as its difference from the one that it extends.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Difference<'a> {
    pub extends: Option<RequestKey>,
    pub keep: usize,
    pub messages: Vec<&'a RawValue>,
    /// The names of all the body's fields, in order.
    pub fields: Vec<Str<'a>>,
    /// An object of the fields that are new or changed.
    pub set: &'a RawValue,
    pub headers: &'a RawValue,
}

/// Checks that text is JSON, so that no record can spoil its line.
pub fn raw(json: &str) -> &RawValue {
    serde_json::from_str(json).unwrap_or(RawValue::NULL)
}

pub fn text(text: &str) -> Str<'_> {
    Str(text.into())
}
