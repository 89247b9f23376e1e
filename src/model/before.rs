//! Looking back from a request along its branch, without building the whole branch.

use super::{Conversation, EntryId, ExchangeId, TurnId};

/// A turn, and how many of its entries lie on some branch.
#[derive(Clone, Copy)]
struct Stretch {
    turn: TurnId,
    len: usize,
}

impl Conversation {
    /// The stretches from `last` up to the root.
    fn stretches(&self, last: Option<Stretch>) -> impl Iterator<Item = Stretch> {
        std::iter::successors(last, |stretch| {
            let child = &self[stretch.turn];
            Some(Stretch {
                turn: child.parent?,
                len: child.fork.map_or(usize::MAX, |len| len as usize),
            })
        })
    }

    /// How many entries of its turn come before an exchange's response.
    pub fn position_in_turn(&self, id: ExchangeId) -> usize {
        let exchange = &self[id];
        match exchange.blocks.first() {
            Some(first) => self[exchange.turn]
                .entries
                .partition_point(|entry| entry < first),
            None => exchange.turn_length as usize,
        }
    }

    /// The entries of the branch that come before an exchange's response, latest first.
    pub fn entries_before(&self, id: ExchangeId) -> impl Iterator<Item = EntryId> {
        let own = Stretch {
            turn: self[id].turn,
            len: self.position_in_turn(id),
        };

        self.stretches(Some(own)).flat_map(|Stretch { turn, len }| {
            let entries = &self[turn].entries;
            entries[..len.min(entries.len())].iter().rev().copied()
        })
    }

    /// The exchanges of the branch that come before this one, latest first.
    pub fn exchanges_before(&self, id: ExchangeId) -> impl Iterator<Item = ExchangeId> {
        let turn = self[id].turn;
        let siblings = &self[turn].exchanges;
        let earlier = &siblings[..siblings.partition_point(|&other| other < id)];

        let ancestors = self.stretches(Some(Stretch { turn, len: 0 })).skip(1);
        let in_ancestors = ancestors.flat_map(|stretch| self.exchanges_in(stretch));
        earlier.iter().rev().copied().chain(in_ancestors)
    }

    /// The exchanges of the branch that ends with `leaf`, latest first.
    pub fn branch_exchanges(&self, leaf: Option<TurnId>) -> impl Iterator<Item = ExchangeId> {
        let last = leaf.map(|turn| Stretch {
            turn,
            len: usize::MAX,
        });
        self.stretches(last)
            .flat_map(|stretch| self.exchanges_in(stretch))
    }

    fn exchanges_in(&self, stretch: Stretch) -> impl Iterator<Item = ExchangeId> {
        let latest_first = self[stretch.turn].exchanges.iter().rev().copied();
        latest_first.skip_while(move |&id| self.position_in_turn(id) >= stretch.len)
    }
}
