//! The days that a report covers.

use std::ops::Range;
use std::time::SystemTime;

use jiff::Span;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::timestamp::Timestamp;

/// Whole days in one time zone, both ends included.
#[derive(Clone, Debug)]
pub struct Period {
    pub zone: TimeZone,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Period {
    /// Finding the system's zone lists hundreds of files, which can be done while logs are read.
    pub fn start_finding_the_zone() {
        let _ = std::thread::Builder::new().spawn(TimeZone::system);
    }

    pub fn all_time() -> Self {
        Self {
            zone: TimeZone::system(),
            since: None,
            until: None,
        }
    }

    pub fn only_today() -> Self {
        let mut period = Self::all_time();
        period.since = Some(period.today());
        period.until = period.since;
        period
    }

    pub fn today(&self) -> Date {
        self.date(SystemTime::now().into())
    }

    pub fn date(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at.timestamp()).date()
    }

    /// From the first moment of its first day, up to the first moment after its last.
    pub fn times(&self) -> Range<Timestamp> {
        let start_of = |date: Date| {
            let start = self.zone.to_timestamp(date.into()).ok()?;
            Some(Timestamp(start.as_millisecond()))
        };

        let start = self.since.and_then(start_of);
        let end = self.until.and_then(|last| start_of(last.tomorrow().ok()?));
        start.unwrap_or(Timestamp::ALL.start)..end.unwrap_or(Timestamp::ALL.end)
    }

    pub fn is_bounded(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// Whether any of the time from `first` to `last` is within it.
    pub fn overlaps(&self, first: Option<Timestamp>, last: Option<Timestamp>) -> bool {
        let times = self.times();
        match first.zip(last) {
            Some((first, last)) => first < times.end && last >= times.start,
            None => !self.is_bounded(),
        }
    }

    /// What has no time is only within all time.
    pub fn holds(&self, at: Option<Timestamp>) -> bool {
        if !self.is_bounded() {
            return true;
        }
        let Some(date) = at.map(|at| self.date(at)) else {
            return false;
        };
        self.since.is_none_or(|since| date >= since) && self.until.is_none_or(|until| date <= until)
    }
}

pub fn monday_of(date: Date) -> Date {
    let days_since = date.weekday().to_monday_zero_offset();
    date.saturating_sub(Span::new().days(days_since))
}

/// Reads `2026-12-01`, `today`, `yesterday`, or the day so long ago: `7d`, `2w`, `3m` or `1y`.
pub fn parse_day(text: &str, today: Date) -> Option<Date> {
    if let Ok(date) = text.parse() {
        return Some(date);
    }

    let ago = match text {
        "today" => Span::new(),
        "yesterday" => Span::new().days(1),
        _ => {
            let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
            let count: i64 = count.parse().ok()?;
            let span = match unit {
                "d" => Span::new().try_days(count),
                "w" => Span::new().try_weeks(count),
                "m" => Span::new().try_months(count),
                "y" => Span::new().try_years(count),
                _ => return None,
            };
            span.ok()?
        }
    };
    today.checked_sub(ago).ok()
}
