//! One piece of Markdown as lines.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::highlight::Highlighter;
use super::{Face, Line, Style, ThemeColor};

pub const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

enum Container {
    Quote,
    /// The marker is taken by the item's first line.
    Item {
        marker: Option<String>,
        indent: usize,
    },
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Vec<Line>,
    current: Line,
    styles: Vec<Style>,
    containers: Vec<Container>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    links: Vec<(String, usize)>,
    code: Option<(Highlighter, String)>,
    table: Option<(Vec<Alignment>, Vec<Vec<Line>>)>,
    wants_gap: bool,
}

pub fn render(source: &str, width: usize, base: Style) -> Vec<Line> {
    let mut writer = Writer {
        width,
        styles: vec![base],
        ..Writer::default()
    };
    let parser = Parser::new_ext(source, OPTIONS);
    // Pieces are parsed apart, so a definition that another piece uses must at least be visible.
    let mut definitions: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, definition)| definition.span.clone())
        .collect();
    definitions.sort_by_key(|span| span.start);
    parser.for_each(|event| writer.event(event));
    writer.flush();
    for span in definitions {
        writer.current.push(source[span].trim(), ThemeColor::Muted);
        writer.flush();
    }
    writer.lines
}

/// The rule above a piece of code.
pub fn code_heading(language: &str, width: usize) -> Line {
    let label = Line::new(
        if language.is_empty() {
            String::new()
        } else {
            format!("{language} ")
        },
        ThemeColor::Muted,
    )
    .clipped(width);
    let rule = "─".repeat(width.saturating_sub(label.width()));
    label.and(rule, ThemeColor::Faint)
}

pub fn language_of(info: &str) -> &str {
    info.trim()
        .split([' ', ',', '{', ':'])
        .next()
        .unwrap_or_default()
}

/// The language and the source of each fenced block.
pub fn fences(source: &str) -> Vec<(String, String)> {
    let (mut fences, mut is_inside) = (Vec::<(String, String)>::new(), false);
    for event in Parser::new_ext(source, OPTIONS) {
        match (event, fences.last_mut()) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let language = if let CodeBlockKind::Fenced(info) = &kind {
                    language_of(info)
                } else {
                    ""
                };
                fences.push((language.to_owned(), String::new()));
                is_inside = true;
            }
            (Event::Text(text), Some((_, code))) if is_inside => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), Some((_, code))) => {
                code.truncate(code.strip_suffix('\n').unwrap_or(code).len());
                is_inside = false;
            }
            _ => {}
        }
    }
    fences
}

impl Writer {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn push_style(&mut self, ink: Option<ThemeColor>, face: Face) {
        let style = self.style();
        self.styles.push(Style {
            ink: ink.unwrap_or(style.ink),
            face: style.face | face,
        });
    }

    fn event(&mut self, event: Event) {
        let style = self.style();
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => match &mut self.code {
                Some((_, code)) => code.push_str(&text),
                None => self.current.push(&text, style),
            },
            Event::Code(code) => self.current.push(&code, ThemeColor::Code.with(style.face)),
            // Prompts and answers are full of XML tags, which are meant to be read.
            Event::Html(html) => {
                self.current
                    .push(html.trim_end_matches(['\n', '\r']), style);
                self.flush();
            }
            Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.current.push(&text, style),
            // Models break lines where they mean to.
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::Rule => {
                self.open_block();
                self.emit(code_heading("", self.room()));
                self.wants_gap = true;
            }
            Event::TaskListMarker(done) => self
                .current
                .push(if done { "☑ " } else { "☐ " }, ThemeColor::Muted),
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.open_block(),
            Tag::Heading { level, .. } => {
                self.open_block();
                self.push_style(
                    Some(ThemeColor::Heading),
                    if level == HeadingLevel::H1 {
                        Face::BOLD | Face::UNDERLINE
                    } else {
                        Face::BOLD
                    },
                );
            }
            Tag::BlockQuote(_) => {
                self.open_block();
                self.containers.push(Container::Quote);
                self.push_style(Some(ThemeColor::Muted), Face::empty());
            }
            Tag::CodeBlock(kind) => {
                self.open_block();
                let language = if let CodeBlockKind::Fenced(info) = &kind {
                    language_of(info)
                } else {
                    ""
                };
                self.emit(code_heading(language, self.room()));
                self.code = Some((Highlighter::new(language), String::new()));
            }
            Tag::List(first) => {
                self.open_block();
                self.lists.push(first);
            }
            Tag::Item => {
                self.open_block();
                let bullet = ["• ", "◦ "][(self.lists.len() + 1) % 2];
                let number = self
                    .lists
                    .last_mut()
                    .and_then(|next| next.replace((*next)? + 1));
                let marker = number.map_or(bullet.to_owned(), |number| format!("{number}. "));
                self.containers.push(Container::Item {
                    indent: marker.chars().count(),
                    marker: Some(marker),
                });
            }
            Tag::Table(alignments) => {
                self.open_block();
                self.table = Some((alignments, Vec::new()));
            }
            Tag::TableHead | Tag::TableRow => {
                self.push_style(
                    None,
                    if tag == Tag::TableHead {
                        Face::BOLD
                    } else {
                        Face::empty()
                    },
                );
                self.table
                    .iter_mut()
                    .for_each(|(_, rows)| rows.push(Vec::new()));
            }
            Tag::Emphasis => self.push_style(None, Face::ITALIC),
            Tag::Strong => self.push_style(None, Face::BOLD),
            Tag::Strikethrough => self.push_style(None, Face::STRUCK),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.push_style(Some(ThemeColor::Link), Face::UNDERLINE);
                self.links
                    .push((dest_url.into_string(), self.current.text().len()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.close_block(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.close_block();
            }
            TagEnd::BlockQuote(_) => {
                self.close_block();
                self.styles.pop();
                self.containers.pop();
            }
            TagEnd::CodeBlock => {
                let (mut highlighter, code) = self.code.take().unwrap_or_default();
                let room = self.room();
                code.lines()
                    .flat_map(|line| highlighter.line(line).folded(room))
                    .for_each(|row| self.emit(row));
                self.wants_gap = true;
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.wants_gap |= self.lists.is_empty();
            }
            TagEnd::Item => {
                self.flush();
                if matches!(
                    self.containers.last(),
                    Some(Container::Item {
                        marker: Some(_),
                        ..
                    })
                ) {
                    self.emit(Line::default());
                }
                self.containers.pop();
            }
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.current);
                self.table
                    .as_mut()
                    .and_then(|(_, rows)| rows.last_mut())
                    .into_iter()
                    .for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => {
                let (alignments, rows) = self.table.take().unwrap_or_default();
                table(&alignments, &rows, self.room())
                    .into_iter()
                    .for_each(|line| self.emit(line));
                self.wants_gap = true;
            }
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                // The address is always shown: a link's text can say anything.
                if let Some((url, _)) = self
                    .links
                    .pop()
                    .filter(|(url, start)| self.current.text().get(*start..) != Some(url))
                {
                    self.current.push(&format!(" ({url})"), ThemeColor::Muted);
                }
            }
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

    fn open_block(&mut self) {
        self.flush();
        if std::mem::take(&mut self.wants_gap) && !self.lines.is_empty() {
            let bars = self.prefix(false);
            self.lines.push(bars);
        }
    }

    fn close_block(&mut self) {
        self.flush();
        self.wants_gap = true;
    }

    /// Nesting stops indenting once it has taken half the width.
    fn prefix(&mut self, takes_markers: bool) -> Line {
        let mut prefix = Line::default();
        for container in self.containers.iter_mut().take(self.width / 6) {
            match container {
                Container::Quote => prefix.push("│ ", ThemeColor::Faint),
                Container::Item { marker, indent } => prefix.push(
                    &marker
                        .take_if(|_| takes_markers)
                        .unwrap_or_else(|| " ".repeat(*indent)),
                    ThemeColor::Muted,
                ),
            }
        }
        prefix.clipped(self.width / 2)
    }

    fn room(&self) -> usize {
        let indent = |container: &Container| {
            if let Container::Item { indent, .. } = container {
                *indent
            } else {
                2
            }
        };
        self.width
            - self
                .containers
                .iter()
                .take(self.width / 6)
                .map(indent)
                .sum::<usize>()
                .min(self.width / 2)
    }

    fn emit(&mut self, line: Line) {
        let line = if self.containers.is_empty() {
            line
        } else {
            self.prefix(true).then(&line)
        };
        self.lines.push(line);
    }

    fn flush(&mut self) {
        if !self.current.is_empty() && self.table.is_none() {
            std::mem::take(&mut self.current)
                .wrapped(self.room())
                .into_iter()
                .for_each(|row| self.emit(row));
        }
    }
}

fn table(alignments: &[Alignment], rows: &[Vec<Line>], room: usize) -> Vec<Line> {
    const GAP: usize = 3;
    const NARROWEST: usize = 4;
    let natural = |column| {
        rows.iter()
            .filter_map(|row: &Vec<Line>| row.get(column))
            .map(Line::width)
            .max()
            .unwrap_or(0)
            .max(1)
    };
    let mut widths: Vec<_> = (0..alignments.len()).map(natural).collect();
    let available = room.saturating_sub(GAP * widths.len().saturating_sub(1));
    // The widest columns give way first.
    let Some(cap) = (NARROWEST..=room)
        .rev()
        .find(|&cap| widths.iter().map(|&width| width.min(cap)).sum::<usize>() <= available)
    else {
        let listed = |row: &Vec<Line>| {
            row.iter().fold(Line::default(), |line, cell| {
                line.then(cell).and(" │ ", ThemeColor::Faint)
            })
        };
        return rows
            .iter()
            .flat_map(|row| listed(row).wrapped(room))
            .collect();
    };
    widths.iter_mut().for_each(|width| *width = cap.min(*width));
    let mut lines = Vec::new();
    for (number, row) in rows.iter().enumerate() {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| cell.clone().wrapped(width))
            .collect();
        for depth in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let mut line = Line::default();
            for (column, (cell, &width)) in cells.iter().zip(&widths).enumerate() {
                let part = cell.get(depth).cloned().unwrap_or_default();
                let slack = width.saturating_sub(part.width());
                let lead = match alignments[column] {
                    Alignment::Right => slack,
                    Alignment::Center => slack / 2,
                    _ => 0,
                };
                line = line
                    .and(if column > 0 { " │ " } else { "" }, ThemeColor::Faint)
                    .and(" ".repeat(lead), ThemeColor::Text)
                    .then(&part.padded(width - lead));
            }
            lines.push(line);
        }
        if number == 0 {
            lines.push(Line::new(
                widths
                    .iter()
                    .map(|&width| "─".repeat(width))
                    .collect::<Vec<_>>()
                    .join("─┼─"),
                ThemeColor::Faint,
            ));
        }
    }
    lines
}
