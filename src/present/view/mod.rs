//! What a row says: the same words for the screen, the exports and the clipboard.
//!
//! [`describe`] picks the view for a row's kind of block. Each kind has a file of its own.

mod advice;
mod answer;
mod excerpt;
mod file;
mod harness;
mod media;
mod notices;
mod object;
mod outcome;
mod tool_input;
mod tool_result;

use std::io;

pub use excerpt::{Excerpt, describe, describe_excerpt};
pub use media::{EmbeddedFile, embedded_file};
pub use outcome::{Ending, outcome};

use crate::json;
use crate::model::{Bodies, Conversation, EntryId};
use crate::present::rows;
use crate::text::diff::pretty;
use crate::text::{Form, Section, ThemeColor, markdown};

/// A subject is cut to this length, which is more than any screen shows.
const MAX_SUBJECT_BYTES: usize = 400;

/// The kind of card that a row is drawn as.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Look {
    Prompt,
    #[default]
    Answer,
    Thinking,
    Advisor,
    Tool {
        is_server: bool,
    },
    /// A title, with more behind a fold.
    Aside,
    /// A sentence that is always shown whole.
    Notice(ThemeColor),
}

/// What shows of a row while it is folded: the first lines of one section.
#[derive(Clone, Copy, Debug)]
pub struct Preview {
    pub section: usize,
    pub lines: usize,
}

/// A piece of code in a row.
pub struct Code {
    pub language: String,
    pub text: String,
}

/// One row in words, before any layout. Its text is as it was received, and not yet inert.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub look: Look,
    pub title: String,
    /// What the block is about: a command, a path, a query.
    pub subject: String,
    /// The subject is the path of a file.
    pub is_about_file: bool,
    /// How it came out, in a word or two.
    pub outcome: String,
    pub failed: bool,
    pub sections: Vec<Section>,
    pub preview: Option<Preview>,
    /// The source text, where that is not simply the last section.
    source: Option<String>,
}

impl View {
    pub fn notice(color: ThemeColor, text: impl Into<String>) -> Self {
        Self::untitled(Look::Notice(color), Section::new(Form::Plain(color), text))
    }

    fn prompt(text: impl Into<String>) -> Self {
        let body = Section::new(Form::Plain(ThemeColor::Prompt), text);
        Self::untitled(Look::Prompt, body)
    }

    /// A title and the first line of `text`, with all of it behind the fold.
    fn aside(title: &str, form: Form, text: &str) -> Self {
        Self::titled(Look::Aside, title, text).with_section(Section::new(form, text))
    }

    /// For what counsel has no better view of than its JSON.
    fn raw(title: &str, subject: &str, json: &str) -> Self {
        Self::titled(Look::Aside, title, subject).with_section(json_section(json))
    }

    fn untitled(look: Look, body: Section) -> Self {
        Self {
            look,
            sections: vec![body],
            ..Self::default()
        }
    }

    fn titled(look: Look, title: &str, subject: &str) -> Self {
        Self {
            look,
            title: title.to_owned(),
            subject: first_line(subject),
            ..Self::default()
        }
    }

    fn with_section(mut self, section: Section) -> Self {
        self.push_section(section);
        self
    }

    /// An empty section is left out.
    fn push_section(&mut self, section: Section) {
        if !section.text.is_empty() {
            self.sections.push(section);
        }
    }

    pub fn is_foldable(&self) -> bool {
        !self.sections.is_empty() && !matches!(self.look, Look::Notice(_))
    }

    pub fn starts_folded(&self) -> bool {
        matches!(self.look, Look::Thinking | Look::Tool { .. } | Look::Aside)
    }

    /// The block's own text, never wrapped or decorated.
    pub fn source_text(&self) -> Option<&str> {
        let text = match &self.source {
            Some(source) => source,
            None => &self.sections.last()?.text,
        };
        (!text.is_empty()).then_some(text)
    }

    /// Each piece of code, in order.
    pub fn code(&self) -> Vec<Code> {
        let mut pieces = Vec::new();
        for section in &self.sections {
            match &section.form {
                Form::Code(language) | Form::Listing { language, .. } => pieces.push(Code {
                    language: language.clone(),
                    text: section.unnumbered().into_owned(),
                }),
                Form::Diff(_) => pieces.push(Code {
                    language: "diff".into(),
                    text: section.text.clone(),
                }),
                Form::Output(_) => {}
                Form::Markdown | Form::Thinking | Form::Plain(_) => {
                    for block in markdown::code_blocks(&section.text) {
                        pieces.push(Code {
                            language: block.language,
                            text: block.code,
                        });
                    }
                }
            }
        }
        pieces
    }
}

/// A row's JSON as it was received: one block, or an array where the row joins several.
pub fn row_json(
    conversation: &Conversation,
    bodies: &dyn Bodies,
    row: EntryId,
) -> io::Result<String> {
    let mut blocks = Vec::new();
    for part in rows::parts(conversation, row) {
        blocks.push(conversation[part].json(bodies)?);
    }

    if blocks.len() == 1 {
        Ok(blocks.remove(0).into_owned())
    } else {
        Ok(json::array(blocks))
    }
}

/// With an ellipsis if there is more.
fn first_line(text: &str) -> String {
    let text = text.trim_start();
    let start = &text[..text.floor_char_boundary(MAX_SUBJECT_BYTES)];
    let line = start.lines().next().unwrap_or_default();

    if line.len() < text.trim_end().len() {
        format!("{line} …")
    } else {
        line.trim_end().to_owned()
    }
}

fn json_section(json: &str) -> Section {
    Section::code("json", pretty(json))
}

fn muted_section(text: impl Into<String>) -> Section {
    Section::new(Form::Plain(ThemeColor::Muted), text)
}
