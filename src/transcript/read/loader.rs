//! Reads a transcript and its sub-agents' files, and follows them as they change.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::HashSet;

use super::feed::Feed;
use super::input::{Descriptor, Growth, Input};
use super::sub_agent_files::{self, Layouts};
use super::{ReadError, discover};
use crate::model::{Block, Change, Conversation, Event, Fact, Notice, TurnKey};
use crate::transcript::formats::{Bookmark, FileContext, Format, LogReader, Need, Output};
use crate::transcript::store::Store;

const POLL: Duration = Duration::from_millis(250);
/// The position of the transcript's own file among the feeds.
const MAIN: usize = 0;

/// A path, or `-` for standard input.
pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Yields the events of a transcript, a chunk at a time.
pub struct Loader {
    path: PathBuf,
    pub store: Store,
    feeds: Vec<Feed>,
    /// The feeds that have more to read, the next one first.
    unread: VecDeque<usize>,
    last_read: usize,
    /// `None` if the file is to be read alone.
    companions: Option<Companions>,
    out: Output,
}

/// What is needed to find the files of a log's sub-agents.
#[derive(Default)]
struct Companions {
    session: Option<Box<str>>,
    /// The log's latest turn, where a file that cannot be read is reported.
    latest_turn: Option<TurnKey>,
    known: HashSet<PathBuf>,
    has_looked: bool,
}

/// News from a file that is being followed.
pub enum Update {
    Events {
        events: Vec<Event>,
        /// Which file they came from. The main one is 0, and the others are its sub-agents'.
        file: usize,
        /// How much of the main file has been read, where its size is known.
        fraction: Option<f32>,
    },
    CaughtUp(Option<Format>),
    /// The file was truncated or replaced, and is read again from its start.
    Restarted(Store),
    Failed(ReadError),
}

impl Loader {
    /// Reads the file alone.
    pub fn open(path: &Path, need: Need) -> Result<Self, ReadError> {
        let store = Store::default();
        let input = if is_standard_input(path) {
            Input::pipe(io::stdin(), &store)?
        } else {
            Input::open(path, &store, Descriptor::Held)?
        };
        Ok(Self::new(path, store, input, need))
    }

    /// Reads the file, then the files of its sub-agents.
    pub fn open_whole(path: &Path) -> Result<Self, ReadError> {
        Ok(Self::open(path, Need::Everything)?.with_sub_agents())
    }

    /// Reads the costs of a log from a bookmark on. `facts` are those that were known there.
    pub fn open_at(path: &Path, bookmark: Bookmark, facts: Vec<Fact>) -> Result<Self, ReadError> {
        let mut loader = Self::open(path, Need::Costs)?;
        for fact in facts {
            loader.out.sink.emit(None, Change::Fact(fact));
        }

        let feed = &mut loader.feeds[MAIN];
        feed.skip_to(bookmark.offset, bookmark.seam.line);
        let reader = LogReader::at_bookmark(feed.reader.file(), bookmark, &mut loader.out);
        feed.reader.set_format_reader(Box::new(reader));
        Ok(loader)
    }

    /// Whether a reading that began at a bookmark holds, now that it has come to `conversation`.
    pub fn stands_alone(&mut self, conversation: &Conversation) -> bool {
        let reader = self.feeds[MAIN].reader.format_reader();
        reader.is_some_and(|reader| reader.stands_alone(conversation))
    }

    /// Where a reading for costs can go on once the file has grown.
    pub fn bookmark(&mut self, conversation: &Conversation) -> Option<Bookmark> {
        let feed = &mut self.feeds[MAIN];
        if !feed.is_plain_lines() {
            return None;
        }
        feed.reader.format_reader()?.bookmark(conversation)
    }

    pub fn of_text(text: String) -> Result<Self, ReadError> {
        let store = Store::default();
        let input = Input::pipe(io::Cursor::new(text), &store)?;
        Ok(Self::new(Path::new("-"), store, input, Need::Everything))
    }

    fn new(path: &Path, store: Store, input: Input, need: Need) -> Self {
        let file = FileContext {
            stem: discover::stem(path),
            companion_name: None,
        };
        Self {
            path: path.into(),
            store,
            feeds: vec![Feed::new(input, file)],
            unread: [MAIN].into(),
            last_read: MAIN,
            companions: None,
            out: Output::new(need),
        }
    }

    pub fn with_sub_agents(mut self) -> Self {
        self.companions = Some(Companions::default());
        self
    }

    pub fn format(&self) -> Option<Format> {
        self.feeds[MAIN].reader.format()
    }

    /// Whether a file that could not be read may have held usage.
    pub fn may_hold_usage(&self) -> bool {
        self.feeds[MAIN].reader.may_hold_usage()
    }

    pub fn is_appendable_journal(&self) -> bool {
        self.format() == Some(Format::Journal) && self.feeds[MAIN].is_plain_lines()
    }

    pub fn is_pipe(&self) -> bool {
        self.feeds[MAIN].input.size().is_none()
    }

    pub fn bytes_read(&self) -> u64 {
        self.feeds[MAIN].bytes_read()
    }

    pub fn fraction_read(&self) -> Option<f32> {
        let size = self.feeds[MAIN].input.size()?.max(1);
        Some((self.bytes_read() as f32 / size as f32).min(1.0))
    }

    /// The events of the next chunk, or `None` once everything has been read.
    pub fn step(&mut self) -> Result<Option<std::vec::Drain<'_, Event>>, ReadError> {
        if self.unread.is_empty()
            && self
                .companions
                .as_ref()
                .is_some_and(|companions| !companions.has_looked)
        {
            self.add_companions(Layouts::All);
        }

        match self.unread.front() {
            Some(&index) => self.step_feed(index)?,
            None if self.out.sink.events.is_empty() => return Ok(None),
            None => {}
        }
        Ok(Some(self.out.sink.events.drain(..)))
    }

    fn step_feed(&mut self, index: usize) -> Result<(), ReadError> {
        self.last_read = index;
        let feed = &mut self.feeds[index];
        let outcome = feed.step(&mut self.out);

        if index == MAIN {
            if !outcome? {
                self.unread.pop_front();
            }
            if let Some(companions) = &mut self.companions {
                companions.learn_from(&self.out.sink.events);
            }
            return Ok(());
        }

        if !matches!(outcome, Ok(true)) {
            feed.input.close();
            self.unread.pop_front();
        }
        if let Err(error) = outcome {
            let name = feed
                .reader
                .file()
                .companion_name
                .clone()
                .unwrap_or_default();
            self.report_unreadable(&name, &error);
        }
        Ok(())
    }

    fn add_companions(&mut self, layouts: Layouts) {
        let is_log = self.format() == Some(Format::ClaudeCode) && !self.is_pipe();
        let Some(companions) = &mut self.companions else {
            return;
        };
        companions.has_looked = true;
        if !is_log {
            return;
        }

        let mut found = sub_agent_files::of_log(&self.path, companions.session.as_deref(), layouts);
        found.retain(|path| companions.known.insert(path.clone()));

        for path in found {
            let name = path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            match Input::open(&path, &self.store, Descriptor::GivenBack) {
                Ok(mut input) => {
                    input.close();
                    self.unread.push_back(self.feeds.len());
                    self.feeds.push(Feed::new(
                        input,
                        FileContext {
                            stem: String::new(),
                            companion_name: Some(name),
                        },
                    ));
                }
                Err(error) => self.report_unreadable(&name, &error.into()),
            }
        }
    }

    /// What a sub-agent spent is then unknown.
    fn report_unreadable(&mut self, name: &str, error: &ReadError) {
        let reason = match error {
            ReadError::NotATranscript => "it is not a log".into(),
            other => other.to_string(),
        };
        let notice = Block::notice(
            Notice::Damage,
            &format!("the sub-agent's log {name} cannot be read: {reason}"),
            0,
        );

        let turn = self
            .companions
            .as_ref()
            .and_then(|companions| companions.latest_turn);
        let turn = turn.unwrap_or_else(|| self.out.open_thread(None));
        self.out.notice(None, turn, notice);
    }

    /// Reads to the end, then keeps watching, until `send` returns false or a pipe closes.
    /// `send` is also called with `None` at each idle look, to learn whether anyone still listens.
    pub fn follow(mut self, mut send: impl FnMut(Option<Update>) -> bool) {
        let mut has_announced_end = false;
        let mut is_watching = false;

        loop {
            let update = match self.step().map(|events| events.map(Vec::from_iter)) {
                Ok(Some(events)) => {
                    has_announced_end = false;
                    Some(Update::Events {
                        events,
                        file: self.last_read,
                        fraction: self.fraction_read(),
                    })
                }
                Ok(None) if !has_announced_end => {
                    if !is_watching {
                        self.feeds[MAIN].forget();
                    }
                    has_announced_end = true;
                    is_watching = true;
                    Some(Update::CaughtUp(self.format()))
                }
                Ok(None) if self.is_pipe() => return,
                Ok(None) => {
                    std::thread::sleep(POLL);
                    self.look_again()
                }
                // A file that is being written anew may not make sense yet.
                Err(_) if is_watching && !self.is_pipe() => {
                    self.unread.clear();
                    None
                }
                Err(error) => {
                    send(Some(Update::Failed(error)));
                    return;
                }
            };

            if !send(update) {
                return;
            }
        }
    }

    fn look_again(&mut self) -> Option<Update> {
        for index in 0..self.feeds.len() {
            match self.feeds[index].growth() {
                Growth::None => {}
                Growth::Grew => self.unread.push_back(index),
                Growth::Replaced => {
                    *self = Self::open_whole(&self.path).ok()?;
                    return Some(Update::Restarted(self.store.clone()));
                }
            }
        }

        self.add_companions(Layouts::Current);
        None
    }
}

impl Companions {
    fn learn_from(&mut self, events: &[Event]) {
        for event in events {
            match &event.change {
                Change::Fact(Fact::Session(session)) => self.session = Some(session.clone()),
                Change::Entry { turn, .. } => self.latest_turn = Some(*turn),
                _ => {}
            }
        }
    }
}
