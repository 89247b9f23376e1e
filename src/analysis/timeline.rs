//! Dollars over time, in a few series.

use std::cmp::Reverse;

use foldhash::HashMap;
use jiff::Span;
use jiff::civil::Date;

use super::period::{Period, monday_of};
use crate::catalog::Catalog;
use crate::cost::Amount;
use crate::session::Survey;
use crate::timestamp::Timestamp;

/// One wrong date in a log must not make a timeline of centuries.
const MAX_BUCKETS: usize = 800;
const MAX_DAYS_BY_DAY: i32 = 92;
const MAX_DAYS_BY_WEEK: i32 = 370;

/// How long one bucket of a timeline is.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Day,
    Week,
    Month,
}

impl Step {
    /// The first day of the bucket that holds a date.
    fn start_of(self, date: Date) -> Date {
        match self {
            Self::Day => date,
            Self::Week => monday_of(date),
            Self::Month => date.first_of_month(),
        }
    }

    fn suiting(first: Date, last: Date) -> Self {
        match (last - first).get_days() {
            ..=MAX_DAYS_BY_DAY => Self::Day,
            days if days <= MAX_DAYS_BY_WEEK => Self::Week,
            _ => Self::Month,
        }
    }
}

/// Dollars that belong to one moment and one series.
#[derive(Clone, Copy)]
pub struct Charge<'a> {
    pub at: Option<Timestamp>,
    pub series: &'a str,
    pub amount: Amount,
}

/// The days of one step that lie within the period.
#[derive(Clone, Debug)]
pub struct Bucket {
    pub first: Date,
    pub last: Date,
    /// In the order of the timeline's series.
    pub amounts: Vec<Amount>,
}

/// All that one model, or one cause, came to.
#[derive(Clone, Debug)]
pub struct Series {
    pub name: String,
    pub total: Amount,
}

/// The charges of a period by day, week or month, with no gaps.
#[derive(Clone, Debug)]
pub struct Timeline {
    pub step: Step,
    /// Costliest first. Their totals include the charges that are in no bucket, for lack of a date.
    pub series: Vec<Series>,
    /// Oldest first.
    pub buckets: Vec<Bucket>,
}

/// Which days a timeline covers, and in what steps.
#[derive(Clone, Debug)]
pub struct Calendar {
    pub period: Period,
    pub today: Date,
    /// With none, the step suits the length of the period.
    pub step: Option<Step>,
}

impl Timeline {
    /// What each model cost.
    pub fn of_models(catalog: &Catalog, survey: &Survey, calendar: &Calendar) -> Self {
        let mut names = HashMap::default();
        let mut charges = Vec::new();
        for subtotal in &survey.subtotals {
            for (model, sums) in &subtotal.models {
                charges.push(Charge {
                    at: subtotal.at,
                    series: names.entry(model).or_insert_with(|| catalog.short(model)),
                    amount: sums.total,
                });
            }
        }
        Self::of(charges, calendar)
    }

    /// In the finest steps that give at most `most` buckets, or else by month.
    pub fn fitting(charges: &[Charge], calendar: &Calendar, most: usize) -> Self {
        let by = |step| {
            let calendar = Calendar {
                step: Some(step),
                ..calendar.clone()
            };
            Self::of(charges.to_vec(), &calendar)
        };

        let mut finer = [Step::Day, Step::Week].into_iter().map(by);
        let fitting = finer.find(|timeline| timeline.buckets.len() <= most);
        fitting.unwrap_or_else(|| by(Step::Month))
    }

    fn of(mut charges: Vec<Charge>, calendar: &Calendar) -> Self {
        let period = &calendar.period;
        charges.retain(|charge| period.holds(charge.at) && !charge.amount.usd.is_zero());

        let times = charges.iter().filter_map(|charge| charge.at);
        let earliest = times.clone().min().map(|at| period.date(at));
        let latest = times.max().map(|at| period.date(at));

        let last = match (period.since, latest) {
            (None, Some(latest)) => latest.min(calendar.today),
            _ => calendar.today,
        };
        let first = period.since.or(earliest).unwrap_or(last).min(last);
        let step = calendar.step.unwrap_or(Step::suiting(first, last));

        let series = ranked_series(&charges);
        let mut timeline = Self {
            buckets: empty_buckets(first, last, step, series.len()),
            series,
            step,
        };
        timeline.add(&charges, period);
        timeline
    }

    fn add(&mut self, charges: &[Charge], period: &Period) {
        let names = self.series.iter().map(|series| series.name.as_str());
        let positions: HashMap<&str, usize> = names.zip(0..).collect();

        for charge in charges {
            let Some(date) = charge.at.map(|at| period.date(at)) else {
                continue;
            };
            let index = self.buckets.partition_point(|bucket| bucket.last < date);
            if let Some(bucket) = self.buckets.get_mut(index)
                && bucket.first <= date
            {
                bucket.amounts[positions[charge.series]] += charge.amount;
            }
        }
    }

    /// The position of the bucket that holds a date.
    pub fn position(&self, date: Date) -> Option<usize> {
        let holds = |bucket: &Bucket| (bucket.first..=bucket.last).contains(&date);
        self.buckets.iter().position(holds)
    }
}

fn ranked_series(charges: &[Charge]) -> Vec<Series> {
    let mut totals = HashMap::<&str, Amount>::default();
    for charge in charges {
        *totals.entry(charge.series).or_default() += charge.amount;
    }

    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|&(name, total)| (Reverse(total.usd), name));
    let series = totals.into_iter().map(|(name, total)| Series {
        name: name.to_owned(),
        total,
    });
    series.collect()
}

fn empty_buckets(first: Date, mut last: Date, step: Step, series: usize) -> Vec<Bucket> {
    let mut buckets = Vec::new();
    while last >= first && buckets.len() < MAX_BUCKETS {
        let start = step.start_of(last);
        buckets.push(Bucket {
            first: start.max(first),
            last,
            amounts: vec![Amount::default(); series],
        });
        last = start.saturating_sub(Span::new().days(1));
    }
    buckets.reverse();
    buckets
}
