//! Builds a request body from what was asked for and what the model accepts.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use serde::Serialize;
use serde_json::{Value, json};

use crate::catalog::{Caching, Catalog, Effort, Model, Thinking, ThinkingType};
use crate::json;
use crate::model::history::Target;
use crate::model::rules::Allowance;
use crate::model::{ADVISOR_TOOL, RequestSetup, images};

pub const API_VERSION: &str = "2023-06-01";
pub(super) const BETA_HEADER: &str = "anthropic-beta";
const ADVISOR_BETA: &str = "advisor-tool-2026-03-01";
const BINDING_BETA: &str = "thinking-binding-controls-2026-08-01";

const USUAL_MAX_TOKENS: u32 = 32_000;
/// For a model whose own limit is not known.
const CAUTIOUS_MAX_TOKENS: u32 = 8192;
pub const MIN_THINKING_BUDGET: u32 = 1024;

/// What a request is asked to have, whether or not its model accepts that.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub model: String,
    pub max_tokens: Option<u32>,
    /// As JSON: a string, or a list of blocks.
    pub system: Option<String>,
    pub cache: Caching,
    pub effort: Option<Effort>,
    pub thinking: Option<Thinking>,
    pub advisor: Option<AdvisorTool>,
    /// The other tools' definitions, as JSON.
    pub tools: Vec<String>,
    pub force_advisor: bool,
    pub container: Option<String>,
    pub diagnostics: Option<Diagnostics>,
    /// Betas beyond those that the other options need.
    pub betas: Vec<String>,
}

/// Asks the API to say how the request differs from an earlier one, if it misses the cache.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnostics {
    pub previous_message_id: Option<String>,
}

/// The advisor's entry in `tools`.
#[derive(Clone, Debug)]
pub struct AdvisorTool {
    pub model: String,
    /// The cap on calls in one turn, however many requests that takes.
    pub max_uses: Option<u32>,
    pub max_tokens: Option<u32>,
    pub caching: Caching,
    /// How many of the other tools come before it.
    pub position: usize,
}

/// A request that lacks only its messages.
#[derive(Clone, Debug)]
pub struct Plan {
    fields: Vec<Field>,
    pub setup: RequestSetup,
    pub target: Target,
    pub allowance: Allowance,
    pub max_tokens: u32,
    /// Whether `tool_choice` can make this model consult the advisor.
    pub can_force: bool,
    drops_stale_thinking: bool,
    other_betas: Vec<String>,
}

#[derive(Clone, Debug)]
struct Field {
    name: &'static str,
    json: String,
}

/// A request that is ready to be sent.
#[derive(Clone, Debug)]
pub struct ApiRequest {
    pub body: String,
    pub betas: Vec<String>,
    /// The `anthropic-version`, where it is not counsel's own.
    pub version: Option<String>,
}

/// The options that depend on the model, brought within what it accepts.
struct Accepted {
    max_tokens: u32,
    effort: Option<Effort>,
    thinking: Option<ThinkingType>,
    binds_thinking: bool,
    can_force: bool,
}

impl Accepted {
    fn new(catalog: &Catalog, options: &Options) -> Self {
        let known = catalog.get(&options.model);
        let max_tokens = match known.and_then(|model| model.max_output) {
            Some(limit) => options.max_tokens.unwrap_or(USUAL_MAX_TOKENS).min(limit),
            None => options.max_tokens.unwrap_or(CAUTIOUS_MAX_TOKENS),
        };

        let Some(model) = known.filter(|model| model.has_known_settings()) else {
            return Self::as_asked(options, max_tokens);
        };
        let effort = options
            .effort
            .filter(|effort| model.efforts.contains(effort));
        let thinking = thinking_type(model, options.thinking, effort, max_tokens);
        Self {
            max_tokens,
            effort,
            thinking,
            binds_thinking: model.binds_thinking,
            can_force: model.forced_tool && thinking != Some(ThinkingType::Enabled),
        }
    }

    /// A model that we know nothing of gets no more than was asked for.
    fn as_asked(options: &Options, max_tokens: u32) -> Self {
        let thinking = options.thinking.map(|choice| match choice {
            Thinking::Off => ThinkingType::Disabled,
            Thinking::Summarized | Thinking::Omitted => ThinkingType::Adaptive,
        });
        Self {
            max_tokens,
            effort: options.effort,
            thinking,
            binds_thinking: false,
            can_force: false,
        }
    }

    /// Asked for on every request, so that no later change of tools or system prompt can cause a 400.
    fn drops_stale_thinking(&self) -> bool {
        self.binds_thinking && self.thinking == Some(ThinkingType::Adaptive)
    }

    fn thinking_field(&self, choice: Option<Thinking>) -> Option<Value> {
        let kind = self.thinking?;
        let mut field = json!({ "type": kind });

        if kind == ThinkingType::Enabled {
            field["budget_tokens"] = (self.max_tokens / 2).max(MIN_THINKING_BUDGET).into();
        }
        if matches!(kind, ThinkingType::Adaptive | ThinkingType::Enabled) {
            field["display"] = match choice {
                None | Some(Thinking::Summarized) => "summarized".into(),
                Some(Thinking::Omitted | Thinking::Off) => "omitted".into(),
            };
        }
        if self.drops_stale_thinking() {
            field["block_binding"] = json!({ "prefix_mismatch_behavior": "drop_block" });
        }
        Some(field)
    }
}

fn thinking_type(
    model: &Model,
    choice: Option<Thinking>,
    effort: Option<Effort>,
    max_tokens: u32,
) -> Option<ThinkingType> {
    if choice == Some(Thinking::Off)
        && let Some(off) = model.thinking_off(effort)
    {
        return Some(off);
    }

    let on = model.thinking_on();
    let lacks_room = on == ThinkingType::Enabled && max_tokens <= MIN_THINKING_BUDGET;
    (!lacks_room).then_some(on)
}

fn cache_control(caching: Caching) -> Option<Value> {
    (caching != Caching::Off).then(|| json!({ "type": "ephemeral", "ttl": caching.to_string() }))
}

impl AdvisorTool {
    pub fn to_json(&self, catalog: &Catalog) -> String {
        let mut tool = json!({ "type": ADVISOR_TOOL, "name": "advisor", "model": self.model });
        if let Some(max_uses) = self.max_uses {
            tool["max_uses"] = max_uses.into();
        }
        if let Some(max_tokens) = self.max_tokens {
            let own_limit = catalog.get(&self.model).and_then(|model| model.max_output);
            tool["max_tokens"] = max_tokens.min(own_limit.unwrap_or(u32::MAX)).into();
        }
        if let Some(caching) = cache_control(self.caching) {
            tool["caching"] = caching;
        }
        tool.to_string()
    }
}

fn tools_field(catalog: &Catalog, options: &Options) -> Option<String> {
    let mut tools = options.tools.clone();
    if let Some(advisor) = &options.advisor {
        tools.insert(advisor.position.min(tools.len()), advisor.to_json(catalog));
    }
    (!tools.is_empty()).then(|| json::array(&tools))
}

/// The body's fields in their order, without `messages`.
fn fields(catalog: &Catalog, options: &Options, accepted: &Accepted) -> Vec<Field> {
    let forces_advisor = options.force_advisor && accepted.can_force && options.advisor.is_some();
    let tool_choice = forces_advisor.then(|| json!({ "type": "tool", "name": "advisor" }));
    let thinking = accepted.thinking_field(options.thinking);
    let output_config = accepted.effort.map(|effort| json!({ "effort": effort }));
    let cache_control = cache_control(options.cache);

    let candidates = [
        ("model", Some(json::quote(&options.model))),
        ("max_tokens", Some(accepted.max_tokens.to_string())),
        ("stream", Some("true".to_owned())),
        ("system", options.system.clone()),
        ("tools", tools_field(catalog, options)),
        ("tool_choice", tool_choice.as_ref().map(json::encode)),
        ("thinking", thinking.as_ref().map(json::encode)),
        ("output_config", output_config.as_ref().map(json::encode)),
        ("cache_control", cache_control.as_ref().map(json::encode)),
        ("container", options.container.as_deref().map(json::quote)),
        (
            "diagnostics",
            options.diagnostics.as_ref().map(json::encode),
        ),
    ];
    candidates
        .into_iter()
        .filter_map(|(name, json)| Some(Field { name, json: json? }))
        .collect()
}

/// What the model and the tools allow the history.
fn allowance(catalog: &Catalog, options: &Options) -> Allowance {
    let window = catalog.get(&options.model).and_then(|model| model.context);
    let is_wait_tool = |tool: &String| {
        json::text_field(tool, "type").is_some_and(|kind| kind.starts_with("wait_"))
    };

    Allowance {
        max_images: images::max_images(window),
        running_results: options.tools.iter().any(is_wait_tool),
        ..Allowance::default()
    }
}

impl Plan {
    /// Works out every field but the messages, leaving out what the model would reject.
    pub fn new(catalog: &Catalog, options: &Options) -> Self {
        let accepted = Accepted::new(catalog, options);
        let fields = fields(catalog, options, &accepted);

        let mut setup = RequestSetup::default();
        for field in &fields {
            setup.set(field.name, &field.json);
        }

        let drops_stale_thinking = accepted.drops_stale_thinking();
        let is_strict = accepted.binds_thinking && !drops_stale_thinking;
        let target = Target {
            has_advisor: options.advisor.is_some(),
            strict_binding: is_strict.then(|| setup.binding()),
        };

        Self {
            fields,
            setup,
            target,
            allowance: allowance(catalog, options),
            max_tokens: accepted.max_tokens,
            can_force: accepted.can_force,
            drops_stale_thinking,
            other_betas: options.betas.clone(),
        }
    }

    /// One field of the body, as JSON.
    pub fn field(&self, name: &str) -> Option<&str> {
        let field = self.fields.iter().find(|field| field.name == name)?;
        Some(&field.json)
    }

    /// The name and the JSON of each field of the body, given the JSON of `messages`.
    pub fn fields<'a>(&'a self, messages: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let planned = self.fields.iter().map(|field| (field.name, &*field.json));
        planned.chain([("messages", messages)])
    }

    pub fn request(&self, messages: &[String], history_has_advice: bool) -> ApiRequest {
        let mut betas = Vec::new();
        // The advisor's beta is needed for its blocks too, long after the tool is gone.
        if self.target.has_advisor || history_has_advice {
            betas.push(ADVISOR_BETA.to_owned());
        }
        if self.drops_stale_thinking {
            betas.push(BINDING_BETA.to_owned());
        }
        for beta in &self.other_betas {
            if !betas.contains(beta) {
                betas.push(beta.clone());
            }
        }

        let body = json::object(self.fields(&json::array(messages)));
        ApiRequest {
            body,
            betas,
            version: None,
        }
    }
}

impl ApiRequest {
    /// The headers that belong to the request itself, apart from credentials.
    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let version = self
            .version
            .as_ref()
            .and_then(|version| version.parse().ok());
        headers.insert(
            "anthropic-version",
            version.unwrap_or(HeaderValue::from_static(API_VERSION)),
        );

        // An inherited beta is outside text, and one that no header can hold must not cost the others.
        let is_sendable = |beta: &&str| HeaderValue::from_str(beta).is_ok();
        let betas = self.betas.iter().map(String::as_str).filter(is_sendable);
        let betas = Vec::from_iter(betas).join(",");
        if !betas.is_empty()
            && let Ok(betas) = betas.parse()
        {
            headers.insert(BETA_HEADER, betas);
        }
        headers
    }
}
