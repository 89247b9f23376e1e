//! The cassettes of VCR, vcrpy and their relatives, as YAML or as JSON.

use std::borrow::Cow;

use serde_json::Value;

use super::{FileContext, Format, FormatReader, Framing, Output, Probe, Unreadable};
use crate::model::{Origin, sse};
use crate::timestamp::Timestamp;
use crate::transcript::http::recorded::{self, Headers, RecordedExchange};
use crate::transcript::yaml;

/// What the list of exchanges is called: by vcrpy and go-vcr, and by VCR.
const LISTS: [&str; 2] = ["interactions", "http_interactions"];

/// Gathers the file, and reads it at its end.
#[derive(Default)]
pub struct CassetteReader {
    text: String,
    first_line: u32,
}

impl FormatReader for CassetteReader {
    fn description() -> &'static str {
        "VCR cassettes"
    }

    fn recognises(record: &Probe) -> bool {
        let opens_yaml_list = record
            .text
            .strip_suffix(':')
            .is_some_and(|key| LISTS.contains(&key));
        opens_yaml_list
            || LISTS
                .iter()
                .any(|list| record.first_item_has(list, "request"))
    }

    fn new(_: &FileContext) -> Self {
        Self::default()
    }

    fn format(&self) -> Format {
        Format::Capture
    }

    fn framing(&self) -> Framing {
        Framing::Document
    }

    fn read(&mut self, _: &str, origin: &Origin, _: &mut Output) -> Result<(), Unreadable> {
        if self.text.len() > sse::MAX_RECORD {
            let problem = "the cassette is larger than the limit of 128 MB; split it";
            return Err(Unreadable::Document(problem.into()));
        }
        if self.text.is_empty() {
            self.first_line = origin.line;
        }

        self.text.push_str(
            origin
                .text
                .trim_start_matches('\u{feff}')
                .trim_end_matches('\r'),
        );
        self.text.push('\n');
        Ok(())
    }

    fn pause(&mut self, out: &mut Output) -> Result<(), Unreadable> {
        let text = std::mem::take(&mut self.text);
        if text.is_empty() {
            return Ok(());
        }

        let cassette = self.parse(&text)?;
        let interactions = LISTS.iter().find_map(|list| cassette[list].as_array());
        for interaction in interactions.into_iter().flatten() {
            let lines_down = interaction[yaml::LINE]
                .as_u64()
                .unwrap_or(1)
                .saturating_sub(1);
            let line = self.first_line.saturating_add(lines_down as u32);
            read_interaction(
                interaction,
                &Origin {
                    line,
                    ..Origin::default()
                },
                out,
            );
        }
        Ok(())
    }
}

impl CassetteReader {
    fn parse(&self, text: &str) -> Result<Value, Unreadable> {
        if let Ok(cassette) = serde_json::from_str(text) {
            return Ok(cassette);
        }

        yaml::parse(text).map_err(|error| {
            let line = error.line + self.first_line as usize - 1;
            let problem = format!(
                "its YAML {} at line {line}; record the cassette again",
                error.problem
            );
            Unreadable::Document(problem)
        })
    }
}

fn read_interaction(interaction: &Value, origin: &Origin, out: &mut Output) {
    let request = &interaction["request"];
    let response = &interaction["response"];

    let method = request["method"].as_str().unwrap_or("POST");
    let url = request["uri"]
        .as_str()
        .or(request["url"].as_str())
        .unwrap_or_default();
    let Some(route) = recorded::route_of(method, url) else {
        return;
    };

    let status = [
        &response["status"]["code"],
        &response["status_code"],
        &response["code"],
        &response["status"],
    ];
    let status = status
        .into_iter()
        .find_map(|status| recorded::status_of(&status.to_string()));
    let response_headers = headers(response);
    let date = interaction["recorded_at"]
        .as_str()
        .or(response_headers.get("date"));

    let exchange = RecordedExchange {
        route,
        url,
        began: date.and_then(parse_date),
        ended: None,
        request_headers: headers(request),
        request_body: body(request),
        status,
        response_headers,
        response_body: body(response),
        events: Vec::new(),
    };
    exchange.thread(&mut out.threader, &mut out.sink, origin);
}

fn parse_date(date: &str) -> Option<Timestamp> {
    match jiff::fmt::rfc2822::parse(date) {
        Ok(time) => Some(Timestamp(time.timestamp().as_millisecond())),
        Err(_) => Timestamp::parse(date),
    }
}

/// Each header has a list of values, or just one.
fn headers(message: &Value) -> Headers<'_> {
    let mut headers = Headers::default();

    for (name, values) in message["headers"].as_object().into_iter().flatten() {
        let values = values
            .as_array()
            .map_or(std::slice::from_ref(values), Vec::as_slice);
        for value in values {
            headers.add(Some(name.into()), value.as_str().map(Cow::from));
        }
    }
    headers
}

fn body(message: &Value) -> Cow<'_, [u8]> {
    if let Some(parsed) = message.get("parsed_body") {
        return yaml::without_lines(parsed).to_string().into_bytes().into();
    }

    let mut body = message.get("body").unwrap_or(&message["content"]);
    if let Some(inner) = body.get("string") {
        body = inner;
    }

    match body[yaml::BINARY]
        .as_str()
        .or(body["base64_string"].as_str())
    {
        Some(encoded) => recorded::from_base64(encoded).into(),
        None => body.as_str().unwrap_or_default().as_bytes().into(),
    }
}
