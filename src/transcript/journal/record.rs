//! The journal's records, and the events that each stands for. The format is in docs/journal.md.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::json::{self, Str};
use crate::model::*;

pub const VERSION: u32 = 1;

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
    Turn {
        turn: TurnKey,
        conversation: ThreadKey,
        parent: Option<TurnKey>,
        #[serde(default, skip_serializing_if = "is_default")]
        fork: Option<RequestKey>,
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

impl Record<'_> {
    /// `stored` is where the record can be read again, if it is a line of a journal.
    pub fn into_changes(self, origin: &Origin, stored: Option<Span>, mut emit: impl FnMut(Change)) {
        let change = match self {
            Self::Journal { project: None, .. } => return,
            Self::Journal {
                project: Some(project),
                ..
            } => Change::Fact(Fact::Project((*project).into())),
            Self::Title { text } => Change::Fact(Fact::Title {
                text: (*text).into(),
                chosen: true,
            }),
            Self::Settings(settings) => Change::Fact(Fact::Settings(settings.into())),
            Self::Draft { text } => Change::Fact(Fact::Draft((*text).into())),
            Self::Turn {
                turn,
                conversation,
                parent,
                fork,
            } => Change::Turn {
                turn,
                thread: conversation,
                parent,
                fork,
            },
            Self::Select { turn } => Change::Select(turn),
            Self::Input {
                turn,
                role,
                harness,
                block,
            } => {
                let block = Block::new(
                    Skeleton::scan(block.get()).written_by(harness),
                    block.get(),
                    origin,
                );
                Change::Entry {
                    turn,
                    role,
                    request: None,
                    block,
                }
            }
            Self::Output { turn, call, text } => Change::Output {
                turn,
                call: (*call).into(),
                text: (*text).into(),
            },
            Self::Notice { turn, kind, text } => Change::Entry {
                turn,
                role: Role::System,
                request: None,
                block: Block::notice(kind, &text, origin.line),
            },
            Self::Request {
                request,
                turn,
                provenance,
                advisor,
                sent,
                ..
            } => Change::Request(Box::new(Request {
                key: request,
                turn,
                source: origin.span.unwrap_or_default().source,
                line: origin.line,
                provenance,
                advisor: advisor.as_deref().map(Arc::from),
                sent: sent.map(|difference| difference.into_sent(origin).into()),
            })),
            Self::Head {
                request,
                status,
                headers,
            } => Change::Head {
                request,
                status,
                headers: origin.body(headers.get()),
            },
            Self::Event { request, data } => match WireEvent::parse(data.get()) {
                Some(event) => Change::Wire {
                    request,
                    event,
                    stored,
                },
                None => return,
            },
            Self::Message {
                request,
                turn,
                data,
            } => {
                let message = MessageFields::read(data.get());
                emit(Change::Reply {
                    request,
                    reply: Reply::new(&message, data.get(), origin).into(),
                });
                for block in message.content.blocks(data.get()) {
                    emit(Change::Entry {
                        turn,
                        role: Role::Assistant,
                        request: Some(request),
                        block: Block::read(&block, origin),
                    });
                }
                return;
            }
            Self::End { request, failure } => Change::End {
                request,
                failure: failure.map(Box::new),
            },
        };
        emit(change);
    }
}

impl Difference<'_> {
    fn into_sent(self, origin: &Origin) -> Sent {
        let (set, mut setup) = (json::fields(self.set.get()), Setup::default());
        set.iter().for_each(|(name, value)| setup.set(name, value));
        let value_of = |name: &str| {
            set.iter()
                .find(|field| field.0 == name)
                .map(|field| origin.body(field.1))
        };
        Sent {
            extends: self.extends,
            keep: self.keep,
            messages: self
                .messages
                .iter()
                .map(|message| origin.body(message.get()))
                .collect(),
            fields: self
                .fields
                .iter()
                .map(|name| ((**name).into(), value_of(name)))
                .collect(),
            headers: Some(origin.body(self.headers.get())),
            setup,
        }
    }
}
