//! Why consultations failed. That is in their results, which the books do not hold.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cost::FileNumber;
use crate::json;
use crate::model::{Entry, EntryId, Kind, Marks, Tool};
use crate::transcript::Transcript;

/// The `error_code` of each failed consultation, by its result.
#[derive(Debug, Default)]
pub struct ErrorCodes(HashMap<(FileNumber, EntryId), Arc<str>>);

impl ErrorCodes {
    pub fn of(transcript: &Transcript, file: FileNumber) -> Self {
        let mut codes = HashMap::default();

        for (number, entry) in (0..).zip(transcript.conversation.entries()) {
            if entry.kind() == Kind::Result(Tool::Advisor)
                && entry.is(Marks::FAILED)
                && let Some(code) = error_code(transcript, entry)
            {
                codes.insert((file, EntryId(number)), code);
            }
        }
        Self(codes)
    }

    pub fn append(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn get(&self, file: FileNumber, result: EntryId) -> Option<&Arc<str>> {
        self.0.get(&(file, result))
    }
}

fn error_code(transcript: &Transcript, result: &Entry) -> Option<Arc<str>> {
    let block = result.json(&transcript.store).ok()?;
    let content = json::field(&block, "content")?;
    json::text_field(content, "error_code").map(Arc::from)
}
