//! Continuing another conversation: its current branch is copied into a new journal.

use std::io;

use foldhash::HashSet;

use super::journal::record::{self, Record};
use super::{Sequential, Transcript};
use crate::json;
use crate::model::headers::REPLAYED_REQUEST_ID;
use crate::model::history::Target;
use crate::model::secrets::Secrets;
use crate::model::{
    Conversation, Entry, EntryId, ExchangeId, Harness, Kind, Marks, Notice, Provenance, Removal,
    Role, ThreadKey, TurnId, TurnKey,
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

        let conversation = &source.conversation;
        let mut branch = conversation.branch(leaf);
        let restart = cut_before_restart(conversation, &mut branch);

        // The copy masks what it records, and says so.
        let unmasked = source.store.concealing(Secrets::default());

        let mut copier = Copier {
            source: conversation,
            bodies: unmasked.sequential(),
            copy: self,
            turn: None,
            copied_responses: HashSet::default(),
            preserved: Preserved::across(conversation, restart, leaf),
            removals: removals_of_records(conversation, leaf),
        };
        for (_, entries) in branch {
            copier.copy_turn(entries)?;
        }
        Ok(())
    }
}

/// Leaves of a branch what follows its last restart, and returns the notice of that restart.
fn cut_before_restart(
    source: &Conversation,
    branch: &mut Vec<(TurnId, &[EntryId])>,
) -> Option<EntryId> {
    let is_restart = |&entry: &EntryId| source[entry].kind() == Kind::Notice(Notice::Compacted);
    let turn = branch
        .iter()
        .rposition(|(_, entries)| entries.iter().any(is_restart))?;
    branch.drain(..turn);

    let (_, entries) = branch.first_mut()?;
    *entries = &entries[entries.iter().rposition(is_restart)?..];
    entries.first().copied()
}

/// A journal cannot name another file's records, so what these take out is never copied.
fn removals_of_records(source: &Conversation, leaf: Option<TurnId>) -> Vec<Removal<'_>> {
    let removals = source
        .branch_entries(leaf)
        .filter_map(|entry| source.removal_at(entry));
    removals
        .filter(|removal| matches!(removal, Removal::Only(_)))
        .collect()
}

/// The earlier blocks that a compaction kept.
#[derive(Default)]
struct Preserved {
    blocks: Vec<EntryId>,
    /// They are sent right after this entry: the summary, or else the notice of the compaction.
    after: Option<EntryId>,
}

impl Preserved {
    fn across(source: &Conversation, restart: Option<EntryId>, leaf: Option<TurnId>) -> Self {
        let Some(restart) = restart else {
            return Self::default();
        };
        let mut preserved = Self {
            blocks: Vec::new(),
            after: Some(restart),
        };

        for item in source.recorded_history(leaf, Target::ANY) {
            let block = item.source.handle();
            if block < restart {
                preserved.blocks.push(block);
            } else if preserved.blocks.is_empty() {
                preserved.after = Some(block);
            }
        }
        preserved
    }
}

struct Copier<'a> {
    source: &'a Conversation,
    bodies: Sequential<'a>,
    copy: &'a mut Transcript,
    /// The copy's latest turn.
    turn: Option<TurnKey>,
    copied_responses: HashSet<ExchangeId>,
    preserved: Preserved,
    removals: Vec<Removal<'a>>,
}

impl Copier<'_> {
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
            self.copy_entry(entry, turn)?;

            if self.preserved.after == Some(entry) {
                for block in std::mem::take(&mut self.preserved.blocks) {
                    self.copy_entry(block, turn)?;
                }
            }
        }
        Ok(())
    }

    fn copy_entry(&mut self, id: EntryId, turn: TurnKey) -> io::Result<()> {
        let source = self.source;
        if self
            .removals
            .iter()
            .any(|removal| removal.takes(source, id))
        {
            return Ok(());
        }

        let entry = &source[source.as_sent(id)];
        if let Some(response) = entry.exchange {
            self.copy_response(response, turn)?;
        } else if let Kind::Notice(kind) = entry.kind() {
            self.copy_notice(entry, kind, turn)?;
        } else if !entry.is(Marks::UNFINISHED) {
            self.copy_input(entry, turn)?;
        }
        Ok(())
    }

    fn copy_notice(&mut self, entry: &Entry, kind: Notice, turn: TurnKey) -> io::Result<()> {
        if kind.shapes_history() {
            let text = entry.text(&self.bodies)?.unwrap_or_default();
            let text = record::text(&text);
            self.copy
                .record(entry.at(), Record::Notice { turn, kind, text });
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
        self.copy.record(entry.at(), record);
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
            advisor: exchange.advisor().map(|advisor| record::text(advisor)),
            sent: None,
            regional: exchange.terms().regional,
        };
        self.copy.record(exchange.started(), record);

        if exchange.is_replayed() {
            let headers = json::object([("request-id", json::quote(REPLAYED_REQUEST_ID))]);
            let headers = record::raw(&headers);
            self.copy.record(
                None,
                Record::Head {
                    request,
                    status: 200,
                    headers,
                },
            );
        }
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
            .record(exchange.last_heard(), Record::End { request, failure });
        Ok(())
    }
}
