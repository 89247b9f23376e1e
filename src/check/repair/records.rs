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

/// What a new record shares with its neighbour in the log, as JSON fields.
pub struct Template(Vec<(String, String)>);

impl Template {
    pub fn of(neighbour: &str) -> Self {
        let mut inherited = Vec::new();
        for (name, value) in json::fields(neighbour) {
            if INHERITED.contains(&&*name) {
                inherited.push((name.into_owned(), value.to_owned()));
            }
        }
        Self(inherited)
    }

    /// A user record with these blocks.
    pub fn user_record(&self, blocks: &[String]) -> String {
        self.record(Role::User, &message_json(Role::User, blocks))
    }

    /// A call to a sub-agent, in a message of the kind that Claude Code writes itself and nobody pays for.
    pub fn made_up_delegation(&self, quoted_id: &str) -> String {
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
        self.record(Role::Assistant, &message)
    }

    fn record(&self, role: Role, message: &str) -> String {
        let Self(inherited) = self;
        let kind = json::encode(&role);
        let mut fields = vec![
            ("parentUuid", "null"),
            ("type", &kind),
            ("message", message),
        ];
        for (name, value) in inherited {
            fields.push((name, value));
        }
        json::object(fields)
    }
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
