//! A stretch of source text that is all shown in one way.

use std::borrow::Cow;

use super::{NumberedLine, ThemeColor};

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
    /// Changes to code in the named language.
    Diff(String),
    /// Code whose lines start with their numbers, which take up to `digits` cells.
    Listing {
        language: String,
        digits: usize,
    },
}

impl Form {
    /// `None` for what is not code.
    pub fn language(&self) -> Option<&str> {
        match self {
            Self::Code(language) | Self::Diff(language) | Self::Listing { language, .. } => {
                Some(language)
            }
            Self::Markdown | Self::Thinking | Self::Plain(_) | Self::Output(_) => None,
        }
    }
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

    /// Its text without the line numbers of a listing.
    pub fn unnumbered(&self) -> Cow<'_, str> {
        if !matches!(self.form, Form::Listing { .. }) {
            return Cow::Borrowed(&self.text);
        }

        let mut code = String::with_capacity(self.text.len());
        for line in self.text.split_inclusive('\n') {
            code.push_str(NumberedLine::parse(line).map_or(line, |line| line.code));
        }
        Cow::Owned(code)
    }
}
