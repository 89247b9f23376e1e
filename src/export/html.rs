//! One self-contained page. Outside text stays text: no tag of its own, no script, nothing fetched.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::atomic::{AtomicIsize, Ordering};

use base64::Engine;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use strum::VariantArray;

use super::{Export, Part};
use crate::model::Kind;
use crate::present::view::{self, Look, View};
use crate::text::highlight::Highlighter;
use crate::text::markdown::{OPTIONS, language_of};
use crate::text::sanitise::inert;
use crate::text::theme::Theme;
use crate::text::{Form, Line, Section, ThemeColor};

const STYLE: &str = include_str!("../../assets/page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// Highlighting is a thousand times slower than copying, so a huge page has it only this far.
const HIGHLIGHTED_BYTES: isize = 256 << 10;

fn escape(text: &str, html: &mut String) {
    pulldown_cmark::html::push_html(html, std::iter::once(Event::Text(inert(text).into())));
}

fn escaped(text: &str) -> String {
    let mut html = String::new();
    escape(text, &mut html);
    html
}

fn palette(theme: &str, surfaces: &str) -> String {
    let theme = Theme::built_in(theme, false).unwrap_or_default();
    let variable = |&ink: &ThemeColor| match theme.colour(ink)? {
        anstyle::Color::Rgb(anstyle::RgbColor(red, green, blue)) => {
            Some(format!("--{ink}:#{red:02x}{green:02x}{blue:02x};"))
        }
        _ => None,
    };
    format!(
        ":root{{{surfaces}{}}}",
        ThemeColor::VARIANTS
            .iter()
            .filter_map(variable)
            .collect::<String>()
    )
}

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let (title, total) = (escaped(&export.title()), export.ledger.total());
    let light = palette("light", "--paper:#fff;--body:#1f2329;--shade:#f4f5f8;");
    let dark = palette("dark", "--paper:#16161c;--body:#d8d8d8;--shade:#1f2029;");
    let inks: String = ThemeColor::VARIANTS
        .iter()
        .map(|ink| format!(".{ink}{{color:var(--{ink})}}"))
        .collect();
    write!(
        out,
        "<!doctype html>\n<html><head><meta charset=\"utf-8\"><meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><title>{title}</title>\n\
         <style>{light}@media(prefers-color-scheme:dark){{{dark}}}{inks}\n{STYLE}</style></head>\n<body><main><h1>{title}</h1>\n\
         <div class=\"facts\">{}</div><div class=\"share\"><div style=\"width:{:.1}%\"></div></div>\n",
        escaped(&export.summary()),
        total.advisor().share_of(total.total()) * 100.0,
    )?;
    let page = Page {
        export,
        highlighting_left: HIGHLIGHTED_BYTES.into(),
    };
    for (heading, leaf) in export.threads() {
        heading
            .iter()
            .try_for_each(|heading| writeln!(out, "<h1>{}</h1>", escaped(heading)))?;
        export.write_branch(leaf, out, |part, html| page.part(part, html))?;
    }
    writeln!(out, "</main></body></html>")
}

struct Page<'a> {
    export: &'a Export<'a>,
    highlighting_left: AtomicIsize,
}

impl Page<'_> {
    fn part(&self, part: Part, html: &mut String) {
        let (id, view, facts) = match part {
            Part::Row { id, view, facts } => (id, view, facts),
            Part::Footer(facts) => {
                return html.extend(["<footer class=\"facts\">", &escaped(&facts), "</footer>\n"]);
            }
        };
        let View {
            look,
            title,
            subject,
            failed,
            ..
        } = &view;
        let class = match look {
            _ if *failed && *look != Look::Advisor => "is-failed",
            Look::Prompt => "is-prompt",
            Look::Advisor => "is-advisor",
            Look::Tool { .. } => "is-tool",
            Look::Thinking | Look::Aside => "is-thinking",
            Look::Notice(_) => "is-notice",
            Look::Answer => "is-answer",
        };
        let label = format!(
            "<b>{}{}</b> {} {}",
            if *look == Look::Advisor { "◆ " } else { "" },
            escaped(title),
            escaped(subject),
            escaped(&facts)
        );
        let tag = if view.starts_folded() {
            "details"
        } else {
            "section"
        };
        let _ = match look {
            _ if view.starts_folded() => write!(
                html,
                "<details class=\"{class}\"><summary>{label}</summary>"
            ),
            Look::Advisor => write!(
                html,
                "<section class=\"{class}\"><div class=\"facts\">{label}</div>"
            ),
            _ => write!(html, "<section class=\"{class}\">"),
        };
        view.sections
            .iter()
            .for_each(|section| self.section(section, html));
        let transcript = self.export.transcript;
        let may_hold_image = transcript.conversation[id].kind() == Kind::Media
            || view
                .sections
                .last()
                .is_some_and(|last| last.text.starts_with("image: "));
        let image = may_hold_image
            .then(|| view::embedded_file(&transcript.conversation, &transcript.store, id))
            .flatten();
        if let Some((kind, bytes)) =
            image.filter(|(kind, _)| matches!(&**kind, "png" | "jpeg" | "gif" | "webp"))
        {
            let _ = write!(
                html,
                "<img alt=\"image\" src=\"data:image/{kind};base64,{}\">",
                base64::engine::general_purpose::STANDARD.encode(bytes)
            );
        }
        html.extend(["</", tag, ">\n"]);
    }

    fn section(&self, section: &Section, html: &mut String) {
        match &section.form {
            Form::Markdown | Form::Musing => self.markdown(&section.text, html),
            Form::Plain(ink) => html.extend([
                &format!("<div class=\"plain {ink}\">"),
                &*escaped(&section.text),
                "</div>",
            ]),
            Form::Output(ink) => html.extend([
                &format!("<pre class=\"{ink}\">"),
                &*escaped(&section.text),
                "</pre>",
            ]),
            Form::Code(language) => self.code(language, &section.text, html),
            Form::Diff => coloured(
                section.text.lines().map(|line| section.plain_line(line)),
                html,
            ),
        }
    }

    fn code(&self, language: &str, code: &str, html: &mut String) {
        if self
            .highlighting_left
            .fetch_sub(code.len() as isize, Ordering::Relaxed)
            < code.len() as isize
        {
            return html.extend(["<pre>", &escaped(code), "</pre>"]);
        }
        let mut highlighter = Highlighter::new(language);
        coloured(code.lines().map(|line| highlighter.line(line)), html);
    }

    fn markdown(&self, source: &str, html: &mut String) {
        let (source, mut code, mut links) = (inert(source), None, Vec::new());
        let events =
            Parser::new_ext(&source, OPTIONS).filter_map(|event| match (event, &mut code) {
                (Event::Start(Tag::CodeBlock(kind)), code) => {
                    let language = if let CodeBlockKind::Fenced(info) = &kind {
                        language_of(info)
                    } else {
                        ""
                    };
                    *code = Some((language.to_owned(), String::new()));
                    None
                }
                (Event::Text(text), Some((_, code))) => {
                    code.push_str(&text);
                    None
                }
                (Event::End(TagEnd::CodeBlock), code) => {
                    let ((language, code), mut block) = (code.take()?, String::new());
                    self.code(&language, &code, &mut block);
                    Some(Event::Html(block.into()))
                }
                (Event::Html(text) | Event::InlineHtml(text), _) => Some(Event::Text(text)),
                (Event::Start(Tag::HtmlBlock), _) => {
                    Some(Event::Html("<p class=\"plain\">".into()))
                }
                (Event::End(TagEnd::HtmlBlock), _) => Some(Event::Html("</p>".into())),
                (Event::SoftBreak, _) => Some(Event::HardBreak),
                // An image would be fetched as the page opens, so it becomes a link.
                (
                    Event::Start(
                        Tag::Link {
                            link_type,
                            dest_url,
                            title,
                            id,
                        }
                        | Tag::Image {
                            link_type,
                            dest_url,
                            title,
                            id,
                        },
                    ),
                    _,
                ) => {
                    let is_safe = ["https://", "http://", "mailto:"]
                        .iter()
                        .any(|scheme| dest_url.starts_with(scheme));
                    links.push(is_safe);
                    is_safe.then_some(Event::Start(Tag::Link {
                        link_type,
                        dest_url,
                        title,
                        id,
                    }))
                }
                (Event::End(TagEnd::Link | TagEnd::Image), _) => {
                    links.pop()?.then_some(Event::End(TagEnd::Link))
                }
                (event, _) => Some(event),
            });
        pulldown_cmark::html::push_html(html, events);
    }
}

fn coloured(lines: impl Iterator<Item = Line>, html: &mut String) {
    html.push_str("<pre>");
    for line in lines {
        for (text, style) in line.spans() {
            match style.ink {
                ThemeColor::Text => escape(text, html),
                ink => write!(html, "<span class=\"{ink}\">{}</span>", escaped(text))
                    .unwrap_or_default(),
            }
        }
        html.push('\n');
    }
    html.push_str("</pre>");
}
