//! How an exchange ended, in plain words and with the remedy.

use super::object::Object;
use crate::model::{Bodies, Cause, Exchange, Failure, StopReason};
use crate::text::ThemeColor;

/// Why an exchange ended, and the colour to say it in.
#[derive(Default)]
pub struct Ending {
    pub color: ThemeColor,
    pub text: String,
}

/// Why an exchange ended as it did, unless it simply finished.
pub fn outcome(exchange: &Exchange, bodies: &dyn Bodies) -> Option<Ending> {
    if let Some(failure) = exchange.failure() {
        let color = match failure.cause {
            Cause::Cancelled => ThemeColor::Warning,
            _ => ThemeColor::Error,
        };
        let text = explain_failure(failure);
        return Some(Ending { color, text });
    }

    let stop = exchange.stop?;
    if stop.is_ordinary() {
        return None;
    }
    let message = exchange.message(bodies);
    Some(Ending {
        color: ThemeColor::Warning,
        text: explain_stop(stop, &Object::new(&message)),
    })
}

fn explain_stop(stop: StopReason, message: &Object) -> String {
    match stop {
        StopReason::MaxTokens => {
            "cut off at max_tokens; raise `max-tokens`, or ask it to go on".to_owned()
        }
        StopReason::ModelContextWindowExceeded => {
            "cut off: the context window is full; /compact goes on from a summary".to_owned()
        }
        StopReason::SchemaEnforcementFailed => {
            "the output missed its schema, and is not sent back".to_owned()
        }
        StopReason::Refusal => explain_refusal(&message.object("stop_details")),
        _ => format!(
            "stopped for a reason that counsel does not know: {}",
            message.text("stop_reason")
        ),
    }
}

fn explain_refusal(details: &Object) -> String {
    let mut reasons = vec![details.text("category"), details.text("explanation")];
    reasons.retain(|reason| !reason.is_empty());

    let mut text = "the model refused".to_owned();
    if !reasons.is_empty() {
        text.push_str(&format!(" ({})", reasons.join(": ")));
    }
    text + "; rephrase, or change the model"
}

fn explain_failure(failure: &Failure) -> String {
    let mut text = headline(failure);
    if !failure.message.is_empty() {
        text.push_str(": ");
        text.push_str(failure.message.trim_end_matches('.'));
    }
    if let Some(remedy) = remedy(failure) {
        text.push_str(". ");
        text.push_str(remedy);
    }
    text
}

fn headline(failure: &Failure) -> String {
    let code = failure.code.as_deref();
    match failure.cause {
        Cause::Cancelled => "cancelled".to_owned(),
        Cause::Unreachable => "cannot reach the server".to_owned(),
        Cause::Dropped => "the connection dropped".to_owned(),
        Cause::TooLarge => "the response was given up".to_owned(),
        Cause::Stalled => "the stream stalled".to_owned(),
        Cause::Unfinished if !failure.message.is_empty() => "incomplete".to_owned(),
        Cause::Unfinished => "incomplete: the stream ended without message_stop".to_owned(),
        Cause::Unreadable => "the reply is not from a Messages API".to_owned(),
        Cause::ErrorEvent => format!("the stream broke off with {}", code.unwrap_or("an error")),
        Cause::Rejected => match (failure.status, code) {
            (Some(status), Some(code)) => format!("HTTP {status} {code}"),
            (Some(status), None) => format!("HTTP {status}"),
            (None, code) => code.unwrap_or("error").to_owned(),
        },
    }
}

fn remedy(failure: &Failure) -> Option<&'static str> {
    if failure.means_too_long() {
        return Some("/compact sends a summary in place of the history");
    }

    match failure.cause {
        Cause::Unreachable => Some("Check the network, and ANTHROPIC_BASE_URL or `base-url`"),
        Cause::Unreadable => Some("Check ANTHROPIC_BASE_URL or `base-url`"),
        _ => remedy_for_status(failure.status?),
    }
}

fn remedy_for_status(status: u16) -> Option<&'static str> {
    match status {
        300..=399 => Some(
            "Redirects are not followed; set ANTHROPIC_BASE_URL or `base-url` to the final address",
        ),
        401 => Some(
            "Check ANTHROPIC_API_KEY, or what `key-command` or `token-command` prints. Each goes only to the server that is named beside it",
        ),
        402 | 403 => Some("Check the account's billing and permissions"),
        404 => {
            Some("Check the model's name (`counsel models`), and ANTHROPIC_BASE_URL or `base-url`")
        }
        429 | 500.. => Some("Try again in a while"),
        _ => None,
    }
}
