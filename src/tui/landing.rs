//! Opening a file at one of its lines.

use std::path::{Path, PathBuf};

use crate::model::{Conversation, EntryId};

/// A file, and where in it to begin.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub path: PathBuf,
    pub landing: Option<Landing>,
}

/// The block to select once a file has been read.
#[derive(Clone, Debug, PartialEq)]
pub struct Landing {
    pub line: u32,
    /// Text to show in that block, and to mark everywhere. It may be empty.
    pub text: String,
}

impl Destination {
    pub fn top_of(path: PathBuf) -> Self {
        Self {
            path,
            landing: None,
        }
    }

    pub fn line_of(path: PathBuf, line: u32) -> Self {
        let text = String::new();
        Self {
            path,
            landing: Some(Landing { line, text }),
        }
    }

    /// Reads `FILE` or `FILE:LINE`. A file whose own name ends like a line number is taken whole.
    pub fn named(name: &Path) -> Self {
        // A hit that was copied from `counsel search` may still have the colon that followed it.
        let text = name.to_str().unwrap_or_default();
        let parts = text.strip_suffix(':').unwrap_or(text).rsplit_once(':');

        if let Some((path, line)) = parts
            && let Ok(line) = line.parse()
            && !name.exists()
        {
            return Self::line_of(path.into(), line);
        }
        Self::top_of(name.into())
    }
}

impl Landing {
    /// The first block on the line, or else the nearest one that begins before it.
    ///
    /// Only the first `own_entries` are of the file itself. Its sub-agents' files count lines anew.
    pub fn entry(&self, conversation: &Conversation, own_entries: usize) -> Option<EntryId> {
        let distance = |id: &EntryId| {
            let line = conversation[*id].line;
            (line > self.line, line.abs_diff(self.line))
        };
        let ids = (0..own_entries.min(conversation.entries().len())).map(EntryId::new);
        ids.min_by_key(distance)
    }
}
