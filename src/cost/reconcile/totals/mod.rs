//! Which postings each running total covers, and which earlier total it carries on.

mod logs;
mod streams;

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::remainder::{self, ByModel};
use super::{Addition, Adjustments};
use crate::catalog::Catalog;
use crate::cost::books::Kept;
use crate::cost::claim::Slot;
use crate::cost::evidence::FiledTotal;
use crate::cost::posting::Settlement;
use crate::cost::{Books, Certainty, FileNumber, Posting, PostingKind, Remainder, UnreadReason};
use crate::model::{Digest, RunningTotal, TotalScope};
use crate::timestamp::Timestamp;

/// Books what each running total holds beyond the postings that it covers.
pub fn book_remainders(books: &Books<impl Kept>, catalog: &Catalog, adjustments: &mut Adjustments) {
    if books.evidence.totals.is_empty() {
        return;
    }

    let families = families(&books.evidence.totals);
    let mut reconciler = Reconciler {
        books,
        catalog,
        by_session: postings_by_session(books, adjustments),
        covered: vec![None; adjustments.slot_count(books) as usize],
        logged_sessions: HashMap::default(),
        adjustments,
    };

    // A log's totals come first: they know their times, and cover all that a stream's do.
    for family in families
        .iter()
        .filter(|family| is_from_a_log(&family[0].total))
    {
        reconciler.settle_log_totals(family);
    }
    for family in families
        .iter()
        .filter(|family| !is_from_a_log(&family[0].total))
    {
        reconciler.settle_stream_totals(family);
    }
}

fn is_from_a_log(total: &RunningTotal) -> bool {
    matches!(total.scope, TotalScope::Session { .. })
}

/// What the totals have in common that may carry each other on.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Family {
    /// A session with its resumes and forks.
    StartedAt(Timestamp),
    LogSession(u64),
    StreamSession(u64),
    LoneFile(FileNumber),
}

/// Each family's totals in the order of their files and lines. None is empty.
fn families(totals: &[FiledTotal]) -> Vec<Vec<&FiledTotal>> {
    let mut families = BTreeMap::<Family, Vec<&FiledTotal>>::new();

    for filed in totals {
        let family = match (&filed.total.scope, filed.total.session) {
            (
                TotalScope::Session {
                    started: Some(started),
                },
                _,
            ) => Family::StartedAt(*started),
            (TotalScope::Session { started: None }, Some(Digest(id))) => Family::LogSession(id),
            (_, Some(Digest(id))) => Family::StreamSession(id),
            (_, None) => Family::LoneFile(filed.file),
        };
        families.entry(family).or_default().push(filed);
    }

    let mut families: Vec<_> = families.into_values().collect();
    for family in &mut families {
        family.sort_by_key(|filed| filed.file);
    }
    families
}

/// A dated posting of a session.
#[derive(Clone, Copy)]
struct Dated {
    at: Timestamp,
    slot: Slot,
}

/// Oldest first, for the sessions that have a total.
fn postings_by_session(
    books: &Books<impl Kept>,
    adjustments: &Adjustments,
) -> HashMap<Digest, Vec<Dated>> {
    let sessions = books
        .evidence
        .totals
        .iter()
        .filter_map(|filed| filed.total.session);
    let mut by_session: HashMap<_, _> = sessions.map(|session| (session, Vec::new())).collect();

    for slot in 0..adjustments.slot_count(books) {
        if let Some(posting) = adjustments.posting(books, slot)
            && let Some(at) = posting.at
            && let Some(session) = posting.owner().session
            && let Some(postings) = by_session.get_mut(&session)
        {
            postings.push(Dated { at, slot });
        }
    }

    for postings in by_session.values_mut() {
        postings.sort_by_key(|posting| posting.at);
    }
    by_session
}

/// The times between which a total covers its session's postings, both included.
#[derive(Clone, Copy)]
struct Window {
    from: Option<Timestamp>,
    until: Option<Timestamp>,
}

struct Reconciler<'a, P> {
    books: &'a Books<P>,
    catalog: &'a Catalog,
    adjustments: &'a mut Adjustments,
    by_session: HashMap<Digest, Vec<Dated>>,
    /// For each slot, the kind of total that has covered it.
    covered: Vec<Option<Remainder>>,
    /// The windows of each session that its log's totals cover.
    logged_sessions: HashMap<Digest, Vec<Window>>,
}

impl<P: Kept> Reconciler<'_, P> {
    /// The postings of a total's own file, and of its session within the window, that no total has yet.
    fn cover(&mut self, filed: &FiledTotal, window: Window, by: Remainder) -> Vec<Slot> {
        let mut slots = Vec::new();

        for &slot in &filed.slots {
            let original = self.books.original_of(slot);
            let at = self
                .books
                .unadjusted(original)
                .and_then(|posting| posting.at);
            // A log may go back further than the total that it keeps.
            let predates_total =
                is_from_a_log(&filed.total) && at.is_some() && at < filed.total.from;
            if !predates_total {
                slots.push(original);
            }
        }

        if let Some(dated) = filed
            .total
            .session
            .and_then(|session| self.by_session.get(&session))
        {
            let first = dated.partition_point(|posting| Some(posting.at) < window.from);
            let inside = dated[first..]
                .iter()
                .take_while(|posting| window.until.is_none_or(|until| posting.at <= until));
            slots.extend(inside.map(|posting| posting.slot));
        }

        slots.retain(|&slot| {
            let coverer = &mut self.covered[slot as usize];
            let is_new = coverer.is_none();
            coverer.get_or_insert(by);
            is_new
        });
        slots
    }

    fn set_against(
        &self,
        increment: &ByModel,
        slots: &[Slot],
        deficit: &ByModel,
    ) -> remainder::Reconciliation {
        let covered = slots
            .iter()
            .filter_map(|&slot| self.adjustments.posting(self.books, slot));
        remainder::beyond(self.catalog, increment, covered, deficit)
    }

    /// What these postings lacked is now in a remainder.
    fn settle(&mut self, slots: &[Slot], settlement: Settlement) {
        for &slot in slots {
            let Some(posting) = self.adjustments.posting(self.books, slot) else {
                continue;
            };

            if matches!(posting.kind, PostingKind::Unread(_)) {
                self.adjustments.repeats.insert(slot);
            } else if posting.may_lack_advisor_usage() {
                self.adjustments.settlements.insert(slot, settlement);
            } else if posting.certainty != Certainty::Exact {
                self.adjustments.settlements.insert(slot, Settlement::Whole);
            }
        }
    }

    fn book(
        &mut self,
        filed: &FiledTotal,
        kind: Remainder,
        mut postings: Vec<Posting>,
        certainty: Certainty,
    ) {
        let total = &filed.total;
        for posting in &mut postings {
            posting.kind = PostingKind::Remainder(kind);
        }
        if certainty != Certainty::Exact {
            let reason = "its running total carries on one whose log is missing";
            postings.push(Posting::unread(
                filed.file,
                total.line,
                UnreadReason::Other(reason.into()),
            ));
        }

        // A log's total spans many turns, and a stream's is of the one that it ends.
        let turn = (kind == Remainder::StreamResult).then_some(total.turn);
        for posting in postings {
            let posting = Posting {
                file: filed.file,
                line: total.line,
                at: total.at,
                ..posting
            };
            self.adjustments.additions.push(Addition { posting, turn });
        }
    }
}
