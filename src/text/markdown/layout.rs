//! One piece of Markdown as lines.

use std::mem;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::table::MarkdownTable;
use super::{CodeBlock, OPTIONS};
use crate::text::highlight::Coloring;
use crate::text::{Face, Line, Style, ThemeColor};

const QUOTE_BAR: &str = "│ ";

/// Lays `source` out in `width` cells. Text with no markup of its own has the style `base`.
pub fn render(source: &str, width: usize, base: Style, coloring: Coloring) -> Vec<Line> {
    let parser = Parser::new_ext(source, OPTIONS);
    let definitions = link_definitions(&parser);

    let mut writer = Writer {
        width,
        coloring,
        styles: vec![base],
        ..Writer::default()
    };
    for event in parser {
        writer.event(event);
    }
    writer.end_line();

    // Pieces are parsed apart, so a definition that another piece uses must at least be visible.
    for definition in definitions {
        writer
            .line
            .push(source[definition].trim(), ThemeColor::Muted);
        writer.end_line();
    }
    writer.rows
}

/// The rule above a piece of code.
pub fn code_heading(language: &str, width: usize) -> Line {
    let mut label = Line::default();
    if !language.is_empty() {
        label = Line::new(format!("{language} "), ThemeColor::Muted).clipped(width);
    }

    label.ruled_to(width)
}

/// Where each `[label]: address` lies, in order.
fn link_definitions(parser: &Parser) -> Vec<Range<usize>> {
    let definitions = parser.reference_definitions().iter();
    let mut spans: Vec<_> = definitions
        .map(|(_, definition)| definition.span.clone())
        .collect();
    spans.sort_by_key(|span| span.start);
    spans
}

/// A block that indents the blocks inside it.
enum Container {
    Quote,
    Item {
        /// The bullet or the number, until the item's first row has taken it.
        marker: Option<String>,
        indent: usize,
    },
}

impl Container {
    fn indent(&self) -> usize {
        match self {
            Self::Quote => 2,
            Self::Item { indent, .. } => *indent,
        }
    }
}

enum List {
    Bulleted,
    Numbered { next: u64 },
}

/// A link whose text is being written.
struct OpenLink {
    url: String,
    /// Where its text starts in the current line.
    text_start: usize,
}

/// Turns the parser's events into rows.
#[derive(Default)]
struct Writer {
    width: usize,
    coloring: Coloring,
    rows: Vec<Line>,
    /// The text since the last line break, not yet wrapped.
    line: Line,
    /// A block has ended, so a blank row comes before the next.
    wants_gap: bool,

    // What is open, innermost last.
    styles: Vec<Style>,
    containers: Vec<Container>,
    lists: Vec<List>,
    links: Vec<OpenLink>,
    code: Option<CodeBlock>,
    table: Option<MarkdownTable>,
}

impl Writer {
    fn event(&mut self, event: Event) {
        let style = self.style();
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => match &mut self.code {
                Some(block) => block.code.push_str(&text),
                None => self.line.push(&text, style),
            },
            Event::Code(code) => self.line.push(&code, ThemeColor::Code.with(style.face)),
            // Prompts and answers are full of XML tags, which are meant to be read.
            Event::Html(html) => {
                self.line.push(html.trim_end_matches(['\n', '\r']), style);
                self.end_line();
            }
            Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.line.push(&text, style),
            // Models break lines where they mean to.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::Rule => {
                self.start_block();
                self.push_row(code_heading("", self.room()));
                self.end_block();
            }
            Event::TaskListMarker(is_done) => {
                let checkbox = if is_done { "☑ " } else { "☐ " };
                self.line.push(checkbox, ThemeColor::Muted);
            }
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.start_block(),
            Tag::Heading { level, .. } => {
                self.start_block();
                let face = match level {
                    HeadingLevel::H1 => Face::BOLD | Face::UNDERLINE,
                    _ => Face::BOLD,
                };
                self.push_style(ThemeColor::Heading, face);
            }
            Tag::BlockQuote(_) => {
                self.start_block();
                self.containers.push(Container::Quote);
                self.push_style(ThemeColor::Muted, Face::empty());
            }
            Tag::CodeBlock(kind) => {
                self.start_block();
                self.code = Some(CodeBlock::opened_by(&kind));
            }
            Tag::List(first_number) => {
                self.start_block();
                self.lists.push(match first_number {
                    Some(next) => List::Numbered { next },
                    None => List::Bulleted,
                });
            }
            Tag::Item => self.start_item(),
            Tag::Table(alignments) => {
                self.start_block();
                self.table = Some(MarkdownTable::new(alignments));
            }
            Tag::TableHead => self.start_table_row(Face::BOLD),
            Tag::TableRow => self.start_table_row(Face::empty()),
            Tag::Emphasis => self.push_face(Face::ITALIC),
            Tag::Strong => self.push_face(Face::BOLD),
            Tag::Strikethrough => self.push_face(Face::STRUCK),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.push_style(ThemeColor::Link, Face::UNDERLINE);
                self.links.push(OpenLink {
                    url: dest_url.into_string(),
                    text_start: self.line.text().len(),
                });
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_block();
            }
            TagEnd::BlockQuote(_) => {
                self.end_block();
                self.styles.pop();
                self.containers.pop();
            }
            TagEnd::CodeBlock => self.end_code_block(),
            TagEnd::List(_) => {
                self.lists.pop();
                if self.lists.is_empty() {
                    self.wants_gap = true;
                }
            }
            TagEnd::Item => self.end_item(),
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.push_cell(mem::take(&mut self.line));
                }
            }
            TagEnd::Table => self.end_table(),
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::TableHead
            | TagEnd::TableRow => {
                self.styles.pop();
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    /// Changes the colour, and adds to the face.
    fn push_style(&mut self, color: ThemeColor, face: Face) {
        self.styles.push(color.with(self.style().face | face));
    }

    fn push_face(&mut self, face: Face) {
        self.push_style(self.style().color, face);
    }

    fn start_item(&mut self) {
        self.start_block();

        let is_odd_level = self.lists.len() % 2 == 1;
        let marker = match self.lists.last_mut() {
            Some(List::Numbered { next }) => {
                let marker = format!("{next}. ");
                *next += 1;
                marker
            }
            Some(List::Bulleted) if is_odd_level => "• ".to_owned(),
            _ => "◦ ".to_owned(),
        };
        self.containers.push(Container::Item {
            indent: marker.chars().count(),
            marker: Some(marker),
        });
    }

    fn end_item(&mut self) {
        self.end_line();

        // An empty item still shows its marker.
        if let Some(Container::Item { marker, .. }) = self.containers.last()
            && marker.is_some()
        {
            self.push_row(Line::default());
        }
        self.containers.pop();
    }

    fn end_code_block(&mut self) {
        let Some(block) = self.code.take() else {
            return;
        };
        let room = self.room();
        self.push_row(code_heading(&block.language, room));

        let mut highlighter = self.coloring.highlighter(&block.language);
        for line in block.code.lines() {
            self.push_rows(highlighter.line(line).folded(room));
        }
        self.wants_gap = true;
    }

    fn start_table_row(&mut self, face: Face) {
        self.push_face(face);
        if let Some(table) = &mut self.table {
            table.start_row();
        }
    }

    fn end_table(&mut self) {
        if let Some(table) = self.table.take() {
            self.push_rows(table.lines(self.room()));
        }
        self.wants_gap = true;
    }

    fn end_link(&mut self) {
        self.styles.pop();
        let Some(link) = self.links.pop() else {
            return;
        };

        // The address is always shown: a link's text can say anything.
        let text = self.line.text().get(link.text_start..);
        if text != Some(&link.url) {
            let address = format!(" ({})", link.url);
            self.line.push(&address, ThemeColor::Muted);
        }
    }

    fn start_block(&mut self) {
        self.end_line();
        if mem::take(&mut self.wants_gap) && !self.rows.is_empty() {
            self.rows.push(self.margin(Markers::Hidden));
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.wants_gap = true;
    }

    /// Wraps the current line into rows. In a table the line is a cell, and stays.
    fn end_line(&mut self) {
        if self.line.is_empty() || self.table.is_some() {
            return;
        }
        let line = mem::take(&mut self.line);
        self.push_rows(line.wrapped(self.room()));
    }

    fn push_rows(&mut self, rows: Vec<Line>) {
        for row in rows {
            self.push_row(row);
        }
    }

    fn push_row(&mut self, row: Line) {
        if self.containers.is_empty() {
            self.rows.push(row);
            return;
        }

        self.rows.push(self.margin(Markers::Shown).then(&row));

        let depth = self.shown_depth();
        for container in &mut self.containers[..depth] {
            if let Container::Item { marker, .. } = container {
                *marker = None;
            }
        }
    }

    /// How many of the containers indent. Nesting stops once it would take half the width.
    fn shown_depth(&self) -> usize {
        self.containers.len().min(self.width / 6)
    }

    /// The bars, markers and spaces at the left of a row.
    fn margin(&self, markers: Markers) -> Line {
        let mut margin = Line::default();
        for container in &self.containers[..self.shown_depth()] {
            match container {
                Container::Quote => margin.push(QUOTE_BAR, ThemeColor::Faint),
                Container::Item {
                    marker: Some(marker),
                    ..
                } if markers == Markers::Shown => margin.push(marker, ThemeColor::Muted),
                Container::Item { indent, .. } => {
                    margin.push(&" ".repeat(*indent), ThemeColor::Muted);
                }
            }
        }
        margin.clipped(self.width / 2)
    }

    /// The width that is left beside the margin.
    fn room(&self) -> usize {
        let containers = &self.containers[..self.shown_depth()];
        let margin: usize = containers.iter().map(Container::indent).sum();
        self.width - margin.min(self.width / 2)
    }
}

/// Whether a margin has the markers of items that have had no row yet.
#[derive(Clone, Copy, PartialEq)]
enum Markers {
    Shown,
    Hidden,
}
