//! Settings for a conversation that another program began, from its last request.

use std::io;

use serde_json::{Map, Value};

use super::settings::CopiedSettings;
use crate::catalog::Catalog;
use crate::config::{INHERITED, Inherited, Setting};
use crate::json;
use crate::model::TurnId;
use crate::transcript::Transcript;

/// Fields that are about one request, not about how the conversation goes on.
const PASSING_FIELDS: [&str; 6] = [
    "anthropic_version",
    "cache_control",
    "container",
    "diagnostics",
    "metadata",
    "stream",
];

/// The fields of a request, other than its messages. Each is taken out as it is dealt with.
type Fields = Map<String, Value>;

pub(super) fn from_other_program(
    source: &Transcript,
    leaf: Option<TurnId>,
    catalog: &Catalog,
) -> io::Result<CopiedSettings> {
    let mut settings = CopiedSettings::default();
    inherit_models_of_last_response(&mut settings, source, leaf, catalog);

    // A request that is rebuilt from a Claude Code log does not count: a chat cannot stand in for that agent.
    let conversation = &source.conversation;
    let Some(last) = conversation.last_exchange(leaf, |exchange| exchange.sent().is_some()) else {
        return Ok(settings);
    };
    let fields = read_fields(&source.request_body(last)?.unwrap_or_default());
    let headers = source.request_headers(last)?.unwrap_or_default();

    // A bare list of messages says nothing of how it was sent.
    if !fields.is_empty() {
        inherit_request(&mut settings, fields, &headers, catalog);
    }
    Ok(settings)
}

fn read_fields(body: &str) -> Fields {
    let mut fields = Fields::new();
    for (name, value) in json::fields(body) {
        if name == "messages" {
            continue;
        }
        if let Ok(value) = serde_json::from_str::<Value>(value)
            && !value.is_null()
        {
            fields.insert(name.into_owned(), value);
        }
    }
    fields
}

fn inherit_models_of_last_response(
    settings: &mut CopiedSettings,
    source: &Transcript,
    leaf: Option<TurnId>,
    catalog: &Catalog,
) {
    let conversation = &source.conversation;
    let Some(last) = conversation.last_exchange(leaf, |exchange| exchange.model().is_some()) else {
        return;
    };
    let id = last.model_id().unwrap_or_default();

    match catalog.get(id) {
        Some(model) if model.retired => {
            let note = format!("not restored: the model {id}, which is retired");
            settings.notes.push(note);
        }
        Some(model) => {
            settings.set(Setting::Model, &model.name);
            if let Some(advisor) = last.advisor() {
                settings.set(Setting::Advisor, &**advisor);
            }
        }
        // Its request says what was asked for.
        None if last.sent().is_some_and(|sent| sent.setup.model.is_some()) => {}
        None => {
            let note = format!("not restored: the model {id}, which is not in the catalog");
            settings.notes.push(note);
        }
    }
}

fn inherit_request(
    settings: &mut CopiedSettings,
    mut fields: Fields,
    headers: &str,
    catalog: &Catalog,
) {
    fields.retain(|name, _| !PASSING_FIELDS.contains(&name.as_str()));

    if let Some(Value::String(model)) = fields.shift_remove("model")
        && !catalog.get(&model).is_some_and(|model| model.retired)
    {
        settings.set(Setting::Model, model);
    }
    inherit_effort_and_length(settings, &mut fields);

    let mut inherited = Inherited {
        system: take_system(&mut fields),
        betas: take_betas(&mut fields, headers),
        ..Inherited::default()
    };
    inherit_tools(settings, &mut inherited, &mut fields);

    // The config's system prompt, guidance and tools would make it another conversation.
    let tool = if inherited.tools.is_empty() {
        "off"
    } else {
        INHERITED
    };
    settings.set(Setting::Tool, tool);
    settings.set(Setting::System, inherited.system_text().unwrap_or_default());
    settings.set(Setting::Guidance, "off");
    settings
        .saved
        .insert(INHERITED.to_owned(), json::encode(&inherited));

    if !fields.is_empty() {
        let names = Vec::from_iter(fields.keys().map(String::as_str)).join(", ");
        settings
            .notes
            .push(format!("not restored: the request's {names}"));
    }
}

fn inherit_effort_and_length(settings: &mut CopiedSettings, fields: &mut Fields) {
    if let Some(max_tokens) = fields.shift_remove("max_tokens") {
        settings.set(Setting::MaxTokens, max_tokens.to_string());
    }

    if let Some(thinking) = fields.shift_remove("thinking") {
        if thinking["type"] == "disabled" {
            settings.set(Setting::Thinking, "off");
        } else if thinking["display"] == "omitted" {
            settings.set(Setting::Thinking, "omitted");
        }
    }

    if let Some(Value::Object(mut config)) = fields.shift_remove("output_config") {
        if let Some(Value::String(effort)) = config.shift_remove("effort") {
            settings.set(Setting::Effort, effort);
        }
        for (name, value) in config {
            fields.insert(format!("output_config.{name}"), value);
        }
    }
}

fn take_system(fields: &mut Fields) -> Value {
    let mut system = fields.shift_remove("system").unwrap_or_default();
    if let Value::Array(blocks) = &mut system {
        for block in blocks {
            remove_breakpoint(block);
        }
    }
    system
}

/// Breakpoints are for the sender to place: theirs and ours together could pass the limit of four.
fn remove_breakpoint(item: &mut Value) {
    if let Value::Object(fields) = item {
        fields.shift_remove("cache_control");
    }
}

/// They are in a header, but a request that was saved from an SDK or for Bedrock has them in its body.
fn take_betas(fields: &mut Fields, headers: &str) -> Vec<String> {
    let header = json::text_field(headers, "anthropic-beta").unwrap_or_default();
    let mut betas: Vec<_> = header
        .split(',')
        .map(|beta| beta.trim().to_owned())
        .collect();

    for name in ["betas", "anthropic_beta"] {
        if let Some(Value::Array(listed)) = fields.shift_remove(name) {
            betas.extend(listed.iter().filter_map(Value::as_str).map(String::from));
        }
    }
    betas.retain(|beta| !beta.is_empty());
    betas
}

fn inherit_tools(settings: &mut CopiedSettings, inherited: &mut Inherited, fields: &mut Fields) {
    settings.set(Setting::Advisor, "off");
    let Some(Value::Array(tools)) = fields.shift_remove("tools") else {
        return;
    };

    for mut tool in tools {
        let kind = tool["type"].as_str().unwrap_or_default();
        if kind.starts_with("advisor_") {
            inherited.advisor_position = inherited.tools.len();
            inherit_advisor(settings, &tool);
        } else if kind != "mcp_toolset" {
            // A toolset is left with its `mcp_servers`, whose tokens were never kept.
            remove_breakpoint(&mut tool);
            inherited.tools.push(tool);
        }
    }
}

fn inherit_advisor(settings: &mut CopiedSettings, tool: &Value) {
    let count = |name| {
        tool[name]
            .as_u64()
            .map_or("off".to_owned(), |count| count.to_string())
    };
    let cache = match &tool["caching"] {
        Value::Null => "off",
        caching => caching["ttl"].as_str().unwrap_or("5m"),
    };

    settings.set(Setting::Advisor, tool["model"].as_str().unwrap_or("auto"));
    settings.set(Setting::AdvisorMaxUses, count("max_uses"));
    settings.set(Setting::AdvisorMaxTokens, count("max_tokens"));
    settings.set(Setting::AdvisorCache, cache);
}
