//! Telling Claude Code's side requests from its conversation.

use crate::json;
use crate::model::headers::{FINE_REQUEST_CLASS, REQUEST_CLASS};
use crate::model::{Role, SidePurpose, blocks_of, role_of};
use crate::transcript::journal::sink::Parts;

/// The purpose of a request that the client marks as a side request, or that is plainly one.
///
/// The less plain signs count only where the client is known to be Claude Code.
pub fn purpose_of(parts: &Parts, is_claude_code: bool) -> Option<SidePurpose> {
    let unanswered = unanswered_messages(parts);
    let last_words = unanswered
        .iter()
        .rfind(|message| role_of(message) == Role::User);
    let last_block = last_words
        .and_then(|message| blocks_of(message).pop())
        .unwrap_or_default();

    match json::text_field(parts.headers, REQUEST_CLASS).as_deref() {
        Some("main" | "subagent") => return None,
        Some("compaction") => return Some(SidePurpose::Compaction),
        Some("auxiliary") => {
            return purpose_in_header(parts)
                .or(purpose_of_block(last_block))
                .or(Some(SidePurpose::Other));
        }
        _ => {}
    }

    match purpose_of_block(last_block) {
        Some(SidePurpose::Title) if !is_lone_question(parts) => None,
        None if is_claude_code && asks_for_a_title(parts) => Some(SidePurpose::Title),
        None if is_claude_code && asks_for_a_summary(parts, unanswered, last_block) => {
            Some(SidePurpose::Compaction)
        }
        purpose => purpose,
    }
}

/// The purpose that a text block gives away by how it opens.
pub fn purpose_of_block(block: &str) -> Option<SidePurpose> {
    let quoted = json::field(block, "text").unwrap_or(block);
    if quoted.starts_with("\"[SUGGESTION MODE") {
        Some(SidePurpose::Suggestion)
    } else if quoted.starts_with("\"<session>") && quoted.contains("</session>") {
        Some(SidePurpose::Title)
    } else {
        None
    }
}

fn purpose_in_header(parts: &Parts) -> Option<SidePurpose> {
    match &*json::text_field(parts.headers, FINE_REQUEST_CLASS)? {
        "summary-extraction" => Some(SidePurpose::Title),
        "followup-generation" => Some(SidePurpose::Suggestion),
        _ => None,
    }
}

/// One message, and no tools.
pub fn is_lone_question(parts: &Parts) -> bool {
    parts.messages.len() == 1 && !has_tools(parts)
}

pub fn has_tools(parts: &Parts) -> bool {
    json::find(&parts.fields, "tools").is_some_and(|tools| tools.contains('{'))
}

/// The messages after the last answer.
fn unanswered_messages<'p>(parts: &'p Parts) -> &'p [&'p str] {
    let last_answer = parts
        .messages
        .iter()
        .rposition(|message| role_of(message) == Role::Assistant);
    &parts.messages[last_answer.map_or(0, |position| position + 1)..]
}

fn asks_for_a_title(parts: &Parts) -> bool {
    let mut value = json::find(&parts.fields, "output_config");
    for name in ["format", "schema", "properties", "title"] {
        value = value.and_then(|object| json::field(object, name));
    }
    value.is_some() && is_lone_question(parts)
}

/// A prompt may speak of a `<summary>` too, but only a side request keeps itself out of the cache.
fn asks_for_a_summary(parts: &Parts, unanswered: &[&str], last_block: &str) -> bool {
    const BREAKPOINT: &str = "\"cache_control\"";

    let answered = &parts.messages[..parts.messages.len() - unanswered.len()];
    last_block.contains("<summary>")
        && !last_block.contains(BREAKPOINT)
        && !unanswered
            .last()
            .is_some_and(|message| role_of(message) == Role::System)
        && answered
            .iter()
            .chain(unanswered)
            .rev()
            .take(4)
            .any(|message| message.contains(BREAKPOINT))
}
