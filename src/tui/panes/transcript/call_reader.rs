//! Reads what some calls are about: a few at once, and many in a job.

use super::render_context::RenderContext;
use crate::model::{Entry, EntryId};
use crate::present::calls::{Call, CallGroups, is_call};
use crate::tui::jobs::{JobHandle, Lane, take_result};

/// Up to this much is read between two frames, for each of a screenful of runs.
const FEW_CALLS: usize = 32;
const FEW_BYTES: usize = 32 << 10;
/// Collecting more for one job would hold up a frame.
const ENTRIES_PER_JOB: usize = 20_000;

/// The groups of the calls in a list of entries, which may grow.
#[derive(Default)]
pub struct CallReader {
    /// Empty while a job has them.
    groups: CallGroups,
    /// How many entries of the list have been looked at.
    seen: usize,
    reading: Option<JobHandle<CallGroups>>,
}

impl CallReader {
    pub fn groups(&self) -> &CallGroups {
        &self.groups
    }

    pub fn catch_up(&mut self, entries: &[EntryId], context: RenderContext) {
        if let Some(groups) = take_result(&mut self.reading) {
            self.groups = groups;
        }
        if self.reading.is_some() || self.seen >= entries.len() {
            return;
        }

        let conversation = context.conversation();
        let mut calls: Vec<(EntryId, Entry)> = Vec::new();
        let mut seen = self.seen;
        for &id in entries[self.seen..].iter().take(ENTRIES_PER_JOB) {
            let entry = &conversation[id];
            if is_call(entry) {
                if entry.partial().is_some() && Some(&id) == entries.last() {
                    break;
                }
                calls.push((id, entry.clone()));
            }
            seen += 1;
        }

        let bytes: usize = calls.iter().map(|(_, entry)| entry.size()).sum();
        let is_quick = calls.len() <= FEW_CALLS && bytes <= FEW_BYTES;
        if !is_quick && context.is_loading {
            return;
        }
        self.seen = seen;
        if calls.is_empty() {
            return;
        }

        let mut groups = std::mem::take(&mut self.groups);
        let store = context.session.transcript.store.clone();
        let project = conversation.facts.project.clone();
        let read = move || {
            let calls = calls.iter();
            groups.extend(
                calls.map(|(id, entry)| Call::read(*id, entry, &store, project.as_deref())),
            );
            groups
        };

        if is_quick {
            self.groups = read();
        } else {
            self.reading = Some(context.jobs.start_in(Lane::Calls, read));
        }
    }
}
