//! HTTP captures: HAR, claude-trace and claude-tap. Their headers hold credentials, which stop here.

use std::borrow::Cow;
use std::time::Duration;

use base64::Engine;

use super::{Output, Unreadable};
use crate::model::headers::recordable_headers;
use crate::model::secrets::Secrets;
use crate::model::*;
use crate::transcript::journal::sink::Parts;

pub fn read(record: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
    let Some(entries) = json::field(record, "log").and_then(|log| json::field(log, "entries"))
    else {
        return exchange(record, origin, out);
    };
    let mut entries = json::items(entries);
    entries.sort_by_cached_key(|entry| {
        json::text_field(entry, "startedDateTime").and_then(|time| Timestamp::parse(&time))
    });
    entries.into_iter().try_for_each(|entry| {
        exchange(
            entry,
            &Origin {
                line: origin.line_of(entry),
                breaks: &[],
                ..*origin
            },
            out,
        )
    })
}

fn exchange(entry: &str, origin: &Origin, out: &mut Output) -> Result<(), Unreadable> {
    let fields = json::fields(entry);
    let request = json::fields(json::find(&fields, "request").ok_or(Unreadable::Shape)?);
    let response = json::fields(json::find(&fields, "response").unwrap_or_default());
    let url = json::find(&request, "url")
        .or(json::find(&request, "path"))
        .and_then(json::string)
        .unwrap_or_default();
    let is_messages = |path: &str| {
        ["/messages", "/invoke", "-stream", "Predict"]
            .iter()
            .any(|end| path.trim_end_matches('/').ends_with(end))
    };
    if url
        .split('?')
        .next()
        .is_some_and(|path| !path.is_empty() && !is_messages(path))
    {
        return Ok(());
    }
    let sent_headers = headers(json::find(&request, "headers"));
    let secrets = Secrets::from_headers(pairs(&sent_headers));
    let recorded = |headers| {
        secrets
            .mask(&recordable_headers(pairs(headers)))
            .into_owned()
    };
    let (body, recorded_headers) = (
        body_of(&request, "postData").unwrap_or_default(),
        recorded(&sent_headers),
    );
    let body = secrets.mask(&body);
    let Some(parts) = Parts::of(&body, &recorded_headers) else {
        return Ok(());
    };

    let (began, ended) = times(
        &fields,
        json::find(&request, "timestamp"),
        json::find(&response, "timestamp"),
    );
    let Output { sink, threader, .. } = out;
    let key = threader.request(sink, began, &parts, origin);
    let status = json::find(&response, "status").or(json::find(&response, "status_code"));
    let Some(status) = status
        .and_then(|status| status.parse().ok())
        .filter(|status| *status > 0)
    else {
        threader.end(
            sink,
            ended,
            key,
            Some(Failure::new(Cause::Unfinished, "no response was recorded")),
        );
        return Ok(());
    };
    let headers = recorded(&headers(json::find(&response, "headers")))
        .as_str()
        .into();
    sink.emit(
        None,
        Change::Head {
            request: key,
            status,
            headers,
        },
    );

    // Events have no times of their own here, and a made-up wait would be a wrong one.
    let body = body_of(&response, "content").unwrap_or_default();
    let body = secrets.mask(&body);
    let mut on_event = |data: &str| threader.event(sink, None, key, &secrets.mask(data));
    let events = json::items(json::find(&response, "sse_events").unwrap_or_default());
    let events: Vec<_> = events
        .into_iter()
        .filter_map(|event| json::field(event, "data"))
        .collect();
    let events_are_whole = events
        .last()
        .is_some_and(|last| json::text_field(last, "type").as_deref() == Some("message_stop"));
    if events_are_whole || (!events.is_empty() && body.is_empty()) {
        events.into_iter().for_each(on_event);
    } else if ["event:", "data:", ":"]
        .iter()
        .any(|start| body.trim_start().starts_with(start))
    {
        let mut decoder = sse::Decoder::default();
        decoder
            .push(body.as_bytes(), &mut on_event)
            .map_err(|_| Unreadable::Shape)?;
        decoder.finish(&mut on_event);
    } else {
        let first = sink.events.len();
        threader.body(sink, ended, key, status, &body, origin);
        let blocks = sink.events[first..]
            .iter_mut()
            .filter(|event| matches!(event.change, Change::Entry { .. }));
        blocks.for_each(|event| event.at = None);
        return Ok(());
    }
    threader.end(sink, ended, key, Some(Failure::new(Cause::Unfinished, "")));
    Ok(())
}

type Headers<'a> = Vec<(Cow<'a, str>, Cow<'a, str>)>;

/// Headers come as an object, or in HAR as a list of names and values.
fn headers(headers: Option<&str>) -> Headers<'_> {
    let headers = headers.unwrap_or_default();
    let listed = json::items(headers)
        .into_iter()
        .filter_map(|item| json::text_field(item, "name").zip(json::text_field(item, "value")));
    listed
        .chain(
            json::fields(headers)
                .into_iter()
                .filter_map(|(name, value)| Some((name, json::string(value)?))),
        )
        .collect()
}

fn pairs<'a>(headers: &'a Headers) -> impl Iterator<Item = (&'a str, &'a str)> {
    headers.iter().map(|(name, value)| (&**name, &**value))
}

fn body_of<'a>(message: &[(Cow<str>, &'a str)], har_name: &str) -> Option<Cow<'a, str>> {
    let Some(content) = json::find(message, har_name) else {
        let body = json::find(message, "body_raw").or(json::find(message, "body"))?;
        return Some(json::string(body).map_or(body.into(), |text| {
            json::fix_surrogates(&text).into_owned().into()
        }));
    };
    let mut text = json::text_field(content, "text")?;
    if json::text_field(content, "encoding").as_deref() == Some("base64") {
        let bytes = base64::engine::general_purpose::STANDARD
            .decode(text.as_bytes())
            .ok()?;
        text = String::from_utf8_lossy(&bytes).into_owned().into();
    }
    Some(json::fix_surrogates(&text).into_owned().into())
}

fn times(
    entry: &[(Cow<str>, &str)],
    request: Option<&str>,
    response: Option<&str>,
) -> (Option<Timestamp>, Option<Timestamp>) {
    let number = |value: Option<&str>| value?.parse::<f64>().ok();
    let epoch = |seconds| number(seconds).map(|seconds| Timestamp((seconds * 1000.0) as i64));
    let stated = json::find(entry, "startedDateTime")
        .or(json::find(entry, "timestamp"))
        .and_then(json::string);
    let began = epoch(request).or_else(|| Timestamp::parse(&stated?));
    let lasted = number(json::find(entry, "time").or(json::find(entry, "duration_ms")));
    (
        began,
        epoch(response)
            .or_else(|| Some(began? + Duration::try_from_secs_f64(lasted? / 1000.0).ok()?)),
    )
}
