//! The postings of a survey, grouped for a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;

use super::period::Period;
use crate::catalog::Catalog;
use crate::cost::{
    Amount, Booked, Certainty, Posting, PostingKind, Remainder, Spend, UnreadReason,
};
use crate::model::Tokens;
use crate::session::Survey;

const UNDATED: &str = "undated";
const NO_USAGE: &str = "a request has run, and there is no usage of it that counsel can read";

/// What the rows of a report are.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    Day,
    Month,
    Model,
    Project,
    Conversation,
}

/// One row of a report.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    pub responses: u64,
    pub tokens: Tokens,
    pub total: Amount,
    pub advisor: Amount,
    pub advisor_calls: u64,
}

impl Sums {
    fn add_posting(&mut self, booked: Booked) {
        if booked.posting.is_response() {
            self.responses += 1;
        }
        self.tokens += booked.posting.tokens();
        self.total += booked.total();
        self.advisor += booked.advisor();
        self.advisor_calls += u64::from(booked.posting.advisor_calls);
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

    fn add(&mut self, other: Self) {
        self.responses += other.responses;
        self.tokens += other.tokens;
        self.total += other.total;
        self.advisor += other.advisor;
        self.advisor_calls += other.advisor_calls;
    }
}

/// Something that may have cost money, and could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Unread {
    /// Empty where the report is of one conversation.
    pub path: String,
    /// 0 for a whole file.
    pub line: u32,
    pub reason: UnreadReason,
}

impl Unread {
    pub fn is_damaged_line(&self) -> bool {
        matches!(self.reason, UnreadReason::DamagedLine(_))
    }
}

/// What was spent in a period, in all and by group.
#[derive(Debug, Default)]
pub struct SpendingReport {
    pub sums: Sums,
    pub groups: Vec<(String, Sums)>,
    pub models: BTreeMap<String, Sums>,
    pub remainders: BTreeMap<Remainder, Amount>,
    pub unpriced: BTreeSet<Arc<str>>,
    pub unread: BTreeSet<Unread>,
    pub web_searches: u64,
    /// Responses that lack their final usage.
    pub incomplete: u64,
    /// Responses with no time, which a period leaves out.
    pub undated_left_out: u64,
    pub first_date: Option<Date>,
    pub last_date: Option<Date>,
}

/// What tells one group from another, before it has been given its name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum GroupKey<'a> {
    Date(Date),
    Undated,
    Name(&'a str),
}

impl SpendingReport {
    /// Sums the survey's postings of a period, and notes what makes the total a lower bound.
    pub fn of(catalog: &Catalog, survey: &Survey, grouping: Grouping, period: &Period) -> Self {
        let mut report = Self::default();
        let mut by_spelling: HashMap<&str, Sums> = HashMap::default();
        let mut groups: HashMap<GroupKey, Sums> = HashMap::default();
        let mut has_undated = false;

        for booked in survey.books.postings() {
            let posting = booked.posting;
            if period.is_bounded() && posting.at.is_none() {
                has_undated = true;
                if posting.is_response() {
                    report.undated_left_out += 1;
                }
                report.note_unread(survey, posting);
            }
            if !period.holds(posting.at) {
                continue;
            }

            let date = posting.at.map(|at| period.date(at));
            report.add(survey, booked, date);
            add_by_model(&mut by_spelling, booked);
            if let Some(key) = group_key(survey, posting, grouping, date) {
                groups.entry(key).or_default().add_posting(booked);
            }
        }

        for (spelling, sums) in by_spelling {
            let name = catalog.complete(catalog.short(spelling));
            report.models.entry(name).or_default().add(sums);
        }
        report.groups = report.named_groups(survey, grouping, groups);

        // What has no date may belong to the period. It gets a row, so that no output looks complete.
        if has_undated {
            report.sums.total += Amount::UNKNOWN;
            report.groups.push((
                UNDATED.into(),
                Sums {
                    total: Amount::UNKNOWN,
                    ..Sums::default()
                },
            ));
        }
        report
    }

    fn add(&mut self, survey: &Survey, booked: Booked, date: Option<Date>) {
        let posting = booked.posting;
        self.sums.add_posting(booked);
        if booked.is_incomplete() {
            self.incomplete += 1;
        }
        self.web_searches += u64::from(posting.web_searches);

        for spend in posting.spends.iter().filter(|spend| !spend.is_priced) {
            self.unpriced.insert(Arc::clone(&spend.model));
        }
        if let PostingKind::Remainder(kind) = posting.kind {
            *self.remainders.entry(kind).or_default() += booked.total();
        }
        if booked.certainty() == Certainty::AtLeast {
            self.note_unread(survey, posting);
        }
        if date.is_some() {
            self.first_date = self.first_date.min(date).or(date);
            self.last_date = self.last_date.max(date);
        }
    }

    fn note_unread(&mut self, survey: &Survey, posting: &Posting) {
        let reason = match &posting.kind {
            PostingKind::Unread(reason) => UnreadReason::clone(reason),
            PostingKind::Response
                if posting.tokens().total() == 0 && posting.certainty == Certainty::AtLeast =>
            {
                UnreadReason::Other(NO_USAGE.into())
            }
            PostingKind::Response | PostingKind::Free | PostingKind::Remainder(_) => return,
        };

        let label = survey.label(posting.file);
        let path = label
            .map(|label| label.path.display().to_string())
            .unwrap_or_default();
        self.unread.insert(Unread {
            path,
            line: posting.line,
            reason,
        });
    }

    fn named_groups(
        &self,
        survey: &Survey,
        grouping: Grouping,
        groups: HashMap<GroupKey, Sums>,
    ) -> Vec<(String, Sums)> {
        let mut named = Vec::new();
        if grouping == Grouping::Model {
            named.extend(self.models.clone());
        }

        let titles = titles_by_conversation(survey);
        for (key, sums) in groups {
            let name = match (key, grouping) {
                (GroupKey::Date(date), Grouping::Month) => date.strftime("%Y-%m").to_string(),
                (GroupKey::Date(date), _) => date.to_string(),
                (GroupKey::Undated, _) => UNDATED.to_owned(),
                (GroupKey::Name(name), Grouping::Conversation) => {
                    titles.get(name).copied().unwrap_or(name).to_owned()
                }
                (GroupKey::Name(name), _) => name.to_owned(),
            };
            named.push((name, sums));
        }

        named.sort_by(|(one, _), (other, _)| one.cmp(other));
        if !matches!(grouping, Grouping::Day | Grouping::Month) {
            named.sort_by_key(|(_, sums)| Reverse(sums.total.usd));
        }
        named
    }
}

/// Adds a posting to the totals of each of its models.
///
/// A response counts once for each model that had a part in it.
fn add_by_model<'a>(by_spelling: &mut HashMap<&'a str, Sums>, booked: Booked<'a>) {
    let posting = booked.posting;

    if posting.spends.is_empty() {
        let sums = by_spelling
            .entry(posting.model.as_deref().unwrap_or(Posting::NO_MODEL))
            .or_default();
        sums.total += booked.total();
        if posting.is_response() {
            sums.responses += 1;
        }
    }

    for (position, spend) in posting.spends.iter().enumerate() {
        let sums = by_spelling.entry(&spend.model).or_default();
        sums.add_spend(spend, booked.certainty());

        let is_new_model = posting.spends[..position]
            .iter()
            .all(|earlier| earlier.model != spend.model);
        if is_new_model && posting.is_response() {
            sums.responses += 1;
        }
        if position == 0 && posting.web_searches > 0 {
            sums.total += Amount::exact(posting.searching);
        }
    }
}

/// `None` when grouping by model, which splits postings.
fn group_key<'a>(
    survey: &'a Survey,
    posting: &Posting,
    grouping: Grouping,
    date: Option<Date>,
) -> Option<GroupKey<'a>> {
    Some(match grouping {
        Grouping::Model => return None,
        Grouping::Day => date.map_or(GroupKey::Undated, GroupKey::Date),
        Grouping::Month => date
            .map(Date::first_of_month)
            .map_or(GroupKey::Undated, GroupKey::Date),
        Grouping::Conversation => GroupKey::Name(survey.conversation_of(posting.file)),
        Grouping::Project => {
            let project = survey
                .label(posting.file)
                .and_then(|label| label.project.as_deref());
            GroupKey::Name(project.unwrap_or("(none)"))
        }
    })
}

/// Of several files of one conversation, the first gives the title.
fn titles_by_conversation(survey: &Survey) -> HashMap<&str, &str> {
    let mut labels: Vec<_> = survey.labels.iter().collect();
    labels.sort_by_key(|(file, _)| **file);

    let mut titles = HashMap::default();
    for (_, label) in labels {
        if let Some(title) = &label.title {
            titles
                .entry(label.conversation.as_str())
                .or_insert(title.as_str());
        }
    }
    titles
}
