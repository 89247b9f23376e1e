//! Keeping credentials out of everything that is stored or shown.

use std::borrow::Cow;
use std::fmt;

const MASK: &str = "[masked]";

/// Anything shorter is a placeholder such as `dummy`, and masking it would mangle ordinary text.
const SHORTEST_SECRET: usize = 12;

/// Masks the string values of fields such as `authorization_token`, at any depth.
pub fn mask_token_fields(value: &str) -> Cow<'_, str> {
    static FIELD: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        let names = "authorization|(?:authorization|access|refresh|auth|bearer|session)_?token|(?:x-)?api[_-]?key|client_secret|cookie";
        regex::bytes::Regex::new(&format!(
            r#"(?i-u)([{{,]\s*"(?:{names})"\s*:\s*)"(?:[^"\\]|\\.)*""#
        ))
        .expect("a valid pattern")
    });
    match FIELD.replace_all(value.as_bytes(), format!("$1\"{MASK}\"").as_bytes()) {
        Cow::Borrowed(_) => value.into(),
        Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
    }
}

/// Credentials that are known, and so can be masked wherever they are echoed.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Takes the credentials from a request's headers.
    pub fn from_headers<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let is_credential = |name: &str| {
            ["key", "auth", "token", "secret", "cookie"]
                .iter()
                .any(|word| name.contains(word))
        };
        let mut secrets = Self::default();
        for (_, value) in headers
            .into_iter()
            .filter(|(name, _)| is_credential(&name.to_ascii_lowercase()))
        {
            value.split([' ', ';']).for_each(|word| secrets.add(word));
        }
        secrets
    }

    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST_SECRET && !secret.contains(['"', '\\']) {
            self.0.push(secret.to_owned());
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let present = self
            .0
            .iter()
            .filter(|secret| memchr::memmem::find(text.as_bytes(), secret.as_bytes()).is_some());
        present.fold(text.into(), |text, secret| {
            text.replace(secret, MASK).into()
        })
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn token_fields_are_masked_and_schemas_are_not() {
        let servers =
            r#"[{"url":"u", "authorization_token": "a\"b","headers":{"Authorization":"c"}}]"#;
        let masked = r#"[{"url":"u", "authorization_token": "[masked]","headers":{"Authorization":"[masked]"}}]"#;
        assert_eq!(mask_token_fields(servers), masked);
        let schema = r#"{"api_key":{"type":"string"},"text":"{\"api_key\":\"prose\"}"}"#;
        assert_eq!(mask_token_fields(schema), schema);
    }
}
