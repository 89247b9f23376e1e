//! Setting the responses in the books against what clients report elsewhere.
//!
//! Those reports overlap the responses, and the overlap may be in any file. So this runs over the
//! whole books, and its result is laid over them and never changes them.

mod agents;
mod compactions;
mod remainder;
mod totals;

use foldhash::{HashMap, HashSet};

use super::claim::Slot;
use super::posting::Settlement;
use super::{Booked, Books, Posting};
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

pub fn adjustments(books: &Books, catalog: &Catalog) -> Adjustments {
    let mut adjustments = Adjustments::default();
    agents::match_model_calls(books, &mut adjustments);
    agents::match_reports(books, catalog, &mut adjustments);
    compactions::note_missing_requests(books, &mut adjustments);
    totals::book_remainders(books, catalog, &mut adjustments);
    adjustments
}

impl Adjustments {
    pub fn slot_count(&self, books: &Books) -> Slot {
        books.slot_count() + self.additions.len() as Slot
    }

    pub fn repeats(&self, slot: Slot) -> bool {
        self.repeats.contains(&slot)
    }

    pub fn booked<'a>(&'a self, books: &'a Books, slot: Slot) -> Option<Booked<'a>> {
        if self.repeats(slot) {
            return None;
        }

        let posting = match slot.checked_sub(books.slot_count()) {
            Some(position) => &self.additions.get(position as usize)?.posting,
            None => self.fuller.get(&slot).or_else(|| books.unadjusted(slot))?,
        };
        Some(Booked {
            posting,
            settlement: self.settlements.get(&slot).copied(),
        })
    }

    /// The slots of the books whose postings stand otherwise than their files gave them.
    pub fn adjusted_slots(&self, books: &Books) -> HashSet<Slot> {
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

    pub fn additions<'a>(
        &'a self,
        books: &'a Books,
    ) -> impl Iterator<Item = (Booked<'a>, Option<TurnKey>)> {
        let numbered = (books.slot_count()..).zip(&self.additions);
        numbered.filter_map(|(slot, addition)| Some((self.booked(books, slot)?, addition.turn)))
    }
}
