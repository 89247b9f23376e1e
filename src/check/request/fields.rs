//! The rules for top-level fields that hold on every model.

use super::Breach;
use super::body::RequestBody;
use crate::check::Finding;
use crate::json;
use crate::model::{Marks, Skeleton, content_blocks};

pub(super) const NO_MAX_TOKENS: &str = "`max_tokens` is missing";

pub(super) fn system_is_not_blank(request: &RequestBody) -> Option<Breach> {
    let system = request.field("system").filter(|system| *system != "\"\"")?;
    let mut blocks = content_blocks(system);
    let count = blocks.len();
    blocks.retain(|block| !Skeleton::scan(block).is(Marks::BLANK));
    if blocks.len() == count {
        return None;
    }

    let finding = Finding::setting("system", "the system prompt has a blank block")
        .api_says("system: text content blocks must contain non-whitespace text")
        .remedy("remove the block");
    Breach::fixed_by(finding, request.with_list("system", &blocks))
}

pub(super) fn max_tokens_is_present(request: &RequestBody) -> Option<Breach> {
    /// A `count_tokens` body has no `max_tokens`, and none of these either.
    const ONLY_FOR_MESSAGES: [&str; 7] = [
        "stream",
        "metadata",
        "stop_sequences",
        "temperature",
        "top_p",
        "top_k",
        "service_tier",
    ];
    const ROOM_FOR_AN_ANSWER: u32 = 4096;

    let asks_for_a_message = request.was_sent()
        || ONLY_FOR_MESSAGES
            .iter()
            .any(|name| request.field(name).is_some());
    if request.field("max_tokens").is_some() || !asks_for_a_message {
        return None;
    }

    let budget = request.thinking_budget().unwrap_or(0);
    let max_tokens = budget.saturating_add(ROOM_FOR_AN_ANSWER).to_string();
    let finding = Finding::setting("max_tokens", NO_MAX_TOKENS)
        .api_says("max_tokens: Field required")
        .remedy(format!("set it, for example to {max_tokens}"));
    Breach::fixed_by(finding, request.with("max_tokens", &max_tokens))
}

pub(super) fn compaction_stands_alone(request: &RequestBody) -> Option<Breach> {
    request.field("compaction")?;
    request.field("context_management")?;

    let cause = "a compaction request also has `context_management`";
    let finding = Finding::setting("context_management", cause)
        .api_says("`compaction` cannot be combined with `context_management`")
        .remedy("remove `context_management`");
    Breach::fixed_by(finding, request.without("context_management"))
}

pub(super) fn previous_id_is_a_response(request: &RequestBody) -> Option<Breach> {
    let diagnostics = request.field("diagnostics")?;
    let id = json::field(diagnostics, "previous_message_id")?;
    if id.starts_with("\"msg_") {
        return None;
    }

    let cause = format!("{id} is not the id of a response");
    let finding = Finding::setting("diagnostics.previous_message_id", cause)
        .api_says("must be the `id` from a prior /v1/messages response (starts with `msg_`)")
        .remedy("set it to null");
    let diagnostics = json::with_field(diagnostics, "previous_message_id", "null");
    Breach::fixed_by(finding, request.with("diagnostics", &diagnostics))
}

pub(super) fn block_binding_has_its_beta(request: &RequestBody) -> Option<Breach> {
    json::field(request.field("thinking")?, "block_binding")?;
    Breach::unless_beta(
        request,
        "thinking-binding-controls-2026-08-01",
        "`thinking.block_binding`",
    )
}
