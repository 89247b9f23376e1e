//! Stream events as JSON Lines.

use super::output::{RequestFacts, whole_line};
use super::{FileContext, Format, FormatReader, Output, Probe, Unreadable};
use crate::json;
use crate::model::{Origin, RequestKey, Span, StreamEventKind, TurnKey, WireEvent};

/// Cuts a run of stream events into responses. Raw SSE is read with this too.
#[derive(Default)]
pub struct EventsReader {
    turn: Option<TurnKey>,
    current: Option<Response>,
}

struct Response {
    request: RequestKey,
    id: Option<String>,
    has_content: bool,
    has_ended: bool,
}

impl Response {
    /// Whether a `message_start` with this id begins another response, or only repeats this one's.
    fn is_followed_by(&self, id: &Option<String>) -> bool {
        self.has_ended || self.has_content || (self.id.is_some() && self.id != *id)
    }
}

impl FormatReader for EventsReader {
    fn description() -> &'static str {
        "stream events as JSON Lines"
    }

    fn recognises(record: &Probe) -> bool {
        matches!(
            &*record.kind,
            "message_start"
                | "content_block_start"
                | "content_block_delta"
                | "message_delta"
                | "ping"
        )
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::Events
    }

    fn read(&mut self, record: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        let event = WireEvent::parse(record).ok_or(Unreadable::Shape)?;
        self.read_event(event, whole_line(record, origin), origin, out);
        Ok(())
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        if let Some(current) = &self.current
            && !current.has_ended
        {
            out.end_unfinished(current.request);
        }
        Ok(())
    }
}

impl EventsReader {
    /// Adds an event to the current response, or begins the next response with it.
    pub fn read_event(
        &mut self,
        event: WireEvent,
        stored: Option<Span>,
        origin: &Origin,
        out: &mut Output,
    ) {
        if let StreamEventKind::MessageStart(message) = &event.kind {
            let id = json::text_field(message, "id").map(String::from);
            if self
                .current
                .as_ref()
                .is_some_and(|current| current.is_followed_by(&id))
            {
                self.leave_response(out);
            }
            self.response(origin, out).id = id;
        }

        let response = self.response(origin, out);
        response.has_content |= matches!(event.kind, StreamEventKind::BlockStart { .. });
        response.has_ended |= matches!(
            event.kind,
            StreamEventKind::MessageStop | StreamEventKind::Error
        );
        out.wire_event(response.request, event, stored);
    }

    /// The turn that all the file's responses are in.
    pub fn turn(&mut self, out: &mut Output) -> TurnKey {
        *self.turn.get_or_insert_with(|| out.open_thread(None))
    }

    /// The request that the next event will belong to.
    pub fn request(&mut self, origin: &Origin, out: &mut Output) -> RequestKey {
        self.response(origin, out).request
    }

    /// Whatever follows is another response's.
    pub fn leave_response(&mut self, out: &mut Output) {
        if let Some(response) = self.current.take() {
            out.end_unfinished(response.request);
        }
    }

    fn response(&mut self, origin: &Origin, out: &mut Output) -> &mut Response {
        let turn = self.turn(out);
        self.current.get_or_insert_with(|| Response {
            request: out.open_request(None, turn, RequestFacts::default(), origin),
            id: None,
            has_content: false,
            has_ended: false,
        })
    }
}
