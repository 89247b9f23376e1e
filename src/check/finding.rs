//! What is wrong, in plain words and in the API's.

use serde::Serialize;

use crate::model::rules::Violation;
use crate::model::{EntryId, Kind, Tool, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    LoneSurrogate,
    EmptyMessage,
    InvalidPair,
    InvalidSetting,
    UnreadableAdvice,
    /// The API said no, for a reason that the request does not show.
    Rejected,
    #[serde(untagged)]
    History(Violation),
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub line: u32,
    /// Where it is in a request body, as the API counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(rename = "kind")]
    pub problem: Problem,
    pub cause: String,
    pub api_error: String,
    pub remedy: String,
    #[serde(skip)]
    pub entry: Option<EntryId>,
}

impl Finding {
    pub fn new(
        problem: Problem,
        cause: impl Into<String>,
        api_error: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            line: 0,
            path: None,
            problem,
            cause: cause.into(),
            api_error: api_error.into(),
            remedy: remedy.into(),
            entry: None,
        }
    }

    pub fn of_fault(fault: Violation, kind: Kind, block: &str) -> Self {
        let text = |name| json::text_field(block, name).unwrap_or_default();
        let (id, name, answered, block_type) =
            (text("id"), text("name"), text("tool_use_id"), text("type"));
        let no_call = || match kind {
            Kind::Result(Tool::Client) => {
                format!("unexpected `tool_use_id` found in `tool_result` blocks: {answered}")
            }
            _ => format!(
                "unexpected `tool_use_id` found in `{block_type}` blocks: {answered}. Each `{block_type}` block must have a corresponding `server_tool_use` block before it."
            ),
        };
        let no_result = |id: &str| {
            format!(
                "`tool_use` ids were found without `tool_result` blocks immediately after: {id}"
            )
        };
        let (cause, api_error, remedy): (String, String, &str) = match fault {
            Violation::EmptyText => (
                "a text block is empty".into(),
                "text content blocks must be non-empty".into(),
                "remove the block",
            ),
            Violation::BlankText => (
                "a text block holds only white space".into(),
                "text content blocks must contain non-whitespace text".into(),
                "remove the block",
            ),
            Violation::UnsignedThinking => (
                "a thinking block has no signature, as when it is cut off".into(),
                "Invalid `signature` in `thinking` block".into(),
                "remove the block",
            ),
            Violation::TrailingThinking => (
                "an answer ends in thinking".into(),
                "The final block in an assistant message cannot be `thinking`.".into(),
                "remove the block",
            ),
            Violation::BadToolInput => (
                format!("the input of the {name} call is not an object"),
                "input: Input should be a valid dictionary".into(),
                "remove the call and its result",
            ),
            Violation::UnansweredToolCall => (
                format!("the {name} call has no result, and the conversation goes on"),
                no_result(&id),
                "add an error result for the call",
            ),
            Violation::UnansweredServerCall => (
                format!("the {name} call was never answered, and the user speaks again"),
                format!(
                    "`{name}` tool use with id `{id}` was found without a corresponding `{name}_tool_result` block"
                ),
                "remove the call",
            ),
            Violation::LateResult => (
                "a tool result comes after other content of its message".into(),
                no_result(&answered),
                "put the results first",
            ),
            Violation::SplitCall => (
                "a notice, command or prompt stands between a server call and its result".into(),
                no_call(),
                "take out what stands between them, and move the user's own words to after the turn",
            ),
            Violation::ResultWithoutCall if kind == Kind::Result(Tool::Advisor) => (
                "advice has no advisor call before it".into(),
                no_call(),
                "put the call back before the advice",
            ),
            Violation::ResultWithoutCall => (
                "a tool result has no call before it".into(),
                no_call(),
                "remove the result",
            ),
        };
        Self::new(Problem::History(fault), cause, api_error, remedy)
    }

    pub fn lone_surrogate() -> Self {
        let cause = "a string holds half of a surrogate pair, as when an emoji is cut in two";
        Self::new(
            Problem::LoneSurrogate,
            cause,
            "The request body is not valid JSON: no low surrogate in string",
            "replace it with U+FFFD",
        )
    }

    pub fn unreadable_advice() -> Self {
        let cause = "the API could not read back encrypted advice, which may come from another organisation";
        Self::new(
            Problem::UnreadableAdvice,
            cause,
            "Advisor tool result content could not be processed.",
            "replace the encrypted advice with an `unavailable` error",
        )
    }
}
