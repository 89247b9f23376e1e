//! The words for each violation of the history rules: ours, and the API's.

use super::rejection::Clues;
use super::{Finding, Problem};
use crate::json;
use crate::model::images::{self, ImageError};
use crate::model::rules::Violation;

/// The finding for a violation, given the JSON of the block that commits it.
pub fn describe(violation: Violation, block: &str) -> Finding {
    let fields = json::fields(block);
    let text = |name| {
        let value = json::find(&fields, name).and_then(json::string);
        value.unwrap_or_default()
    };
    let block_type = text("type");
    let name = text("name");
    let id = match text("id") {
        id if id.is_empty() => text("tool_use_id"),
        id => id,
    };
    let finding = |cause: &str| Finding::new(Problem::History(violation), cause);

    match violation {
        Violation::EmptyText => finding("a text block is empty")
            .api_says("text content blocks must be non-empty")
            .remedy("remove the block"),
        Violation::BlankText => finding("a text block holds only white space")
            .api_says("text content blocks must contain non-whitespace text")
            .remedy("remove the block"),
        Violation::UnsignedThinking => {
            finding("a thinking block has no signature, as when it is cut off")
                .api_says("Invalid `signature` in `thinking` block")
                .remedy("remove the block")
        }
        Violation::TrailingThinking => finding("an answer ends in thinking")
            .api_says("The final block in an assistant message cannot be `thinking`.")
            .remedy("remove the block"),
        Violation::BreakpointOnThinking => finding("a thinking block has `cache_control`")
            .api_says("cache_control: Extra inputs are not permitted")
            .remedy("remove `cache_control` from the block"),
        Violation::BadToolInput => {
            finding(&format!("the input of the {name} call is not an object"))
                .api_says("input: Input should be a valid dictionary")
                .remedy("remove the call and its result")
        }
        Violation::DuplicateCallId => {
            finding(&format!("the {name} call has the id of an earlier one, {id}"))
                .api_says("`tool_use` ids must be unique")
                .remedy("give the call and its result a new id")
        }
        Violation::MalformedCallId => {
            finding(&format!("the id `{id}` of the {name} call is malformed"))
                .api_says(wrong_id_pattern(&block_type))
                .remedy("give the call and its result a new id")
        }
        Violation::UnansweredToolCall => finding(&format!(
            "the {name} call has no result, and the conversation goes on"
        ))
        .api_says(no_result(&id))
        .remedy("add an error result for the call"),
        Violation::UnansweredServerCall => finding(&format!(
            "the {name} call was never answered, and the user speaks again"
        ))
        .api_says(format!(
            "`{name}` tool use with id `{id}` was found without a corresponding `{name}_tool_result` block"
        ))
        .remedy("remove the call"),
        Violation::LateResult => finding("a tool result comes after other content of its message")
            .api_says(no_result(&id))
            .remedy("put the results first"),
        Violation::SplitCall => {
            finding("a notice, command or prompt stands between a server call and its result")
                .api_says(no_call(&block_type, &id))
                .remedy("take out what stands between them, and move the user's own words to after the turn")
        }
        Violation::ResultWithoutCall if block_type == "advisor_tool_result" => {
            finding("advice has no advisor call before it")
                .api_says(no_call(&block_type, &id))
                .remedy("put the call back before the advice")
        }
        Violation::ResultWithoutCall => finding("a tool result has no call before it")
            .api_says(no_call(&block_type, &id))
            .remedy("remove the result"),
        Violation::RunningResult => finding("a result is `running`, and there is no `wait` tool")
            .api_says(NEEDS_WAIT_TOOL)
            .remedy("remove its `status`"),
        Violation::FurtherResult => {
            finding("a call has a further result, and there is no `wait` tool")
                .api_says(NEEDS_WAIT_TOOL)
                .remedy("send the further result as text")
        }
        Violation::StatusWithIsError => finding("a result has both `status` and `is_error`")
            .api_says("`status` and `is_error` cannot be sent together")
            .remedy("keep one of them"),
        Violation::BadImage => describe_bad_image(block),
        Violation::TooManyImages => finding(
            "the conversation holds more images than a request takes: 600, or 100 with a 200k context window",
        )
        .api_says("too many images in the request")
        .remedy("put a note in place of this one, which is among the oldest"),
        Violation::WideImageAmongMany => {
            let side = images::longest_side(&images::images_in(block));
            let error = ImageError::TooWideAmongMany { side };
            finding(&error.to_string())
                .api_says(image_error_text(&error))
                .remedy(REPLACE_IMAGE)
        }
        Violation::MisplacedSystemMessage => {
            finding("a system message must follow a user turn, and be last or precede an answer")
                .api_says("a message with role 'system' is not allowed in this position")
                .remedy("send its text as the user's")
        }
    }
}

pub const NEEDS_WAIT_TOOL: &str = "a `running` result needs the `wait_20261101` tool";
const REPLACE_IMAGE: &str = "put a note in place of the image";

fn no_result(id: &str) -> String {
    format!("`tool_use` ids were found without `tool_result` blocks immediately after: {id}")
}

fn no_call(block_type: &str, id: &str) -> String {
    let unexpected = format!("unexpected `tool_use_id` found in `{block_type}` blocks: {id}");
    if block_type == "tool_result" {
        return unexpected;
    }
    format!(
        "{unexpected}. Each `{block_type}` block must have a corresponding `server_tool_use` block before it."
    )
}

fn wrong_id_pattern(block_type: &str) -> String {
    let pattern = match block_type {
        "server_tool_use" => "^srvtoolu_[a-zA-Z0-9_]+$",
        _ => "^[a-zA-Z0-9_-]+$",
    };
    format!("{block_type}.id: String should match pattern '{pattern}'")
}

fn describe_bad_image(block: &str) -> Finding {
    let error = images::images_in(block)
        .into_iter()
        .find_map(|image| image.error)
        .unwrap_or(ImageError::Undecodable);
    let remedy = match &error {
        ImageError::WrongMediaType { actual, .. } => format!("change its media_type to {actual}"),
        _ => REPLACE_IMAGE.into(),
    };

    Finding::new(Problem::History(Violation::BadImage), error.to_string())
        .api_says(image_error_text(&error))
        .remedy(remedy)
}

fn image_error_text(error: &ImageError) -> &'static str {
    match error {
        ImageError::Empty => "image cannot be empty",
        ImageError::Undecodable => "Could not process image",
        ImageError::WrongMediaType { .. } => "Image does not match the provided media type",
        ImageError::TooLarge { .. } => "image exceeds 10 MB maximum",
        ImageError::TooWide { .. } => {
            "At least one of the image dimensions exceed max allowed size: 8000 pixels"
        }
        ImageError::TooWideAmongMany { .. } => {
            "At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels"
        }
        ImageError::TooMany { .. } => "too many images in the request",
    }
}

/// Words of which the API's error for this violation has at least one.
pub fn clues(violation: Violation) -> Clues {
    /// Claude Code's own words for any mismatch of calls and results.
    const MISMATCH: &str = "tool use concurrency";

    match violation {
        Violation::EmptyText | Violation::BlankText => &["non-empty", "non-whitespace"],
        Violation::UnsignedThinking => &["signature"],
        Violation::TrailingThinking => &["final block"],
        Violation::BreakpointOnThinking => &["thinking.cache_control"],
        Violation::BadToolInput => &["valid dictionary", ".input"],
        Violation::DuplicateCallId => &["ids must be unique", "duplicate tool_use"],
        Violation::MalformedCallId => &["id: string should match"],
        Violation::UnansweredToolCall | Violation::LateResult => &["without tool_result", MISMATCH],
        Violation::UnansweredServerCall => &["without a corresponding"],
        Violation::SplitCall => &["unexpected tool_use_id", "without a corresponding"],
        Violation::ResultWithoutCall => &["unexpected tool_use_id", "single result", MISMATCH],
        Violation::RunningResult | Violation::FurtherResult => &["running", "wait_"],
        Violation::StatusWithIsError => &["is_error"],
        Violation::BadImage => &["image"],
        Violation::TooManyImages => &["too many images", "too much media", "images per request"],
        Violation::WideImageAmongMany => &["many-image"],
        Violation::MisplacedSystemMessage => &["system"],
    }
}
