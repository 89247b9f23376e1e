//! Recording a response body as it arrives, in whichever form it comes.

use super::{Decompressor, Threader, event_stream};
use crate::json;
use crate::model::{Cause, Failure, Origin, RequestKey, sse};
use crate::timestamp::Timestamp;
use crate::transcript::journal::sink::EventSink;

/// How a body holds its response.
enum Form {
    /// Too little has come to tell.
    Undecided,
    Sse(sse::Decoder),
    EventStream(event_stream::Decoder),
    Whole,
    /// The stream made no sense, and the rest of it is ignored.
    Broken,
}

impl Form {
    /// Servers and recorders mislabel bodies, so the first byte decides.
    fn of(start: &[u8]) -> Self {
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
        match start.trim_ascii_start().first() {
            None => Self::Undecided,
            Some(0) => Self::EventStream(event_stream::Decoder::default()),
            Some(b'e' | b'd' | b':' | b'i' | b'r') => Self::Sse(sse::Decoder::default()),
            Some(_) => Self::Whole,
        }
    }
}

/// Passes one response on to the threader.
pub struct ResponseRecorder {
    request: RequestKey,
    status: u16,
    decompressor: Decompressor,
    form: Form,
    /// The plain bytes that have not been passed on.
    held: Vec<u8>,
}

impl ResponseRecorder {
    /// `encoding` is the `content-encoding` header.
    pub fn new(request: RequestKey, status: u16, encoding: Option<&str>) -> Self {
        Self {
            request,
            status,
            decompressor: Decompressor::new(encoding),
            form: if status < 300 {
                Form::Undecided
            } else {
                Form::Whole
            },
            held: Vec::new(),
        }
    }

    /// Decodes more of the body, and emits the stream events that are then whole.
    pub fn push(
        &mut self,
        bytes: &[u8],
        at: Option<Timestamp>,
        threader: &mut Threader,
        sink: &mut EventSink,
    ) {
        self.decompressor.push(bytes);
        self.held.append(&mut self.decompressor.take());
        if let Form::Undecided = self.form {
            self.form = Form::of(&self.held);
        }

        let mut record = |data: &str| threader.event(sink, at, self.request, data);
        let is_sound = match &mut self.form {
            Form::Undecided | Form::Whole => {
                if self.held.len() <= sse::MAX_RECORD {
                    return;
                }
                false
            }
            Form::Sse(decoder) => decoder.push(&self.held, &mut record).is_ok(),
            Form::EventStream(decoder) => decoder.push(&self.held, &mut record).is_ok(),
            Form::Broken => false,
        };

        self.held.clear();
        if !is_sound {
            self.form = Form::Broken;
        }
    }

    /// Ends the exchange. `failure` is what went wrong with the connection, if anything.
    pub fn finish(
        self,
        at: Option<Timestamp>,
        mut failure: Option<Failure>,
        threader: &mut Threader,
        sink: &mut EventSink,
    ) {
        if let Some(error) = self.decompressor.error() {
            let message = format!("the response passed, but cannot be recorded: {error}");
            failure.get_or_insert(Failure::new(Cause::Unfinished, message));
        }

        match self.form {
            Form::Sse(mut decoder) => {
                decoder.finish(&mut |data| threader.event(sink, at, self.request, data))
            }
            Form::EventStream(_) | Form::Broken => {}
            Form::Undecided | Form::Whole => {
                if failure.is_none() || self.status >= 300 {
                    let body = json::text_of_body(&self.held);
                    threader.body(
                        sink,
                        at,
                        self.request,
                        self.status,
                        &body,
                        &Origin::default(),
                    );
                    return;
                }
            }
        }
        threader.end(
            sink,
            at,
            self.request,
            failure.unwrap_or_else(Failure::unfinished),
        );
    }
}

/// Why a body that was not streamed is no Message. `None` if it is one.
pub fn failure_of_body(status: Option<u16>, body: &str) -> Option<Failure> {
    let is_success = status.is_none_or(|status| (200..300).contains(&status));
    if is_success && json::field(body, "content").is_some() {
        return None;
    }

    // A request that was accepted has run, whatever became of its answer.
    let was_accepted = is_success && status.is_some() && json::field(body, "error").is_none();
    if was_accepted {
        return Some(Failure::new(
            Cause::Unfinished,
            "the response was not recorded as a whole Message",
        ));
    }
    Some(Failure::from_body(Cause::Rejected, status, body))
}
