//! The misses of many responses, each response once, ranked by what was lost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::lifetimes::{self, Comparison};
use super::{Cause, Miss, OtherLifetime, misses};
use crate::analysis::period::Period;
use crate::catalog::{Caching, Catalog};
use crate::cost::{Amount, Books, Certainty, FileNumber};
use crate::model::ExchangeId;
use crate::timestamp::Timestamp;
use crate::transcript::Transcript;

/// What one file's responses show, before it is known which of them are copies of another file's.
#[derive(Clone, Default)]
pub struct CacheFindings {
    responses: Vec<Finding>,
}

#[derive(Clone)]
struct Finding {
    exchange: ExchangeId,
    misses: Vec<Miss>,
    comparison: Option<(Caching, Comparison)>,
}

/// Where the cache lost money.
#[derive(Debug, Default)]
pub struct CacheReport {
    pub lost: Amount,
    /// Every response was read and priced, so no miss can be lacking from `lost`.
    pub is_complete: bool,
    /// What all the responses cost.
    pub spent: Amount,
    /// Costliest first. `unknown` is always among them.
    pub causes: Vec<CauseTotal>,
    /// Costliest first.
    pub misses: Vec<ListedMiss>,
    pub other_lifetime: OtherLifetime,
}

/// The misses of one cause.
#[derive(Debug)]
pub struct CauseTotal {
    pub cause: Cause,
    pub misses: usize,
    pub tokens: u64,
    pub lost: Amount,
}

/// A miss, and where to find it.
#[derive(Debug)]
pub struct ListedMiss {
    pub miss: Miss,
    pub file: FileNumber,
    pub line: u32,
    pub at: Option<Timestamp>,
}

impl CacheFindings {
    pub fn of(catalog: &Catalog, transcript: &Transcript) -> Self {
        let conversation = &transcript.conversation;
        let mut responses = Vec::new();

        for exchange in conversation.exchange_ids() {
            let misses = misses(catalog, transcript, exchange);
            let comparison = lifetimes::compare(catalog, conversation, exchange, &misses);
            if !misses.is_empty() || comparison.is_some() {
                responses.push(Finding {
                    exchange,
                    misses,
                    comparison,
                });
            }
        }
        Self { responses }
    }
}

impl CacheReport {
    /// The report on one transcript, whose books these are.
    pub fn of_transcript(catalog: &Catalog, transcript: &Transcript, books: &Books) -> Self {
        let findings = CacheFindings::of(catalog, transcript);
        Self::of(
            [(FileNumber::default(), findings)],
            books,
            &Period::all_time(),
        )
    }

    /// The report on a period, in which a response that several files hold counts once.
    pub fn of(
        files: impl IntoIterator<Item = (FileNumber, CacheFindings)>,
        books: &Books,
        period: &Period,
    ) -> Self {
        let mut report = Self::default();
        for (file, findings) in files {
            for finding in findings.responses {
                report.add(file, finding, books, period);
            }
        }

        let mut leaves_out_undated = false;
        for booked in books.postings() {
            leaves_out_undated |= period.is_bounded() && booked.posting.at.is_none();
            if period.holds(booked.posting.at) {
                report.spent += booked.total();
            }
        }

        report
            .misses
            .sort_by_key(|listed| Reverse(listed.miss.lost.usd));
        report.causes = by_cause(&report.misses);
        report.lost = report.causes.iter().map(|total| total.lost).sum();

        // What was not read may have missed too.
        if books.unread().next().is_some() {
            report.lost = report.lost.no_surer_than(Certainty::AtLeast);
        }
        report.is_complete =
            report.lost.is_complete() && report.spent.is_complete() && !leaves_out_undated;
        report
    }

    fn add(&mut self, file: FileNumber, finding: Finding, books: &Books, period: &Period) {
        let Some(booked) = books.of_exchange(file, finding.exchange) else {
            return;
        };
        if !period.holds(booked.posting.at) {
            return;
        }

        if let Some((lifetime, comparison)) = finding.comparison {
            self.other_lifetime.add(lifetime, comparison);
        }
        for miss in finding.misses {
            self.misses.push(ListedMiss {
                miss,
                file,
                line: booked.posting.line,
                at: booked.posting.at,
            });
        }
    }
}

fn by_cause(misses: &[ListedMiss]) -> Vec<CauseTotal> {
    let mut totals = BTreeMap::from([(Cause::Unknown, CauseTotal::empty(Cause::Unknown))]);

    for ListedMiss { miss, .. } in misses {
        let cause = miss.cause();
        let total = totals.entry(cause).or_insert(CauseTotal::empty(cause));
        total.misses += 1;
        total.tokens += miss.tokens;
        total.lost += miss.lost;
    }

    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_by_key(|total| Reverse(total.lost.usd));
    totals
}

impl CauseTotal {
    fn empty(cause: Cause) -> Self {
        Self {
            cause,
            misses: 0,
            tokens: 0,
            lost: Amount::default(),
        }
    }
}
