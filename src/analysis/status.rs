//! What a status line says: one conversation and today, with what Claude Code tells of the moment.

use std::path::PathBuf;

use rust_decimal::Decimal;

use crate::cost::{Amount, Certainty, Sums};
use crate::json;
use crate::session::LatestResponse;
use crate::timestamp::Timestamp;

/// The client adds up in floating point.
const ROUNDING_USD: Decimal = Decimal::from_parts(1, 0, 0, false, 6);

/// What Claude Code gives its status line on standard input. Any field may be missing.
#[derive(Debug, Default)]
pub struct StatusInput {
    pub transcript_path: Option<PathBuf>,
    pub session_id: Option<String>,
    pub model_id: Option<String>,
    pub model_name: Option<String>,
    /// The client's own total. It has requests that the log gets only when the client ends.
    client_usd: Option<Decimal>,
    context_tokens: Option<u64>,
    context_size: Option<u64>,
    context_share: Option<f64>,
    cache: Option<CacheState>,
}

/// Whether the next request would find its prompt in the cache.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CacheState {
    Warm { until: Option<Timestamp> },
    Cold,
}

/// The figures of a status line.
#[derive(Debug)]
pub struct Status {
    pub conversation: Sums,
    pub today: Amount,
    pub model: Option<String>,
    pub context_tokens: Option<u64>,
    /// From 0 to 1.
    pub context_share: Option<f64>,
    pub cache: Option<CacheState>,
}

/// What the logs say.
pub struct Logged<'a> {
    pub conversation: Sums,
    pub latest: Option<&'a LatestResponse>,
    /// The context window of the latest response's model.
    pub context_size: Option<u64>,
    pub today: Amount,
}

impl StatusInput {
    /// `None` if it is no JSON object. A field of the wrong type counts as missing.
    pub fn parse(text: &str) -> Option<Self> {
        let fixed = json::fix_surrogates(text);
        let input = fixed.trim();
        if !json::is_object(input) {
            return None;
        }

        let part = |name| json::field(input, name).unwrap_or_default();
        let text_in = |object, name| json::text_field(object, name).map(String::from);
        let window = part("context_window");

        Some(Self {
            transcript_path: text_in(input, "transcript_path").map(PathBuf::from),
            session_id: text_in(input, "session_id"),
            model_id: text_in(part("model"), "id"),
            model_name: text_in(part("model"), "display_name"),
            client_usd: number(part("cost"), "total_cost_usd").and_then(|usd| usd.try_into().ok()),
            context_tokens: prompt_tokens(json::field(window, "current_usage")),
            context_size: number(window, "context_window_size").map(|size| size as u64),
            context_share: number(window, "used_percentage").map(|percent| percent / 100.0),
            cache: cache_state(part("prompt_cache")),
        })
    }
}

fn number(object: &str, name: &str) -> Option<f64> {
    let number: f64 = json::field(object, name)?.parse().ok()?;
    (0.0..1e15).contains(&number).then_some(number)
}

fn prompt_tokens(usage: Option<&str>) -> Option<u64> {
    let usage = usage?;
    let cached = ["cache_creation_input_tokens", "cache_read_input_tokens"];
    let cached: f64 = cached.iter().filter_map(|name| number(usage, name)).sum();
    Some((number(usage, "input_tokens")? + cached) as u64)
}

fn cache_state(cache: &str) -> Option<CacheState> {
    let expires = number(cache, "expires_at");
    let until = expires.map(|seconds| Timestamp((seconds * 1000.0) as i64));

    match json::field(cache, "warm")? {
        "true" => Some(CacheState::Warm { until }),
        "false" => Some(CacheState::Cold),
        _ => None,
    }
}

impl Status {
    pub fn of(input: &StatusInput, logged: Logged, now: Timestamp) -> Self {
        let mut conversation = logged.conversation;
        let mut today = logged.today;

        let client_usd = input.client_usd.unwrap_or_default();
        if client_usd > conversation.total.usd + ROUNDING_USD {
            conversation.total = conversation.total.no_surer_than(Certainty::AtLeast);
            today = today.no_surer_than(Certainty::AtLeast);
        }

        let logged_tokens = logged.latest.map(|latest| latest.context_tokens);
        let context_tokens = input.context_tokens.or(logged_tokens);
        let context_size = input.context_size.or(logged.context_size);
        let share = context_tokens
            .zip(context_size.filter(|size| *size > 0))
            .map(|(tokens, size)| tokens as f64 / size as f64);

        let cache = match input.cache.or_else(|| logged_cache(logged.latest?)) {
            Some(CacheState::Warm { until: Some(until) }) if until <= now => Some(CacheState::Cold),
            state => state,
        };

        Self {
            conversation,
            today,
            model: input.model_name.clone().or(input.model_id.clone()),
            context_tokens,
            context_share: input.context_share.or(share),
            cache,
        }
    }
}

fn logged_cache(latest: &LatestResponse) -> Option<CacheState> {
    let until = latest.at? + latest.cache_lifetime?;
    Some(CacheState::Warm { until: Some(until) })
}
