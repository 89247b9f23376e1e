//! Responses that are reported without their message id, and so are matched by their counts.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::{Addition, Adjustments};
use crate::catalog::Catalog;
use crate::cost::books::Kept;
use crate::cost::claim::Slot;
use crate::cost::evidence::FiledReport;
use crate::cost::{Books, Certainty, Posting, UnreadReason};
use crate::model::{AgentReport, Digest, Owner, Terms, Tier, Tokens, Usage};

const MISSING_LOG: &str = "a sub-agent ran, and its own log is missing or cut short";

/// A session or a sub-agent, with the prompt of one of its responses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Fingerprint {
    spender: Digest,
    input: u64,
    cache_read: u64,
    written: u64,
}

impl Fingerprint {
    fn new(spender: Digest, tokens: Tokens) -> Self {
        Self {
            spender,
            input: tokens.input,
            cache_read: tokens.cache_read,
            written: tokens.written(),
        }
    }

    fn of_posting(spender: Option<Digest>, posting: &Posting) -> Option<Self> {
        Some(Self::new(spender?, posting.spends.first()?.tokens))
    }

    fn of_usage(spender: Option<Digest>, usage: &Usage) -> Option<Self> {
        Some(Self::new(spender?, usage.iterations().first()?.tokens))
    }
}

fn responses(books: &Books<impl Kept>) -> impl Iterator<Item = (Slot, Cow<'_, Posting>)> {
    (0..books.slot_count()).filter_map(|slot| Some((slot, books.unadjusted(slot)?)))
}

/// Matches a log's compactions to the captured responses that they are copies of.
///
/// A log's record of a compaction has no message id, and the tap may have seen the same response.
pub fn match_model_calls(books: &Books<impl Kept>, adjustments: &mut Adjustments) {
    if books.evidence.agent_logs.is_empty() {
        return;
    }

    let mut unnamed: HashMap<Fingerprint, Vec<Slot>> = HashMap::default();
    for (slot, posting) in responses(books) {
        if posting.message_id.is_none()
            && posting.owner().agent.is_some()
            && let Some(fingerprint) = Fingerprint::of_posting(posting.owner().session, &posting)
        {
            unnamed.entry(fingerprint).or_default().push(slot);
        }
    }
    if unnamed.is_empty() {
        return;
    }

    for (_, posting) in
        responses(books).filter(|(_, posting)| posting.message_id.is_some() && posting.is_captured)
    {
        let fingerprint = Fingerprint::of_posting(posting.owner().session, &posting);
        let Some(slots) = fingerprint.and_then(|fingerprint| unnamed.get_mut(&fingerprint)) else {
            continue;
        };
        let repeat = slots.pop_if(|slot| {
            books
                .unadjusted(*slot)
                .is_some_and(|call| call.tokens() == posting.tokens())
        });
        adjustments.repeats.extend(repeat);
    }
}

/// What the books hold of the sub-agents that are reported on.
#[derive(Default)]
struct Known {
    by_fingerprint: HashMap<Fingerprint, Vec<Slot>>,
    /// Each sub-agent's latest response.
    latest: HashMap<Digest, Slot>,
    with_a_log: HashSet<Digest>,
    /// The sessions whose latest response came from a replay.
    replayed: HashSet<Option<Digest>>,
}

impl Known {
    fn of(books: &Books<impl Kept>, reports: &[&FiledReport]) -> Self {
        let mut known = Self::default();
        known.with_a_log.extend(&books.evidence.agent_logs);

        for FiledReport { report, .. } in reports {
            for fingerprint in fingerprints_of(report) {
                known.by_fingerprint.entry(fingerprint).or_default();
            }
        }

        for (slot, posting) in responses(books) {
            let Owner { session, agent } = posting.owner();
            if let Some(agent) = agent {
                known.latest.insert(agent, slot);
            }
            if posting.terms.is_replayed() {
                known.replayed.insert(session);
            } else {
                known.replayed.remove(&session);
            }

            let fingerprint = Fingerprint::of_posting(agent.or(session), &posting);
            if let Some(slots) = fingerprint.and_then(|key| known.by_fingerprint.get_mut(&key)) {
                slots.push(slot);
            }
        }
        known
    }

    /// The response that the report's usage is of. Each serves one report.
    fn take_last_response(&mut self, report: &AgentReport) -> Option<Slot> {
        fingerprints_of(report).find_map(|key| self.by_fingerprint.get_mut(&key)?.pop())
    }
}

/// By the sub-agent, or by the session for files that do not say which sub-agent made a request.
fn fingerprints_of(report: &AgentReport) -> impl Iterator<Item = Fingerprint> {
    let spenders = [report.owner.agent, report.owner.session].into_iter();
    spenders.filter_map(|spender| Fingerprint::of_usage(spender, report.last_usage.as_ref()?))
}

/// Books each sub-agent's last response if nothing else has it, and notes what else is missing.
pub fn match_reports(books: &Books<impl Kept>, catalog: &Catalog, adjustments: &mut Adjustments) {
    let mut reports: Vec<_> = books.evidence.reports.iter().collect();
    if reports.is_empty() {
        return;
    }

    // Of a report and a fork's copy of it, the original stays.
    let mut identities = HashSet::default();
    reports.sort_by_key(|filed| (filed.report.is_copied, filed.file));
    reports.retain(|filed| identities.insert(filed.report.identity));

    let mut known = Known::of(books, &reports);
    for filed in reports {
        match known.take_last_response(&filed.report) {
            Some(slot) => complete_response(books, catalog, &filed.report, slot, adjustments),
            None => add_what_is_missing(books, catalog, filed, &known, adjustments),
        }
    }
}

/// Fills in the usage of a sub-agent's last response from its report.
///
/// A sub-agent's own log often has only the opening usage of its last response.
fn complete_response(
    books: &Books<impl Kept>,
    catalog: &Catalog,
    report: &AgentReport,
    slot: Slot,
    adjustments: &mut Adjustments,
) {
    let (Some(posting), Some(usage)) = (books.unadjusted(slot), &report.last_usage) else {
        return;
    };

    let mut fuller = Posting::clone(&posting).with_usage(catalog, usage);
    if fuller.tokens().total() > posting.tokens().total() {
        if report.usage_is_final {
            fuller.certainty = Certainty::Exact;
        }
        adjustments.fuller.insert(slot, fuller);
    }
}

fn add_what_is_missing(
    books: &Books<impl Kept>,
    catalog: &Catalog,
    filed: &FiledReport,
    known: &Known,
    adjustments: &mut Adjustments,
) {
    let report = &filed.report;
    let agent = report.owner.agent;
    let latest = agent.and_then(|agent| books.unadjusted(*known.latest.get(&agent)?));
    let latest = latest.as_deref();

    let mut usual_terms = Terms::default();
    if known.replayed.contains(&report.owner.session) {
        usual_terms.tier = Tier::Replay;
    }
    let template = Posting {
        file: filed.file,
        line: report.line,
        at: report.at,
        owner: Some(Arc::new(report.owner)),
        model: latest
            .and_then(|latest| latest.model.clone())
            .or(report.model.clone()),
        terms: latest.map_or(usual_terms, |latest| latest.terms),
        ..Posting::default()
    };

    let is_whole = match &report.last_usage {
        // It ran in the background, and its own log is all there is to know.
        None => latest.is_some() || agent.is_some_and(|agent| known.with_a_log.contains(&agent)),
        Some(_) if template.model.is_none() => false,
        Some(usage) => {
            let mut posting = template.clone().with_usage(catalog, usage);
            if !report.usage_is_final {
                posting.certainty = Certainty::AtLeast;
            }
            adjustments.additions.push(Addition {
                posting,
                turn: Some(report.turn),
            });

            // Every response before the last one made a tool call.
            let quoted_calls = agent.and_then(|agent| books.evidence.quoted_calls.get(&agent));
            quoted_calls.copied().unwrap_or(0) >= report.tool_calls
        }
    };

    if !is_whole {
        let Posting {
            kind, certainty, ..
        } = Posting::unread(
            filed.file,
            report.line,
            UnreadReason::Other(MISSING_LOG.into()),
        );
        let posting = Posting {
            kind,
            certainty,
            ..template
        };
        adjustments.additions.push(Addition {
            posting,
            turn: Some(report.turn),
        });
    }
}
