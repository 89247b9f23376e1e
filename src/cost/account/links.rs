//! Which accounts can change each other's totals.

use foldhash::HashSet;

use super::Account;
use crate::model::{Digest, Owner, TotalScope};

/// Compactions that name no session are set against any request that names none.
const NO_SESSION: Digest = Digest(0);

impl Account {
    /// Everything by which the books match this account's postings with another's.
    ///
    /// Accounts that have none of these in common come to the same totals apart as together.
    pub fn links(&self) -> Vec<Digest> {
        let mut links = Vec::with_capacity(self.postings.len());
        let mut owners = HashSet::default();

        for (claim, posting) in &self.postings {
            links.extend(claim.map(|claim| claim.id));
            owners.insert(posting.owner());
            if posting.is_compaction {
                links.push(posting.owner().session.unwrap_or(NO_SESSION));
            }
        }

        let evidence = &self.evidence;
        for filed in &evidence.totals {
            links.extend(filed.total.session);
            if let TotalScope::Session { started: Some(at) } = filed.total.scope {
                links.push(Digest::of(at));
            }
        }
        for filed in &evidence.reports {
            links.push(filed.report.identity);
            owners.insert(filed.report.owner);
        }
        for filed in &evidence.compactions {
            links.push(filed.compaction.identity);
            links.push(filed.compaction.owner.session.unwrap_or(NO_SESSION));
        }
        links.extend(&evidence.agent_logs);
        links.extend(evidence.quoted_calls.keys());

        for owner in owners {
            links.extend(owner.session);
            links.extend(owner.agent);
        }

        // Every session has an agent of this name, and no report is about it.
        let model_calls = Digest::of(Owner::MODEL_CALLS);
        links.retain(|link| *link != model_calls);
        links
    }
}
