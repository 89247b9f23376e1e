//! An HTTP exchange as a capture or a cassette holds it. Its headers have credentials, which stop here.

use std::borrow::Cow;

use base64::Engine;

use super::{ResponseRecorder, Route, Threader};
use crate::json;
use crate::model::headers::recordable_headers;
use crate::model::secrets::Secrets;
use crate::model::{Cause, Change, Failure, Origin, RequestKey};
use crate::timestamp::Timestamp;
use crate::transcript::journal::sink::EventSink;

const OTHER_METHODS: [&str; 8] = [
    "GET", "HEAD", "OPTIONS", "PUT", "PATCH", "DELETE", "CONNECT", "TRACE",
];

/// Names and values, in any case.
#[derive(Default)]
pub struct Headers<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Headers<'a> {
    /// Does nothing unless both are there.
    pub fn add(&mut self, name: Option<Cow<'a, str>>, value: Option<Cow<'a, str>>) {
        self.0.extend(name.zip(value));
    }

    pub fn get(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self
            .pairs()
            .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        Some(value)
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_ref(), value.as_ref()))
    }
}

/// A request that runs a model, and its response.
pub struct RecordedExchange<'a> {
    pub route: Route,
    /// Its query may hold a credential too.
    pub url: &'a str,
    pub began: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub request_headers: Headers<'a>,
    /// Empty where the recorder kept none.
    pub request_body: Cow<'a, [u8]>,
    /// `None` where none was recorded, or it cannot be read.
    pub status: Option<u16>,
    pub response_headers: Headers<'a>,
    pub response_body: Cow<'a, [u8]>,
    /// The stream's events, where the recorder lists them apart from the body.
    pub events: Vec<&'a str>,
}

/// A recording holds all kinds of traffic, so another vendor's endpoints are none of our business.
pub fn route_of(method: &str, url: &str) -> Option<Route> {
    // A method that is mangled must not hide a request that was billed.
    let is_another_method = OTHER_METHODS
        .iter()
        .any(|other| method.trim().eq_ignore_ascii_case(other));
    if is_another_method {
        return None;
    }

    let (path, _query) = url.split_once('?').unwrap_or((url, ""));
    let route = Route::of("POST", path)?;

    let is_for_claude = path.contains("anthropic") || path.contains("claude");
    let is_another_vendors =
        (route.is_foreign || route.model.is_some()) && !is_for_claude && !path.contains("arn");
    (!is_another_vendors).then_some(route)
}

/// A status as JSON: `200`, `"200"` or `"200 OK"`.
pub fn status_of(json: &str) -> Option<u16> {
    let code = json.trim_matches('"').split_whitespace().next()?;
    code.parse().ok().filter(|code| (100..600).contains(code))
}

/// White space is ignored. What is no base64 gives nothing, like a body that was not recorded.
pub fn from_base64(encoded: &str) -> Vec<u8> {
    let compact: String = encoded.split_ascii_whitespace().collect();
    base64::engine::general_purpose::STANDARD
        .decode(compact)
        .unwrap_or_default()
}

impl RecordedExchange<'_> {
    /// Emits the recorded request and its response, in the conversation that they continue.
    pub fn thread(&self, threader: &mut Threader, sink: &mut EventSink, origin: &Origin) {
        let mut secrets = Secrets::from_headers(self.request_headers.pairs());
        secrets.add_url(self.url);
        sink.add_secrets(&secrets);

        let headers = recordable_headers(self.request_headers.pairs());
        let body = json::text_of_body(&self.request_body);
        let Some(request) = threader.route(sink, self.began, &self.route, &body, &headers, origin)
        else {
            return;
        };

        // A body that has lost its status says for itself whether it is an error.
        let has_response = !self.response_body.is_empty() || !self.events.is_empty();
        let Some(status) = self.status.or(has_response.then_some(200)) else {
            let failure = Failure::new(Cause::Unfinished, "no response was recorded");
            threader.end(sink, self.ended, request, failure);
            return;
        };
        threader.head(
            sink,
            None,
            request,
            status,
            &recordable_headers(self.response_headers.pairs()),
        );

        let first_event = sink.events.len();
        self.thread_response(request, status, threader, sink, origin);

        // Blocks have no times of their own here, and a made-up wait would be a wrong one.
        for event in &mut sink.events[first_event..] {
            if matches!(event.change, Change::Entry { .. } | Change::Wire { .. }) {
                event.at = None;
            }
        }
    }

    fn thread_response(
        &self,
        request: RequestKey,
        status: u16,
        threader: &mut Threader,
        sink: &mut EventSink,
        origin: &Origin,
    ) {
        let last_type = self
            .events
            .last()
            .and_then(|event| json::text_field(event, "type"));
        let events_are_whole = last_type.as_deref() == Some("message_stop");

        if events_are_whole || (!self.events.is_empty() && self.response_body.is_empty()) {
            for event in &self.events {
                threader.event(sink, None, request, event);
            }
            threader.end(sink, self.ended, request, Failure::unfinished());
            return;
        }

        // Most recorders decode a body, and leave its `content-encoding` header as it was.
        let text = str::from_utf8(&self.response_body);
        if let Ok(text) = text
            && text.starts_with('{')
        {
            threader.body(
                sink,
                self.ended,
                request,
                status,
                &json::fix_surrogates(text),
                origin,
            );
            return;
        }
        let encoding = if text.is_ok() {
            None
        } else {
            self.response_headers.get("content-encoding")
        };

        let mut recorder = ResponseRecorder::new(request, status, encoding);
        recorder.push(&self.response_body, None, threader, sink);
        recorder.finish(self.ended, None, threader, sink);
    }
}
