//! The conversation as Markdown.

use std::io::{self, Write};

use super::{Export, Part};
use crate::present::view::{Look, View};
use crate::text::sanitise::{inert, inert_line};
use crate::text::{Form, Section};

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    write!(
        out,
        "# {}\n\n{}\n\n",
        inert_line(&export.title()),
        export.summary()
    )?;
    for (heading, leaf) in export.threads() {
        heading
            .iter()
            .try_for_each(|heading| write!(out, "# {}\n\n", inert_line(heading)))?;
        export.write_branch(leaf, out, |part, text| match part {
            Part::Footer(facts) => text.extend(["*", &inert_line(&facts), "*\n\n"]),
            Part::Row { view, facts, .. } => row(&view, &facts, text),
        })?;
    }
    Ok(())
}

fn row(view: &View, facts: &str, text: &mut String) {
    let start = text.len();
    match view.look {
        Look::Prompt => text.push_str("## Prompt\n\n"),
        Look::Answer | Look::Notice(_) => {}
        _ => {
            let has_subject = !view.subject.is_empty()
                && (matches!(view.look, Look::Tool { .. }) || view.sections.is_empty());
            let ticks = "`".repeat(longest_ticks(&view.subject) + 1);
            let subject = if has_subject {
                format!(" {ticks} {} {ticks}", view.subject)
            } else {
                String::new()
            };
            text.extend([
                "**",
                &inert_line(&view.title),
                "**",
                &inert_line(&subject),
                if facts.is_empty() { "" } else { " · " },
                &inert_line(facts),
                "\n\n",
            ]);
        }
    }
    view.sections.iter().for_each(|part| section(part, text));
    if matches!(view.look, Look::Thinking | Look::Advisor | Look::Notice(_)) {
        let quoted = text.split_off(start);
        quoted
            .trim_end()
            .lines()
            .for_each(|line| text.extend([if line.is_empty() { ">" } else { "> " }, line, "\n"]));
        text.push('\n');
    }
}

fn longest_ticks(text: &str) -> usize {
    if text.contains('`') {
        text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
    } else {
        0
    }
}

fn section(section: &Section, text: &mut String) {
    let body = inert(section.text.trim_end());
    let language = match &section.form {
        Form::Markdown | Form::Musing | Form::Plain(_) => {
            // An answer that was cut off inside a fence would swallow the rest of the export.
            let is_open = body.lines().filter(|line| line.starts_with("```")).count() % 2 == 1;
            return text.extend([&*body, if is_open { "\n```\n\n" } else { "\n\n" }]);
        }
        Form::Code(language) if language.chars().all(char::is_alphanumeric) => language,
        Form::Diff => "diff",
        Form::Code(_) | Form::Output(_) => "",
    };
    let fence = "`".repeat(longest_ticks(&body).max(2) + 1);
    text.extend([&fence, language, "\n", &body, "\n", &fence, "\n\n"]);
}
