//! Keeping what was typed and not sent in the journal, for `--resume`.

use std::time::Duration;

use crate::chat::DraftFile;
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::transcript::journal::record::{self, Record};

const DELAY: Duration = Duration::from_secs(1);
/// Each save writes the whole draft, so editing a huge one is saved less often than once a second.
const MAX_BYTES_PER_SECOND: usize = 64 << 10;

/// When the draft is next to be saved, and what was saved last.
pub struct Autosave {
    saved: String,
    saved_files: Vec<DraftFile>,
    due: Option<Timestamp>,
}

impl Autosave {
    pub fn new(session: &Session) -> Self {
        Self {
            saved: session.conversation().facts.draft.to_string(),
            saved_files: session.draft_files(),
            due: None,
        }
    }

    /// The files of the draft that was saved last.
    pub fn files(&self) -> &[DraftFile] {
        &self.saved_files
    }

    /// The draft may have changed. Further typing does not put the save off.
    pub fn schedule(&mut self, now: Timestamp) {
        let for_size = Duration::from_secs((self.saved.len() / MAX_BYTES_PER_SECOND) as u64);
        self.due.get_or_insert(now + DELAY.max(for_size));
    }

    /// How long until a save is due.
    pub fn wait(&self, now: Timestamp) -> Option<Duration> {
        Some(self.due?.since(now))
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.due.is_some_and(|due| due <= now)
    }

    pub fn save(
        &mut self,
        draft: String,
        files: Vec<DraftFile>,
        session: &mut Session,
        now: Timestamp,
    ) {
        self.due = None;
        session.save_draft_files(&self.saved_files, &files, now);
        self.saved_files = files;

        if draft == self.saved {
            return;
        }

        let text = record::text(&draft);
        session.transcript.record(Some(now), Record::Draft { text });
        self.saved = draft;
    }
}
