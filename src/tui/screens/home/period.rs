//! The periods that the reports of Home can cover.

use jiff::Span;
use jiff::civil::Date;

use crate::analysis::period::Period;
use crate::analysis::timeline::{Calendar, Step};
use crate::timestamp::Timestamp;

/// A period that ends today. A longer one is greater.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, strum::Display)]
pub enum Recent {
    #[strum(to_string = "7 days")]
    Week,
    #[strum(to_string = "30 days")]
    Month,
    #[strum(to_string = "90 days")]
    Quarter,
    #[strum(to_string = "365 days")]
    Year,
    #[strum(to_string = "all time")]
    AllTime,
}

impl Recent {
    pub fn next(self) -> Self {
        match self {
            Self::Week => Self::Month,
            Self::Month => Self::Quarter,
            Self::Quarter => Self::Year,
            Self::Year => Self::AllTime,
            Self::AllTime => Self::Week,
        }
    }

    /// Today is one of them.
    fn days(self) -> Option<i64> {
        match self {
            Self::Week => Some(7),
            Self::Month => Some(30),
            Self::Quarter => Some(90),
            Self::Year => Some(365),
            Self::AllTime => None,
        }
    }

    pub fn calendar(self, today: Date, step: Option<Step>) -> Calendar {
        let days_before = self.days().map(|days| Span::new().days(days - 1));
        let period = Period {
            since: days_before.map(|days| today.saturating_sub(days)),
            ..Period::all_time()
        };
        Calendar {
            period,
            today,
            step,
        }
    }
}

/// The day of a moment in the user's time zone.
pub fn day_of(at: Timestamp) -> Date {
    Period::all_time().date(at)
}

/// `Today`, `Tuesday`, `Mon, Dec 7` or `Dec 7, 2025`.
pub fn day_name(day: Date, today: Date) -> String {
    let format = match (today - day).get_days() {
        0 => "Today",
        1 => "Yesterday",
        2..7 => "%A",
        ..300 if day < today => "%a, %b %-d",
        _ => "%b %-d, %Y",
    };
    day.strftime(format).to_string()
}

/// `Dec 7`, or `2025-12-07` once the year could be mistaken.
pub fn short_date(day: Date, today: Date) -> String {
    match (today - day).get_days() {
        0..300 => day.strftime("%b %-d").to_string(),
        _ => day.to_string(),
    }
}
