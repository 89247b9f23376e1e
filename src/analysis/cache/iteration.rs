//! One model's pass over a prompt, and the passes that came before it.

use std::time::Duration;

use crate::catalog::{Caching, Catalog};
use crate::cost::Rates;
use crate::model::{Conversation, EntryId, Exchange, ExchangeId, Iteration, IterationKind, Tokens};

/// The executor and the advisor each have a cache of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Executor,
    Advisor,
}

/// An iteration, in its place in a conversation.
#[derive(Clone, Copy)]
pub struct CacheIteration<'a> {
    pub conversation: &'a Conversation,
    pub id: ExchangeId,
    kind: IterationKind,
    tokens: Tokens,
    /// The model that the iteration itself names.
    named: Option<&'a str>,
}

impl<'a> CacheIteration<'a> {
    pub fn all_of(
        conversation: &'a Conversation,
        id: ExchangeId,
        reader: Reader,
    ) -> impl DoubleEndedIterator<Item = Self> {
        let exchange = &conversation[id];
        let iterations = exchange.iterations();
        (0..iterations.len()).filter_map(move |position| {
            let iteration = &iterations[position];
            let counts = reader.ran(iteration) && iteration.tokens.prompt() > 0;
            counts.then(|| Self {
                conversation,
                id,
                kind: iteration.kind,
                tokens: iteration.tokens,
                named: exchange.model_of_iteration(position).map(AsRef::as_ref),
            })
        })
    }

    pub fn exchange(self) -> &'a Exchange {
        &self.conversation[self.id]
    }

    pub fn reader(self) -> Reader {
        if self.kind == IterationKind::Advisor {
            Reader::Advisor
        } else {
            Reader::Executor
        }
    }

    pub fn tokens(self) -> Tokens {
        self.tokens
    }

    /// How much of the prompt was in the cache afterwards.
    pub fn cached(self) -> u64 {
        self.tokens().cache_read + self.tokens().written()
    }

    pub fn model(self) -> &'a str {
        let usual = match self.reader() {
            Reader::Executor => self.exchange().model_id(),
            Reader::Advisor => self.exchange().advisor().map(AsRef::as_ref),
        };
        self.named.or(usual).unwrap_or_default()
    }

    pub fn rates(self, catalog: &Catalog) -> Option<Rates> {
        let model = catalog.get(self.model())?;
        let prompt = self.tokens().prompt();
        Rates::find(catalog, model, self.kind, prompt, self.exchange().terms())
    }

    /// The same reader's iterations in the earlier exchanges of the branch, latest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        let exchanges = self.conversation.exchanges_before(self.id);
        exchanges.flat_map(move |id| Self::all_of(self.conversation, id, self.reader()).rev())
    }

    /// The iteration whose cache this one could read.
    pub fn previous(self) -> Option<Self> {
        if self.exchange().is_batch_result() {
            return None;
        }
        self.in_extended_request().or_else(|| self.earlier().next())
    }

    /// A request that changed its history starts a branch, and the cache that it lost is on the old one.
    fn in_extended_request(self) -> Option<Self> {
        let conversation = self.conversation;
        let id = conversation.exchange_of(self.exchange().sent()?.extends?)?;

        let thread_of = |id: ExchangeId| conversation[conversation[id].turn].thread;
        if self.reader() == Reader::Advisor || thread_of(id) != thread_of(self.id) {
            return None;
        }
        Self::all_of(conversation, id, Reader::Executor).next_back()
    }

    /// The same reader's first iteration in the first few turns of the thread.
    pub fn first_in_thread(self) -> Option<Self> {
        const TURNS_TO_TRY: usize = 8;

        let conversation = self.conversation;
        let thread = &conversation[conversation[self.exchange().turn].thread];
        let turns = std::iter::successors(thread.roots.first(), |&&turn| {
            conversation[turn].children.first()
        });

        turns
            .take(TURNS_TO_TRY)
            .flat_map(|&turn| &conversation[turn].exchanges)
            .find_map(|&id| Self::all_of(conversation, id, self.reader()).next())
    }

    /// The executor's first iteration in the next request of the turn, or of the turn after it.
    pub fn next(self) -> Option<Self> {
        let turn = &self.conversation[self.exchange().turn];
        let later = &turn.exchanges[turn.exchanges.partition_point(|&id| id <= self.id)..];

        let id = match later.first() {
            Some(id) => id,
            None => self.conversation[*turn.children.first()?]
                .exchanges
                .first()?,
        };
        Self::all_of(self.conversation, *id, Reader::Executor).next()
    }

    /// What came from the start of an earlier iteration's response up to this one's, latest first.
    pub fn entries_since(self, before: Self) -> impl Iterator<Item = EntryId> {
        let turn = &self.conversation[before.exchange().turn];
        let position = self.conversation.position_in_turn(before.id);
        let last_sent = turn.entries.get(..position).and_then(<[_]>::last).copied();

        let entries = self.conversation.entries_before(self.id);
        entries.take_while(move |&id| Some(id) > last_sent)
    }

    pub fn idle_since(self, before: Self) -> Option<Duration> {
        Some(
            self.exchange()
                .started()?
                .since(before.exchange().started()?),
        )
    }

    /// How long the cache lasts after this iteration, going by the latest write.
    pub fn lifetime(self) -> Caching {
        let mut iterations = std::iter::once(self).chain(self.earlier());
        let Some(writer) = iterations.find(|iteration| iteration.tokens().written() > 0) else {
            return Caching::FiveMinutes;
        };

        // The server's own writes after a tool result last five minutes whatever was asked for.
        let mut siblings = Self::all_of(self.conversation, writer.id, self.reader());
        if siblings.any(|iteration| iteration.tokens().write_1h > 0) {
            Caching::OneHour
        } else {
            Caching::FiveMinutes
        }
    }
}

impl Reader {
    fn ran(self, iteration: &Iteration) -> bool {
        match self {
            Self::Executor => iteration.is_executor(),
            Self::Advisor => iteration.is_advisor(),
        }
    }
}
