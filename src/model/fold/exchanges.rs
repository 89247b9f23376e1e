//! The part of the fold that opens and ends exchanges.

use crate::model::{
    Block, Conversation, Digest, Exchange, ExchangeId, Failure, Notice, Reply, RequestKey,
    RequestStart, Role, Sent, WireLog,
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

        self.exchanges[id.index()].hear_at(at);
        id
    }

    /// Opens the exchange of a request, in its turn.
    pub(super) fn add_exchange(
        &mut self,
        request: &RequestStart,
        at: Option<Timestamp>,
    ) -> ExchangeId {
        let id = ExchangeId::new(self.exchanges.len());
        let turn = self.find_or_add_turn(request.turn);

        let sent = request.sent.as_deref();
        let sent = sent.map(|sent| self.link_to_earlier(request.key, sent.clone()));
        let mut exchange = Exchange::open(request, sent, turn, at, &mut self.commons);
        exchange.turn_length = self[turn].entries.len() as u32;

        self.exchanges.push(exchange);
        self.turns[turn.index()].exchanges.push(id);
        if self.exchange_of(request.key) != Some(id) {
            self.links.requests.insert(request.key, id);
        }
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
        self.exchanges[id.index()].mark_replayed();
        self.revised.push(id);
    }

    pub(super) fn set_reply(&mut self, id: ExchangeId, reply: &Reply) {
        let message_id = reply.id.as_deref();
        if self.message_id(&self[id]) != message_id {
            self.exchanges[id.index()].set_message_id(message_id, &mut self.message_ids);
            if let Some(message_id) = message_id {
                self.note_message_id(id, message_id);
            }
        }
        if let Some(envelope) = &reply.envelope {
            self.count_inline(envelope);
        }

        let exchange = &mut self.exchanges[id.index()];
        exchange.set_model_and_usage(reply.model.clone(), reply.usage.clone(), &mut self.commons);
        exchange.usage_is_final = reply.usage_is_final;
        exchange.stop = reply.stop;
        exchange.billable_refusal = reply.billable_refusal.or(exchange.billable_refusal);
        exchange.envelope.clone_from(&reply.envelope);
        self.revised.push(id);
    }

    /// Marks the responses of one file that have the same id.
    fn note_message_id(&mut self, id: ExchangeId, message_id: &str) {
        let digest = Digest::of(message_id);
        let Some(mut first) = self.first_response_with(message_id) else {
            let id_at = |known: ExchangeId| {
                let message_id = self.exchanges[known.index()].message_id(&self.message_ids);
                Digest::of(message_id.unwrap_or_default())
            };
            self.links.responses.insert(digest, id, id_at);
            return;
        };

        let source = self[id].source();
        if self[first].source() != source {
            let repeated = self.links.repeated_responses.entry((source, digest));
            first = *repeated.or_insert(id);
        }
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
            exchange.has_ended = true;
            exchange.hear_at(at);
            if failure.is_some() {
                exchange.rare_mut().failure = failure;
            }
        }
        if let Some(traffic) = exchange.traffic()
            && let WireLog::Kept(kept) = &traffic.wire
        {
            self.inline_bytes += kept.lines().len();
        }

        let stopped_oddly = exchange.stop.is_some_and(|stop| !stop.is_ordinary());
        let ended_badly = exchange.failure().is_some() || stopped_oddly;
        if ended_badly && exchange.outcome().is_none() {
            let turn = exchange.turn;
            let notice = Block::notice(Notice::Outcome, "", exchange.line);
            let outcome = self.add_block(turn, Role::System, Some(id), notice, at);
            self.exchanges[id.index()].rare_mut().outcome = Some(outcome);
        }

        self.revised.push(id);
    }

    /// Marks a cut-off response as open again.
    ///
    /// A file that seemed to end in the middle of this response has grown.
    pub(super) fn reopen(&mut self, id: ExchangeId) {
        let exchange = &mut self.exchanges[id.index()];
        exchange.has_ended = false;
        exchange.rare_mut().failure = None;
        if let Some(outcome) = exchange.rare_mut().outcome.take() {
            self.retire(outcome);
        }
        self.revised.push(id);
    }
}
