//! Conversations on disk: the journal, a reader for each format, following, search and discovery.

mod adopt;
mod formats;
pub mod journal;
pub mod read;
mod recording;
pub mod search;
mod store;
pub mod threader;

use std::io;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

pub use formats::Format;
pub use journal::Journal;
pub use read::feed::decoded;
pub use read::loader::{Loader, Need, ReadError, Update, is_standard_input};
pub use store::{Sequential, Store};

use crate::model::{
    Bodies, Conversation, Event, Exchange, ThreadId, Timestamp, WireLog, json, sse,
};
use journal::record::{self, Record};
use journal::sink::EventSink;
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
        Self::read_all(&mut Loader::open_whole_for(path, Need::Costs)?)
    }

    /// The body of an exchange's request, where the transcript has it.
    pub fn request_body(&self, exchange: &Exchange) -> io::Result<Option<String>> {
        let Some(request) = self.conversation.whole_request(exchange) else {
            return Ok(None);
        };
        request.to_json(&self.store.sequential()).map(Some)
    }

    /// The recorded headers of an exchange's request, as a JSON object.
    pub fn request_headers(&self, exchange: &Exchange) -> io::Result<Option<String>> {
        let Some(headers) = exchange.sent().and_then(|sent| sent.headers.as_ref()) else {
            return Ok(None);
        };
        Ok(Some(headers.json(&self.store)?.into_owned()))
    }

    pub fn read_all(loader: &mut Loader) -> Result<Self, ReadError> {
        Self::read(loader, |_, _| ControlFlow::Continue(()))
    }

    /// Folds what the loader reads, and after each chunk shows `watch` the result and how many bytes that took.
    pub fn read(
        loader: &mut Loader,
        mut watch: impl FnMut(&Self, u64) -> ControlFlow<()>,
    ) -> Result<Self, ReadError> {
        let mut transcript = Self::over(loader.store.clone());
        while loader
            .step()?
            .map(|events| transcript.apply(events.as_slice()))
            .is_some()
        {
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
            conversation: self.conversation.clone(),
            format: self.format,
            ..Self::over(self.store.clone())
        }
    }

    pub fn apply(&mut self, events: &[Event]) {
        let conversation = Arc::make_mut(&mut self.conversation);
        events.iter().for_each(|event| conversation.apply(event));
        conversation.spill(INLINE_LIMIT, |json| {
            self.spool = self.spool.take().or_else(|| Spool::new(&self.store).ok());
            self.spool.as_mut()?.keep(json.as_bytes()).ok()
        });
    }

    /// The given title, or else the start of the first prompt.
    pub fn title(&self) -> Option<String> {
        let conversation = &self.conversation;
        conversation
            .facts
            .title
            .as_deref()
            .map(String::from)
            .or_else(|| self.thread_title(conversation.main_thread()?))
    }

    pub fn thread_title(&self, thread: ThreadId) -> Option<String> {
        self.conversation
            .gist(self.conversation.first_prompt(thread)?, &self.store)
    }

    /// A response's stream events with their times, from memory or from the file that holds them.
    pub fn wire_events(&self, exchange: &Exchange) -> io::Result<Vec<(Option<Timestamp>, String)>> {
        let logged = |lines: &str| {
            let events = lines.lines().filter_map(|line| line.split_once('\t'));
            events
                .map(|(at, event)| (at.parse().ok().map(Timestamp), event.to_owned()))
                .collect()
        };
        let stored = |line: &str| match serde_json::from_str(line) {
            Ok(record::Line {
                t,
                counsel: Record::Event { request, data },
            }) => (request == exchange.key).then(|| (t, data.get().to_owned())),
            Ok(_) => None,
            Err(_) => {
                let event = sse::data_of(line)
                    .or_else(|| json::field(line, "event"))
                    .unwrap_or(line.trim());
                (json::is_object(event) && json::field(event, "session_id").is_none())
                    .then(|| (None, event.to_owned()))
            }
        };
        Ok(
            match exchange.traffic.as_ref().map(|traffic| &traffic.wire) {
                None | Some(WireLog::Empty) => Vec::new(),
                Some(WireLog::Kept(lines)) => logged(lines),
                Some(WireLog::Spilled(span)) => logged(&self.store.read(*span)?),
                Some(WireLog::Within(span)) => self
                    .store
                    .read(*span)?
                    .split(['\n', '\r'])
                    .filter_map(stored)
                    .collect(),
            },
        )
    }
}
