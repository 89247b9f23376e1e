//! Models, prices and advisor pairs, from `assets/models.toml` and the user's overrides.

mod family;
mod ids;
mod model;
mod options;

use foldhash::HashMap;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json;

pub use family::Family;
use ids::without_date;
pub use ids::{is_regional, normalise};
pub use model::{Advice, LongContext, Model, Prices};
pub use options::{Caching, Effort, Thinking, ThinkingType};

/// `assets/models.toml`, as the build script wrote it out.
const BUILT_IN: &str = include_str!(concat!(env!("OUT_DIR"), "/models.json"));
const IS_VALID: &str = "the built-in catalog is valid";

/// Every known model, found by any spelling of its id.
#[derive(Debug)]
pub struct Catalog {
    /// The date of the prices.
    pub as_of: String,
    /// Dollars for one web search.
    pub web_search: Decimal,
    pub batch_factor: Decimal,
    bytes_per_token: f64,
    models: Vec<Model>,
    by_name: HashMap<String, usize>,
    /// The config's `[models]` table, as text.
    overrides: String,
}

/// Whether the API accepts an advisor for an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    Valid,
    Invalid,
    /// Not documented either way, so the API decides.
    Unknown,
}

/// An entry of the config's `[models]` table cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("in [models.\"{model}\"]: {}", .cause.message())]
pub struct BadModel {
    model: String,
    cause: Box<toml::de::Error>,
}

/// The layout of `assets/models.toml`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Source<'a> {
    as_of: String,
    web_search: Decimal,
    batch: Decimal,
    bytes_per_token: f64,
    #[serde(borrow)]
    models: &'a RawValue,
}

impl Catalog {
    pub fn built_in() -> Self {
        Self::with_overrides(toml::Table::new()).expect(IS_VALID)
    }

    /// Lays the config's `[models]` table over the built-in one, field by field.
    pub fn with_overrides(overrides: toml::Table) -> Result<Self, BadModel> {
        let source: Source = serde_json::from_str(BUILT_IN).expect(IS_VALID);
        let mut catalog = Self {
            as_of: source.as_of,
            web_search: source.web_search,
            batch_factor: source.batch,
            bytes_per_token: source.bytes_per_token,
            models: Vec::new(),
            by_name: HashMap::default(),
            overrides: overrides.to_string(),
        };

        let mut changes = toml::Table::new();
        for (id, fields) in overrides {
            let entry = changes.entry(normalise(&id));
            merge(entry.or_insert(toml::Table::new().into()), fields);
        }

        for (name, fields) in json::fields(source.models.get()) {
            let mut model = match changes.remove(&*name) {
                Some(changes) => {
                    let mut fields = serde_json::from_str(fields).expect(IS_VALID);
                    merge(&mut fields, changes);
                    configured_model(&name, fields)?
                }
                None => serde_json::from_str(fields).expect(IS_VALID),
            };
            model.built_in = true;
            catalog.add(name.into(), model);
        }

        for (name, fields) in changes {
            let model = configured_model(&name, fields)?;
            catalog.add(name, model);
        }
        Ok(catalog)
    }

    fn add(&mut self, name: String, mut model: Model) {
        model.name = name;

        let index = self.models.len();
        for alias in &model.aliases {
            self.by_name.insert(normalise(alias), index);
        }
        self.by_name.insert(model.name.clone(), index);
        self.models.push(model);
    }

    /// All that it was made from. If any price changes, so does this.
    pub fn source(&self) -> [&str; 2] {
        [BUILT_IN, &self.overrides]
    }

    /// The one id that reports give a model, however a file spells it.
    pub fn canonical(&self, spelling: &str) -> String {
        self.complete(self.short(spelling))
    }

    pub fn models(&self) -> &[Model] {
        &self.models
    }

    pub fn get(&self, id: &str) -> Option<&Model> {
        // Most ids need no normalising, which allocates.
        let plain = id.strip_prefix("claude-").unwrap_or_default();
        let index = match self.by_name.get(without_date(plain)) {
            Some(index) => index,
            None => self.by_name.get(&normalise(id))?,
        };
        Some(&self.models[*index])
    }

    /// About how many tokens a model makes of this much text.
    pub fn estimate_tokens(&self, model: Option<&str>, bytes: usize) -> u64 {
        let own = model.and_then(|model| self.get(model)?.bytes_per_token);
        let bytes_per_token = own.unwrap_or(self.bytes_per_token).max(1.0);
        (bytes as f64 / bytes_per_token) as u64
    }

    /// The name to show: short for a known model, as given otherwise.
    pub fn short<'a>(&'a self, id: &'a str) -> &'a str {
        match self.get(id) {
            Some(model) if model.built_in => &model.name,
            _ => id,
        }
    }

    /// The id to send for what a person typed, who may leave out `claude-`.
    pub fn complete(&self, typed: &str) -> String {
        let lowercase = typed.to_ascii_lowercase();
        let is_built_in = self.get(typed).is_some_and(|model| model.built_in);

        if !is_built_in || lowercase.contains("claude-") {
            return typed.to_owned();
        }
        format!("claude-{}", lowercase.replace('.', "-"))
    }

    pub fn same_model(&self, one: &str, other: &str) -> bool {
        self.short(one) == self.short(other)
    }

    pub fn pairing(&self, executor: &str, advisor: &str) -> Pairing {
        let executor = self.get(executor);
        let advisor = self.get(advisor);
        if executor.is_some_and(Model::cannot_be_advised)
            || advisor.is_some_and(Model::cannot_advise)
        {
            return Pairing::Invalid;
        }

        let needed_rank = executor.and_then(|model| model.rank);
        let advisor_rank = advisor.and_then(|model| model.rank);
        match (needed_rank, advisor_rank) {
            (Some(needed), Some(rank)) if rank >= needed => Pairing::Valid,
            (Some(_), Some(_)) => Pairing::Invalid,
            _ => Pairing::Unknown,
        }
    }

    /// The advisors to offer for an executor, weakest first: the valid ones, or else the likely ones.
    pub fn advisors_for(&self, executor: &str) -> Vec<&Model> {
        let Some(executor) = self.get(executor) else {
            return Vec::new();
        };
        if executor.rank.is_none() {
            let likely = executor.likely_advisors.iter();
            return likely.filter_map(|name| self.get(name)).collect();
        }

        let mut valid: Vec<_> = self
            .models
            .iter()
            .filter(|model| model.advice.is_some() && model.rank >= executor.rank)
            .collect();
        valid.sort_by_key(|model| (model.rank, model.prices.map(|prices| prices.output)));
        valid
    }
}

fn configured_model(name: &str, fields: toml::Value) -> Result<Model, BadModel> {
    Model::deserialize(fields).map_err(|cause| BadModel {
        model: name.to_owned(),
        cause: cause.into(),
    })
}

/// Tables merge key by key, and any other value replaces what was there.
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
