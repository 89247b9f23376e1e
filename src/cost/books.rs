//! The one answer to what some transcripts cost, whether that is one conversation or thousands.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;

use super::account::{Account, Hidden, draw_up};
use super::claim::{Claim, ClaimVerdict, Claims, Slot};
use super::evidence::Evidence;
use super::reconcile::{self, Adjustments};
use super::{Booked, FileNumber, Posting, PostingKind, Tally};
use crate::catalog::Catalog;
use crate::model::{Conversation, ExchangeId, TurnId, TurnKey};

/// A form in which books keep their postings.
pub trait Kept {
    fn posting(&self) -> Cow<'_, Posting>;
}

impl Kept for Posting {
    fn posting(&self) -> Cow<'_, Posting> {
        Cow::Borrowed(self)
    }
}

/// What a slot of the books holds.
#[derive(Clone, Debug)]
enum Row<P> {
    Original(P),
    CopyOf(Slot),
}

/// A posting that has become a copy, and what it counted for until then.
pub(super) struct Displaced {
    pub slot: Slot,
    pub tally: Tally,
}

/// Postings from any number of files, with each response once.
#[derive(Clone, Debug, Default)]
pub struct Books<P = Posting> {
    rows: Vec<Row<P>>,
    slots_of_files: HashMap<FileNumber, Range<Slot>>,
    claims: Claims,
    /// What stays in the books, since other postings are set against it, and shows in no report.
    hidden: HashMap<FileNumber, Vec<Hidden>>,
    pub(super) evidence: Evidence,
    pub(super) adjustments: Adjustments,
}

impl Books {
    pub fn of(catalog: &Catalog, conversation: &Conversation) -> Self {
        let account = Account::of(catalog, conversation, FileNumber::default());
        Self::of_accounts(catalog, [account])
    }

    pub fn of_accounts(catalog: &Catalog, accounts: impl IntoIterator<Item = Account>) -> Self {
        let mut books = Self::default();
        for account in accounts {
            books.add(account);
        }
        books.reconcile(catalog);
        books
    }

    /// The books of one turn's own requests.
    pub fn of_turn(catalog: &Catalog, conversation: &Conversation, turn: TurnId) -> Self {
        let file = FileNumber::default();
        let mut account = Account::default();

        for &id in &conversation[turn].exchanges {
            account
                .postings
                .push(draw_up(catalog, conversation, id, file));
        }
        for damage in conversation.damage() {
            if conversation[damage.notice].turn == turn {
                account.evidence.add_damage(conversation, damage, file);
            }
        }

        let mut books = Self::default();
        books.add(account);
        books
    }

    /// Call [`Self::reconcile`] after the last account.
    pub fn add(&mut self, account: Account) {
        let first = self.slot_count();
        self.evidence.append(account.evidence, first);
        for hidden in account.hidden {
            self.hide(account.file, hidden);
        }

        self.rows.reserve(account.postings.len());
        self.claims.reserve(account.postings.len());
        for (claim, posting) in account.postings {
            self.post(self.slot_count(), claim, posting);
        }
        self.slots_of_files
            .insert(account.file, first..self.slot_count());
    }

    pub fn hide(&mut self, file: FileNumber, hidden: Hidden) {
        self.hidden.entry(file).or_default().push(hidden);
    }

    fn shows(&self, booked: &Booked) -> bool {
        let mut hidden = self.hidden.get(&booked.posting.file).into_iter().flatten();
        !hidden.any(|hidden| hidden.covers(booked.posting.at))
    }

    fn booked(&self, slot: Slot) -> Option<Booked<'_>> {
        // These books keep their postings whole, so each one is borrowed.
        let Cow::Borrowed(posting) = self.adjustments.posting(self, slot)? else {
            return None;
        };
        Some(self.adjustments.settled(slot, posting))
    }

    /// An exchange's posting, unless it cost nothing or counts elsewhere.
    pub fn of_exchange(&self, file: FileNumber, id: ExchangeId) -> Option<Booked<'_>> {
        let mut slots = self
            .slots_of_files
            .get(&file)
            .cloned()
            .unwrap_or(0..self.slot_count());
        let booked = self.booked(slots.nth(id.index())?)?;
        self.shows(&booked).then_some(booked)
    }

    /// Everything that counts.
    pub fn postings(&self) -> impl Iterator<Item = Booked<'_>> {
        let slots = 0..self.adjustments.slot_count(self);
        slots
            .filter_map(|slot| self.booked(slot))
            .chain(self.unread())
            .filter(|booked| self.shows(booked))
    }

    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        for booked in self.postings() {
            total += Tally::of(booked);
        }
        total
    }
}

impl<P: Kept> Books<P> {
    /// Fills the next slot, or an earlier one anew. Returns the posting that this displaces, if any.
    pub(super) fn post(
        &mut self,
        slot: Slot,
        claim: Option<Claim>,
        posting: P,
    ) -> Option<Displaced> {
        let verdict = match claim {
            Some(claim) => self.claims.admit(claim, slot),
            None => ClaimVerdict::Counts,
        };

        let row = match verdict {
            ClaimVerdict::CopyOf(original) => Row::CopyOf(original),
            ClaimVerdict::Counts | ClaimVerdict::Displaces(_) => Row::Original(posting),
        };
        match self.rows.get_mut(slot as usize) {
            Some(old) => *old = row,
            None => self.rows.push(row),
        }

        let ClaimVerdict::Displaces(displaced) = verdict else {
            return None;
        };
        let tally = self.tally(displaced);
        self.rows[displaced as usize] = Row::CopyOf(slot);
        Some(Displaced {
            slot: displaced,
            tally,
        })
    }

    /// Sets the responses against what clients report elsewhere, and books the difference.
    pub fn reconcile(&mut self, catalog: &Catalog) {
        self.adjustments = reconcile::adjustments(self, catalog);
    }

    pub(super) fn slot_count(&self) -> Slot {
        self.rows.len() as Slot
    }

    /// The slot whose posting counts for the response in this one.
    pub(super) fn original_of(&self, mut slot: Slot) -> Slot {
        // Each copy points to an account of higher rank, so this ends; the bound is a guard.
        for _ in 0..self.rows.len() {
            match self.rows.get(slot as usize) {
                Some(Row::CopyOf(original)) => slot = *original,
                Some(Row::Original(_)) | None => break,
            }
        }
        slot
    }

    /// The posting as its file gave it, unless it is a copy or cost nothing.
    pub(super) fn unadjusted(&self, slot: Slot) -> Option<Cow<'_, Posting>> {
        let Row::Original(kept) = self.rows.get(slot as usize)? else {
            return None;
        };
        let posting = kept.posting();
        (posting.kind != PostingKind::Free).then_some(posting)
    }

    pub(super) fn is_copy(&self, slot: Slot) -> bool {
        matches!(self.rows.get(slot as usize), Some(Row::CopyOf(_)))
            || self.adjustments.repeats(slot)
    }

    pub(super) fn tally(&self, slot: Slot) -> Tally {
        self.adjustments.tally(self, slot)
    }

    /// The postings that no file has a response for, each with the turn that spent it if that is known.
    pub fn additions(&self) -> impl Iterator<Item = (Booked<'_>, Option<TurnKey>)> {
        self.adjustments.additions(self.slot_count())
    }

    pub fn unread(&self) -> impl Iterator<Item = Booked<'_>> {
        self.evidence.unread.iter().map(Booked::from)
    }
}
