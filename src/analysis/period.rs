//! The days that a report covers.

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

    pub fn is_bounded(&self) -> bool {
        self.since.is_some() || self.until.is_some()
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
