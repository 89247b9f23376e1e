//! Compactions that a log notes, and whose requests may be nowhere in the books.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Addition, Adjustments};
use crate::cost::books::Kept;
use crate::cost::evidence::FiledCompaction;
use crate::cost::{Books, Posting, UnreadReason};
use crate::model::Digest;

const NO_USAGE: &str = "the history was compacted, and the usage of that request is not on record";

/// Adds an unread posting for each compaction that no request of its session accounts for.
///
/// A running total that covers the posting settles it later.
pub fn note_missing_requests(books: &Books<impl Kept>, adjustments: &mut Adjustments) {
    let mut compactions: Vec<_> = books.evidence.compactions.iter().collect();
    if compactions.is_empty() {
        return;
    }
    let mut requests = requests_by_session(books, adjustments);

    // Of a record and a fork's copy of it, the original stays.
    let mut identities = HashSet::default();
    compactions.sort_by_key(|filed| (filed.compaction.is_copied, filed.file));
    compactions.retain(|filed| identities.insert(filed.compaction.identity));

    for FiledCompaction { compaction, file } in compactions {
        if let Some(unmatched @ 1..) = requests.get_mut(&compaction.owner.session) {
            *unmatched -= 1;
            continue;
        }

        let reason = UnreadReason::Other(NO_USAGE.into());
        let mut posting = Posting::unread(*file, compaction.line, reason);
        posting.at = compaction.at;
        posting.owner = Some(Arc::new(compaction.owner));
        adjustments.additions.push(Addition {
            posting,
            turn: Some(compaction.turn),
        });
    }
}

fn requests_by_session(
    books: &Books<impl Kept>,
    adjustments: &Adjustments,
) -> HashMap<Option<Digest>, u32> {
    let mut counts = HashMap::default();
    for slot in 0..books.slot_count() {
        if let Some(posting) = adjustments.posting(books, slot)
            && posting.is_compaction
        {
            *counts.entry(posting.owner().session).or_default() += 1;
        }
    }
    counts
}
