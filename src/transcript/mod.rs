//! Conversations on disk: the journal, a reader for each format, following, search and discovery.

mod adopt;
mod formats;
pub mod http;
pub mod journal;
pub mod read;
mod recording;
mod requests;
pub mod search;
mod store;
mod wire_events;
mod yaml;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

pub use formats::{Bookmark, Format, Need};
pub use journal::Journal;
pub use read::{Loader, ReadError, Update, decoded, is_standard_input};
pub use requests::{RebuiltRequest, RequestSettings, is_attribution};
pub use store::{Sequential, Store};

use crate::json;
use crate::model::{Conversation, Event, ThreadId};
use journal::sink::EventSink;
use store::Spool;

/// Bodies that were put together from deltas move to a spool file once they pass this size.
const INLINE_LIMIT: usize = 4 << 20;
const MAX_ENTRIES_COPIED: usize = 20_000;

/// A conversation with the files that hold its bodies, and its journal if it is being written.
#[derive(Debug, Default)]
pub struct Transcript {
    /// Shared with snapshots, and copied only if it changes while one is in use.
    pub conversation: Arc<Conversation>,
    pub store: Store,
    pub format: Option<Format>,
    sink: EventSink,
    spool: Option<Spool>,
}

impl Transcript {
    pub fn new(journal: Option<Journal>) -> Self {
        Self {
            sink: EventSink::with_journal(journal),
            format: Some(Format::Journal),
            ..Self::default()
        }
    }

    /// An empty transcript whose bodies will be in `store`.
    pub fn over(store: Store) -> Self {
        Self {
            store,
            ..Self::default()
        }
    }

    /// Reads a file and its sub-agents' files to the end.
    pub fn load(path: &Path) -> Result<Self, ReadError> {
        Self::read_all(&mut Loader::open_whole(path)?)
    }

    /// As `load`, but only what a bill needs.
    pub fn load_costs(path: &Path) -> Result<Self, ReadError> {
        Self::read_all(&mut Loader::open(path, Need::Costs)?.with_sub_agents())
    }

    pub fn read_all(loader: &mut Loader) -> Result<Self, ReadError> {
        Self::read(loader, |_, _| ControlFlow::Continue(()))
    }

    /// Folds what the loader reads. After each chunk, `watch` sees the result and how many bytes that took.
    pub fn read(
        loader: &mut Loader,
        mut watch: impl FnMut(&Self, u64) -> ControlFlow<()>,
    ) -> Result<Self, ReadError> {
        let mut transcript = Self::over(loader.store.clone());

        loop {
            match loader.step()? {
                Some(events) => transcript.apply(events.as_slice()),
                None => break,
            }
            if watch(&transcript, loader.bytes_read()).is_break() {
                break;
            }
        }

        transcript.format = loader.format();
        Ok(transcript)
    }

    /// A copy for another thread to read.
    pub fn snapshot(&self) -> Self {
        Self {
            conversation: Arc::clone(&self.conversation),
            format: self.format,
            ..Self::over(self.store.clone())
        }
    }

    /// Whether a snapshot is in use, and copying the conversation would take a good part of a frame.
    pub fn is_slow_to_change(&self) -> bool {
        Arc::strong_count(&self.conversation) > 1
            && self.conversation.entries().len() > MAX_ENTRIES_COPIED
    }

    pub fn apply(&mut self, events: &[Event]) {
        let conversation = Arc::make_mut(&mut self.conversation);
        conversation.apply_all(events);

        // Without a spool file, the bodies stay in memory.
        conversation.spill(INLINE_LIMIT, |json| {
            if self.spool.is_none() {
                self.spool = Spool::new(&self.store).ok();
            }
            self.spool.as_mut()?.keep(json.as_bytes()).ok()
        });
    }

    /// The given title, or else the start of the first prompt.
    pub fn title(&self) -> Option<String> {
        match &self.conversation.facts.title {
            Some(title) => Some(title.to_string()),
            None => self.thread_title(self.conversation.main_thread()?),
        }
    }

    /// What a side request is for, how a sub-agent's call describes it, or else the start of the thread's first prompt.
    pub fn thread_title(&self, thread: ThreadId) -> Option<String> {
        let conversation = &self.conversation;
        if let Some(purpose) = conversation[thread].side_purpose {
            return Some(purpose.to_string());
        }
        self.description_of_call(thread)
            .or_else(|| conversation.gist(conversation.first_prompt(thread)?, &self.store))
    }

    fn description_of_call(&self, thread: ThreadId) -> Option<String> {
        let call = self.conversation[self.conversation[thread].call?]
            .json(&self.store)
            .ok()?;
        let description = json::text_field(json::field(&call, "input")?, "description")?;
        Some(description.into_owned())
    }
}
