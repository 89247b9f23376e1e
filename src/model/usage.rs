//! Token counts, as the API reports them and as they are billed.

use std::iter::Sum;
use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use strum::Display;

use super::json::Str;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tokens {
    #[serde(rename = "input_tokens")]
    pub input: u64,
    #[serde(rename = "output_tokens")]
    pub output: u64,
    #[serde(rename = "cache_read_tokens")]
    pub cache_read: u64,
    #[serde(rename = "cache_write_5m_tokens")]
    pub write_5m: u64,
    #[serde(rename = "cache_write_1h_tokens")]
    pub write_1h: u64,
}

impl Tokens {
    pub fn written(&self) -> u64 {
        self.write_5m + self.write_1h
    }

    /// Everything that the model read.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_read + self.written()
    }

    pub fn total(&self) -> u64 {
        self.prompt() + self.output
    }

    /// What this total holds beyond `part`. Further writes are taken to last as long as the part's did.
    pub fn beyond(self, part: Self) -> Self {
        let written = self.written().saturating_sub(part.written());
        let write_1h = if part.write_1h > part.write_5m {
            written
        } else {
            0
        };
        Self {
            input: self.input.saturating_sub(part.input),
            output: self.output.saturating_sub(part.output),
            cache_read: self.cache_read.saturating_sub(part.cache_read),
            write_5m: written - write_1h,
            write_1h,
        }
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|tokens| sum += tokens);
        sum
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
        self.cache_read += other.cache_read;
        self.write_5m += other.write_5m;
        self.write_1h += other.write_1h;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, Deserialize)]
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

/// One iteration: a single model's pass over the prompt.
#[derive(Clone, Debug, Default, PartialEq)]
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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    #[default]
    Standard,
    Priority,
    Batch,
}

/// What holds for a whole response and changes its price.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    pub tier: Tier,
    pub fast: bool,
    pub us_routing: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// The top-level counts, which leave out the advisor.
    top: Iteration,
    iterations: Box<[Iteration]>,
    pub web_searches: u32,
    pub terms: Terms,
}

/// 32 bits, so that no sum of counts overflows. Some gateways and data tools write `12.0` or `"12"`.
#[derive(Clone, Copy, Debug)]
struct Count(u32);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = <&RawValue>::deserialize(deserializer)?.get();
        digits
            .parse()
            .or_else(|_| digits.trim_matches('"').trim_end_matches(".0").parse())
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

/// A `usage` object or one of its iterations.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Reported<'a> {
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    cache_creation: Option<Lifetimes>,
    #[serde(rename = "type")]
    kind: Option<IterationKind>,
    model: Option<Str<'a>>,
    iterations: Option<Vec<Reported<'a>>>,
    server_tool_use: Option<ServerToolUse>,
    service_tier: Option<Str<'a>>,
    inference_geo: Option<Str<'a>>,
    speed: Option<Str<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Lifetimes {
    ephemeral_5m_input_tokens: Option<Count>,
    ephemeral_1h_input_tokens: Option<Count>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct ServerToolUse {
    web_search_requests: Option<Count>,
}

impl Reported<'_> {
    fn overwrite(&self, pass: &mut Iteration) {
        let tokens = &mut pass.tokens;
        let or =
            |count: Option<Count>, earlier: u64| count.map_or(earlier, |Count(count)| count.into());
        tokens.input = or(self.input_tokens, tokens.input);
        tokens.output = or(self.output_tokens, tokens.output);
        tokens.cache_read = or(self.cache_read_input_tokens, tokens.cache_read);
        if let Some(lifetimes) = &self.cache_creation {
            tokens.write_5m = or(lifetimes.ephemeral_5m_input_tokens, 0);
            tokens.write_1h = or(lifetimes.ephemeral_1h_input_tokens, 0);
            pass.lifetime_assumed = false;
        } else if tokens.written() == 0 {
            pass.lifetime_assumed = or(self.cache_creation_input_tokens, 0) > 0;
        }
        // The split can be stale: what the server writes after a tool result lasts five minutes.
        let written = or(self.cache_creation_input_tokens, tokens.written());
        tokens.write_1h = tokens.write_1h.min(written);
        tokens.write_5m = written - tokens.write_1h;
    }

    fn to_pass(&self, top: &Iteration) -> Iteration {
        let model = self.model.as_deref().map(Arc::from);
        let mut pass = Iteration {
            kind: self.kind.unwrap_or_default(),
            model,
            ..Iteration::default()
        };
        self.overwrite(&mut pass);
        if pass.lifetime_assumed
            && pass.is_executor()
            && pass.tokens.written() == top.tokens.write_1h
        {
            (
                pass.tokens.write_5m,
                pass.tokens.write_1h,
                pass.lifetime_assumed,
            ) = (0, top.tokens.write_1h, false);
        }
        pass
    }
}

impl Usage {
    pub fn of(tokens: Tokens) -> Self {
        Self {
            top: Iteration {
                tokens,
                ..Iteration::default()
            },
            ..Self::default()
        }
    }

    /// Counts are cumulative: a field that is present overwrites, and any other stands.
    pub fn update(&mut self, reported: &Reported) {
        reported.overwrite(&mut self.top);
        match reported.iterations.as_deref() {
            None | Some([]) => {}
            // Most responses have this shape, and it needs no list.
            Some([only]) if only.kind.unwrap_or_default() == IterationKind::Executor => {
                (self.top, self.iterations) = (only.to_pass(&self.top), Box::default());
            }
            Some(all) => {
                self.iterations = all
                    .iter()
                    .map(|iteration| iteration.to_pass(&self.top))
                    .collect()
            }
        }
        if let Some(Count(count)) = reported
            .server_tool_use
            .as_ref()
            .and_then(|used| used.web_search_requests)
        {
            self.web_searches = count;
        }
        self.terms.tier = match reported.service_tier.as_deref() {
            Some("priority") => Tier::Priority,
            Some("batch") => Tier::Batch,
            Some(_) => Tier::Standard,
            None => self.terms.tier,
        };
        self.terms.fast = reported
            .speed
            .as_deref()
            .map_or(self.terms.fast, |speed| speed == "fast");
        self.terms.us_routing = reported
            .inference_geo
            .as_deref()
            .map_or(self.terms.us_routing, |geo| geo == "us");
    }

    /// What is billed: the iterations, or the top level when there are none. Never both.
    pub fn iterations(&self) -> &[Iteration] {
        if self.iterations.is_empty() {
            std::slice::from_ref(&self.top)
        } else {
            &self.iterations
        }
    }

    pub fn top_level(&self) -> Tokens {
        self.top.tokens
    }

    /// How full the window is. The top level would count the context once per iteration.
    pub fn context(&self) -> u64 {
        self.iterations()
            .iter()
            .rfind(|pass| pass.is_executor())
            .unwrap_or(&self.top)
            .tokens
            .total()
    }
}

impl From<&Reported<'_>> for Usage {
    fn from(reported: &Reported) -> Self {
        let mut usage = Self::default();
        usage.update(reported);
        usage
    }
}
