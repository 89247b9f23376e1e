//! The conversation as Markdown.
//!
//! The file is a series of [`Block`]s with a blank line after each. A block can only be made in
//! ways that keep outside text from being live in a viewer, or from reaching into the next block.

use std::io::{self, Write};

use super::Export;
use super::parts::{Part, Place, Row, entry_places, places, render_parts};
use crate::present::view::{Look, View};
use crate::text::markdown::{fenced, inline_code, self_contained, separator_between};
use crate::text::sanitise::{inert, inert_line};
use crate::text::{Form, Section};

pub fn write(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = BlockWriter::new(out);
    writer.write(vec![
        Block::heading(&export.title()),
        Block::line(&export.cost_line()),
    ])?;
    write_places(export, &places(export), writer)
}

pub fn write_blocks(export: &Export, out: &mut dyn Write) -> io::Result<()> {
    write_places(export, &entry_places(export), BlockWriter::new(out))
}

fn write_places(export: &Export, places: &[Place], mut writer: BlockWriter) -> io::Result<()> {
    render_parts(
        export,
        places,
        |_| (),
        |part, ()| blocks_of(part),
        |blocks| writer.write(blocks),
    )
}

/// Markdown that is inert and self-contained.
struct Block(String);

impl Block {
    fn markdown(source: &str) -> Self {
        Self(self_contained(&inert(source)))
    }

    fn line(source: &str) -> Self {
        Self(self_contained(&inert_line(source)))
    }

    fn heading(title: &str) -> Self {
        Self::line(&format!("# {title}"))
    }

    fn code(language: &str, code: &str) -> Self {
        // The language may be a file's extension, and so be anything.
        let is_a_name = language.chars().all(char::is_alphanumeric);
        let language = if is_a_name { language } else { "" };
        Self(fenced(language, &inert(code)))
    }

    fn section(section: &Section) -> Self {
        let text = section.text.trim_end();
        match &section.form {
            Form::Markdown | Form::Thinking | Form::Plain(_) => Self::markdown(text),
            Form::Code(language) => Self::code(language, text),
            Form::Listing { language, .. } => Self::code(language, section.unnumbered().trim_end()),
            Form::Diff(_) => Self::code("diff", text),
            Form::Output(_) => Self::code("", text),
        }
    }

    /// The quote marks are added first, since they move the tab stops that decide what is code.
    fn quote(paragraphs: &[&str]) -> Self {
        let text = paragraphs.join("\n\n");

        let mut quoted = String::with_capacity(text.len());
        for line in inert(&text).trim_end().lines() {
            let mark = if line.is_empty() { ">" } else { "> " };
            quoted.extend([mark, line, "\n"]);
        }
        Self(self_contained(quoted.trim_end()))
    }
}

/// Writes blocks in order, and keeps each from being taken for more of the one before it.
struct BlockWriter<'a> {
    out: &'a mut dyn Write,
    /// The last block that was not blank.
    previous: String,
}

impl<'a> BlockWriter<'a> {
    fn new(out: &'a mut dyn Write) -> Self {
        Self {
            out,
            previous: String::new(),
        }
    }

    fn write(&mut self, blocks: Vec<Block>) -> io::Result<()> {
        for Block(text) in blocks {
            let separator = separator_between(&self.previous, &text);
            write!(self.out, "{separator}{text}\n\n")?;

            if !text.trim_ascii_start().is_empty() {
                self.previous = text;
            }
        }
        Ok(())
    }
}

fn blocks_of(part: Part) -> Vec<Block> {
    match part {
        Part::ThreadHeading(heading) => vec![Block::heading(&heading)],
        Part::Row(row) => row_blocks(&row),
        Part::TurnFooter(facts) => vec![Block::line(&format!("*{facts}*"))],
    }
}

fn row_blocks(row: &Row) -> Vec<Block> {
    let view = &row.view;

    let mut blocks = Vec::new();
    match view.look {
        Look::Answer => {}
        Look::Prompt => blocks.push(Block::line("## Prompt")),
        Look::Tool { .. } | Look::Aside => blocks.push(Block::line(&title_line(row))),
        Look::Thinking | Look::Advisor => return vec![quoted(Some(&title_line(row)), view)],
        Look::Notice(_) => return vec![quoted(None, view)],
    }
    blocks.extend(view.sections.iter().map(Block::section));
    blocks
}

/// For the rows that are all prose, and no part of the answer.
fn quoted(title: Option<&str>, view: &View) -> Block {
    let mut paragraphs = Vec::from_iter(title);
    for section in &view.sections {
        paragraphs.push(section.text.trim_end());
    }
    Block::quote(&paragraphs)
}

/// ``**Bash** ` cargo test ` · failed``.
fn title_line(row: &Row) -> String {
    let view = &row.view;
    let mut line = format!("**{}**", view.title);

    // Any subject but a tool's only repeats the first line of the text below it.
    let is_news = matches!(view.look, Look::Tool { .. }) || view.sections.is_empty();
    if is_news && !view.subject.is_empty() {
        line.push(' ');
        line.push_str(&inline_code(&inert_line(&view.subject)));
    }
    if !row.facts.is_empty() {
        line.push_str(" · ");
        line.push_str(&row.facts);
    }
    inert_line(&line).into_owned()
}
