//! The part of the fold that opens and ends exchanges.

use std::sync::Arc;

use crate::model::headers::REPLAYED_REQUEST_ID;
use crate::model::{
    Block, Conversation, Digest, Exchange, ExchangeId, Failure, Notice, Reply, RequestKey,
    RequestStart, Role, Sent, State, Traffic, WireLog,
};
use crate::timestamp::Timestamp;

impl Conversation {
    /// The exchange with this key, just heard from. If its request was lost, it joins the latest turn.
    pub(super) fn hear_from(&mut self, key: RequestKey, at: Option<Timestamp>) -> ExchangeId {
        let id = match self.exchange_of(key) {
            Some(id) => id,
            None => {
                let turn = self.turns.last().map(|turn| turn.key).unwrap_or_default();
                self.add_exchange(
                    &RequestStart {
                        key,
                        turn,
                        ..RequestStart::default()
                    },
                    at,
                )
            }
        };

        let exchange = &mut self.exchanges[id.index()];
        exchange.last_heard = exchange.last_heard.max(at);
        id
    }

    /// Opens the exchange of a request, in its turn.
    pub(super) fn add_exchange(
        &mut self,
        request: &RequestStart,
        at: Option<Timestamp>,
    ) -> ExchangeId {
        let id = ExchangeId(self.exchanges.len() as u32);
        let turn = self.find_or_add_turn(request.turn);

        let mut exchange = Exchange {
            key: request.key,
            turn,
            source: request.source,
            line: request.line,
            provenance: request.provenance,
            advisor: request.advisor.clone(),
            logged: request.logged.clone(),
            started: at,
            last_heard: at,
            turn_length: self[turn].entries.len() as u32,
            ..Exchange::default()
        };
        if let Some(sent) = &request.sent {
            let sent = self.link_to_earlier(request.key, sent.as_ref().clone());
            exchange.advisor = exchange.advisor.or_else(|| sent.setup.advisor.clone());
            exchange.traffic = Some(Box::new(Traffic {
                sent: Some(Arc::new(sent)),
                ..Traffic::default()
            }));
        }

        self.exchanges.push(exchange);
        self.turns[turn.index()].exchanges.push(id);
        self.links.requests.insert(request.key, id);
        self.links.next_request = self.links.next_request.max(request.key.0.saturating_add(1));
        self.revised.push(id);
        id
    }

    /// Completes a request's setup from the request that it extends.
    fn link_to_earlier(&mut self, key: RequestKey, mut sent: Sent) -> Sent {
        // A link to a later request would make a loop.
        sent.extends = sent.extends.filter(|earlier| earlier.0 < key.0);
        if let Some(earlier) = self.extended_by(&sent) {
            sent.inherit(&earlier.setup);
        }

        for body in sent.bodies_mut() {
            self.count_inline(body);
        }
        sent
    }

    pub(super) fn mark_replayed(&mut self, key: RequestKey, at: Option<Timestamp>) {
        let id = self.hear_from(key, at);
        self.exchanges[id.index()].logged.request_id = Some(Digest::of(REPLAYED_REQUEST_ID));
        self.revised.push(id);
    }

    pub(super) fn set_reply(&mut self, id: ExchangeId, mut reply: Reply) {
        if self[id].reply.id.is_none()
            && let Some(message_id) = &reply.id
        {
            self.note_message_id(id, Digest::of(message_id));
        }

        // One allocation serves a whole run of responses from the same model.
        if let Some(previous) = self.exchanges[..id.index()].last()
            && previous.reply.model == reply.model
        {
            reply.model.clone_from(&previous.reply.model);
        }

        if let Some(envelope) = &reply.envelope {
            self.count_inline(envelope);
        }
        reply.billable_refusal = reply.billable_refusal.or(self[id].reply.billable_refusal);
        self.exchanges[id.index()].reply = reply;
        self.revised.push(id);
    }

    /// Marks the responses of one file that have the same id.
    fn note_message_id(&mut self, id: ExchangeId, message_id: Digest) {
        let key = (self[id].source, message_id);
        let first = *self.links.reply_ids.entry(key).or_insert(id);
        if first == id {
            return;
        }

        self.exchanges[id.index()].shares_id = true;
        if !self[first].shares_id {
            self.exchanges[first.index()].shares_id = true;
            self.revised.push(first);
        }
    }

    pub(super) fn end(
        &mut self,
        id: ExchangeId,
        failure: Option<Box<Failure>>,
        at: Option<Timestamp>,
    ) {
        let exchange = &mut self.exchanges[id.index()];
        if exchange.is_open() {
            exchange.state = failure.map_or(State::Done, State::Failed);
            exchange.last_heard = exchange.last_heard.max(at);
        }
        if let Some(traffic) = &exchange.traffic
            && let WireLog::Kept(kept) = &traffic.wire
        {
            self.inline_bytes += kept.lines().len();
        }

        let stopped_oddly = exchange.reply.stop.is_some_and(|stop| !stop.is_ordinary());
        let ended_badly = exchange.failure().is_some() || stopped_oddly;
        if ended_badly && exchange.outcome.is_none() {
            let turn = exchange.turn;
            let notice = Block::notice(Notice::Outcome, "", exchange.line);
            let outcome = self.add_block(turn, Role::System, Some(id), notice, at);
            self.exchanges[id.index()].outcome = Some(outcome);
        }

        self.revised.push(id);
    }

    /// Marks a cut-off response as open again.
    ///
    /// A file that seemed to end in the middle of this response has grown.
    pub(super) fn reopen(&mut self, id: ExchangeId) {
        self.exchanges[id.index()].state = State::Open;
        if let Some(outcome) = self.exchanges[id.index()].outcome.take() {
            self.retire(outcome);
        }
        self.revised.push(id);
    }
}
