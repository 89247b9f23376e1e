//! Threads HTTP exchanges into conversations, and writes their records.

mod matching;
mod placing;

use foldhash::HashMap;

use self::matching::{Requests, Seen};
use super::answer::Delegation;
use super::{Route, failure_of_body};
use crate::catalog::is_regional;
use crate::json;
use crate::model::{
    Failure, Notice, Origin, Owner, Provenance, RequestKey, ThreadKey, TurnKey, WireEvent,
};
use crate::timestamp::Timestamp;
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::{EventSink, Parts, Placement};

/// Hands out keys that have not been used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keys {
    threads: u32,
    turns: u32,
    requests: u32,
}

impl Keys {
    pub fn thread(&mut self) -> ThreadKey {
        ThreadKey(count_up(&mut self.threads))
    }

    pub fn turn(&mut self) -> TurnKey {
        TurnKey(count_up(&mut self.turns))
    }

    pub fn request(&mut self) -> RequestKey {
        RequestKey(count_up(&mut self.requests))
    }
}

fn count_up(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

/// Finds each request its conversation, and records it with its response.
#[derive(Debug, Default)]
pub struct Threader {
    pub keys: Keys,
    requests: Requests,
    latest_in_turn: HashMap<TurnKey, RequestKey>,
    /// For clients that name their session: where each agent's conversation stands.
    agents: HashMap<Owner, AgentState>,
    /// The calls whose sub-agents have not shown yet, oldest first.
    delegations: Vec<Delegation>,
}

#[derive(Clone, Copy, Debug)]
struct AgentState {
    latest: Placement,
    has_tools: bool,
}

impl Threader {
    /// Records a request to a model, whether or not its body can be read.
    ///
    /// `None` if it turns out to be some other service's.
    pub fn route(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        route: &Route,
        body: &str,
        headers: &str,
        origin: &Origin,
    ) -> Option<RequestKey> {
        let parts = if route.is_foreign {
            None
        } else {
            Parts::of(body, headers)
        };
        let Some(parts) = parts else {
            return route
                .is_certain
                .then(|| self.request_without_body(sink, at, route, origin));
        };

        let model = route.model.as_deref().map(json::quote);
        let mut parts: Parts = parts;
        if let Some(model) = &model
            && json::find(&parts.fields, "model").is_none()
        {
            parts.fields.insert(0, ("model".into(), model));
        }
        Some(self.request(sink, at, &parts, origin))
    }

    /// Its response may still be read, and is billed either way.
    fn request_without_body(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        route: &Route,
        origin: &Origin,
    ) -> RequestKey {
        let request = self.keys.request();
        let conversation = self.keys.thread();
        let turn = self.keys.turn();

        let text =
            record::text("the body of this request was not recorded, or is not a Messages request");
        let provenance = Provenance::Own;
        sink.write(
            at,
            Record::Turn {
                turn,
                conversation,
                parent: None,
                fork: None,
            },
            origin,
        );
        sink.write(
            at,
            Record::Notice {
                turn,
                kind: Notice::Info,
                text,
            },
            origin,
        );
        sink.write(
            at,
            Record::Request {
                request,
                conversation,
                turn,
                provenance,
                advisor: None,
                sent: None,
                regional: route.model.as_deref().is_some_and(is_regional),
            },
            origin,
        );

        self.requests.add_unmatched(Seen::alone(Placement {
            request,
            thread: conversation,
            turn,
            after: None,
        }));
        request
    }

    /// `headers` are the recordable ones, as a JSON object.
    pub fn head(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        status: u16,
        headers: &str,
    ) {
        let headers = record::raw(headers);
        sink.write(
            at,
            Record::Head {
                request,
                status,
                headers,
            },
            &Origin::default(),
        );
    }

    /// One event of the response's stream.
    pub fn event(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        data: &str,
    ) {
        let Some(seen) = self.requests.get_mut(request) else {
            return;
        };
        let Some(event) = WireEvent::parse(data) else {
            if data != "[DONE]" {
                let text = record::text("a stream event is not valid JSON, and was left out");
                let notice = Record::Notice {
                    turn: seen.place.turn,
                    kind: Notice::Damage,
                    text,
                };
                sink.write(at, notice, &Origin::default());
            }
            return;
        };

        let delegation = seen.answer.add_event(&event.kind);
        self.delegations.extend(delegation);

        let data = record::raw(&event.json);
        sink.write(at, Record::Event { request, data }, &Origin::default());
    }

    /// Takes in a whole response body that is not a stream, and ends the exchange.
    pub fn body(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        status: u16,
        body: &str,
        origin: &Origin,
    ) {
        if let Some(failure) = failure_of_body(Some(status), body) {
            self.end(sink, at, request, failure);
            return;
        }
        let Some(seen) = self.requests.get_mut(request) else {
            return;
        };

        let turn = seen.place.turn;
        let delegations = seen.answer.add_message(body);
        self.delegations.extend(delegations);
        self.requests.note_end(request);

        let data = record::raw(body.trim());
        sink.write(
            at,
            Record::Message {
                request,
                turn,
                data,
            },
            origin,
        );
        sink.write(
            at,
            Record::End {
                request,
                failure: None,
            },
            &Origin::default(),
        );
    }

    /// `failure` counts only if the stream has not ended by itself.
    pub fn end(
        &mut self,
        sink: &mut EventSink,
        at: Option<Timestamp>,
        request: RequestKey,
        failure: Failure,
    ) {
        self.requests.note_end(request);

        let has_stopped = self
            .requests
            .get_mut(request)
            .is_some_and(|seen| seen.answer.has_stopped);
        let failure = if has_stopped { None } else { Some(failure) };
        sink.write(at, Record::End { request, failure }, &Origin::default());
    }
}
