//! One request and its response.

mod changes;

use std::io;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::advisor::Offer;
use super::compact::{PackedTime, ShortList, keep_within};
use super::headers::REPLAYED_REQUEST_ID;
use super::reply::unwrap_message;
use super::{
    Bodies, Body, Completeness, Conversation, Digest, EntryId, ExchangeId, Failure, Iteration,
    Logged, Marks, NarrowTokens, Owner, Reply, RequestKey, Sent, SourceId, StopReason, Terms, Tier,
    Traffic, TurnId, Usage,
};
use crate::catalog::{Effort, is_regional};
use crate::json;
use crate::timestamp::Timestamp;

/// Whose account of a response this is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Provenance {
    #[default]
    Own,
    /// Taken into a journal from the conversation that it continues.
    Inherited,
    /// Repeated by a client from another of its logs, which gets the credit if it is read too.
    Copied,
}

/// One request and its response.
///
/// It holds only what differs from one to the next, so most of it is read through methods.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub key: RequestKey,
    pub turn: TurnId,
    pub line: u32,
    pub blocks: ShortList<EntryId>,
    pub stop: Option<StopReason>,
    /// The usage is the last word, not the count at the start of the stream.
    pub usage_is_final: bool,
    /// As in [`Reply`].
    pub billable_refusal: Option<bool>,
    /// As in [`Reply`].
    pub envelope: Option<Body>,
    /// Another response in the same file has this one's id, as some gateways do.
    pub shares_id: bool,
    /// How many entries its turn had after its last block.
    pub(super) turn_length: u32,
    pub(super) has_ended: bool,
    started: PackedTime,
    last_heard: PackedTime,
    /// These two are the default digest if the client logged none.
    request_id: Digest,
    request_ref: Digest,
    message_id: Option<IdPlace>,
    /// The top-level counts of the usage.
    tokens: NarrowTokens,
    common: Arc<Common>,
    pub(super) rare: Option<Box<Rare>>,
}

const _: () = keep_within::<Exchange>(128);

/// What an exchange usually has in common with those around it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Common {
    source: SourceId,
    provenance: Provenance,
    advisor: Option<Arc<str>>,
    /// Without its two ids.
    logged: Logged,
    model: Option<Arc<str>>,
    /// Without its top-level counts.
    usage: Option<Usage>,
}

/// What few of a log's exchanges have.
#[derive(Clone, Debug, Default)]
pub(super) struct Rare {
    pub failure: Option<Box<Failure>>,
    pub outcome: Option<EntryId>,
    pub traffic: Option<Traffic>,
}

/// Where a message id is among those of its conversation.
#[derive(Clone, Copy, Debug)]
struct IdPlace {
    start: u32,
    /// One more than its length.
    size: NonZeroU32,
}

/// A response's iterations, as a slice that takes no allocation to make.
pub enum Iterations<'a> {
    Only(Iteration),
    Listed(&'a [Iteration]),
}

impl Deref for Iterations<'_> {
    type Target = [Iteration];

    fn deref(&self) -> &[Iteration] {
        match self {
            Self::Only(only) => std::slice::from_ref(only),
            Self::Listed(listed) => listed,
        }
    }
}

impl Exchange {
    pub fn source(&self) -> SourceId {
        self.common.source
    }

    pub fn provenance(&self) -> Provenance {
        self.common.provenance
    }

    /// The advisor that was on offer.
    pub fn advisor(&self) -> Option<&Arc<str>> {
        self.common.advisor.as_ref()
    }

    pub fn offer(&self) -> Offer {
        if self.advisor().is_some() {
            Offer::Made
        } else if self.common.logged.notes_offers || self.sent().is_some() {
            Offer::Absent
        } else {
            Offer::Unknown
        }
    }

    /// The git branch that the client was on.
    pub fn branch(&self) -> Option<&Arc<str>> {
        self.common.logged.branch.as_ref()
    }

    pub fn started(&self) -> Option<Timestamp> {
        self.started.get()
    }

    pub fn last_heard(&self) -> Option<Timestamp> {
        self.last_heard.get()
    }

    /// The API's `request-id`.
    pub fn request_id(&self) -> Option<Digest> {
        (self.request_id != Digest::default()).then_some(self.request_id)
    }

    /// The id of the `api-request` record that describes the body.
    pub fn request_ref(&self) -> Option<Digest> {
        (self.request_ref != Digest::default()).then_some(self.request_ref)
    }

    /// Whether the response came from a replay, and so cost nothing.
    pub fn is_replayed(&self) -> bool {
        self.request_id == Digest::of(REPLAYED_REQUEST_ID)
    }

    pub fn is_open(&self) -> bool {
        !self.has_ended
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.rare.as_ref()?.failure.as_deref()
    }

    /// The notice that says how it ended, if it ended badly.
    pub fn outcome(&self) -> Option<EntryId> {
        self.rare.as_ref()?.outcome
    }

    pub fn traffic(&self) -> Option<&Traffic> {
        self.rare.as_ref()?.traffic.as_ref()
    }

    /// Whether the API began a Message, as opposed to rejecting the request or never seeing it.
    pub fn is_response(&self) -> bool {
        self.envelope.is_some() || !self.blocks.is_empty()
    }

    pub fn sent(&self) -> Option<&Sent> {
        self.traffic()?.sent.as_deref()
    }

    /// The Message in the envelope. It is empty if there is none, or if it cannot be read.
    pub fn message(&self, bodies: &dyn Bodies) -> String {
        let Some(Ok(envelope)) = self.envelope.as_ref().map(|envelope| envelope.json(bodies))
        else {
            return String::new();
        };
        unwrap_message(&envelope).to_owned()
    }

    /// The executor: as the response names it, or else as it was asked for.
    pub fn model(&self) -> Option<&Arc<str>> {
        let named = self.common.model.as_ref();
        named.or_else(|| self.sent()?.setup.model.as_ref())
    }

    /// The request's `output_config.effort`, or the effort that the client logged.
    ///
    /// `None` is the model's default, or a format that does not record it.
    pub fn effort(&self) -> Option<Effort> {
        self.common
            .logged
            .effort
            .or_else(|| self.sent()?.setup.effort)
    }

    /// [`Self::model`] as plain text.
    pub fn model_id(&self) -> Option<&str> {
        self.model().map(AsRef::as_ref)
    }

    pub fn has_usage(&self) -> bool {
        self.common.usage.is_some()
    }

    pub fn usage(&self) -> Option<Usage> {
        let mut usage = self.common.usage.clone()?;
        self.tokens.give_back(usage.top_level_mut());
        Some(usage)
    }

    /// Empty until the response has reported any usage.
    pub fn iterations(&self) -> Iterations<'_> {
        let Some(usage) = &self.common.usage else {
            return Iterations::Listed(&[]);
        };

        match usage.iterations() {
            [top_level] if !usage.lists_iterations() => {
                let mut only = top_level.clone();
                self.tokens.give_back(&mut only.tokens);
                Iterations::Only(only)
            }
            listed => Iterations::Listed(listed),
        }
    }

    /// The model that one of the iterations names, if it names any.
    pub fn model_of_iteration(&self, position: usize) -> Option<&Arc<str>> {
        let iterations = self.common.usage.as_ref()?.iterations();
        iterations.get(position)?.model.as_ref()
    }

    pub fn completeness(&self) -> Completeness {
        Completeness::of(&self.iterations(), self.usage_is_final)
    }

    /// The results of a batch follow each other in their file, and have no history in common.
    pub fn is_batch_result(&self) -> bool {
        self.reported_terms().tier == Tier::Batch && self.sent().is_none()
    }

    fn reported_terms(&self) -> Terms {
        let usage = self.common.usage.as_ref();
        usage.map(|usage| usage.terms).unwrap_or_default()
    }

    /// What changes the price of every iteration.
    pub fn terms(&self) -> Terms {
        let mut terms = self.reported_terms();

        // Bedrock's responses often name the bare model, and only the request has the region.
        let requested = self.sent().and_then(|sent| sent.setup.model.as_ref());
        let mut names = requested.into_iter().chain(&self.common.model);
        terms.regional = self.common.logged.is_regional || names.any(|name| is_regional(name));
        if self.is_replayed() {
            terms.tier = Tier::Replay;
        }
        terms
    }

    /// The client session and sub-agent that made the request, as far as they are known.
    pub fn owner(&self) -> Owner {
        let mut owner = self.logged_owner().map(|owner| **owner).unwrap_or_default();
        if owner.session.is_none() {
            owner.session = self.sent().and_then(|sent| sent.setup.session);
        }
        owner
    }

    pub fn logged_owner(&self) -> Option<&Arc<Owner>> {
        self.common.logged.owner.as_ref()
    }

    /// `all` are the conversation's message ids.
    pub(super) fn message_id<'a>(&self, all: &'a str) -> Option<&'a str> {
        let IdPlace { start, size } = self.message_id?;
        all.get(start as usize..)?.get(..size.get() as usize - 1)
    }
}

impl Conversation {
    /// A response as the complete Message that a request without streaming would have returned.
    pub fn response_json(&self, id: ExchangeId, bodies: &dyn Bodies) -> io::Result<String> {
        let envelope = match &self[id].envelope {
            Some(envelope) => envelope.json(bodies)?,
            None => Reply::EMPTY_ENVELOPE.into(),
        };

        let mut blocks = Vec::new();
        for &block in &self[id].blocks {
            if !self[block].is(Marks::RETRACTED) {
                blocks.push(self[block].json(bodies)?);
            }
        }
        Ok(json::with_field(
            unwrap_message(&envelope),
            "content",
            &json::array(blocks),
        ))
    }
}
