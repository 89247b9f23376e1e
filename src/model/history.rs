//! What is sent, as opposed to what is shown: the one way from a conversation to `messages`.

use std::io;

use foldhash::HashSet;
use serde_json::Value;

use super::rules::{Item, Source};
use super::*;

/// The request that the history is for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub has_advisor: bool,
    /// The request's binding, if it cannot ask the server to drop thinking that is bound to another.
    pub strict_binding: Option<(Digest, Digest)>,
}

impl Target {
    pub const ANY: Self = Self {
        has_advisor: true,
        strict_binding: None,
    };
}

impl Conversation {
    /// The blocks of a branch in the order of messages, before any rule is applied.
    pub fn recorded_history(&self, leaf: Option<TurnId>, target: Target) -> Vec<Item<EntryId>> {
        let mut items: Vec<Item<EntryId>> = Vec::new();
        let (mut last_turn_start, mut summary_at, mut advice_needs_tool) = (0, None, false);
        let mut placed = HashSet::default();
        let is_advice = |item: &Item<_>| {
            matches!(
                item.skeleton.kind,
                Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor)
            )
        };
        let drop_thinking =
            |items: &mut Vec<Item<_>>| items.retain(|item| item.skeleton.kind != Kind::Thinking);
        for (turn, entries) in self.branch(leaf) {
            let (is_sent, turn_start) = (self.is_sent(turn), items.len());
            let mut reshaped = false;
            for &id in entries {
                let entry = &self[id];
                match entry.kind() {
                    Kind::Notice(Notice::Compacted) => items.clear(),
                    Kind::Notice(Notice::CompactedOlder) => {
                        items.drain(..last_turn_start.min(items.len()));
                        drop_thinking(&mut items);
                        summary_at = Some(0);
                    }
                    Kind::Notice(Notice::DroppedThinking) => drop_thinking(&mut items),
                    Kind::Notice(Notice::DroppedSpacing) => {
                        items.retain(|item| !item.skeleton.is(Marks::BLANK))
                    }
                    Kind::Notice(Notice::DroppedAdvice) => {
                        let encrypted = items
                            .iter()
                            .filter(|item| item.skeleton.is(Marks::ENCRYPTED));
                        let calls: HashSet<_> = encrypted.map(|item| item.skeleton.call).collect();
                        items.retain(|item| {
                            !(is_advice(item) && calls.contains(&item.skeleton.call))
                        });
                    }
                    Kind::Notice(notice) => {
                        advice_needs_tool |= notice == Notice::AdviceNeedsTool;
                        continue;
                    }
                    Kind::Harness(Harness::Summary) => {
                        items.insert(summary_at.take().unwrap_or(items.len()), self.item(id))
                    }
                    _ => {
                        match entry.exchange {
                            _ if !is_sent => {}
                            // A response is one message, even where a log has tool results between its blocks.
                            Some(exchange) if placed.insert(exchange) => {
                                items.extend(self.response_items(exchange))
                            }
                            None if !entry.is(Marks::UNFINISHED) => items.push(self.item(id)),
                            _ => {}
                        }
                        continue;
                    }
                }
                reshaped = true;
            }
            if reshaped {
                last_turn_start = items
                    .iter()
                    .rposition(|item| self[item.source.handle()].is_prompt())
                    .unwrap_or(0);
            } else if items.len() > turn_start {
                last_turn_start = turn_start;
            }
        }
        if advice_needs_tool && !target.has_advisor {
            items.retain(|item| !is_advice(item));
        }
        items
    }

    fn item(&self, id: EntryId) -> Item<EntryId> {
        Item {
            role: self[id].role,
            skeleton: self[id].skeleton,
            source: Source::Own(id),
        }
    }

    /// Withdrawn prompts and requests for a summary are left out, and so is a prompt that was refused.
    fn is_sent(&self, turn: TurnId) -> bool {
        let turn = &self[turn];
        let is_aside = |&id: &EntryId| {
            matches!(
                self[id].kind(),
                Kind::Notice(Notice::Withdrawn | Notice::Summarising)
            )
        };
        let first_stop = turn
            .exchanges
            .iter()
            .find_map(|&exchange| self[exchange].reply.stop);
        let was_refused = first_stop == Some(StopReason::Refusal) && !turn.children.is_empty();
        !turn.entries.iter().any(is_aside) && !was_refused
    }

    fn response_items(&self, id: ExchangeId) -> Vec<Item<EntryId>> {
        let exchange = &self[id];
        if exchange.reply.stop.is_some_and(StopReason::discards_output) {
            return Vec::new();
        }
        let fallback = exchange
            .blocks
            .iter()
            .copied()
            .rfind(|&block| self[block].kind() == Kind::Fallback);
        let is_usable = |&id: &EntryId| match self[id].kind() {
            _ if self[id].is(Marks::RETRACTED) => false,
            Kind::Text => true,
            _ if self[id].is(Marks::UNFINISHED) => false,
            // What the declining model thought or began is not the fallback model's to continue.
            Kind::Thinking | Kind::Call(Tool::Client) => fallback < Some(id),
            Kind::Call(_) => fallback < Some(id) || self[id].partner.is_some(),
            _ => true,
        };
        let current = |id: EntryId| match self[id].partial() {
            Some(partial) => Item {
                skeleton: Skeleton::scan(&partial.to_json()),
                ..self.item(id)
            },
            None => self.item(id),
        };
        exchange
            .blocks
            .iter()
            .copied()
            .filter(is_usable)
            .map(current)
            .collect()
    }

    /// A response as the complete Message that a request without streaming would have returned.
    pub fn response_json(&self, id: ExchangeId, bodies: &dyn Bodies) -> io::Result<String> {
        let envelope = match &self[id].reply.envelope {
            Some(envelope) => envelope.json(bodies)?,
            None => r#"{"type":"message","role":"assistant"}"#.into(),
        };
        let blocks = self[id]
            .blocks
            .iter()
            .map(|&block| &self[block])
            .filter(|block| !block.is(Marks::RETRACTED));
        let blocks = blocks
            .map(|block| block.json(bodies))
            .collect::<io::Result<Vec<_>>>()?;
        // A log's record wraps the Message.
        let message = json::field(&envelope, "message")
            .filter(|inner| inner.starts_with('{'))
            .unwrap_or(&envelope);
        Ok(json::with_field(message, "content", &json::array(blocks)))
    }

    /// The client tool calls of a response that may be run.
    pub fn runnable_calls(&self, id: ExchangeId) -> Vec<EntryId> {
        let calls = self
            .response_items(id)
            .into_iter()
            .filter(|item| item.skeleton.kind == Kind::Call(Tool::Client));
        let mut seen = HashSet::default();
        let calls = calls
            .filter(|item| !item.skeleton.is(Marks::BAD_INPUT) && seen.insert(item.skeleton.call));
        calls.map(|item| item.source.handle()).collect()
    }
}

/// A digest of what a message says. Key order, nulls and cache markers do not count.
pub fn meaning(message: &str) -> Digest {
    fn digest(value: &Value) -> Digest {
        match value {
            Value::Array(items) => Digest::of(items.iter().map(digest).collect::<Vec<_>>()),
            Value::Object(fields) => {
                let telling = fields
                    .iter()
                    .filter(|(name, value)| *name != "cache_control" && !value.is_null());
                Digest(telling.fold(0, |sum, (name, value)| {
                    sum ^ Digest::of((name, digest(value))).0
                }))
            }
            scalar => Digest::of(scalar),
        }
    }
    let Ok(Value::Object(mut fields)) = serde_json::from_str(message) else {
        return Digest::of(message);
    };
    if let Some(text) = fields
        .get_mut("content")
        .filter(|content| content.is_string())
    {
        *text = serde_json::json!([{ "type": "text", "text": text.take() }]);
    }
    digest(&Value::Object(fields))
}
