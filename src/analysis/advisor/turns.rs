//! The consult rate: of the turns that offered the advisor, how many asked it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use foldhash::HashMap;

use super::Scope;
use crate::catalog::Effort;
use crate::cost::{Amount, Booked, FileNumber, Posting};
use crate::model::Owner;
use crate::model::advisor::Offer;

/// How often something was consulted where it was on offer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub offered: u64,
    pub consulted: u64,
}

impl Rate {
    /// `None` if there was no offer.
    pub fn share(self) -> Option<f64> {
        if self.offered == 0 {
            return None;
        }
        Some(self.consulted as f64 / self.offered as f64)
    }

    fn count(&mut self, was_consulted: bool) {
        self.offered += 1;
        if was_consulted {
            self.consulted += 1;
        }
    }
}

/// The consult rate by turn, which is the one to quote, and by other units.
#[derive(Debug, Default)]
pub struct ConsultRates {
    pub turns: Rate,
    pub conversations: Rate,
    pub requests: Rate,
    /// By executor, and then from the lowest effort to the highest.
    pub by_executor: Vec<ExecutorRate>,
    /// Turns that do not show whether the advisor was on offer. They are in no rate.
    pub unknown_turns: u64,
    /// The calls that those turns made.
    pub calls_in_unknown_turns: u64,
}

/// The turns in which one executor, at one effort, was offered the advisor.
#[derive(Clone, Debug, Default)]
pub struct ExecutorRate {
    pub executor: String,
    pub effort: Option<Effort>,
    pub turns: Rate,
    pub calls: u64,
    pub advisor: Amount,
    /// What the turns without a call cost.
    pub unadvised: Amount,
}

/// A turn may be spread over several files, if each has the fuller account of some responses.
#[derive(PartialEq, Eq, Hash)]
enum TurnKey {
    Owned(Owner, NonZeroU32),
    InFile(FileNumber, NonZeroU32),
}

impl TurnKey {
    fn of(posting: &Posting) -> Option<Self> {
        let owner = posting.owner();
        Some(match owner.session {
            Some(_) => Self::Owned(owner, posting.turn?),
            None => Self::InFile(posting.file, posting.turn?),
        })
    }
}

struct Turn<'a> {
    /// The first response among those that show the most of an offer.
    offer: &'a Posting,
    last: &'a Posting,
    calls: u64,
    advisor: Amount,
    total: Amount,
}

impl<'a> Turn<'a> {
    fn new(posting: &'a Posting) -> Self {
        Self {
            offer: posting,
            last: posting,
            calls: 0,
            advisor: Amount::default(),
            total: Amount::default(),
        }
    }

    fn add(&mut self, booked: Booked<'a>) {
        let posting = booked.posting;
        let is_earlier_offer = posting.offer == self.offer.offer && posting.at < self.offer.at;
        if posting.offer > self.offer.offer || is_earlier_offer {
            self.offer = posting;
        }
        if posting.at >= self.last.at {
            self.last = posting;
        }

        self.calls += u64::from(posting.advisor_calls);
        if posting.offer == Offer::Made {
            self.advisor += booked.advisor();
            self.total += booked.total();
        }
    }

    /// A call with no offer on record shows that the transcript does not record them all.
    fn offer(&self) -> Offer {
        if self.calls > 0 {
            return self.offer.offer.max(Offer::Unknown);
        }
        self.offer.offer
    }
}

/// The responses in the books, gathered into their turns.
#[derive(Default)]
pub(super) struct Turns<'a> {
    by_key: HashMap<TurnKey, Turn<'a>>,
    requests: Rate,
}

impl<'a> Turns<'a> {
    pub fn of(scope: Scope<'a>) -> Self {
        let mut turns = Self::default();

        for booked in scope.postings() {
            let posting = booked.posting;
            let Some(key) = TurnKey::of(posting) else {
                continue;
            };

            let turn = turns.by_key.entry(key);
            turn.or_insert_with(|| Turn::new(posting)).add(booked);
            if posting.offer == Offer::Made {
                turns.requests.count(posting.advisor_calls > 0);
            }
        }
        turns
    }

    /// Whether this is the last response of its turn.
    pub fn ends_with(&self, posting: &Posting) -> bool {
        let turn = TurnKey::of(posting).and_then(|key| self.by_key.get(&key));
        turn.is_some_and(|turn| std::ptr::eq(turn.last, posting))
    }

    /// How often the advisor was consulted where it was on offer: by turn, conversation, request and executor.
    pub fn rates(&self, scope: Scope) -> ConsultRates {
        let mut rates = ConsultRates {
            requests: self.requests,
            ..ConsultRates::default()
        };
        let mut by_executor: BTreeMap<_, ExecutorRate> = BTreeMap::new();
        let mut has_consulted: HashMap<&str, bool> = HashMap::default();

        for turn in self.by_key.values() {
            match turn.offer() {
                Offer::Absent => {}
                Offer::Unknown => {
                    rates.unknown_turns += 1;
                    rates.calls_in_unknown_turns += turn.calls;
                }
                Offer::Made => {
                    let posting = turn.offer;
                    rates.turns.count(turn.calls > 0);

                    let conversation = scope.survey.conversation_of(posting.file);
                    *has_consulted.entry(conversation).or_default() |= turn.calls > 0;

                    let model = posting.model.as_deref().unwrap_or(Posting::NO_MODEL);
                    let key = (scope.catalog.short(model), posting.effort);
                    by_executor.entry(key).or_default().add(turn);
                }
            }
        }

        for was_consulted in has_consulted.into_values() {
            rates.conversations.count(was_consulted);
        }
        for ((executor, effort), rate) in by_executor {
            rates.by_executor.push(ExecutorRate {
                executor: executor.to_owned(),
                effort,
                ..rate
            });
        }
        rates
    }
}

impl ExecutorRate {
    fn add(&mut self, turn: &Turn) {
        self.turns.count(turn.calls > 0);
        self.calls += turn.calls;
        self.advisor += turn.advisor;
        if turn.calls == 0 {
            self.unadvised += turn.total;
        }
    }
}
