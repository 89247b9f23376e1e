//! The part of the fold that builds a response from its stream events.

use std::fmt::Write;

use super::exchange::is_billable_refusal;
use super::*;

impl Conversation {
    pub(super) fn log_wire(
        &mut self,
        id: ExchangeId,
        event: &WireEvent,
        stored: Option<Span>,
        at: Option<Timestamp>,
    ) {
        let log = &mut self.exchanges[id.index()].traffic().wire;
        match (&mut *log, stored) {
            (WireLog::Empty, Some(span)) => *log = WireLog::Within(span),
            (WireLog::Within(so_far), Some(span)) => {
                let reach = (span.offset + u64::from(span.len)).saturating_sub(so_far.offset);
                so_far.len = reach.try_into().unwrap_or(so_far.len);
            }
            (WireLog::Empty, None) => {
                *log = WireLog::Kept(String::new());
                self.log_wire(id, event, None, at);
            }
            (WireLog::Kept(lines), _) => {
                if let Some(Timestamp(milliseconds)) = at {
                    let _ = write!(lines, "{milliseconds}");
                }
                lines.extend(["\t", &event.json, "\n"]);
            }
            _ => {}
        }
    }

    pub(super) fn accumulate(&mut self, id: ExchangeId, event: &WireEvent, at: Option<Timestamp>) {
        let (turn, line) = (self[id].turn, self[id].line);
        if self[id]
            .failure()
            .is_some_and(|failure| failure.cause == Cause::Unfinished)
        {
            self.reopen(id);
        }
        match &event.step {
            // The official SDKs ignore a repeated start, and so do we.
            Step::MessageStart(_) if self[id].reply.usage.is_some() => {}
            Step::MessageStart(message) => {
                let fields = MessageFields::read(message);
                self.set_reply(id, Reply::new(&fields, message, &Origin::default()));
                for block in fields.content.blocks(message) {
                    let block = Block::read(
                        &block,
                        &Origin {
                            line,
                            ..Origin::default()
                        },
                    );
                    self.add_block(turn, Role::Assistant, Some(id), block, at);
                }
            }
            Step::BlockStart { index, block } => {
                let entry = self.open_entry(turn, Role::Assistant, Some(id), block, at);
                if self[entry].kind() == Kind::Fallback {
                    self.fall_back(id, block);
                }
                self.exchanges[id.index()]
                    .traffic()
                    .open
                    .push((*index, entry));
            }
            Step::Delta { index, delta } => {
                let open = self.exchanges[id.index()]
                    .traffic()
                    .open
                    .iter()
                    .rfind(|open| open.0 == *index);
                if let Some(Content::Arriving(partial)) =
                    open.map(|open| &mut self.entries[open.1.index()].content)
                {
                    partial.apply(delta);
                }
            }
            Step::BlockStop { index, retracted } => {
                let open = &mut self.exchanges[id.index()].traffic().open;
                if let Some(position) = open.iter().rposition(|open| open.0 == *index) {
                    let entry = open.remove(position).1;
                    self.close_entry(
                        entry,
                        if *retracted {
                            Marks::RETRACTED
                        } else {
                            Marks::empty()
                        },
                    );
                }
            }
            Step::MessageDelta => self.conclude(id, &event.json),
            Step::MessageStop => self.end(id, None, at),
            Step::Ping => self.exchanges[id.index()].traffic().last_ping = at,
            Step::Error => self.end(
                id,
                Some(Failure::from_body(Cause::ErrorEvent, None, &event.json).into()),
                at,
            ),
            Step::Unknown => {
                let skeleton = Skeleton::bare(Kind::Notice(Notice::Unknown));
                self.add_block(
                    turn,
                    Role::System,
                    Some(id),
                    Block {
                        skeleton,
                        body: Body::Inline(event.json.clone()),
                        line,
                    },
                    at,
                );
            }
        }
    }

    /// A file that seemed to end in the middle of this response has grown.
    fn reopen(&mut self, id: ExchangeId) {
        self.exchanges[id.index()].state = State::Open;
        if let Some(outcome) = self.exchanges[id.index()].outcome.take() {
            self.retire(outcome);
        }
        self.revised.push(id);
    }

    fn close_entry(&mut self, id: EntryId, marks: Marks) {
        let Some(partial) = self[id].partial() else {
            return;
        };
        let cut_off = if partial.input_is_cut_off() {
            Marks::UNFINISHED
        } else {
            Marks::empty()
        };
        let block = Block::read(&Scanned::of(&partial.to_json()), &Origin::default());
        self.count_inline(&block.body);
        let entry = &mut self.entries[id.index()];
        entry.skeleton = Skeleton {
            marks: block.skeleton.marks | marks | cut_off,
            ..block.skeleton
        };
        entry.content = Content::Whole(block.body);
    }

    fn edit_envelope(&mut self, id: ExchangeId, edit: impl FnOnce(String) -> String) {
        let envelope = &mut self.exchanges[id.index()].reply.envelope;
        let json = match envelope {
            Some(Body::Inline(json)) => json.to_string(),
            Some(Body::Stored(_)) => return,
            None => r#"{"type":"message","role":"assistant"}"#.to_owned(),
        };
        *envelope = Some(Body::Inline(edit(json).into()));
    }

    fn fall_back(&mut self, id: ExchangeId, block: &str) {
        let Some(model) = json::field(block, "to").and_then(|to| json::field(to, "model")) else {
            return;
        };
        self.edit_envelope(id, |envelope| json::with_field(&envelope, "model", model));
        let reply = &mut self.exchanges[id.index()].reply;
        reply.model = json::string(model).map(Into::into);
        reply.billable_refusal = json::field(block, "trigger").and_then(is_billable_refusal);
    }

    /// Takes in a `message_delta`: stop fields overwrite, and the rest overwrite unless null.
    fn conclude(&mut self, id: ExchangeId, event: &str) {
        let overlay = |object: String, fields: &str, skip: &[&str]| {
            let wanted = |(name, value): &(_, &str)| {
                *value != "null" && !skip.contains(&AsRef::<str>::as_ref(name))
            };
            let fields = json::fields(fields).into_iter().filter(wanted);
            fields.fold(object, |object, (name, value)| {
                json::with_field(&object, &name, value)
            })
        };
        let (delta, usage) = (
            json::field(event, "delta").unwrap_or_default(),
            json::field(event, "usage"),
        );
        self.edit_envelope(id, |envelope| {
            let earlier = json::field(&envelope, "usage").unwrap_or("{}").to_owned();
            let envelope = overlay(
                overlay(envelope, delta, &[]),
                event,
                &["type", "delta", "usage"],
            );
            json::with_field(
                &envelope,
                "usage",
                &overlay(earlier, usage.unwrap_or_default(), &[]),
            )
        });
        let reply = &mut self.exchanges[id.index()].reply;
        reply.stop = json::text_field(delta, "stop_reason")
            .map(|name| StopReason::read(&name))
            .or(reply.stop);
        reply.billable_refusal = reply
            .billable_refusal
            .or(json::field(delta, "stop_details").and_then(is_billable_refusal));
        if let Some(reported) = usage.and_then(|usage| serde_json::from_str::<Reported>(usage).ok())
        {
            reply.usage.get_or_insert_default().update(&reported);
            reply.usage_is_final = reply.stop.is_some();
        }
        self.revised.push(id);
    }
}
