//! A line of styled text.

use std::ops::Range;

use super::sanitise::inert_line;
use super::width::{fitting_len, row_end_at_edge, row_end_at_word, width_of};
use super::{Face, Style, ThemeColor};

/// One row of styled text. It is always inert: there is no way in but through the sanitiser.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    text: String,
    runs: Vec<StyleRun>,
}

/// A style that holds from the end of the run before it up to the byte `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct StyleRun {
    end: usize,
    style: Style,
}

impl Line {
    pub fn new(text: impl AsRef<str>, style: impl Into<Style>) -> Self {
        Self::default().and(text, style)
    }

    /// A line of `width` spaces.
    pub fn spaces(width: usize) -> Self {
        Self::default().and_spaces(width)
    }

    /// A faint rule.
    pub fn rule(width: usize) -> Self {
        Self::new("─".repeat(width), ThemeColor::Faint)
    }

    /// This line with more text after it.
    pub fn and(mut self, text: impl AsRef<str>, style: impl Into<Style>) -> Self {
        self.push(text.as_ref(), style);
        self
    }

    fn and_spaces(mut self, count: usize) -> Self {
        if count > 0 {
            self.text.extend(std::iter::repeat_n(' ', count));
            self.end_run(ThemeColor::Text.into());
        }
        self
    }

    /// This line with another after it.
    pub fn then(mut self, other: &Self) -> Self {
        self.append(other);
        self
    }

    pub fn push(&mut self, text: &str, style: impl Into<Style>) {
        self.push_inert(&inert_line(text), style.into());
    }

    pub fn append(&mut self, other: &Self) {
        self.text.reserve(other.text.len());
        self.runs.reserve(other.runs.len());

        for (text, style) in other.spans() {
            self.push_inert(text, style);
        }
    }

    fn push_inert(&mut self, text: &str, style: Style) {
        if text.is_empty() {
            return;
        }

        self.text.push_str(text);
        self.end_run(style);
    }

    /// Gives a style to the text that follows the last run.
    fn end_run(&mut self, style: Style) {
        let end = self.text.len();
        match self.runs.last_mut() {
            Some(last) if last.style == style => last.end = end,
            _ => self.runs.push(StyleRun { end, style }),
        }
    }

    /// This line on a background.
    pub fn on(mut self, background: ThemeColor) -> Self {
        for run in &mut self.runs {
            run.style.background = Some(background);
        }
        self
    }

    pub fn bold(mut self) -> Self {
        for run in &mut self.runs {
            run.style.face |= Face::BOLD;
        }
        self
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

    /// Each stretch of text with its style.
    pub fn spans(&self) -> impl Iterator<Item = (&str, Style)> {
        let mut start = 0;
        self.runs.iter().map(move |run| {
            let text = &self.text[start..run.end];
            start = run.end;
            (text, run.style)
        })
    }

    fn fits(&self, width: usize) -> bool {
        fitting_len(&self.text, width) == self.text.len()
    }

    fn slice(&self, range: Range<usize>) -> Self {
        let first_run = self.runs.partition_point(|run| run.end <= range.start);

        let mut part = Self::default();
        let mut start = range.start;
        for run in &self.runs[first_run..] {
            part.push_inert(&self.text[start..run.end.min(range.end)], run.style);
            if run.end >= range.end {
                break;
            }
            start = run.end;
        }
        part
    }

    /// Without the spaces at its end.
    pub fn trimmed(&self) -> Self {
        self.slice(0..self.text.trim_end().len())
    }

    /// Cut to `width`, with an ellipsis if anything was lost.
    pub fn clipped(self, width: usize) -> Self {
        if self.fits(width) {
            return self;
        }
        if width == 0 {
            return Self::default();
        }

        let kept = fitting_len(&self.text, width - 1);
        let kept = start_of_price_across(&self.text, kept).unwrap_or(kept);
        self.slice(0..kept).and("…", ThemeColor::Muted)
    }

    /// Cut or filled with spaces to exactly `width`.
    pub fn padded(self, width: usize) -> Self {
        let line = self.clipped(width);
        let gap = width.saturating_sub(line.width());
        line.and_spaces(gap)
    }

    /// This line, with `right` against the right edge. If they collide, this one gives way.
    pub fn spread(self, right: &Self, width: usize) -> Self {
        let room = width.saturating_sub(right.width());
        let gap = if right.is_empty() { 0 } else { 1 };

        let left = self.clipped(room.saturating_sub(gap)).padded(room);
        left.then(right).clipped(width)
    }

    /// With spaces before it, up to `width`. A wider line is not cut, since it may be a figure.
    pub fn right_aligned(self, width: usize) -> Self {
        Self::spaces(width.saturating_sub(self.width())).then(&self)
    }

    /// With a rule after it, up to `width`.
    pub fn ruled_to(self, width: usize) -> Self {
        let left = width.saturating_sub(self.width());
        self.then(&Self::rule(left))
    }

    /// As [`Self::spread`], with a rule between the two: the heading of a section.
    pub fn ruled(self, right: &Self, width: usize) -> Self {
        let gap = usize::from(!right.is_empty());
        let room = width.saturating_sub(right.width() + gap);
        if self.width() + 1 >= room {
            return self.spread(right, width);
        }
        self.and_spaces(1)
            .ruled_to(room)
            .and_spaces(gap)
            .then(right)
    }

    /// Wraps between words, dropping the spaces at each break: for prose.
    pub fn wrapped(self, width: usize) -> Vec<Self> {
        if self.fits(width) {
            return vec![self];
        }

        let mut rows = Vec::new();
        let mut start = 0;
        while start < self.text.len() {
            let end = start + row_end_at_word(&self.text[start..], width);
            rows.push(self.slice(start..end));

            let rest = self.text[end..].trim_start_matches(' ');
            start = self.text.len() - rest.len();
        }
        rows
    }

    /// Wraps at the edge, keeping every space: for code.
    pub fn folded(self, width: usize) -> Vec<Self> {
        if self.fits(width) {
            return vec![self];
        }

        let mut rows = Vec::new();
        let mut start = 0;
        while start < self.text.len() {
            let end = start + row_end_at_edge(&self.text[start..], width);
            rows.push(self.slice(start..end));
            start = end;
        }
        rows
    }

    /// The same text with some ranges, given in order, in another style.
    pub fn marked(&self, ranges: impl Iterator<Item = Range<usize>>, style: Style) -> Self {
        let mut line = Self::default();
        let mut done = 0;
        for range in ranges {
            line.append(&self.slice(done..range.start));
            done = range.end;
            line.push_inert(&self.text[range], style);
        }
        line.then(&self.slice(done..self.text.len()))
    }
}

/// A price is left out whole, since `$12…` for `$120.00` would be read as another one.
fn start_of_price_across(text: &str, cut: usize) -> Option<usize> {
    let is_in_a_number = |character: char| character.is_ascii_digit() || ".,".contains(character);

    let (before, after) = text.split_at(cut);
    let before_price = before.trim_end_matches(is_in_a_number).strip_suffix('$')?;
    let goes_on = after
        .trim_start_matches(['.', ','])
        .starts_with(|next: char| next.is_ascii_digit());
    goes_on.then(|| before_price.trim_end_matches(['~', '≥']).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str) -> Line {
        Line::new(text, ThemeColor::Text)
    }

    fn wrap(text: &str, width: usize) -> Vec<String> {
        let rows = plain(text).wrapped(width);
        rows.iter().map(|row| row.trimmed().text).collect()
    }

    #[test]
    fn wrapping_counts_cells_and_keeps_graphemes_whole() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("abcdefgh", 3), ["abc", "def", "gh"]);
        assert_eq!(wrap("日本語です", 5), ["日本", "語で", "す"]);
        assert_eq!(wrap("👨‍👩‍👧👨‍👩‍👧", 3), ["👨‍👩‍👧", "👨‍👩‍👧"]);
        assert_eq!(wrap("日本", 1), ["日", "本"]);
    }

    #[test]
    fn clipping_leaves_room_for_the_ellipsis() {
        assert_eq!(plain("日本語").clipped(4).text(), "日…");
    }

    #[test]
    fn clipping_never_cuts_a_price() {
        let clipped = |width| plain("lost ~$120.50, twice").clipped(width).text;
        for width in 8..=13 {
            assert_eq!(clipped(width), "lost …");
        }
        assert_eq!(clipped(14), "lost ~$120.50…");
    }
}
