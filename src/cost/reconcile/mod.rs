//! Setting the responses in the books against what clients report elsewhere.
//!
//! Those reports overlap the responses, and the overlap may be in any file. So this runs over the
//! whole books, and its result is laid over them and never changes them.

mod agents;
mod compactions;
mod remainder;
mod totals;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::books::Kept;
use super::claim::Slot;
use super::posting::Settlement;
use super::{Booked, Books, Posting, Tally};
use crate::catalog::Catalog;
use crate::model::TurnKey;

/// What reconciling changes about the books.
#[derive(Clone, Debug, Default)]
pub struct Adjustments {
    /// Postings that turned out to be another account of something else in the books.
    repeats: HashSet<Slot>,
    /// Postings of which a fuller account was found.
    fuller: HashMap<Slot, Posting>,
    settlements: HashMap<Slot, Settlement>,
    /// Their slots follow those of the books.
    additions: Vec<Addition>,
}

/// A posting that no file has a response for.
#[derive(Clone, Debug)]
struct Addition {
    posting: Posting,
    /// The turn that spent it, if that is known.
    turn: Option<TurnKey>,
}

pub fn adjustments(books: &Books<impl Kept>, catalog: &Catalog) -> Adjustments {
    let mut adjustments = Adjustments::default();
    agents::match_model_calls(books, &mut adjustments);
    agents::match_reports(books, catalog, &mut adjustments);
    compactions::note_missing_requests(books, &mut adjustments);
    totals::book_remainders(books, catalog, &mut adjustments);
    adjustments
}

impl Adjustments {
    pub fn slot_count(&self, books: &Books<impl Kept>) -> Slot {
        books.slot_count() + self.additions.len() as Slot
    }

    pub fn repeats(&self, slot: Slot) -> bool {
        self.repeats.contains(&slot)
    }

    /// The posting that counts in a slot.
    pub fn posting<'a>(
        &'a self,
        books: &'a Books<impl Kept>,
        slot: Slot,
    ) -> Option<Cow<'a, Posting>> {
        if self.repeats(slot) {
            return None;
        }

        let own = match slot.checked_sub(books.slot_count()) {
            Some(position) => Some(&self.additions.get(position as usize)?.posting),
            None => self.fuller.get(&slot),
        };
        own.map(Cow::Borrowed).or_else(|| books.unadjusted(slot))
    }

    /// The slot's posting, with what was settled about it.
    pub fn settled<'a>(&self, slot: Slot, posting: &'a Posting) -> Booked<'a> {
        Booked {
            posting,
            settlement: self.settlements.get(&slot).copied(),
        }
    }

    pub fn tally(&self, books: &Books<impl Kept>, slot: Slot) -> Tally {
        match self.posting(books, slot) {
            Some(posting) => Tally::of(self.settled(slot, &posting)),
            None => Tally::default(),
        }
    }

    /// The slots of the books whose postings stand otherwise than their files gave them.
    pub fn adjusted_slots(&self, books: &Books<impl Kept>) -> HashSet<Slot> {
        let slots = self
            .repeats
            .iter()
            .chain(self.fuller.keys())
            .chain(self.settlements.keys());
        slots
            .copied()
            .filter(|&slot| slot < books.slot_count())
            .collect()
    }

    /// `first` is the slot after those of the books.
    pub fn additions(&self, first: Slot) -> impl Iterator<Item = (Booked<'_>, Option<TurnKey>)> {
        let numbered = (first..).zip(&self.additions);
        numbered
            .filter(|(slot, _)| !self.repeats(*slot))
            .map(|(slot, addition)| (self.settled(slot, &addition.posting), addition.turn))
    }
}
