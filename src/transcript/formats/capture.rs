//! HTTP captures as JSON: HAR, claude-trace and claude-tap.

use std::borrow::Cow;
use std::time::Duration;

use super::{FileContext, Format, FormatReader, Output, Probe, Unreadable};
use crate::json;
use crate::model::Origin;
use crate::timestamp::Timestamp;
use crate::transcript::http::recorded::{self, Headers, RecordedExchange};

type Fields<'a> = Vec<(Cow<'a, str>, &'a str)>;

/// Reads HTTP captures in JSON: HAR, claude-trace and claude-tap.
pub struct CaptureReader;

impl FormatReader for CaptureReader {
    fn description() -> &'static str {
        "HAR, claude-trace and claude-tap captures"
    }

    fn recognises(record: &Probe) -> bool {
        record.has_inner("log", "entries")
            || (record.has_inner("request", "method") && record.has("response"))
    }

    fn new(_: &FileContext) -> Self {
        Self
    }

    fn format(&self) -> Format {
        Format::Capture
    }

    fn read(&mut self, record: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
        let fields = json::fields(record);
        let har = json::find(&fields, "log").unwrap_or_default();
        let Some(listed) = json::field(har, "entries") else {
            return read_entry(&fields, origin, out);
        };

        // Only a HAR with no entries, or one that does not begin its file with `log`, comes whole.
        let mut entries = json::items(listed);
        entries.sort_by_cached_key(|entry| har_entry_time(entry));

        // One entry of another shape is no reason to lose the rest.
        let mut outcome = Ok(());
        for entry in entries {
            let origin = Origin {
                line: origin.line_of(entry),
                breaks: &[],
                ..*origin
            };
            outcome = outcome.and(read_entry(&json::fields(entry), &origin, out));
        }
        outcome
    }
}

/// When its request began. Entries are read in that order.
pub fn har_entry_time(entry: &str) -> Option<Timestamp> {
    Timestamp::parse(&json::text_field(entry, "startedDateTime")?)
}

fn read_entry(entry: &Fields, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
    let request = json::fields(json::find(entry, "request").ok_or(Unreadable::Shape)?);
    let response = json::fields(json::find(entry, "response").unwrap_or_default());

    let method = text(&request, &["method"]).unwrap_or("POST".into());
    let url = text(&request, &["url", "path"]).unwrap_or("/v1/messages".into());
    let Some(route) = recorded::route_of(&method, &url) else {
        return Ok(());
    };

    let began = epoch_seconds(&request)
        .or_else(|| Timestamp::parse(&text(entry, &["startedDateTime", "timestamp"])?));
    let ended = epoch_seconds(&response).or_else(|| Some(began? + duration(entry)?));
    let status = first_of(&response, &["status", "status_code"]).and_then(recorded::status_of);

    let exchange = RecordedExchange {
        route,
        url: &url,
        began,
        ended,
        request_headers: headers(&request),
        request_body: body(&request, "postData"),
        status,
        response_headers: headers(&response),
        response_body: body(&response, "content"),
        events: listed_events(&response),
    };
    exchange.thread(&mut out.threader, &mut out.sink, origin);
    Ok(())
}

/// Each recorder has its own name for a field.
fn first_of<'a>(fields: &Fields<'a>, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| json::find(fields, name))
}

fn text<'a>(fields: &Fields<'a>, names: &[&str]) -> Option<Cow<'a, str>> {
    json::string(first_of(fields, names)?)
}

fn epoch_seconds(message: &Fields) -> Option<Timestamp> {
    let seconds: f64 = json::find(message, "timestamp")?.parse().ok()?;
    Some(Timestamp((seconds * 1000.0) as i64))
}

fn duration(entry: &Fields) -> Option<Duration> {
    let milliseconds: f64 = first_of(entry, &["time", "duration_ms"])?.parse().ok()?;
    Duration::try_from_secs_f64(milliseconds / 1000.0).ok()
}

/// Headers come as an object, or in HAR as a list of names and values.
fn headers<'a>(message: &Fields<'a>) -> Headers<'a> {
    let recorded = json::find(message, "headers").unwrap_or_default();
    let mut headers = Headers::default();

    for item in json::items(recorded) {
        headers.add(
            json::text_field(item, "name"),
            json::text_field(item, "value"),
        );
    }
    for (name, value) in json::fields(recorded) {
        headers.add(Some(name), json::string(value));
    }
    headers
}

fn body<'a>(message: &Fields<'a>, har_name: &str) -> Cow<'a, [u8]> {
    let Some(content) = json::find(message, har_name) else {
        let body = first_of(message, &["body_raw", "body"]).unwrap_or_default();
        return into_bytes(json::string(body).unwrap_or(body.into()));
    };

    let content = json::fields(content);
    let body = text(&content, &["text"]).unwrap_or_default();
    if text(&content, &["encoding"]).as_deref() == Some("base64") {
        return recorded::from_base64(&body).into();
    }
    into_bytes(body)
}

fn into_bytes(text: Cow<'_, str>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}

/// claude-tap lists a stream's events beside the Message that they make.
fn listed_events<'a>(response: &Fields<'a>) -> Vec<&'a str> {
    let events = json::items(json::find(response, "sse_events").unwrap_or_default());
    events
        .into_iter()
        .filter_map(|event| json::field(event, "data"))
        .collect()
}
