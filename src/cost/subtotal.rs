//! Postings added up by file and by quarter of an hour, which is all that most reports need.

use std::ops::AddAssign;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Amount, Booked, Books, Certainty, FileNumber, Posting, PostingKind, Remainder, Spend,
    UnreadReason,
};
use crate::model::Tokens;
use crate::timestamp::Timestamp;

/// Every time zone's days begin on a quarter of an hour.
const QUARTER_HOUR_MILLISECONDS: i64 = 15 * 60 * 1000;
const NO_USAGE: &str = "a request has run, and there is no usage of it that counsel can read";

/// One row of a report.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct Sums {
    pub responses: u64,
    pub tokens: Tokens,
    pub total: Amount,
    pub advisor: Amount,
    pub advisor_calls: u64,
    /// The part of the total that only the history still knows of.
    #[serde(skip)]
    pub deleted: Option<Amount>,
}

impl Sums {
    pub fn of(booked: Booked) -> Self {
        Self {
            responses: booked.posting.is_response().into(),
            tokens: booked.posting.tokens(),
            total: booked.total(),
            advisor: booked.advisor(),
            advisor_calls: booked.posting.advisor_calls.into(),
            deleted: None,
        }
    }

    /// The sums of something that may have cost money.
    pub fn unknown() -> Self {
        Self {
            total: Amount::UNKNOWN,
            ..Self::default()
        }
    }

    /// The same sums, all of them from a deleted log.
    pub fn as_deleted(self) -> Self {
        Self {
            deleted: Some(self.total),
            ..self
        }
    }

    fn add_spend(&mut self, spend: &Spend, certainty: Certainty) {
        let amount = spend.amount.as_reported(certainty);
        self.tokens += spend.tokens;
        self.total += amount;

        if spend.is_advisor() {
            self.advisor += amount;
            self.advisor_calls += 1;
        }
    }
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.responses += other.responses;
        self.tokens += other.tokens;
        self.total += other.total;
        self.advisor += other.advisor;
        self.advisor_calls += other.advisor_calls;

        if let Some(deleted) = other.deleted {
            *self.deleted.get_or_insert_default() += deleted;
        }
    }
}

/// A place in a file that may have cost money, and could not be read.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct UnreadLine {
    /// 0 for a whole file.
    pub line: u32,
    pub reason: UnreadReason,
}

/// What one file spent on one git branch, within one quarter of an hour.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Subtotal {
    #[serde(skip)]
    pub file: FileNumber,
    /// The time of its first posting.
    pub at: Option<Timestamp>,
    pub branch: Option<Arc<str>>,
    pub sums: Sums,
    /// By the model's name as the file spells it. A response counts for each model that had a part in it.
    pub models: Vec<(Arc<str>, Sums)>,
    pub remainders: Vec<(Remainder, Amount)>,
    pub unpriced: Vec<Arc<str>>,
    pub unread: Vec<UnreadLine>,
    pub web_searches: u64,
    /// Responses that lack their final usage.
    pub incomplete: u64,
}

/// What tells one subtotal from another.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    file: FileNumber,
    quarter_hour: Option<i64>,
    branch: Option<&'a str>,
}

impl Subtotal {
    /// Adds up all that counts in the books.
    pub fn all_of(books: &Books) -> Vec<Self> {
        let mut subtotals = Vec::new();
        let mut positions = HashMap::default();
        let mut latest_branches = HashMap::default();

        for booked in books.postings() {
            let posting = booked.posting;

            // What is no response of the log's own, such as a remainder, names no branch.
            let latest_branch = latest_branches.entry(posting.file).or_insert(None);
            if posting.message_id.is_some() || posting.branch.is_some() {
                *latest_branch = posting.branch.as_ref();
            }

            let key = Key {
                file: posting.file,
                quarter_hour: posting
                    .at
                    .map(|Timestamp(at)| at.div_euclid(QUARTER_HOUR_MILLISECONDS)),
                branch: latest_branch.map(AsRef::as_ref),
            };
            let position = *positions.entry(key).or_insert(subtotals.len());
            if position == subtotals.len() {
                subtotals.push(Self {
                    file: posting.file,
                    at: posting.at,
                    branch: latest_branch.cloned(),
                    ..Self::default()
                });
            }
            subtotals[position].add(booked);
        }
        subtotals
    }

    fn add(&mut self, booked: Booked) {
        let posting = booked.posting;
        let sums = Sums::of(booked);
        self.sums += sums;
        self.web_searches += u64::from(posting.web_searches);
        self.incomplete += u64::from(booked.is_incomplete());
        self.add_by_model(booked);

        for spend in &posting.spends {
            if !spend.is_priced && !self.unpriced.contains(&spend.model) {
                self.unpriced.push(Arc::clone(&spend.model));
            }
        }

        let reason = match &posting.kind {
            PostingKind::Remainder(kind) => {
                self.remainders.push((*kind, sums.total));
                return;
            }
            PostingKind::Unread(reason) => UnreadReason::clone(reason),
            PostingKind::Response if sums.tokens.total() == 0 => {
                UnreadReason::Other(NO_USAGE.into())
            }
            PostingKind::Response | PostingKind::Free => return,
        };
        if booked.certainty() == Certainty::AtLeast {
            let line = posting.line;
            self.unread.push(UnreadLine { line, reason });
        }
    }

    fn add_by_model(&mut self, booked: Booked) {
        let posting = booked.posting;
        let responses = u64::from(posting.is_response());

        if posting.spends.is_empty() {
            let sums = self.sums_of(posting.model.as_deref().unwrap_or(Posting::NO_MODEL));
            sums.total += booked.total();
            sums.responses += responses;
        }

        for (position, spend) in posting.spends.iter().enumerate() {
            let sums = self.sums_of(&spend.model);
            sums.add_spend(spend, booked.certainty());

            let earlier = &posting.spends[..position];
            if earlier.iter().all(|earlier| earlier.model != spend.model) {
                sums.responses += responses;
            }
            if position == 0 && posting.web_searches > 0 {
                sums.total += Amount::exact(posting.searching);
            }
        }
    }

    fn sums_of(&mut self, model: &str) -> &mut Sums {
        let known = self.models.iter().position(|(name, _)| **name == *model);
        let position = known.unwrap_or(self.models.len());
        if known.is_none() {
            self.models.push((model.into(), Sums::default()));
        }
        &mut self.models[position].1
    }
}
