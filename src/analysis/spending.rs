//! The subtotals of a survey, grouped for a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use jiff::civil::Date;

use super::period::{Period, monday_of};
use crate::catalog::Catalog;
pub use crate::cost::Sums;
use crate::cost::{Amount, FileNumber, Remainder, Subtotal, UnreadReason};
use crate::session::Survey;

const UNDATED: &str = "undated";
const NONE: &str = "(none)";

/// What the rows of a report are.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    Day,
    /// From Monday to Sunday, and named by the Monday.
    Week,
    Month,
    Model,
    Project,
    Branch,
    Conversation,
    /// Its rows are postings, which a report does not hold.
    Response,
}

/// Something that may have cost money, and could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Unread {
    /// Empty where the report is of one conversation.
    pub path: String,
    /// 0 for a whole file.
    pub line: u32,
    #[serde(serialize_with = "as_text")]
    pub reason: UnreadReason,
}

fn as_text<S: serde::Serializer>(reason: &UnreadReason, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(reason.text())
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
    pub deleted_logs: BTreeSet<FileNumber>,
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
    /// Sums the survey's subtotals of a period, and notes what makes the total a lower bound.
    pub fn of(catalog: &Catalog, survey: &Survey, grouping: Grouping, period: &Period) -> Self {
        let mut report = Self::default();
        let mut by_spelling: HashMap<&str, Sums> = HashMap::default();
        let mut groups: HashMap<GroupKey, Sums> = HashMap::default();
        let mut has_undated = false;

        for subtotal in &survey.subtotals {
            if period.is_bounded() && subtotal.at.is_none() {
                has_undated = true;
                report.undated_left_out += subtotal.sums.responses;
                report.note_unread(survey, subtotal);
            }
            if !period.holds(subtotal.at) {
                continue;
            }

            let is_deleted = survey.is_deleted(subtotal.file);
            let marked = |sums: Sums| if is_deleted { sums.as_deleted() } else { sums };
            if is_deleted {
                report.deleted_logs.insert(subtotal.file);
            }

            let date = subtotal.at.map(|at| period.date(at));
            report.sums += marked(subtotal.sums);
            report.add_notes(survey, subtotal, date);
            for (model, sums) in &subtotal.models {
                *by_spelling.entry(model).or_default() += marked(*sums);
            }
            if let Some(key) = group_key(survey, subtotal, grouping, date) {
                *groups.entry(key).or_default() += marked(subtotal.sums);
            }
        }

        for (spelling, sums) in by_spelling {
            let name = catalog.canonical(spelling);
            *report.models.entry(name).or_default() += sums;
        }
        report.groups = report.named_groups(survey, grouping, groups);

        // What has no date may belong to the period. It gets a row, so that no output looks complete.
        if has_undated {
            report.sums.total += Amount::UNKNOWN;
            report.groups.push((UNDATED.into(), Sums::unknown()));
        }
        report
    }

    fn add_notes(&mut self, survey: &Survey, subtotal: &Subtotal, date: Option<Date>) {
        self.incomplete += subtotal.incomplete;
        self.web_searches += subtotal.web_searches;
        self.unpriced.extend(subtotal.unpriced.iter().cloned());
        self.note_unread(survey, subtotal);

        for &(kind, amount) in &subtotal.remainders {
            *self.remainders.entry(kind).or_default() += amount;
        }
        if date.is_some() {
            self.first_date = self.first_date.min(date).or(date);
            self.last_date = self.last_date.max(date);
        }
    }

    fn note_unread(&mut self, survey: &Survey, subtotal: &Subtotal) {
        for unread in &subtotal.unread {
            self.unread.insert(Unread {
                path: survey.path_of(subtotal.file),
                line: unread.line,
                reason: unread.reason.clone(),
            });
        }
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
        if !matches!(grouping, Grouping::Day | Grouping::Week | Grouping::Month) {
            named.sort_by_key(|(_, sums)| Reverse(sums.total.usd));
        }
        named
    }
}

/// `None` for the groupings that split subtotals.
fn group_key<'a>(
    survey: &'a Survey,
    subtotal: &'a Subtotal,
    grouping: Grouping,
    date: Option<Date>,
) -> Option<GroupKey<'a>> {
    Some(match grouping {
        Grouping::Model | Grouping::Response => return None,
        Grouping::Day => date.map_or(GroupKey::Undated, GroupKey::Date),
        Grouping::Week => date
            .map(monday_of)
            .map_or(GroupKey::Undated, GroupKey::Date),
        Grouping::Branch => GroupKey::Name(subtotal.branch.as_deref().unwrap_or(NONE)),
        Grouping::Month => date
            .map(Date::first_of_month)
            .map_or(GroupKey::Undated, GroupKey::Date),
        Grouping::Conversation => GroupKey::Name(survey.conversation_of(subtotal.file)),
        Grouping::Project => {
            let project = survey
                .label(subtotal.file)
                .and_then(|label| label.project.as_deref());
            GroupKey::Name(project.unwrap_or(NONE))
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
