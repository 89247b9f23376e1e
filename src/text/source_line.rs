//! One line of code, of a diff or of a numbered file, with its margin.

use super::diff::HUNK_SEPARATOR;
use super::highlight::Highlighter;
use super::{Form, Line, ThemeColor};

/// No file has a line whose number, with the spaces before it, is longer.
const MAX_NUMBER_BYTES: usize = 12;

/// A line in its colours, before it is fitted to a width.
#[derive(Clone, Debug, Default)]
pub struct SourceLine {
    /// Its number, or its sign in a diff.
    pub margin: Line,
    pub text: Line,
    pub background: Option<ThemeColor>,
}

impl SourceLine {
    /// `highlighter` has had the lines before this one. The default one leaves code uncoloured.
    pub fn new(form: &Form, line: &str, highlighter: &mut Highlighter) -> Self {
        match form {
            Form::Markdown | Form::Thinking => Self::bare(Line::new(line, ThemeColor::Muted)),
            Form::Plain(color) | Form::Output(color) => Self::bare(Line::new(line, *color)),
            Form::Code(_) => Self::bare(highlighter.line(line)),
            Form::Diff(_) => Self::of_diff(line, highlighter),
            Form::Listing { digits, .. } => {
                let NumberedLine { number, code } =
                    NumberedLine::parse(line).unwrap_or(NumberedLine {
                        number: "",
                        code: line,
                    });
                Self {
                    margin: Line::new(format!("{number:>digits$}  "), ThemeColor::Comment),
                    ..Self::bare(highlighter.line(code))
                }
            }
        }
    }

    fn bare(text: Line) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// Only the new side is highlighted, since the two sides together are no valid code.
    fn of_diff(line: &str, highlighter: &mut Highlighter) -> Self {
        if line == HUNK_SEPARATOR.trim_end() {
            highlighter.restart();
            return Self::bare(Line::new(line, ThemeColor::Comment));
        }

        match line.split_at_checked(1) {
            Some(("+", code)) => Self {
                margin: Line::new("+ ", ThemeColor::Good.bold()),
                text: highlighter.line(code),
                background: Some(ThemeColor::Added),
            },
            Some(("-", code)) => Self {
                margin: Line::new("- ", ThemeColor::Error.bold()),
                text: Line::new(code, ThemeColor::Error),
                background: Some(ThemeColor::Removed),
            },
            _ => Self {
                margin: Line::spaces(2),
                ..Self::bare(highlighter.line(line.strip_prefix(' ').unwrap_or(line)))
            },
        }
    }

    /// On one row, cut at `width`.
    pub fn clipped(&self, width: usize) -> Line {
        let line = self.margin.clone().then(&self.text);
        self.filled(line.clipped(width), width)
    }

    /// On as many rows as it takes, all clear of the margin.
    pub fn folded(mut self, width: usize) -> Vec<Line> {
        let text = std::mem::take(&mut self.text);
        if self.margin.is_empty() {
            return text.folded(width);
        }

        let indent = self.margin.width();
        let mut margin = self.margin.clone();
        let mut rows = Vec::new();
        for row in text.folded(width.saturating_sub(indent).max(1)) {
            rows.push(self.filled(margin.then(&row), width));
            margin = Line::spaces(indent);
        }
        rows
    }

    fn filled(&self, row: Line, width: usize) -> Line {
        match self.background {
            Some(background) => row.padded(width).on(background),
            None => row,
        }
    }
}

/// A line as `cat -n` prints it, or with an arrow in place of the tab.
pub struct NumberedLine<'a> {
    pub number: &'a str,
    pub code: &'a str,
}

impl<'a> NumberedLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let start = &line[..line.floor_char_boundary(MAX_NUMBER_BYTES + '→'.len_utf8())];
        let (at, separator) = start.match_indices(['\t', '→']).next()?;
        let number = line[..at].trim_start_matches(' ');

        // An arrow alone is evidence enough, so a log whose words and digits were masked reads too.
        let is_number = match separator {
            "→" => number.bytes().all(|byte| byte.is_ascii_alphanumeric()),
            _ => number.bytes().all(|byte| byte.is_ascii_digit()),
        };
        let code = &line[at + separator.len()..];
        (is_number && !number.is_empty()).then_some(Self { number, code })
    }
}
