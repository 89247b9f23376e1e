//! Notices in plain words: counsel's own, and the records of a log that are not messages.

use std::borrow::Cow;

use super::View;
use super::object::Object;
use crate::json;
use crate::model::harness::command_line;
use crate::model::{Cause, Failure, Notice, content_blocks};
use crate::text::{Form, ThemeColor, figures};

/// `json` is a text block if counsel wrote the notice, and else a record of the file.
/// `line` is its line in that file, or zero.
pub fn describe(notice: Notice, json: &str, line: u32) -> View {
    let record = Object::new(json);
    let record_type = record.text("type");
    let is_our_own = record_type == "text";

    match notice {
        Notice::Unknown => {
            let title = if record_type.is_empty() {
                "record"
            } else {
                &record_type
            };
            raw_record(title, "a type that counsel does not know", json, line)
        }
        Notice::Bookkeeping => raw_record(&record_type, &subtype(&record), json, line),
        Notice::Withdrawn => View::notice(
            ThemeColor::Muted,
            "nothing came of this prompt, so it is left out of later requests",
        ),
        other if is_our_own => own_notice(other, record.text("text")),
        other => logged_notice(other, &record),
    }
}

fn raw_record(title: &str, subject: &str, json: &str, line: u32) -> View {
    let mut view = View::raw(title, subject, json);
    if line > 0 {
        view.outcome = format!("line {line}");
    }
    view
}

/// Each type of record keeps its finer type in one of three places.
fn subtype(record: &Object) -> String {
    let places = [
        record.text("subtype"),
        record.object("attachment").text("type"),
        record.object("data").text("type"),
    ];
    places.concat()
}

fn own_notice(notice: Notice, text: Cow<str>) -> View {
    let color = match notice {
        Notice::Summarising => return View::prompt(text),
        Notice::Setting => ThemeColor::Accent,
        Notice::Error | Notice::Damage | Notice::DamagedLine => ThemeColor::Error,
        Notice::Info | Notice::Command | Notice::Compacted | Notice::CompactedOlder => {
            ThemeColor::Muted
        }
        _ => ThemeColor::Warning,
    };
    View::notice(color, text)
}

fn logged_notice(notice: Notice, record: &Object) -> View {
    match notice {
        Notice::Compacted => View::notice(ThemeColor::Muted, compaction_text(record)),
        Notice::ClearedResults => View::notice(
            ThemeColor::Muted,
            "old tool results were cleared from the context",
        ),
        Notice::Command => logged_command(record),
        Notice::DroppedAdvice => View::notice(
            ThemeColor::Warning,
            "Claude Code left earlier advice out of its requests from here on",
        ),
        Notice::DroppedThinking => View::notice(
            ThemeColor::Warning,
            "Claude Code left earlier thinking out of its requests from here on",
        ),
        Notice::Info => {
            let title = subtype(record).replace('_', " ");
            View::aside(
                &title,
                Form::Plain(ThemeColor::Muted),
                &record.text("content"),
            )
        }
        Notice::Error => View::notice(ThemeColor::Error, error_text(record)),
        _ => View::notice(ThemeColor::Warning, error_text(record)),
    }
}

fn compaction_text(record: &Object) -> String {
    let tokens_before = record.object("compactMetadata").raw("preTokens");
    match tokens_before.parse() {
        Ok(count) => format!(
            "conversation compacted from {} tokens",
            figures::tokens(count)
        ),
        Err(_) => "conversation compacted".to_owned(),
    }
}

fn logged_command(record: &Object) -> View {
    if record.text("type") == "attachment" {
        let prompt = record.object("attachment").text("prompt");
        return View::aside("queued", Form::Plain(ThemeColor::Prompt), &prompt);
    }

    let content = record.text("content");
    let title = if content.starts_with("<local-command") {
        "output"
    } else {
        "command"
    };
    View::aside(
        title,
        Form::Output(ThemeColor::Muted),
        &command_line(&content),
    )
}

fn error_text(record: &Object) -> String {
    let mut text = own_words(record).into_owned();
    if text.is_empty() {
        text = if record.has("error") {
            api_error_text(record.raw("error"))
        } else {
            record.text("subtype").replace('_', " ")
        };
    }

    match record.raw("retryAttempt") {
        "" | "0" => text,
        attempt => format!("{text} (retry {attempt} of {})", record.raw("maxRetries")),
    }
}

/// What a record says about itself, if anything.
fn own_words<'a>(record: &Object<'a>) -> Cow<'a, str> {
    let contents = [
        record.object("message").raw("content"),
        record.raw("content"),
    ];
    if let Some(blocks) = contents.iter().find(|content| content.starts_with('[')) {
        for block in content_blocks(blocks) {
            if let Some(text) = json::text_field(block, "text") {
                return text;
            }
        }
    }
    record.first_text(&["apiRefusalExplanation", "content", "result"])
}

fn api_error_text(error: &str) -> String {
    let failure = Failure::from_body(Cause::Rejected, None, error);
    // A connection error is an object with no message, and may hold headers.
    let message = if failure.message.starts_with('{') {
        "the connection failed"
    } else {
        &failure.message
    };

    match json::field(error, "status") {
        Some(status) => format!("API error {status}: {message}"),
        None => format!("API error: {message}"),
    }
}
