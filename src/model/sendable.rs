//! From a recorded history to `messages` that the API accepts.

use std::borrow::Cow;
use std::io;

use super::history::Target;
use super::rules::{self, Item, Source};
use super::{Bodies, Conversation, EntryId, Kind, Role, TurnId, json};

impl Conversation {
    /// A history that the API accepts. Blocks that break no rule go back exactly as they came.
    pub fn sendable_history(&self, leaf: Option<TurnId>, target: Target) -> Vec<Item<EntryId>> {
        let mut items = self.recorded_history(leaf, target);
        if let Some(binding) = target.strict_binding {
            let is_stale = |item: &Item<EntryId>| {
                let sent = self[item.source.handle()]
                    .exchange
                    .map(|exchange| self[exchange].sent());
                sent.is_some_and(|sent| sent.is_none_or(|sent| sent.setup.binding() != binding))
            };
            // Leaving a gap is an error too, so everything before the last stale block goes as well.
            let fresh = items.split_off(
                items
                    .iter()
                    .rposition(is_stale)
                    .map_or(0, |stale| stale + 1),
            );
            items.retain(|item| item.skeleton.kind != Kind::Thinking);
            items.extend(fresh);
        }
        rules::mend(&mut items);
        items
    }

    /// Each message of a history as JSON.
    pub fn messages(
        &self,
        items: &[Item<EntryId>],
        bodies: &dyn Bodies,
    ) -> io::Result<Vec<String>> {
        let messages = items
            .chunk_by(|one, next| one.role == next.role)
            .map(|message| {
                let blocks = message.iter().map(|item| {
                    Ok(block_json(
                        item.source,
                        self[item.source.handle()].json(bodies)?,
                    ))
                });
                Ok(message_json(
                    message[0].role,
                    &blocks.collect::<io::Result<Vec<_>>>()?,
                ))
            });
        messages.collect()
    }
}

pub fn message_json<S: AsRef<str>>(role: Role, blocks: &[S]) -> String {
    format!(r#"{{"role":"{role}","content":{}}}"#, json::array(blocks))
}

pub fn tool_result(call_id: &str, content: &str, is_error: bool) -> String {
    let mut block =
        serde_json::json!({ "type": "tool_result", "tool_use_id": call_id, "content": content });
    if is_error {
        block["is_error"] = true.into();
    }
    block.to_string()
}

/// The JSON of an item, given the JSON of the block that its source names.
pub fn block_json<T>(source: Source<T>, named: Cow<'_, str>) -> Cow<'_, str> {
    match source {
        Source::Own(_) => named,
        Source::ResultFor(_) => {
            let id = json::text_field(&named, "id").unwrap_or_default();
            tool_result(&id, "The call was interrupted and has no result.", true).into()
        }
        Source::CallFor(_) => {
            let id = json::field(&named, "tool_use_id").unwrap_or("\"\"");
            format!(r#"{{"type":"server_tool_use","id":{id},"name":"advisor","input":{{}}}}"#)
                .into()
        }
    }
}
