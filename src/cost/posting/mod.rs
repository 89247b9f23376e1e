//! One line of the books: a response, a remainder, or something that could not be read.

mod advisor_calls;
mod brief;

use std::num::NonZeroU32;
use std::sync::Arc;

use rust_decimal::Decimal;

pub use advisor_calls::AdvisorCall;
pub(super) use brief::BriefPosting;

use serde::{Deserialize, Serialize};

use super::rates::price_of_searches;
use super::{Amount, Bill, Certainty, Charge, Waiver};
use crate::catalog::{Catalog, Effort};
use crate::model::advisor::Offer;
use crate::model::{
    Conversation, Digest, Exchange, ExchangeId, Iteration, IterationKind, Owner, SidePurpose,
    Terms, Tier, Tokens, Usage,
};
use crate::timestamp::Timestamp;

/// A turn's first response is among its first requests, however often those were retried.
const MAX_REQUESTS_BEFORE_A_RESPONSE: usize = 16;

/// The number of a file among those that are being added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileNumber(pub u32);

/// All that reports need of one response, small enough to keep for a million of them.
///
/// The history stores it without its dollars. A change to its fields needs a migration there.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Posting {
    pub kind: PostingKind,
    #[serde(skip)]
    pub file: FileNumber,
    pub line: u32,
    pub thread: u32,
    /// Tells apart the turns of its owner in every file, or with no owner those of its own file.
    /// `None` for what is no response in a turn, such as a side request.
    pub turn: Option<NonZeroU32>,
    pub at: Option<Timestamp>,
    pub owner: Option<Arc<Owner>>,
    /// The executor, or for something unread, that of the nearest response.
    pub model: Option<Arc<str>>,
    pub effort: Option<Effort>,
    pub offer: Offer,
    pub message_id: Option<Arc<str>>,
    /// The git branch that the client was on.
    pub branch: Option<Arc<str>>,
    /// It is the side request that asked for a summary of the history.
    pub is_compaction: bool,
    /// It was recorded as it passed, and not logged by its client.
    pub is_captured: bool,
    /// How sure it is that the spends are all there was.
    pub certainty: Certainty,
    pub terms: Terms,
    pub spends: Box<[Spend]>,
    pub web_searches: u32,
    /// What the web searches cost.
    #[serde(skip)]
    pub searching: Decimal,
    /// The consultations that ended in this response.
    pub calls: Box<[AdvisorCall]>,
    /// How many consultations began in it.
    pub advisor_calls: u32,
}

/// What a posting stands for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub enum PostingKind {
    #[default]
    Response,
    /// A request that cost nothing, such as one that was rejected.
    Free,
    Remainder(Remainder),
    /// Something that may have cost money, and could not be read.
    Unread(Arc<UnreadReason>),
}

/// What kept something from being read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum UnreadReason {
    /// The words begin with the number of the line.
    DamagedLine(String),
    Other(String),
}

impl UnreadReason {
    pub fn text(&self) -> &str {
        match self {
            Self::DamagedLine(text) | Self::Other(text) => text,
        }
    }
}

/// Usage that a running total has beyond the responses that it covers.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, Deserialize, Serialize,
)]
pub enum Remainder {
    /// From a log's `cost-state`.
    #[strum(
        to_string = "titles, prompt suggestions and other requests that only `cost-state` reports"
    )]
    SideRequests,
    /// From a stream's `result`.
    #[strum(to_string = "output and requests that only `result` lines report")]
    StreamResult,
}

/// One iteration's part of a posting.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Spend {
    pub kind: IterationKind,
    #[serde(skip)]
    pub is_priced: bool,
    pub waiver: Option<Waiver>,
    pub model: Arc<str>,
    pub tokens: Tokens,
    #[serde(skip)]
    pub amount: Amount,
}

impl From<Charge> for Spend {
    fn from(charge: Charge) -> Self {
        Self {
            kind: charge.kind,
            is_priced: charge.rates.is_some(),
            waiver: charge.waiver,
            model: charge.model.unwrap_or_else(|| Posting::NO_MODEL.into()),
            tokens: charge.tokens,
            amount: charge.amount,
        }
    }
}

impl Spend {
    pub fn is_advisor(&self) -> bool {
        self.kind == IterationKind::Advisor
    }
}

impl Posting {
    pub const NO_MODEL: &str = "(no model named)";

    /// Prices one exchange, and keeps of it only what reports need.
    pub(super) fn of(
        catalog: &Catalog,
        conversation: &Conversation,
        id: ExchangeId,
        file: FileNumber,
    ) -> Self {
        let exchange = &conversation[id];
        let mut bill = Bill::as_reported(catalog, conversation, id);
        let certainty = bill.certainty();
        let is_free = bill.charges.is_empty() && certainty == Certainty::Exact;

        let owner = exchange.owner();
        let shared_owner = exchange
            .logged_owner()
            .cloned()
            .filter(|logged| **logged == owner);

        Self {
            kind: if is_free {
                PostingKind::Free
            } else {
                PostingKind::Response
            },
            file,
            line: exchange.line,
            thread: conversation[exchange.turn].thread.index() as u32,
            turn: turn_identity(conversation, exchange),
            at: exchange.started(),
            owner: shared_owner.or_else(|| owner.session.map(|_| Arc::new(owner))),
            model: exchange.model().cloned(),
            effort: exchange.effort(),
            offer: exchange.offer(),
            message_id: conversation.message_id(exchange).map(Arc::from),
            branch: exchange.branch().cloned(),
            is_captured: exchange.sent().is_some(),
            is_compaction: conversation[conversation[exchange.turn].thread].side_purpose
                == Some(SidePurpose::Compaction),
            certainty,
            terms: bill.terms,
            web_searches: bill.web_searches,
            searching: bill.searching,
            calls: advisor_calls::of_response(conversation, id, &bill),
            advisor_calls: conversation.advisor_calls(id) as u32,
            // `into_iter` would reuse the larger allocation, and then shrink it twice.
            spends: bill.charges.drain(..).map(Spend::from).collect(),
        }
    }

    /// This posting with its spends taken from `usage`.
    pub(super) fn with_usage(mut self, catalog: &Catalog, usage: &Usage) -> Self {
        self.terms = Terms {
            regional: self.terms.regional,
            tier: if self.terms.is_replayed() {
                Tier::Replay
            } else {
                usage.terms.tier
            },
            ..usage.terms
        };
        self.web_searches = usage.web_searches;
        self.searching = price_of_searches(catalog, usage.web_searches, self.terms);

        let mut spends = Vec::new();
        for iteration in usage.iterations() {
            let model = if iteration.is_advisor() {
                None
            } else {
                self.model.as_ref()
            };
            spends.push(Charge::of(catalog, iteration, model, self.terms).into());
        }
        self.spends = spends.into();
        self
    }

    /// Works out the dollars of a posting that was stored without them.
    pub(super) fn price(&mut self, catalog: &Catalog) {
        self.searching = price_of_searches(catalog, self.web_searches, self.terms);

        for spend in &mut self.spends {
            let iteration = Iteration {
                kind: spend.kind,
                tokens: spend.tokens,
                ..Iteration::default()
            };
            let mut charge = Charge::of(catalog, &iteration, Some(&spend.model), self.terms);
            if let Some(waiver) = spend.waiver {
                charge.waive(waiver);
            }
            *spend = charge.into();
        }
    }

    /// Something that may have cost money, and could not be read.
    pub fn unread(file: FileNumber, line: u32, reason: UnreadReason) -> Self {
        Self {
            kind: PostingKind::Unread(Arc::new(reason)),
            file,
            line,
            certainty: Certainty::AtLeast,
            ..Self::default()
        }
    }

    pub fn is_response(&self) -> bool {
        self.kind == PostingKind::Response
    }

    pub fn owner(&self) -> Owner {
        self.owner.as_deref().copied().unwrap_or_default()
    }

    pub fn tokens(&self) -> Tokens {
        self.spends.iter().map(|spend| spend.tokens).sum()
    }

    /// Whether the advisor was called more often than the spends show.
    pub(super) fn may_lack_advisor_usage(&self) -> bool {
        let billed = self
            .spends
            .iter()
            .filter(|spend| spend.is_advisor())
            .count();
        let calls = self.calls.len().max(self.advisor_calls as usize);
        self.certainty != Certainty::Exact && calls > billed
    }
}

fn first_response_of_turn<'a>(
    conversation: &'a Conversation,
    exchange: &'a Exchange,
) -> &'a Exchange {
    conversation[exchange.turn]
        .exchanges
        .iter()
        .take(MAX_REQUESTS_BEFORE_A_RESPONSE)
        .map(|&id| &conversation[id])
        .find(|request| request.is_response())
        .unwrap_or(exchange)
}

/// A log and a tap's journal number their turns differently, and agree on the ids of responses.
fn turn_identity(conversation: &Conversation, exchange: &Exchange) -> Option<NonZeroU32> {
    let thread = &conversation[conversation[exchange.turn].thread];
    if thread.is_side_request() || !exchange.is_response() {
        return None;
    }
    let turn = exchange.turn.index() as u32;
    if exchange.owner().session.is_none() {
        return Some(NonZeroU32::MIN.saturating_add(turn));
    }

    let first = first_response_of_turn(conversation, exchange);
    let Digest(digest) = match conversation.message_id(first) {
        Some(id) if !first.shares_id => Digest::of(id),
        Some(_) | None => Digest::of((first.line, first.started(), turn)),
    };
    NonZeroU32::new((digest as u32).max(1))
}

/// What a running total has made of a response that lacked its final usage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Settlement {
    /// A remainder holds what it lacked.
    Whole,
    /// A remainder holds what it lacked, and cannot be split between the executor and the advisor.
    TotalOnly,
}

/// A posting as it stands in the books.
#[derive(Clone, Copy, Debug)]
pub struct Booked<'a> {
    pub posting: &'a Posting,
    pub(super) settlement: Option<Settlement>,
}

impl<'a> From<&'a Posting> for Booked<'a> {
    fn from(posting: &'a Posting) -> Self {
        Self {
            posting,
            settlement: None,
        }
    }
}

impl Booked<'_> {
    /// How sure it is that nothing more was spent, beyond what the books hold.
    pub fn certainty(&self) -> Certainty {
        match self.settlement {
            Some(_) => Certainty::Exact,
            None => self.posting.certainty,
        }
    }

    /// Whether it is a response whose final usage is nowhere in the books.
    pub fn is_incomplete(&self) -> bool {
        self.posting.is_response() && self.certainty() == Certainty::AtLeast
    }

    pub fn total(&self) -> Amount {
        let spent: Amount = self.posting.spends.iter().map(|spend| spend.amount).sum();
        (spent + Amount::exact(self.posting.searching)).as_reported(self.certainty())
    }

    pub fn advisor(&self) -> Amount {
        let spends = self
            .posting
            .spends
            .iter()
            .filter(|spend| spend.is_advisor());
        let spent: Amount = spends.map(|spend| spend.amount).sum();

        let was_consulted = self.posting.advisor_calls > 0 || !self.posting.calls.is_empty();
        if was_consulted && self.settlement != Some(Settlement::Whole) {
            return spent.as_reported(self.posting.certainty);
        }
        spent
    }

    /// Everything that is not the advisor's, web searches included.
    pub fn executor(&self) -> Amount {
        let spends = self
            .posting
            .spends
            .iter()
            .filter(|spend| !spend.is_advisor());
        let spent: Amount = spends.map(|spend| spend.amount).sum();

        let certainty = match self.settlement {
            Some(Settlement::TotalOnly) => Certainty::Estimate,
            Some(Settlement::Whole) | None => self.certainty(),
        };
        (spent + Amount::exact(self.posting.searching)).as_reported(certainty)
    }
}
