//! Builds a request body from what was asked for and what the model accepts.

use serde_json::json;

use crate::catalog::{Caching, Catalog, Effort, Model, Thinking, ThinkingType};
use crate::model::history::Target;
use crate::model::{ADVISOR_TOOL, Setup, json};

pub const API_VERSION: &str = "2023-06-01";
const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

const USUAL_MAX_TOKENS: u32 = 32_000;
/// For a model whose own limit is not known.
const CAUTIOUS_MAX_TOKENS: u32 = 8192;
pub const LEAST_THINKING_BUDGET: u32 = 1024;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: String,
    pub max_tokens: Option<u32>,
    pub system: Option<String>,
    pub cache: Caching,
    pub effort: Option<Effort>,
    pub thinking: Option<Thinking>,
    pub advisor: Option<AdvisorTool>,
    /// Definitions, as JSON.
    pub tools: Vec<String>,
    pub force_advisor: bool,
    pub container: Option<String>,
}

#[derive(Clone, Debug)]
pub struct AdvisorTool {
    pub model: String,
    pub max_uses: Option<u32>,
    pub max_tokens: Option<u32>,
    pub caching: Caching,
}

/// A request that lacks only its messages.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Values are JSON. `messages` holds its place with an empty one.
    pub fields: Vec<(&'static str, String)>,
    pub setup: Setup,
    pub target: Target,
    /// Whether `tool_choice` can make this model consult the advisor.
    pub can_force: bool,
    drops_stale_thinking: bool,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub body: String,
    pub betas: Vec<&'static str>,
}

fn cache_control(caching: Caching) -> Option<serde_json::Value> {
    (caching != Caching::Off).then(|| json!({ "type": "ephemeral", "ttl": caching.to_string() }))
}

impl AdvisorTool {
    fn to_json(&self, catalog: &Catalog) -> String {
        let own_limit = catalog
            .get(&self.model)
            .and_then(|model| model.max_output)
            .unwrap_or(u32::MAX);
        let mut tool = json!({ "type": ADVISOR_TOOL, "name": "advisor", "model": self.model });
        let max_tokens = self.max_tokens.map(|most| most.min(own_limit).into());
        for (name, value) in [
            ("max_uses", self.max_uses.map(Into::into)),
            ("max_tokens", max_tokens),
            ("caching", cache_control(self.caching)),
        ] {
            if let Some(value) = value {
                tool[name] = value;
            }
        }
        tool.to_string()
    }
}

impl Plan {
    pub fn new(catalog: &Catalog, options: &Options) -> Self {
        let known = catalog.get(&options.model);
        let model = known.filter(|model| model.has_known_settings());
        let limit = known.and_then(|model| model.max_output);
        let max_tokens = options.max_tokens.unwrap_or(if limit.is_some() {
            USUAL_MAX_TOKENS
        } else {
            CAUTIOUS_MAX_TOKENS
        });
        let max_tokens = max_tokens.min(limit.unwrap_or(u32::MAX));
        let effort = options
            .effort
            .filter(|effort| model.is_none_or(|model| model.efforts.contains(effort)));
        let thinking = thinking_type(model, options.thinking, effort, max_tokens);
        let binds = model.is_some_and(|model| model.binds_thinking);
        // Asked for on every request, so that no later change of tools or system prompt can earn a 400.
        let drops_stale_thinking = binds && thinking == Some(ThinkingType::Adaptive);
        let can_force =
            model.is_some_and(|model| model.forced_tool) && thinking != Some(ThinkingType::Enabled);

        let thinking = thinking.map(|kind| {
            let mut value = json!({ "type": kind });
            if kind == ThinkingType::Enabled {
                value["budget_tokens"] = (max_tokens / 2).max(LEAST_THINKING_BUDGET).into();
            }
            if matches!(kind, ThinkingType::Adaptive | ThinkingType::Enabled) {
                let is_shown = options
                    .thinking
                    .is_none_or(|choice| choice == Thinking::Summarized);
                value["display"] = if is_shown { "summarized" } else { "omitted" }.into();
            }
            if drops_stale_thinking {
                value["block_binding"] = json!({ "prefix_mismatch_behavior": "drop_block" });
            }
            value.to_string()
        });
        let tools: Vec<_> = options
            .advisor
            .iter()
            .map(|advisor| advisor.to_json(catalog))
            .chain(options.tools.clone())
            .collect();
        let forces = options.force_advisor && can_force && options.advisor.is_some();
        let fields = [
            ("model", Some(json::quote(&options.model))),
            ("max_tokens", Some(max_tokens.to_string())),
            ("stream", Some("true".to_owned())),
            ("system", options.system.as_deref().map(json::quote)),
            ("tools", (!tools.is_empty()).then(|| json::array(&tools))),
            (
                "tool_choice",
                forces.then(|| json!({ "type": "tool", "name": "advisor" }).to_string()),
            ),
            ("thinking", thinking),
            (
                "output_config",
                effort.map(|effort| json!({ "effort": effort }).to_string()),
            ),
            (
                "cache_control",
                cache_control(options.cache).map(|control| control.to_string()),
            ),
            ("container", options.container.as_deref().map(json::quote)),
            ("messages", Some(String::new())),
        ];
        let fields: Vec<_> = fields
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        let mut setup = Setup::default();
        fields
            .iter()
            .for_each(|(name, value)| setup.set(name, value));
        let strict_binding = (binds && !drops_stale_thinking).then(|| setup.binding());
        let target = Target {
            has_advisor: options.advisor.is_some(),
            strict_binding,
        };
        Self {
            fields,
            setup,
            target,
            can_force,
            drops_stale_thinking,
        }
    }

    /// The advisor's beta is needed for its blocks too, long after the tool is gone.
    pub fn request(&self, messages: &[String], history_has_advice: bool) -> Request {
        let messages = json::array(messages);
        let body = json::object(self.fields.iter().map(|(name, value)| {
            (
                name,
                if *name == "messages" {
                    &messages
                } else {
                    value
                },
            )
        }));
        let betas = [
            (ADVISOR_BETA, self.target.has_advisor || history_has_advice),
            (BINDING_BETA, self.drops_stale_thinking),
        ];
        Request {
            body,
            betas: betas
                .into_iter()
                .filter_map(|(beta, wanted)| wanted.then_some(beta))
                .collect(),
        }
    }
}

fn thinking_type(
    model: Option<&Model>,
    choice: Option<Thinking>,
    effort: Option<Effort>,
    max_tokens: u32,
) -> Option<ThinkingType> {
    let Some(model) = model else {
        return choice.map(|choice| {
            if choice == Thinking::Off {
                ThinkingType::Disabled
            } else {
                ThinkingType::Adaptive
            }
        });
    };
    let off = model
        .thinking_off(effort)
        .filter(|_| choice == Some(Thinking::Off));
    Some(off.unwrap_or(model.thinking_on()))
        .filter(|kind| *kind != ThinkingType::Enabled || max_tokens > LEAST_THINKING_BUDGET)
}

impl Request {
    /// The headers that belong to the request itself, apart from credentials.
    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let mut headers = vec![
            ("content-type", "application/json".to_owned()),
            ("anthropic-version", API_VERSION.to_owned()),
        ];
        headers.extend((!self.betas.is_empty()).then(|| ("anthropic-beta", self.betas.join(","))));
        headers
    }
}
