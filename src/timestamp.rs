//! Points in time as transcripts record them. Nothing here reads a clock.

use std::ops::{Add, Range};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize,
)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub const ALL: Range<Self> = Self(i64::MIN)..Self(i64::MAX);

    pub fn parse(rfc3339: &str) -> Option<Self> {
        let time: jiff::Timestamp = rfc3339.parse().ok()?;
        Some(Self(time.as_millisecond()))
    }

    /// The same moment for work with calendars and zones.
    pub fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
    }

    pub fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// Zero if `earlier` is in fact later: logged times do step backwards.
    pub fn since(self, earlier: Self) -> Duration {
        let millis = self.0.saturating_sub(earlier.0);
        Duration::from_millis(millis.try_into().unwrap_or(0))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        let millis = span.as_millis().try_into().unwrap_or(i64::MAX);
        Self(self.0.saturating_add(millis))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
        Self(0) + since_epoch.unwrap_or_default()
    }
}
