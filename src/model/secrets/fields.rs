//! Credentials inside a request's body, which are known by where they stand.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{JSON_STRING, MASK, Secrets, recognise};
use crate::json;

const TOKEN_NAMES: &str = "authorization|(?:authorization|access|refresh|auth|bearer|session)_?token\
    |(?:x-)?api[_-]?key|client_secret|cookie";

/// Masks the tokens in one top-level field of a request, and adds them to `secrets`.
pub fn mask_request_field<'a>(name: &str, value: &'a str, secrets: &mut Secrets) -> Cow<'a, str> {
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
        let space = "[ \t\r\n]*";
        let name = format!(r#""(?<name>(?i-u:{TOKEN_NAMES}|url))""#);
        let pattern = format!("(?<start>[{{,]{space}{name}{space}:{space})(?<value>{JSON_STRING})");
        Regex::new(&pattern).expect("a valid pattern")
    });

    // A string or a number has no members.
    if !value.starts_with(['[', '{']) {
        return value.into();
    }

    let is_about_servers = name == "mcp_servers";
    MEMBER.replace_all(value, |member: &Captures| {
        let name = member["name"].to_ascii_lowercase();
        let text = json::string(&member["value"]).unwrap_or_default();

        let masked = if name == "url" {
            is_about_servers.then(|| mask_url(&text, secrets))
        } else if is_about_servers || name.starts_with("authorization") || is_token(&text) {
            secrets.add_named("authorization", &text);
            Some(MASK.to_owned())
        } else {
            None
        };

        match masked {
            Some(masked) if masked != text => member["start"].to_owned() + &json::quote(&masked),
            _ => member[0].to_owned(),
        }
    })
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
