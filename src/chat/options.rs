//! From settings to the options of a turn's requests.

use std::sync::Arc;

use super::guidance;
use super::spent::Spent;
use crate::api::{AdvisorTool, Options};
use crate::catalog::Catalog;
use crate::config::{Guidance, Settings};
use crate::json;
use crate::session::Session;
use crate::tools::{self, mcp::Listing};

/// With a cap on the conversation, `max_uses` stays at this until fewer calls remain, because
/// each change to the tool costs the cache and earlier thinking.
const USES_UNDER_A_CAP: u32 = 3;

/// How many more times the advisor may be called, if there is a cap.
pub fn advisor_calls_left(settings: &Settings, session: &Session) -> Option<u32> {
    let cap = settings.max_advisor_calls?;
    Some(cap.saturating_sub(Spent::in_session(session).advisor_calls))
}

/// The options of a turn's requests, from the settings. `calls_left` caps the advisor.
///
/// The tools of MCP servers are not among them, since a turn has to wait for those.
pub fn for_turn(settings: &Settings, session: &Session, calls_left: Option<u32>) -> Options {
    let advisor = advisor_tool(settings, session.catalog(), calls_left);
    let guidance: &[_] = match advisor {
        Some(_) => &settings.guidance,
        None => &[],
    };

    // What is sent must be what the journal has, or a resume would change the request.
    let secrets = session.transcript.secrets();
    let mask = |json: String| secrets.mask_json(&json).into_owned();

    Options {
        model: settings.model.clone(),
        max_tokens: settings.max_tokens,
        system: system_json(settings, guidance).map(mask),
        cache: settings.cache,
        effort: settings.effort,
        thinking: settings.thinking,
        advisor,
        tools: tools(settings, session, &[]),
        force_advisor: false,
        container: None,
        diagnostics: None,
        betas: settings.inherited.betas.clone(),
    }
}

/// The definitions of all tools but the advisor, masked as the journal will have them.
pub fn tools(settings: &Settings, session: &Session, listings: &[Arc<Listing>]) -> Vec<String> {
    let secrets = session.transcript.secrets();
    let definitions = tools::definitions(settings, &session.resources, listings);
    let masked = definitions.iter().map(|tool| secrets.mask_json(tool));
    masked.map(String::from).collect()
}

fn advisor_tool(
    settings: &Settings,
    catalog: &Catalog,
    calls_left: Option<u32>,
) -> Option<AdvisorTool> {
    let max_uses = match calls_left {
        Some(0) => return None,
        Some(left) => Some(left.min(settings.advisor_max_uses.unwrap_or(USES_UNDER_A_CAP))),
        None => settings.advisor_max_uses,
    };

    Some(AdvisorTool {
        model: settings.advisor_model(catalog)?,
        max_uses,
        max_tokens: settings.advisor_max_tokens,
        caching: settings.advisor_cache,
        position: settings.inherited.advisor_position,
    })
}

/// An inherited system prompt keeps its blocks for as long as nothing changes its text.
fn system_json(settings: &Settings, guidance: &[Guidance]) -> Option<String> {
    let text = guidance::system_prompt(guidance, settings.system.as_deref())?;
    if settings.inherited.system_text().as_ref() == Some(&text) {
        return Some(json::encode(&settings.inherited.system));
    }
    Some(json::quote(&text))
}
