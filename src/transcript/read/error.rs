//! Why a file cannot be read at all.

use std::io;

use crate::json;
use crate::transcript::formats;

/// A problem with a whole file. A damaged line is none: it becomes a notice.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a transcript. {}", formats::readable())]
    NotATranscript,
    #[error(
        "its JSON {} at line {line}, column {column}; save or copy the whole file again",
        if *.is_cut { "breaks off" } else { "is not valid" }
    )]
    BrokenJson {
        line: usize,
        column: usize,
        is_cut: bool,
    },
    #[error("{0}")]
    BrokenDocument(String),
    #[error("one record is larger than the limit of 128 MB; split it into one record per line")]
    TooLarge,
    #[error(
        "it nests deeper than the limit of {} levels, which no transcript does",
        json::MAX_DEPTH
    )]
    TooDeep,
    #[error("it is a journal of format {0}, from a newer counsel; upgrade to open it")]
    NewerJournal(u32),
}

impl ReadError {
    /// `first_line` is the line of the file on which the JSON began.
    pub(super) fn broken(error: &serde_json::Error, first_line: u32) -> Self {
        Self::BrokenJson {
            line: error.line() + first_line as usize - 1,
            column: error.column(),
            is_cut: error.is_eof(),
        }
    }
}
