//! Text in a user message that the user's program wrote, not the user.

use super::{Look, View, file};
use crate::model::Harness;
use crate::model::harness::{command_line, command_output};
use crate::text::{Form, ThemeColor, figures};

pub fn describe(kind: Harness, text: &str) -> View {
    match kind {
        Harness::Command => View::prompt(command_line(text)),
        Harness::Output => {
            let form = Form::Output(ThemeColor::Muted);
            View::aside("output", form, &command_output(text))
        }
        Harness::Interrupt => View::notice(ThemeColor::Warning, "interrupted by the user"),
        Harness::Reminder => View::aside("reminder", Form::Plain(ThemeColor::Muted), text),
        Harness::Summary => View::aside("summary", Form::Markdown, text),
        Harness::Attachment => attachment(text),
    }
}

/// `text` is a file's content between `<file name="…">` and `</file>`.
fn attachment(text: &str) -> View {
    let (tag, rest) = text.split_once('\n').unwrap_or_default();
    let name = tag
        .trim_start_matches("<file name=\"")
        .trim_end_matches("\">");
    let content = rest.trim_end_matches("\n</file>");

    let mut view = View::titled(Look::Aside, "file", name);
    view.outcome = figures::bytes(content.len());
    view.with_section(file::section(name, content))
}
