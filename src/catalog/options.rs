//! The choices that a request can make, and what each comes to on a given model.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::Model;

/// The `thinking.type` of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ThinkingType {
    Adaptive,
    Enabled,
    Disabled,
    BetweenTools,
}

/// The `output_config.effort` of a request.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    Deserialize,
    Serialize,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// How long a prompt stays cached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantArray)]
pub enum Caching {
    #[default]
    #[strum(serialize = "off")]
    Off,
    #[strum(serialize = "5m")]
    FiveMinutes,
    #[strum(serialize = "1h")]
    OneHour,
}

impl Caching {
    pub fn lifetime(self) -> Duration {
        match self {
            Self::Off => Duration::ZERO,
            Self::FiveMinutes => Duration::from_secs(5 * 60),
            Self::OneHour => Duration::from_secs(60 * 60),
        }
    }
}

/// Thinking as a person chooses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
pub enum Thinking {
    #[strum(
        to_string = "summarized",
        serialize = "summarised",
        serialize = "on",
        serialize = "adaptive"
    )]
    Summarized,
    #[strum(to_string = "omitted", serialize = "hidden")]
    Omitted,
    #[strum(to_string = "off", serialize = "disabled")]
    Off,
}

impl Model {
    /// Whether the catalog records which settings the model accepts.
    pub fn has_known_settings(&self) -> bool {
        !self.thinking.is_empty()
    }

    /// The type that turns thinking off, if there is one at this effort.
    pub fn thinking_off(&self, effort: Option<Effort>) -> Option<ThinkingType> {
        if let Some(most) = self.max_effort_without_thinking
            && effort > Some(most)
        {
            return None;
        }

        [ThinkingType::Disabled, ThinkingType::BetweenTools]
            .into_iter()
            .find(|kind| self.thinking.contains(kind))
    }

    pub fn thinking_on(&self) -> ThinkingType {
        if self.thinking.contains(&ThinkingType::Adaptive) {
            ThinkingType::Adaptive
        } else {
            ThinkingType::Enabled
        }
    }
}
