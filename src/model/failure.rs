//! Why an exchange ended without a whole response.

use serde::{Deserialize, Serialize};

use crate::json;

/// Gateways wrap the API's error in their own, up to about this many times.
const MAX_WRAPPERS: usize = 3;
const GIST_WORDS: usize = 40;
const GIST_CHARACTERS: usize = 240;

/// The kind of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Cancelled,
    Unreachable,
    /// An HTTP status other than success.
    Rejected,
    /// An `error` event inside a stream.
    ErrorEvent,
    Dropped,
    Stalled,
    /// The body, or one event of it, is past the limit on size.
    TooLarge,
    /// The reply was not a Messages response at all.
    Unreadable,
    /// The response ended before it was whole.
    #[serde(other)]
    Unfinished,
}

/// A failure, in the API's words where it gave any.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Failure {
    pub cause: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The API's `error.type`, or its more exact `error_code`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The request was made again, so this is not the turn's last word.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retried: bool,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            status: None,
            code: None,
            message: message.into(),
            retried: false,
        }
    }

    /// A response that stops short, with nothing to say why.
    pub fn unfinished() -> Self {
        Self::new(Cause::Unfinished, "")
    }

    pub fn means_too_long(&self) -> bool {
        self.status == Some(413)
            || self.message.contains("prompt is too long")
            || self.message.contains("exceeds the available context")
    }

    /// Whether a model may have run, and so may have been paid for.
    pub fn may_be_billed(&self) -> bool {
        !matches!(
            self.cause,
            Cause::Rejected | Cause::Unreachable | Cause::Unreadable
        )
    }

    /// Reads an error body. Anything but the API's own shape is cut down to a line of its text.
    pub fn from_body(cause: Cause, status: Option<u16>, body: &str) -> Self {
        let mut error = body;
        for _ in 0..MAX_WRAPPERS {
            error = json::field(error, "error").unwrap_or(error);
        }

        let details = json::field(error, "details").unwrap_or_default();
        let code =
            json::text_field(details, "error_code").or_else(|| json::text_field(error, "type"));
        let message = match json::text_field(error, "message").or_else(|| json::string(error)) {
            Some(message) => message.into_owned(),
            None => gist(body),
        };
        Self {
            cause,
            status,
            code: code.map(String::from),
            message,
            retried: false,
        }
    }
}

/// The title of an HTML page, or the start of other text.
fn gist(body: &str) -> String {
    let text = page_title(body).unwrap_or(body);

    let mut parts = text.split('<');
    let before_tags = parts.next();
    let after_tags = parts.map(|part| part.split_once('>').map_or(part, |(_, after)| after));
    let outside_tags = before_tags.into_iter().chain(after_tags);

    let words: Vec<_> = outside_tags
        .flat_map(str::split_whitespace)
        .take(GIST_WORDS)
        .collect();
    words.join(" ").chars().take(GIST_CHARACTERS).collect()
}

fn page_title(page: &str) -> Option<&str> {
    let (_, rest) = page.split_once("<title>")?;
    let (title, _) = rest.split_once("</title>")?;
    Some(title)
}
