//! A response's `usage`, as it is billed.

mod reported;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::Display;

pub use reported::{Count, Reported, mentions_token_counts};

use super::Tokens;

/// Who ran an iteration, and why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Deserialize, Serialize)]
#[strum(serialize_all = "lowercase")]
pub enum IterationKind {
    #[default]
    #[serde(rename = "message")]
    Executor,
    #[serde(rename = "advisor_message")]
    Advisor,
    #[serde(rename = "compaction")]
    Compaction,
    #[serde(rename = "fallback_message")]
    Fallback,
    #[serde(other)]
    Other,
}

/// A single model's run over the prompt.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Iteration {
    pub kind: IterationKind,
    pub model: Option<Arc<str>>,
    pub tokens: Tokens,
    /// Some cache writes came with no lifetime, and count as five-minute writes.
    pub lifetime_assumed: bool,
}

impl Iteration {
    pub fn is_executor(&self) -> bool {
        matches!(self.kind, IterationKind::Executor | IterationKind::Fallback)
    }

    pub fn is_advisor(&self) -> bool {
        self.kind == IterationKind::Advisor
    }
}

/// The API's `service_tier`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Deserialize, Serialize)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    #[default]
    Standard,
    Priority,
    Batch,
    /// No tier of the API's: the response came from a replay, and no model ran.
    Replay,
}

/// What holds for a whole response and changes its price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Terms {
    pub tier: Tier,
    pub fast: bool,
    pub us_routing: bool,
    /// It went through one of Bedrock's regional endpoints.
    pub regional: bool,
}

impl Terms {
    pub fn is_replayed(self) -> bool {
        self.tier == Tier::Replay
    }
}

/// All that a response has reported of its usage.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Usage {
    /// The top-level counts, which leave out the advisor.
    top_level: Iteration,
    iterations: Box<[Iteration]>,
    pub web_searches: u32,
    pub terms: Terms,
}

impl Usage {
    /// What is billed: the iterations, or the top level when there are none. Never both.
    pub fn iterations(&self) -> &[Iteration] {
        if self.iterations.is_empty() {
            std::slice::from_ref(&self.top_level)
        } else {
            &self.iterations
        }
    }

    pub fn has(&self, kind: IterationKind) -> bool {
        self.iterations()
            .iter()
            .any(|iteration| iteration.kind == kind)
    }

    /// Every request has a prompt, so usage without one is a placeholder, or under other names.
    pub fn has_prompt(&self) -> bool {
        self.iterations()
            .iter()
            .any(|iteration| iteration.tokens.prompt() > 0)
    }

    pub fn top_level(&self) -> Tokens {
        self.top_level.tokens
    }

    pub(super) fn top_level_mut(&mut self) -> &mut Tokens {
        &mut self.top_level.tokens
    }

    /// Whether the iterations are listed, as opposed to being the top level.
    pub(super) fn lists_iterations(&self) -> bool {
        !self.iterations.is_empty()
    }

    /// The size of the prompt as it was sent, which is all that the start of a stream reports.
    pub fn first_prompt(&self) -> u64 {
        self.iterations()
            .first()
            .map_or(0, |first| first.tokens.prompt())
    }

    /// How full the window is. The top level would count the context once per iteration.
    pub fn context(&self) -> u64 {
        let last = self
            .iterations()
            .iter()
            .rfind(|iteration| iteration.is_executor());
        last.unwrap_or(&self.top_level).tokens.total()
    }
}
