//! Adding to a transcript that is being written.

use std::io;
use std::sync::Arc;

use super::journal::record::Record;
use super::journal::sink::{Parts, Placement};
use super::{Journal, Transcript};
use crate::model::{Cause, Exchange, Origin, Timestamp};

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

    fn fold_written(&mut self) {
        let conversation = Arc::make_mut(&mut self.conversation);
        self.sink
            .events
            .drain(..)
            .for_each(|event| conversation.apply(&event));
    }

    /// Goes on writing the journal that this transcript was read from.
    pub fn continue_in(&mut self, journal: Journal) -> io::Result<()> {
        self.sink.journal = Some(journal);
        // A process that was killed never wrote how its last requests ended.
        let is_cut_off = |exchange: &&Exchange| {
            exchange
                .failure()
                .is_some_and(|failure| failure.cause == Cause::Unfinished)
        };
        let latest = self
            .conversation
            .exchanges()
            .iter()
            .filter(|exchange| self.conversation[exchange.turn].children.is_empty());
        for (request, failure) in latest
            .filter(is_cut_off)
            .map(|exchange| (exchange.key, exchange.failure().cloned()))
            .collect::<Vec<_>>()
        {
            self.record(None, Record::End { request, failure });
        }
        let conversation = &self.conversation;
        let Some(last) =
            conversation.last_exchange(conversation.head(), |exchange| exchange.sent().is_some())
        else {
            return Ok(());
        };
        let body = conversation
            .whole_request(last)
            .unwrap_or_default()
            .to_json(&self.store.sequential())?;
        let (turn, request) = (&conversation[last.turn], last.key);
        let place = Placement {
            request,
            thread: conversation[turn.thread].key,
            turn: turn.key,
            after: None,
        };
        self.sink
            .remember(place, &Parts::of(&body, "{}").unwrap_or_default());
        Ok(())
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.sink.journal.as_ref()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.journal.as_mut().map_or(Ok(()), Journal::flush)
    }
}
