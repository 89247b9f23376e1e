//! A request as a command that sends it again.

use std::io;

use crate::api::API_VERSION;
use crate::api::endpoint::DEFAULT_ORIGIN;
use crate::json;
use crate::model::Exchange;
use crate::text::sanitise::{inert_json, inert_line};
use crate::transcript::Transcript;

/// `None` where the request was not recorded. The key is left for the shell to fill in.
pub fn curl_command(transcript: &Transcript, exchange: &Exchange) -> io::Result<Option<String>> {
    let Some(request) = transcript.request_body(exchange)? else {
        return Ok(None);
    };
    let recorded_headers = transcript.request_headers(exchange)?.unwrap_or_default();

    let mut lines = vec![
        format!("curl -N \"${{ANTHROPIC_BASE_URL:-{DEFAULT_ORIGIN}}}/v1/messages\""),
        "-H \"x-api-key: $ANTHROPIC_API_KEY\"".to_owned(),
    ];
    for (name, default) in [
        ("content-type", Some("application/json")),
        ("anthropic-version", Some(API_VERSION)),
        ("anthropic-beta", None),
    ] {
        let recorded = json::text_field(&recorded_headers, name);
        if let Some(value) = recorded.as_deref().or(default) {
            lines.extend(header_option(name, value));
        }
    }

    // On one line and in a quoted here-document, nothing in the body can reach the shell.
    let body = inert_json(&json::one_line(&request)).replace(['\n', '\r'], "");
    lines.push(format!("--data-binary @- <<'JSON'\n{body}\nJSON\n"));

    Ok(Some(lines.join(" \\\n  ")))
}

/// `None` if the header cannot be quoted for a shell.
fn header_option(name: &str, value: &str) -> Option<String> {
    let header = format!("{name}: {}", inert_line(value));
    let quoted = shlex::try_quote(&header).ok()?;
    Some(format!("-H {quoted}"))
}
