//! Makes conversations and a journal out of the bytes that passed.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use hyper::Method;
use hyper::header::{CONTENT_TYPE, HeaderMap};

use super::decompress::Decompressor;
use crate::api::endpoint::text_headers;
use crate::model::headers::recordable_headers;
use crate::model::secrets::Secrets;
use crate::model::{Cause, Event, Failure, Origin, RequestKey, Timestamp, json, sse};
use crate::transcript::Journal;
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::{EventSink, Parts};
use crate::transcript::threader::Threader;

/// Notes gather for this long, so that the proxy's thread rarely has to wake this one.
const GATHER: Duration = Duration::from_millis(20);

pub enum Note {
    Began {
        method: Method,
        path: String,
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

pub type Notes = mpsc::Sender<(u64, Timestamp, Note)>;

#[derive(Debug, Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// A line for each request that passed and is no part of a conversation.
    pub others: Vec<(Timestamp, String)>,
    /// Why the journal cannot be written, when that first happens.
    pub trouble: Option<String>,
}

struct Exchange {
    began: Timestamp,
    /// The method and the path. A query may hold a credential.
    label: String,
    secrets: Secrets,
    request_headers: String,
    /// The body of a Messages request, until it has been recorded.
    request: Option<Decompressor>,
    key: Option<RequestKey>,
    status: Option<u16>,
    response: Option<(Decompressor, Option<sse::Decoder>)>,
}

struct Recorder {
    sink: EventSink,
    threader: Threader,
    open: HashMap<u64, Exchange>,
    others: Vec<(Timestamp, String)>,
    is_failing: bool,
}

pub fn spawn(
    journal: Journal,
    mut report: impl FnMut(Batch) + Send + 'static,
) -> (Notes, JoinHandle<()>) {
    let (sender, notes) = mpsc::channel();
    let thread = std::thread::spawn(move || {
        let sink = EventSink::with_journal(Some(journal));
        let mut recorder = Recorder {
            sink,
            threader: Threader::default(),
            open: HashMap::default(),
            others: Vec::new(),
            is_failing: false,
        };
        while let Ok(first) = notes.recv() {
            std::thread::sleep(GATHER);
            std::iter::once(first)
                .chain(notes.try_iter().take(10_000))
                .for_each(|(exchange, at, note)| recorder.take(exchange, at, note));
            report(recorder.batch());
        }
    });
    (sender, thread)
}

fn text(bytes: &[u8], secrets: &Secrets) -> String {
    json::fix_surrogates(&secrets.mask(&String::from_utf8_lossy(bytes))).into_owned()
}

impl Recorder {
    fn batch(&mut self) -> Batch {
        // A request is shown as soon as it is whole, because its response may be minutes away.
        let mut waiting: Vec<_> = self
            .open
            .iter_mut()
            .filter(|(_, exchange)| {
                exchange
                    .request
                    .as_ref()
                    .is_some_and(Decompressor::is_complete)
            })
            .collect();
        waiting.sort_by_key(|(number, _)| **number);
        waiting
            .into_iter()
            .for_each(|(_, exchange)| exchange.record_request(&mut self.threader, &mut self.sink));
        let error = self
            .sink
            .journal
            .as_mut()
            .and_then(|journal| journal.flush().err());
        let is_news = !std::mem::replace(&mut self.is_failing, error.is_some());
        let trouble = error
            .filter(|_| is_news)
            .map(|error| format!("cannot write the journal: {error}; traffic still passes"));
        Batch {
            events: std::mem::take(&mut self.sink.events),
            others: std::mem::take(&mut self.others),
            trouble,
        }
    }

    fn take(&mut self, number: u64, at: Timestamp, note: Note) {
        let Self { sink, threader, .. } = self;
        match (note, self.open.get_mut(&number)) {
            (
                Note::Began {
                    method,
                    path,
                    headers,
                },
                _,
            ) => {
                let secrets = Secrets::from_headers(text_headers(&headers));
                let exchange = Exchange {
                    began: at,
                    label: secrets.mask(&format!("{method} {path}")).into_owned(),
                    request_headers: secrets
                        .mask(&recordable_headers(text_headers(&headers)))
                        .into_owned(),
                    request: (method == Method::POST
                        && path.trim_end_matches('/').ends_with("/messages"))
                    .then(|| Decompressor::for_body(&headers)),
                    secrets,
                    key: None,
                    status: None,
                    response: None,
                };
                self.open.insert(number, exchange);
            }
            (Note::Sent(bytes), Some(exchange)) => exchange
                .request
                .iter_mut()
                .for_each(|body| body.push(&bytes)),
            (Note::Head { status, headers }, Some(exchange)) => {
                exchange.record_request(threader, sink);
                exchange.status = Some(status);
                let Some(request) = exchange.key else { return };
                let is_stream = headers
                    .get(CONTENT_TYPE)
                    .is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
                exchange.response = Some((
                    Decompressor::for_body(&headers),
                    (is_stream && status < 300).then(sse::Decoder::default),
                ));
                let headers = exchange
                    .secrets
                    .mask(&recordable_headers(text_headers(&headers)))
                    .into_owned();
                sink.write(
                    Some(at),
                    Record::Head {
                        request,
                        status,
                        headers: record::raw(&headers),
                    },
                    &Origin::default(),
                );
            }
            (
                Note::Received(bytes),
                Some(Exchange {
                    key: Some(key),
                    response: Some((body, events)),
                    secrets,
                    ..
                }),
            ) => {
                body.push(&bytes);
                let mut record =
                    |data: &str| threader.event(sink, Some(at), *key, &secrets.mask(data));
                if events
                    .as_mut()
                    .is_some_and(|decoder| decoder.push(&body.take(), &mut record).is_err())
                {
                    *events = Some(sse::Decoder::default());
                }
            }
            (Note::Ended(failure), _) => {
                if let Some(exchange) = self.open.remove(&number) {
                    self.end(exchange, at, failure);
                }
            }
            _ => {}
        }
    }

    fn end(&mut self, mut exchange: Exchange, at: Timestamp, failure: Option<Failure>) {
        let Self { sink, threader, .. } = self;
        exchange.record_request(threader, sink);
        let Some(key) = exchange.key else {
            let outcome = exchange
                .status
                .map(|status| status.to_string())
                .or(failure.map(|failure| failure.message));
            return self.others.push((
                at,
                format!("{}  {}", exchange.label, outcome.unwrap_or_default()),
            ));
        };
        let Some(((mut body, events), status)) = exchange.response.zip(exchange.status) else {
            return threader.end(sink, Some(at), key, failure);
        };
        let failure = failure.or(body.error().map(|error| {
            Failure::new(
                Cause::Unfinished,
                format!("the response passed, but cannot be recorded: {error}"),
            )
        }));
        match events {
            Some(mut decoder) => {
                decoder.finish(&mut |data| {
                    threader.event(sink, Some(at), key, &exchange.secrets.mask(data))
                });
                threader.end(
                    sink,
                    Some(at),
                    key,
                    failure.or(Some(Failure::new(Cause::Unfinished, ""))),
                );
            }
            None if failure.is_some() && status < 300 => threader.end(sink, Some(at), key, failure),
            None => threader.body(
                sink,
                Some(at),
                key,
                status,
                &text(&body.take(), &exchange.secrets),
                &Origin::default(),
            ),
        }
    }
}

impl Exchange {
    fn record_request(&mut self, threader: &mut Threader, sink: &mut EventSink) {
        let Some(mut body) = self.request.take() else {
            return;
        };
        let body = text(&body.take(), &self.secrets);
        self.key = Parts::of(&body, &self.request_headers)
            .map(|parts| threader.request(sink, Some(self.began), &parts, &Origin::default()));
    }
}
