//! Text being typed. It moves by graphemes, and wraps only the rows around the caret,
//! so a key costs the same after a megabyte was pasted as before.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::keys::Key;
use crate::text::sanitise::inert_line;
use crate::text::{Face, Line, ThemeColor, width_of};

/// A longer line is wrapped in stretches of this size.
const STRETCH: usize = 4096;

#[derive(Debug)]
struct Edit {
    at: usize,
    removed: String,
    inserted: String,
}

#[derive(Debug, Default)]
pub struct Editor {
    text: String,
    caret: usize,
    /// The whole text is selected, and typing replaces it.
    is_selected: bool,
    undone: Vec<Edit>,
    done: Vec<Edit>,
    /// The start of the first row on screen.
    top: usize,
    width: usize,
}

pub struct Window {
    pub lines: Vec<Line>,
    /// Column and row.
    pub caret: (usize, usize),
}

impl Editor {
    pub fn selected(text: &str) -> Self {
        let mut editor = Self::default();
        editor.offer(text);
        editor
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_caret(&self) -> &str {
        &self.text[..self.caret]
    }

    pub fn is_selected(&self) -> bool {
        self.is_selected
    }

    pub fn replace(&mut self, range: Range<usize>, with: &str) {
        (self.caret, self.is_selected) = (range.start + with.len(), false);
        if range.is_empty() && with.is_empty() {
            return;
        }
        let edit = Edit {
            at: range.start,
            removed: self.text[range.clone()].to_owned(),
            inserted: with.to_owned(),
        };
        self.text.replace_range(range, with);
        self.undone.clear();
        // A word that is being typed is undone as one.
        let extends = |last: &&mut Edit| {
            let is_typing = edit.removed.is_empty()
                && with.chars().count() == 1
                && last.removed.is_empty()
                && last.inserted.len() < 64;
            is_typing
                && last.at + last.inserted.len() == edit.at
                && !last.inserted.ends_with(char::is_whitespace)
        };
        match self.done.last_mut().filter(extends) {
            Some(last) => last.inserted.push_str(with),
            None => self.done.push(edit),
        }
    }

    pub fn set(&mut self, text: &str) {
        self.replace(0..self.text.len(), text);
    }

    /// Sets a text that Enter accepts, an arrow key edits, and typing replaces.
    pub fn offer(&mut self, text: &str) {
        self.set(text);
        self.is_selected = !text.is_empty();
    }

    pub fn insert(&mut self, text: &str) {
        self.replace(
            if self.is_selected {
                0..self.text.len()
            } else {
                self.caret..self.caret
            },
            text,
        );
    }

    pub fn undo(&mut self, redo: bool) {
        let (from, to) = if redo {
            (&mut self.undone, &mut self.done)
        } else {
            (&mut self.done, &mut self.undone)
        };
        if let Some(Edit {
            at,
            removed,
            inserted,
        }) = from.pop()
        {
            self.text.replace_range(at..at + inserted.len(), &removed);
            (self.caret, self.is_selected) = (at + removed.len(), false);
            to.push(Edit {
                at,
                removed: inserted,
                inserted: removed,
            });
        }
    }

    /// Types or edits. Any other key does nothing.
    pub fn press(&mut self, key: Key) {
        let (before, after) = self.text.split_at(self.caret);
        let left = self.caret - before.graphemes(true).next_back().map_or(0, str::len);
        let right = self.caret + after.graphemes(true).next().map_or(0, str::len);
        let word_left = || {
            before
                .trim_end()
                .trim_end_matches(|c: char| !c.is_whitespace())
                .len()
        };
        let word_right = || {
            self.text.len()
                - after
                    .trim_start()
                    .trim_start_matches(|c: char| !c.is_whitespace())
                    .len()
        };
        let line_end = || self.caret + after.find('\n').unwrap_or(after.len());
        let (is_control, is_alt) = (
            key.modifiers == KeyModifiers::CONTROL,
            key.modifiers == KeyModifiers::ALT,
        );
        let (target, deletes) = match key.code {
            KeyCode::Char(c) if key.modifiers.is_empty() => {
                return self.insert(c.encode_utf8(&mut [0; 4]));
            }
            KeyCode::Left if is_control || is_alt => (word_left(), false),
            KeyCode::Right if is_control || is_alt => (word_right(), false),
            KeyCode::Backspace if is_control || is_alt => (word_left(), true),
            KeyCode::Char('b') if is_alt => (word_left(), false),
            KeyCode::Char('f') if is_alt => (word_right(), false),
            KeyCode::Char('d') if is_alt => (word_right(), true),
            KeyCode::Char('w') if is_control => (word_left(), true),
            KeyCode::Char('k') if is_control => (line_end().max(right), true),
            KeyCode::Char('u') if is_control => (0, true),
            KeyCode::Char(_) if !is_control => return,
            KeyCode::Left | KeyCode::Char('b') => (left, false),
            KeyCode::Right | KeyCode::Char('f') => (right, false),
            KeyCode::Home | KeyCode::Char('a') => {
                (before.rfind('\n').map_or(0, |at| at + 1), false)
            }
            KeyCode::End | KeyCode::Char('e') => (line_end(), false),
            KeyCode::Backspace | KeyCode::Char('h') => (left, true),
            KeyCode::Delete | KeyCode::Char('d') => (right, true),
            _ => return,
        };
        match (deletes, self.is_selected) {
            (true, true) => self.set(""),
            (true, false) => self.replace(target.min(self.caret)..target.max(self.caret), ""),
            (false, _) => (self.caret, self.is_selected) = (target, false),
        }
    }

    /// Moves the caret a row up or down, unless it is in the first or last row.
    pub fn move_by_row(&mut self, down: bool) -> bool {
        let (rows, current) = self.rows_around_caret(1);
        let Some(target) = current
            .checked_add_signed(if down { 1 } else { -1 })
            .and_then(|index| rows.get(index))
        else {
            return false;
        };
        let column = cells(&self.text[rows[current].start..self.caret]);
        let mut used = 0;
        let reaches = |(_, grapheme): &(usize, &str)| {
            used += cells(grapheme);
            used > column
        };
        self.caret = self.text[target.clone()]
            .grapheme_indices(true)
            .find(reaches)
            .map_or(target.end, |(at, _)| target.start + at);
        self.is_selected = false;
        true
    }

    /// The stretch of one line that holds `at`.
    fn stretch(&self, at: usize) -> Range<usize> {
        let bytes = self.text.as_bytes();
        let line = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        let cut = |number: usize| self.text.ceil_char_boundary(line + number * STRETCH);
        let number = (at - line) / STRETCH;
        let (start, limit) = (cut(number), cut(number + 1));
        start..memchr::memchr(b'\n', &bytes[start..limit]).map_or(limit, |len| start + len)
    }

    fn wrap(&self, stretch: Range<usize>) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut used, mut last_space) = (Vec::new(), stretch.start, 0, None);
        for (at, grapheme) in self.text[stretch.clone()]
            .grapheme_indices(true)
            .map(|(at, grapheme)| (stretch.start + at, grapheme))
        {
            // The last column is kept free for the caret.
            if used + cells(grapheme) >= self.width.max(2) && at > start {
                let end = last_space.take().unwrap_or(at);
                rows.push(start..end);
                (start, used) = (end, cells(&self.text[end..at]));
            }
            used += cells(grapheme);
            last_space = if grapheme == " " {
                Some(at + 1)
            } else {
                last_space
            };
        }
        rows.push(start..stretch.end);
        rows
    }

    /// At least `reach` rows on either side of the caret's, where there are that many, and the index of the caret's.
    fn rows_around_caret(&self, reach: usize) -> (Vec<Range<usize>>, usize) {
        let mut rows = self.wrap(self.stretch(self.caret));
        let mut current = rows
            .iter()
            .rposition(|row| row.start <= self.caret)
            .unwrap_or(0);
        while current < reach && rows[0].start > 0 {
            let earlier = self.wrap(self.stretch(self.text.floor_char_boundary(rows[0].start - 1)));
            current += earlier.len();
            rows.splice(..0, earlier);
        }
        while let Some(end) = rows
            .last()
            .map(|row| row.end)
            .filter(|end| rows.len() - current <= reach && *end < self.text.len())
        {
            rows.extend(
                self.wrap(self.stretch(end + usize::from(self.text.as_bytes()[end] == b'\n'))),
            );
        }
        (rows, current)
    }

    pub fn window(&mut self, width: usize, most_rows: usize) -> Window {
        self.width = width;
        let (rows, current) = self.rows_around_caret(most_rows);
        let height = most_rows.clamp(1, rows.len());
        let first = rows
            .partition_point(|row| row.start < self.top)
            .clamp((current + 1).saturating_sub(height), current)
            .min(rows.len() - height);
        self.top = rows[first].start;
        let style = ThemeColor::Text.with(if self.is_selected {
            Face::REVERSED
        } else {
            Face::empty()
        });
        let lines = rows[first..first + height]
            .iter()
            .map(|row| Line::new(&self.text[row.clone()], style))
            .collect();
        Window {
            lines,
            caret: (
                cells(&self.text[rows[current].start..self.caret]),
                current - first,
            ),
        }
    }
}

fn cells(text: &str) -> usize {
    width_of(&inert_line(text))
}

/// Pasted text with its line breaks as we keep them. Terminals send a bare carriage return for each.
pub fn pasted(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
