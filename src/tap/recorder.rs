//! Makes conversations and a journal out of the bytes that passed.

use std::collections::BTreeMap;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use bytes::Bytes;
use hyper::Method;
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap};
use reqwest::Url;

use crate::api::endpoint::text_headers;
use crate::json;
use crate::model::headers::recordable_headers;
use crate::model::secrets::Secrets;
use crate::model::{Event, Failure, Origin, RequestKey};
use crate::timestamp::Timestamp;
use crate::transcript::Journal;
use crate::transcript::http::{Decompressor, ResponseRecorder, Route, Threader};
use crate::transcript::journal::sink::EventSink;

/// Notes gather for this long, so that the proxy's thread rarely has to wake this one.
const GATHER: Duration = Duration::from_millis(20);
const MAX_NOTES_IN_A_BATCH: usize = 10_000;

/// One step of an exchange, as the proxy saw it.
pub struct Note {
    /// The proxy's own number for the exchange.
    pub exchange: u64,
    pub at: Timestamp,
    pub event: TrafficEvent,
}

/// What the proxy saw happen to an exchange.
pub enum TrafficEvent {
    Began {
        method: Method,
        url: Url,
        headers: HeaderMap,
    },
    Sent(Bytes),
    Head {
        status: u16,
        headers: HeaderMap,
    },
    Received(Bytes),
    Ended(Option<Failure>),
}

/// What the recorder has made of the latest traffic.
#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    pub others: Vec<OtherRequest>,
    /// Why the journal cannot be written, when that first happens.
    pub trouble: Option<String>,
}

/// A request that passed, and ran no model.
#[derive(Debug)]
pub struct OtherRequest {
    pub at: Timestamp,
    /// Its method, its path and how it ended.
    pub description: String,
}

/// An exchange that has not ended.
struct Exchange {
    began: Timestamp,
    /// The method and the path. A query may hold a credential.
    label: String,
    /// Until it has been recorded, for a request that runs a model.
    request: Option<PendingRequest>,
    key: Option<RequestKey>,
    status: Option<u16>,
    response: Option<ResponseRecorder>,
}

struct PendingRequest {
    route: Route,
    headers: String,
    body: Decompressor,
    /// How much of a body of stated length is still to come.
    awaited: Option<usize>,
}

struct Recorder {
    sink: EventSink,
    threader: Threader,
    open: BTreeMap<u64, Exchange>,
    others: Vec<OtherRequest>,
    is_failing: bool,
}

/// Records on a thread of its own, until every sender of notes has been dropped.
pub fn spawn(
    journal: Option<Journal>,
    mut report: impl FnMut(Batch) + Send + 'static,
) -> (mpsc::Sender<Note>, JoinHandle<()>) {
    let (sender, notes) = mpsc::channel();

    let thread = std::thread::spawn(move || {
        let mut recorder = Recorder {
            sink: EventSink::with_journal(journal),
            threader: Threader::default(),
            open: BTreeMap::new(),
            others: Vec::new(),
            is_failing: false,
        };

        while let Ok(first) = notes.recv() {
            std::thread::sleep(GATHER);
            recorder.on_note(first);
            for note in notes.try_iter().take(MAX_NOTES_IN_A_BATCH) {
                recorder.on_note(note);
            }
            report(recorder.batch());
        }
    });
    (sender, thread)
}

pub(super) fn header(headers: &HeaderMap, name: hyper::header::HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

impl Recorder {
    fn batch(&mut self) -> Batch {
        // A request is shown as soon as it is whole, because its response may be minutes away.
        for exchange in self.open.values_mut() {
            if exchange
                .request
                .as_ref()
                .is_some_and(|request| request.awaited == Some(0))
            {
                exchange.record_request(&mut self.threader, &mut self.sink);
            }
        }

        Batch {
            trouble: self.flush(),
            events: std::mem::take(&mut self.sink.events),
            others: std::mem::take(&mut self.others),
        }
    }

    /// Returns what went wrong, unless that is old news.
    fn flush(&mut self) -> Option<String> {
        let outcome = self.sink.journal.as_mut()?.flush();
        let was_failing = std::mem::replace(&mut self.is_failing, outcome.is_err());

        match outcome {
            Err(error) if !was_failing => Some(format!(
                "cannot write the journal: {error}; traffic still passes"
            )),
            Ok(()) | Err(_) => None,
        }
    }

    fn on_note(
        &mut self,
        Note {
            exchange: number,
            at,
            event,
        }: Note,
    ) {
        if let TrafficEvent::Began {
            method,
            url,
            headers,
        } = &event
        {
            let exchange = self.begin(at, method, url, headers);
            self.open.insert(number, exchange);
            return;
        }
        let Some(exchange) = self.open.get_mut(&number) else {
            return;
        };

        match event {
            TrafficEvent::Began { .. } => {}
            TrafficEvent::Sent(bytes) => exchange.add_to_request(&bytes),
            TrafficEvent::Head { status, headers } => {
                exchange.record_head(at, status, &headers, &mut self.threader, &mut self.sink)
            }
            TrafficEvent::Received(bytes) => {
                if let Some(response) = &mut exchange.response {
                    response.push(&bytes, Some(at), &mut self.threader, &mut self.sink);
                }
            }
            TrafficEvent::Ended(failure) => self.end(number, at, failure),
        }
    }

    fn begin(
        &mut self,
        at: Timestamp,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
    ) -> Exchange {
        let mut secrets = Secrets::from_headers(text_headers(headers));
        secrets.add_url(url.as_str());
        self.sink.add_secrets(&secrets);

        let request = Route::of(method.as_str(), url.path()).map(|route| PendingRequest {
            route,
            headers: recordable_headers(text_headers(headers)),
            body: Decompressor::new(header(headers, CONTENT_ENCODING)),
            awaited: header(headers, CONTENT_LENGTH).and_then(|length| length.parse().ok()),
        });
        Exchange {
            began: at,
            label: format!("{method} {}", url.path()),
            request,
            key: None,
            status: None,
            response: None,
        }
    }

    fn end(&mut self, number: u64, at: Timestamp, failure: Option<Failure>) {
        let Some(mut exchange) = self.open.remove(&number) else {
            return;
        };
        exchange.record_request(&mut self.threader, &mut self.sink);

        if let Some(response) = exchange.response {
            response.finish(Some(at), failure, &mut self.threader, &mut self.sink);
        } else if let Some(request) = exchange.key {
            let failure = failure.unwrap_or_else(Failure::unfinished);
            self.threader
                .end(&mut self.sink, Some(at), request, failure);
        } else {
            let outcome = exchange
                .status
                .map(|status| status.to_string())
                .or(failure.map(|failure| failure.message));
            let description = format!("{}  {}", exchange.label, outcome.unwrap_or_default());
            self.others.push(OtherRequest {
                at,
                description: self.sink.secrets().mask(&description).into_owned(),
            });
        }
    }
}

impl Exchange {
    fn add_to_request(&mut self, bytes: &[u8]) {
        if let Some(request) = &mut self.request {
            request.body.push(bytes);
            request.awaited = request
                .awaited
                .map(|awaited| awaited.saturating_sub(bytes.len()));
        }
    }

    fn record_request(&mut self, threader: &mut Threader, sink: &mut EventSink) {
        let Some(mut request) = self.request.take() else {
            return;
        };

        let bytes = request.body.take();
        let body = json::text_of_body(&bytes);
        self.key = threader.route(
            sink,
            Some(self.began),
            &request.route,
            &body,
            &request.headers,
            &Origin::default(),
        );
    }

    fn record_head(
        &mut self,
        at: Timestamp,
        status: u16,
        headers: &HeaderMap,
        threader: &mut Threader,
        sink: &mut EventSink,
    ) {
        self.record_request(threader, sink);
        self.status = Some(status);

        if let Some(request) = self.key {
            threader.head(
                sink,
                Some(at),
                request,
                status,
                &recordable_headers(text_headers(headers)),
            );
            self.response = Some(ResponseRecorder::new(
                request,
                status,
                header(headers, CONTENT_ENCODING),
            ));
        }
    }
}
