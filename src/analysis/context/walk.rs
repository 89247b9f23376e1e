//! Going through every branch of a thread, with the context as each request had it.

use foldhash::HashSet;
use strum::EnumCount;

use super::parts::{PartId, Parts};
use super::preamble::Preamble;
use super::window::{ContextWindow, Slice};
use super::{Category, PartKind, Source};
use crate::analysis::size::estimate_tokens;
use crate::json;
use crate::model::{
    Conversation, Digest, Entry, EntryId, ExchangeId, Kind, Marks, Notice, ThreadId, TurnId,
};
use crate::transcript::Sequential;

/// The context of one request.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub exchange: ExchangeId,
    /// Tokens, in the order of [`Category`].
    pub by_category: [u64; Category::COUNT],
    pub consulted_advisor: bool,
    pub missed_cache: bool,
    pub follows_compaction: bool,
}

/// A block that no request has measured yet.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub part: PartId,
    /// Its tokens, going by its size.
    pub estimate: u64,
}

/// What is known at one point of a branch, apart from the window.
#[derive(Clone, Default)]
pub struct BranchState<'a> {
    pub arrivals: Vec<Arrival>,
    /// `None` before the first request.
    pub preamble: Option<Preamble>,
    /// The executor of the latest request.
    pub model: &'a str,
    /// Whether that request left anything in the cache.
    pub was_cached: bool,
    pub since_request: SinceRequest,
}

/// What has happened since the latest request.
#[derive(Clone, Copy, Default)]
pub struct SinceRequest {
    pub new_prompt: bool,
    pub cleared_results: bool,
    pub compaction: bool,
}

/// A turn that is yet to be walked, with the state at which it branches off.
struct Fork<'a> {
    turn: TurnId,
    slices: Vec<Slice>,
    state: BranchState<'a>,
}

/// The state of a walk.
pub struct Walker<'a> {
    pub source: Source<'a>,
    pub conversation: &'a Conversation,
    pub window: ContextWindow<'a>,
    pub branch: BranchState<'a>,
    pub samples: Vec<Sample>,
    /// A request with no usage has had its preamble estimated.
    pub has_sized_preamble: bool,
    bodies: Sequential<'a>,
    waiting: Vec<Fork<'a>>,
}

impl Sample {
    pub fn tokens(&self) -> u64 {
        self.by_category.iter().sum()
    }
}

/// Adds the thread's parts, and returns a sample for each of its requests.
pub fn thread(source: Source, thread: ThreadId, parts: &mut Parts) -> Vec<Sample> {
    let conversation = &*source.transcript.conversation;
    let mut walker = Walker {
        source,
        conversation,
        window: ContextWindow::new(parts),
        branch: BranchState::default(),
        samples: Vec::new(),
        has_sized_preamble: false,
        bodies: source.transcript.store.sequential(),
        waiting: Vec::new(),
    };

    for &root in &conversation[thread].roots {
        walker.put_off(root);
    }
    while let Some(fork) = walker.waiting.pop() {
        walker.window.replace_from(0, &fork.slices);
        walker.branch = fork.state;

        let mut next = Some(fork.turn);
        while let Some(turn) = next {
            next = walker.walk_turn(turn);
        }
        walker.end_branch();
    }

    walker.window.close();
    walker.samples
}

impl<'a> Walker<'a> {
    /// Keeps the present state for a turn that branches off here.
    fn put_off(&mut self, turn: TurnId) {
        self.waiting.push(Fork {
            turn,
            slices: self.window.slices_from(0),
            state: self.branch.clone(),
        });
    }

    /// Returns the child to go on with. That is the oldest: it is mostly a dead end, and the
    /// states that are kept for the others are soon given up again.
    fn walk_turn(&mut self, id: TurnId) -> Option<TurnId> {
        let conversation = self.conversation;
        let turn = &conversation[id];

        let fork_of = |child: &TurnId| conversation[*child].fork.unwrap_or(u32::MAX) as usize;
        let mut children = turn.children.to_vec();
        children.sort_by_key(|child| fork_of(child).min(turn.entries.len()));
        let mut children = children.into_iter().peekable();
        let mut exchanges = turn.exchanges.iter().copied().peekable();

        for (position, &entry) in turn.entries.iter().enumerate() {
            while let Some(child) = children.next_if(|child| fork_of(child) <= position) {
                self.put_off(child);
            }
            while let Some(exchange) =
                exchanges.next_if(|&exchange| conversation.position_in_turn(exchange) <= position)
            {
                self.walk_response(exchange);
            }
            self.walk_entry(entry);
        }
        for exchange in exchanges {
            self.walk_response(exchange);
        }

        if !conversation.is_sent(id) {
            self.retain_blocks(|_, block| {
                block.turn != id || PartKind::of(block) == PartKind::Summary
            });
        }
        let oldest = children.next();
        for child in children {
            self.put_off(child);
        }
        oldest
    }

    /// Notes a notice or an input. The blocks of a response are walked with it, and not here.
    fn walk_entry(&mut self, id: EntryId) {
        let entry = &self.conversation[id];

        if let Kind::Notice(notice) = entry.kind() {
            self.walk_notice(id, notice);
        } else if entry.exchange.is_none() {
            self.branch.since_request.new_prompt |= entry.is_prompt();
            let arrival = self.add_part(id);
            self.branch.arrivals.push(arrival);
        }
    }

    fn walk_notice(&mut self, id: EntryId, notice: Notice) {
        let conversation = self.conversation;
        if let Some(removal) = conversation.removal_at(id) {
            self.retain_blocks(|block, _| !removal.takes(conversation, block));
        }

        match notice {
            Notice::Compacted | Notice::CompactedOlder => {
                self.note_compaction();
            }
            Notice::ClearedResults => self.clear_results(id),
            _ => {}
        }
        if conversation[id].is(Marks::IN_HISTORY) {
            self.walk_attachment(id);
        }
    }

    /// Notes a compaction, and drops the parts of the window that are neither blocks nor preamble.
    pub fn note_compaction(&mut self) {
        self.branch.since_request.compaction = true;
        self.window
            .retain(|part| part.entry.is_some() || part.kind == PartKind::Preamble);
    }

    /// Removes cleared tool results from the context.
    ///
    /// If the record names no result that is here, the next request shows how much has gone.
    fn clear_results(&mut self, notice: EntryId) {
        self.branch.since_request.cleared_results = true;

        let record = self.conversation[notice]
            .json(&self.bodies)
            .unwrap_or_default();
        let metadata = json::field(&record, "microcompactMetadata").unwrap_or_default();
        let ids = json::items(json::field(metadata, "compactedToolIds").unwrap_or_default());
        let calls: HashSet<_> = ids
            .into_iter()
            .filter_map(|id| Some(Digest::of(&*json::string(id)?)))
            .collect();

        self.retain_blocks(|_, block| {
            !matches!(block.kind(), Kind::Result(_)) || !calls.contains(&block.skeleton.call)
        });
    }

    fn walk_attachment(&mut self, id: EntryId) {
        let record = self.conversation[id].json(&self.bodies).unwrap_or_default();
        let model = Some(self.branch.model);
        let estimate = self
            .source
            .catalog
            .estimate_tokens(model, bytes_sent_of(&record));

        if estimate > 0 {
            let part = self.window.parts.add_block(PartKind::Reminder, id);
            self.branch.arrivals.push(Arrival { part, estimate });
        }
    }

    /// Makes parts of some blocks, for the next request to measure.
    pub fn queue_unmeasured(&mut self, blocks: &[EntryId]) {
        let arrivals = self.add_parts(blocks);
        self.branch.arrivals.extend(arrivals);
    }

    /// Makes a part of each block that the server did not take back.
    pub fn add_parts(&mut self, blocks: &[EntryId]) -> Vec<Arrival> {
        let mut arrivals = Vec::new();
        for &block in blocks {
            if !self.conversation[block].is(Marks::RETRACTED) {
                arrivals.push(self.add_part(block));
            }
        }
        arrivals
    }

    /// Makes a part of a block.
    pub fn add_part(&mut self, id: EntryId) -> Arrival {
        let conversation = self.conversation;
        let sent = &conversation[conversation.as_sent(id)];

        Arrival {
            part: self
                .window
                .parts
                .add_block(PartKind::of(&conversation[id]), id),
            estimate: estimate_tokens(self.source.catalog, self.branch.model, sent),
        }
    }

    /// Takes blocks out of the context, whether or not they have been measured.
    pub fn retain_blocks(&mut self, keeps: impl Fn(EntryId, &Entry) -> bool) {
        let conversation = self.conversation;
        let stays = |entry: Option<EntryId>| entry.is_none_or(|id| keeps(id, &conversation[id]));
        self.window.retain(|part| stays(part.entry));

        for arrival in std::mem::take(&mut self.branch.arrivals) {
            if stays(self.window.parts[arrival.part].entry) {
                self.branch.arrivals.push(arrival);
            } else {
                self.leave_unmeasured(arrival);
            }
        }
    }

    fn end_branch(&mut self) {
        for arrival in std::mem::take(&mut self.branch.arrivals) {
            self.leave_unmeasured(arrival);
        }
    }

    /// Sizes a block by its estimate.
    ///
    /// A block that no request carried has only its size to go by.
    pub fn leave_unmeasured(&mut self, arrival: Arrival) {
        let part = &mut self.window.parts[arrival.part];
        if part.tokens == 0 {
            part.tokens = arrival.estimate;
            part.is_estimate = true;
        }
    }
}

/// How much of a log's record reaches the model. Of a hook, that is only what it adds as content.
fn bytes_sent_of(record: &str) -> usize {
    let fields = json::fields(record);
    if let Some(rendered) = json::find(&fields, "rendered") {
        return rendered.len();
    }
    let Some(attachment) = json::find(&fields, "attachment") else {
        return json::find(&fields, "content").map_or(0, str::len);
    };

    let kind = json::text_field(attachment, "type").unwrap_or_default();
    if kind.starts_with("hook_") || kind == "prompt_snapshot" {
        let content = json::field(attachment, "content").unwrap_or_default();
        return content.trim_matches('"').len();
    }
    attachment.len()
}
