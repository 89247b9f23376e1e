//! Raw SSE, with or without the headers that `curl -i` saves, and stream events as JSON Lines.

use super::{Output, Unreadable, bodies, unfinished};
use crate::model::headers::recordable_headers;
use crate::model::*;

#[derive(Default)]
pub struct Stream {
    turn: Option<TurnKey>,
    current: Option<Response>,
    head: Option<Head>,
    /// The `data` of an event that spans several lines.
    unfinished_data: String,
    /// A JSON body after the headers, where a stream was expected.
    body: String,
}

struct Response {
    request: RequestKey,
    id: Option<String>,
    has_content: bool,
    has_ended: bool,
}

struct Head {
    status: u16,
    headers: Vec<(String, String)>,
    is_complete: bool,
}

impl Stream {
    pub fn line(
        &mut self,
        line: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        if let Some(status) = line
            .strip_prefix("HTTP/")
            .and_then(|rest| rest.split(' ').nth(1)?.parse().ok())
        {
            self.take_body(out);
            self.head = Some(Head {
                status,
                headers: Vec::new(),
                is_complete: false,
            });
            return Ok(());
        }
        let is_field = ["event:", "id:", "retry:", ":"]
            .iter()
            .any(|field| line.starts_with(field));
        let data = sse::data_of(line);
        match &mut self.head {
            Some(head) if !head.is_complete && data.is_none() && !is_field => {
                match line.split_once(':') {
                    Some((name, value)) => head
                        .headers
                        .push((name.to_owned(), value.trim().to_owned())),
                    None => head.is_complete = true,
                }
            }
            _ if let Some(data) = data => return self.data(data, origin, out),
            // Blank lines are no boundary here: a file may have gained or lost some on its way.
            _ if line.is_empty() => {}
            _ if is_field && !std::mem::take(&mut self.unfinished_data).is_empty() => {
                return Err(Unreadable::Shape);
            }
            _ if is_field => {}
            Some(_) if self.body.len() < sse::MAX_RECORD => self.body.push_str(line),
            _ => return Err(Unreadable::Shape),
        }
        Ok(())
    }

    fn data(&mut self, data: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        if self.unfinished_data.is_empty()
            && (data == "[DONE]" || self.event(data, origin.span, origin, out).is_ok())
        {
            return Ok(());
        }
        let joined = std::mem::take(&mut self.unfinished_data) + data;
        match serde_json::from_str::<serde::de::IgnoredAny>(&joined) {
            Ok(_) => self.event(&joined, None, origin, out),
            Err(error) if error.is_eof() && joined.len() < 1 << 16 => {
                self.unfinished_data = joined;
                Ok(())
            }
            Err(_) => Err(Unreadable::Shape),
        }
    }

    pub fn event(
        &mut self,
        data: &str,
        stored: Option<Span>,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let event = WireEvent::parse(data).ok_or(Unreadable::Shape)?;
        if let Step::MessageStart(message) = &event.step {
            let id = json::text_field(message, "id").map(String::from);
            let is_another = |current: &mut Response| {
                current.has_ended
                    || current.has_content
                    || (current.id.is_some() && current.id != id)
            };
            if let Some(earlier) = self.current.take_if(is_another) {
                out.sink.emit(None, unfinished(earlier.request));
            }
            self.response(origin, out).id = id;
        }
        let response = self.response(origin, out);
        response.has_content |= matches!(event.step, Step::BlockStart { .. });
        response.has_ended |= matches!(event.step, Step::MessageStop | Step::Error);
        out.sink.emit(
            None,
            Change::Wire {
                request: response.request,
                event,
                stored,
            },
        );
        Ok(())
    }

    fn response(&mut self, origin: &Origin, out: &mut Output) -> &mut Response {
        self.current.get_or_insert_with(|| {
            let turn = *self.turn.get_or_insert_with(|| out.open_thread(None));
            let request = out.open_request(None, turn, None, origin);
            if let Some(Head {
                status, headers, ..
            }) = self.head.take()
            {
                let headers =
                    recordable_headers(headers.iter().map(|(name, value)| (&**name, &**value)));
                out.sink.emit(
                    None,
                    Change::Head {
                        request,
                        status,
                        headers: headers.as_str().into(),
                    },
                );
            }
            Response {
                request,
                id: None,
                has_content: false,
                has_ended: false,
            }
        })
    }

    fn take_body(&mut self, out: &mut Output) {
        let (body, Some(status)) = (
            std::mem::take(&mut self.body),
            self.head.as_ref().map(|head| head.status),
        ) else {
            return;
        };
        if body.is_empty() && status < 400 {
            return;
        }
        self.current = None;
        let request = self.response(&Origin::default(), out).request;
        self.current = None;
        bodies::response(
            &body,
            Some(status),
            (self.turn.unwrap_or_default(), request),
            &Origin::default(),
            out,
        );
    }

    pub fn pause(&mut self, out: &mut Output) {
        self.take_body(out);
        if let Some(current) = self.current.as_ref().filter(|current| !current.has_ended) {
            out.sink.emit(None, unfinished(current.request));
        }
    }
}
