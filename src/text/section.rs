//! A stretch of source text that is all shown in one way.

use super::{Line, ThemeColor};

/// How the text of a section is to be read.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Markdown,
    /// Markdown that stays in the background, as thinking does.
    Thinking,
    Plain(ThemeColor),
    /// A program's output, whose spaces matter.
    Output(ThemeColor),
    /// In the named language.
    Code(String),
    Diff,
}

/// Source text with its form. It is as it was received, and not yet inert.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub form: Form,
    pub text: String,
}

impl Section {
    pub fn new(form: Form, text: impl Into<String>) -> Self {
        Self {
            form,
            text: text.into(),
        }
    }

    pub fn code(language: &str, text: impl Into<String>) -> Self {
        Self::new(Form::Code(language.to_owned()), text)
    }

    pub fn is_markdown(&self) -> bool {
        matches!(self.form, Form::Markdown | Form::Thinking)
    }

    /// One of its lines, without the cost of highlighting or Markdown.
    pub fn plain_line(&self, line: &str) -> Line {
        let color = match self.form {
            Form::Plain(color) | Form::Output(color) => color,
            Form::Diff if line.starts_with('+') => ThemeColor::Good,
            Form::Diff if line.starts_with('-') => ThemeColor::Error,
            _ => ThemeColor::Muted,
        };
        Line::new(line, color)
    }
}
