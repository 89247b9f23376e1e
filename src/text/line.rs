//! A line of styled text. It names colours by purpose, so no layout depends on the theme.

use std::ops::Range;

use strum::{Display, EnumCount, EnumString, VariantArray};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::sanitise::inert_line;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, EnumCount, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ThemeColor {
    #[default]
    Text,
    Muted,
    /// Rules, borders and the empty part of a bar.
    Faint,
    Accent,
    Prompt,
    /// This colour means the advisor and nothing else.
    Advisor,
    Executor,
    Tool,
    Good,
    Warning,
    Error,
    Heading,
    Link,
    Code,
    Keyword,
    String,
    Number,
    Comment,
    Function,
    Type,
    /// A background, behind the chosen row of a list.
    Selection,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Face: u8 {
        const BOLD = 1;
        const ITALIC = 1 << 1;
        const UNDERLINE = 1 << 2;
        const STRUCK = 1 << 3;
        const REVERSED = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub ink: ThemeColor,
    pub face: Face,
}

impl ThemeColor {
    pub fn with(self, face: Face) -> Style {
        Style { ink: self, face }
    }

    pub fn bold(self) -> Style {
        self.with(Face::BOLD)
    }
}

impl From<ThemeColor> for Style {
    fn from(ink: ThemeColor) -> Self {
        ink.with(Face::empty())
    }
}

/// Its text is always inert: there is no way in but through the sanitiser.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    text: String,
    /// Where each style ends.
    runs: Vec<(usize, Style)>,
}

pub fn width_of(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

/// The length in bytes of the longest start of `text` that fits in `width` cells.
fn fitting(text: &str, width: usize) -> usize {
    if text.as_bytes()[..text.len().min(width.saturating_add(1))].is_ascii() {
        return text.len().min(width);
    }
    let mut used = 0;
    let overflows = |(_, grapheme): &(usize, &str)| {
        used += grapheme.width();
        used > width
    };
    text.grapheme_indices(true)
        .find(overflows)
        .map_or(text.len(), |(at, _)| at)
}

/// Where the first row of `text` ends: after a space or beside a wide character if possible.
fn row_end(text: &str, width: usize, at_words: bool) -> usize {
    let fit = fitting(text, width).max(text.graphemes(true).next().map_or(0, str::len));
    let is_wide = |c: char| unicode_width::UnicodeWidthChar::width(c) == Some(2);
    if !at_words || fit == text.len() || text[fit..].starts_with(|c| c == ' ' || is_wide(c)) {
        return fit;
    }
    let indent = text.len() - text.trim_start_matches(' ').len();
    text[..fit]
        .rfind(' ')
        .filter(|&space| space > indent)
        .map_or(fit, |space| space + 1)
}

impl Line {
    pub fn new(text: impl AsRef<str>, style: impl Into<Style>) -> Self {
        Self::default().and(text, style)
    }

    pub fn and(mut self, text: impl AsRef<str>, style: impl Into<Style>) -> Self {
        self.push(text.as_ref(), style);
        self
    }

    pub fn then(mut self, other: &Self) -> Self {
        other
            .spans()
            .for_each(|(text, style)| self.push_inert(text, style));
        self
    }

    pub fn push(&mut self, text: &str, style: impl Into<Style>) {
        self.push_inert(&inert_line(text), style.into());
    }

    fn push_inert(&mut self, text: &str, style: Style) {
        self.text.push_str(text);
        match self.runs.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.1 == style => last.0 = self.text.len(),
            _ => self.runs.push((self.text.len(), style)),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn width(&self) -> usize {
        width_of(&self.text)
    }

    pub fn spans(&self) -> impl Iterator<Item = (&str, Style)> {
        let starts = std::iter::once(0).chain(self.runs.iter().map(|run| run.0));
        starts
            .zip(&self.runs)
            .map(|(start, &(end, style))| (&self.text[start..end], style))
    }

    fn slice(&self, range: Range<usize>) -> Self {
        let (mut part, mut start) = (Self::default(), range.start);
        for &(end, style) in &self.runs[self.runs.partition_point(|run| run.0 <= range.start)..] {
            part.push_inert(&self.text[start..end.min(range.end)], style);
            start = end;
            if end >= range.end {
                break;
            }
        }
        part
    }

    /// Without the spaces at its end.
    pub fn trimmed(&self) -> Self {
        self.slice(0..self.text.trim_end().len())
    }

    /// Cut to `width`, with an ellipsis if anything was lost.
    pub fn clipped(self, width: usize) -> Self {
        match width {
            _ if fitting(&self.text, width) == self.text.len() => self,
            0 => Self::default(),
            _ => self
                .slice(0..fitting(&self.text, width - 1))
                .and("…", ThemeColor::Muted),
        }
    }

    pub fn padded(self, width: usize) -> Self {
        let line = self.clipped(width);
        let gap = width.saturating_sub(line.width());
        line.and(" ".repeat(gap), ThemeColor::Text)
    }

    /// This line, with `right` against the right edge. If they collide, this one gives way.
    pub fn spread(self, right: &Self, width: usize) -> Self {
        let room = width.saturating_sub(right.width());
        self.clipped(room.saturating_sub(usize::from(!right.is_empty())))
            .padded(room)
            .then(right)
            .clipped(width)
    }

    pub fn wrapped(self, width: usize) -> Vec<Self> {
        self.rows(width, true)
    }

    /// Wraps at the edge, keeping every space: for code.
    pub fn folded(self, width: usize) -> Vec<Self> {
        self.rows(width, false)
    }

    fn rows(self, width: usize, at_words: bool) -> Vec<Self> {
        if fitting(&self.text, width) == self.text.len() {
            return vec![self];
        }
        let (mut rows, mut start) = (Vec::new(), 0);
        while start < self.text.len() {
            let end = start + row_end(&self.text[start..], width, at_words);
            rows.push(self.slice(start..end));
            start = if at_words {
                self.text.len() - self.text[end..].trim_start_matches(' ').len()
            } else {
                end
            };
        }
        rows
    }

    /// The same text with some ranges, given in order, in another style.
    pub fn marked(&self, ranges: impl Iterator<Item = Range<usize>>, style: Style) -> Self {
        let (mut line, mut done) = (Self::default(), 0);
        for range in ranges {
            line = line
                .then(&self.slice(done..range.start))
                .and(&self.text[range.clone()], style);
            done = range.end;
        }
        line.then(&self.slice(done..self.text.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_counts_cells_and_keeps_graphemes_whole() {
        let rows = |text, width| {
            Line::new(text, ThemeColor::Text)
                .wrapped(width)
                .iter()
                .map(|row| row.text().trim_end().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(rows("one two three", 7), ["one two", "three"]);
        assert_eq!(rows("abcdefgh", 3), ["abc", "def", "gh"]);
        assert_eq!(rows("日本語です", 5), ["日本", "語で", "す"]);
        assert_eq!(rows("👨‍👩‍👧👨‍👩‍👧", 3), ["👨‍👩‍👧", "👨‍👩‍👧"]);
        assert_eq!(rows("日本", 1), ["日", "本"]);
        assert_eq!(
            Line::new("日本語", ThemeColor::Text).clipped(4).text(),
            "日…"
        );
    }
}
