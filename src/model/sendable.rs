//! From a recorded history to `messages` that the API accepts.

use std::borrow::Cow;
use std::io;

use foldhash::HashSet;

use super::history::Target;
use super::images::{self, Image, SoundImages};
use super::rules::{self, Allowance, Item, ItemSource};
use super::{
    Bodies, Conversation, Digest, EntryId, Kind, Marks, Role, Skeleton, TurnId, content_blocks,
    text_block,
};
use crate::json;

/// How many blocks of one request may have `cache_control`.
pub const MAX_BREAKPOINTS: usize = 4;

impl Conversation {
    /// A history that the API accepts. Blocks that break no rule go back exactly as they came.
    pub fn sendable_history(&self, leaf: Option<TurnId>, target: Target) -> Vec<Item<EntryId>> {
        self.sendable_history_within(leaf, target, Allowance::default())
    }

    /// As [`Self::sendable_history`], for a request that allows more or less than most.
    pub fn sendable_history_within(
        &self,
        leaf: Option<TurnId>,
        target: Target,
        allowance: Allowance,
    ) -> Vec<Item<EntryId>> {
        let mut items = self.recorded_history(leaf, target);
        self.drop_stale_thinking(&mut items, target);
        drop_excess_breakpoints(&mut items);
        rules::fix(&mut items, allowance);
        items
    }

    /// As [`Self::sendable_history`], of only the entries that are `wanted`.
    pub fn sendable_part(
        &self,
        leaf: Option<TurnId>,
        wanted: &HashSet<EntryId>,
    ) -> Vec<Item<EntryId>> {
        let sent: HashSet<EntryId> = wanted.iter().map(|&id| self.as_sent(id)).collect();

        let mut items = self.recorded_history(leaf, Target::ANY);
        items.retain(|item| sent.contains(&item.source.handle()));
        drop_excess_breakpoints(&mut items);
        rules::fix(&mut items, Allowance::default());
        items
    }

    /// Leaves out thinking that is bound to another system prompt or other tools.
    fn drop_stale_thinking(&self, items: &mut Vec<Item<EntryId>>, target: Target) {
        let Some(binding) = target.strict_binding else {
            return;
        };
        let is_stale = |item: &Item<EntryId>| {
            let Some(exchange) = self[item.source.handle()].exchange else {
                return false;
            };
            let sent = self[exchange].sent();
            sent.is_none_or(|sent| sent.setup.binding() != binding)
        };
        let Some(last_stale) = items.iter().rposition(is_stale) else {
            return;
        };

        // Leaving a gap is an error too, so all thinking before the last stale block goes as well.
        let fresh = items.split_off(last_stale + 1);
        items.retain(|item| item.skeleton.kind != Kind::Thinking);
        items.extend(fresh);
    }

    /// Each message of a history as JSON.
    pub fn messages(
        &self,
        items: &[Item<EntryId>],
        bodies: &dyn Bodies,
    ) -> io::Result<Vec<String>> {
        let mut messages = Vec::new();
        for message in items.chunk_by(|one, next| one.role == next.role) {
            let mut blocks = Vec::new();
            for item in message {
                blocks.push(self.item_json(item, bodies)?);
            }
            messages.push(message_json(message[0].role, &blocks));
        }
        Ok(messages)
    }

    /// The images that a history sends, in order.
    pub fn images(&self, items: &[Item<EntryId>], bodies: &dyn Bodies) -> io::Result<Vec<Image>> {
        let mut images = Vec::new();
        for item in items {
            if item.skeleton.is(Marks::IMAGE_COUNT | Marks::BAD_IMAGE) {
                images.extend(images::images_in(&self.item_json(item, bodies)?));
            }
        }
        Ok(images)
    }

    fn item_json(&self, item: &Item<EntryId>, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        let named = self[item.source.handle()].json(bodies)?;
        Ok(block_json(item, named))
    }
}

/// Drops every cache breakpoint if there are more than the API takes.
///
/// A client marks the end of each request, so a history put together from a capture has all those marks.
fn drop_excess_breakpoints<T>(items: &mut [Item<T>]) {
    let mut marked: Vec<_> = items
        .iter_mut()
        .filter(|item| item.skeleton.is(Marks::BREAKPOINT))
        .collect();
    if marked.len() <= MAX_BREAKPOINTS {
        return;
    }

    for item in &mut marked {
        item.skeleton.marks.remove(Marks::BREAKPOINT);
        item.skeleton.marks.insert(Marks::EDITED);
    }
}

/// A message as JSON, given its blocks as JSON.
pub fn message_json<S: AsRef<str>>(role: Role, blocks: &[S]) -> String {
    format!(r#"{{"role":"{role}","content":{}}}"#, json::array(blocks))
}

/// A `tool_result` block as JSON.
pub fn tool_result(call_id: &str, content: &str) -> String {
    serde_json::json!({ "type": "tool_result", "tool_use_id": call_id, "content": content })
        .to_string()
}

/// A `tool_result` block that reports an error, as JSON.
pub fn error_result(call_id: &str, content: &str) -> String {
    json::with_field(&tool_result(call_id, content), "is_error", "true")
}

/// The JSON of an item, given the JSON of the block that its source names.
pub fn block_json<'a, T>(item: &Item<T>, named: Cow<'a, str>) -> Cow<'a, str> {
    let block = match item.source {
        ItemSource::Own(_) => named,
        ItemSource::ResultFor(_) => {
            let id = json::text_field(&named, "id").unwrap_or_default();
            error_result(&id, "The call was interrupted and has no result.").into()
        }
        ItemSource::CallFor(_) => {
            let id = json::field(&named, "tool_use_id").unwrap_or("\"\"");
            format!(r#"{{"type":"server_tool_use","id":{id},"name":"advisor","input":{{}}}}"#)
                .into()
        }
    };

    if item.skeleton.is(Marks::EDITED) {
        rewrite(&block, item.skeleton).into()
    } else {
        block
    }
}

/// Makes a block match a skeleton that a fix has changed.
fn rewrite(block: &str, skeleton: Skeleton) -> String {
    let block_type = json::text_field(block, "type").unwrap_or_default();
    let is_tool_result = block_type == "tool_result";
    if is_tool_result && skeleton.kind == Kind::Text {
        return result_as_text(block);
    }

    let sound_images = if skeleton.is(Marks::IMAGE_COUNT) {
        SoundImages::Keep
    } else {
        SoundImages::LeaveOut
    };
    let mut block = images::with_images_fixed(block, sound_images);

    if !skeleton.is(Marks::BREAKPOINT) {
        block = json::without_field(&block, "cache_control");
    }
    if is_tool_result {
        block = with_status_fixed(block, skeleton);
    }
    if skeleton.is(Marks::NEW_ID) {
        let field = match skeleton.kind {
            Kind::Call(_) => "id",
            _ => "tool_use_id",
        };
        block = json::with_field(&block, field, &new_id(&block_type, skeleton.call));
    }
    block
}

/// As a JSON string.
fn new_id(block_type: &str, Digest(digest): Digest) -> String {
    let prefix = match block_type {
        "tool_use" | "tool_result" => "toolu",
        "mcp_tool_use" | "mcp_tool_result" => "mcptoolu",
        _ => "srvtoolu",
    };
    format!("\"{prefix}_{digest:016x}\"")
}

/// Leaves a result with `status` or `is_error`, not both, and `running` only if its skeleton still is.
fn with_status_fixed(result: String, skeleton: Skeleton) -> String {
    if skeleton.is(Marks::RUNNING) {
        return json::without_field(&result, "is_error");
    }
    if json::field(&result, "status").is_none() {
        return result;
    }

    let result = json::without_field(&result, "status");
    if skeleton.is(Marks::FAILED) {
        json::with_field(&result, "is_error", "true")
    } else {
        result
    }
}

fn result_as_text(result: &str) -> String {
    let id = json::text_field(result, "tool_use_id").unwrap_or_default();
    let mut text = format!("A further result of the tool call {id}:");
    for block in content_blocks(json::field(result, "content").unwrap_or_default()) {
        let words = json::string(block).or_else(|| json::text_field(block, "text"));
        text.push('\n');
        text.push_str(words.as_deref().unwrap_or("[Not text, and left out.]"));
    }
    text_block(&text)
}
