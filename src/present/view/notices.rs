//! Notices, and how an exchange ended, in plain words.

use super::{Look, Object, View, aside};
use crate::model::{
    Bodies, Cause, Exchange, Failure, Notice, StopReason, content_blocks, harness, json,
};
use crate::text::{Form, ThemeColor, figures};

pub(super) fn describe(notice: Notice, raw: &str, line: u32) -> View {
    let record = Object::new(raw);
    let kind = record.text("type");
    // Our own notices are text. Any other is a record of the file.
    let own = (kind == "text").then(|| record.text("text").into_owned());
    let detail = [
        record.text("subtype"),
        record.object("attachment").text("type"),
        record.object("data").text("type"),
    ]
    .concat();
    let place = if line > 0 {
        format!("line {line}")
    } else {
        String::new()
    };
    match (notice, own) {
        (Notice::Unknown, _) => View {
            outcome: place,
            ..View::raw(
                if kind.is_empty() { "record" } else { &kind },
                "a type that counsel does not know",
                raw,
            )
        },
        (Notice::Bookkeeping, _) => View {
            outcome: place,
            ..View::raw(&kind, &detail, raw)
        },
        (Notice::Withdrawn, _) => View::notice(
            ThemeColor::Muted,
            "nothing came of this prompt, so it is left out of later requests",
        ),
        (Notice::Summarising, Some(text)) => {
            View::plain(Look::Prompt, Form::Plain(ThemeColor::Prompt), text)
        }
        (Notice::Setting, Some(text)) => View::notice(ThemeColor::Accent, text),
        (Notice::Error | Notice::Damage, Some(text)) => View::notice(ThemeColor::Error, text),
        (
            Notice::Info | Notice::Command | Notice::Compacted | Notice::CompactedOlder,
            Some(text),
        ) => View::notice(ThemeColor::Muted, text),
        (_, Some(text)) => View::notice(ThemeColor::Warning, text),
        (Notice::Compacted, None) => {
            let before = record
                .object("compactMetadata")
                .raw("preTokens")
                .parse()
                .ok()
                .map(figures::tokens);
            View::notice(
                ThemeColor::Muted,
                format!(
                    "conversation compacted{}",
                    before
                        .map(|tokens| format!(" from {tokens} tokens"))
                        .unwrap_or_default()
                ),
            )
        }
        (Notice::Command, None) if kind == "attachment" => aside(
            "queued",
            record.object("attachment").text("prompt"),
            Form::Plain(ThemeColor::Prompt),
        ),
        (Notice::Command, None) => {
            let content = record.text("content");
            aside(
                if content.starts_with("<local-command") {
                    "output"
                } else {
                    "command"
                },
                harness::command_line(&content).into(),
                Form::Output(ThemeColor::Muted),
            )
        }
        (Notice::DroppedAdvice, None) => View::notice(
            ThemeColor::Warning,
            "Claude Code left earlier advice out of its requests from here on",
        ),
        (Notice::Info, None) => aside(
            &detail.replace('_', " "),
            record.text("content"),
            Form::Plain(ThemeColor::Muted),
        ),
        (_, None) => View::notice(
            if notice == Notice::Error {
                ThemeColor::Error
            } else {
                ThemeColor::Warning
            },
            logged_error(&record),
        ),
    }
}

fn logged_error(record: &Object) -> String {
    let message = record.object("message");
    let content = [message.raw("content"), record.raw("content")]
        .into_iter()
        .find(|content| content.starts_with('['))
        .unwrap_or_default();
    let said = content_blocks(content)
        .into_iter()
        .find_map(|block| json::text_field(block, "text"));
    let said =
        said.unwrap_or_else(|| record.any_text(&["apiRefusalExplanation", "content", "result"]));
    let text = match (record.raw("error"), record.object("error").raw("status")) {
        _ if !said.is_empty() => said.into_owned(),
        ("", _) => record.text("subtype").replace('_', " "),
        (error, status) => {
            // A connection error is an object with no message, and may hold headers.
            let failure = Failure::from_body(Cause::Rejected, None, error);
            format!(
                "API error {status}: {}",
                if failure.message.starts_with('{') {
                    "the connection failed"
                } else {
                    &failure.message
                }
            )
            .replace(" :", ":")
        }
    };
    match record.raw("retryAttempt") {
        "" | "0" => text,
        attempt => format!("{text} (retry {attempt} of {})", record.raw("maxRetries")),
    }
}

/// Why an exchange ended as it did, unless it simply finished.
pub fn outcome(exchange: &Exchange, bodies: &dyn Bodies) -> Option<(ThemeColor, String)> {
    if let Some(failure) = exchange.failure() {
        return Some((
            if failure.cause == Cause::Cancelled {
                ThemeColor::Warning
            } else {
                ThemeColor::Error
            },
            explain(failure),
        ));
    }
    let stop = exchange.reply.stop.filter(|stop| !stop.is_ordinary())?;
    let message = exchange.reply.message(bodies);
    let message = Object::new(&message);
    let text = match stop {
        StopReason::MaxTokens => {
            "cut off at max_tokens; raise `max-tokens`, or ask it to go on".to_owned()
        }
        StopReason::ModelContextWindowExceeded => {
            "cut off: the context window is full; /compact goes on from a summary".to_owned()
        }
        StopReason::SchemaEnforcementFailed => {
            "the output missed its schema, and is not sent back".to_owned()
        }
        StopReason::Refusal => {
            let details = message.object("stop_details");
            let reasons: Vec<_> = ["category", "explanation"]
                .map(|name| details.text(name))
                .into_iter()
                .filter(|text| !text.is_empty())
                .collect();
            let reasons = if reasons.is_empty() {
                String::new()
            } else {
                format!(" ({})", reasons.join(": "))
            };
            format!("the model refused{reasons}; rephrase, or change the model")
        }
        _ => format!(
            "stopped for a reason that counsel does not know: {}",
            message.text("stop_reason")
        ),
    };
    Some((ThemeColor::Warning, text))
}

fn explain(failure: &Failure) -> String {
    let Failure {
        cause,
        status,
        code,
        message,
        ..
    } = failure;
    let headline = match cause {
        Cause::Cancelled => "cancelled".to_owned(),
        Cause::Unreachable => "cannot reach the server".to_owned(),
        Cause::Dropped => "the connection dropped".to_owned(),
        Cause::Stalled => "the stream stalled".to_owned(),
        Cause::Unfinished => "incomplete: the stream ended without message_stop".to_owned(),
        Cause::Unreadable => "the reply is not from a Messages API".to_owned(),
        Cause::ErrorEvent => format!(
            "the stream broke off with {}",
            code.as_deref().unwrap_or("an error")
        ),
        Cause::Rejected => [status.map(|status| format!("HTTP {status}")), code.clone()]
            .into_iter()
            .flatten()
            .reduce(|all, part| all + " " + &part)
            .unwrap_or("error".into()),
    };
    let remedy = match (cause, status) {
        _ if failure.means_too_long() => "/compact sends a summary in place of the history",
        (Cause::Unreachable, _) => "Check the network and ANTHROPIC_BASE_URL",
        (Cause::Unreadable, _) => "Check ANTHROPIC_BASE_URL",
        (_, Some(300..=399)) => {
            "Redirects are not followed; set ANTHROPIC_BASE_URL to the final address"
        }
        (_, Some(401)) => "Check ANTHROPIC_API_KEY",
        (_, Some(402 | 403)) => "Check the account's billing and permissions",
        (_, Some(404)) => "Check the model's name (`counsel models`) and ANTHROPIC_BASE_URL",
        (_, Some(429 | 500..)) => "Try again in a while",
        _ => "",
    };
    let text = if message.is_empty() {
        headline
    } else {
        format!("{headline}: {}", message.trim_end_matches('.'))
    };
    if remedy.is_empty() {
        text
    } else {
        format!("{text}. {remedy}")
    }
}
