//! Transcripts with their bills: the one answer to what they cost, for every screen and command.

mod file;
mod label;
mod paths;
mod project;
mod survey;

use std::sync::Arc;

pub use file::{Failure, FileSurveyor, SurveyedFile, Unwatched, Watcher};
pub use label::{FileContent, Label, LatestResponse};
pub use project::{ProjectFilter, project_name};
pub use survey::{Detail, Survey};

use crate::catalog::Catalog;
use crate::config::Resources;
use crate::cost::{Bill, Ledger};
use crate::model::{Conversation, ExchangeId, Kind, Notice, TurnId, TurnKey};
use crate::timestamp::Timestamp;
use crate::transcript::Transcript;
use crate::transcript::journal::record::{self, Record};

/// One conversation with its running bill.
#[derive(Debug)]
pub struct Session {
    pub transcript: Transcript,
    pub ledger: Arc<Ledger>,
    /// The screen keeps the ledger up to date in jobs, so [`Self::catch_up`] does not.
    pub has_bookkeeper: bool,
    pub resources: Arc<Resources>,
}

impl Session {
    pub fn new(transcript: Transcript, resources: Arc<Resources>) -> Self {
        Self {
            ledger: Ledger::of(&resources.catalog, &transcript.conversation).into(),
            has_bookkeeper: false,
            transcript,
            resources,
        }
    }

    pub fn conversation(&self) -> &Conversation {
        &self.transcript.conversation
    }

    pub fn catalog(&self) -> &Catalog {
        &self.resources.catalog
    }

    /// Brings the ledger up to date with the conversation.
    pub fn catch_up(&mut self) {
        if !self.has_bookkeeper {
            let ledger = Arc::make_mut(&mut self.ledger);
            ledger.catch_up(&self.resources.catalog, &self.transcript.conversation);
        }
    }

    pub fn bill(&self, exchange: ExchangeId) -> Bill {
        Bill::of(self.catalog(), self.conversation(), exchange)
    }

    /// Starts a turn after `parent`, or at the beginning of the main thread.
    pub fn open_turn(&mut self, parent: Option<TurnId>, now: Timestamp) -> TurnKey {
        let conversation = self.conversation();
        let thread = match parent {
            Some(parent) => Some(conversation[parent].thread),
            None => conversation.main_thread(),
        };
        let thread_key = thread.map(|thread| conversation[thread].key);

        let turn = conversation.next_turn_key();
        let record = Record::Turn {
            turn,
            conversation: thread_key.unwrap_or_default(),
            parent: parent.map(|parent| conversation[parent].key),
            fork: None,
        };
        self.transcript.record(Some(now), record);
        turn
    }

    /// Adds a notice to a turn.
    pub fn note(&mut self, turn: TurnKey, kind: Notice, text: &str, now: Timestamp) {
        let text = record::text(text);
        self.transcript
            .record(Some(now), Record::Notice { turn, kind, text });
    }

    /// Adds a notice at the end of the current branch.
    pub fn announce(&mut self, kind: Notice, text: &str, now: Timestamp) {
        let turn = match self.conversation().head() {
            Some(head) => self.conversation()[head].key,
            None => self.open_turn(None, now),
        };
        self.note(turn, kind, text, now);
    }

    pub fn has_notice(&self, turn: TurnId, wanted: impl Fn(Notice) -> bool) -> bool {
        let conversation = self.conversation();
        conversation[turn].entries.iter().any(
            |&entry| matches!(conversation[entry].kind(), Kind::Notice(notice) if wanted(notice)),
        )
    }
}
