//! Reading files and folders into one survey, on every core.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Detail, FileContent, FileSurveyor, Survey, SurveyedFile, Watcher};
use crate::catalog::Catalog;
use crate::cost::FileNumber;
use crate::platform;
use crate::transcript::read::discover::{self, Selection};
use crate::transcript::read::sub_agent_files::{self, Layouts};
use crate::transcript::{Format, Transcript};

struct Input {
    path: PathBuf,
    size: u64,
    /// The user named this very file, so it must be readable, and its sub-agents come with it.
    is_named: bool,
}

struct Surveyor<'a> {
    files: FileSurveyor<'a>,
    detail: Detail,
    survey: Mutex<Survey>,
    /// The sub-agents' files of the named logs.
    companions: Mutex<Vec<PathBuf>>,
}

impl Survey {
    /// Reads files and folders, then the sub-agents' logs that they lead to, into one set of books.
    pub fn of_paths(
        catalog: &Catalog,
        paths: &[PathBuf],
        selection: Selection,
        detail: Detail,
        watcher: &dyn Watcher,
    ) -> Self {
        let surveyor = Surveyor {
            files: FileSurveyor { catalog, watcher },
            detail,
            survey: Mutex::default(),
            companions: Mutex::default(),
        };
        let mut seen = HashSet::default();
        let mut inputs = gather(paths, selection);
        let mut files_so_far = 0;

        while !inputs.is_empty() {
            inputs.retain(|input| seen.insert(input.identity()));
            surveyor.read_all(&inputs, files_so_far);
            files_so_far += inputs.len() as u32;

            let mut companions = std::mem::take(&mut *lock(&surveyor.companions));
            companions.sort();
            inputs = companions.into_iter().map(Input::found).collect();
        }

        let mut survey = surveyor
            .survey
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        survey.settle(catalog);
        survey
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Input {
    fn found(path: PathBuf) -> Self {
        Self {
            path,
            size: 0,
            is_named: false,
        }
    }

    /// The same for every way of naming one file. Folders are resolved before they are listed.
    fn identity(&self) -> PathBuf {
        if self.is_named {
            discover::resolved(&self.path)
        } else {
            self.path.clone()
        }
    }
}

/// The named files, and then those in the folders, oldest first: among copies of a response that
/// nothing else tells apart, the first gets the credit.
fn gather(paths: &[PathBuf], selection: Selection) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut folders = Vec::new();

    for path in paths {
        if path.is_dir() {
            folders.push(discover::resolved(path));
            continue;
        }
        inputs.push(Input {
            path: path.clone(),
            size: path.metadata().map_or(0, |metadata| metadata.len()),
            is_named: true,
        });
    }

    let listing = discover::list(&folders, selection);
    inputs.extend(listing.unlisted.into_iter().map(Input::found));
    for found in listing.files {
        inputs.push(Input {
            size: found.size,
            ..Input::found(found.path)
        });
    }
    inputs
}

impl Surveyor<'_> {
    fn read_all(&self, inputs: &[Input], first_number: u32) {
        let bytes = inputs.iter().map(|input| input.size).sum();
        self.files.watcher.expect(bytes);
        platform::keep_freed_memory();

        let numbered = inputs.par_iter().with_max_len(1).enumerate();
        numbered.for_each(|(position, input)| {
            self.read(input, FileNumber(first_number + position as u32))
        });
    }

    fn read(&self, input: &Input, file: FileNumber) {
        let path = &input.path;
        let need = self.detail.need();
        let mut surveyed = self.files.read(path, file, need, |transcript, _| {
            if input.is_named {
                self.add_companions(path, transcript);
            }
            if self.detail == Detail::Transcripts {
                self.files.watcher.visit(file, path, transcript);
            }
        });
        surveyed.label.bytes = input.size;

        // In a folder such a file is passed over, but the user took this one for a transcript.
        if input.is_named
            && surveyed.label.content == FileContent::SomethingElse
            && let Some(error) = surveyed.error.take()
        {
            surveyed = SurveyedFile::unreadable(path, file, error);
        }

        let mut survey = lock(&self.survey);
        if input.is_named
            && let Some(error) = surveyed.error.take()
        {
            survey.add_failure(path, error);
        }
        survey.add_file(file, surveyed);
    }

    fn add_companions(&self, log: &Path, transcript: &Transcript) {
        if transcript.format == Some(Format::ClaudeCode) {
            let session = transcript.conversation.facts.session.as_deref();
            let found = sub_agent_files::of_log(log, session, Layouts::All);
            lock(&self.companions).extend(found);
        }
    }
}
