//! One request and its response.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::reply::unwrap_message;
use super::{
    Bodies, Conversation, EntryId, ExchangeId, Failure, Iteration, Logged, Marks, Owner, Reply,
    RequestKey, Sent, SourceId, Terms, Tier, Traffic, TurnId,
};
use crate::catalog::{Effort, is_regional};
use crate::json;
use crate::timestamp::Timestamp;

/// How far an exchange has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Open,
    Done,
    Failed(Box<Failure>),
}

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
#[derive(Clone, Debug, Default)]
pub struct Exchange {
    pub key: RequestKey,
    pub turn: TurnId,
    pub source: SourceId,
    pub line: u32,
    pub provenance: Provenance,
    /// The advisor that was on offer.
    pub advisor: Option<Arc<str>>,
    pub logged: Logged,
    pub reply: Reply,
    /// Another response in the same file has this one's id, as some gateways do.
    pub shares_id: bool,
    pub state: State,
    pub started: Option<Timestamp>,
    pub last_heard: Option<Timestamp>,
    pub blocks: Vec<EntryId>,
    /// The notice that says how it ended, if it ended badly.
    pub outcome: Option<EntryId>,
    pub traffic: Option<Box<Traffic>>,
    /// How many entries its turn had after its last block.
    pub(super) turn_length: u32,
}

impl Exchange {
    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.state {
            State::Failed(failure) => Some(failure),
            State::Open | State::Done => None,
        }
    }

    /// Whether the API began a Message, as opposed to rejecting the request or never seeing it.
    pub fn is_response(&self) -> bool {
        self.reply.envelope.is_some() || !self.blocks.is_empty()
    }

    pub fn sent(&self) -> Option<&Sent> {
        self.traffic.as_ref()?.sent.as_deref()
    }

    /// The executor: as the response names it, or else as it was asked for.
    pub fn model(&self) -> Option<&Arc<str>> {
        self.reply
            .model
            .as_ref()
            .or_else(|| self.sent()?.setup.model.as_ref())
    }

    /// The request's `output_config.effort`, or the effort that the client logged.
    ///
    /// `None` is the model's default, or a format that does not record it.
    pub fn effort(&self) -> Option<Effort> {
        self.logged.effort.or_else(|| self.sent()?.setup.effort)
    }

    /// [`Self::model`] as plain text.
    pub fn model_id(&self) -> Option<&str> {
        self.model().map(AsRef::as_ref)
    }

    /// Empty until the response has reported any usage.
    pub fn iterations(&self) -> &[Iteration] {
        match &self.reply.usage {
            Some(usage) => usage.iterations(),
            None => &[],
        }
    }

    /// The results of a batch follow each other in their file, and have no history in common.
    pub fn is_batch_result(&self) -> bool {
        let is_batched = self
            .reply
            .usage
            .as_ref()
            .is_some_and(|usage| usage.terms.tier == Tier::Batch);
        is_batched && self.sent().is_none()
    }

    /// What changes the price of every iteration.
    pub fn terms(&self) -> Terms {
        let mut terms = self
            .reply
            .usage
            .as_ref()
            .map(|usage| usage.terms)
            .unwrap_or_default();

        // Bedrock's responses often name the bare model, and only the request has the region.
        let requested = self.sent().and_then(|sent| sent.setup.model.as_ref());
        let mut names = requested.into_iter().chain(&self.reply.model);
        terms.regional = self.logged.is_regional || names.any(|name| is_regional(name));
        if self.logged.is_replayed() {
            terms.tier = Tier::Replay;
        }
        terms
    }

    /// The client session and sub-agent that made the request, as far as they are known.
    pub fn owner(&self) -> Owner {
        let mut owner = self.logged.owner.as_deref().copied().unwrap_or_default();
        if owner.session.is_none() {
            owner.session = self.sent().and_then(|sent| sent.setup.session);
        }
        owner
    }

    pub(super) fn traffic(&mut self) -> &mut Traffic {
        self.traffic.get_or_insert_default()
    }
}

impl Conversation {
    /// A response as the complete Message that a request without streaming would have returned.
    pub fn response_json(&self, id: ExchangeId, bodies: &dyn Bodies) -> io::Result<String> {
        let envelope = match &self[id].reply.envelope {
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
