//! Plain JSON bodies: Messages, requests, errors, arrays of messages, and batches.

use super::{Output, Unreadable};
use crate::model::*;
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::Parts;

#[derive(Default)]
pub struct Documents {
    /// Responses that come with no request are listed one after another.
    latest: Option<(ThreadKey, TurnKey)>,
}

impl Documents {
    pub fn read(
        &mut self,
        document: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        serde_json::from_str::<serde::de::IgnoredAny>(document)?;
        if !document.starts_with('[') {
            return self.read_object(document, origin, out);
        }
        let items = json::items(document);
        let is_history = items
            .iter()
            .any(|item| json::text_field(item, "role").is_some_and(|role| role != "assistant"));
        if is_history
            || items.first().is_some_and(|first| {
                json::field(first, "role").is_some() && json::field(first, "id").is_none()
            })
        {
            request(
                &Parts {
                    fields: vec![("messages".into(), document)],
                    messages: items,
                    headers: "{}",
                },
                origin,
                out,
            );
            return Ok(());
        }
        items
            .into_iter()
            .try_for_each(|item| self.read_object(item, origin, out))
    }

    fn read_object(
        &mut self,
        object: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let fields = json::fields(object);
        let field = |name| json::find(&fields, name);
        if let Some(requests) = field("requests") {
            let bodies = json::items(requests)
                .into_iter()
                .filter_map(|request| Parts::of(json::field(request, "params")?, "{}"));
            bodies.for_each(|parts| request(&parts, origin, out));
        } else if let Some(parts) = field("messages").and_then(|_| Parts::of(object, "{}")) {
            request(&parts, origin, out);
        } else if let Some(result) = field("result") {
            let place = self.next_response(object, origin, out);
            let name = field("custom_id")
                .and_then(json::string)
                .unwrap_or_default();
            let outcome = json::text_field(result, "type").unwrap_or_default();
            out.notice(
                None,
                place.0,
                Block::notice(
                    Notice::Info,
                    &format!("batch request {name}: {outcome}"),
                    origin.line,
                ),
            );
            response(
                json::field(result, "message").unwrap_or(result),
                None,
                place,
                origin,
                out,
            );
        } else if field("content").or(field("error")).is_some() {
            let place = self.next_response(object, origin, out);
            response(object, None, place, origin, out);
        } else {
            return Err(Unreadable::Shape);
        }
        Ok(())
    }

    fn next_response(
        &mut self,
        object: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> (TurnKey, RequestKey) {
        let thread = self
            .latest
            .map_or_else(|| out.threader.keys.thread(), |(thread, _)| thread);
        let turn = out.open_turn(None, thread, self.latest.map(|(_, turn)| turn));
        self.latest = Some((thread, turn));
        (
            turn,
            out.open_request(
                None,
                turn,
                None,
                &Origin {
                    line: origin.line_of(object),
                    ..*origin
                },
            ),
        )
    }
}

fn request(parts: &Parts, origin: &Origin, out: &mut Output) {
    let request = out.threader.request(&mut out.sink, None, parts, origin);
    out.sink.emit(
        None,
        Change::End {
            request,
            failure: None,
        },
    );
}

/// A Message, or whatever came in place of one.
pub fn response(
    body: &str,
    status: Option<u16>,
    (turn, request): (TurnKey, RequestKey),
    origin: &Origin,
    out: &mut Output,
) {
    let is_message = json::field(body, "content").is_some();
    if is_message {
        out.sink.write(
            None,
            Record::Message {
                request,
                turn,
                data: record::raw(body),
            },
            origin,
        );
    }
    let failure = (!is_message).then(|| Failure::from_body(Cause::Rejected, status, body).into());
    out.sink.emit(None, Change::End { request, failure });
}
