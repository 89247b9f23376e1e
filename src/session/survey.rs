//! Reading many files and folders into one set of books, on every core.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::catalog::Catalog;
use crate::cost::{Account, Books, FileNumber};
use crate::transcript::read::discover::{self, Unlisted};
use crate::transcript::read::sub_agent_files::{self, Layouts};
use crate::transcript::{Format, Loader, Need, ReadError, Transcript};

/// The books of some files, and what each of those files is.
#[derive(Default)]
pub struct Survey {
    pub books: Books,
    pub labels: HashMap<FileNumber, Label>,
    /// How many files were read.
    pub transcripts: usize,
    /// How many files in the folders were no transcripts.
    pub skipped: usize,
    /// The files that the system would not open, or that the user named and cannot be read.
    pub failures: Vec<Failure>,
}

/// What to call a file in a report.
#[derive(Clone, Debug, Default)]
pub struct Label {
    pub path: PathBuf,
    /// The same for a log and for its sub-agents' logs.
    pub conversation: String,
    pub title: Option<String>,
    pub project: Option<String>,
}

/// A file that could not be read.
pub struct Failure {
    pub path: PathBuf,
    pub error: ReadError,
}

/// What to look at in a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection {
    EveryFile,
    /// Only files that are named like logs, for folders that programs keep other things in too.
    Logs,
}

/// Follows a survey as it goes. Its methods are called from several threads.
pub trait Watcher: Sync {
    /// How much of each file is to be read.
    fn need(&self) -> Need;
    fn wants_titles(&self) -> bool;
    /// There are this many more bytes to read.
    fn expect(&self, bytes: u64);
    fn advance(&self, bytes: u64);
    fn visit(&self, file: FileNumber, path: &Path, transcript: &Transcript);
}

struct Input {
    path: PathBuf,
    size: u64,
    /// The user named this very file, so it must be readable, and its sub-agents come with it.
    is_named: bool,
}

struct Surveyor<'a> {
    catalog: &'a Catalog,
    watcher: &'a dyn Watcher,
    survey: Mutex<Survey>,
    /// The sub-agents' files of the named logs.
    companions: Mutex<Vec<PathBuf>>,
}

impl Survey {
    /// The survey of one conversation, whose books are drawn up already.
    pub fn of_books(books: Books) -> Self {
        Self {
            books,
            transcripts: 1,
            ..Self::default()
        }
    }

    /// Reads files and folders, then the sub-agents' logs that they lead to, into one set of books.
    pub fn of_paths(
        catalog: &Catalog,
        paths: &[PathBuf],
        selection: Selection,
        watcher: &dyn Watcher,
    ) -> Self {
        let surveyor = Surveyor {
            catalog,
            watcher,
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
        survey
            .failures
            .sort_by(|one, other| one.path.cmp(&other.path));
        survey.books.reconcile(catalog);
        survey
    }

    pub fn label(&self, file: FileNumber) -> Option<&Label> {
        self.labels.get(&file)
    }

    /// Empty for the one file of a survey that was made of books.
    pub fn path_of(&self, file: FileNumber) -> String {
        let path = self
            .label(file)
            .map(|label| label.path.display().to_string());
        path.unwrap_or_default()
    }

    pub fn conversation_of(&self, file: FileNumber) -> &str {
        self.label(file).map_or("", |label| &label.conversation)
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
            resolved(&self.path)
        } else {
            self.path.clone()
        }
    }
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// The named files, and then those in the folders, oldest first: among copies of a response that
/// nothing else tells apart, the first gets the credit.
fn gather(paths: &[PathBuf], selection: Selection) -> Vec<Input> {
    let mut inputs = Vec::new();
    let mut listed = Vec::new();

    for path in paths {
        if !path.is_dir() {
            let size = path.metadata().map_or(0, |metadata| metadata.len());
            inputs.push(Input {
                path: path.clone(),
                size,
                is_named: true,
            });
            continue;
        }

        for found in discover::walk(&resolved(path)) {
            match found {
                Ok(path) if selection == Selection::EveryFile || discover::is_log(&path) => {
                    listed.push(path)
                }
                // Reading it fails in turn, and is reported as any such failure is.
                Err(Unlisted { path }) if path.exists() || discover::is_log(&path) => {
                    inputs.push(Input::found(path))
                }
                Ok(_) | Err(_) => {}
            }
        }
    }

    for found in discover::by_age(listed) {
        inputs.push(Input {
            size: found.size,
            ..Input::found(found.path)
        });
    }
    inputs
}

impl Surveyor<'_> {
    fn read_all(&self, inputs: &[Input], first_number: u32) {
        self.watcher
            .expect(inputs.iter().map(|input| input.size).sum());

        let numbered = inputs.par_iter().with_max_len(8).enumerate();
        numbered.for_each(|(position, input)| {
            self.read(input, FileNumber(first_number + position as u32))
        });
    }

    fn read(&self, input: &Input, file: FileNumber) {
        let mut loader = match Loader::open(&input.path, self.watcher.need()) {
            Ok(loader) => loader,
            Err(error) => {
                self.add_unreadable(input, file, error);
                return;
            }
        };

        let mut reported = 0;
        let outcome = Transcript::read(&mut loader, |_, bytes_read| {
            self.watcher.advance(bytes_read.saturating_sub(reported));
            reported = bytes_read;
            ControlFlow::Continue(())
        });

        match outcome {
            Ok(transcript) => self.add(input, file, &transcript),
            Err(error)
                if input.is_named
                    || loader.may_hold_usage()
                    || is_a_damaged_log(&input.path, &error) =>
            {
                self.add_unreadable(input, file, error);
            }
            Err(_) => lock(&self.survey).skipped += 1,
        }
    }

    fn add(&self, input: &Input, file: FileNumber, transcript: &Transcript) {
        let facts = &transcript.conversation.facts;
        let session = facts.session.as_deref();

        let mut label = Label::of_path(&input.path);
        label.project = facts.project.as_deref().map(String::from);
        if let Some(session) = session {
            label.conversation = session.to_owned();
        }
        if self.watcher.wants_titles() && !discover::is_sub_agent_file(&input.path) {
            label.title = transcript.title();
        }

        if input.is_named && transcript.format == Some(Format::ClaudeCode) {
            let found = sub_agent_files::of_log(&input.path, session, Layouts::All);
            lock(&self.companions).extend(found);
        }
        self.watcher.visit(file, &input.path, transcript);

        let account = Account::of(self.catalog, &transcript.conversation, file);
        let mut survey = lock(&self.survey);
        survey.books.add(account);
        survey.labels.insert(file, label);
        survey.transcripts += 1;
    }

    fn add_unreadable(&self, input: &Input, file: FileNumber, error: ReadError) {
        let reason = match &error {
            ReadError::NotATranscript => "it is in no format that counsel reads".to_owned(),
            other => other.to_string(),
        };

        let mut survey = lock(&self.survey);
        survey.books.add(Account::unread(file, reason));
        survey.labels.insert(file, Label::of_path(&input.path));

        let is_refused =
            matches!(error, ReadError::Io(_) | ReadError::NewerJournal(_)) && input.path.exists();
        if input.is_named || is_refused {
            survey.failures.push(Failure {
                path: input.path.clone(),
                error,
            });
        }
    }
}

/// Whether a file's name or its error shows that it is a transcript, although its content does not.
fn is_a_damaged_log(path: &Path, error: &ReadError) -> bool {
    let is_named_like_one =
        discover::is_log(path) || path.extension().is_some_and(|extension| extension == "har");

    match error {
        ReadError::Io(_) | ReadError::NewerJournal(_) | ReadError::BrokenDocument(_) => true,
        ReadError::BrokenJson { .. } | ReadError::TooLarge => is_named_like_one,
        ReadError::NotATranscript | ReadError::TooDeep => discover::is_sub_agent_file(path),
    }
}

impl Label {
    fn of_path(path: &Path) -> Self {
        // A sub-agent's file lies in a folder that is named after its session.
        let own_folder = path
            .ancestors()
            .find(|folder| folder.ends_with("subagents"));
        let session = own_folder.and_then(|folder| folder.parent()?.file_name());

        Self {
            path: path.to_owned(),
            conversation: session
                .unwrap_or(path.as_os_str())
                .to_string_lossy()
                .into_owned(),
            ..Self::default()
        }
    }
}
