//! Reading one file into its label and its account.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{FileContent, Label};
use crate::catalog::Catalog;
use crate::cost::{Account, FileNumber};
use crate::transcript::read::discover;
use crate::transcript::{Loader, Need, ReadError, Transcript};

/// Follows a survey as it goes. Its methods are called from several threads.
pub trait Watcher: Sync {
    /// There are this many more bytes to read.
    fn expect(&self, _bytes: u64) {}

    fn advance(&self, _bytes: u64) {}

    /// Whether a log that the history knows is worth reading again for `visit`.
    fn wants_to_visit(&self, _label: &Label) -> bool {
        true
    }

    /// Sees each transcript whole, in a survey of [`super::Detail::Transcripts`].
    fn visit(&self, _file: FileNumber, _path: &Path, _transcript: &Transcript) {}
}

/// The watcher of a survey that nobody watches.
pub struct Unwatched;

impl Watcher for Unwatched {}

/// A file that could not be read.
pub struct Failure {
    pub path: PathBuf,
    pub error: ReadError,
}

/// What one file adds to a survey.
pub struct SurveyedFile {
    pub label: Label,
    pub account: Account,
    /// Why it could not be read.
    pub error: Option<ReadError>,
}

/// Reads files for a survey.
#[derive(Clone, Copy)]
pub struct FileSurveyor<'a> {
    pub catalog: &'a Catalog,
    pub watcher: &'a dyn Watcher,
}

impl FileSurveyor<'_> {
    /// `keep` sees the transcript and its loader, if the file is one.
    pub fn read(
        self,
        path: &Path,
        file: FileNumber,
        need: Need,
        keep: impl FnOnce(&Transcript, &mut Loader),
    ) -> SurveyedFile {
        let mut loader = match Loader::open(path, need) {
            Ok(loader) => loader,
            Err(error) => return SurveyedFile::unreadable(path, file, error),
        };

        match self.read_to_end(&mut loader) {
            Ok(transcript) => {
                keep(&transcript, &mut loader);
                self.of_transcript(path, file, &transcript)
            }
            Err(error) if loader.may_hold_usage() || is_a_damaged_log(path, &error) => {
                SurveyedFile::unreadable(path, file, error)
            }
            Err(error) => SurveyedFile {
                label: Label {
                    content: FileContent::SomethingElse,
                    ..Label::of_path(path)
                },
                account: Account::default(),
                error: Some(error),
            },
        }
    }

    pub fn read_to_end(self, loader: &mut Loader) -> Result<Transcript, ReadError> {
        let mut reported = loader.bytes_read();
        Transcript::read(loader, |_, bytes_read| {
            self.watcher.advance(bytes_read.saturating_sub(reported));
            reported = bytes_read;
            ControlFlow::Continue(())
        })
    }

    pub fn of_transcript(
        self,
        path: &Path,
        file: FileNumber,
        transcript: &Transcript,
    ) -> SurveyedFile {
        let conversation = &transcript.conversation;
        let account = Account::of(self.catalog, conversation, file);

        SurveyedFile {
            label: Label::of(path, transcript),
            account: account.with_error_codes(conversation, &transcript.store),
            error: None,
        }
    }
}

impl SurveyedFile {
    pub fn unreadable(path: &Path, file: FileNumber, error: ReadError) -> Self {
        let reason = match &error {
            ReadError::NotATranscript => "it is in no format that counsel reads".to_owned(),
            other => other.to_string(),
        };
        Self {
            label: Label::of_path(path),
            account: Account::unread(file, reason),
            error: Some(error),
        }
    }

    /// Whether the error lies not in the file's content, and so may be gone next time.
    pub fn was_refused(&self) -> bool {
        matches!(
            self.error,
            Some(ReadError::Io(_) | ReadError::NewerJournal(_))
        )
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
