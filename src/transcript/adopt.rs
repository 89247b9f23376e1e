//! Continuing another program's conversation: its current branch is copied into a new journal.

use std::io;

use foldhash::HashSet;

use super::Transcript;
use super::journal::record::{self, Record};
use crate::model::*;

impl Transcript {
    /// Copies the branch that ends at `leaf`, from the last point where its history starts afresh.
    pub fn adopt(&mut self, source: &Transcript, leaf: Option<TurnId>) -> io::Result<()> {
        let (from, bodies) = (&source.conversation, source.store.sequential());
        let branch = from.branch(leaf);
        let restarts = |(_, entries): &(_, &[EntryId])| {
            entries
                .iter()
                .any(|&id| from[id].kind() == Kind::Notice(Notice::Compacted))
        };
        let (conversation, mut parent, mut copied) =
            (ThreadKey::default(), None, HashSet::default());
        if let Some(title) = &from.facts.title {
            self.record(
                None,
                Record::Title {
                    text: record::text(title),
                },
            );
        }
        if let Some(settings) = &from.facts.settings {
            self.record(None, Record::Settings((**settings).clone()));
        }
        for (_, entries) in &branch[branch.iter().rposition(restarts).unwrap_or(0)..] {
            let turn = self.conversation.next_turn_key();
            self.record(
                None,
                Record::Turn {
                    turn,
                    conversation,
                    parent: parent.replace(turn),
                    fork: None,
                },
            );
            for entry in entries.iter().map(|&id| &from[id]) {
                match (entry.kind(), entry.exchange) {
                    (_, Some(id)) if copied.insert(id) => {
                        self.adopt_response(source, id, turn, &bodies)?
                    }
                    (_, Some(_)) => {}
                    (Kind::Notice(kind), None) if kind.shapes_history() => {
                        let text = entry.text(&bodies)?.unwrap_or_default();
                        self.record(
                            entry.at,
                            Record::Notice {
                                turn,
                                kind,
                                text: record::text(&text),
                            },
                        );
                    }
                    (Kind::Notice(_), None) => {}
                    (_, None) if entry.is(Marks::UNFINISHED) => {}
                    (_, None) => {
                        // Not every model takes system messages, and breakpoints are for the sender to place.
                        let role = if entry.role == Role::Assistant {
                            Role::Assistant
                        } else {
                            Role::User
                        };
                        let harness = entry
                            .skeleton
                            .harness()
                            .or((entry.role == Role::System).then_some(Harness::Reminder));
                        let block = json::without_field(&entry.json(&bodies)?, "cache_control");
                        self.record(
                            entry.at,
                            Record::Input {
                                turn,
                                role,
                                harness,
                                block: record::raw(&block),
                            },
                        );
                    }
                }
            }
        }
        Ok(())
    }

    fn adopt_response(
        &mut self,
        source: &Transcript,
        id: ExchangeId,
        turn: TurnKey,
        bodies: &dyn Bodies,
    ) -> io::Result<()> {
        let (exchange, request) = (
            &source.conversation[id],
            self.conversation.next_request_key(),
        );
        let (conversation, provenance) = (ThreadKey::default(), Provenance::Inherited);
        let advisor = exchange.advisor.as_deref().map(record::text);
        self.record(
            exchange.started,
            Record::Request {
                request,
                conversation,
                turn,
                provenance,
                advisor,
                sent: None,
            },
        );
        if exchange.is_response() {
            let message = source.conversation.response_json(id, bodies)?;
            self.record(
                None,
                Record::Message {
                    request,
                    turn,
                    data: record::raw(&message),
                },
            );
        }
        self.record(
            exchange.last_heard,
            Record::End {
                request,
                failure: exchange.failure().cloned(),
            },
        );
        Ok(())
    }
}
