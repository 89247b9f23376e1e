//! Plain JSON bodies: Messages, requests, errors, arrays of messages, and batches.

use serde::de::IgnoredAny;

use super::output::RequestFacts;
use super::{FileContext, Format, FormatReader, Framing, Output, Probe, Unreadable};
use crate::json;
use crate::model::{Block, Change, Notice, Origin, RequestKey, ThreadKey, TurnKey};
use crate::transcript::http::failure_of_body;
use crate::transcript::journal::record::{self, Record};
use crate::transcript::journal::sink::Parts;

/// Responses that come with no request are listed one after another, each in a turn of its own.
#[derive(Default)]
pub struct BodiesReader {
    thread: Option<ThreadKey>,
    latest_turn: Option<TurnKey>,
}

impl FormatReader for BodiesReader {
    fn description() -> &'static str {
        "a Message, a request or error body, an array of messages, and batch results"
    }

    fn recognises(record: &Probe) -> bool {
        if record.is_array() {
            let is_empty = serde_json::from_str::<[IgnoredAny; 0]>(record.text).is_ok();
            if is_empty || (record.has("role") && record.has("content")) {
                return true;
            }
        }

        match &*record.kind {
            "message" => record.has("content"),
            "error" => record.has("error"),
            "" => {
                record.first_item_has("messages", "role")
                    || record.first_item_has("requests", "params")
                    || (record.has("custom_id") && record.has("result"))
                    || (record.has("role") && record.has("usage"))
                    || (record.has("model") && record.has("messages"))
            }
            _ => false,
        }
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::Bodies
    }

    fn framing(&self) -> Framing {
        Framing::Values
    }

    fn read(
        &mut self,
        document: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        json::parse::<&str>(document)?;
        if !document.starts_with('[') {
            return self.read_object(document, origin, out);
        }

        let items = json::items(document);
        if is_history(&items) {
            let fields = vec![("messages".into(), document)];
            read_request(
                &Parts {
                    fields,
                    messages: items,
                    headers: "{}",
                },
                origin,
                out,
            );
            return Ok(());
        }

        for item in items {
            self.read_object(item, origin, out)?;
        }
        Ok(())
    }
}

/// Whether an array is a request's `messages`, as opposed to a list of responses.
fn is_history(items: &[&str]) -> bool {
    let mut roles = items
        .iter()
        .filter_map(|item| json::text_field(item, "role"));
    if roles.any(|role| role != "assistant") {
        return true;
    }

    let first = items.first().copied().unwrap_or_default();
    let is_response = json::field(first, "id").is_some() || json::field(first, "usage").is_some();
    json::field(first, "role").is_some() && !is_response
}

impl BodiesReader {
    fn read_object(
        &mut self,
        object: &str,
        origin: &Origin,
        out: &mut Output,
    ) -> Result<(), Unreadable> {
        let fields = json::fields(object);

        if let Some(batch) = json::find(&fields, "requests") {
            for request in json::items(batch) {
                let body = json::field(request, "params").unwrap_or_default();
                if let Some(parts) = Parts::of(body, "{}") {
                    read_request(&parts, origin, out);
                }
            }
            return Ok(());
        }
        if json::find(&fields, "messages").is_some()
            && let Some(parts) = Parts::of(object, "{}")
        {
            read_request(&parts, origin, out);
            return Ok(());
        }

        let batch_result = json::find(&fields, "result");
        if batch_result
            .or(json::find(&fields, "content"))
            .or(json::find(&fields, "error"))
            .is_none()
        {
            return Err(Unreadable::Shape);
        }

        let turn = self.next_turn(out);
        let line = origin.line_of(object);
        let request = out.open_request(
            None,
            turn,
            RequestFacts::default(),
            &Origin { line, ..*origin },
        );
        let mut body = object;
        if let Some(result) = batch_result {
            let name = json::text_field(object, "custom_id").unwrap_or_default();
            let outcome = json::text_field(result, "type").unwrap_or_default();
            let text = format!("batch request {name}: {outcome}");
            out.notice(None, turn, Block::notice(Notice::Info, &text, origin.line));
            body = json::field(result, "message").unwrap_or(result);
        }

        read_response(body, None, turn, request, origin, out);
        Ok(())
    }

    fn next_turn(&mut self, out: &mut Output) -> TurnKey {
        let thread = *self.thread.get_or_insert_with(|| out.new_thread());
        let turn = out.open_turn(None, thread, self.latest_turn);
        self.latest_turn = Some(turn);
        turn
    }
}

fn read_request(parts: &Parts, origin: &Origin, out: &mut Output) {
    let request = out.threader.request(&mut out.sink, None, parts, origin);
    out.end(request);
}

/// Takes in a Message, or whatever came in place of one, and ends its exchange.
pub fn read_response(
    body: &str,
    status: Option<u16>,
    turn: TurnKey,
    request: RequestKey,
    origin: &Origin,
    out: &mut Output,
) {
    let failure = failure_of_body(status, body);
    if failure.is_none() {
        let data = record::raw(body);
        out.sink.write(
            None,
            Record::Message {
                request,
                turn,
                data,
            },
            origin,
        );
    }
    out.emit(
        None,
        Change::End {
            request,
            failure: failure.map(Box::new),
        },
    );
}
