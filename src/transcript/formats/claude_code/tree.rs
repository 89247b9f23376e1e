//! The tree of a log's records, and the turn that each record belongs to.
//!
//! Most forks of the tree are parallel tools and hooks. So a record joins its parent's turn, in
//! file order, and only a prompt opens a new turn and can start a branch.

use foldhash::HashMap;

use super::nodes::{NodeId, Nodes, Place};
use super::record::{Parent, Record};
use super::{Line, sub_agents};
use crate::model::{Block, Change, Digest, Fact, Notice, RecordRef, SourceId, Span, TurnKey};
use crate::transcript::formats::Output;

/// A record that has been given its place.
#[derive(Clone, Copy)]
pub struct Placed {
    pub turn: TurnKey,
    /// Its own node, or the one before it if it has no `uuid`.
    pub node: NodeId,
    pub parent: Option<NodeId>,
}

/// The tree of a log's records, and the turn that each belongs to.
#[derive(Default)]
pub struct Tree {
    /// The file is a sub-agent's, read along with its parent's.
    is_companion: bool,
    source: SourceId,
    nodes: Nodes,
    aliases: HashMap<Digest, NodeId>,
    latest_in_own_chain: Option<Place>,
    /// The oldest logs hold their sub-agents' records among their own.
    latest_in_sidechain: Option<Place>,
    /// The file began with a sidechain record, so it is a sub-agent's own.
    pub is_agent_file: Option<bool>,
    /// A turn that only holds what came before the first prompt.
    preamble: Option<TurnKey>,
}

impl Tree {
    pub fn new(is_companion: bool) -> Self {
        Self {
            is_companion,
            ..Self::default()
        }
    }

    /// Opens the turn that a reading from a bookmark begins in.
    pub fn begin_midway(&mut self, is_agent_file: Option<bool>, out: &mut Output) -> TurnKey {
        let thread = out.new_thread();
        let turn = out.open_turn(None, thread, None);

        self.is_agent_file = is_agent_file;
        self.latest_in_own_chain = Some(Place { thread, turn });
        turn
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.latest().is_none()
    }

    pub fn has(&self, uuid: Digest) -> bool {
        self.node_with(uuid).is_some()
    }

    fn node_with(&self, uuid: Digest) -> Option<NodeId> {
        let parsed = self.nodes.find(uuid);
        parsed.or_else(|| self.aliases.get(&uuid).copied())
    }

    pub fn find(&self, uuid: Digest) -> Option<RecordRef> {
        let bytes = self.nodes.bytes(self.node_with(uuid)?);
        Some(RecordRef::Bytes(Span {
            source: self.source,
            offset: bytes.start,
            len: (bytes.end - bytes.start) as u32,
        }))
    }

    /// Lets a line that was not parsed stand for the latest one that was.
    pub fn alias(&mut self, uuid: Digest) {
        if let Some(latest) = self.nodes.latest() {
            self.aliases.entry(uuid).or_insert(latest);
        }
    }

    /// Whether the record has been read before, as when a resumed session writes it again.
    ///
    /// Some hooks write one `uuid` again and again, each time under a new parent.
    pub fn is_repeat(&self, record: &Record) -> bool {
        let Some(earlier) = record.id().and_then(|uuid| self.node_with(uuid)) else {
            return false;
        };

        let parent = self.node_of(record.parent());
        let has_moved = parent > Some(earlier) && self.nodes.parent(earlier) != parent;
        record.message.is_some() || !has_moved
    }

    fn node_of(&self, parent: Parent) -> Option<NodeId> {
        match parent {
            Parent::Record(uuid) => self.node_with(uuid),
            Parent::Root | Parent::Unstated => None,
        }
    }

    /// Whether the chain of parents from `start` passes by `node` without going through it.
    pub fn passes_by(&self, start: Option<NodeId>, node: NodeId) -> bool {
        let mut chain = std::iter::successors(start, |&id| self.nodes.parent(id));
        chain.find(|&id| id <= node).is_some_and(|id| id != node)
    }

    /// Finds the record's turn, opening a turn or a thread if it begins one. `prompt` is its first block, if it is a prompt.
    pub fn place(&mut self, line: &Line, prompt: Option<&str>, out: &mut Output) -> Placed {
        let record = &line.record;
        if self.is_agent_file.is_none() {
            self.is_agent_file = record.is_sidechain;
        }
        let is_inline_agent =
            record.is_sidechain == Some(true) && self.is_agent_file == Some(false);
        let parent = self.node_of(record.parent());
        if self.is_empty() && !self.is_companion && matches!(record.parent(), Parent::Record(_)) {
            out.emit(None, Change::Fact(Fact::BeginsMidway));
        }

        let latest = if !is_inline_agent {
            self.latest_in_own_chain
        } else if record.parent() == Parent::Root && prompt.is_some() {
            None
        } else {
            self.latest_in_sidechain
        };
        let mut place = match parent.map(|parent| self.nodes.place(parent)).or(latest) {
            Some(place) => place,
            None => self.open_thread(line, prompt, is_inline_agent, out),
        };

        if prompt.is_some() {
            let joins_preamble = self.preamble.take() == Some(place.turn) && parent.is_none();
            if !joins_preamble {
                place.turn = out.open_turn(line.at, place.thread, Some(place.turn));
                explain_loose_prompt(line, parent, place.turn, out);
            }
        }

        if is_inline_agent {
            self.latest_in_sidechain = Some(place);
        } else {
            self.latest_in_own_chain = Some(place);
        }
        if let Some(uuid) = record.id() {
            let bytes = line.origin.span_of(line.text).unwrap_or_default();
            if bytes.len > 0 {
                self.source = bytes.source;
            }
            self.nodes
                .add(uuid, place, parent, bytes.offset..bytes.end());
        }
        Placed {
            turn: place.turn,
            node: self.nodes.latest().unwrap_or(0),
            parent,
        }
    }

    fn open_thread(
        &mut self,
        line: &Line,
        prompt: Option<&str>,
        is_inline_agent: bool,
        out: &mut Output,
    ) -> Place {
        let thread = out.new_thread();
        if is_inline_agent || self.is_companion {
            let call = sub_agents::caller(&out.delegations, line.record, prompt);
            out.emit(line.at, Change::SubAgent { thread, call });
        }

        let turn = out.open_turn(line.at, thread, None);
        self.preamble = Some(turn);
        Place { thread, turn }
    }
}

/// Says why a prompt does not follow from what is above it, if it does not.
fn explain_loose_prompt(line: &Line, parent: Option<NodeId>, turn: TurnKey, out: &mut Output) {
    // A quick reading skips most parents.
    if !out.needs_everything() {
        return;
    }

    let number = line.origin.line;
    let notice = match (line.record.parent(), parent) {
        (Parent::Root, _) => {
            Block::notice(Notice::Compacted, "a new conversation starts here", number)
        }
        (Parent::Record(_), None) => Block::notice(
            Notice::Info,
            "the record before this prompt is not in the file",
            number,
        ),
        (Parent::Record(_), Some(_)) | (Parent::Unstated, _) => return,
    };
    out.notice(line.at, turn, notice);
}
