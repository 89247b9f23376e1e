//! The parts of many conversations, merged by tool and file so that memory does not grow with them.

use std::sync::Arc;

use foldhash::HashMap;

use super::parts::Parts;
use super::{ContextReport, Part, PartKind, PartSubject, Source, elsewhere, subject};
use crate::catalog::Catalog;
use crate::cost::{Books, FileNumber};
use crate::transcript::Transcript;

/// Cost per tool and file, summed over conversations.
///
/// Each thread can keep one, since two can be merged.
#[derive(Default)]
pub struct PartTotals {
    parts: HashMap<Key, Part>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    kind: PartKind,
    tool: Option<String>,
    file: Option<String>,
    /// The part's label. `None` for blocks, which merge by tool and file.
    name: Option<String>,
}

impl PartTotals {
    /// The parts of one of the files that `books` were drawn up from.
    pub fn of_file(
        catalog: &Catalog,
        transcript: &Transcript,
        books: &Books,
        file: FileNumber,
    ) -> Self {
        let source = Source {
            catalog,
            transcript,
            books,
            file,
        };
        let mut parts = Parts::default();
        source.attribute(&mut parts);
        let mut parts = parts.into_vec();
        subject::describe_all(&mut parts, transcript);

        let exchanges = transcript.conversation.exchanges();
        let has_no_usage = exchanges
            .iter()
            .all(|exchange| exchange.iterations().is_empty());

        let mut totals = Self::default();
        for part in parts {
            // Skip the parts that cost nothing here: they are copies, and count in the original file.
            if !part.costs.total().is_zero() || part.requests > 0 || has_no_usage {
                totals.add(part);
            }
        }
        totals
    }

    pub fn merged(mut self, other: Self) -> Self {
        for part in other.parts.into_values() {
            self.add(part);
        }
        self
    }

    pub fn into_report(mut self, books: &Books) -> ContextReport {
        let mut unlisted = Parts::default();
        elsewhere::add_unlisted(books, None, &mut unlisted);
        for part in unlisted.into_vec() {
            self.add(part);
        }

        // Sorted by name first, so that equal costs come in the same order on every run.
        let mut parts: Vec<_> = self.parts.into_values().collect();
        parts.sort_by_cached_key(|part| {
            let PartSubject {
                tool, file, text, ..
            } = &*part.subject;
            (tool.clone(), file.clone(), text.clone(), part.kind as u8)
        });
        ContextReport::of_parts(parts, books)
    }

    fn add(&mut self, part: Part) {
        let subject = &part.subject;
        let has_own_name = part.entry.is_none() && !subject.text.is_empty();
        let key = Key {
            kind: part.kind,
            tool: subject.tool.clone(),
            file: subject.file.clone(),
            name: has_own_name.then(|| subject.text.clone()),
        };

        let sum = self.parts.entry(key).or_insert_with_key(Key::empty_part);
        sum.blocks += part.blocks;
        sum.tokens += part.tokens;
        sum.requests += part.requests;
        sum.is_estimate |= part.is_estimate;
        sum.costs += part.costs;
    }
}

impl Key {
    fn empty_part(&self) -> Part {
        let subject = PartSubject {
            call_id: None,
            tool: self.tool.clone(),
            file: self.file.clone(),
            text: self.name.clone().unwrap_or_default(),
        };
        let mut part = Part::new(self.kind, Arc::new(subject));
        part.blocks = 0;
        part
    }
}
