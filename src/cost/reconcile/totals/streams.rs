//! The `result` lines of one session's streams.

use foldhash::HashMap;

use super::{Reconciler, Window};
use crate::cost::books::Kept;
use crate::cost::evidence::FiledTotal;
use crate::cost::reconcile::remainder::ByModel;
use crate::cost::{Certainty, Remainder};
use crate::model::TotalScope;
use crate::timestamp::Timestamp;

impl<P: Kept> Reconciler<'_, P> {
    /// Books what each of a stream's running totals adds beyond the responses that it covers.
    pub(super) fn settle_stream_totals(&mut self, family: &[&FiledTotal]) {
        let mut previous: Option<&FiledTotal> = None;
        // A background sub-agent's response may be printed one result before it is counted.
        let mut deficit = ByModel::default();
        let mut unsettled = Vec::new();

        for filed in in_running_order(family) {
            let earlier = previous.replace(filed);
            if earlier.is_none_or(|earlier| earlier.file != filed.file) {
                deficit = ByModel::default();
                unsettled.clear();
            }
            if self.is_covered_by_a_log(filed) {
                continue;
            }

            let window = self.window_of_stream_total(filed, earlier);
            let slots = self.cover(filed, window, Remainder::StreamResult);
            let outcome = self.set_against(&stream_increment(filed, earlier), &slots, &deficit);

            unsettled.extend(slots);
            if outcome.deficit.is_empty() {
                self.settle(&std::mem::take(&mut unsettled), outcome.settlement);
            }
            deficit = outcome.deficit;
            self.book(
                filed,
                Remainder::StreamResult,
                outcome.postings,
                Certainty::Exact,
            );
        }
    }

    fn is_covered_by_a_log(&self, filed: &FiledTotal) -> bool {
        let mut originals = filed.slots.iter().map(|&slot| self.books.original_of(slot));
        if !filed.slots.is_empty() {
            return originals
                .any(|slot| self.covered[slot as usize] == Some(Remainder::SideRequests));
        }

        let Some(windows) = filed
            .total
            .session
            .and_then(|session| self.logged_sessions.get(&session))
        else {
            return false;
        };
        let Some(at) = filed.total.at else {
            return true;
        };
        windows
            .iter()
            .any(|window| window.from <= Some(at) && window.until.is_none_or(|until| at <= until))
    }

    /// Older streams have no times, but another account of their responses may.
    fn window_of_stream_total(&self, filed: &FiledTotal, earlier: Option<&FiledTotal>) -> Window {
        let total = &filed.total;
        if filed.slots.is_empty() {
            let from = total.from.or(earlier.and_then(|earlier| earlier.total.at));
            return Window {
                from,
                until: total.until,
            };
        }

        let originals = filed
            .slots
            .iter()
            .filter_map(|&slot| self.books.unadjusted(self.books.original_of(slot)));
        let times: Vec<_> = originals
            .filter_map(|posting| posting.at)
            .chain(total.from)
            .chain(total.until)
            .collect();

        // With no time at all, the window is empty.
        Window {
            from: times.iter().copied().min().or(Some(Timestamp(i64::MAX))),
            until: times.iter().copied().max(),
        }
    }
}

/// One session's stream totals as they were written, without the copies that other files hold.
fn in_running_order<'a>(family: &[&'a FiledTotal]) -> Vec<&'a FiledTotal> {
    let mut files: Vec<_> = family.chunk_by(|one, next| one.file == next.file).collect();
    files.sort_by_cached_key(|totals| ByModel::of(&totals[0].total.models).size());

    let mut first_holders = HashMap::default();
    let mut totals: Vec<_> = files.concat();
    totals.retain(|filed| {
        *first_holders
            .entry(filed.total.identity)
            .or_insert(filed.file)
            == filed.file
    });
    totals
}

/// What a stream's total adds to the one before it.
fn stream_increment(filed: &FiledTotal, earlier: Option<&FiledTotal>) -> ByModel {
    let whole = ByModel::of(&filed.total.models);

    match (&filed.total.scope, earlier) {
        (TotalScope::Increment(models), _) => ByModel::of(models),
        (
            TotalScope::Process {
                own_turn,
                follows_another,
            },
            Some(earlier),
        ) => {
            let before = ByModel::of(&earlier.total.models);
            let increment = whole.beyond(&before);

            // Older clients start from nothing in each process. Such a total is too small to
            // hold both the one before and its own turn.
            let has_room = *follows_another || increment.tokens().includes(*own_turn);
            if whole.includes(&before) && has_room {
                increment
            } else {
                whole
            }
        }
        _ => whole,
    }
}
