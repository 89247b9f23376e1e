//! A 400 that a transcript records, and whether a finding explains it.

use super::{Finding, Problem, violations};
use crate::json;
use crate::model::rules::Violation;
use crate::model::{Cause, Failure, blocks_of};

/// Fragments of an API error, in lower case and without backticks. One of them is enough for a match.
pub type Clues = &'static [&'static str];

/// A request that is too large gets a 413, and is just as stuck as one that gets a 400.
const STATUSES: [u16; 2] = [400, 413];

/// An error body on its own, or in a stream, has no status.
const CODES: [&str; 5] = [
    "invalid_request_error",
    "request_too_large",
    "image_dimensions_too_large",
    "document_text_limit_exceeded",
    "inference_geo_required",
];

/// How Claude Code words some of these errors. Its older versions record no status beside them.
const REWORDED: [&str; 8] = [
    "Prompt is too long",
    "Request too large",
    "Credit balance is too low",
    "Image was too large",
    "An image in the conversation exceeds",
    "PDF too large",
    "PDF is password protected",
    "The PDF file was not valid",
];

/// The API's refusal of a request as invalid.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub message: String,
    /// The message in the form of [`Clues`].
    plain: String,
}

/// What a rejection is about, as far as its words show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RejectionSubject {
    EncryptedAdvice,
    /// Thinking no longer matches what came before it.
    StaleThinking,
    /// Thinking was changed, or signed by someone else.
    AlteredThinking,
    PreviousMessageId,
    LoneSurrogate,
    ManyImages,
    Image,
    Length,
    Account,
    Unknown,
}

/// The first row that matches counts.
const SUBJECTS: [(RejectionSubject, Clues); 9] = [
    (
        RejectionSubject::EncryptedAdvice,
        &["advisor tool result content"],
    ),
    (RejectionSubject::StaleThinking, &["bound to a different"]),
    (
        RejectionSubject::AlteredThinking,
        &[
            "cannot be modified",
            "signature in thinking",
            "redacted_thinking block",
        ],
    ),
    (
        RejectionSubject::PreviousMessageId,
        &["previous_message_id"],
    ),
    (RejectionSubject::LoneSurrogate, &["surrogate"]),
    (
        RejectionSubject::ManyImages,
        &["many-image", "too many images"],
    ),
    (RejectionSubject::Image, &["image"]),
    (
        RejectionSubject::Length,
        &["too long", "too large", "maximum size"],
    ),
    (
        RejectionSubject::Account,
        &["credit balance", "usage limits"],
    ),
];

impl Rejection {
    fn new(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            plain: message.to_lowercase().replace('`', ""),
        }
    }

    /// `None` for a failure that says nothing against the request, such as a 529.
    pub fn of_failure(failure: &Failure) -> Option<Self> {
        let is_rejection = match failure.status {
            Some(status) if status >= 300 => STATUSES.contains(&status),
            _ => CODES.contains(&failure.code.as_deref()?),
        };
        is_rejection.then(|| Self::new(&failure.message))
    }

    /// Reads one of Claude Code's error records, from a log or from stream-json.
    pub fn of_record(record: &str) -> Option<Self> {
        let fields = json::fields(record);
        let field = |name| json::find(&fields, name);
        let error = field("error").unwrap_or_default();
        let status = field("apiErrorStatus")
            .or(field("api_error_status"))
            .or(json::field(error, "status"));
        if status.is_some_and(|status| !is_rejecting(status)) {
            return None;
        }

        let details = field("errorDetails").and_then(json::string);
        let shown = match field("result").and_then(json::string) {
            Some(result) => result.into_owned(),
            None => first_text(field("message").unwrap_or(record)),
        };
        let stated = details.as_deref().and_then(after_status);
        if let Some(body) = stated.or(after_status(&shown)) {
            return Some(Self::of_body(body));
        }

        if status.is_some() && shown.is_empty() {
            return Some(Self::of_body(error));
        }
        let is_reworded = REWORDED.iter().any(|opening| shown.starts_with(opening));
        (status.is_some() || is_reworded).then(|| Self::new(&shown))
    }

    /// `body` is the API's message, bare or in its JSON.
    fn of_body(body: &str) -> Self {
        if json::is_object(body) {
            Self::new(&Failure::from_body(Cause::Rejected, None, body).message)
        } else {
            Self::new(body)
        }
    }

    fn has(&self, clues: Clues) -> bool {
        clues.iter().any(|clue| self.plain.contains(clue))
    }

    pub fn subject(&self) -> RejectionSubject {
        for (subject, clues) in SUBJECTS {
            if self.has(clues) {
                return subject;
            }
        }
        RejectionSubject::Unknown
    }

    /// Whether this is the error that `finding` would cause. `clues` are those of the rule that found it.
    pub fn is_explained_by(&self, finding: &Finding, clues: Clues) -> bool {
        if self.names_other_call(finding) {
            return false;
        }

        // The API opens most messages with the path of what it rejects.
        let path = finding.path.as_deref();
        let rest = path.and_then(|path| self.message.strip_prefix(path));
        if rest.is_some_and(|rest| rest.starts_with(':')) {
            return true;
        }

        match finding.problem {
            Problem::History(violation) => self.is_caused_by(violation),
            _ => self.has(clues),
        }
    }

    pub fn is_caused_by(&self, violation: Violation) -> bool {
        let only_looks_like_it = match violation {
            Violation::UnsignedThinking => self.subject() == RejectionSubject::StaleThinking,
            Violation::BadImage => self.subject() == RejectionSubject::ManyImages,
            _ => false,
        };
        !only_looks_like_it && self.has(violations::clues(violation))
    }

    fn names_other_call(&self, finding: &Finding) -> bool {
        let Some(expected) = call_ids(&finding.api_error).next() else {
            return false;
        };
        let named: Vec<_> = call_ids(&self.message).collect();
        !named.is_empty() && !named.contains(&expected)
    }

    /// The finding for a rejection that no rule explains.
    pub fn finding(&self) -> Finding {
        let rejected = |cause| Finding::new(Problem::Rejected, cause);
        let finding = match self.subject() {
            RejectionSubject::EncryptedAdvice => Finding::new(
                Problem::UnreadableAdvice,
                "the API could not read back encrypted advice, which may come from another organisation",
            )
            .remedy("replace the encrypted advice with a note that it is unavailable"),
            RejectionSubject::StaleThinking => rejected(
                "the tools, the system prompt or an earlier message changed after thinking was signed",
            )
            .remedy(
                "remove the thinking blocks, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\" with the beta thinking-binding-controls-2026-08-01",
            ),
            RejectionSubject::AlteredThinking => {
                rejected("a thinking block is not as the API signed it")
                    .remedy("remove the thinking blocks")
            }
            RejectionSubject::PreviousMessageId => {
                rejected("the client sent an id that is no response's, such as that of its own error line")
                    .remedy("remove the error lines since the last response")
            }
            RejectionSubject::LoneSurrogate => rejected("the request held half of a surrogate pair")
                .remedy("replace it with U+FFFD"),
            RejectionSubject::Image | RejectionSubject::ManyImages => {
                rejected("the API rejected an image that looks sound here")
                    .remedy("put a note in place of each image since the last response")
            }
            RejectionSubject::Length => rejected("the history is too large for one request")
                .remedy("summarise or drop the older turns"),
            RejectionSubject::Account => rejected("the account, not the conversation, is why the API said no")
                .remedy("follow the API's message"),
            RejectionSubject::Unknown => {
                rejected("the API rejected a request, and no rule that can be checked here says why")
                    .remedy("follow the API's message")
            }
        };
        finding.api_says(&self.message)
    }
}

fn is_rejecting(status: &str) -> bool {
    status
        .parse()
        .is_ok_and(|status| STATUSES.contains(&status))
}

fn first_text(message: &str) -> String {
    let Some(&block) = blocks_of(message).first() else {
        return String::new();
    };
    let text = json::string(block).or_else(|| json::text_field(block, "text"));
    text.unwrap_or_default().into_owned()
}

/// What follows the status in `400 ...`, `API Error: 400 ...` or `API Error (model): 400 ...`.
fn after_status(text: &str) -> Option<&str> {
    let text = match text.split_once(": ") {
        Some((label, rest)) if label.starts_with("API Error") => rest.trim_start(),
        _ => text,
    };
    let (status, rest) = text.split_once(' ').unwrap_or((text, text));
    is_rejecting(status).then(|| rest.trim())
}

fn call_ids(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-'));
    words.filter(|word| word.contains("toolu_") && !word.ends_with('_'))
}
