//! One self-contained page. Outside text stays text: no tag of its own, no script, nothing fetched.

mod allowance;
mod comparison;
mod head;
mod money;
mod sections;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

use self::allowance::Allowance;
pub use self::comparison::write_comparison;
use self::sections::{SectionWriter, escaped};
use super::Export;
use super::parts::{Part, Row, places, render_parts};
use crate::model::Kind;
use crate::present::view::{self, Look, View};
use crate::text::{Form, Section};
use crate::transcript::Transcript;

/// Formats that can hold no script, as SVG can.
const IMAGE_FORMATS: [&str; 4] = ["png", "jpeg", "gif", "webp"];

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let title = escaped(&export.title());
    writeln!(out, "<!doctype html>\n<html>{}", head::head(&title))?;
    writeln!(out, "<body><main><h1>{title}</h1>")?;
    writeln!(out, "{}", cost_html(export))?;
    // The chart and its tables are about the whole conversation, and name what a portion leaves out.
    if export.portion.is_none() {
        out.write_all(money::section(export).as_bytes())?;
    }

    let mut allowance = Allowance::default();
    render_parts(
        export,
        &places(export),
        |part| PartWriter {
            transcript: export.transcript,
            sections: SectionWriter {
                highlights: allowance.covers(part),
            },
        },
        |part, writer| writer.part_html(part),
        |html| out.write_all(html.as_bytes()),
    )?;

    writeln!(out, "</main></body></html>")
}

/// The cost in words, and a bar of the advisor's share if it has one.
fn cost_html(export: &Export) -> String {
    let words = escaped(&export.cost_line());
    let tally = export.tally();
    let percent = tally.advisor().share_of(tally.total()) * 100.0;

    let mut html = format!("<div class=\"cost\">{words}</div>");
    if percent > 0.0 {
        html += &format!("<div class=\"share\"><div style=\"width:{percent:.1}%\"></div></div>");
    }
    html
}

/// Writes one part of a page.
struct PartWriter<'a> {
    transcript: &'a Transcript,
    sections: SectionWriter,
}

impl PartWriter<'_> {
    fn part_html(&self, part: Part) -> String {
        match part {
            Part::ThreadHeading(heading) => format!("<h1>{}</h1>\n", escaped(&heading)),
            Part::Row(row) => self.row_html(&row),
            Part::TurnFooter(facts) => {
                format!("<footer class=\"facts\">{}</footer>\n", escaped(&facts))
            }
        }
    }

    fn row_html(&self, row: &Row) -> String {
        let view = &row.view;
        let element = if view.starts_folded() {
            "details"
        } else {
            "section"
        };

        // A change is what a reader looks for among the calls.
        let is_change = matches!(
            view.sections.first(),
            Some(Section {
                form: Form::Diff(_),
                ..
            })
        );
        let open = if is_change { " open" } else { "" };

        let mut html = format!("<{element} class=\"{}\"{open}>", class_of(view));
        if view.starts_folded() {
            html.extend(["<summary>", &label(row), "</summary>"]);
        } else if view.look == Look::Advisor {
            html.extend(["<div class=\"facts\">", &label(row), "</div>"]);
        }

        for (index, section) in view.sections.iter().enumerate() {
            // The result of a change that went well only repeats it.
            let is_tucked_away = is_change && index > 0 && !view.failed;
            if is_tucked_away {
                html.push_str("<details><summary>result</summary>");
            }
            self.sections.write(section, &mut html);
            if is_tucked_away {
                html.push_str("</details>");
            }
        }
        if let Some(image) = self.image_html(row) {
            html.push_str(&image);
        }

        html.extend(["</", element, ">\n"]);
        html
    }

    /// The first image of a row, inside the page.
    fn image_html(&self, row: &Row) -> Option<String> {
        let conversation = &self.transcript.conversation;

        // Looking means reading the block again, so most rows are ruled out first.
        let last_section = row.view.sections.last();
        let is_image_result = last_section.is_some_and(|last| last.text.starts_with("image: "));
        if conversation[row.id].kind() != Kind::Media && !is_image_result {
            return None;
        }

        let file = view::embedded_file(conversation, &self.transcript.store, row.id)?;
        let format = file.extension;
        if !IMAGE_FORMATS.contains(&format.as_str()) {
            return None;
        }
        let data = BASE64.encode(file.bytes);
        Some(format!(
            "<img alt=\"image\" src=\"data:image/{format};base64,{data}\">"
        ))
    }
}

/// The class in `page.css`.
fn class_of(view: &View) -> &'static str {
    // The advisor keeps its colour whatever happens to it.
    if view.failed && view.look != Look::Advisor {
        return "is-failed";
    }
    match view.look {
        Look::Prompt => "is-prompt",
        Look::Answer => "is-answer",
        Look::Advisor => "is-advisor",
        Look::Tool { .. } => "is-tool",
        Look::Thinking | Look::Aside => "is-thinking",
        Look::Notice(_) => "is-notice",
    }
}

fn label(row: &Row) -> String {
    let view = &row.view;
    let mark = if view.look == Look::Advisor {
        "◆ "
    } else {
        ""
    };
    let title = escaped(&view.title);
    let subject = escaped(&view.subject);
    let facts = escaped(&row.facts);
    let separator = if subject.is_empty() || facts.is_empty() {
        " "
    } else {
        " · "
    };
    format!("<b>{mark}{title}</b> {subject}{separator}{facts}")
}
