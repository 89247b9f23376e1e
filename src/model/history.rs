//! What is sent, as opposed to what is shown: from a branch of a conversation to its history.

use foldhash::HashSet;

use super::rules::{Item, ItemSource};
use super::{
    Binding, Block, Conversation, EntryId, ExchangeId, Harness, Kind, Marks, Notice, RequestKey,
    Skeleton, Span, StopReason, Tool, TurnId,
};

/// The request that the history is for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub has_advisor: bool,
    /// The request's binding, if it cannot ask the server to drop thinking that is bound to another.
    pub strict_binding: Option<Binding>,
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
    /// Where the next summary goes, if not at the end.
    summary_position: Option<usize>,
    advice_needs_tool: bool,
    /// For each exchange, whether its blocks are among the items.
    is_placed: Vec<bool>,
}

impl Conversation {
    /// The blocks of a branch in the order of messages, before any rule is applied.
    pub fn recorded_history(&self, leaf: Option<TurnId>, target: Target) -> Vec<Item<EntryId>> {
        let branch = self.branch(leaf);
        let mut history = History {
            conversation: self,
            items: Vec::with_capacity(branch.iter().map(|(_, entries)| entries.len()).sum()),
            summary_position: None,
            advice_needs_tool: false,
            is_placed: vec![false; self.exchanges.len()],
        };
        for (turn, entries) in branch {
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

    /// The block that is sent for this one: itself, or the shorter result that replaces it.
    pub fn as_sent(&self, id: EntryId) -> EntryId {
        self.replacements.get(&id).copied().unwrap_or(id)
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
            source: ItemSource::Own(id),
        }
    }

    /// Withdrawn prompts and requests for a summary are left out, and so is a prompt that was refused.
    pub fn is_sent(&self, turn: TurnId) -> bool {
        let turn = &self[turn];
        let mut kinds = turn.entries.iter().map(|&entry| self[entry].kind());
        if kinds.any(|kind| matches!(kind, Kind::Notice(Notice::Withdrawn | Notice::Summarising))) {
            return false;
        }

        let first_stop = turn
            .exchanges
            .iter()
            .find_map(|&exchange| self[exchange].stop);
        first_stop != Some(StopReason::Refusal) || turn.children.is_empty()
    }

    /// The blocks of a response that can go back to the API.
    fn response_items(&self, id: ExchangeId) -> Vec<Item<EntryId>> {
        let exchange = &self[id];
        if exchange.stop.is_some_and(StopReason::discards_output) {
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
}

impl History<'_> {
    fn add_turn(&mut self, turn: TurnId, entries: &[EntryId]) {
        let is_sent = self.conversation.is_sent(turn);

        for &id in entries {
            match self.conversation[id].kind() {
                Kind::Notice(notice) => self.obey(id, notice),
                Kind::Harness(Harness::Summary) => self.add_summary(id),
                _ => {
                    if is_sent {
                        self.add_block(id);
                    }
                }
            }
        }
    }

    fn add_block(&mut self, id: EntryId) {
        let entry = &self.conversation[id];
        self.summary_position = None;

        // A response is one message, even where a log has tool results between its blocks.
        if let Some(exchange) = entry.exchange {
            if !std::mem::replace(&mut self.is_placed[exchange.index()], true) {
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

    /// Does what a notice says about the history.
    fn obey(&mut self, id: EntryId, notice: Notice) {
        let conversation = self.conversation;
        if let Some(removal) = conversation.removal_at(id) {
            self.items
                .retain(|item| !removal.takes(conversation, item.source.handle()));
        }

        if let Some(HistoryEdit::Preserve { after_summary, .. }) =
            conversation.history_edits.get(&id)
        {
            self.summary_position = after_summary.then_some(0);
        }
        match notice {
            Notice::CompactedOlder => self.summary_position = Some(0),
            Notice::AdviceNeedsTool => self.advice_needs_tool = true,
            _ => {}
        }
    }
}

fn is_advice(item: &Item<EntryId>) -> bool {
    matches!(
        item.skeleton.kind,
        Kind::Call(Tool::Advisor) | Kind::Result(Tool::Advisor)
    )
}
