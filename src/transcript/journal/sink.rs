//! Turns records into events, writing them to a journal on the way if there is one.

use std::borrow::Cow;

use foldhash::HashMap;

use super::Journal;
use super::record::{self, Difference, Line, Record};
use crate::model::secrets::mask_token_fields;
use crate::model::{
    Change, Digest, Event, Origin, Provenance, RequestKey, ThreadKey, Timestamp, TurnKey, json,
};

#[derive(Debug, Default)]
pub struct EventSink {
    pub journal: Option<Journal>,
    pub events: Vec<Event>,
    /// For each run of messages from the start of a conversation, the latest request that began with it.
    prefixes: HashMap<Digest, RequestKey>,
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
    pub fn of(body: &'a str, headers: &'a str) -> Option<Self> {
        let fields = json::fields(body);
        let messages = json::items(
            json::find(&fields, "messages").filter(|messages| messages.starts_with('['))?,
        );
        Some(Self {
            fields,
            messages,
            headers,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub request: RequestKey,
    pub thread: ThreadKey,
    pub turn: TurnKey,
    /// The request before it in its conversation.
    pub after: Option<RequestKey>,
}

impl EventSink {
    pub fn with_journal(journal: Option<Journal>) -> Self {
        Self {
            journal,
            ..Self::default()
        }
    }

    pub fn emit(&mut self, at: Option<Timestamp>, change: Change) {
        self.events.push(Event { at, change });
    }

    pub fn write(&mut self, at: Option<Timestamp>, record: Record, origin: &Origin) {
        let line = Line {
            t: at,
            counsel: record,
        };
        if let Some(journal) = &mut self.journal {
            journal.append(&line);
        }
        line.counsel.into_changes(origin, None, |change| {
            self.events.push(Event { at, change })
        });
    }

    /// Records a request as its difference from the earlier one that shares the most with it.
    pub fn write_request(
        &mut self,
        at: Option<Timestamp>,
        place: Placement,
        parts: &Parts,
        origin: &Origin,
    ) {
        let (keep, shared_with) = self.remember(place, parts);
        let extends = shared_with.or(place.after);
        let earlier = extends
            .and_then(|key| self.fields.get(&key))
            .map_or(&[][..], Vec::as_slice);
        let changed = parts.fields.iter().filter(|(name, value)| {
            name != "messages" && !earlier.contains(&field_digest(name, value))
        });
        let set = mask_token_fields(&json::object(changed.map(|(name, value)| (name, value))))
            .into_owned();
        let sent = Difference {
            extends,
            keep,
            messages: parts.messages[keep..]
                .iter()
                .map(|message| record::raw(message))
                .collect(),
            fields: parts
                .fields
                .iter()
                .map(|(name, _)| record::text(name))
                .collect(),
            set: record::raw(&set),
            headers: record::raw(parts.headers),
        };
        let Placement {
            request,
            thread: conversation,
            turn,
            ..
        } = place;
        let provenance = Provenance::Own;
        self.write(
            at,
            Record::Request {
                request,
                conversation,
                turn,
                provenance,
                advisor: None,
                sent: Some(sent),
            },
            origin,
        );
    }

    /// Notes a request for later ones to extend. Returns how many messages it shares, and with which.
    pub fn remember(&mut self, place: Placement, parts: &Parts) -> (usize, Option<RequestKey>) {
        let (mut prefix, mut shared) = (Digest::of(place.thread), (0, None));
        for (count, message) in (1..).zip(&parts.messages) {
            prefix = Digest::of((prefix, message));
            if let Some(earlier) = self.prefixes.insert(prefix, place.request) {
                shared = (count, Some(earlier));
            }
        }
        let fields = parts.fields.iter().filter(|(name, _)| name != "messages");
        self.fields.insert(
            place.request,
            fields
                .map(|(name, value)| field_digest(name, value))
                .collect(),
        );
        shared
    }
}

fn field_digest(name: &str, value: &str) -> Digest {
    Digest::of((name, value))
}
