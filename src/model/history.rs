//! What is sent, as opposed to what is shown: from a branch of a conversation to its history.

use foldhash::HashSet;

use super::rules::{Item, Source};
use super::{
    Block, Conversation, Digest, EntryId, ExchangeId, Harness, Kind, Marks, Notice, RequestKey,
    Skeleton, Span, StopReason, Tool, TurnId,
};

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

/// A change that a client made to what it sends, without writing the messages again.
#[derive(Clone, Debug)]
pub enum HistoryEdit {
    /// These records outlive a compaction, and are sent beside its summary.
    Preserve {
        records: Vec<RecordRef>,
        after_summary: bool,
    },
    /// These records are sent no more.
    Remove(Vec<RecordRef>),
    /// This tool result is sent in place of the one that its call had.
    ReplaceResult(Block),
}

/// Names the blocks that came from some part of a file.
#[derive(Clone, Copy, Debug)]
pub enum RecordRef {
    Bytes(Span),
    /// A response that was put together from stream events, and so has no bytes of its own.
    Response(RequestKey),
}

/// A history as it grows along a branch.
struct History<'a> {
    conversation: &'a Conversation,
    items: Vec<Item<EntryId>>,
    /// Where the latest turn that added anything begins.
    last_turn_start: usize,
    /// Where the next summary goes, if not at the end.
    summary_position: Option<usize>,
    advice_needs_tool: bool,
    placed_responses: HashSet<ExchangeId>,
}

impl Conversation {
    /// The blocks of a branch in the order of messages, before any rule is applied.
    pub fn recorded_history(&self, leaf: Option<TurnId>, target: Target) -> Vec<Item<EntryId>> {
        let mut history = History {
            conversation: self,
            items: Vec::new(),
            last_turn_start: 0,
            summary_position: None,
            advice_needs_tool: false,
            placed_responses: HashSet::default(),
        };
        for (turn, entries) in self.branch(leaf) {
            history.add_turn(turn, entries);
        }

        let mut items = history.items;
        if history.advice_needs_tool && !target.has_advisor {
            items.retain(|item| !is_advice(item));
        }
        for item in &mut items {
            if let Some(&replacement) = self.replacements.get(&item.source.handle()) {
                *item = self.item(replacement);
            }
        }
        items
    }

    /// The client tool calls of a response that may be run.
    pub fn runnable_calls(&self, id: ExchangeId) -> Vec<EntryId> {
        let mut calls = Vec::new();
        let mut call_ids = HashSet::default();

        for Item {
            skeleton, source, ..
        } in self.response_items(id)
        {
            let is_sound =
                skeleton.kind == Kind::Call(Tool::Client) && !skeleton.is(Marks::BAD_INPUT);
            if is_sound && call_ids.insert(skeleton.call) {
                calls.push(source.handle());
            }
        }
        calls
    }

    fn item(&self, id: EntryId) -> Item<EntryId> {
        let entry = &self[id];
        let skeleton = match entry.partial() {
            Some(partial) => Skeleton::scan(&partial.to_json()),
            None => entry.skeleton,
        };
        Item {
            role: entry.role,
            skeleton,
            source: Source::Own(id),
        }
    }

    /// Withdrawn prompts and requests for a summary are left out, and so is a prompt that was refused.
    fn is_sent(&self, turn: TurnId) -> bool {
        let turn = &self[turn];
        let mut kinds = turn.entries.iter().map(|&entry| self[entry].kind());
        if kinds.any(|kind| matches!(kind, Kind::Notice(Notice::Withdrawn | Notice::Summarising))) {
            return false;
        }

        let first_stop = turn
            .exchanges
            .iter()
            .find_map(|&exchange| self[exchange].reply.stop);
        first_stop != Some(StopReason::Refusal) || turn.children.is_empty()
    }

    /// The blocks of a response that can go back to the API.
    fn response_items(&self, id: ExchangeId) -> Vec<Item<EntryId>> {
        let exchange = &self[id];
        if exchange.reply.stop.is_some_and(StopReason::discards_output) {
            return Vec::new();
        }

        let blocks = exchange.blocks.iter().copied();
        let fallback = blocks
            .clone()
            .rfind(|&block| self[block].kind() == Kind::Fallback);
        let usable = blocks.filter(|&block| self.can_go_back(block, fallback));
        usable.map(|block| self.item(block)).collect()
    }

    fn can_go_back(&self, id: EntryId, fallback: Option<EntryId>) -> bool {
        let block = &self[id];
        if block.is(Marks::RETRACTED) {
            return false;
        }
        if block.is(Marks::UNFINISHED) {
            return block.kind() == Kind::Text;
        }

        // What the declining model thought or began is not the fallback model's to continue.
        let is_after_fallback = fallback < Some(id);
        match block.kind() {
            Kind::Thinking | Kind::Call(Tool::Client) => is_after_fallback,
            Kind::Call(_) => is_after_fallback || block.partner.is_some(),
            _ => true,
        }
    }

    fn comes_from(&self, id: EntryId, records: &[RecordRef]) -> bool {
        let entry = &self[id];
        records.iter().any(|record| match *record {
            RecordRef::Bytes(bytes) => entry.span().is_some_and(|span| bytes.contains(span)),
            RecordRef::Response(key) => entry
                .exchange
                .is_some_and(|exchange| self[exchange].key == key),
        })
    }
}

impl History<'_> {
    fn add_turn(&mut self, turn: TurnId, entries: &[EntryId]) {
        let conversation = self.conversation;
        let is_sent = conversation.is_sent(turn);
        let turn_start = self.items.len();
        let mut was_reshaped = false;

        for &id in entries {
            match conversation[id].kind() {
                Kind::Notice(notice) => was_reshaped |= self.obey(id, notice),
                Kind::Harness(Harness::Summary) => {
                    self.add_summary(id);
                    was_reshaped = true;
                }
                _ => {
                    if is_sent {
                        self.add_block(id);
                    }
                }
            }
        }

        if was_reshaped {
            let mut blocks = self
                .items
                .iter()
                .map(|item| &conversation[item.source.handle()]);
            self.last_turn_start = blocks.rposition(|block| block.is_prompt()).unwrap_or(0);
        } else if self.items.len() > turn_start {
            self.last_turn_start = turn_start;
        }
    }

    fn add_block(&mut self, id: EntryId) {
        let entry = &self.conversation[id];
        self.summary_position = None;

        // A response is one message, even where a log has tool results between its blocks.
        if let Some(exchange) = entry.exchange {
            if self.placed_responses.insert(exchange) {
                self.items
                    .extend(self.conversation.response_items(exchange));
            }
        } else if !entry.is(Marks::UNFINISHED) {
            self.items.push(self.conversation.item(id));
        }
    }

    fn add_summary(&mut self, id: EntryId) {
        let end = self.items.len();
        let position = self.summary_position.take().unwrap_or(end).min(end);
        self.items.insert(position, self.conversation.item(id));
    }

    /// Does what a notice says about the history. Returns whether that changed what came before.
    fn obey(&mut self, id: EntryId, notice: Notice) -> bool {
        if let Some(edit) = self.conversation.history_edits.get(&id) {
            self.apply(edit);
            return true;
        }

        match notice {
            Notice::Compacted => self.items.clear(),
            Notice::CompactedOlder => {
                self.items
                    .drain(..self.last_turn_start.min(self.items.len()));
                self.drop_thinking();
                self.summary_position = Some(0);
            }
            Notice::DroppedThinking => self.drop_thinking(),
            Notice::DroppedSpacing => self.items.retain(|item| !item.skeleton.is(Marks::BLANK)),
            Notice::DroppedAdvice => self.drop_encrypted_advice(),
            Notice::AdviceNeedsTool => {
                self.advice_needs_tool = true;
                return false;
            }
            _ => return false,
        }
        true
    }

    fn apply(&mut self, edit: &HistoryEdit) {
        let conversation = self.conversation;
        match edit {
            HistoryEdit::Preserve {
                records,
                after_summary,
            } => {
                self.items
                    .retain(|item| conversation.comes_from(item.source.handle(), records));
                self.summary_position = after_summary.then_some(0);
            }
            HistoryEdit::Remove(records) => {
                self.items
                    .retain(|item| !conversation.comes_from(item.source.handle(), records));
            }
            // The fold has noted it under the result that it replaces.
            HistoryEdit::ReplaceResult(_) => {}
        }
    }

    fn drop_thinking(&mut self) {
        self.items
            .retain(|item| item.skeleton.kind != Kind::Thinking);
    }

    fn drop_encrypted_advice(&mut self) {
        let encrypted = self
            .items
            .iter()
            .filter(|item| item.skeleton.is(Marks::ENCRYPTED));
        let calls: HashSet<_> = encrypted.map(|item| item.skeleton.call).collect();
        self.items
            .retain(|item| !(is_advice(item) && calls.contains(&item.skeleton.call)));
    }
}

fn is_advice(item: &Item<EntryId>) -> bool {
    matches!(
        item.skeleton.kind,
        Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor)
    )
}
