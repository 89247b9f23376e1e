//! Keeping credentials out of everything that is stored or shown.

mod fields;
mod recognise;

use std::borrow::Cow;
use std::fmt;

use memchr::memmem::{self, Finder};
use percent_encoding::percent_decode_str;

use crate::json;

pub use fields::mask_request_field;

/// What stands in the place of a credential.
pub const MASK: &str = "[masked]";

/// A client with a new token for every request must not make each write slower than the last.
const MAX_SECRETS: usize = 256;
/// A piece of a credential that is this long is masked. It is more than the `sk-ant-api03-` that all keys share.
const MAX_FRAGMENT_BYTES: usize = 16;

/// Credentials that are known, and so can be masked wherever they turn up.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Vec<Secret>,
}

#[derive(Clone)]
struct Secret {
    value: String,
    /// The longest part that no JSON encoder escapes, and so the part to look for in JSON text.
    literal: Finder<'static>,
}

impl Secret {
    fn may_be_in(&self, text: &[u8]) -> bool {
        self.literal.find(text).is_some()
    }

    fn is_in(&self, text: &[u8]) -> bool {
        self.may_be_in(text) && memmem::find(text, self.value.as_bytes()).is_some()
    }
}

impl Secrets {
    /// The credentials among a request's headers.
    pub fn from_headers<'a>(headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut secrets = Self::default();
        for (name, value) in headers {
            secrets.add_named(name, value);
        }
        secrets
    }

    /// Adds a value that was given as a credential, unless it is a placeholder such as `dummy`.
    pub fn add(&mut self, value: &str) {
        if !recognise::is_worth_masking(value) {
            return;
        }

        let is_escapable = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_';
        let literal = value.split(is_escapable).max_by_key(|part| part.len());
        self.insert(&Secret {
            value: value.to_owned(),
            literal: Finder::new(literal.unwrap_or_default()).into_owned(),
        });
    }

    /// Adds the credentials in a header or an environment variable, if its name says that it has any.
    pub fn add_named(&mut self, name: &str, value: &str) {
        for credential in recognise::in_named_value(name, value) {
            self.add(credential);
        }
    }

    /// Adds the credentials in a URL's userinfo and query, both as written and as a server reads them.
    pub fn add_url(&mut self, url: &str) {
        for credential in recognise::in_url(url) {
            self.add(credential);
            self.add(&percent_decode_str(credential).decode_utf8_lossy());
        }

        let Ok(url) = reqwest::Url::parse(url) else {
            return;
        };
        for (name, value) in url.query_pairs() {
            if recognise::is_credential_parameter(&name, &value) {
                self.add(&value);
            }
        }
    }

    /// As [`Self::add_url`], for an MCP server, which may have its token in the path too.
    pub fn add_server_url(&mut self, url: &str) {
        self.add_url(url);
        for credential in recognise::in_url_path(url) {
            self.add(credential);
        }
    }

    /// Adds all of `others`. For those that are known already this is only a comparison.
    pub fn merge(&mut self, others: &Self) {
        for secret in &others.known {
            self.insert(secret);
        }
    }

    fn insert(&mut self, secret: &Secret) {
        if self.values().any(|value| value == secret.value) {
            return;
        }
        if self.known.len() == MAX_SECRETS {
            self.known.remove(0);
        }
        self.known.push(secret.clone());
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(|secret| secret.value.as_str())
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.are_in_bytes(text.as_bytes())
    }

    pub fn are_in_bytes(&self, text: &[u8]) -> bool {
        self.known.iter().any(|secret| secret.is_in(text))
    }

    /// Masks plain text. The result is borrowed if there was nothing to mask.
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let present = self
            .known
            .iter()
            .filter(|secret| secret.is_in(text.as_bytes()));
        let mut present: Vec<_> = present.map(|secret| &secret.value).collect();
        // One credential may be a part of another.
        present.sort_by_key(|value| std::cmp::Reverse(value.len()));

        let mut masked = Cow::Borrowed(text);
        for value in present {
            masked = masked.replace(value, MASK).into();
        }
        masked
    }

    /// Masks plain text that is being edited, where a credential may be half typed or half deleted.
    pub fn mask_fragments(&self, text: &str) -> String {
        let mut is_secret = vec![false; text.len()];
        for value in self
            .values()
            .filter(|value| recognise::looks_generated(value))
        {
            let len = MAX_FRAGMENT_BYTES.min(value.len() * 2 / 3);
            for fragment in value.as_bytes().windows(len) {
                for start in memmem::find_iter(text.as_bytes(), fragment) {
                    is_secret[start..start + len].fill(true);
                }
            }
        }

        let mut masked = String::with_capacity(text.len());
        let mut follows_secret = false;
        for (position, character) in text.char_indices() {
            if !is_secret[position] {
                masked.push(character);
            } else if !follows_secret {
                masked.push_str(MASK);
            }
            follows_secret = is_secret[position];
        }
        masked
    }

    /// Masks inside the strings of JSON text, however they are escaped, so that it stays valid.
    /// The result is borrowed if there was nothing to mask.
    pub fn mask_json<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self
            .known
            .iter()
            .any(|secret| secret.may_be_in(text.as_bytes()))
        {
            return text.into();
        }

        json::change_strings(text, |place| self.mask_string(&text[place]))
    }

    /// `None` if it holds no credential.
    fn mask_string(&self, quoted: &str) -> Option<String> {
        let readable = json::fix_surrogates(quoted);
        let text = json::string(&readable).unwrap_or_default();
        match self.mask(&text) {
            Cow::Borrowed(_) => None,
            Cow::Owned(masked) => Some(json::quote(&masked)),
        }
    }

    /// How many bytes at the end of `text` are the start of a credential, which more text may complete.
    pub fn unfinished_len(&self, text: &str) -> usize {
        let mut longest = 0;
        for value in self.values() {
            let value = value.as_bytes();
            let tail = &text.as_bytes()[text.len().saturating_sub(value.len() - 1)..];
            let start = memchr::memchr_iter(value[0], tail)
                .find(|&start| value.starts_with(&tail[start..]));
            if let Some(start) = start {
                longest = longest.max(tail.len() - start);
            }
        }
        longest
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

    fn knowing(value: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.add(value);
        secrets
    }

    #[test]
    fn a_credential_that_is_half_typed_or_half_deleted_is_masked() {
        let key = "sk-ant-api03-Zq7xW9madeUpKey4Tests81LmNoPq";
        let secrets = knowing(key);

        for part in [&key[..key.len() - 1], &key[..20], &key[14..], key] {
            assert_eq!(
                secrets.mask_fragments(&format!("é {part} é")),
                "é [masked] é"
            );
        }
        assert_eq!(
            secrets.mask_fragments("keys begin with sk-ant-api03-"),
            "keys begin with sk-ant-api03-"
        );
    }

    #[test]
    fn a_password_in_a_url_is_masked_as_it_is_decoded() {
        let mut secrets = Secrets::default();
        secrets.add_url("http://me:Pa55wordXy%2F9876@127.0.0.1");
        assert_eq!(secrets.mask("it is Pa55wordXy/9876"), "it is [masked]");
    }

    #[test]
    fn json_is_masked_however_it_is_escaped() {
        let secrets = knowing("made/up+0123456789");
        let text = r#"{"a":"x made\/up\u002B0123456789 y","b":"\u00e9"}"#;

        assert_eq!(
            secrets.mask_json(text),
            r#"{"a":"x [masked] y","b":"\u00e9"}"#
        );
    }

    #[test]
    fn numbers_and_escapes_that_only_look_like_a_credential_are_kept() {
        let text = r#"{"a":123456789012,"b":"\n123456789012"}"#;

        assert_eq!(knowing("n123456789012").mask_json(text), text);
        assert_eq!(
            knowing("123456789012").mask_json(text),
            r#"{"a":123456789012,"b":"\n[masked]"}"#
        );
    }

    #[test]
    fn a_credential_that_holds_another_is_masked_whole() {
        let mut secrets = knowing("made-up-0123456789");
        secrets.add("made-up-0123456789-and-more");

        assert_eq!(secrets.mask("made-up-0123456789-and-more!"), "[masked]!");
    }

    #[test]
    fn only_real_credentials_are_taken_from_headers() {
        let secrets = Secrets::from_headers([
            ("x-api-key", "sk-no-key-required"),
            ("x-author", "Featherstonehaugh"),
            ("x-auth-type", "service-account"),
            ("x-cache-key", "documentation"),
            ("idempotency-key", "8f14e45fceea167a"),
            ("authorization", "Bearer correct-horse-battery"),
            ("x-gateway-key-v2", "gw-8f14e45fceea"),
            ("cookie", "theme=high-contrast; sid=c9f0f895fb98ab91"),
        ]);

        assert_eq!(
            Vec::from_iter(secrets.values()),
            [
                "correct-horse-battery",
                "gw-8f14e45fceea",
                "c9f0f895fb98ab91"
            ]
        );
    }

    #[test]
    fn only_real_credentials_are_taken_from_a_url() {
        let mut secrets = Secrets::default();
        secrets.add_url(
            "https://administrator:open-sesame-please@example.com/v1\
             ?api-version=2024-10-01-preview&code=45c48cce2e2d%2F7fbd",
        );

        assert_eq!(
            Vec::from_iter(secrets.values()),
            [
                "open-sesame-please",
                "45c48cce2e2d%2F7fbd",
                "45c48cce2e2d/7fbd"
            ]
        );
    }
}
