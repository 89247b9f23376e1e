//! The folded state: threads, each a tree of turns, each a list of entries.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;

use super::{
    Bodies, Body, Digest, Exchange, Harness, Kind, Marks, Partial, RequestKey, Role, Skeleton,
    SourceId, ThreadKey, Timestamp, TurnKey, as_block, harness, json,
};

macro_rules! id {
    ($id:ident, $item:ty, $list:ident) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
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

#[derive(Clone, Debug)]
pub enum Content {
    Whole(Body),
    Arriving(Box<Partial>),
}

/// One content block or notice.
#[derive(Clone, Debug)]
pub struct Entry {
    pub skeleton: Skeleton,
    pub role: Role,
    pub turn: TurnId,
    pub exchange: Option<ExchangeId>,
    /// A call's result, or a result's call.
    pub partner: Option<EntryId>,
    pub at: Option<Timestamp>,
    /// The line of the file that it came from, or 0.
    pub line: u32,
    pub content: Content,
}

impl Entry {
    pub fn kind(&self) -> Kind {
        self.skeleton.kind
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.skeleton.is(marks)
    }

    pub fn is_prompt(&self) -> bool {
        self.role == Role::User
            && matches!(self.kind(), Kind::Text | Kind::Harness(Harness::Command))
    }

    pub fn partial(&self) -> Option<&Partial> {
        match &self.content {
            Content::Arriving(partial) => Some(partial),
            Content::Whole(_) => None,
        }
    }

    pub fn size(&self) -> usize {
        match &self.content {
            Content::Whole(body) => body.size(),
            Content::Arriving(partial) => partial.opening().len() + partial.text().len(),
        }
    }

    pub fn json(&self, bodies: &dyn Bodies) -> io::Result<Cow<'_, str>> {
        match &self.content {
            Content::Whole(body) => body.block_json(bodies),
            Content::Arriving(partial) => Ok(partial.to_json().into()),
        }
    }

    /// The block's `text` field, if it has one.
    pub fn text(&self, bodies: &dyn Bodies) -> io::Result<Option<String>> {
        Ok(json::text_field(&self.json(bodies)?, "text").map(Cow::into_owned))
    }
}

/// A prompt and all that follows it. Turns with one parent are branches.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub key: TurnKey,
    pub thread: ThreadId,
    pub parent: Option<TurnId>,
    /// How many of the parent's entries come before this turn, if not all of them.
    pub fork: Option<u32>,
    pub children: Vec<TurnId>,
    pub entries: Vec<EntryId>,
    pub exchanges: Vec<ExchangeId>,
}

/// A conversation of its own within the transcript: the main one, a sub-agent, or one of a capture's.
#[derive(Clone, Debug, Default)]
pub struct Thread {
    pub key: ThreadKey,
    pub is_sub_agent: bool,
    /// The call that started this sub-agent.
    pub call: Option<EntryId>,
    pub roots: Vec<TurnId>,
    /// The last turn of the current branch.
    pub head: Option<TurnId>,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub title: Option<Box<str>>,
    pub(super) title_was_chosen: bool,
    pub project: Option<Box<str>>,
    pub session: Option<Box<str>>,
    pub draft: Box<str>,
    pub settings: Option<Arc<BTreeMap<String, String>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub facts: Facts,
    pub(super) entries: Vec<Entry>,
    pub(super) turns: Vec<Turn>,
    pub(super) threads: Vec<Thread>,
    pub(super) exchanges: Vec<Exchange>,
    pub(super) links: Links,
    pub(super) revised: Vec<ExchangeId>,
    pub(super) reshapes: u32,
    pub(super) damaged_lines: u32,
    pub(super) inline_bytes: usize,
}

/// The lookups that the fold needs to place an event.
#[derive(Clone, Debug, Default)]
pub(super) struct Links {
    pub threads: HashMap<ThreadKey, ThreadId>,
    pub turns: HashMap<TurnKey, TurnId>,
    pub requests: HashMap<RequestKey, ExchangeId>,
    pub calls: HashMap<Digest, EntryId>,
    pub sub_agents: HashMap<EntryId, ThreadId>,
    pub reply_ids: HashMap<(SourceId, Digest), ExchangeId>,
    pub torn: Option<EntryId>,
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
        (0..self.exchanges.len() as u32).map(ExchangeId)
    }

    pub fn thread_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = ThreadId> + ExactSizeIterator + use<> {
        (0..self.threads.len() as u32).map(ThreadId)
    }

    pub fn turn_of(&self, key: TurnKey) -> Option<TurnId> {
        self.links.turns.get(&key).copied()
    }

    pub fn exchange_of(&self, key: RequestKey) -> Option<ExchangeId> {
        self.links.requests.get(&key).copied()
    }

    pub fn sub_agent_of(&self, call: EntryId) -> Option<ThreadId> {
        self.links.sub_agents.get(&call).copied()
    }

    pub fn next_turn_key(&self) -> TurnKey {
        TurnKey(self.links.next_turn)
    }

    pub fn next_request_key(&self) -> RequestKey {
        RequestKey(self.links.next_request)
    }

    /// A log of the exchanges whose price may have changed, for ledgers to catch up on.
    pub fn revised(&self) -> &[ExchangeId] {
        &self.revised
    }

    /// Lines that could not be read, and may have held usage.
    pub fn damaged_lines(&self) -> u32 {
        self.damaged_lines
    }

    /// Counts the changes that did more than add to the end of a branch.
    pub fn reshapes(&self) -> u32 {
        self.reshapes
    }

    /// The thread to show first. In a capture that is the one with the most traffic, not a side request.
    pub fn main_thread(&self) -> Option<ThreadId> {
        if self
            .threads
            .iter()
            .skip(1)
            .all(|thread| thread.is_sub_agent)
        {
            return self.thread_ids().next();
        }
        let mut weight = vec![(0, 0); self.threads.len()];
        for turn in &self.turns {
            let (exchanges, entries) = &mut weight[turn.thread.index()];
            (*exchanges, *entries) = (
                *exchanges + turn.exchanges.len(),
                *entries + turn.entries.len(),
            );
        }
        self.thread_ids()
            .rev()
            .max_by_key(|&thread| (!self[thread].is_sub_agent, weight[thread.index()]))
    }

    /// The thread that had traffic last, which is the one for a live view to follow.
    pub fn latest_thread(&self) -> Option<ThreadId> {
        Some(self[self.exchanges.last()?.turn].thread)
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
        let mut cut = None;
        let mut branch: Vec<_> = (self.lineage(leaf))
            .map(|id| {
                let entries = &self[id].entries[..];
                let kept = std::mem::replace(&mut cut, self[id].fork)
                    .and_then(|cut| entries.get(..cut as usize));
                (id, kept.unwrap_or(entries))
            })
            .collect();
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
    pub fn newest_leaf(&self, turn: TurnId) -> TurnId {
        std::iter::successors(Some(turn), |&turn| self[turn].children.last().copied())
            .last()
            .unwrap_or(turn)
    }

    pub fn prompt_of(&self, turn: TurnId) -> Option<EntryId> {
        self[turn]
            .entries
            .iter()
            .copied()
            .find(|&entry| self[entry].is_prompt())
    }

    pub fn first_prompt(&self, thread: ThreadId) -> Option<EntryId> {
        let first_branch = std::iter::successors(self[thread].roots.first(), |&&turn| {
            self[turn].children.first()
        });
        let mut prompts = first_branch
            .filter_map(|&turn| self.prompt_of(turn))
            .take(20)
            .peekable();
        let first = prompts.peek().copied();
        prompts
            .find(|&prompt| self[prompt].kind() == Kind::Text)
            .or(first)
    }

    /// The start of a prompt, on one line. It is asked for on every frame, so a huge prompt is not read whole.
    pub fn gist(&self, prompt: EntryId, bodies: &dyn Bodies) -> Option<String> {
        const ENOUGH: usize = 2000;
        let start = match &self[prompt].content {
            Content::Whole(body) => body.start(ENOUGH, bodies).ok()?,
            Content::Arriving(_) => return None,
        };
        let block = match start.len() < self[prompt].size() {
            true => {
                json::close_cut_off(&as_block(json::close_string(&start).into())).map(Cow::from)?
            }
            false => as_block(start),
        };
        let text = json::text_field(&block, "text")?;
        let text = if self[prompt].kind() == Kind::Text {
            text
        } else {
            harness::command_line(&text).into()
        };
        Some(
            text.split_whitespace()
                .take(50)
                .collect::<Vec<_>>()
                .join(" ")
                .chars()
                .take(100)
                .collect(),
        )
    }

    /// The latest exchange on a branch that satisfies `wanted`.
    pub fn last_exchange(
        &self,
        leaf: Option<TurnId>,
        wanted: impl Fn(&Exchange) -> bool,
    ) -> Option<&Exchange> {
        let exchanges = self
            .lineage(leaf)
            .flat_map(|turn| self[turn].exchanges.iter().rev());
        exchanges
            .map(|&exchange| &self[exchange])
            .find(|exchange| wanted(exchange))
    }
}
