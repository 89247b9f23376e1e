//! The request behind an exchange: as it was recorded, or rebuilt from a Claude Code log.
//!
//! A log describes each request by its parameters, its system prompt and tools, and a hash of each
//! message. Some messages have a record of their own, and the rest are put together from the
//! conversation. A request is only given out if every hash is met.

mod messages;
mod settings;

use std::io;

use serde::Deserialize;
use serde_json::Value;

pub use settings::{RequestSettings, is_attribution};

use self::messages::Place;
use super::Transcript;
use crate::json;
use crate::model::{Bodies, Digest, Exchange, RequestPart, Span, ThreadId, meaning};

/// A request as a log describes it.
pub struct RebuiltRequest {
    pub body: String,
    /// A JSON object.
    pub headers: String,
}

/// An `api-request` record.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    shape_hash: String,
    params: serde_json::Map<String, Value>,
    /// The messages are the first `keep` of this earlier request's, and then `tail`.
    base: Option<String>,
    #[serde(default)]
    keep: usize,
    tail: Vec<String>,
    #[serde(default)]
    cache_control: Vec<Breakpoint>,
}

#[derive(Deserialize)]
struct Breakpoint {
    path: Vec<Value>,
    value: Value,
}

impl Transcript {
    /// The body of an exchange's request, where the transcript has it.
    pub fn request_body(&self, exchange: &Exchange) -> io::Result<Option<String>> {
        if let Some(request) = self.conversation.whole_request(exchange) {
            return request.to_json(&self.store.sequential()).map(Some);
        }

        let Some(record) = self.description_of(exchange) else {
            return Ok(None);
        };
        let place = Place {
            leaf: Some(exchange.turn),
            answer: exchange.blocks.first().copied(),
        };
        let rebuilt = self.rebuild(record, place);
        Ok(rebuilt.map(|request| request.body))
    }

    /// How many messages an exchange's request has, where the transcript has that. None of them is read.
    pub fn message_count(&self, exchange: &Exchange) -> Option<usize> {
        if let Some(sent) = exchange.sent() {
            return sent.keep.checked_add(sent.messages.len());
        }
        let description = self.read_description(self.description_of(exchange)?)?;
        description.keep.checked_add(description.tail.len())
    }

    /// The recorded headers of an exchange's request, as a JSON object.
    pub fn request_headers(&self, exchange: &Exchange) -> io::Result<Option<String>> {
        if let Some(headers) = exchange.sent().and_then(|sent| sent.headers.as_ref()) {
            return Ok(Some(headers.json(&self.store)?.into_owned()));
        }

        let description = self
            .description_of(exchange)
            .and_then(|record| self.read_description(record));
        Ok(description.map(|description| description.headers()))
    }

    /// The last request that a log describes in a thread, whether or not it got a response.
    pub fn last_rebuilt_request(&self, thread: ThreadId) -> Option<RebuiltRequest> {
        let conversation = &self.conversation;
        let head = conversation[thread].head;
        let records: foldhash::HashSet<Span> = conversation.request_records().collect();

        let mut spans = conversation
            .branch_entries(head)
            .filter_map(|id| conversation[id].span());
        let record = spans.rfind(|span| records.contains(span))?;

        let place = Place {
            leaf: head,
            answer: None,
        };
        self.rebuild(record, place)
    }

    fn description_of(&self, exchange: &Exchange) -> Option<Span> {
        self.conversation
            .request_part(RequestPart::Request(exchange.request_ref()?))
    }

    fn read_description(&self, record: Span) -> Option<Description> {
        serde_json::from_str(&self.store.read(record).ok()?).ok()
    }

    /// A field of the record that holds a part.
    fn read_part(&self, part: RequestPart, field: &str) -> Option<Value> {
        let record = self
            .store
            .read(self.conversation.request_part(part)?)
            .ok()?;
        serde_json::from_str(json::field(&record, field)?).ok()
    }

    fn rebuild(&self, record: Span, place: Place) -> Option<RebuiltRequest> {
        let description = self.read_description(record)?;
        let shape = self.read_part(
            RequestPart::Shape(Digest::of(description.shape_hash.as_str())),
            "shape",
        )?;

        let messages = self.messages_with(&self.message_hashes(&description)?, place)?;

        let mut body = description.params.clone();
        body.shift_remove("betas");
        body.extend(shape.as_object()?.clone());
        body.insert("messages".into(), messages.into());

        let mut body = Value::Object(body);
        for breakpoint in &description.cache_control {
            breakpoint.set_in(&mut body);
        }
        Some(RebuiltRequest {
            body: body.to_string(),
            headers: description.headers(),
        })
    }

    fn message_hashes(&self, description: &Description) -> Option<Vec<String>> {
        let mut backwards: Vec<_> = description.tail.iter().rev().cloned().collect();
        let mut missing = description.keep;
        let mut base = description.base.clone();
        let mut visited = foldhash::HashSet::default();

        while missing > 0 {
            let id = Digest::of(base?.as_str());
            if !visited.insert(id) {
                return None;
            }

            let earlier =
                self.read_description(self.conversation.request_part(RequestPart::Request(id))?)?;
            let taken = earlier.tail.get(..missing.saturating_sub(earlier.keep))?;
            backwards.extend(taken.iter().rev().cloned());
            missing = missing.min(earlier.keep);
            base = earlier.base;
        }

        backwards.reverse();
        Some(backwards)
    }
}

impl Description {
    fn headers(&self) -> String {
        let betas = self
            .params
            .get("betas")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let betas: Vec<_> = betas.filter_map(Value::as_str).collect();
        json::object([("anthropic-beta", json::quote(&betas.join(",")))])
    }
}

impl Breakpoint {
    fn set_in(&self, body: &mut Value) -> Option<()> {
        let mut target = body;
        for step in &self.path {
            target = match step {
                Value::String(name) => target.get_mut(name)?,
                position => {
                    // A message is recorded once, maybe as a bare string, and only a block takes a marker.
                    if target.is_string() {
                        *target = meaning::as_blocks(target.take());
                    }
                    target.get_mut(position.as_u64()? as usize)?
                }
            };
        }

        target
            .as_object_mut()?
            .insert("cache_control".into(), self.value.clone());
        Some(())
    }
}
