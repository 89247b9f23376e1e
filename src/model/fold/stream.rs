//! The part of the fold that builds a response from its stream events.

use crate::json;
use crate::model::reply::is_billable_refusal;
use crate::model::traffic::OpenBlock;
use crate::model::{
    Block, Body, Cause, Content, Conversation, Delta, EntryId, ExchangeId, Failure, Kind, Marks,
    MessageFields, Notice, Origin, Reply, Reported, Role, Scanned, Skeleton, StopReason,
    StreamEventKind, WireEvent, mentions_token_counts,
};
use crate::timestamp::Timestamp;

impl Conversation {
    /// Folds one stream event into its response.
    pub(super) fn accumulate(&mut self, id: ExchangeId, event: &WireEvent, at: Option<Timestamp>) {
        let failure = self[id].failure();
        if failure.is_some_and(|failure| failure.cause == Cause::Unfinished) {
            self.reopen(id);
        }

        match &event.kind {
            StreamEventKind::MessageStart(message) => self.start_message(id, message, at),
            StreamEventKind::BlockStart { index, block } => {
                self.start_block(id, *index, block, at);
            }
            StreamEventKind::Delta { index, delta } => {
                match self.block_for(id, *index, delta, at) {
                    Some(entry) => self.apply_delta(entry, delta),
                    None => self.keep_unknown_event(id, event, at),
                }
            }
            StreamEventKind::BlockStop { index, retracted } => {
                let marks = if *retracted {
                    Marks::RETRACTED
                } else {
                    Marks::empty()
                };
                self.stop_block(id, *index, marks);
            }
            StreamEventKind::MessageDelta => self.conclude(id, &event.json),
            StreamEventKind::MessageStop => self.end(id, None, at),
            StreamEventKind::Ping => self.exchanges[id.index()].traffic_mut().last_ping = at,
            StreamEventKind::Error => {
                let failure = Failure::from_body(Cause::ErrorEvent, None, &event.json);
                self.end(id, Some(failure.into()), at);
            }
            StreamEventKind::Unknown => self.keep_unknown_event(id, event, at),
        }
    }

    fn start_message(&mut self, id: ExchangeId, message: &str, at: Option<Timestamp>) {
        // The official SDKs ignore a repeated start, and so do we.
        if self[id].has_usage() {
            return;
        }

        let fields = MessageFields::read(message);
        let origin = Origin {
            line: self[id].line,
            ..Origin::default()
        };
        self.set_reply(id, &Reply::new(&fields, message, &origin));
        for block in fields.blocks() {
            let block = Block::read(block, &origin);
            self.add_block(self[id].turn, Role::Assistant, Some(id), block, at);
        }
    }

    fn start_block(
        &mut self,
        id: ExchangeId,
        index: u32,
        block: &str,
        at: Option<Timestamp>,
    ) -> EntryId {
        let entry = self.open_entry(self[id].turn, Role::Assistant, Some(id), block, at);
        if self[entry].kind() == Kind::Fallback {
            self.fall_back(id, block);
        }

        let traffic = self.exchanges[id.index()].traffic_mut();
        traffic.open_blocks.push(OpenBlock { index, entry });
        entry
    }

    /// The block that a delta adds to.
    ///
    /// Some gateways send text or thinking to a block of another type, or to none. Such words get a
    /// block of their own, so that they neither vanish nor hide the others.
    fn block_for(
        &mut self,
        id: ExchangeId,
        index: u32,
        delta: &Delta,
        at: Option<Timestamp>,
    ) -> Option<EntryId> {
        let open_blocks = self[id]
            .traffic()
            .into_iter()
            .flat_map(|traffic| &traffic.open_blocks);
        for open in open_blocks.rev() {
            if open.index == index && delta.fits(self[open.entry].kind()) {
                return Some(open.entry);
            }
        }

        let opening = delta.empty_block()?;
        Some(self.start_block(id, index, opening, at))
    }

    fn apply_delta(&mut self, entry: EntryId, delta: &Delta) {
        if let Content::Arriving(partial) = &mut self.entries[entry.index()].content {
            partial.apply(delta);
        }
    }

    fn stop_block(&mut self, id: ExchangeId, index: u32, marks: Marks) {
        let open_blocks = &mut self.exchanges[id.index()].traffic_mut().open_blocks;
        let stopped: Vec<_> = open_blocks
            .extract_if(.., |open| open.index == index)
            .collect();

        for open in stopped {
            self.close_entry(open.entry, marks);
        }
    }

    fn close_entry(&mut self, id: EntryId, mut marks: Marks) {
        let Some(partial) = self[id].partial() else {
            return;
        };
        if partial.input_is_cut_off() {
            marks |= Marks::UNFINISHED;
        }

        let block = Block::read(&Scanned::of(&partial.to_json()), &Origin::default());
        self.count_inline(&block.body);

        let entry = &mut self.entries[id.index()];
        entry.skeleton = block.skeleton;
        entry.skeleton.marks |= marks;
        entry.content = Content::Whole(block.body);
    }

    fn keep_unknown_event(&mut self, id: ExchangeId, event: &WireEvent, at: Option<Timestamp>) {
        let turn = self[id].turn;
        let line = self[id].line;

        let block = Block {
            skeleton: Skeleton::bare(Kind::Notice(Notice::Unknown)),
            body: Body::inline(&*event.json),
            line,
        };
        self.add_block(turn, Role::System, Some(id), block, at);

        if mentions_token_counts(event.json.as_bytes()) {
            let text = "a stream event holds usage that counsel cannot read";
            let notice = Block::notice(Notice::Damage, text, line);
            self.add_block(turn, Role::System, Some(id), notice, at);
        }
    }

    fn edit_envelope(&mut self, id: ExchangeId, edit: impl FnOnce(&str) -> String) {
        let envelope = &mut self.exchanges[id.index()].envelope;
        let edited = match envelope {
            Some(Body::Inline(json)) => edit(json),
            Some(Body::Stored(_)) => return,
            None => edit(Reply::EMPTY_ENVELOPE),
        };
        *envelope = Some(Body::inline(edited));
    }

    /// From a `fallback` block on, the response is another model's.
    fn fall_back(&mut self, id: ExchangeId, block: &str) {
        let Some(model) = json::field(block, "to").and_then(|to| json::field(to, "model")) else {
            return;
        };
        self.edit_envelope(id, |envelope| json::with_field(envelope, "model", model));

        let exchange = &mut self.exchanges[id.index()];
        let model = json::string(model).map(Into::into);
        exchange.set_model_and_usage(model, exchange.usage(), &mut self.commons);
        exchange.billable_refusal = json::field(block, "trigger").and_then(is_billable_refusal);
    }

    /// Takes in a `message_delta`.
    fn conclude(&mut self, id: ExchangeId, event: &str) {
        self.edit_envelope(id, |envelope| with_message_delta(envelope, event));

        let exchange = &mut self.exchanges[id.index()];
        let delta = json::field(event, "delta").unwrap_or_default();
        if let Some(name) = json::text_field(delta, "stop_reason") {
            exchange.stop = Some(StopReason::read(&name));
        }
        if exchange.billable_refusal.is_none() {
            let details = json::field(delta, "stop_details");
            exchange.billable_refusal = details.and_then(is_billable_refusal);
        }

        let usage = json::field(event, "usage").unwrap_or_default();
        if let Ok(reported) = json::parse::<Reported>(usage) {
            let mut usage = exchange.usage().unwrap_or_default();
            usage.update(&reported);
            exchange.usage_is_final =
                exchange.stop.is_some() && reported.has_output() && usage.has_prompt();
            exchange.set_model_and_usage(exchange.named_model(), Some(usage), &mut self.commons);
        }
        self.revised.push(id);
    }
}

/// The Message as a `message_delta` leaves it: each field that is not null overwrites.
fn with_message_delta(message: &str, event: &str) -> String {
    let old_usage = json::field(message, "usage").unwrap_or("{}");
    let new_usage = json::field(event, "usage").unwrap_or_default();
    let usage = overlay(old_usage, new_usage, &[]);

    let delta = json::field(event, "delta").unwrap_or_default();
    let message = overlay(message, delta, &[]);
    let message = overlay(&message, event, &["type", "delta", "usage"]);
    json::with_field(&message, "usage", &usage)
}

fn overlay(object: &str, newer: &str, skipped: &[&str]) -> String {
    let mut object = object.to_owned();
    for (name, value) in json::fields(newer) {
        if value != "null" && !skipped.contains(&name.as_ref()) {
            object = json::with_field(&object, &name, value);
        }
    }
    object
}
