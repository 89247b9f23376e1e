//! Two accounts of one log: before and after it grew, or was rewritten.

use foldhash::{HashMap, HashSet};

use super::Account;
use crate::cost::claim::Claim;
use crate::cost::evidence::{Evidence, FiledTotal};
use crate::cost::{Certainty, Posting, PostingKind};
use crate::model::{Digest, Seam};

/// How much is known of a response. The greater is the one to keep.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Fullness {
    is_exact: bool,
    tokens: u64,
}

impl Fullness {
    fn of(posting: &Posting) -> Self {
        Self {
            is_exact: posting.certainty == Certainty::Exact,
            tokens: posting.tokens().total(),
        }
    }
}

/// The ways to recognise a response in another version of its log.
struct Identities {
    /// For a response with an id that no other has.
    by_id: Option<Digest>,
    by_id_and_time: Option<Digest>,
    by_time: Digest,
}

impl Identities {
    fn of(claim: Option<Claim>, posting: &Posting) -> Self {
        // With no time, only its counts tell a response from the next.
        let by_time = match posting.at {
            Some(at) => Digest::of(at),
            None => Digest::of(posting.tokens()),
        };
        let unique = claim.filter(|claim| claim.id_is_unique);

        Self {
            by_id: unique.map(|claim| claim.id),
            by_id_and_time: claim.map(|claim| Digest::of((claim.id, by_time))),
            by_time,
        }
    }

    fn all(&self) -> impl Iterator<Item = Digest> + use<> {
        let with_id = self.by_id.into_iter().chain(self.by_id_and_time);
        with_id.chain([self.by_time])
    }

    fn find(&self, responses: &HashMap<Digest, Fullness>) -> Option<Fullness> {
        let by_id = self.by_id.and_then(|id| responses.get(&id));
        let found = by_id.or_else(|| responses.get(&self.by_id_and_time.unwrap_or(self.by_time)));
        found.copied()
    }
}

impl Account {
    /// The same for every version and copy of a log, wherever it lies. `None` with no response.
    pub fn lineage(&self) -> Option<Digest> {
        let (claim, first) = self.postings.first()?;
        let (_, last) = self.postings.last()?;

        // A fork begins as its parent does, and ends in a session of its own.
        let identities = Identities::of(*claim, first);
        Some(Digest::of((identities.all().next(), last.owner())))
    }

    /// What this earlier version holds that `current` has lost. That money was spent all the same.
    pub fn beyond(mut self, current: &Self) -> Option<Self> {
        let mut responses = HashMap::<Digest, Fullness>::default();
        for (claim, posting) in &current.postings {
            for identity in Identities::of(*claim, posting).all() {
                let fullness = responses.entry(identity).or_default();
                *fullness = Fullness::of(posting).max(*fullness);
            }
        }

        let mut is_the_same_log = false;
        let mut has_lost_responses = false;
        for (claim, posting) in &mut self.postings {
            let fullness = Fullness::of(posting);
            let found = Identities::of(*claim, posting).find(&responses);
            is_the_same_log |= found.is_some();

            // An edit of final counts stands, whether it raises or lowers them.
            let is_kept = found.is_some_and(|found| found.is_exact || found >= fullness);
            if fullness.tokens > 0 && !is_kept {
                has_lost_responses = true;
                continue;
            }

            // A running total is set against the responses before it, which copies still lead to.
            if found == Some(fullness)
                && let Some(claim) = claim
            {
                claim.is_own = false;
                continue;
            }

            // It names them by their slots, so even one that has changed keeps its place.
            *claim = None;
            *posting = Posting {
                kind: PostingKind::Free,
                ..Posting::default()
            };
        }

        let has_lost_reports = self.evidence.keep_beyond(current);
        // The damage has been repaired, or the current version has it too.
        if is_the_same_log || !has_lost_responses {
            self.evidence.unread.clear();
        }

        (has_lost_responses || has_lost_reports).then_some(self)
    }

    /// This account up to the seam, followed by that of a reading which began there.
    ///
    /// `None` if either lacks the response at the seam.
    pub fn continued(mut self, seam: &Seam, mut rest: Self) -> Option<Self> {
        let (_, at_seam) = self.postings.get(seam.requests as usize)?;
        rest.join_turn(at_seam, seam)?;

        self.postings.truncate(seam.requests as usize);
        self.postings.append(&mut rest.postings);

        let totals_before = self.evidence.keep_before(seam.line);
        self.evidence.append(rest.evidence, seam.requests);
        if let Some(FiledTotal { slots, .. }) = self.evidence.totals.get_mut(totals_before) {
            let uncovered = seam.first_uncovered_request..seam.requests;
            slots.splice(..0, uncovered);
        }
        Some(self)
    }

    /// A reading that begins at a seam takes the rest of that turn for a turn of its own.
    fn join_turn(&mut self, at_seam: &Posting, seam: &Seam) -> Option<()> {
        let (_, first) = self.postings.first()?;
        let own_turn = first.turn;
        let second_line = self.postings.get(1).map_or(u32::MAX, |(_, next)| next.line);

        for (_, posting) in &mut self.postings {
            if posting.turn == own_turn {
                posting.turn = at_seam.turn;
            }
            for call in &mut posting.calls {
                if call.line < second_line {
                    call.opens_turn = seam.opens_turn;
                }
            }
        }
        Some(())
    }
}

impl Evidence {
    /// Returns whether anything here is not in `current`.
    fn keep_beyond(&mut self, current: &Account) -> bool {
        let theirs = &current.evidence;

        let reports: HashSet<_> = theirs
            .reports
            .iter()
            .map(|filed| filed.report.identity)
            .collect();
        self.reports
            .retain(|filed| !reports.contains(&filed.report.identity));

        let compactions = theirs.compactions.iter();
        let compactions: HashSet<_> = compactions.map(|filed| filed.compaction.identity).collect();
        self.compactions
            .retain(|filed| !compactions.contains(&filed.compaction.identity));

        let sums: HashSet<_> = theirs
            .totals
            .iter()
            .map(|filed| filed.total.sum_digest())
            .collect();
        // Those that both have stay too: they tell what the others carry on, and when they ended.
        let mut totals = self.totals.iter();
        let has_lost_totals = totals.any(|filed| !sums.contains(&filed.total.sum_digest()));

        // A total that ended the earlier version covers nothing that came after it.
        for FiledTotal { total, .. } in &mut self.totals {
            let times = current.postings.iter().map(|(_, posting)| posting.at);
            let next = times.filter(|at| *at > total.at).flatten().min();
            total.until = total.until.or(next.map(|at| at.just_before()));
        }

        has_lost_totals || !self.reports.is_empty() || !self.compactions.is_empty()
    }

    /// Drops all that comes from this line on, and returns how many totals are left.
    fn keep_before(&mut self, line: u32) -> usize {
        self.totals.retain(|filed| filed.total.line < line);
        self.reports.retain(|filed| filed.report.line < line);
        self.compactions
            .retain(|filed| filed.compaction.line < line);
        self.unread.retain(|posting| posting.line < line);
        self.agent_logs.sort_unstable();
        self.agent_logs.dedup();
        self.totals.len()
    }
}
