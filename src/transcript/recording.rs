//! Adding to a transcript that is being written.

use std::io;
use std::sync::Arc;

use super::http::Threader;
use super::journal::record::Record;
use super::journal::sink::{Parts, Placement};
use super::{Journal, Transcript};
use crate::model::secrets::Secrets;
use crate::model::{Cause, Kind, Notice, Origin, TurnKey};
use crate::timestamp::Timestamp;

impl Transcript {
    /// Journals a record and folds it. Live chat goes through here, so what is replayed is what was seen.
    pub fn record(&mut self, at: Option<Timestamp>, record: Record) {
        self.sink.write(at, record, &Origin::default());
        self.fold_written();
    }

    pub fn record_request(&mut self, at: Timestamp, place: Placement, parts: &Parts) {
        self.sink
            .write_request(Some(at), place, parts, &Origin::default());
        self.fold_written();
    }

    /// Begins an empty transcript with the messages of a request, and returns the turn that they end in.
    pub fn record_history(&mut self, at: Timestamp, parts: &Parts) -> TurnKey {
        let turn = Threader::history(&mut self.sink, at, parts);
        self.fold_written();
        turn
    }

    fn fold_written(&mut self) {
        let conversation = Arc::make_mut(&mut self.conversation);
        for event in self.sink.events.drain(..) {
            conversation.apply(&event);
        }
    }

    /// Masks these credentials in all that is recorded from now on.
    pub fn add_secrets(&mut self, secrets: &Secrets) {
        self.sink.add_secrets(secrets);
    }

    /// The credentials that are masked.
    pub fn secrets(&self) -> &Secrets {
        self.sink.secrets()
    }

    /// Goes on writing the journal that this transcript was read from.
    pub fn continue_in(&mut self, mut journal: Journal) -> io::Result<()> {
        if self.holds_only_a_draft() {
            journal.note_only_a_draft(&self.conversation.facts);
        }

        self.sink.journal = Some(journal);
        self.end_cut_off_requests();
        self.remember_last_request()
    }

    /// Whether it has a draft, and beside that only settings. What could not be read may be anything.
    fn holds_only_a_draft(&self) -> bool {
        let conversation = &self.conversation;
        let has_only_settings = conversation
            .entries()
            .iter()
            .all(|entry| entry.kind() == Kind::Notice(Notice::Setting));

        let facts = &conversation.facts;
        let has_draft = !facts.draft.is_empty() || !facts.draft_files.is_empty();
        has_only_settings && conversation.exchanges().is_empty() && has_draft
    }

    /// Records an end for the requests that were left open.
    ///
    /// A process that was killed never wrote how its last requests ended.
    fn end_cut_off_requests(&mut self) {
        let mut endings = Vec::new();
        for exchange in self.conversation.exchanges() {
            let is_in_last_turn = self.conversation[exchange.turn].children.is_empty();
            if let Some(failure) = exchange.failure()
                && failure.cause == Cause::Unfinished
                && is_in_last_turn
            {
                endings.push(Record::End {
                    request: exchange.key,
                    failure: Some(failure.clone()),
                });
            }
        }

        for ending in endings {
            self.record(None, ending);
        }
    }

    /// Lets the next request be written as its difference from the last one.
    fn remember_last_request(&mut self) -> io::Result<()> {
        let conversation = &self.conversation;
        let last =
            conversation.last_exchange(conversation.head(), |exchange| exchange.sent().is_some());
        let Some(last) = last else {
            return Ok(());
        };

        let turn = &conversation[last.turn];
        let place = Placement {
            request: last.key,
            thread: conversation[turn.thread].key,
            turn: turn.key,
            after: None,
        };
        let body = self.request_body(last)?.unwrap_or_default();
        let parts = Parts::of(&body, "{}").unwrap_or_default();
        self.sink.remember(place, &parts);
        Ok(())
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.sink.journal.as_ref()
    }

    /// Hands what has been recorded to the operating system, so that it outlives this process.
    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.journal.as_mut().map_or(Ok(()), Journal::flush)
    }

    /// Has the next flush start to sync the journal on another thread.
    pub fn sync_soon(&mut self) {
        if let Some(journal) = &mut self.sink.journal {
            journal.sync_soon();
        }
    }

    /// Flushes, and waits for the disk. This is for the end of the program, not for a frame.
    pub fn sync(&mut self) -> io::Result<()> {
        self.sink.journal.as_mut().map_or(Ok(()), Journal::sync)
    }
}
