//! From settings to the options of a turn's requests.

use super::guidance;
use crate::api::{AdvisorTool, Options};
use crate::config::Settings;
use crate::model::{Timestamp, TurnId, json};
use crate::session::Session;
use crate::tools;

/// With a cap on the conversation, `max_uses` stays at this until fewer calls remain, because
/// each change to the tool costs the cache and earlier thinking.
const USES_UNDER_A_CAP: u32 = 3;

/// How many more times the advisor may be called, if there is a cap.
pub fn advisor_calls_left(settings: &Settings, session: &Session) -> Option<u32> {
    Some(
        settings
            .max_advisor_calls?
            .saturating_sub(session.ledger.own().advisor_calls.unsigned_abs()),
    )
}

pub fn for_turn(settings: &Settings, session: &Session, calls_left: Option<u32>) -> Options {
    let advisor = settings
        .advisor_model(session.catalog())
        .filter(|_| calls_left != Some(0))
        .map(|model| AdvisorTool {
            model,
            max_uses: calls_left
                .map(|left| left.min(settings.advisor_max_uses.unwrap_or(USES_UNDER_A_CAP)))
                .or(settings.advisor_max_uses),
            max_tokens: settings.advisor_max_tokens,
            caching: settings.advisor_cache,
        });
    Options {
        model: settings.model.clone(),
        max_tokens: settings.max_tokens,
        system: guidance::system_prompt(
            if advisor.is_some() {
                &settings.guidance
            } else {
                &[]
            },
            settings.system.as_deref(),
        ),
        cache: settings.cache,
        effort: settings.effort,
        thinking: settings.thinking,
        advisor,
        tools: tools::definitions(settings, &session.resources),
        force_advisor: false,
        container: None,
    }
}

/// The code container that the branch last used, while it lives.
pub fn container(
    session: &Session,
    leaf: Option<TurnId>,
    options: &Options,
    now: Timestamp,
) -> Option<String> {
    const LOOK_BACK: usize = 50;
    let conversation = session.conversation();
    let runs_code = |tool: &String| json::text_field(tool, "type").is_some();
    let leaf = leaf.filter(|_| options.tools.iter().any(runs_code));
    let exchanges = conversation
        .lineage(leaf)
        .flat_map(|turn| conversation[turn].exchanges.iter().rev())
        .take(LOOK_BACK);
    let mut messages =
        exchanges.map(|&id| conversation[id].reply.message(&session.transcript.store));
    let container =
        messages.find_map(|message| json::field(&message, "container").map(String::from))?;
    let expiry =
        json::text_field(&container, "expires_at").and_then(|time| Timestamp::parse(&time));
    json::text_field(&container, "id")
        .filter(|_| expiry.is_none_or(|expiry| expiry > now))
        .map(String::from)
}
