//! Conversations on disk: the journal, a reader for each format, following, search and discovery.

mod adopt;
pub mod discover;
mod feed;
mod journal;
mod loader;
mod readers;
pub mod record;
pub mod scribe;
pub mod search;
mod store;
pub mod threader;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

pub use feed::decoded;
pub use journal::Journal;
pub use loader::{Loader, Need, ReadError, Update, is_standard_input};
pub use readers::Format;
pub use store::{Sequential, Store};

use crate::model::{Bodies, Cause, Conversation, Event, Exchange, Moment, Origin, ThreadId, WireLog, json, sse};
use record::Record;
use scribe::{Parts, Placement, Scribe};
use store::Spool;

/// Bodies that were put together from deltas move to a spool file once they pass this size.
const INLINE_LIMIT: usize = 4 << 20;

/// A conversation with the files that hold its bodies, and its journal if it is being written.
#[derive(Debug, Default)]
pub struct Transcript {
    /// Shared with snapshots, and copied only if it changes while one is in use.
    pub conversation: Arc<Conversation>,
    pub store: Store,
    pub format: Option<Format>,
    scribe: Scribe,
    spool: Option<Spool>,
}

impl Transcript {
    pub fn new(journal: Option<Journal>) -> Self {
        Self { scribe: Scribe::with_journal(journal), format: Some(Format::Journal), ..Self::default() }
    }

    pub fn over(store: Store) -> Self {
        Self { store, ..Self::default() }
    }

    /// Reads a file and its sub-agents' files to the end.
    pub fn load(path: &Path) -> Result<Self, ReadError> {
        Self::read_all(&mut Loader::open_whole(path)?)
    }

    pub fn read_all(loader: &mut Loader) -> Result<Self, ReadError> {
        Self::read(loader, |_, _| ControlFlow::Continue(()))
    }

    /// Folds what the loader reads, and after each chunk shows `watch` the result and how many bytes that took.
    pub fn read(loader: &mut Loader, mut watch: impl FnMut(&Self, u64) -> ControlFlow<()>) -> Result<Self, ReadError> {
        let mut transcript = Self::over(loader.store.clone());
        while loader.step()?.map(|events| transcript.apply(events.as_slice())).is_some() {
            if watch(&transcript, loader.bytes_read()).is_break() {
                break;
            }
        }
        transcript.format = loader.format();
        Ok(transcript)
    }

    /// A copy for another thread to read.
    pub fn snapshot(&self) -> Self {
        Self { conversation: self.conversation.clone(), format: self.format, ..Self::over(self.store.clone()) }
    }

    pub fn apply(&mut self, events: &[Event]) {
        let conversation = Arc::make_mut(&mut self.conversation);
        events.iter().for_each(|event| conversation.apply(event));
        conversation.spill(INLINE_LIMIT, |json| {
            self.spool = self.spool.take().or_else(|| Spool::new(&self.store).ok());
            self.spool.as_mut()?.keep(json.as_bytes()).ok()
        });
    }

    /// Journals a record and folds it. Live chat goes through here, so what is replayed is what was seen.
    pub fn record(&mut self, at: Option<Moment>, record: Record) {
        self.scribe.write(at, record, &Origin::default());
        self.fold_written();
    }

    pub fn record_request(&mut self, at: Moment, place: Placement, parts: &Parts) {
        self.scribe.write_request(Some(at), place, parts, &Origin::default());
        self.fold_written();
    }

    fn fold_written(&mut self) {
        let conversation = Arc::make_mut(&mut self.conversation);
        self.scribe.events.drain(..).for_each(|event| conversation.apply(&event));
    }

    /// Goes on writing the journal that this transcript was read from.
    pub fn continue_in(&mut self, journal: Journal) -> io::Result<()> {
        self.scribe.journal = Some(journal);
        // A process that was killed never wrote how its last requests ended.
        let is_cut_off =
            |exchange: &&Exchange| exchange.failure().is_some_and(|failure| failure.cause == Cause::Unfinished);
        let latest = self
            .conversation
            .exchanges()
            .iter()
            .filter(|exchange| self.conversation[exchange.turn].children.is_empty());
        for (request, failure) in
            latest.filter(is_cut_off).map(|exchange| (exchange.key, exchange.failure().cloned())).collect::<Vec<_>>()
        {
            self.record(None, Record::End { request, failure });
        }
        let conversation = &self.conversation;
        let Some(last) = conversation.last_exchange(conversation.head(), |exchange| exchange.sent().is_some()) else {
            return Ok(());
        };
        let body = conversation.whole_request(last).unwrap_or_default().to_json(&self.store.sequential())?;
        let (turn, request) = (&conversation[last.turn], last.key);
        let place = Placement { request, thread: conversation[turn.thread].key, turn: turn.key, after: None };
        self.scribe.remember(place, &Parts::of(&body, "{}").unwrap_or_default());
        Ok(())
    }

    pub fn journal(&self) -> Option<&Journal> {
        self.scribe.journal.as_ref()
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.scribe.journal.as_mut().map_or(Ok(()), Journal::flush)
    }

    /// The given title, or else the start of the first prompt.
    pub fn title(&self) -> Option<String> {
        let conversation = &self.conversation;
        conversation.facts.title.as_deref().map(String::from).or_else(|| self.thread_title(conversation.main_thread()?))
    }

    pub fn thread_title(&self, thread: ThreadId) -> Option<String> {
        self.conversation.gist(self.conversation.first_prompt(thread)?, &self.store)
    }

    /// A response's stream events with their times, from memory or from the file that holds them.
    pub fn wire_events(&self, exchange: &Exchange) -> io::Result<Vec<(Option<Moment>, String)>> {
        let logged = |lines: &str| {
            let events = lines.lines().filter_map(|line| line.split_once('\t'));
            events.map(|(at, event)| (at.parse().ok().map(Moment), event.to_owned())).collect()
        };
        let stored = |line: &str| match serde_json::from_str(line) {
            Ok(record::Line { t, counsel: Record::Event { request, data } }) => {
                (request == exchange.key).then(|| (t, data.get().to_owned()))
            }
            Ok(_) => None,
            Err(_) => {
                let event = sse::data_of(line).or_else(|| json::field(line, "event")).unwrap_or(line.trim());
                (json::is_object(event) && json::field(event, "session_id").is_none()).then(|| (None, event.to_owned()))
            }
        };
        Ok(match exchange.traffic.as_ref().map(|traffic| &traffic.wire) {
            None | Some(WireLog::Empty) => Vec::new(),
            Some(WireLog::Kept(lines)) => logged(lines),
            Some(WireLog::Spilled(span)) => logged(&self.store.read(*span)?),
            Some(WireLog::Within(span)) => self.store.read(*span)?.split(['\n', '\r']).filter_map(stored).collect(),
        })
    }
}
