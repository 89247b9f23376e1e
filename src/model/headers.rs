//! Which HTTP headers may be kept, and what Claude Code says in them.

use super::{Digest, Owner};
use crate::json;

pub const SESSION_ID: &str = "x-claude-code-session-id";
pub const AGENT_ID: &str = "x-claude-code-agent-id";
pub const REQUEST_CLASS: &str = "x-claude-code-request-class";
pub const FINE_REQUEST_CLASS: &str = "x-claude-1p-request-class";

/// The `request-id` of every answer from a replay. Clients log it, so their records show it too.
pub const REPLAYED_REQUEST_ID: &str = "req_replayed_by_counsel";

/// Headers are recorded by allow-list, because a gateway may take its credential under any name.
const RECORDABLE: &[&str] = &[
    "anthropic-beta",
    "anthropic-version",
    "content-encoding",
    "content-type",
    "date",
    "request-id",
    "retry-after",
    "retry-after-ms",
    "server",
    "user-agent",
    "via",
    "x-should-retry",
    SESSION_ID,
    AGENT_ID,
    REQUEST_CLASS,
    FINE_REQUEST_CLASS,
    "x-claude-code-parent-agent-id",
    "x-claude-code-agent-type",
    "x-claude-code-prompt-id",
    "x-claude-code-compaction",
    "x-claude-code-context-compacted",
];

pub fn is_recordable_header(name: &str) -> bool {
    RECORDABLE.contains(&name)
        || name.starts_with("anthropic-ratelimit-")
        || name.starts_with("anthropic-priority-")
}

/// The recordable headers as a JSON object. The values of a repeated header are joined by commas.
pub fn recordable_headers<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let mut kept: Vec<(String, String)> = Vec::new();

    for (name, value) in headers {
        let name = name.to_ascii_lowercase();
        if !is_recordable_header(&name) {
            continue;
        }

        match kept
            .iter_mut()
            .find(|(earlier_name, _)| *earlier_name == name)
        {
            Some((_, earlier)) => earlier.extend([",", value]),
            None => kept.push((name, value.to_owned())),
        }
    }

    json::object(kept.iter().map(|(name, value)| (name, json::quote(value))))
}

/// The session and the sub-agent that a request's recorded headers name.
pub fn owner_in(headers: &str) -> Owner {
    Owner {
        session: json::text_field(headers, SESSION_ID).map(|id| Digest::of(&*id)),
        agent: json::text_field(headers, AGENT_ID).map(|id| Digest::of(&*id)),
    }
}

/// Whether a response's recorded headers are those of a replay.
pub fn are_of_a_replay(headers: &str) -> bool {
    headers.contains(REPLAYED_REQUEST_ID)
}

/// Whether a request's recorded headers say that counsel itself sent it.
pub fn are_of_counsel(headers: &str) -> bool {
    json::text_field(headers, "user-agent").is_some_and(|agent| agent.starts_with("counsel/"))
}
