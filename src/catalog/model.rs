//! What the catalog records about one model.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Effort, ThinkingType};

/// A model's prices, limits and accepted settings.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Model {
    /// The id without `claude-` or a date.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub(super) built_in: bool,
    pub(super) aliases: Vec<String>,
    pub retired: bool,
    pub limited_access: bool,
    pub prices: Option<Prices>,
    pub long_context: Option<LongContext>,
    /// What fast mode multiplies the prices by.
    pub fast: Option<Decimal>,
    /// The same for inference that stays in the United States.
    pub us_routing: Option<Decimal>,
    /// What Bedrock's regional endpoints multiply the prices by.
    pub regional: Option<Decimal>,
    /// Absent where it is the catalog's usual figure.
    pub(super) bytes_per_token: Option<f64>,
    /// The context window, in tokens.
    pub context: Option<u64>,
    pub max_output: Option<u32>,
    /// A shorter prompt is not cached.
    pub min_cacheable: Option<u64>,
    /// Empty when the accepted types are not recorded.
    pub thinking: Vec<ThinkingType>,
    pub max_effort_without_thinking: Option<Effort>,
    /// Absent where it is `high`.
    pub default_effort: Option<Effort>,
    pub efforts: Vec<Effort>,
    /// Whether `tool_choice` may force a call.
    pub forced_tool: bool,
    /// Whether a request may end in an assistant message.
    pub prefill: bool,
    /// Thinking signatures cover the system prompt, the tools and all earlier content.
    pub binds_thinking: bool,
    /// Whether the beta for thinking between tool calls has any effect. Absent where it has.
    pub(super) interleaved_thinking: Option<bool>,
    /// An executor accepts advisors of its own rank or higher.
    pub rank: Option<u8>,
    /// Absent for a model that cannot advise.
    pub advice: Option<Advice>,
    /// What to offer an executor whose valid advisors are not documented.
    pub(super) likely_advisors: Vec<String>,
}

impl Model {
    /// Whether it can think between tool calls, given the beta for that.
    pub fn interleaves_thinking(&self) -> bool {
        self.interleaved_thinking.unwrap_or(true)
    }

    /// Whether it is known to take no advisor at all.
    pub(super) fn cannot_be_advised(&self) -> bool {
        self.built_in && self.rank.is_none() && self.likely_advisors.is_empty()
    }

    pub(super) fn cannot_advise(&self) -> bool {
        self.built_in && self.advice.is_none()
    }
}

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "StatedPrices")]
pub struct Prices {
    pub input: Decimal,
    pub output: Decimal,
    pub cache_read: Decimal,
    pub cache_write_5m: Decimal,
    pub cache_write_1h: Decimal,
}

/// Prices as a file gives them: those of the cache follow from the input price unless stated.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct StatedPrices {
    input: Decimal,
    output: Decimal,
    cache_read: Option<Decimal>,
    cache_write_5m: Option<Decimal>,
    cache_write_1h: Option<Decimal>,
}

impl TryFrom<StatedPrices> for Prices {
    type Error = &'static str;

    fn try_from(stated: StatedPrices) -> Result<Self, Self::Error> {
        let StatedPrices {
            input,
            output,
            cache_read,
            cache_write_5m,
            cache_write_1h,
        } = stated;

        let plausible = Decimal::ZERO..=Decimal::from(100_000);
        let all = [
            Some(input),
            Some(output),
            cache_read,
            cache_write_5m,
            cache_write_1h,
        ];
        if !all.iter().flatten().all(|price| plausible.contains(price)) {
            return Err("a price is dollars per million tokens, from 0 to 100000");
        }

        Ok(Self {
            input,
            output,
            cache_read: cache_read.unwrap_or(input / Decimal::TEN),
            cache_write_5m: cache_write_5m.unwrap_or(input * Decimal::new(125, 2)),
            cache_write_1h: cache_write_1h.unwrap_or(input * Decimal::TWO),
        })
    }
}

/// A prompt of more than `over` tokens changes the price of every token of its iteration.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongContext {
    pub over: u64,
    pub factor: Option<Decimal>,
    /// In place of the usual ones, where they do not all rise by one factor.
    pub prices: Option<Prices>,
}

/// The form in which an advisor's advice comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Advice {
    Readable,
    Encrypted,
}
