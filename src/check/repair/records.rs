//! New records for a Claude Code log. They get their `uuid` and their parent when they are placed.

use crate::json;
use crate::model::Role;
use crate::model::sendable::message_json;

/// The fields that a new record takes over from its neighbour.
const INHERITED: [&str; 8] = [
    "isSidechain",
    "userType",
    "cwd",
    "sessionId",
    "version",
    "gitBranch",
    "agentId",
    "timestamp",
];

/// A user record with these blocks.
pub fn of_user(neighbour: &str, blocks: &[String]) -> String {
    record_beside(neighbour, Role::User, &message_json(Role::User, blocks))
}

/// A call to a sub-agent, in a message of the kind that Claude Code writes itself and nobody pays for.
pub fn made_up_delegation(neighbour: &str, quoted_id: &str) -> String {
    let call = format!(r#"{{"type":"tool_use","id":{quoted_id},"name":"Agent","input":{{}}}}"#);
    let message = json::object([
        ("id", fresh_uuid().as_str()),
        ("type", r#""message""#),
        ("role", r#""assistant""#),
        ("model", r#""<synthetic>""#),
        ("content", &json::array([call])),
        ("stop_reason", r#""tool_use""#),
        ("usage", r#"{"input_tokens":0,"output_tokens":0}"#),
    ]);
    record_beside(neighbour, Role::Assistant, &message)
}

fn record_beside(neighbour: &str, role: Role, message: &str) -> String {
    let kind = json::encode(&role);
    let mut fields = vec![
        ("parentUuid".into(), "null"),
        ("type".into(), kind.as_str()),
        ("message".into(), message),
    ];

    let mut inherited = json::fields(neighbour);
    inherited.retain(|(name, _)| INHERITED.contains(&&**name));
    fields.extend(inherited);
    json::object(fields)
}

/// A random UUID of version 4, as a JSON string.
pub fn fresh_uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    format!(
        "\"{}-{}-4{}-a{}-{}\"",
        &hex[..8],
        &hex[8..12],
        &hex[13..16],
        &hex[17..20],
        &hex[20..]
    )
}
