//! The `cost-state` records of a session, its resumes and its forks.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Reconciler, Window};
use crate::cost::books::Kept;
use crate::cost::claim::Slot;
use crate::cost::evidence::FiledTotal;
use crate::cost::reconcile::remainder::ByModel;
use crate::cost::{Certainty, FileNumber, Remainder};
use crate::model::Digest;
use crate::timestamp::Timestamp;

/// A log's total, with what tells which other total it carries on.
struct LogTotal<'a> {
    filed: &'a FiledTotal,
    by_model: ByModel,
    /// The last response before it in its log, which a fork of it holds too.
    tip: Option<Slot>,
}

/// Whose totals are judged together. The copies of a session's log may each hold some of them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spender {
    Session(Digest),
    File(FileNumber),
}

/// What a log's total adds to the one that it carries on, and the postings in between.
struct Segment<'a> {
    filed: &'a FiledTotal,
    increment: ByModel,
    slots: Vec<Slot>,
    certainty: Certainty,
}

impl Segment<'_> {
    fn joined(segments: &[Self]) -> Option<Self> {
        let mut whole = Self {
            filed: segments.last()?.filed,
            increment: ByModel::default(),
            slots: Vec::new(),
            certainty: Certainty::Exact,
        };
        for segment in segments {
            whole.increment.add_all(&segment.increment);
            whole.slots.extend(&segment.slots);
            whole.certainty = whole.certainty.max(segment.certainty);
        }
        Some(whole)
    }
}

impl<P: Kept> Reconciler<'_, P> {
    /// Books what each of a family of logs' running totals adds beyond the responses that it covers.
    pub(super) fn settle_log_totals(&mut self, family: &[&FiledTotal]) {
        let mut pending = self.with_tips(family);
        // A total is never smaller than one that it carries on.
        pending.sort_by_key(|total| total.by_model.size());
        let held = self.responses_by_file(family);
        let ends = window_ends(family);
        let mut window_starts = HashMap::default();
        let mut segments: BTreeMap<Spender, Vec<Segment>> = BTreeMap::new();

        for (position, current) in pending.iter().enumerate() {
            let FiledTotal { total, file, .. } = current.filed;
            let earlier = &pending[..position];
            let carried_on = earlier.iter().rfind(|other| {
                let shares_history = other.filed.file == *file
                    || other.tip.is_none_or(|tip| held.contains(&(*file, tip)));
                shares_history && current.by_model.includes(&other.by_model)
            });

            // Two forks of a log that is gone both carry its total, and nothing says how large
            // that was. Taking off all of the other fork's can only leave too little.
            let base = carried_on.or(earlier.last());
            let certainty = if carried_on.is_none() && base.is_some() {
                Certainty::AtLeast
            } else {
                Certainty::Exact
            };
            let increment = match base {
                Some(base) => current.by_model.beyond(&base.by_model),
                None => current.by_model.clone(),
            };

            let until = ends.get(&total.sum_digest()).copied();
            let from = window_starts.insert(*file, until).flatten().or(total.from);
            let window = Window { from, until };
            if let Some(session) = total.session {
                self.logged_sessions
                    .entry(session)
                    .or_default()
                    .push(window);
            }

            let slots = self.cover(current.filed, window, Remainder::SideRequests);
            let segment = Segment {
                filed: current.filed,
                increment,
                slots,
                certainty,
            };
            let spender = total.session.map_or(Spender::File(*file), Spender::Session);
            segments.entry(spender).or_default().push(segment);
        }

        for segments in segments.into_values() {
            self.settle_segments(segments);
        }
    }

    /// Times put a response with the wrong total if clocks were off. That shows as a deficit in one
    /// segment which the log as a whole does not have, and the whole is then what counts.
    fn settle_segments(&mut self, mut segments: Vec<Segment>) {
        if segments.len() > 1
            && segments.iter().any(|segment| self.has_deficit(segment))
            && let Some(whole) = Segment::joined(&segments)
            && !self.has_deficit(&whole)
        {
            segments = vec![whole];
        }

        for Segment {
            filed,
            increment,
            slots,
            certainty,
        } in segments
        {
            let outcome = self.set_against(&increment, &slots, &ByModel::default());
            if outcome.deficit.is_empty() && certainty == Certainty::Exact {
                self.settle(&slots, outcome.settlement);
            }
            self.book(filed, Remainder::SideRequests, outcome.postings, certainty);
        }
    }

    fn has_deficit(&self, segment: &Segment) -> bool {
        let outcome = self.set_against(&segment.increment, &segment.slots, &ByModel::default());
        !outcome.deficit.is_empty()
    }

    fn with_tips<'t>(&self, family: &[&'t FiledTotal]) -> Vec<LogTotal<'t>> {
        let mut tips = HashMap::default();
        let mut totals = Vec::new();

        for filed in family {
            let originals = filed.slots.iter().map(|&slot| self.books.original_of(slot));
            let mut main_responses = originals.filter(|&slot| {
                let posting = self.books.unadjusted(slot);
                posting.is_some_and(|posting| posting.owner().agent.is_none())
            });
            if let Some(tip) = main_responses.next_back() {
                tips.insert(filed.file, tip);
            }

            let by_model = ByModel::of(&filed.total.models);
            totals.push(LogTotal {
                filed,
                by_model,
                tip: tips.get(&filed.file).copied(),
            });
        }
        totals
    }

    /// Which responses each file holds. A family within one file has no need to know.
    fn responses_by_file(&self, family: &[&FiledTotal]) -> HashSet<(FileNumber, Slot)> {
        let mut held = HashSet::default();
        if family.iter().all(|filed| filed.file == family[0].file) {
            return held;
        }

        for filed in family {
            for &slot in &filed.slots {
                held.insert((filed.file, self.books.original_of(slot)));
            }
        }
        held
    }
}

/// When the session went on after each total. An older copy of its log does not know, and a fork
/// knows only when it went on itself.
fn window_ends(family: &[&FiledTotal]) -> HashMap<Digest, Timestamp> {
    let mut ends = HashMap::default();
    for FiledTotal { total, .. } in family {
        if let Some(until) = total.until {
            let earliest = ends.entry(total.sum_digest()).or_insert(until);
            *earliest = until.min(*earliest);
        }
    }
    ends
}
