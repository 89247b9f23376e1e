//! Threads and turns: the shape of a conversation.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::compact::{ShortList, keep_within};
use super::{Conversation, EntryId, ExchangeId, ThreadId, ThreadKey, TurnId, TurnKey};

/// A prompt and all that follows it. Turns with one parent are branches.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub key: TurnKey,
    pub thread: ThreadId,
    pub parent: Option<TurnId>,
    /// How many of the parent's entries come before this turn, if not all of them.
    pub fork: Option<u32>,
    pub children: ShortList<TurnId>,
    pub entries: ShortList<EntryId>,
    pub exchanges: ShortList<ExchangeId>,
}

const _: () = keep_within::<Turn>(72);

/// A conversation of its own within the transcript: the main one, a sub-agent, a side request,
/// or one of a capture's.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub key: ThreadKey,
    pub is_sub_agent: bool,
    /// It is only what a parent's log quotes of a sub-agent, so it may have gaps.
    pub is_excerpt: bool,
    /// Why the client made it, if it is a side request.
    pub side_purpose: Option<SidePurpose>,
    /// The call that started this sub-agent.
    pub call: Option<EntryId>,
    pub roots: ShortList<TurnId>,
    /// The last turn of the current branch.
    pub head: Option<TurnId>,
}

/// Why a client made a request that is billed, and is no part of the conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SidePurpose {
    #[strum(to_string = "title")]
    Title,
    #[strum(to_string = "prompt suggestion")]
    Suggestion,
    #[strum(to_string = "compaction")]
    Compaction,
    #[serde(other)]
    #[strum(to_string = "side request")]
    Other,
}

impl Thread {
    pub fn is_side_request(&self) -> bool {
        self.side_purpose.is_some()
    }

    /// Whether it is a conversation in its own right, and neither a sub-agent nor a side request.
    pub fn stands_alone(&self) -> bool {
        !self.is_sub_agent && !self.is_side_request()
    }
}

impl Conversation {
    pub fn thread_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = ThreadId> + ExactSizeIterator + use<> {
        (0..self.threads.len()).map(ThreadId::new)
    }

    /// The threads to list and export. An excerpt gives way to its sub-agent's own log.
    pub fn listed_threads(&self) -> impl Iterator<Item = ThreadId> {
        self.thread_ids().filter(|&id| !self.is_outdone_excerpt(id))
    }

    fn is_outdone_excerpt(&self, id: ThreadId) -> bool {
        let thread = &self[id];
        let shown = thread.call.and_then(|call| self.sub_agent_of(call));
        thread.is_excerpt && shown.is_some_and(|shown| shown != id)
    }

    pub fn sub_agent_of(&self, call: EntryId) -> Option<ThreadId> {
        self.links.sub_agents.get(&call).copied()
    }

    /// The sub-agents that a turn's own calls started.
    pub fn sub_agents_of_turn(&self, turn: TurnId) -> Vec<ThreadId> {
        // Either list can be huge, so the shorter one is walked.
        let entries = &self[turn].entries;
        if entries.len() < self.links.sub_agents.len() {
            return entries
                .iter()
                .filter_map(|&call| self.sub_agent_of(call))
                .collect();
        }

        let started = self
            .links
            .sub_agents
            .iter()
            .filter(|(call, _)| self[**call].turn == turn);
        started.map(|(_, &thread)| thread).collect()
    }

    /// The thread to show first. In a capture that is the one with the most traffic.
    pub fn main_thread(&self) -> Option<ThreadId> {
        let mut candidates = self.thread_ids().filter(|&id| self[id].stands_alone());
        let Some(first) = candidates.next() else {
            return self.thread_ids().next();
        };
        if candidates.next().is_none() {
            return Some(first);
        }

        let mut exchanges = vec![0; self.threads.len()];
        let mut entries = vec![0; self.threads.len()];
        for turn in &self.turns {
            exchanges[turn.thread.index()] += turn.exchanges.len();
            entries[turn.thread.index()] += turn.entries.len();
        }

        // Reversed, so that the first of equals wins.
        let candidates = self
            .thread_ids()
            .rev()
            .filter(|&id| self[id].stands_alone());
        candidates.max_by_key(|id| (exchanges[id.index()], entries[id.index()]))
    }

    /// The thread for a live view to follow: the one that had traffic last, side requests apart.
    pub fn latest_thread(&self) -> Option<ThreadId> {
        let newest_first = self.exchanges.iter().rev();
        let mut threads = newest_first.map(|exchange| self[exchange.turn].thread);
        threads.find(|&thread| !self[thread].is_side_request())
    }

    /// The last turn of the main thread's current branch.
    pub fn head(&self) -> Option<TurnId> {
        self[self.main_thread()?].head
    }

    /// `turn`, its parent, and so on up to the root.
    pub fn lineage(&self, turn: Option<TurnId>) -> impl Iterator<Item = TurnId> {
        std::iter::successors(turn, |&turn| self[turn].parent)
    }

    /// The turns from the root to `leaf`, each with those of its entries that are on this branch.
    pub fn branch(&self, leaf: Option<TurnId>) -> Vec<(TurnId, &[EntryId])> {
        let mut branch = Vec::new();
        let mut fork_of_child = None;

        for id in self.lineage(leaf) {
            let entries = &*self[id].entries;
            let before_fork = fork_of_child.and_then(|count: u32| entries.get(..count as usize));
            branch.push((id, before_fork.unwrap_or(entries)));
            fork_of_child = self[id].fork;
        }

        branch.reverse();
        branch
    }

    pub fn branch_entries(&self, leaf: Option<TurnId>) -> impl DoubleEndedIterator<Item = EntryId> {
        self.branch(leaf)
            .into_iter()
            .flat_map(|(_, entries)| entries)
            .copied()
    }

    /// The turn and its alternatives, oldest first.
    pub fn siblings(&self, turn: TurnId) -> &[TurnId] {
        match self[turn].parent {
            Some(parent) => &self[parent].children,
            None => &self[self[turn].thread].roots,
        }
    }

    /// The end of the newest branch through `turn`.
    pub fn newest_leaf(&self, mut turn: TurnId) -> TurnId {
        while let Some(&child) = self[turn].children.last() {
            turn = child;
        }
        turn
    }
}
