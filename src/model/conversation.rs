//! The folded state: threads, each a tree of turns, each a list of entries.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

use super::compact::{DigestIndex, Recent};
use super::exchange::Common;
use super::request_parts::RequestParts;
use super::thread::{Thread, Turn};
use super::{
    AgentReport, Digest, Entry, Exchange, HistoryEdit, LoggedCompaction, RequestKey, RequestPart,
    RunningTotal, SourceId, Span, ThreadKey, TurnKey,
};

macro_rules! id {
    ($id:ident, $item:ty, $list:ident) => {
        #[doc = concat!("The position of a `", stringify!($item), "` in its conversation.")]
        ///
        /// Inside it counts from 1, so that an `Option` of it is no larger.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(Rust, packed)]
        pub struct $id(NonZeroU32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Default for $id {
            fn default() -> Self {
                Self::new(0)
            }
        }

        impl Index<$id> for Conversation {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }
    };
}

id!(EntryId, Entry, entries);
id!(TurnId, Turn, turns);
id!(ThreadId, Thread, threads);
id!(ExchangeId, Exchange, exchanges);

/// What is true of the whole transcript.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub title: Option<Box<str>>,
    pub title_was_chosen: bool,
    pub project: Option<Box<str>>,
    pub session: Option<Box<str>>,
    /// The file lacks the beginning of its conversation.
    pub begins_midway: bool,
    pub draft: Box<str>,
    /// Each as JSON.
    pub draft_files: Vec<Arc<str>>,
    pub settings: Option<Arc<BTreeMap<String, String>>>,
}

/// Something that could not be read, and may have held usage.
#[derive(Clone, Debug)]
pub struct Damage {
    /// The notice that stands in its place.
    pub notice: EntryId,
    pub description: Arc<str>,
    /// How many exchanges came before it.
    pub exchanges_before: u32,
}

/// Everything that a transcript's events add up to.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub facts: Facts,
    pub(super) entries: Vec<Entry>,
    pub(super) turns: Vec<Turn>,
    pub(super) threads: Vec<Thread>,
    pub(super) exchanges: Vec<Exchange>,
    /// Those of all responses, end to end.
    pub(super) message_ids: String,
    pub(super) commons: Recent<Common>,
    pub(super) running_totals: Vec<RunningTotal>,
    pub(super) agent_reports: Vec<AgentReport>,
    pub(super) compactions: Vec<LoggedCompaction>,
    pub(super) agent_logs: Vec<Digest>,
    pub(super) damage: Vec<Damage>,
    /// By the notice at which each takes effect.
    pub(super) history_edits: HashMap<EntryId, HistoryEdit>,
    /// For a tool result, the entry that is sent in its place. That one is in no turn.
    pub(super) replacements: HashMap<EntryId, EntryId>,
    pub(super) request_parts: RequestParts,
    pub(super) links: Links,
    pub(super) revised: Vec<ExchangeId>,
    pub(super) other_revisions: u32,
    pub(super) reshapes: u32,
    pub(super) inline_bytes: usize,
}

/// The lookups that the fold needs to place an event.
#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    pub threads: HashMap<ThreadKey, ThreadId>,
    /// Only the turns whose key is not their position.
    pub turns: HashMap<TurnKey, TurnId>,
    /// Only the exchanges whose key is not their position.
    pub requests: HashMap<RequestKey, ExchangeId>,
    /// By its id, each call in the first thread that had one of that id.
    pub calls: DigestIndex<EntryId>,
    /// The calls that other threads repeat, as a forked sub-agent does its parent's.
    pub repeated_calls: HashMap<(ThreadId, Digest), EntryId>,
    pub sub_agents: HashMap<EntryId, ThreadId>,
    /// The first response with each message id.
    pub responses: DigestIndex<ExchangeId>,
    /// The first in each further file that repeats such an id.
    pub repeated_responses: HashMap<(SourceId, Digest), ExchangeId>,
    /// The head that the latest turn took over from.
    pub previous_head: Option<TurnId>,
    pub next_turn: u32,
    pub next_request: u32,
}

impl Conversation {
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    pub fn exchanges(&self) -> &[Exchange] {
        &self.exchanges
    }

    pub fn exchange_ids(&self) -> impl DoubleEndedIterator<Item = ExchangeId> + use<> {
        (0..self.exchanges.len()).map(ExchangeId::new)
    }

    pub fn turn_of(&self, key: TurnKey) -> Option<TurnId> {
        if let Some(&id) = self.links.turns.get(&key) {
            return Some(id);
        }
        let position = key.0 as usize;
        (self.turns.get(position)?.key == key).then(|| TurnId::new(position))
    }

    pub fn exchange_of(&self, key: RequestKey) -> Option<ExchangeId> {
        if let Some(&id) = self.links.requests.get(&key) {
            return Some(id);
        }
        let position = key.0 as usize;
        (self.exchanges.get(position)?.key == key).then(|| ExchangeId::new(position))
    }

    pub fn message_id(&self, exchange: &Exchange) -> Option<&str> {
        exchange.message_id(&self.message_ids)
    }

    /// The first response, in any file, that has this message id.
    pub fn first_response_with(&self, message_id: &str) -> Option<ExchangeId> {
        let id_at = |id| Digest::of(self.message_id(&self[id]).unwrap_or_default());
        self.links.responses.find(Digest::of(message_id), id_at)
    }

    /// The call with this id, in the first thread that had one.
    pub(super) fn call_with(&self, call_id: Digest) -> Option<EntryId> {
        self.links.calls.find(call_id, |id| self[id].skeleton.call)
    }

    pub fn next_turn_key(&self) -> TurnKey {
        TurnKey(self.links.next_turn)
    }

    pub fn next_request_key(&self) -> RequestKey {
        RequestKey(self.links.next_request)
    }

    pub fn running_totals(&self) -> &[RunningTotal] {
        &self.running_totals
    }

    pub fn agent_reports(&self) -> &[AgentReport] {
        &self.agent_reports
    }

    pub fn compactions(&self) -> &[LoggedCompaction] {
        &self.compactions
    }

    /// The sub-agents whose own logs were read.
    pub fn agent_logs(&self) -> &[Digest] {
        &self.agent_logs
    }

    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    pub fn request_part(&self, part: RequestPart) -> Option<Span> {
        self.request_parts.record_of(part)
    }

    /// The records of every request that a log describes.
    pub fn request_records(&self) -> impl Iterator<Item = Span> {
        self.request_parts.records_of_requests()
    }

    /// A log of the exchanges whose price may have changed, for ledgers to catch up on.
    pub fn revised(&self) -> &[ExchangeId] {
        &self.revised
    }

    /// Counts the changes to running totals, agent reports and damage.
    pub fn other_revisions(&self) -> u32 {
        self.other_revisions
    }

    /// Counts the changes that did more than add to the end of a branch.
    pub fn reshapes(&self) -> u32 {
        self.reshapes
    }

    /// The latest exchange on a branch that satisfies `wanted`.
    pub fn last_exchange(
        &self,
        leaf: Option<TurnId>,
        wanted: impl Fn(&Exchange) -> bool,
    ) -> Option<&Exchange> {
        for turn in self.lineage(leaf) {
            for &id in self[turn].exchanges.iter().rev() {
                if wanted(&self[id]) {
                    return Some(&self[id]);
                }
            }
        }
        None
    }
}
