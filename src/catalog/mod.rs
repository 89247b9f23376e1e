//! Models, prices and advisor pairs, from `assets/models.toml` and the user's overrides.

mod ids;
mod options;

use foldhash::HashMap;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use ids::{is_regional, normalise};
pub use options::{Caching, Effort, Thinking, ThinkingType};

const BUILT_IN: &str = include_str!("../../assets/models.toml");

#[derive(Debug)]
pub struct Catalog {
    pub as_of: String,
    /// Dollars for one web search.
    pub web_search: Decimal,
    pub batch_factor: Decimal,
    bytes_per_token: f64,
    models: Vec<Model>,
    by_name: HashMap<String, usize>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Model {
    /// The id without `claude-` or a date.
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    built_in: bool,
    aliases: Vec<String>,
    pub retired: bool,
    pub limited_access: bool,
    pub prices: Option<Prices>,
    pub long_context: Option<LongContext>,
    pub fast: Option<Decimal>,
    pub us_routing: Option<Decimal>,
    /// What Bedrock's regional endpoints multiply the prices by.
    pub regional: Option<Decimal>,
    /// Absent where it is the catalog's usual figure.
    bytes_per_token: Option<f64>,
    pub context: Option<u64>,
    pub max_output: Option<u32>,
    pub min_cacheable: Option<u64>,
    /// Empty when the accepted types are not recorded.
    pub thinking: Vec<ThinkingType>,
    pub max_effort_without_thinking: Option<Effort>,
    pub efforts: Vec<Effort>,
    pub forced_tool: bool,
    pub prefill: bool,
    /// Thinking signatures cover the system prompt, the tools and all earlier content.
    pub binds_thinking: bool,
    /// An executor accepts advisors of its own rank or higher.
    pub rank: Option<u8>,
    /// Absent for a model that cannot advise.
    pub advice: Option<Advice>,
    likely_advisors: Vec<String>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Advice {
    Readable,
    Encrypted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Valid,
    Invalid,
    /// Not documented either way, so the API decides.
    Unknown,
}

#[derive(Debug, thiserror::Error)]
#[error("in [models.\"{model}\"]: {}", .cause.message())]
pub struct BadModel {
    model: String,
    cause: Box<toml::de::Error>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Source {
    as_of: String,
    web_search: Decimal,
    batch: Decimal,
    bytes_per_token: f64,
    models: toml::Table,
}

impl Catalog {
    pub fn built_in() -> Self {
        Self::with_overrides(toml::Table::new()).expect("the built-in catalog is valid")
    }

    /// Lays the config's `[models]` table over the built-in one, field by field.
    pub fn with_overrides(overrides: toml::Table) -> Result<Self, BadModel> {
        let mut source: Source = toml::from_str(BUILT_IN).expect("the built-in catalog is valid");
        let built_in = source.models.len();
        for (id, fields) in overrides {
            merge(
                source
                    .models
                    .entry(normalise(&id))
                    .or_insert(toml::Table::new().into()),
                fields,
            );
        }
        let (mut models, mut by_name) = (Vec::new(), HashMap::default());
        for (index, (name, fields)) in source.models.into_iter().enumerate() {
            let model = Model::deserialize(fields).map_err(|cause| BadModel {
                model: name.clone(),
                cause: cause.into(),
            })?;
            by_name.extend(model.aliases.iter().map(|alias| (normalise(alias), index)));
            by_name.insert(name.clone(), index);
            models.push(Model {
                name,
                built_in: index < built_in,
                ..model
            });
        }
        Ok(Self {
            as_of: source.as_of,
            web_search: source.web_search,
            batch_factor: source.batch,
            bytes_per_token: source.bytes_per_token,
            models,
            by_name,
        })
    }

    pub fn models(&self) -> &[Model] {
        &self.models
    }

    pub fn get(&self, id: &str) -> Option<&Model> {
        let plain = id
            .strip_prefix("claude-")
            .and_then(|name| self.by_name.get(name));
        plain
            .or_else(|| self.by_name.get(&normalise(id)))
            .map(|&index| &self.models[index])
    }

    /// About how many tokens a model makes of this much text.
    pub fn estimate_tokens(&self, model: Option<&str>, bytes: usize) -> u64 {
        let own = model.and_then(|model| self.get(model)?.bytes_per_token);
        let bytes_per_token = own.unwrap_or(self.bytes_per_token).max(1.0);
        (bytes as f64 / bytes_per_token) as u64
    }

    /// The name to show: short for a known model, as given otherwise.
    pub fn short<'a>(&'a self, id: &'a str) -> &'a str {
        self.get(id)
            .filter(|model| model.built_in)
            .map_or(id, |model| &model.name)
    }

    /// The id to send for what a person typed, who may leave out `claude-`.
    pub fn complete(&self, typed: &str) -> String {
        match self.get(typed) {
            Some(model) if model.built_in && !typed.to_ascii_lowercase().contains("claude-") => {
                format!("claude-{}", typed.to_ascii_lowercase().replace('.', "-"))
            }
            _ => typed.to_owned(),
        }
    }

    pub fn same_model(&self, one: &str, other: &str) -> bool {
        self.short(one) == self.short(other)
    }

    pub fn pairing(&self, executor: &str, advisor: &str) -> Pairing {
        let (executor, advisor) = (self.get(executor), self.get(advisor));
        let has_no_role = |model: &Model| {
            model.built_in && model.rank.is_none() && model.likely_advisors.is_empty()
        };
        if executor.is_some_and(has_no_role)
            || advisor.is_some_and(|model| model.built_in && model.advice.is_none())
        {
            return Pairing::Invalid;
        }
        match (
            executor.and_then(|model| model.rank),
            advisor.and_then(|model| model.rank),
        ) {
            (Some(needed), Some(rank)) if rank >= needed => Pairing::Valid,
            (Some(_), Some(_)) => Pairing::Invalid,
            _ => Pairing::Unknown,
        }
    }

    /// The advisors to offer for an executor, weakest first: the valid ones, or else the likely ones.
    pub fn advisors_for(&self, executor: &str) -> Vec<&Model> {
        let Some(model) = self.get(executor) else {
            return Vec::new();
        };
        let Some(needed) = model.rank else {
            return model
                .likely_advisors
                .iter()
                .filter_map(|name| self.get(name))
                .collect();
        };
        let mut valid: Vec<_> = self
            .models
            .iter()
            .filter(|m| m.advice.is_some() && m.rank >= Some(needed))
            .collect();
        valid.sort_by_key(|model| (model.rank, model.prices.map(|prices| prices.output)));
        valid
    }
}

fn merge(base: &mut toml::Value, over: toml::Value) {
    match (base, over) {
        (toml::Value::Table(base), toml::Value::Table(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(false.into()), value);
            }
        }
        (base, over) => *base = over,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_follow_the_documented_table() {
        let catalog = Catalog::built_in();
        for (executor, advisor, expected) in [
            ("sonnet-5", "opus-4-8", Pairing::Valid),
            ("haiku-4-5", "sonnet-4-6", Pairing::Valid),
            ("sonnet-5-5", "opus-4-8", Pairing::Invalid),
            ("fable-5", "opus-4-8", Pairing::Invalid),
            ("haiku-4-5", "haiku-4-5", Pairing::Invalid),
            ("opus-4-5", "fable-5-2", Pairing::Invalid),
            ("sonnet-5-6", "opus-5-6", Pairing::Unknown),
            ("sonnet-5", "opus-5-6", Pairing::Unknown),
            ("local", "opus-4-8", Pairing::Unknown),
        ] {
            assert_eq!(
                catalog.pairing(executor, advisor),
                expected,
                "{executor} + {advisor}"
            );
        }
    }

    #[test]
    fn overrides_change_one_field_and_add_models() {
        let text = "'claude-sonnet-5'.prices.input = 1.5\nlocal.prices = { input = 1, output = 2 }";
        let catalog = Catalog::with_overrides(text.parse().unwrap()).unwrap();
        let sonnet = catalog.get("claude-sonnet-5").unwrap().prices.unwrap();
        assert_eq!(
            (sonnet.input, sonnet.output),
            (Decimal::new(15, 1), Decimal::TEN)
        );
        assert_eq!(
            catalog.get("local").unwrap().prices.unwrap().cache_write_1h,
            Decimal::TWO
        );
        assert_eq!(catalog.complete("local"), "local");
        assert_eq!(catalog.complete("haiku-4.5"), "claude-haiku-4-5");
        let error = Catalog::with_overrides("local.prise = 1".parse().unwrap()).unwrap_err();
        assert!(error.to_string().contains("prise"), "{error}");
    }
}
