//! What single blocks cost, from when they were written until they left the context.

use super::parts::Parts;
use super::{Part, Source, walk};
use crate::catalog::Catalog;
use crate::cost::{Books, Certainty};
use crate::model::{EntryId, ThreadId};
use crate::transcript::Transcript;

/// The parts of one thread that cost anything.
pub struct Lifetimes {
    /// That of the conversation's total.
    pub certainty: Certainty,
    parts: Vec<Part>,
}

impl Lifetimes {
    pub fn of(catalog: &Catalog, transcript: &Transcript, thread: ThreadId) -> Self {
        let books = Books::of(catalog, &transcript.conversation);
        let mut parts = Parts::default();
        walk::thread(Source::of(catalog, transcript, &books), thread, &mut parts);

        let mut parts = parts.into_vec();
        parts.retain(|part| !part.costs.total().is_zero());
        Self {
            certainty: books.total().total().certainty,
            parts,
        }
    }

    pub fn of_blocks(&self, blocks: &[EntryId]) -> Vec<&Part> {
        let is_wanted = |part: &&Part| part.entry.is_some_and(|entry| blocks.contains(&entry));
        self.parts.iter().filter(is_wanted).collect()
    }
}
