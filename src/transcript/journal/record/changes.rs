//! The events that each record stands for.

use std::sync::Arc;

use super::{Difference, Record};
use crate::json;
use crate::model::headers::{are_of_a_replay, are_of_counsel, owner_in};
use crate::model::{
    Block, Change, Digest, Fact, Logged, MessageFields, Origin, Reply, RequestKey, RequestSetup,
    RequestStart, Role, Sent, SentField, Skeleton, Span, TurnKey, WireEvent,
};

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
            Self::DraftFiles { keep, add } => Change::Fact(Fact::DraftFiles {
                keep,
                add: add.into_iter().map(|file| file.get().into()).collect(),
            }),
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
            Self::Side { turn, purpose } => Change::SideRequest { turn, purpose },
            Self::SubAgent { conversation, call } => Change::SubAgent {
                thread: conversation,
                call: call.as_deref().map(Digest::of),
            },
            Self::Select { turn } => Change::Select(turn),
            Self::Input {
                turn,
                role,
                harness,
                block,
            } => {
                let skeleton = Skeleton::scan(block.get()).written_by(harness);
                let block = Block::new(skeleton, block.get(), origin);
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
            Self::Notice { turn, kind, text } => {
                let block = Block::notice(kind, &text, origin.line);
                Change::Entry {
                    turn,
                    role: Role::System,
                    request: None,
                    block,
                }
            }
            Self::Request {
                request,
                turn,
                provenance,
                advisor,
                sent,
                regional,
                ..
            } => Change::Request(Box::new(RequestStart {
                key: request,
                turn,
                source: origin.source(),
                line: origin.line,
                provenance,
                advisor: advisor.as_deref().map(Arc::from),
                logged: Logged {
                    is_regional: regional,
                    ..sent.as_ref().map(Difference::logged).unwrap_or_default()
                },
                sent: sent.map(|difference| difference.into_sent(origin).into()),
            })),
            Self::Head {
                request,
                status,
                headers,
            } => {
                if are_of_a_replay(headers.get()) {
                    emit(Change::Replayed(request));
                }
                Change::Head {
                    request,
                    status,
                    headers: origin.body(headers.get()),
                }
            }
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
            } => return emit_message(request, turn, data.get(), origin, emit),
            Self::End { request, failure } => Change::End {
                request,
                failure: failure.map(Box::new),
            },
        };
        emit(change);
    }
}

fn emit_message(
    request: RequestKey,
    turn: TurnKey,
    json: &str,
    origin: &Origin,
    mut emit: impl FnMut(Change),
) {
    let message = MessageFields::read(json);
    let reply = Reply::new(&message, json, origin).into();
    emit(Change::Reply { request, reply });

    for block in message.blocks() {
        let block = Block::read(block, origin);
        emit(Change::Entry {
            turn,
            role: Role::Assistant,
            request: Some(request),
            block,
        });
    }
}

impl Difference<'_> {
    fn logged(&self) -> Logged {
        let owner = owner_in(self.headers.get());
        Logged {
            owner: owner.session.is_some().then(|| Arc::new(owner)),
            ..Logged::default()
        }
    }

    fn into_sent(self, origin: &Origin) -> Sent {
        let changed = json::fields(self.set.get());
        let mut setup = RequestSetup::default();
        for (name, value) in &changed {
            setup.set(name, value);
        }
        // A request that is sent again still names its client's session, whose totals never saw it.
        if setup.session.is_some() && are_of_counsel(self.headers.get()) {
            setup.session = None;
        }

        let mut fields = Vec::new();
        for name in &self.fields {
            let value = changed
                .iter()
                .find(|(changed_name, _)| *changed_name == **name);
            fields.push(SentField {
                name: (**name).into(),
                value: value.map(|(_, value)| origin.body(value)),
            });
        }

        Sent {
            extends: self.extends,
            keep: self.keep,
            messages: self
                .messages
                .iter()
                .map(|message| origin.body(message.get()))
                .collect(),
            fields,
            headers: Some(origin.body(self.headers.get())),
            setup,
        }
    }
}
