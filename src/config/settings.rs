//! The settings. One name serves on the command line, in the config and after a slash.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use rust_decimal::Decimal;
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use anyhow::anyhow;

use super::Resources;
use crate::catalog::{Caching, Catalog, Effort, Pairing, Thinking};

const DEFAULT_EXECUTOR: &str = "claude-sonnet-5";
/// Its advice is readable, which that of the newer advisors is not.
const DEFAULT_ADVISOR: &str = "claude-opus-4-8";
pub const LEAST_ADVISOR_TOKENS: u32 = 1024;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Setting {
    Model,
    Advisor,
    AdvisorCache,
    Cache,
    Effort,
    Thinking,
    AdvisorMaxUses,
    AdvisorMaxTokens,
    MaxAdvisorCalls,
    Budget,
    MaxTokens,
    MaxSteps,
    System,
    Guidance,
    Tool,
    Theme,
    Clipboard,
    Mouse,
}

impl Setting {
    /// What its value looks like, and what it does.
    pub fn help(self) -> (&'static str, &'static str) {
        match self {
            Self::Model => ("MODEL", "The executor; `claude-` may be left out"),
            Self::Advisor => ("MODEL|off", "The model that the executor may consult"),
            Self::AdvisorCache => ("off|5m|1h", "Cache the advisor's prompt between its calls"),
            Self::Cache => ("off|5m|1h", "Cache the executor's prompt between requests"),
            Self::Effort => (
                "LEVEL",
                "How hard the executor works: low, medium, high, xhigh, max or default",
            ),
            Self::Thinking => (
                "summarized|omitted|off",
                "Show the executor's thinking, hide it, or turn it off",
            ),
            Self::AdvisorMaxUses => ("N|off", "The most advisor calls in one request"),
            Self::AdvisorMaxTokens => {
                ("N|off", "The most tokens of one piece of advice, from 1024")
            }
            Self::MaxAdvisorCalls => ("N|off", "The most advisor calls in the conversation"),
            Self::Budget => (
                "DOLLARS|off",
                "Stop before the next request once this much is spent",
            ),
            Self::MaxTokens => ("N|default", "The most tokens of one executor answer"),
            Self::MaxSteps => ("N", "The most rounds of tool calls in one turn"),
            Self::System => ("TEXT|@FILE|off", "The system prompt"),
            Self::Guidance => (
                "coding,brief|off",
                "Tell the executor when to consult, and the advisor to be brief",
            ),
            Self::Tool => (
                "NAME",
                "Offer a tool: web-search, web-fetch, code, bash, or one from the config",
            ),
            Self::Theme => (
                "NAME",
                "The colours: auto, dark, light, high-contrast, ansi, or your own",
            ),
            Self::Clipboard => ("auto|system|osc52", "How copied text reaches the clipboard"),
            Self::Mouse => (
                "on|off",
                "Use the mouse here, or leave it to the terminal's own selection",
            ),
        }
    }

    /// Whether it belongs to the conversation, and so is kept in its journal, rather than to the screen.
    pub fn shapes_requests(self) -> bool {
        !matches!(self, Self::Theme | Self::Clipboard | Self::Mouse)
    }

    /// Whether several values can be on at once.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Tool | Self::Guidance)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Advisor {
    /// Not chosen: whichever suits the executor.
    Auto,
    Off,
    Model(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Guidance {
    Brief,
    Coding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum BuiltInTool {
    WebSearch,
    WebFetch,
    Code,
    Bash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Clipboard {
    Auto,
    System,
    Osc52,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub model: String,
    pub advisor: Advisor,
    pub advisor_cache: Caching,
    pub cache: Caching,
    pub effort: Option<Effort>,
    pub thinking: Option<Thinking>,
    pub advisor_max_uses: Option<u32>,
    pub advisor_max_tokens: Option<u32>,
    pub max_advisor_calls: Option<u32>,
    pub budget: Option<Decimal>,
    pub max_tokens: Option<u32>,
    pub max_steps: u32,
    pub system: Option<String>,
    /// Lists are sorted, so that the same choice always makes the same request.
    pub guidance: Vec<Guidance>,
    pub tools: Vec<String>,
    pub theme: String,
    pub clipboard: Clipboard,
    pub mouse: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: DEFAULT_EXECUTOR.into(),
            advisor: Advisor::Auto,
            advisor_cache: Caching::Off,
            cache: Caching::FiveMinutes,
            effort: None,
            thinking: None,
            advisor_max_uses: None,
            advisor_max_tokens: None,
            max_advisor_calls: None,
            budget: None,
            max_tokens: None,
            max_steps: 25,
            system: None,
            guidance: Vec::new(),
            tools: Vec::new(),
            theme: "auto".into(),
            clipboard: Clipboard::Auto,
            mouse: true,
        }
    }
}

fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(separator)
}

fn choice<T: FromStr + VariantArray + Display>(value: &str) -> Result<T, String> {
    value
        .to_lowercase()
        .parse()
        .map_err(|_| format!("one of {}", join(T::VARIANTS, ", ")))
}

fn at_least(least: u32, value: &str) -> Result<u32, String> {
    value
        .parse()
        .ok()
        .filter(|count| *count >= least)
        .ok_or_else(|| format!("a whole number from {least}"))
}

impl Settings {
    /// Sets a value as a person typed it, so `system` may name a file.
    pub fn enter(
        &mut self,
        setting: Setting,
        value: &str,
        resources: &Resources,
    ) -> anyhow::Result<()> {
        match value
            .strip_prefix('@')
            .filter(|_| setting == Setting::System)
        {
            Some(path) => {
                let text = super::read_text(&super::expand_home(path.trim()));
                let text = text.map_err(|error| {
                    anyhow!("cannot read the system prompt from {path}: {error}")
                })?;
                self.set(setting, &text, resources)
            }
            None => self.set(setting, value, resources),
        }
    }

    fn set(&mut self, setting: Setting, value: &str, resources: &Resources) -> anyhow::Result<()> {
        let wanted = self.parse(setting, value.trim(), resources);
        wanted.map_err(|expected| anyhow!("{setting} must be {expected}, not `{value}`"))
    }

    fn parse(
        &mut self,
        setting: Setting,
        value: &str,
        resources: &Resources,
    ) -> Result<(), String> {
        let given = (!matches!(value, "off" | "none" | "default" | "")).then_some(value);
        let count = |least| given.map(|value| at_least(least, value)).transpose();
        let list = || {
            given
                .into_iter()
                .flat_map(|value| value.split([',', ' ', '+']))
                .filter(|item| !item.is_empty())
        };
        let model = || match given
            .filter(|name| !name.contains(|c: char| c.is_whitespace() || c.is_control()))
        {
            Some(name) => Ok(resources.catalog.complete(name)),
            None => Err("a model id (see `counsel models`)".to_owned()),
        };
        match setting {
            Setting::Model => self.model = model()?,
            Setting::Advisor if matches!(value, "auto" | "default" | "on") => {
                self.advisor = Advisor::Auto
            }
            Setting::Advisor if given.is_none() => self.advisor = Advisor::Off,
            Setting::Advisor => self.advisor = Advisor::Model(model()?),
            Setting::AdvisorCache => self.advisor_cache = choice(value)?,
            Setting::Cache => self.cache = choice(value)?,
            Setting::Effort => self.effort = given.map(choice).transpose()?,
            Setting::Thinking => {
                self.thinking = (value != "default").then(|| choice(value)).transpose()?
            }
            Setting::AdvisorMaxUses => self.advisor_max_uses = count(1)?,
            Setting::AdvisorMaxTokens => self.advisor_max_tokens = count(LEAST_ADVISOR_TOKENS)?,
            Setting::MaxAdvisorCalls => self.max_advisor_calls = count(0)?,
            Setting::Budget => {
                let dollars = |text: &str| {
                    text.trim_start_matches('$')
                        .parse()
                        .ok()
                        .filter(Decimal::is_sign_positive)
                };
                self.budget = given
                    .map(|text| dollars(text).ok_or("dollars, such as 2.50"))
                    .transpose()?;
            }
            Setting::MaxTokens => self.max_tokens = count(1)?,
            Setting::MaxSteps => self.max_steps = at_least(1, value)?,
            Setting::System => self.system = given.map(String::from),
            Setting::Guidance => {
                self.guidance = sorted(list().map(choice).collect::<Result<_, _>>()?)
            }
            Setting::Tool => {
                let known = resources.tool_names();
                let check = |name: &str| known.iter().find(|known| *known == name).cloned();
                self.tools = sorted(
                    list()
                        .map(check)
                        .collect::<Option<_>>()
                        .ok_or_else(|| format!("among {}", known.join(", ")))?,
                );
            }
            Setting::Theme => self.theme = value.to_owned(),
            Setting::Clipboard => self.clipboard = choice(value)?,
            Setting::Mouse if matches!(value, "on" | "off" | "true" | "false") => {
                self.mouse = matches!(value, "on" | "true")
            }
            Setting::Mouse => return Err("on or off".into()),
        }
        Ok(())
    }

    /// The value in the form that sets it.
    pub fn get(&self, setting: Setting) -> String {
        fn or(value: Option<impl Display>, absent: &str) -> String {
            value.map_or_else(|| absent.to_owned(), |value| value.to_string())
        }
        let list = |joined: String| or((!joined.is_empty()).then_some(joined), "off");
        match (setting, &self.advisor) {
            (Setting::Model, _) => self.model.clone(),
            (Setting::Advisor, Advisor::Auto) => "auto".into(),
            (Setting::Advisor, Advisor::Off) => "off".into(),
            (Setting::Advisor, Advisor::Model(model)) => model.clone(),
            (Setting::AdvisorCache, _) => self.advisor_cache.to_string(),
            (Setting::Cache, _) => self.cache.to_string(),
            (Setting::Effort, _) => or(self.effort, "default"),
            (Setting::Thinking, _) => or(self.thinking, "default"),
            (Setting::AdvisorMaxUses, _) => or(self.advisor_max_uses, "off"),
            (Setting::AdvisorMaxTokens, _) => or(self.advisor_max_tokens, "off"),
            (Setting::MaxAdvisorCalls, _) => or(self.max_advisor_calls, "off"),
            (Setting::Budget, _) => or(self.budget, "off"),
            (Setting::MaxTokens, _) => or(self.max_tokens, "default"),
            (Setting::MaxSteps, _) => self.max_steps.to_string(),
            (Setting::System, _) => or(self.system.as_ref(), "off"),
            (Setting::Guidance, _) => list(join(&self.guidance, ",")),
            (Setting::Tool, _) => list(self.tools.join(",")),
            (Setting::Theme, _) => self.theme.clone(),
            (Setting::Clipboard, _) => self.clipboard.to_string(),
            (Setting::Mouse, _) => if self.mouse { "on" } else { "off" }.into(),
        }
    }

    /// What a journal keeps of them.
    pub fn saved(&self) -> BTreeMap<String, String> {
        let kept = Setting::VARIANTS
            .iter()
            .filter(|setting| setting.shapes_requests());
        kept.map(|&setting| (setting.to_string(), self.get(setting)))
            .collect()
    }

    /// Takes up a journal's settings. They are only ever values, so a journal cannot make us read a file.
    pub fn restore(
        &mut self,
        saved: &BTreeMap<String, String>,
        resources: &Resources,
    ) -> Vec<anyhow::Error> {
        let known = saved.iter().filter_map(|(name, value)| {
            Some((
                name.parse()
                    .ok()
                    .filter(|s: &Setting| s.shapes_requests())?,
                value,
            ))
        });
        known
            .filter_map(|(setting, value)| self.set(setting, value, resources).err())
            .collect()
    }

    /// The advisor's model id, if there is to be one.
    pub fn advisor_model(&self, catalog: &Catalog) -> Option<String> {
        match &self.advisor {
            Advisor::Off => None,
            Advisor::Model(model) => Some(model.clone()),
            Advisor::Auto if catalog.pairing(&self.model, DEFAULT_ADVISOR) == Pairing::Valid => {
                Some(DEFAULT_ADVISOR.into())
            }
            Advisor::Auto => {
                let mut choices = catalog.advisors_for(&self.model);
                choices.retain(|model| !model.limited_access);
                let other = choices
                    .iter()
                    .find(|model| !catalog.same_model(&model.name, &self.model));
                other
                    .or(choices.first())
                    .map(|model| catalog.complete(&model.name))
            }
        }
    }

    /// Refuses a pair that is known to be invalid.
    pub fn check_pair(&self, catalog: &Catalog) -> anyhow::Result<()> {
        let Some(advisor) = self
            .advisor_model(catalog)
            .filter(|advisor| catalog.pairing(&self.model, advisor) == Pairing::Invalid)
        else {
            return Ok(());
        };
        let choices = catalog
            .advisors_for(&self.model)
            .into_iter()
            .map(|model| model.name.as_str());
        let (advisor, executor) = (catalog.short(&advisor), catalog.short(&self.model));
        Err(anyhow!(
            "{advisor} cannot advise {executor}. Valid advisors for it: {}",
            join(choices.chain(["off"]), ", ")
        ))
    }

    /// Where a request will differ from these settings, or may not be accepted.
    pub fn notes(&self, catalog: &Catalog) -> Vec<String> {
        let (name, mut notes) = (catalog.short(&self.model), Vec::new());
        let advisor = self.advisor_model(catalog);
        if let Some(advisor) = advisor
            .as_ref()
            .filter(|advisor| catalog.pairing(&self.model, advisor) == Pairing::Unknown)
        {
            notes.push(format!(
                "{name} with {} is not a documented pair; the API will decide",
                catalog.short(advisor)
            ));
        }
        let Some(model) = catalog.get(&self.model) else {
            let unenforced = if self.budget.is_some() {
                " and the budget cannot count it"
            } else {
                ""
            };
            notes.push(format!(
                "{name} is not in the catalog, so it is unpriced{unenforced}"
            ));
            return notes;
        };
        if model.retired {
            notes.push(format!("{name} is retired on the Claude API"));
        }
        let effort = self.effort.filter(|effort| model.efforts.contains(effort));
        if let (true, Some(wanted), None) = (model.has_known_settings(), self.effort, effort) {
            notes.push(format!(
                "{name} takes no effort `{wanted}`, so none is sent"
            ));
        }
        if model.has_known_settings()
            && self.thinking == Some(Thinking::Off)
            && model.thinking_off(effort).is_none()
        {
            notes.push(format!(
                "{name} cannot turn thinking off here, so it is only hidden"
            ));
        }
        if let Some(most) = model
            .max_output
            .filter(|most| self.max_tokens > Some(*most))
        {
            notes.push(format!("{name} writes at most {most} tokens"));
        }
        notes
    }
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items.dedup();
    items
}
