//! Reads a transcript and its sub-agents' files, and follows them as they change.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::discover;
use super::feed::{Feed, Growth};
use crate::model::{Change, Event, Fact};
use crate::transcript::Store;
use crate::transcript::formats::{Format, Output, READABLE};
use crate::transcript::search::Query;

const POLL: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a transcript. {READABLE}")]
    NotATranscript,
    #[error("its JSON {} at line {line}, column {column}; save or copy the whole file again", if *.is_cut { "breaks off" } else { "is not valid" })]
    BrokenJson {
        line: usize,
        column: usize,
        is_cut: bool,
    },
    #[error("one record is larger than the limit of 128 MB; split it into one record per line")]
    TooLarge,
    #[error(
        "it nests deeper than the limit of {} levels, which no transcript does",
        crate::model::json::MAX_DEPTH
    )]
    TooDeep,
    #[error("it is a journal of format {0}, from a newer counsel; upgrade to open it")]
    NewerJournal(u32),
}

impl ReadError {
    /// `first_line` is the line of the file on which the JSON began.
    pub(crate) fn broken(error: &serde_json::Error, first_line: u32) -> Self {
        Self::BrokenJson {
            line: error.line() + first_line as usize - 1,
            column: error.column(),
            is_cut: error.is_eof(),
        }
    }
}

/// How much of a log a job needs. Lines that it does not need are not parsed.
#[derive(Clone, Debug, Default)]
pub enum Need {
    #[default]
    Everything,
    /// Usage, advisor calls, prompts and titles.
    Costs,
    Mentions(Query),
}

/// A path, or `-` for standard input.
pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub struct Loader {
    path: PathBuf,
    pub store: Store,
    feeds: Vec<Feed>,
    /// The feeds that have more to read, the next one last.
    unread: Vec<usize>,
    last_read: usize,
    companions: Option<Companions>,
    out: Output,
}

#[derive(Default)]
struct Companions {
    session: Option<Box<str>>,
    known: foldhash::HashSet<PathBuf>,
    looked: bool,
}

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
        let feed = if is_standard_input(path) {
            Feed::pipe(io::stdin(), &store)?
        } else {
            Feed::open(path, &store, false)?
        };
        Ok(Self::new(path, store, feed, need))
    }

    pub fn of_text(text: String) -> Result<Self, ReadError> {
        let store = Store::default();
        let feed = Feed::pipe(io::Cursor::new(text), &store)?;
        Ok(Self::new(Path::new("-"), store, feed, Need::Everything))
    }

    fn new(path: &Path, store: Store, feed: Feed, need: Need) -> Self {
        Self {
            path: path.into(),
            store,
            feeds: vec![feed],
            unread: vec![0],
            last_read: 0,
            companions: None,
            out: Output::new(need),
        }
    }

    /// Reads the file, then the files of its sub-agents.
    pub fn open_whole(path: &Path) -> Result<Self, ReadError> {
        Self::open_whole_for(path, Need::Everything)
    }

    pub fn open_whole_for(path: &Path, need: Need) -> Result<Self, ReadError> {
        Ok(Self {
            companions: Some(Companions::default()),
            ..Self::open(path, need)?
        })
    }

    pub fn format(&self) -> Option<Format> {
        self.feeds[0].reader.format()
    }

    pub fn is_appendable_journal(&self) -> bool {
        self.format() == Some(Format::Journal) && self.feeds[0].is_plain_lines()
    }

    pub fn is_pipe(&self) -> bool {
        self.feeds[0].progress().1.is_none()
    }

    pub fn bytes_read(&self) -> u64 {
        self.feeds[0].progress().0
    }

    pub fn fraction_read(&self) -> Option<f32> {
        let (read, size) = self.feeds[0].progress();
        size.map(|size| (read as f32 / size.max(1) as f32).min(1.0))
    }

    /// The events of the next chunk, or `None` once everything has been read.
    pub fn step(&mut self) -> Result<Option<std::vec::Drain<'_, Event>>, ReadError> {
        if self.unread.is_empty()
            && self
                .companions
                .as_ref()
                .is_some_and(|companions| !companions.looked)
        {
            self.add_companions(true);
        }
        let Some(&index) = self.unread.last() else {
            return Ok(None);
        };
        self.last_read = index;
        match self.feeds[index].step(&mut self.out) {
            Ok(true) => {}
            Err(error) if index == 0 => return Err(error),
            // What lies beside a log and is no transcript is no sub-agent either.
            Ok(false) | Err(_) => drop(self.unread.pop()),
        }
        if let Some(companions) = self
            .companions
            .as_mut()
            .filter(|companions| companions.session.is_none())
        {
            companions.session =
                self.out
                    .sink
                    .events
                    .iter()
                    .find_map(|event| match &event.change {
                        Change::Fact(Fact::Session(session)) => Some(session.clone()),
                        _ => None,
                    });
        }
        Ok(Some(self.out.sink.events.drain(..)))
    }

    /// Only the first look covers the old flat layout, which no running session still writes.
    fn add_companions(&mut self, is_first_look: bool) {
        let is_log = self.format() == Some(Format::ClaudeCode) && !self.is_pipe();
        let Some(companions) = &mut self.companions else {
            return;
        };
        companions.looked = true;
        let found = if is_log {
            discover::sub_agent_files(
                &self.path,
                companions.session.as_deref().filter(|_| is_first_look),
            )
        } else {
            Vec::new()
        };
        for path in found
            .into_iter()
            .filter(|path| companions.known.insert(path.clone()))
        {
            if let Ok(feed) = Feed::open(&path, &self.store, true) {
                self.unread.insert(0, self.feeds.len());
                self.feeds.push(feed.closed());
            }
        }
    }

    /// Reads to the end, then keeps watching, until `send` returns false or a pipe closes.
    /// `send` is also called with `None` at each idle look, to learn whether anyone still listens.
    pub fn follow(mut self, mut send: impl FnMut(Option<Update>) -> bool) {
        let (mut has_announced_end, mut is_watching) = (false, false);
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
                    (has_announced_end, is_watching) = (true, true);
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
        for index in (0..self.feeds.len()).rev() {
            match self.feeds[index].growth() {
                Growth::None => {}
                Growth::Grew => self.unread.push(index),
                Growth::Replaced => {
                    *self = Self::open_whole(&self.path).ok()?;
                    return Some(Update::Restarted(self.store.clone()));
                }
            }
        }
        self.add_companions(false);
        None
    }
}
