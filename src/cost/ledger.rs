//! One conversation's books, kept up to date as events are folded, with its running totals.

use foldhash::{HashMap, HashSet};

use super::account::draw_up;
use super::claim::{Slot, slot_of};
use super::evidence::Evidence;
use super::posting::BriefPosting;
use super::{Amount, Books, Certainty, FileNumber, Posting, PostingKind, Tally};
use crate::catalog::Catalog;
use crate::model::compact::Recent;
use crate::model::{Conversation, ExchangeId, Provenance, ThreadId, TurnId};

/// A turn with more requests keeps a running sum, since a screen asks for it in every frame.
const MAX_REQUESTS_ADDED_UP: usize = 16;
const MAX_RECONCILED_AT_ONCE: usize = 5_000;

/// What a conversation has cost so far: in all, by thread and by turn.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// An exchange's posting is in the slot of the same number.
    books: Books<BriefPosting>,
    recent_postings: Recent<Posting>,
    /// The first responses with a message id that another response has too.
    contested: HashSet<ExchangeId>,
    sums: Sums,
    /// The part of the sums that is no exchange's.
    extras: Vec<Extra>,
    extras_by_turn: HashMap<TurnId, Tally>,
    remainder: Amount,
    in_flight: Vec<ExchangeId>,
    revisions_seen: usize,
    other_revisions_seen: u32,
    is_unreconciled: bool,
}

#[derive(Clone, Debug, Default)]
struct Sums {
    total: Tally,
    own: Tally,
    by_thread: Vec<Tally>,
    /// Of their exchanges alone.
    by_long_turn: HashMap<TurnId, Tally>,
}

/// A remainder, something unread, or a response that only an agent report has.
#[derive(Clone, Debug)]
struct Extra {
    tally: Tally,
    thread: Option<ThreadId>,
}

impl Sums {
    fn change(&mut self, old: Tally, new: Tally, thread: Option<ThreadId>, provenance: Provenance) {
        let mut difference = new;
        difference -= old;

        self.total += difference;
        if provenance != Provenance::Inherited {
            self.own += difference;
        }
        if let Some(thread) = thread {
            self.by_thread[thread.index()] += difference;
        }
    }

    fn change_exchange(&mut self, old: Tally, new: Tally, conversation: &Conversation, slot: Slot) {
        if old != new {
            let exchange = &conversation[ExchangeId::new(slot as usize)];
            let thread = conversation[exchange.turn].thread;
            self.change(old, new, Some(thread), exchange.provenance());

            if let Some(sum) = self.by_long_turn.get_mut(&exchange.turn) {
                *sum -= old;
                *sum += new;
            }
        }
    }
}

impl Ledger {
    pub fn of(catalog: &Catalog, conversation: &Conversation) -> Self {
        let mut ledger = Self::default();
        ledger.catch_up(catalog, conversation);
        ledger
    }

    /// Prices what has changed since the last call, and estimates again what is in flight.
    pub fn catch_up(&mut self, catalog: &Catalog, conversation: &Conversation) {
        self.post_changes(catalog, conversation);
        if !std::mem::take(&mut self.is_unreconciled) {
            return;
        }

        if conversation.other_revisions() != self.other_revisions_seen {
            self.books.evidence = Evidence::of(conversation, FileNumber::default());
            self.other_revisions_seen = conversation.other_revisions();
        }
        self.adjust(catalog, conversation);
    }

    /// Whether catching up goes through so many responses that it may take longer than a frame.
    pub fn is_slow_for(conversation: &Conversation) -> bool {
        conversation.exchanges().len() > MAX_RECONCILED_AT_ONCE
            && conversation.other_revisions() > 0
    }

    /// The quick half of catching up, which leaves the sums with the responses alone.
    pub fn post_changes(&mut self, catalog: &Catalog, conversation: &Conversation) {
        let mut stale = std::mem::take(&mut self.in_flight);
        stale.extend(&conversation.revised()[self.revisions_seen..]);
        stale.sort_unstable();
        stale.dedup();
        self.revisions_seen = conversation.revised().len();

        let has_new_evidence = conversation.other_revisions() != self.other_revisions_seen;
        if stale.is_empty() && !has_new_evidence {
            return;
        }

        let threads = conversation.thread_ids().len();
        self.sums.by_thread.resize_with(threads, Tally::default);
        self.undo_adjustments(conversation);

        for &id in &stale {
            self.post(catalog, conversation, id);
        }
        self.is_unreconciled = true;

        for id in stale {
            let turn = conversation[id].turn;
            let is_long = conversation[turn].exchanges.len() > MAX_REQUESTS_ADDED_UP;
            if is_long && !self.sums.by_long_turn.contains_key(&turn) {
                let sum = self.exchanges_of(conversation, turn);
                self.sums.by_long_turn.insert(turn, sum);
            }
        }
    }

    fn exchanges_of(&self, conversation: &Conversation, turn: TurnId) -> Tally {
        if let Some(&sum) = self.sums.by_long_turn.get(&turn) {
            return sum;
        }

        let mut sum = Tally::default();
        for &exchange in &conversation[turn].exchanges {
            if slot_of(exchange) < self.books.slot_count() {
                sum += self.tally(slot_of(exchange));
            }
        }
        sum
    }

    fn tally(&self, slot: Slot) -> Tally {
        self.books.tally(slot)
    }

    fn post(&mut self, catalog: &Catalog, conversation: &Conversation, id: ExchangeId) {
        let is_contested = self.is_contested(catalog, conversation, id);
        let (claim, posting) = draw_up(catalog, conversation, id, FileNumber::default());
        if posting.certainty == Certainty::Estimate {
            self.in_flight.push(id);
        }

        let claim = if is_contested { claim } else { None };
        let posting = BriefPosting::of(posting, &mut self.recent_postings);
        let old = self.tally(slot_of(id));
        if let Some(displaced) = self.books.post(slot_of(id), claim, posting) {
            self.sums.change_exchange(
                displaced.tally,
                Tally::default(),
                conversation,
                displaced.slot,
            );
        }
        self.sums
            .change_exchange(old, self.tally(slot_of(id)), conversation, slot_of(id));
    }

    /// Whether another response may be an account of the same one. Only then is a claim kept.
    fn is_contested(
        &mut self,
        catalog: &Catalog,
        conversation: &Conversation,
        id: ExchangeId,
    ) -> bool {
        let message_id = conversation.message_id(&conversation[id]);
        let Some(first) = message_id.and_then(|id| conversation.first_response_with(id)) else {
            return true;
        };
        if first == id {
            return self.contested.contains(&id);
        }

        // It was posted without its claim.
        if self.contested.insert(first) && slot_of(first) < self.books.slot_count() {
            self.post(catalog, conversation, first);
        }
        true
    }

    /// Takes the books back to the responses alone, as their files gave them.
    fn undo_adjustments(&mut self, conversation: &Conversation) {
        let adjustments = std::mem::take(&mut self.books.adjustments);
        for slot in adjustments.adjusted_slots(&self.books) {
            let adjusted = adjustments.tally(&self.books, slot);
            let plain = self.tally(slot);
            self.sums
                .change_exchange(adjusted, plain, conversation, slot);
        }

        for extra in self.extras.drain(..) {
            self.sums
                .change(extra.tally, Tally::default(), extra.thread, Provenance::Own);
        }
        self.extras_by_turn.clear();
        self.remainder = Amount::default();
    }

    fn adjust(&mut self, catalog: &Catalog, conversation: &Conversation) {
        self.books.reconcile(catalog);

        for slot in self.books.adjustments.adjusted_slots(&self.books) {
            let plain = self
                .books
                .unadjusted(slot)
                .map(|posting| Tally::of(posting.as_ref().into()));
            self.sums.change_exchange(
                plain.unwrap_or_default(),
                self.tally(slot),
                conversation,
                slot,
            );
        }

        for (booked, turn) in self.books.additions() {
            let tally = Tally::of(booked);
            let turn = turn.and_then(|key| conversation.turn_of(key));
            if let Some(turn) = turn {
                *self.extras_by_turn.entry(turn).or_default() += tally;
            }
            if matches!(booked.posting.kind, PostingKind::Remainder(_)) {
                self.remainder += booked.total();
            }
            self.extras.push(Extra {
                tally,
                thread: turn.map(|turn| conversation[turn].thread),
            });
        }
        for booked in self.books.unread() {
            let thread = Some(ThreadId::new(booked.posting.thread as usize));
            self.extras.push(Extra {
                tally: Tally::of(booked),
                thread,
            });
        }
        for damage in conversation.damage() {
            let turn = conversation[damage.notice].turn;
            *self.extras_by_turn.entry(turn).or_default() += Tally::unknown();
        }

        for extra in &self.extras {
            self.sums
                .change(Tally::default(), extra.tally, extra.thread, Provenance::Own);
        }
    }

    /// Whether something that may have held usage could not be read.
    pub fn has_unread(&self) -> bool {
        self.books.unread().next().is_some()
    }

    /// Whether the transcript has this response twice, and the other account is the one that counts.
    pub fn is_copy(&self, id: ExchangeId) -> bool {
        self.books.is_copy(slot_of(id))
    }

    /// Every branch, sub-agent and side request.
    pub fn total(&self) -> &Tally {
        &self.sums.total
    }

    /// The total without what was spent before the conversation was continued here.
    pub fn own(&self) -> &Tally {
        &self.sums.own
    }

    /// The part of the total that only the client's running totals report.
    pub fn remainder(&self) -> Amount {
        self.remainder
    }

    pub fn thread(&self, thread: ThreadId) -> Tally {
        self.sums
            .by_thread
            .get(thread.index())
            .copied()
            .unwrap_or_default()
    }

    /// What a part of the conversation cost: some responses, what else is booked to some whole
    /// turns, and some whole threads.
    ///
    /// Spending that is tied to no response may belong to the part, which is then a lower bound.
    pub fn part(
        &self,
        conversation: &Conversation,
        exchanges: &HashSet<ExchangeId>,
        turns: &HashSet<TurnId>,
        threads: &HashSet<ThreadId>,
    ) -> Tally {
        let mut tally = Tally::default();
        for &exchange in exchanges {
            tally += self.tally(slot_of(exchange));
        }

        let is_in_thread = |turn: TurnId| threads.contains(&conversation[turn].thread);
        for id in conversation.exchange_ids() {
            if is_in_thread(conversation[id].turn) && !exchanges.contains(&id) {
                tally += self.tally(slot_of(id));
            }
        }

        let turns_reached: HashSet<TurnId> =
            exchanges.iter().map(|&id| conversation[id].turn).collect();
        let mut is_uncertain = self.books.unread().next().is_some();
        for (booked, turn) in self.books.additions() {
            match turn.and_then(|key| conversation.turn_of(key)) {
                Some(turn) if turns.contains(&turn) || is_in_thread(turn) => {
                    tally += Tally::of(booked)
                }
                Some(turn) => is_uncertain |= turns_reached.contains(&turn),
                None => is_uncertain = true,
            }
        }
        if is_uncertain {
            tally += Tally::unknown();
        }
        tally
    }

    /// With the sub-agents that the turn started.
    pub fn turn(&self, conversation: &Conversation, turn: TurnId) -> Tally {
        let mut tally = self.extras_by_turn.get(&turn).copied().unwrap_or_default();
        tally += self.exchanges_of(conversation, turn);
        for sub_agent in conversation.sub_agents_of_turn(turn) {
            tally += self.thread(sub_agent);
        }
        tally
    }
}
