//! A request as a command that sends it again.

use std::io;

use crate::api::API_VERSION;
use crate::api::endpoint::DEFAULT_ORIGIN;
use crate::model::{Exchange, json};
use crate::text::sanitise::{inert_json, inert_line};
use crate::transcript::Transcript;

/// `None` where the request was not recorded. The key is left for the shell to fill in.
pub fn curl_command(transcript: &Transcript, exchange: &Exchange) -> io::Result<Option<String>> {
    let Some(request) = transcript.request_body(exchange)? else {
        return Ok(None);
    };
    let headers = transcript.request_headers(exchange)?;
    let header = |name, default: Option<&str>| {
        let value = headers
            .as_ref()
            .and_then(|headers| json::text_field(headers, name))
            .or(default.map(Into::into))?;
        Some(format!(
            "  -H {} \\\n",
            shlex::try_quote(&format!("{name}: {}", inert_line(&value))).ok()?
        ))
    };
    let headers = [
        header("content-type", Some("application/json")),
        header("anthropic-version", Some(API_VERSION)),
        header("anthropic-beta", None),
    ];
    // On one line and in a quoted here-document, nothing in the body can reach the shell.
    Ok(Some(format!(
        "curl -N \"${{ANTHROPIC_BASE_URL:-{DEFAULT_ORIGIN}}}/v1/messages\" \\\n  -H \"x-api-key: $ANTHROPIC_API_KEY\" \\\n{}  --data-binary @- <<'JSON'\n{}\nJSON\n",
        headers.into_iter().flatten().collect::<String>(),
        inert_json(&json::one_line(&request)).replace(['\n', '\r'], ""),
    )))
}
