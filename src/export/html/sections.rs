//! Sections of outside text as HTML. Every byte of such text passes through here.

use std::iter;

use pulldown_cmark::html::push_html;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::text::highlight::Highlighter;
use crate::text::markdown::{CodeBlock, OPTIONS, is_too_complex};
use crate::text::sanitise::inert;
use crate::text::{Form, Line, Section, SourceLine, ThemeColor};

const LINK_PREFIXES: [&str; 3] = ["https://", "http://", "mailto:"];

/// Text as the content of an element.
pub fn escaped(text: &str) -> String {
    let mut html = String::new();
    push_escaped(text, &mut html);
    html
}

fn push_escaped(text: &str, html: &mut String) {
    push_html(html, iter::once(Event::Text(inert(text).into())));
}

/// Writes the sections of one row.
pub struct SectionWriter {
    pub highlights: bool,
}

impl SectionWriter {
    pub fn write(&self, section: &Section, html: &mut String) {
        let text = &section.text;
        match &section.form {
            Form::Markdown | Form::Thinking => self.write_markdown(text, html),
            Form::Plain(color) => write_plain(*color, text, html),
            Form::Output(color) => {
                html.push_str(&format!("<pre class=\"{color}\">"));
                push_escaped(text, html);
                html.push_str("</pre>");
            }
            Form::Code(_) | Form::Diff(_) | Form::Listing { .. } => {
                self.write_code(&section.form, text, html)
            }
        }
    }

    fn write_markdown(&self, source: &str, html: &mut String) {
        let source = inert(source);
        if is_too_complex(&source) {
            write_plain(ThemeColor::Text, &source, html);
            return;
        }

        let mut filter = MarkdownFilter {
            writer: self,
            code: None,
            links: Vec::new(),
        };
        let events = Parser::new_ext(&source, OPTIONS);
        push_html(html, events.filter_map(|event| filter.apply(event)));
    }

    fn write_code(&self, form: &Form, code: &str, html: &mut String) {
        let mut highlighter = match form.language() {
            Some(language) if self.highlights => Highlighter::new(language),
            _ => Highlighter::default(),
        };

        html.push_str("<pre>");
        if self.highlights || matches!(form, Form::Diff(_)) {
            for line in code.lines() {
                write_line(&SourceLine::new(form, line, &mut highlighter), html);
            }
        } else {
            push_escaped(code, html);
        }
        html.push_str("</pre>");
    }
}

fn write_plain(color: ThemeColor, text: &str, html: &mut String) {
    html.push_str(&format!("<div class=\"plain {color}\">"));
    push_escaped(text, html);
    html.push_str("</div>");
}

/// A line in its colours. One with a margin is a box, so that it wraps clear of that.
fn write_line(line: &SourceLine, html: &mut String) {
    if line.margin.is_empty() {
        write_spans(&line.text, html);
        html.push('\n');
        return;
    }

    match line.background {
        Some(background) => html.push_str(&format!("<span class=\"line on-{background}\">")),
        None => html.push_str("<span class=\"line\">"),
    }
    html.push_str("<span>");
    write_spans(&line.margin, html);
    html.push_str("</span><span>");
    write_spans(&line.text, html);
    html.push_str("\n</span></span>");
}

fn write_spans(line: &Line, html: &mut String) {
    for (text, style) in line.spans() {
        if style.color == ThemeColor::Text {
            push_escaped(text, html);
        } else {
            html.push_str(&format!("<span class=\"{}\">", style.color));
            push_escaped(text, html);
            html.push_str("</span>");
        }
    }
}

/// Stands between the Markdown parser and its HTML writer, which would pass on any tag or address.
struct MarkdownFilter<'a> {
    writer: &'a SectionWriter,
    /// The block of code that is being collected.
    code: Option<CodeBlock>,
    /// What became of each link that is open.
    links: Vec<Link>,
}

enum Link {
    Kept,
    /// Only its text is shown.
    Dropped,
}

impl MarkdownFilter<'_> {
    fn apply<'e>(&mut self, event: Event<'e>) -> Option<Event<'e>> {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                self.code = Some(CodeBlock::opened_by(&kind));
                None
            }
            Event::Text(text) if let Some(block) = &mut self.code => {
                block.code.push_str(&text);
                None
            }
            Event::End(TagEnd::CodeBlock) => self.end_code_block(),

            // Tags are shown as they were written.
            Event::Start(Tag::HtmlBlock) => Some(Event::Html("<p class=\"plain\">".into())),
            Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
            Event::End(TagEnd::HtmlBlock) => Some(Event::Html("</p>".into())),

            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. })) => self.start_link(tag),
            Event::End(TagEnd::Link | TagEnd::Image) => match self.links.pop()? {
                Link::Kept => Some(Event::End(TagEnd::Link)),
                Link::Dropped => None,
            },

            // Models break lines where they mean to.
            Event::SoftBreak => Some(Event::HardBreak),
            event => Some(event),
        }
    }

    fn end_code_block<'e>(&mut self) -> Option<Event<'e>> {
        let block = self.code.take()?;
        let mut html = String::new();
        self.writer
            .write_code(&Form::Code(block.language), &block.code, &mut html);
        Some(Event::Html(html.into()))
    }

    fn start_link<'e>(&mut self, tag: Tag<'e>) -> Option<Event<'e>> {
        let link = image_as_link(tag);
        if has_safe_address(&link) {
            self.links.push(Link::Kept);
            Some(Event::Start(link))
        } else {
            self.links.push(Link::Dropped);
            None
        }
    }
}

/// An image would be fetched as the page opens. Any other tag is returned as it is.
fn image_as_link(tag: Tag) -> Tag {
    match tag {
        Tag::Image {
            link_type,
            dest_url,
            title,
            id,
        } => Tag::Link {
            link_type,
            dest_url,
            title,
            id,
        },
        tag => tag,
    }
}

fn has_safe_address(link: &Tag) -> bool {
    let Tag::Link { dest_url, .. } = link else {
        return false;
    };
    LINK_PREFIXES
        .iter()
        .any(|prefix| dest_url.starts_with(prefix))
}
