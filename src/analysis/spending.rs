//! The spending of many conversations, each response once, grouped for a report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::catalog::Catalog;
use crate::cost::distinct::{Claim, Distinct, Verdict};
use crate::cost::{Amount, Bill};
use crate::model::advisor::Progress;
use crate::model::{
    Conversation, ExchangeId, IterationKind, Kind, Provenance, Terms, Timestamp, Tokens, Tool,
};

/// One iteration's part of a response.
#[derive(Clone, Debug)]
pub struct Spend {
    pub kind: IterationKind,
    pub is_priced: bool,
    pub is_waived: bool,
    pub model: Arc<str>,
    pub tokens: Tokens,
    pub amount: Amount,
}

#[derive(Clone, Debug)]
pub struct AdvisorCall {
    pub at: Option<Timestamp>,
    pub wait: Option<Duration>,
    pub progress: Option<Progress>,
    pub model: Option<Arc<str>>,
    /// Its place in the response's `spends`.
    pub spend: Option<usize>,
}

/// All that reports need of one response, small enough to keep for a million of them.
#[derive(Clone, Debug)]
pub struct Posting {
    pub at: Option<Timestamp>,
    pub file: u32,
    pub thread: u32,
    pub is_response: bool,
    pub incomplete: bool,
    pub terms: Terms,
    pub spends: Box<[Spend]>,
    pub calls: Box<[AdvisorCall]>,
    pub web_searches: u32,
}

/// One file's postings, which can be drawn up on any thread.
pub struct Account {
    file: u32,
    pub label: Label,
    postings: Vec<(Option<Claim>, Posting)>,
}

#[derive(Clone, Debug, Default)]
pub struct Label {
    /// The same for a log and for its sub-agents' logs.
    pub conversation: String,
    pub title: Option<String>,
    pub project: Option<String>,
    pub damaged_lines: usize,
}

impl Account {
    pub fn of(
        catalog: &Catalog,
        conversation: &Conversation,
        exchanges: impl Iterator<Item = ExchangeId>,
        file: u32,
        label: Label,
    ) -> Self {
        let postings = exchanges.filter_map(|id| {
            Some((
                Claim::of(&conversation[id], file + conversation[id].source.0),
                Posting::of(catalog, conversation, id, file)?,
            ))
        });
        Self {
            file,
            label,
            postings: postings.collect(),
        }
    }
}

impl Posting {
    fn of(
        catalog: &Catalog,
        conversation: &Conversation,
        id: ExchangeId,
        file: u32,
    ) -> Option<Self> {
        let (exchange, bill) = (&conversation[id], Bill::of(catalog, conversation, id));
        if bill.charges.is_empty() && !bill.incomplete {
            return None;
        }
        let mut calls = Vec::new();
        for &block in &exchange.blocks {
            let unanswered = conversation[block].kind() == Kind::Call(Tool::Advisor)
                && conversation[block].partner.is_none();
            if unanswered || conversation[block].kind() == Kind::Result(Tool::Advisor) {
                let call = conversation[block].partner.unwrap_or(block);
                let found = conversation.consultation(call);
                let (model, spend) = (
                    found.model.cloned(),
                    found
                        .billed
                        .map(|(_, pass)| pass)
                        .filter(|_| !bill.in_flight),
                );
                calls.push(AdvisorCall {
                    at: conversation[call].at,
                    wait: found.wait,
                    progress: Some(found.progress),
                    model,
                    spend,
                });
            }
        }
        for (index, charge) in bill.charges.iter().enumerate().filter(|_| !bill.in_flight) {
            if charge.kind == IterationKind::Advisor
                && calls.iter().all(|call| call.spend != Some(index))
            {
                let model = charge.model.clone();
                calls.push(AdvisorCall {
                    at: exchange.started,
                    wait: None,
                    progress: None,
                    model,
                    spend: Some(index),
                });
            }
        }
        let spends = bill.charges.iter().map(|charge| Spend {
            kind: charge.kind,
            is_priced: charge.rates.is_some(),
            is_waived: charge.waived,
            model: charge
                .model
                .clone()
                .unwrap_or_else(|| "(no model named)".into()),
            tokens: charge.tokens,
            amount: charge.amount,
        });
        Some(Self {
            at: exchange.started,
            file,
            thread: conversation[exchange.turn].thread.0,
            is_response: exchange.provenance != Provenance::Remainder,
            incomplete: bill.incomplete,
            terms: bill.terms,
            spends: spends.collect(),
            calls: calls.into(),
            web_searches: bill.web_searches,
        })
    }

    pub fn searching(&self, catalog: &Catalog) -> Amount {
        Amount::exact(catalog.web_search * rust_decimal::Decimal::from(self.web_searches))
    }
}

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

/// Whole days in one time zone, both ends included.
#[derive(Clone, Debug)]
pub struct Period {
    pub zone: TimeZone,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Period {
    pub fn all_time() -> Self {
        Self {
            zone: TimeZone::system(),
            since: None,
            until: None,
        }
    }

    pub fn date(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at.timestamp()).date()
    }

    fn is_bounded(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    pub fn holds(&self, at: Option<Timestamp>) -> bool {
        let within = |date| {
            self.since.is_none_or(|since| date >= since)
                && self.until.is_none_or(|until| date <= until)
        };
        !self.is_bounded() || at.is_some_and(|at| within(self.date(at)))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    pub responses: u64,
    pub tokens: Tokens,
    pub total: Amount,
    pub advisor: Amount,
    pub advisor_calls: u64,
}

impl Sums {
    fn spend(&mut self, spend: &Spend) {
        self.tokens += spend.tokens;
        self.total += spend.amount;
        if spend.kind == IterationKind::Advisor {
            self.advisor += spend.amount;
        }
    }

    fn post(&mut self, posting: &Posting, catalog: &Catalog) {
        posting.spends.iter().for_each(|spend| self.spend(spend));
        self.responses += u64::from(posting.is_response);
        self.advisor_calls += posting.calls.len() as u64;
        if posting.web_searches > 0 {
            self.total += posting.searching(catalog);
        }
        if posting.incomplete {
            self.total += Amount::UNKNOWN;
            self.advisor += if posting.calls.is_empty() {
                Amount::default()
            } else {
                Amount::UNKNOWN
            };
        }
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub sums: Sums,
    pub groups: Vec<(String, Sums)>,
    pub models: BTreeMap<String, Sums>,
    pub unpriced: BTreeSet<Arc<str>>,
    pub web_searches: u64,
    pub incomplete: u64,
    pub damaged_lines: usize,
    /// Responses with no time, which a period leaves out.
    pub undated_left_out: u64,
    pub dates: Option<(Date, Date)>,
}

#[derive(Default)]
pub struct Statement {
    postings: Vec<Option<Posting>>,
    labels: HashMap<u32, Label>,
    distinct: Distinct,
    /// Files with a response that was counted from another file instead.
    outranked: HashSet<u32>,
}

impl Statement {
    /// Of some exchanges of one conversation.
    pub fn of(
        catalog: &Catalog,
        conversation: &Conversation,
        exchanges: impl Iterator<Item = ExchangeId>,
    ) -> Self {
        let mut statement = Self::default();
        statement.add(Account::of(
            catalog,
            conversation,
            exchanges,
            0,
            Label::default(),
        ));
        statement
    }

    pub fn add(&mut self, account: Account) {
        self.labels.insert(account.file, account.label);
        for (claim, posting) in account.postings {
            match claim.map(|claim| self.distinct.admit(claim, self.postings.len() as u32)) {
                Some(Verdict::Copy) => drop(self.outranked.insert(posting.file)),
                Some(Verdict::Displaces(other)) => {
                    self.outranked
                        .extend(self.postings[other as usize].take().map(|other| other.file));
                    self.postings.push(Some(posting));
                }
                _ => self.postings.push(Some(posting)),
            }
        }
    }

    pub fn postings<'a>(&'a self, period: &'a Period) -> impl Iterator<Item = &'a Posting> {
        // A remainder makes up for what its file's responses lack, which another file has then supplied.
        let stands =
            |posting: &&Posting| posting.is_response || !self.outranked.contains(&posting.file);
        self.postings
            .iter()
            .flatten()
            .filter(stands)
            .filter(|posting| period.holds(posting.at))
    }

    pub fn conversation_of(&self, posting: &Posting) -> &str {
        self.labels
            .get(&posting.file)
            .map_or("", |label| &label.conversation)
    }

    pub fn report(&self, catalog: &Catalog, grouping: Grouping, period: &Period) -> Report {
        let mut report = Report {
            damaged_lines: self.labels.values().map(|label| label.damaged_lines).sum(),
            ..Report::default()
        };
        let mut by_spelling: HashMap<&str, Sums> = HashMap::default();
        let mut groups: HashMap<(Option<Date>, &str), Sums> = HashMap::default();
        for posting in self.postings(period) {
            report.sums.post(posting, catalog);
            report.incomplete += u64::from(posting.incomplete);
            report.web_searches += u64::from(posting.web_searches);
            for (index, spend) in posting.spends.iter().enumerate() {
                let sums = by_spelling.entry(&spend.model).or_default();
                sums.spend(spend);
                sums.advisor_calls += u64::from(spend.kind == IterationKind::Advisor);
                let is_first = posting.spends[..index]
                    .iter()
                    .all(|earlier| earlier.model != spend.model);
                sums.responses += u64::from(is_first && posting.is_response);
                if index == 0 && posting.web_searches > 0 {
                    sums.total += posting.searching(catalog);
                }
                if !spend.is_priced {
                    report.unpriced.insert(spend.model.clone());
                }
            }
            let date = posting.at.map(|at| period.date(at));
            if let Some(date) = date {
                report.dates = Some(report.dates.map_or((date, date), |(first, last)| {
                    (first.min(date), last.max(date))
                }));
            }
            let key = match grouping {
                Grouping::Model => continue,
                Grouping::Day => (date, ""),
                Grouping::Month => (date.map(Date::first_of_month), ""),
                Grouping::Conversation => (None, self.conversation_of(posting)),
                Grouping::Project => (
                    None,
                    self.labels
                        .get(&posting.file)
                        .and_then(|l| l.project.as_deref())
                        .unwrap_or("(none)"),
                ),
            };
            groups.entry(key).or_default().post(posting, catalog);
        }
        for (spelling, part) in by_spelling {
            let sums = report
                .models
                .entry(catalog.complete(catalog.short(spelling)))
                .or_default();
            sums.tokens += part.tokens;
            (sums.total, sums.advisor) = (sums.total + part.total, sums.advisor + part.advisor);
            (sums.responses, sums.advisor_calls) = (
                sums.responses + part.responses,
                sums.advisor_calls + part.advisor_calls,
            );
        }
        if report.damaged_lines > 0 {
            report.sums.total += Amount::UNKNOWN;
        }
        if period.is_bounded() {
            report.undated_left_out = self
                .postings
                .iter()
                .flatten()
                .filter(|posting| posting.at.is_none())
                .count() as u64;
        }
        report.groups = self.name_groups(grouping, groups, &report.models);
        report
    }

    fn name_groups(
        &self,
        grouping: Grouping,
        groups: HashMap<(Option<Date>, &str), Sums>,
        models: &BTreeMap<String, Sums>,
    ) -> Vec<(String, Sums)> {
        let mut labels: Vec<_> = self.labels.iter().collect();
        labels.sort_by_key(|(file, _)| std::cmp::Reverse(**file));
        let titles: HashMap<_, _> = labels
            .iter()
            .filter_map(|(_, l)| Some((l.conversation.as_str(), l.title.as_ref()?)))
            .collect();
        let name = |(date, key): (Option<Date>, &str)| match (grouping, date) {
            (Grouping::Day, Some(date)) => date.to_string(),
            (Grouping::Month, Some(date)) => date.strftime("%Y-%m").to_string(),
            (Grouping::Day | Grouping::Month, None) => "undated".to_owned(),
            (Grouping::Conversation, _) => titles.get(key).map_or(key, |title| title).to_owned(),
            _ => key.to_owned(),
        };
        let mut named: Vec<_> = match grouping {
            Grouping::Model => models.clone().into_iter().collect(),
            _ => groups
                .into_iter()
                .map(|(key, sums)| (name(key), sums))
                .collect(),
        };
        named.sort_by(|one, other| one.0.cmp(&other.0));
        if !matches!(grouping, Grouping::Day | Grouping::Month) {
            named.sort_by_key(|(_, sums)| std::cmp::Reverse(sums.total.usd));
        }
        named
    }
}
