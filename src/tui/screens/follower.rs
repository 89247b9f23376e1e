//! Reading a transcript's file in a job, and following it as it grows.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow};

use crate::api::endpoint::environment_secrets;
use crate::model::Event;
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::{Loader, ReadError, Store, Transcript, Update};
use crate::tui::component::{Context, Outcome, Request};
use crate::tui::jobs::{JobHandle, Reporter, Urgency};
use crate::tui::landing::{Destination, Landing};
use crate::tui::panes::header::Heading;

/// A key may wait for several reports to be folded, and a chunk of short lines has thousands of events.
const MAX_EVENTS_AT_ONCE: usize = 256;

pub const REPLACED: &str = "The file was replaced, and has been read again";

/// A file whose first chunk has been read, so that the first frame has it, and a wrong file is
/// refused before anything else leaves the screen.
pub struct OpenedFile {
    path: PathBuf,
    loader: Loader,
    first_events: Vec<Event>,
    pub landing: Option<Landing>,
}

impl OpenedFile {
    /// Opens `FILE` or `FILE:LINE`.
    pub fn read(name: &Path) -> Result<Self> {
        Self::at(Destination::named(name))
    }

    pub fn at(Destination { path, landing }: Destination) -> Result<Self> {
        Self::read_start(&path, landing).with_context(|| path.display().to_string())
    }

    fn read_start(path: &Path, landing: Option<Landing>) -> Result<Self, ReadError> {
        let mut loader = Loader::open_whole(path)?;

        // A pipe may stay silent for as long as it likes.
        let mut first_events = Vec::new();
        while !loader.is_pipe() && first_events.is_empty() {
            let Some(events) = loader.step()? else {
                break;
            };
            first_events.extend(events);
        }

        Ok(Self {
            path: path.to_owned(),
            loader,
            first_events,
            landing,
        })
    }

    /// The transcript that its events are to be folded into.
    pub fn empty_transcript(&self) -> Transcript {
        transcript_over(&self.loader.store)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// Nothing has arrived yet.
    Waiting,
    /// With the fraction that has been read, where the size is known.
    Reading(Option<f32>),
    CaughtUp,
}

/// What has happened to a followed file.
pub enum FileChange {
    Events {
        events: Vec<Event>,
        /// The main file is 0, and the others are its sub-agents'.
        file: usize,
    },
    CaughtUp,
    /// The session is empty again, and the file is being read from its start.
    Replaced,
    Failed(ReadError),
}

/// The job that reads a file, and how far it has come.
pub struct Follower {
    path: PathBuf,
    is_pipe: bool,
    progress: Progress,
    /// It starts with the first poll, so that it does not compete with the first frame.
    unstarted: Option<Loader>,
    updates: Option<JobHandle<Update>>,
}

impl Follower {
    /// Also returns the events that have been read already.
    pub fn new(file: OpenedFile) -> (Self, Vec<Event>) {
        let loader = file.loader;
        let is_pipe = loader.is_pipe();
        let progress = if is_pipe {
            Progress::Waiting
        } else {
            Progress::Reading(loader.fraction_read())
        };

        let follower = Self {
            path: file.path,
            is_pipe,
            progress,
            unstarted: Some(loader),
            updates: None,
        };
        (follower, file.first_events)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_pipe(&self) -> bool {
        self.is_pipe
    }

    pub fn has_caught_up(&self) -> bool {
        self.progress == Progress::CaughtUp
    }

    /// Whether the next poll has something.
    pub fn has_news(&self) -> bool {
        self.updates.as_ref().is_some_and(JobHandle::has_report)
    }

    /// Starts to read on the first call, and returns the next thing that has happened to the file.
    pub fn poll(&mut self, context: &mut Context) -> Option<FileChange> {
        if let Some(loader) = self.unstarted.take() {
            let follow = move |reporter: &_| follow(loader, reporter);
            self.updates = Some(context.jobs.start_reporting(follow));
        }

        let session = &mut *context.session;
        match self.updates.as_mut()?.take()? {
            Update::Events {
                events,
                file,
                fraction,
            } => {
                let is_silent_pipe = self.is_pipe && events.is_empty();
                if !self.has_caught_up() && !is_silent_pipe {
                    self.progress = Progress::Reading(fraction);
                }
                Some(FileChange::Events { events, file })
            }
            Update::CaughtUp(format) => {
                self.progress = Progress::CaughtUp;
                session.transcript.format = format;
                Some(FileChange::CaughtUp)
            }
            Update::Restarted(store) => {
                self.progress = Progress::Reading(None);
                *session = Session::new(transcript_over(&store), session.resources.clone());
                Some(FileChange::Replaced)
            }
            Update::Failed(error) => Some(FileChange::Failed(error)),
        }
    }

    /// With nothing read there is nothing to show, so the program ends.
    pub fn report(&self, error: ReadError) -> Outcome {
        if self.progress == Progress::Waiting {
            let error = anyhow!(error).context(self.path.display().to_string());
            return Ok(Some(Request::Fail(error)));
        }
        Err(anyhow!(error).context("reading stopped"))
    }

    pub fn heading(&self) -> Heading {
        let mut heading = Heading::default();
        if !self.is_pipe {
            heading.fallback_title = self.path.file_name().map(|name| name.display().to_string());
        }
        if let Progress::Reading(Some(fraction)) = self.progress {
            let percent = figures::percent(fraction.into());
            heading.badge = Line::new(format!("indexing {percent}"), ThemeColor::Accent);
        }
        heading
    }
}

fn transcript_over(store: &Store) -> Transcript {
    Transcript::over(store.concealing(environment_secrets().clone()))
}

fn follow(loader: Loader, reporter: &Reporter<Update>) {
    loader.follow(|update| {
        let is_at_end = matches!(update, None | Some(Update::CaughtUp(_)));
        match update {
            Some(Update::Events {
                events,
                file,
                fraction,
            }) => send_in_parts(events, file, fraction, reporter),
            Some(other) => reporter.send(other, Urgency::Now),
            None => {}
        }
        reporter.is_wanted() && (!is_at_end || reporter.may_wait())
    });
}

fn send_in_parts(
    events: Vec<Event>,
    file: usize,
    fraction: Option<f32>,
    reporter: &Reporter<Update>,
) {
    let mut rest = events.into_iter();

    // Even with no events, the fraction is news.
    loop {
        let part = Update::Events {
            events: rest.by_ref().take(MAX_EVENTS_AT_ONCE).collect(),
            file,
            fraction,
        };
        reporter.send(part, Urgency::Progress);

        if rest.len() == 0 {
            return;
        }
    }
}
