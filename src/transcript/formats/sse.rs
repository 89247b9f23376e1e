//! Raw SSE, with or without the headers that `curl -i` saves.

use serde::de::IgnoredAny;

use super::events::EventsReader;
use super::{FileContext, Format, FormatReader, Framing, Output, Probe, Unreadable, bodies};
use crate::model::headers::{are_of_a_replay, recordable_headers};
use crate::model::{Change, Origin, RequestKey, WireEvent, sse};

const OPENINGS: [&str; 8] = [
    "event: message_",
    "event:message_",
    "event: content_",
    "event: ping",
    "event: error",
    "data: {",
    "data:{",
    "HTTP/",
];
const OTHER_FIELDS: [&str; 4] = ["event:", "id:", "retry:", ":"];
/// Joining lines is quadratic, and no real event is spread over more than this.
const MAX_SPLIT_EVENT_BYTES: usize = 64 << 10;

/// Reads raw SSE, with or without the headers that `curl -i` saves.
#[derive(Default)]
pub struct SseReader {
    events: EventsReader,
    /// The head of a response whose body has not begun to stream.
    head: Option<Head>,
    /// The `data` of an event that spans several lines.
    unfinished_data: String,
    /// A JSON body after the headers, where a stream was expected.
    body: String,
}

struct Head {
    status: u16,
    line: u32,
    headers: Vec<(String, String)>,
    is_complete: bool,
}

impl FormatReader for SseReader {
    fn description() -> &'static str {
        "raw SSE"
    }

    fn recognises(record: &Probe) -> bool {
        OPENINGS
            .iter()
            .any(|opening| record.text.starts_with(opening))
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::Sse
    }

    fn framing(&self) -> Framing {
        Framing::Lines
    }

    fn read(&mut self, record: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        // In a stream, a carriage return alone ends a line too.
        for line in record.split('\r') {
            self.read_line(line, origin, out)?;
        }
        Ok(())
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        self.read_body(out);

        // The request was accepted, and so has run, although nothing of its answer was saved.
        if self.head.as_ref().is_some_and(|head| head.status == 200) {
            self.begin_response(out);
        }
        self.events.pause(out)
    }
}

impl SseReader {
    fn read_line(
        &mut self,
        line: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        if let Some(status) = status_of(line) {
            self.read_body(out);
            self.head = Some(Head {
                status,
                line: origin.line,
                headers: Vec::new(),
                is_complete: false,
            });
            return Ok(());
        }
        if let Some(data) = sse::data_of(line) {
            return self.read_data(data, origin, out);
        }
        if OTHER_FIELDS.iter().any(|field| line.starts_with(field)) {
            let was_cut_off = !std::mem::take(&mut self.unfinished_data).is_empty();
            return if was_cut_off {
                Err(Unreadable::Shape)
            } else {
                Ok(())
            };
        }

        match &mut self.head {
            Some(head) if !head.is_complete => head.read_line(line),
            Some(_) if self.body.len() < sse::MAX_RECORD => self.body.push_str(line),
            // Blank lines are no boundary here: a file may have gained or lost some on its way.
            _ => {
                if !line.is_empty() {
                    return Err(Unreadable::Shape);
                }
            }
        }
        Ok(())
    }

    fn read_data(
        &mut self,
        data: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        if data == "[DONE]" {
            return Ok(());
        }

        let stored = if self.unfinished_data.is_empty() {
            origin.span
        } else {
            None
        };
        self.unfinished_data.push_str(data);
        if let Some(event) = WireEvent::parse(&self.unfinished_data) {
            self.unfinished_data.clear();
            self.begin_response(out);
            self.events.read_event(event, stored, origin, out);
            return Ok(());
        }

        let parsed = serde_json::from_str::<IgnoredAny>(&self.unfinished_data);
        let may_go_on = parsed.is_err_and(|error| error.is_eof());
        if may_go_on && self.unfinished_data.len() < MAX_SPLIT_EVENT_BYTES {
            return Ok(());
        }
        self.unfinished_data.clear();
        Err(Unreadable::Shape)
    }

    /// Opens the response that the latest head announced, if there is one.
    fn begin_response(&mut self, out: &mut Output) -> Option<RequestKey> {
        let Head {
            status,
            line,
            headers,
            ..
        } = self.head.take()?;
        self.events.leave_response(out);
        let request = self.events.request(
            &Origin {
                line,
                ..Origin::default()
            },
            out,
        );

        let pairs = headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let headers = recordable_headers(pairs);
        if are_of_a_replay(&headers) {
            out.emit(None, Change::Replayed(request));
        }
        let headers = headers.as_str().into();
        out.emit(
            None,
            Change::Head {
                request,
                status,
                headers,
            },
        );
        Some(request)
    }

    /// Takes in a response that was not streamed. A bare `100 Continue`, or a proxy's greeting, is none.
    fn read_body(&mut self, out: &mut Output) {
        let body = std::mem::take(&mut self.body);
        let Some(Head { status, .. }) = self.head else {
            return;
        };
        if body.is_empty() && status < 400 {
            return;
        }

        if let Some(request) = self.begin_response(out) {
            let turn = self.events.turn(out);
            bodies::read_response(&body, Some(status), turn, request, &Origin::default(), out);
            self.events.leave_response(out);
        }
    }
}

impl Head {
    fn read_line(&mut self, line: &str) {
        match line.split_once(':') {
            Some((name, value)) => self
                .headers
                .push((name.to_owned(), value.trim().to_owned())),
            None => self.is_complete = true,
        }
    }
}

fn status_of(line: &str) -> Option<u16> {
    let after_protocol = line.strip_prefix("HTTP/")?;
    after_protocol.split(' ').nth(1)?.parse().ok()
}
