//! Turns records into events, writing them to a journal on the way if there is one.
//!
//! Every record passes through here, so this is where credentials are masked: once, on the
//! record's bytes, for both the journal and the conversation in memory.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Journal;
use super::deltas::{DeltaMask, DeltaVerdict, TimedEvent};
use super::record::{self, Difference, Line, Record};
use crate::json;
use crate::model::secrets::{Secrets, mask_request_field};
use crate::model::{Change, Digest, Event, Origin, Provenance, RequestKey, ThreadKey, TurnKey};
use crate::timestamp::Timestamp;

/// Where records go. It collects their events, for its owner to fold.
#[derive(Debug, Default)]
pub struct EventSink {
    pub journal: Option<Journal>,
    pub events: Vec<Event>,
    secrets: Secrets,
    /// One for each response that is being streamed.
    delta_masks: HashMap<RequestKey, DeltaMask>,
    /// For each run of messages from the start of a conversation, the latest request that began with it.
    prefixes: HashMap<Digest, RequestKey>,
    /// The digests of each request's fields, other than its messages.
    fields: HashMap<RequestKey, Vec<Digest>>,
}

/// A request body, taken apart.
#[derive(Default)]
pub struct Parts<'a> {
    /// The value of `messages` is ignored here.
    pub fields: Vec<(Cow<'a, str>, &'a str)>,
    pub messages: Vec<&'a str>,
    /// A JSON object.
    pub headers: &'a str,
}

impl<'a> Parts<'a> {
    /// `None` unless the body has a list of messages.
    pub fn of(body: &'a str, headers: &'a str) -> Option<Self> {
        let fields = json::fields(body);
        let messages = json::find(&fields, "messages")?;
        if !messages.starts_with('[') {
            return None;
        }

        Some(Self {
            fields,
            messages: json::items(messages),
            headers,
        })
    }

    /// The credentials that the body itself holds, such as an MCP server's token.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        if let Some(servers) = json::find(&self.fields, "mcp_servers") {
            mask_request_field("mcp_servers", servers, &mut secrets);
        }
        secrets
    }

    fn other_fields(&self) -> impl Iterator<Item = (&str, &'a str)> {
        let fields = self.fields.iter().map(|(name, value)| (&**name, *value));
        fields.filter(|(name, _)| *name != "messages")
    }
}

/// Where a request belongs in its transcript.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub request: RequestKey,
    pub thread: ThreadKey,
    pub turn: TurnKey,
    /// The request before it in its conversation.
    pub after: Option<RequestKey>,
}

/// The first messages of a request, which an earlier request began with too.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedStart {
    pub messages: usize,
    pub with: Option<RequestKey>,
}

impl EventSink {
    pub fn with_journal(journal: Option<Journal>) -> Self {
        Self {
            journal,
            ..Self::default()
        }
    }

    /// Masks these credentials in every later record. Adding the same ones again costs a comparison.
    pub fn add_secrets(&mut self, secrets: &Secrets) {
        self.secrets.merge(secrets);
        if let Some(journal) = &mut self.journal {
            journal.mask_before_creation(&self.secrets);
        }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    /// Adds an event that has no record.
    pub fn emit(&mut self, at: Option<Timestamp>, change: Change) {
        self.events.push(Event { at, change });
    }

    /// Journals a record and adds its events.
    ///
    /// A stream event that ends in the start of a credential waits for the next of its response.
    pub fn write(&mut self, at: Option<Timestamp>, record: Record, origin: &Origin) {
        match record {
            Record::Event { request, data } if !self.secrets.is_empty() => {
                let mask = self.delta_masks.entry(request).or_default();
                match mask.judge(at, data.get(), &self.secrets) {
                    DeltaVerdict::Pass => self.release_held_events(request),
                    DeltaVerdict::Held { is_settled: true } => {
                        self.release_held_events(request);
                        return;
                    }
                    DeltaVerdict::Held { is_settled: false } => return,
                }
            }
            Record::Draft { text } if !self.secrets.is_empty() => {
                let masked = self.secrets.mask_fragments(&text);
                let text = record::text(&masked);
                self.write_masked(at, Record::Draft { text }, origin);
                return;
            }
            Record::End { request, .. } => {
                self.release_held_events(request);
                self.delta_masks.remove(&request);
            }
            _ => {}
        }

        self.write_masked(at, record, origin);
    }

    fn release_held_events(&mut self, request: RequestKey) {
        let Some(mask) = self.delta_masks.get_mut(&request) else {
            return;
        };
        for TimedEvent { at, data } in mask.release(&self.secrets) {
            let data = record::raw(&data);
            self.write_masked(at, Record::Event { request, data }, &Origin::default());
        }
    }

    fn write_masked(&mut self, at: Option<Timestamp>, record: Record, origin: &Origin) {
        let line = Line {
            t: at,
            counsel: record,
        };
        if self.journal.is_none() && self.secrets.is_empty() {
            self.add_events(line, origin);
            return;
        }

        let text = json::encode(&line);
        let Cow::Owned(masked) = self.secrets.mask_json(&text) else {
            self.keep(line, &text, origin);
            return;
        };
        match serde_json::from_str(&masked) {
            Ok(line) => self.keep(line, &masked, origin),
            // Only a word of the format itself, given as a key, can spoil a record. That is no secret.
            Err(_) => self.keep(line, &text, origin),
        }
    }

    /// `text` is `line` as JSON.
    fn keep(&mut self, line: Line, text: &str, origin: &Origin) {
        if let Some(journal) = &mut self.journal {
            journal.append_encoded(&line.counsel, text);
        }
        self.add_events(line, origin);
    }

    fn add_events(&mut self, line: Line, origin: &Origin) {
        let at = line.t;
        line.counsel
            .into_changes(origin, None, |change| self.emit(at, change));
    }

    /// Records a request as its difference from the earlier one that shares the most with it.
    pub fn write_request(
        &mut self,
        at: Option<Timestamp>,
        place: Placement,
        parts: &Parts,
        origin: &Origin,
    ) {
        let shared = self.remember(place, parts);
        let extends = shared.with.or(place.after);
        let changed = self.changed_fields(parts, extends);

        let new_messages = parts.messages[shared.messages..].iter();
        let names = parts.fields.iter().map(|(name, _)| record::text(name));
        let sent = Difference {
            extends,
            keep: shared.messages,
            messages: new_messages.map(|message| record::raw(message)).collect(),
            fields: names.collect(),
            set: record::raw(&changed),
            headers: record::raw(parts.headers),
        };

        let record = Record::Request {
            regional: false,
            request: place.request,
            conversation: place.thread,
            turn: place.turn,
            provenance: Provenance::Own,
            advisor: None,
            sent: Some(sent),
        };
        self.write(at, record, origin);
    }

    /// The fields that differ from those of the `earlier` request, as a JSON object without tokens.
    fn changed_fields(&mut self, parts: &Parts, earlier: Option<RequestKey>) -> String {
        let earlier = earlier.and_then(|request| self.fields.get(&request));

        let mut changed = Vec::new();
        for (name, value) in parts.other_fields() {
            let is_same = earlier.is_some_and(|known| known.contains(&Digest::of((name, value))));
            if !is_same {
                changed.push((name, mask_request_field(name, value, &mut self.secrets)));
            }
        }
        json::object(changed)
    }

    /// Notes a request for later ones to extend.
    pub fn remember(&mut self, place: Placement, parts: &Parts) -> SharedStart {
        let mut shared = SharedStart::default();
        let mut prefix = Digest::of(place.thread);
        for (count, message) in (1..).zip(&parts.messages) {
            prefix = Digest::of((prefix, message));
            if let Some(earlier) = self.prefixes.insert(prefix, place.request) {
                shared = SharedStart {
                    messages: count,
                    with: Some(earlier),
                };
            }
        }

        let digests = parts.other_fields().map(Digest::of).collect();
        self.fields.insert(place.request, digests);
        shared
    }
}
