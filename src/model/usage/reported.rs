//! A response's `usage`, as the API reports it.

use std::str::FromStr;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{Iteration, IterationKind, Tier, Usage};
use crate::json::{self, Cursor, FromFields, FromJson, Malformed, Str};
use crate::model::Tokens;
use crate::model::compact::shared_name;

/// A `usage` object or one of its iterations, as JSON gives it.
#[derive(Clone, Debug, Default)]
pub struct Reported<'a> {
    input_tokens: Option<Count>,
    output_tokens: Option<Count>,
    cache_read_input_tokens: Option<Count>,
    cache_creation_input_tokens: Option<Count>,
    cache_creation: Option<Lifetimes>,
    kind: Option<IterationKind>,
    model: Option<Str<'a>>,
    iterations: Option<Vec<Reported<'a>>>,
    server_tool_use: Option<ServerToolUse>,
    service_tier: Option<Str<'a>>,
    inference_geo: Option<Str<'a>>,
    speed: Option<Str<'a>>,
}

impl<'a> FromFields<'a> for Reported<'a> {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor<'a>) -> Result<(), Malformed> {
        match name {
            "input_tokens" => cursor.fill(&mut self.input_tokens),
            "output_tokens" => cursor.fill(&mut self.output_tokens),
            "cache_read_input_tokens" => cursor.fill(&mut self.cache_read_input_tokens),
            "cache_creation_input_tokens" => cursor.fill(&mut self.cache_creation_input_tokens),
            "cache_creation" => cursor.fill(&mut self.cache_creation),
            "type" => cursor.fill(&mut self.kind),
            "model" => cursor.fill(&mut self.model),
            "iterations" => cursor.fill(&mut self.iterations),
            "server_tool_use" => cursor.fill(&mut self.server_tool_use),
            "service_tier" => cursor.fill(&mut self.service_tier),
            "inference_geo" => cursor.fill(&mut self.inference_geo),
            "speed" => cursor.fill(&mut self.speed),
            _ => cursor.skip(),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Lifetimes {
    ephemeral_5m_input_tokens: Option<Count>,
    ephemeral_1h_input_tokens: Option<Count>,
}

impl FromFields<'_> for Lifetimes {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor) -> Result<(), Malformed> {
        match name {
            "ephemeral_5m_input_tokens" => cursor.fill(&mut self.ephemeral_5m_input_tokens),
            "ephemeral_1h_input_tokens" => cursor.fill(&mut self.ephemeral_1h_input_tokens),
            _ => cursor.skip(),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct ServerToolUse {
    web_search_requests: Option<Count>,
}

impl FromFields<'_> for ServerToolUse {
    fn read_field(&mut self, name: &str, cursor: &mut Cursor) -> Result<(), Malformed> {
        match name {
            "web_search_requests" => cursor.fill(&mut self.web_search_requests),
            _ => cursor.skip(),
        }
    }
}

impl FromJson<'_> for IterationKind {
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        let name = cursor.string()?;
        let name = StrDeserializer::<serde_json::Error>::new(&name);
        Self::deserialize(name).map_err(|_| Malformed)
    }
}

/// A count of tokens. Some gateways and data tools write `12.0` or `"12"`.
///
/// A response's have 32 bits, so that no sum of them overflows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count<T = u32>(pub T);

impl<T: FromStr> FromJson<'_> for Count<T> {
    fn read(cursor: &mut Cursor) -> Result<Self, Malformed> {
        let json = cursor.value()?;
        if let Ok(count) = json.parse() {
            return Ok(Self(count));
        }

        let digits = json.trim_matches('"').trim_end_matches(".0");
        digits.parse().map(Self).map_err(|_| Malformed)
    }
}

impl<'de, T: FromStr> Deserialize<'de> for Count<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        json::parse(json).map_err(|_| serde::de::Error::custom("not a count of tokens"))
    }
}

fn count_or(count: Option<Count>, default: u64) -> u64 {
    count.map_or(default, |Count(count)| count.into())
}

impl Reported<'_> {
    /// Whether it counts the output under the API's own name.
    pub fn has_output(&self) -> bool {
        self.output_tokens.is_some() || self.iterations.iter().flatten().any(Self::has_output)
    }

    /// Replaces every count, those of its iterations too.
    pub fn change_counts(&mut self, change: &impl Fn(u32) -> u32) {
        let Self {
            input_tokens,
            output_tokens,
            cache_read_input_tokens,
            cache_creation_input_tokens,
            cache_creation,
            iterations,
            server_tool_use,
            kind: _,
            model: _,
            service_tier: _,
            inference_geo: _,
            speed: _,
        } = self;
        let apply = |count: &mut Option<Count>| *count = count.map(|Count(old)| Count(change(old)));

        apply(input_tokens);
        apply(output_tokens);
        apply(cache_read_input_tokens);
        apply(cache_creation_input_tokens);

        if let Some(lifetimes) = cache_creation {
            apply(&mut lifetimes.ephemeral_5m_input_tokens);
            apply(&mut lifetimes.ephemeral_1h_input_tokens);
        }
        if let Some(server_tools) = server_tool_use {
            apply(&mut server_tools.web_search_requests);
        }
        for iteration in iterations.iter_mut().flatten() {
            iteration.change_counts(change);
        }
    }

    /// The top-level counts alone, whatever the iterations say.
    pub fn top_level(&self) -> Tokens {
        let mut top_level = Iteration::default();
        self.overwrite(&mut top_level);
        top_level.tokens
    }

    fn overwrite(&self, iteration: &mut Iteration) {
        let tokens = &mut iteration.tokens;
        tokens.input = count_or(self.input_tokens, tokens.input);
        tokens.output = count_or(self.output_tokens, tokens.output);
        tokens.cache_read = count_or(self.cache_read_input_tokens, tokens.cache_read);

        if let Some(lifetimes) = &self.cache_creation {
            tokens.write_5m = count_or(lifetimes.ephemeral_5m_input_tokens, 0);
            tokens.write_1h = count_or(lifetimes.ephemeral_1h_input_tokens, 0);
            iteration.lifetime_assumed = false;
        } else if tokens.written() == 0 {
            iteration.lifetime_assumed = count_or(self.cache_creation_input_tokens, 0) > 0;
        }

        // The split can be stale: what the server writes after a tool result lasts five minutes.
        let written = count_or(self.cache_creation_input_tokens, tokens.written());
        tokens.write_1h = tokens.write_1h.min(written);
        tokens.write_5m = written - tokens.write_1h;
    }

    fn to_iteration(&self, top_level: &Iteration) -> Iteration {
        let mut iteration = Iteration {
            kind: self.kind.unwrap_or_default(),
            model: self.model.as_deref().map(shared_name),
            ..Iteration::default()
        };
        self.overwrite(&mut iteration);

        // The top level may give the lifetime that the iteration leaves out.
        let written = iteration.tokens.written();
        let lasts_an_hour = iteration.is_executor() && written == top_level.tokens.write_1h;
        if iteration.lifetime_assumed && lasts_an_hour {
            iteration.tokens.write_5m = 0;
            iteration.tokens.write_1h = written;
            iteration.lifetime_assumed = false;
        }
        iteration
    }
}

impl Usage {
    /// Counts are cumulative: a field that is present overwrites, and any other stands.
    pub fn update(&mut self, reported: &Reported) {
        reported.overwrite(&mut self.top_level);

        match reported.iterations.as_deref() {
            None | Some([]) => {}
            // Most responses have this shape, and it needs no list.
            Some([only]) if only.kind.unwrap_or_default() == IterationKind::Executor => {
                self.top_level = only.to_iteration(&self.top_level);
                self.iterations = Box::default();
            }
            Some(all) => {
                let iterations = all.iter().map(|one| one.to_iteration(&self.top_level));
                self.iterations = iterations.collect();
            }
        }

        if let Some(server_tools) = &reported.server_tool_use
            && let Some(Count(searches)) = server_tools.web_search_requests
        {
            self.web_searches = searches;
        }
        self.update_terms(reported);
    }

    fn update_terms(&mut self, reported: &Reported) {
        if let Some(tier) = reported.service_tier.as_deref() {
            self.terms.tier = match tier {
                "priority" => Tier::Priority,
                "batch" => Tier::Batch,
                _ => Tier::Standard,
            };
        }
        if let Some(speed) = reported.speed.as_deref() {
            self.terms.fast = speed == "fast";
        }
        if let Some(geo) = reported.inference_geo.as_deref() {
            self.terms.us_routing = geo == "us";
        }
    }
}

impl From<&Reported<'_>> for Usage {
    fn from(reported: &Reported) -> Self {
        let mut usage = Self::default();
        usage.update(reported);
        usage
    }
}

/// Whether JSON counts spent tokens anywhere in its structure, under any name that is in use.
pub fn mentions_token_counts(json: &[u8]) -> bool {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u)"(?:input|output|prompt|completion)(?:_t|T)okens"\s*:\s*"?[1-9]"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    COUNT.is_match(json)
}
