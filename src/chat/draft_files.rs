//! The files of a prompt that has not been sent, as the journal keeps them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Attachment, Bulk};
use crate::json;
use crate::model::Harness;
use crate::session::Session;
use crate::timestamp::Timestamp;
use crate::transcript::journal::record::{self, Record};

/// Something that is to go with a prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum DraftFile {
    /// A file that is read when the prompt is sent. The path is absolute.
    OnDisk(PathBuf),
    Read(Attached),
}

/// A file that has been read for a prompt, or an image that was pasted into it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attached {
    pub attachment: Attachment,
    /// The mention that attached it. Without that in the text, it is left out.
    pub mention: Option<String>,
}

/// A [`DraftFile`] in a `draft_files` record.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Saved<'a> {
    Path(String),
    Read {
        name: String,
        size: usize,
        bulk: Bulk,
        mention: Option<String>,
        harness: Option<Harness>,
        #[serde(borrow)]
        block: &'a RawValue,
    },
}

impl DraftFile {
    fn to_json(&self) -> String {
        let saved = match self {
            Self::OnDisk(path) => Saved::Path(path.to_string_lossy().into_owned()),
            Self::Read(Attached {
                attachment,
                mention,
            }) => Saved::Read {
                name: attachment.name.clone(),
                size: attachment.size,
                bulk: attachment.bulk,
                mention: mention.clone(),
                harness: attachment.harness,
                block: record::raw(&attachment.block),
            },
        };
        json::encode(&saved)
    }

    fn from_json(json: &str) -> Option<Self> {
        Some(match serde_json::from_str(json).ok()? {
            Saved::Path(path) => Self::OnDisk(path.into()),
            Saved::Read {
                name,
                size,
                bulk,
                mention,
                harness,
                block,
            } => {
                let attachment = Attachment {
                    name,
                    size,
                    bulk,
                    harness,
                    block: block.get().into(),
                };
                Self::Read(Attached {
                    attachment,
                    mention,
                })
            }
        })
    }
}

impl Session {
    /// The files of the saved draft, up to any that is damaged.
    pub fn draft_files(&self) -> Vec<DraftFile> {
        let saved = self.conversation().facts.draft_files.iter();
        saved.map_while(|json| DraftFile::from_json(json)).collect()
    }

    /// Records how `files` differ from those that were `saved`, so that an image is written only once.
    pub fn save_draft_files(&mut self, saved: &[DraftFile], files: &[DraftFile], now: Timestamp) {
        let pairs = saved.iter().zip(files);
        let keep = pairs.take_while(|(old, new)| old == new).count();
        if keep == saved.len() && keep == files.len() {
            return;
        }

        let added: Vec<String> = files[keep..].iter().map(DraftFile::to_json).collect();
        let add = added.iter().map(|json| record::raw(json)).collect();
        self.transcript
            .record(Some(now), Record::DraftFiles { keep, add });
    }
}
