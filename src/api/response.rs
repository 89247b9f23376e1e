//! Making sense of a response's body: a stream, a whole Message, an error, or something else.

use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, HeaderMap};

use super::Retry;
use crate::json;
use crate::model::secrets::Secrets;
use crate::model::{Cause, Failure, sse};

const MAX_ERROR_BYTES: usize = 1 << 20;

/// One step of a response.
#[derive(Debug)]
pub enum Delivery {
    Head {
        status: u16,
        /// The recordable ones, as a JSON object.
        headers: String,
    },
    /// The `data` of each event.
    Events(Vec<String>),
    /// A whole Message, from a server that does not stream.
    Message(String),
    /// The body came to its end. That is a failure only if the response is not yet whole.
    Ended,
    /// The request failed, or its body broke off. This too counts only if the response is not yet whole.
    Failed(Failure, Retry),
}

/// Turns the bytes of one body into deliveries.
pub(super) struct BodyReader {
    status: StatusCode,
    headers: HeaderMap,
    decoder: sse::Decoder,
    /// The body so far, until it turns out to be a stream.
    whole: Option<Vec<u8>>,
}

impl BodyReader {
    pub fn new(response: &reqwest::Response) -> Self {
        Self {
            status: response.status(),
            headers: response.headers().clone(),
            decoder: sse::Decoder::default(),
            whole: Some(Vec::new()),
        }
    }

    pub fn push(
        &mut self,
        bytes: &[u8],
        deliver: &mut impl FnMut(Delivery),
    ) -> Result<(), sse::TooLarge> {
        if let Some(whole) = &mut self.whole {
            whole.extend_from_slice(bytes);
        }

        let mut limit = MAX_ERROR_BYTES;
        if self.status.is_success() {
            limit = sse::MAX_RECORD;
            let mut events = Vec::new();
            let decoded = self
                .decoder
                .push(bytes, &mut |data| events.push(data.to_owned()));
            self.deliver_events(events, deliver);
            decoded?;
        }

        match &self.whole {
            Some(whole) if whole.len() > limit => Err(sse::TooLarge),
            _ => Ok(()),
        }
    }

    /// The last event may lack the blank line that would end it.
    pub fn end_of_input(&mut self, deliver: &mut impl FnMut(Delivery)) {
        let mut events = Vec::new();
        self.decoder
            .finish(&mut |data| events.push(data.to_owned()));
        self.deliver_events(events, deliver);
    }

    fn deliver_events(&mut self, events: Vec<String>, deliver: &mut impl FnMut(Delivery)) {
        if !events.is_empty() {
            self.whole = None;
            deliver(Delivery::Events(events));
        }
    }

    /// Delivers a body that was a whole Message, and returns the last delivery.
    ///
    /// `interruption` is what stopped the bytes before the end of the body.
    pub fn finish(
        self,
        interruption: Option<Failure>,
        secrets: &Secrets,
        deliver: &mut impl FnMut(Delivery),
    ) -> Delivery {
        // An error's text is shortened, which could leave a part of a credential that nothing would recognise.
        let body = String::from_utf8_lossy(self.whole.as_deref().unwrap_or_default());
        let body = json::fix_surrogates(&secrets.mask(&body)).into_owned();
        let status = Some(self.status.as_u16());

        if !self.status.is_success() {
            let failure = Failure::from_body(Cause::Rejected, status, &body);
            let retry = Retry::for_response(&self.headers, &failure);
            return Delivery::Failed(failure, retry);
        }

        if json::field(&body, "content").is_some() {
            deliver(Delivery::Message(body));
        } else if interruption.is_none() && !self.may_be_cut_response(&body) {
            let failure = Failure::from_body(Cause::Unreadable, status, &body);
            return Delivery::Failed(failure, Retry::Never);
        }

        match interruption {
            Some(failure) => Delivery::Failed(failure, Retry::Never),
            None => Delivery::Ended,
        }
    }

    /// Whether this could be the start of a real response, which is then not free.
    fn may_be_cut_response(&self, body: &str) -> bool {
        let body = body.trim_start_matches('\u{feff}').trim();
        if body.starts_with('{') {
            return !json::is_object(body) || json::field(body, "usage").is_some();
        }

        let content_type = self.headers.get(CONTENT_TYPE);
        let is_stream =
            content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"));
        is_stream || body.is_empty() || body.starts_with("event:") || body.starts_with("data:")
    }
}
