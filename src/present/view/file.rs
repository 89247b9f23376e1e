//! The content of a file, as code in the language that its name implies.

use super::{View, muted_section};
use crate::text::paths::file_name;
use crate::text::{Form, NumberedLine, Section, figures};

/// The extension, or else the whole name, as with `Makefile`.
pub fn language_of(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit('.').next().unwrap_or(name)
}

pub fn section(path: &str, content: &str) -> Section {
    Section::code(language_of(path), content)
}

pub fn count_of_lines(content: &str) -> String {
    figures::count(content.lines().count(), "line")
}

/// The numbered lines with which a result starts.
pub struct Listing {
    bytes: usize,
    lines: usize,
    digits: usize,
    first_number: Option<usize>,
}

impl Listing {
    pub fn at_start_of(text: &str) -> Option<Self> {
        let mut listing = Self {
            bytes: 0,
            lines: 0,
            digits: 0,
            first_number: NumberedLine::parse(text)?.number.parse().ok(),
        };

        for line in text.split_inclusive('\n') {
            let Some(numbered) = NumberedLine::parse(line) else {
                break;
            };
            listing.bytes += line.len();
            listing.lines += 1;
            listing.digits = listing.digits.max(numbered.number.len());
        }
        Some(listing)
    }

    /// Adds `text` to the view of a call that read a file: the listing, and any remarks after it.
    pub fn add_to(&self, view: &mut View, mut text: String) {
        view.outcome = match self.first_number {
            Some(first @ 2..) => format!("lines {first}–{}", first + self.lines - 1),
            _ => figures::count(self.lines, "line"),
        };

        let remarks = muted_section(text[self.bytes..].trim());
        if !remarks.text.is_empty() {
            view.source = Some(text.clone());
            text.truncate(self.bytes);
        }

        let form = Form::Listing {
            language: language_of(&view.subject).to_owned(),
            digits: self.digits,
        };
        view.push_section(Section::new(form, text));
        view.push_section(remarks);
    }
}
