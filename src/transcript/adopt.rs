//! Continuing another conversation: its current branch is copied into a new journal.

use std::io;

use foldhash::HashSet;

use super::journal::record::{self, Record};
use super::{Sequential, Transcript};
use crate::json;
use crate::model::{
    Conversation, Entry, EntryId, ExchangeId, Harness, Kind, Marks, Notice, Provenance, Role,
    ThreadKey, TurnId, TurnKey,
};

impl Transcript {
    /// Copies the branch that ends at `leaf`, from the last point where its history starts afresh.
    ///
    /// Settings are not copied: the caller decides how far those can be trusted.
    pub fn adopt(&mut self, source: &Transcript, leaf: Option<TurnId>) -> io::Result<()> {
        if let Some(title) = &source.conversation.facts.title {
            let text = record::text(title);
            self.record(None, Record::Title { text });
        }

        let mut copier = Copier {
            source: &source.conversation,
            bodies: source.store.sequential(),
            copy: self,
            turn: None,
            copied_responses: HashSet::default(),
        };

        let branch = source.conversation.branch(leaf);
        let restart = branch
            .iter()
            .rposition(|(_, entries)| copier.restarts_history(entries));
        for (_, entries) in &branch[restart.unwrap_or(0)..] {
            copier.copy_turn(entries)?;
        }
        Ok(())
    }
}

struct Copier<'a> {
    source: &'a Conversation,
    bodies: Sequential<'a>,
    copy: &'a mut Transcript,
    /// The copy's latest turn.
    turn: Option<TurnKey>,
    copied_responses: HashSet<ExchangeId>,
}

impl Copier<'_> {
    fn restarts_history(&self, entries: &[EntryId]) -> bool {
        let mut kinds = entries.iter().map(|&entry| self.source[entry].kind());
        kinds.any(|kind| kind == Kind::Notice(Notice::Compacted))
    }

    fn copy_turn(&mut self, entries: &[EntryId]) -> io::Result<()> {
        let turn = self.copy.conversation.next_turn_key();
        let record = Record::Turn {
            turn,
            conversation: ThreadKey::default(),
            parent: self.turn.replace(turn),
            fork: None,
        };
        self.copy.record(None, record);

        for &entry in entries {
            let entry = &self.source[entry];
            if let Some(response) = entry.exchange {
                self.copy_response(response, turn)?;
            } else if let Kind::Notice(kind) = entry.kind() {
                self.copy_notice(entry, kind, turn)?;
            } else if !entry.is(Marks::UNFINISHED) {
                self.copy_input(entry, turn)?;
            }
        }
        Ok(())
    }

    fn copy_notice(&mut self, entry: &Entry, kind: Notice, turn: TurnKey) -> io::Result<()> {
        if kind.shapes_history() {
            let text = entry.text(&self.bodies)?.unwrap_or_default();
            let text = record::text(&text);
            self.copy
                .record(entry.at, Record::Notice { turn, kind, text });
        }
        Ok(())
    }

    fn copy_input(&mut self, entry: &Entry, turn: TurnKey) -> io::Result<()> {
        // Not every model takes system messages.
        let mut role = entry.role;
        let mut harness = entry.skeleton.harness();
        if role == Role::System {
            role = Role::User;
            harness = harness.or(Some(Harness::Reminder));
        }

        // Breakpoints are for the sender to place.
        let block = json::without_field(&entry.json(&self.bodies)?, "cache_control");
        let record = Record::Input {
            turn,
            role,
            harness,
            block: record::raw(&block),
        };
        self.copy.record(entry.at, record);
        Ok(())
    }

    /// Copies the whole response when its first block is reached.
    fn copy_response(&mut self, id: ExchangeId, turn: TurnKey) -> io::Result<()> {
        if !self.copied_responses.insert(id) {
            return Ok(());
        }
        let exchange = &self.source[id];
        let request = self.copy.conversation.next_request_key();

        let record = Record::Request {
            request,
            conversation: ThreadKey::default(),
            turn,
            provenance: Provenance::Inherited,
            advisor: exchange.advisor.as_deref().map(record::text),
            sent: None,
        };
        self.copy.record(exchange.started, record);

        if exchange.is_response() {
            let message = self.source.response_json(id, &self.bodies)?;
            let data = record::raw(&message);
            self.copy.record(
                None,
                Record::Message {
                    request,
                    turn,
                    data,
                },
            );
        }

        let failure = exchange.failure().cloned();
        self.copy
            .record(exchange.last_heard, Record::End { request, failure });
        Ok(())
    }
}
