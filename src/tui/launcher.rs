//! Getting the next conversation ready: opening a file, starting a chat, and the key that needs.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::jobs::{JobHandle, Jobs, take_result};
use super::landing::Destination;
use super::screens::follower::OpenedFile;
use super::screens::report::Results;
use crate::api::Backend;
use crate::chat::resume::{self, Journaling, Resumed};
use crate::compare::Store;
use crate::config::Resources;
use crate::model::TurnId;
use crate::transcript::Transcript;

/// A chat to start.
pub enum ChatStart {
    New,
    Resume(PathBuf),
    /// A copy of the branch that ends at `leaf`.
    Continue {
        source: Box<Transcript>,
        leaf: Option<TurnId>,
        /// The file that the source was read from.
        path: Option<PathBuf>,
    },
}

/// A conversation that is ready to go on screen.
pub enum Launch {
    File(Box<OpenedFile>),
    Report(Box<Results>),
    NewChat(Box<Transcript>),
    Resumed(Box<Resumed>),
}

/// What is being got ready. A new request cancels an earlier one.
pub struct Launcher {
    jobs: Jobs,
    resources: Arc<Resources>,
    /// `None` until a chat has needed it, since a key command may prompt.
    backend: Option<Backend>,
    awaiting_backend: Option<ChatStart>,
    loading: Option<JobHandle<Result<Launch>>>,
}

impl Launcher {
    pub fn new(jobs: Jobs, resources: Arc<Resources>, backend: Option<Backend>) -> Self {
        Self {
            jobs,
            resources,
            backend,
            awaiting_backend: None,
            loading: None,
        }
    }

    pub fn backend(&self) -> Option<&Backend> {
        self.backend.as_ref()
    }

    /// Whether keys should wait, since they are probably meant for what comes next.
    pub fn is_loading(&self) -> bool {
        self.loading.is_some() || self.awaiting_backend.is_some()
    }

    pub fn open_file(&mut self, path: PathBuf) {
        let resources = self.resources.clone();
        let open = move || {
            if Store::is_in(&path) {
                return Ok(Launch::Report(Box::new(Results::read(&path, &resources)?)));
            }
            Ok(Launch::File(Box::new(OpenedFile::read(&path)?)))
        };
        self.loading = Some(self.jobs.start(open));
    }

    pub fn open_at(&mut self, destination: Destination) {
        let open = move || Ok(Launch::File(Box::new(OpenedFile::at(destination)?)));
        self.loading = Some(self.jobs.start(open));
    }

    /// With no backend yet, the chat starts after [`Self::on_connected`].
    pub fn start_chat(&mut self, start: ChatStart) {
        let Some(backend) = &self.backend else {
            self.awaiting_backend = Some(start);
            return;
        };

        let journaling = Journaling::for_backend(backend);
        let resources = self.resources.clone();
        self.loading = Some(
            self.jobs
                .start(move || start.prepare(&resources, journaling)),
        );
    }

    pub fn on_connected(&mut self, backend: Result<Backend>) -> Result<()> {
        let start = self.awaiting_backend.take();
        self.backend = Some(backend?);

        if let Some(start) = start {
            self.start_chat(start);
        }
        Ok(())
    }

    pub fn poll(&mut self) -> Result<Option<Launch>> {
        take_result(&mut self.loading).transpose()
    }
}

impl ChatStart {
    fn prepare(self, resources: &Resources, journaling: Journaling) -> Result<Launch> {
        const FAILED: &str = "cannot continue it";

        let resumed = match self {
            Self::New => {
                let transcript = resume::new_transcript(resources, journaling);
                return Ok(Launch::NewChat(Box::new(transcript)));
            }
            Self::Resume(path) => resume::resume(&path, resources, journaling).context(FAILED)?,
            Self::Continue { source, leaf, path } => {
                let copy =
                    resume::continue_in_copy(&source, leaf, path.as_deref(), resources, journaling);
                noted_as_copy(copy.context(FAILED)?)
            }
        };
        Ok(Launch::Resumed(Box::new(resumed)))
    }
}

fn noted_as_copy(mut resumed: Resumed) -> Resumed {
    let mut notes = vec!["continuing in a new journal; the source is not changed".to_owned()];
    notes.extend(resumed.note);
    resumed.note = Some(notes.join(" · "));
    resumed
}
