//! The things that make a request miss the cache.

use std::time::Duration;

use strum::{Display, EnumDiscriminants};

use super::Difference;
use crate::catalog::{Caching, Effort};

/// All that is known of why one miss happened.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub reason: Reason,
    /// What happened just before, where the reason says only which part of the request changed.
    pub trigger: Option<Reason>,
    /// `None` where there was no cache to break.
    pub broke_at: Option<Break>,
}

/// The cause of a miss, with its particulars.
#[derive(Clone, Debug, PartialEq, EnumDiscriminants)]
#[strum_discriminants(
    name(Cause),
    doc = "A kind of reason, under its name in JSON.",
    derive(Display, Hash, PartialOrd, Ord),
    strum(serialize_all = "snake_case")
)]
pub enum Reason {
    CachingOff,
    AdvisorCachingOff,
    TooShort {
        least: u64,
    },
    Expired {
        idle: Duration,
        lifetime: Caching,
    },
    ModelChanged {
        from: String,
        to: String,
    },
    EffortChanged {
        from: Effort,
        to: Effort,
    },
    /// These three have no difference where only the API's diagnostics tell of the change.
    ToolsChanged(Option<Difference>),
    SystemChanged(Option<Difference>),
    MessagesChanged(Option<Difference>),
    SettingChanged(Difference),
    Compaction,
    ResultsCleared,
    /// The breakpoint lay this many positions past the last write.
    Lookback {
        positions: usize,
    },
    SkillCall,
    ToolSearch,
    ClientUpdated {
        from: String,
        to: String,
    },
    /// A new prompt came, and what was before it was not read.
    HistoryRewritten,
    /// The request after this one read the older cache again.
    StrayRequest,
    Unknown,
}

impl Reason {
    pub fn difference(&self) -> Option<&Difference> {
        match self {
            Self::ToolsChanged(difference)
            | Self::SystemChanged(difference)
            | Self::MessagesChanged(difference) => difference.as_ref(),
            Self::SettingChanged(difference) => Some(difference),
            _ => None,
        }
    }
}

impl Cause {
    /// Whether the transcript only shows that this came just before the miss.
    pub fn is_only_likely(self) -> bool {
        matches!(
            self,
            Self::Lookback
                | Self::SkillCall
                | Self::ToolSearch
                | Self::ClientUpdated
                | Self::HistoryRewritten
                | Self::StrayRequest
        )
    }
}

/// Where the part of the prompt that was still read ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Break {
    /// Nothing was read.
    Start,
    /// Less was read than the first request sent.
    Preamble { read: u64 },
    /// All was read up to the response on this line, which is 0 in a conversation with no file.
    Message { read: u64, line: u32 },
}
