//! The values of the settings: changing them, showing them, and keeping them in a journal.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use rust_decimal::Decimal;
use strum::VariantArray;

use super::values::{self, Expected, MIN_ADVISOR_TOKENS};
use super::{
    ActiveProfile, Advisor, Clipboard, Guidance, INHERITED, Inherited, Notify, Resources, Setting,
    expand_home, read_text,
};
use crate::catalog::{Caching, Catalog, Effort, Family, Thinking};
use crate::json;

const DEFAULT_EXECUTOR: &str = "claude-sonnet-5";

/// A value for each [`Setting`].
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub model: String,
    /// The family whose name was given in place of `model`.
    pub model_family: Option<Family>,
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
    pub guidance: Vec<Guidance>,
    pub tools: Vec<String>,
    /// Empty unless the conversation began as another program's request.
    pub inherited: Arc<Inherited>,
    pub theme: String,
    pub clipboard: Clipboard,
    pub mouse: bool,
    pub notify: Notify,
    /// The profile that was last applied.
    pub profile: Option<Arc<ActiveProfile>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: DEFAULT_EXECUTOR.into(),
            model_family: None,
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
            inherited: Arc::default(),
            theme: "auto".into(),
            clipboard: Clipboard::Auto,
            mouse: true,
            notify: Notify::Auto,
            profile: None,
        }
    }
}

impl Settings {
    /// Sets a value as a person typed it, so `system` may name a file, and `model` a family.
    pub fn enter(&mut self, setting: Setting, value: &str, resources: &Resources) -> Result<()> {
        if setting == Setting::System
            && let Some(path) = value.strip_prefix('@')
        {
            let text = read_text(&expand_home(path.trim()))
                .map_err(|error| anyhow!("cannot read the system prompt from {path}: {error}"))?;
            return self.set(setting, &text, resources);
        }

        self.set(setting, value, resources)?;
        if setting == Setting::Model {
            self.model_family = resources.catalog.family(value);
        }
        if matches!(setting, Setting::Model | Setting::Advisor) {
            self.choose_executor(&resources.catalog);
        }
        Ok(())
    }

    /// The value in the form that [`Self::enter`] takes.
    pub fn typed(&self, setting: Setting) -> String {
        let value = self.get(setting);
        match (setting, self.model_family) {
            (Setting::Model, Some(family)) => family.to_string(),
            // The space keeps the text from being taken for the name of a file.
            (Setting::System, _) if value.starts_with('@') => format!(" {value}"),
            _ => value,
        }
    }

    /// These settings, with those that shape the screen taken from `screen`.
    pub fn on_screen(&self, screen: &Self) -> Self {
        Self {
            theme: screen.theme.clone(),
            clipboard: screen.clipboard,
            mouse: screen.mouse,
            notify: screen.notify,
            ..self.clone()
        }
    }

    fn set(&mut self, setting: Setting, value: &str, resources: &Resources) -> Result<()> {
        self.parse(setting, value.trim(), resources)
            .map_err(|expected| anyhow!("{setting} must be {expected}, not `{value}`"))
    }

    fn parse(
        &mut self,
        setting: Setting,
        value: &str,
        resources: &Resources,
    ) -> Result<(), Expected> {
        match setting {
            Setting::Model => {
                self.model = values::model(value, &resources.catalog)?;
                self.model_family = None;
            }
            Setting::Advisor => self.advisor = values::advisor(value, &resources.catalog)?,
            Setting::AdvisorCache => self.advisor_cache = values::choice(value)?,
            Setting::Cache => self.cache = values::choice(value)?,
            Setting::Effort => self.effort = values::optional(value, values::choice)?,
            // Here `off` is a choice of its own.
            Setting::Thinking if value == "default" => self.thinking = None,
            Setting::Thinking => self.thinking = Some(values::choice(value)?),
            Setting::AdvisorMaxUses => {
                self.advisor_max_uses = values::optional_count_from(1, value)?;
            }
            Setting::AdvisorMaxTokens => {
                self.advisor_max_tokens = values::optional_count_from(MIN_ADVISOR_TOKENS, value)?;
            }
            Setting::MaxAdvisorCalls => {
                self.max_advisor_calls = values::optional_count_from(0, value)?;
            }
            Setting::Budget => self.budget = values::optional(value, values::dollars)?,
            Setting::MaxTokens => self.max_tokens = values::optional_count_from(1, value)?,
            Setting::MaxSteps => self.max_steps = values::count_from(1, value)?,
            Setting::System => self.system = values::optional(value, |text| Ok(text.to_owned()))?,
            Setting::Guidance => self.guidance = values::list(value, values::choice)?,
            Setting::Tool => {
                let known = self.tool_choices(resources);
                self.tools = values::list(value, |name| values::tool(name, &known))?;
            }
            Setting::Theme => self.theme = value.to_owned(),
            Setting::Clipboard => self.clipboard = values::choice(value)?,
            Setting::Mouse => self.mouse = values::switch(value)?,
            Setting::Notify => self.notify = values::choice(value)?,
        }
        Ok(())
    }

    /// The names that the `tool` setting takes in this conversation.
    pub fn tool_choices(&self, resources: &Resources) -> Vec<String> {
        let mut names = resources.tool_names();
        if !self.inherited.tools.is_empty() {
            names.push(INHERITED.to_owned());
        }
        names
    }

    pub fn offers_tool(&self, name: &str) -> bool {
        self.tools.iter().any(|offered| offered == name)
    }

    /// The names of the MCP servers that are turned on.
    pub fn servers(&self, resources: &Resources) -> impl Iterator<Item = &str> {
        let names = self.tools.iter().map(String::as_str);
        names.filter(|&name| resources.servers.contains_key(name))
    }

    /// The value in the form that sets it.
    pub fn get(&self, setting: Setting) -> String {
        match setting {
            Setting::Model => self.model.clone(),
            Setting::Advisor => match &self.advisor {
                Advisor::Auto => "auto".into(),
                Advisor::Off => "off".into(),
                Advisor::Model(model) => model.clone(),
                Advisor::Family(family) => family.to_string(),
            },
            Setting::AdvisorCache => self.advisor_cache.to_string(),
            Setting::Cache => self.cache.to_string(),
            Setting::Effort => show(self.effort, "default"),
            Setting::Thinking => show(self.thinking, "default"),
            Setting::AdvisorMaxUses => show(self.advisor_max_uses, "off"),
            Setting::AdvisorMaxTokens => show(self.advisor_max_tokens, "off"),
            Setting::MaxAdvisorCalls => show(self.max_advisor_calls, "off"),
            Setting::Budget => show(self.budget, "off"),
            Setting::MaxTokens => show(self.max_tokens, "default"),
            Setting::MaxSteps => self.max_steps.to_string(),
            Setting::System => show(self.system.as_ref(), "off"),
            Setting::Guidance => show_list(&self.guidance),
            Setting::Tool => show_list(&self.tools),
            Setting::Theme => self.theme.clone(),
            Setting::Clipboard => self.clipboard.to_string(),
            Setting::Mouse => if self.mouse { "on" } else { "off" }.into(),
            Setting::Notify => self.notify.to_string(),
        }
    }

    /// What a journal keeps of them.
    pub fn saved(&self, catalog: &Catalog) -> BTreeMap<String, String> {
        let mut saved = BTreeMap::new();
        for &setting in Setting::VARIANTS {
            if setting.shapes_requests() {
                saved.insert(setting.to_string(), self.get(setting));
            }
        }

        // A family's newest model changes with the catalog, and a conversation is to keep its own.
        if let Advisor::Family(_) = self.advisor
            && let Some(advisor) = self.advisor_model(catalog)
        {
            saved.insert(Setting::Advisor.to_string(), advisor);
        }

        if *self.inherited != Inherited::default() {
            saved.insert(INHERITED.to_owned(), json::encode(&self.inherited));
        }
        saved
    }

    /// Takes up a journal's settings, and returns why each of the others could not be.
    ///
    /// They are only ever values, so a journal cannot make us read a file.
    pub fn restore(
        &mut self,
        saved: &BTreeMap<String, String>,
        resources: &Resources,
    ) -> Vec<String> {
        let mut problems = Vec::new();
        self.profile = None;

        // This comes first, because `tool` may refer to it.
        let inherited = saved.get(INHERITED).map_or("{}", String::as_str);
        self.inherited = serde_json::from_str(inherited).unwrap_or_else(|_| {
            problems.push("the inherited system prompt, tools and betas are damaged".to_owned());
            Arc::default()
        });

        for (name, value) in saved.iter().filter(|(name, _)| *name != INHERITED) {
            match name.parse() {
                Ok(Setting::Tool) => problems.extend(self.restore_tools(value, resources)),
                Ok(setting) if Setting::shapes_requests(setting) => {
                    if let Err(problem) = self.set(setting, value, resources) {
                        problems.push(problem.to_string());
                    }
                }
                _ => problems.push(format!("`{name}` is no setting of a conversation")),
            }
        }
        problems
    }

    /// One tool that has left the config does not cost the others.
    fn restore_tools(&mut self, saved: &str, resources: &Resources) -> Vec<String> {
        let known = self.tool_choices(resources);
        let mut problems = Vec::new();

        self.tools.clear();
        for name in values::list_items(saved) {
            match values::tool(name, &known) {
                Ok(name) => self.tools.push(name),
                Err(_) => problems.push(format!("the tool `{name}` is not in the config")),
            }
        }
        self.tools.sort();
        self.tools.dedup();
        problems
    }
}

fn show(value: Option<impl Display>, absent: &str) -> String {
    value.map_or_else(|| absent.to_owned(), |value| value.to_string())
}

fn show_list(items: &[impl Display]) -> String {
    if items.is_empty() {
        return "off".to_owned();
    }
    values::join(items, ",")
}
