//! The rules for the list of messages: how it starts and ends, and that none is empty.

use std::borrow::Cow;

use super::Breach;
use super::body::{Position, RequestBody};
use crate::check::{Finding, Problem};
use crate::json;
use crate::model::rules::{Item, Violation};
use crate::model::{Kind, Marks, Role, Tool, as_block, content_blocks};

pub(super) fn at_least_one(request: &RequestBody) -> Option<Breach> {
    if !request.messages.is_empty() || request.continues_thread() {
        return None;
    }

    let finding = Finding::new(Problem::EmptyMessage, "there are no messages")
        .at_path("messages")
        .api_says("messages: at least one message is required")
        .remedy("add a user message");
    Breach::unfixable(vec![finding])
}

pub(super) fn none_is_empty(request: &RequestBody) -> Option<Breach> {
    let mut findings = Vec::new();
    let mut kept = Vec::new();
    for (number, message) in request.messages.iter().enumerate() {
        let is_final_answer =
            message.role == Role::Assistant && number + 1 == request.messages.len();
        if !message.blocks.is_empty() || is_final_answer || message.sets_output_config() {
            kept.push(message.json);
            continue;
        }

        let finding = Finding::new(Problem::EmptyMessage, "a message has no content")
            .at_path(format!("messages.{number}"))
            .api_says("all messages must have non-empty content except for the optional final assistant message")
            .remedy("remove the message");
        findings.push(finding);
    }
    Breach::all_fixed_by(findings, || request.with_messages(&kept))
}

/// The system messages that open the list, if they are all text and there is a `system` to move it to.
pub(super) fn leading_system_text<'a>(request: &'a RequestBody) -> &'a [Item<Position>] {
    let items = &request.items;
    let count = items
        .iter()
        .take_while(|item| item.role == Role::System)
        .count();
    let is_all_text = items[..count]
        .iter()
        .all(|item| item.skeleton.kind == Kind::Text);

    if is_all_text && request.is_complete() {
        &items[..count]
    } else {
        &[]
    }
}

pub(super) fn system_is_not_first(request: &RequestBody) -> Option<Breach> {
    let leading = leading_system_text(request);
    let first = leading.first()?.source.handle();
    let last = leading.last()?.source.handle();

    let mut system = content_blocks(request.field("system").unwrap_or_default());
    system.extend(
        leading
            .iter()
            .map(|item| request.block(item.source.handle())),
    );
    let system = json::array(system.into_iter().map(|block| as_block(block.into())));

    let mut messages: Vec<Cow<str>> = Vec::new();
    for (number, message) in request.messages.iter().enumerate() {
        if number > last.message || message.blocks.is_empty() {
            messages.push(message.json.into());
        } else if message.sets_output_config() {
            messages.push(message.with_blocks::<&str>(&[]).into());
        }
    }

    let problem = Problem::History(Violation::MisplacedSystemMessage);
    let finding = Finding::new(problem, "the list opens with a system message")
        .at_path(first.path())
        .api_says("use the top-level `system` parameter for the initial system prompt")
        .remedy("move its text to `system`");
    let body = json::with_field(&request.with_messages(&messages), "system", &system);
    Breach::fixed_by(finding, body)
}

/// Whether the request asks the model to go on with words that were put in its mouth.
fn is_prefill(request: &RequestBody) -> bool {
    let ends_with_answer = request
        .items
        .last()
        .is_some_and(|last| last.role == Role::Assistant);
    let resumes_a_pause = request.last_turn().iter().any(|item| {
        matches!(
            item.skeleton.kind,
            Kind::Call(Tool::Server | Tool::Advisor) | Kind::Compaction
        )
    });

    // A compaction request samples nothing.
    ends_with_answer && !resumes_a_pause && request.field("compaction").is_none()
}

pub(super) fn no_prefill(request: &RequestBody) -> Option<Breach> {
    let model = request.model()?;
    if model.prefill || !is_prefill(request) {
        return None;
    }

    let cause = format!(
        "the last message is the assistant's, and {} takes no prefill",
        model.name
    );
    let finding = Finding::setting("messages", cause)
        .api_says("This model does not support assistant message prefill. The conversation must end with a user message.")
        .remedy("add a user message");
    Breach::unfixable(vec![finding])
}

pub(super) fn prefill_is_trimmed(request: &RequestBody) -> Option<Breach> {
    let last = request.items.last()?;
    if !request.model()?.prefill || !is_prefill(request) || last.skeleton.is(Marks::BLANK) {
        return None;
    }

    let position = last.source.handle();
    let block = as_block(request.block(position).into());
    let text = json::text_field(&block, "text")?;
    if text.trim_end() == text {
        return None;
    }

    let message = &request.messages[position.message];
    let trimmed = json::with_field(&block, "text", &json::quote(text.trim_end()));
    let mut blocks = message.blocks.clone();
    blocks[position.block] = &trimmed;
    let rewritten = message.with_blocks(&blocks);
    let mut messages: Vec<_> = request.messages.iter().map(|one| one.json).collect();
    messages[position.message] = &rewritten;

    let finding = Finding::setting(position.path(), "a prefill ends in white space")
        .api_says("final assistant content cannot end with trailing whitespace")
        .remedy("trim it");
    Breach::fixed_by(finding, request.with_messages(&messages))
}

pub(super) fn compaction_has_no_open_call(request: &RequestBody) -> Option<Breach> {
    request.field("compaction")?;
    let call = *request.pending_calls().first()?;

    let finding = Finding::setting(
        call.path(),
        "a compaction request ends in an unanswered call",
    )
    .api_says("compaction: the conversation ends with a tool call that has no result")
    .remedy("let the turn finish before compacting");
    Breach::unfixable(vec![finding])
}
