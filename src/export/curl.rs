//! A request as a command that sends it again.

use std::io;

use crate::api::endpoint::{BASE_VARIABLE, DEFAULT_ORIGIN, messages_url};
use crate::api::{API_VERSION, NamedBy, Route};
use crate::config::CredentialKind;
use crate::json;
use crate::model::Exchange;
use crate::text::sanitise::{inert_json, inert_line};
use crate::transcript::Transcript;

/// `None` where the request was not recorded. The credential is left for the shell to fill in.
pub fn curl_command(
    transcript: &Transcript,
    exchange: &Exchange,
    route: &Route,
) -> io::Result<Option<String>> {
    let Some(request) = transcript.request_body(exchange)? else {
        return Ok(None);
    };
    let recorded_headers = transcript.request_headers(exchange)?.unwrap_or_default();

    let mut lines = vec![format!("curl -N {}", address(route))];
    lines.extend(credential_option(route));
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

/// Where counsel itself would send it, as a word for the shell.
fn address(route: &Route) -> String {
    match route.named_by {
        NamedBy::Nothing if route.endpoint(None).is_ok() => {
            format!("\"${{{BASE_VARIABLE}:-{DEFAULT_ORIGIN}}}/v1/messages\"")
        }
        // The credential is not Anthropic's, so in a shell that lacks the variable the command must fail.
        NamedBy::Nothing | NamedBy::Environment => {
            format!("\"${{{BASE_VARIABLE}:?}}/v1/messages\"")
        }
        NamedBy::Config => {
            let mut url = messages_url(&route.base);
            url.set_query(None);
            let _ = url.set_username("");
            let _ = url.set_password(None);
            format!("'{}'", url.as_str().replace('\'', "%27"))
        }
    }
}

fn credential_option(route: &Route) -> Option<String> {
    let kind = match route.credential_kind() {
        Some(kind) => kind,
        None if route.named_by == NamedBy::Config => return None,
        None => CredentialKind::Key,
    };

    // The usual variables may hold a credential for another server than the config's.
    let placeholder = if route.named_by == NamedBy::Config && route.command().is_some() {
        format!(
            "${{COUNSEL_CREDENTIAL:?set it to what {} prints}}",
            kind.config_key()
        )
    } else {
        format!("${}", kind.variable())
    };
    let (name, value) = kind.header(&placeholder);
    Some(format!("-H \"{name}: {value}\""))
}

/// `None` if the header cannot be quoted for a shell.
fn header_option(name: &str, value: &str) -> Option<String> {
    let header = format!("{name}: {}", inert_line(value));
    let quoted = shlex::try_quote(&header).ok()?;
    Some(format!("-H {quoted}"))
}
