//! A consultation: the advice, or why there is none to read.

use super::object::Object;
use super::{Look, View, muted_section};
use crate::model::advisor::{CallProgress, explain_error};
use crate::text::{Form, Section, ThemeColor, figures};

/// `block` is the JSON of the result, or of the call while there is no result.
pub fn describe(progress: CallProgress, block: &str) -> View {
    let content = Object::new(block).object("content");

    let mut view = View::titled(Look::Advisor, "advisor", "");
    view.failed = progress == CallProgress::Failed;
    // Our explanations are not the advisor's words, and are never copied as such.
    view.source = Some(content.text("text").into_owned());

    let body = match progress {
        CallProgress::Waiting => return view,
        CallProgress::Failed => failure(&content),
        CallProgress::Deferred => {
            muted_section("The advisor has not run yet. Its answer opens the next response.")
        }
        CallProgress::Unanswered => muted_section("No result for this call arrived."),
        CallProgress::Advice | CallProgress::Encrypted | CallProgress::Truncated => {
            advice(&content)
        }
    };
    view.with_section(body)
}

fn advice(content: &Object) -> Section {
    if content.has("text") {
        return Section::new(Form::Markdown, content.text("text"));
    }

    let size = figures::bytes(content.text("encrypted_content").len());
    muted_section(format!(
        "The executor read this advice, but it is encrypted for us ({size})."
    ))
}

fn failure(content: &Object) -> Section {
    let code = content.text("error_code");
    let reason = explain_error(&code);
    Section::new(
        Form::Plain(ThemeColor::Warning),
        format!("{reason} ({code}); the executor went on without advice"),
    )
}
