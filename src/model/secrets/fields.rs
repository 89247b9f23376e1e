//! Credentials inside a request's body, which are known by where they stand.

use std::borrow::Cow;

use super::{MASK, Secrets, recognise};
use crate::json;

/// In lower case.
const TOKEN_NAMES: [&str; 21] = [
    "access_token",
    "accesstoken",
    "api-key",
    "api_key",
    "apikey",
    "auth_token",
    "authorization",
    "authorization_token",
    "authorizationtoken",
    "authtoken",
    "bearer_token",
    "bearertoken",
    "client_secret",
    "cookie",
    "refresh_token",
    "refreshtoken",
    "session_token",
    "sessiontoken",
    "x-api-key",
    "x-api_key",
    "x-apikey",
];

/// Masks the tokens in one top-level field of a request, and adds them to `secrets`.
pub fn mask_request_field<'a>(name: &str, value: &'a str, secrets: &mut Secrets) -> Cow<'a, str> {
    // A string or a number has no members.
    if !value.starts_with(['[', '{']) {
        return value.into();
    }

    let is_about_servers = name == "mcp_servers";
    let mut previous = 0..0;

    json::change_strings(value, |place| {
        let key = std::mem::replace(&mut previous, place.clone());
        let is_a_member = value[key.end..place.start].trim_ascii() == ":";
        if !is_a_member {
            return None;
        }

        let key = value[key].trim_matches('"').to_ascii_lowercase();
        let masked = mask_member(&key, &value[place], is_about_servers, secrets)?;
        Some(json::quote(&masked))
    })
}

/// `None` if the value can stay as it is.
fn mask_member(
    key: &str,
    value: &str,
    is_about_servers: bool,
    secrets: &mut Secrets,
) -> Option<String> {
    let is_server_url = is_about_servers && key == "url";
    if !is_server_url && !TOKEN_NAMES.contains(&key) {
        return None;
    }

    let text = json::string(value).unwrap_or_default();
    let masked = if is_server_url {
        mask_url(&text, secrets)
    } else if is_about_servers || key.starts_with("authorization") || is_token(&text) {
        secrets.add_named("authorization", &text);
        MASK.to_owned()
    } else {
        return None;
    };
    (masked != text).then_some(masked)
}

/// A tool's examples may well say `"cookie": "chocolate chip"`.
fn is_token(text: &str) -> bool {
    recognise::looks_generated(text) || (recognise::is_worth_masking(text) && !text.contains(' '))
}

fn mask_url(url: &str, secrets: &mut Secrets) -> String {
    secrets.add_server_url(url);

    let mut credentials = recognise::in_url(url);
    credentials.extend(recognise::in_url_path(url));

    let mut places: Vec<_> = credentials
        .into_iter()
        .filter_map(|credential| json::range_in(url, credential))
        .collect();
    places.sort_by_key(|place| std::cmp::Reverse(place.start));

    let mut masked = url.to_owned();
    for place in places {
        masked.replace_range(place, MASK);
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(name: &str, value: &str) -> String {
        mask_request_field(name, value, &mut Secrets::default()).into_owned()
    }

    #[test]
    fn token_fields_are_masked_and_schemas_are_not() {
        let servers =
            r#"[{"url":"u", "authorization_token": "a\"b","headers":{"Authorization":"c"}}]"#;
        let masked = r#"[{"url":"u", "authorization_token": "[masked]","headers":{"Authorization":"[masked]"}}]"#;
        assert_eq!(mask("mcp_servers", servers), masked);

        let schema = r#"{"api_key":{"type":"string"},"text":"{\"api_key\":\"prose\"}"}"#;
        assert_eq!(mask("tools", schema), schema);
    }

    #[test]
    fn a_tools_examples_are_kept_unless_they_hold_a_token() {
        let examples = r#"[{"cookie":"chocolate chip","api_key":"YOUR_API_KEY"}]"#;
        assert_eq!(mask("tools", examples), examples);

        let real = r#"[{"api_key":"8f14e45fceea167a"}]"#;
        assert_eq!(mask("tools", real), r#"[{"api_key":"[masked]"}]"#);
    }

    #[test]
    fn an_mcp_url_loses_its_tokens_and_keeps_the_rest() {
        let servers =
            r#"[{"url":"https://me:pw@example.com/s/8f14e45fceea167a/mcp?team=blue&token=abc"}]"#;
        let masked = r#"[{"url":"https://me:[masked]@example.com/s/[masked]/mcp?team=blue&token=[masked]"}]"#;

        assert_eq!(mask("mcp_servers", servers), masked);
        assert_eq!(mask("mcp_servers", masked), masked);
    }
}
