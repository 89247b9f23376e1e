//! The part of a transcript that an export of some turns or some blocks holds.

use std::ops::RangeInclusive;

use foldhash::HashSet;

use crate::model::{Conversation, EntryId, ExchangeId, ThreadId, TurnId};
use crate::present::rows;
use crate::present::turns::{self, TurnNumbers};
use crate::text::figures;

/// Some entries of one branch, with the sub-agents that they started.
#[derive(Default)]
pub struct Portion {
    /// Such as `turns 3 to 5 of 12`.
    pub name: String,
    pub first_prompt: Option<EntryId>,
    /// The last turn that it reaches into.
    pub leaf: Option<TurnId>,
    pub entries: HashSet<EntryId>,
    /// The turns that it reaches into, and those of them that it holds whole.
    pub turns: HashSet<TurnId>,
    pub whole_turns: HashSet<TurnId>,
    /// Each response that it holds any block of. A response has one bill, which cannot be split.
    pub exchanges: HashSet<ExchangeId>,
    /// Those that its sub-agents started too.
    pub sub_agents: HashSet<ThreadId>,
}

impl Portion {
    pub fn of_turns(
        conversation: &Conversation,
        leaf: Option<TurnId>,
        numbers: &TurnNumbers,
        wanted: RangeInclusive<usize>,
    ) -> Self {
        let mut entries = HashSet::default();
        let mut turns = Vec::new();
        for (turn, on_branch) in conversation.branch(leaf) {
            if wanted.contains(&numbers.number_of(turn)) {
                entries.extend(on_branch);
                turns.push(turn);
            }
        }

        let mut portion = Self::of_entries(conversation, leaf, entries);
        // A turn with no entries may still have made a request.
        for turn in turns {
            portion.add_whole_turn(conversation, turn);
        }
        portion.add_nested_sub_agents(conversation);

        let span = turns::span(*wanted.start(), *wanted.end());
        portion.name = format!("{span} of {}", numbers.count());
        portion
    }

    pub fn of_rows(conversation: &Conversation, leaf: Option<TurnId>, wanted: &[EntryId]) -> Self {
        let parts = wanted
            .iter()
            .flat_map(|&row| rows::parts(conversation, row));
        let mut portion = Self::of_entries(conversation, leaf, parts.collect());
        portion.add_nested_sub_agents(conversation);

        let numbers = TurnNumbers::of(conversation, leaf);
        let number_of =
            |row: Option<&EntryId>| row.map_or(1, |&row| numbers.number_of(conversation[row].turn));
        let span = turns::span(number_of(wanted.first()), number_of(wanted.last()));
        let blocks = figures::count(wanted.len(), "block");
        portion.name = format!("{blocks} from {span} of {}", numbers.count());
        portion
    }

    fn of_entries(
        conversation: &Conversation,
        leaf: Option<TurnId>,
        entries: HashSet<EntryId>,
    ) -> Self {
        let mut portion = Self {
            entries,
            ..Self::default()
        };

        for (turn, on_branch) in conversation.branch(leaf) {
            let mut lacks_a_row = false;
            for &id in on_branch {
                if portion.entries.contains(&id) {
                    portion.add_entry(conversation, id);
                } else {
                    lacks_a_row = lacks_a_row || rows::is_shown_by_default(conversation, id);
                }
            }
            if portion.turns.contains(&turn) && !lacks_a_row {
                portion.add_whole_turn(conversation, turn);
            }
        }
        portion
    }

    fn add_entry(&mut self, conversation: &Conversation, id: EntryId) {
        let entry = &conversation[id];
        if entry.is_prompt() {
            self.first_prompt.get_or_insert(id);
        }
        self.leaf = Some(entry.turn);
        self.turns.insert(entry.turn);
        self.exchanges.extend(entry.exchange);
        self.sub_agents.extend(conversation.sub_agent_of(id));
    }

    /// With what the turn spent on requests that failed, and on what a rewind left behind.
    fn add_whole_turn(&mut self, conversation: &Conversation, turn: TurnId) {
        self.turns.insert(turn);
        self.whole_turns.insert(turn);
        self.exchanges.extend(&conversation[turn].exchanges);
        self.sub_agents
            .extend(conversation.sub_agents_of_turn(turn));
    }

    /// A thread comes after the one that started it, so one pass finds them all.
    fn add_nested_sub_agents(&mut self, conversation: &Conversation) {
        for thread in conversation.thread_ids() {
            let Some(call) = conversation[thread].call else {
                continue;
            };

            // An excerpt of a sub-agent shares the call with that agent's own log.
            let caller = conversation[conversation[call].turn].thread;
            let shown = conversation.sub_agent_of(call);
            let is_started_here = shown.is_some_and(|shown| self.sub_agents.contains(&shown));
            if is_started_here || self.sub_agents.contains(&caller) {
                self.sub_agents.insert(thread);
            }
        }
    }
}
