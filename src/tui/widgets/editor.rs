//! Text that is being typed, with a caret that moves by graphemes, and undo.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyModifiers};
use ratatui::layout::Position;
use unicode_segmentation::UnicodeSegmentation;

use super::traced_text::TracedText;
use super::wrap::{Wrapper, cells};
use crate::text::{Face, Line, ThemeColor};
use crate::tui::input::Origin;
use crate::tui::keys::Key;
use crate::tui::motion::Direction;

/// A longer run of characters without a space is undone in parts.
const MAX_UNDONE_WORD_BYTES: usize = 64;

/// A place to move the caret to, or to delete up to.
#[derive(Clone, Copy)]
enum Target {
    Left,
    Right,
    WordLeft,
    WordRight,
    LineStart,
    LineEnd,
    /// The end of the line, or from there the line break.
    RestOfLine,
    Start,
}

#[derive(Clone, Copy)]
enum EditorAction {
    Insert(char),
    Move(Target),
    Delete(Target),
}

impl EditorAction {
    fn of_key(key: Key) -> Option<Self> {
        if let Some(character) = key.character() {
            return Some(Self::Insert(character));
        }
        if let Some(letter) = key.control() {
            return Self::of_control(letter);
        }
        if let Some(letter) = key.alt() {
            return Self::of_alt(letter);
        }

        let by_word = matches!(key.modifiers, KeyModifiers::CONTROL | KeyModifiers::ALT);
        match key.code {
            KeyCode::Left if by_word => Some(Self::Move(Target::WordLeft)),
            KeyCode::Right if by_word => Some(Self::Move(Target::WordRight)),
            KeyCode::Backspace if by_word => Some(Self::Delete(Target::WordLeft)),
            KeyCode::Left => Some(Self::Move(Target::Left)),
            KeyCode::Right => Some(Self::Move(Target::Right)),
            KeyCode::Home => Some(Self::Move(Target::LineStart)),
            KeyCode::End => Some(Self::Move(Target::LineEnd)),
            KeyCode::Backspace => Some(Self::Delete(Target::Left)),
            KeyCode::Delete => Some(Self::Delete(Target::Right)),
            _ => None,
        }
    }

    fn of_control(letter: char) -> Option<Self> {
        match letter {
            'a' => Some(Self::Move(Target::LineStart)),
            'e' => Some(Self::Move(Target::LineEnd)),
            'b' => Some(Self::Move(Target::Left)),
            'f' => Some(Self::Move(Target::Right)),
            'h' => Some(Self::Delete(Target::Left)),
            'd' => Some(Self::Delete(Target::Right)),
            'w' => Some(Self::Delete(Target::WordLeft)),
            'k' => Some(Self::Delete(Target::RestOfLine)),
            'u' => Some(Self::Delete(Target::Start)),
            _ => None,
        }
    }

    fn of_alt(letter: char) -> Option<Self> {
        match letter {
            'b' => Some(Self::Move(Target::WordLeft)),
            'f' => Some(Self::Move(Target::WordRight)),
            'd' => Some(Self::Delete(Target::WordRight)),
            _ => None,
        }
    }
}

/// A change to the text, kept for undo.
struct Edit {
    at: usize,
    removed: TracedText,
    inserted: TracedText,
}

impl Edit {
    /// Whether `next` types one more character of the same word, so that both are undone as one.
    fn is_continued_by(&self, next: &Self) -> bool {
        let only_inserts = self.removed.is_empty() && next.removed.is_empty();
        let is_in_word = self.inserted.len() < MAX_UNDONE_WORD_BYTES
            && !self.inserted.as_str().ends_with(char::is_whitespace);

        only_inserts
            && is_in_word
            && next.at == self.at + self.inserted.len()
            && next.inserted.as_str().chars().count() == 1
    }
}

/// The rows of an editor that are in view.
pub struct EditorWindow {
    pub lines: Vec<Line>,
    /// From the top left of the first line.
    pub caret: Position,
}

/// A text, its caret and its undo history.
#[derive(Default)]
pub struct Editor {
    text: TracedText,
    caret: usize,
    /// The whole text is selected, and typing replaces it.
    is_selected: bool,
    done: Vec<Edit>,
    undone: Vec<Edit>,
    /// The start of the first row on screen.
    top: usize,
    width: usize,
}

impl Editor {
    /// Whether the key types, deletes or moves the caret.
    pub fn handles(key: Key) -> bool {
        EditorAction::of_key(key).is_some()
    }

    pub fn text(&self) -> &str {
        self.text.as_str()
    }

    pub fn traced_text(&self) -> &TracedText {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn before_caret(&self) -> &str {
        &self.text()[..self.caret]
    }

    pub fn is_selected(&self) -> bool {
        self.is_selected
    }

    pub fn replace(&mut self, range: Range<usize>, with: TracedText) {
        self.caret = range.start + with.len();
        self.is_selected = false;
        if range.is_empty() && with.is_empty() {
            return;
        }

        let edit = Edit {
            at: range.start,
            removed: self.text.slice(range.clone()),
            inserted: with,
        };
        self.text.replace(range, &edit.inserted);

        self.undone.clear();
        match self.done.last_mut() {
            Some(last) if last.is_continued_by(&edit) => last.inserted.append(&edit.inserted),
            Some(_) | None => self.done.push(edit),
        }
    }

    pub fn set(&mut self, text: TracedText) {
        self.replace(0..self.text.len(), text);
    }

    pub fn clear(&mut self) {
        self.set(TracedText::default());
    }

    /// Sets a text that Enter accepts, an arrow key edits, and typing replaces.
    pub fn offer(&mut self, text: TracedText) {
        self.set(text);
        self.is_selected = !self.is_empty();
    }

    /// Puts text at the caret, or in place of a selected text.
    pub fn insert(&mut self, text: TracedText) {
        if self.is_selected {
            self.set(text);
        } else {
            self.replace(self.caret..self.caret, text);
        }
    }

    pub fn undo(&mut self) {
        if let Some(edit) = self.done.pop() {
            let inverse = self.revert(edit);
            self.undone.push(inverse);
        }
    }

    pub fn redo(&mut self) {
        if let Some(edit) = self.undone.pop() {
            let inverse = self.revert(edit);
            self.done.push(inverse);
        }
    }

    /// Takes an edit back, and returns the edit that this was.
    fn revert(&mut self, edit: Edit) -> Edit {
        let inserted = edit.at..edit.at + edit.inserted.len();
        self.text.replace(inserted, &edit.removed);
        self.caret = edit.at + edit.removed.len();
        self.is_selected = false;

        Edit {
            at: edit.at,
            removed: edit.inserted,
            inserted: edit.removed,
        }
    }

    /// Types or edits. Any other key does nothing.
    pub fn press(&mut self, key: Key, origin: Origin) {
        let Some(action) = EditorAction::of_key(key) else {
            return;
        };

        match action {
            EditorAction::Insert(character) => {
                self.insert(TracedText::new(&character.to_string(), origin));
            }
            EditorAction::Move(target) => {
                self.caret = self.offset_of(target);
                self.is_selected = false;
            }
            EditorAction::Delete(_) if self.is_selected => self.clear(),
            EditorAction::Delete(target) => {
                let offset = self.offset_of(target);
                let range = offset.min(self.caret)..offset.max(self.caret);
                self.replace(range, TracedText::default());
            }
        }
    }

    fn offset_of(&self, target: Target) -> usize {
        let (before, after) = self.text().split_at(self.caret);
        let is_in_word = |character: char| !character.is_whitespace();

        match target {
            Target::Left => self.caret - before.graphemes(true).next_back().map_or(0, str::len),
            Target::Right => self.caret + after.graphemes(true).next().map_or(0, str::len),
            Target::WordLeft => before.trim_end().trim_end_matches(is_in_word).len(),
            Target::WordRight => {
                self.text.len() - after.trim_start().trim_start_matches(is_in_word).len()
            }
            Target::LineStart => before.rfind('\n').map_or(0, |newline| newline + 1),
            Target::LineEnd => self.caret + after.find('\n').unwrap_or(after.len()),
            Target::RestOfLine => {
                let line_end = self.offset_of(Target::LineEnd);
                line_end.max(self.offset_of(Target::Right))
            }
            Target::Start => 0,
        }
    }

    fn wrapper(&self) -> Wrapper<'_> {
        Wrapper {
            text: self.text(),
            width: self.width,
        }
    }

    pub fn is_on_first_row(&self) -> bool {
        self.wrapper().rows_around(self.caret, 1).current == 0
    }

    /// Moves the caret a row down or up. Returns false if there is no such row.
    pub fn move_by_row(&mut self, direction: Direction) -> bool {
        let rows = self.wrapper().rows_around(self.caret, 1);
        let index = rows.current.checked_add_signed(direction.step());
        let Some(target) = index.and_then(|index| rows.ranges.get(index)) else {
            return false;
        };

        let column = self.column_in(&rows.ranges[rows.current]);
        self.caret = self.wrapper().offset_at(target.clone(), column);
        self.is_selected = false;
        true
    }

    fn column_in(&self, row: &Range<usize>) -> usize {
        cells(&self.text()[row.start..self.caret])
    }

    /// Scrolls as little as keeps the caret in view, and returns what shows.
    pub fn window(&mut self, width: usize, most_rows: usize) -> EditorWindow {
        self.width = width;
        let rows = self.wrapper().rows_around(self.caret, most_rows);
        let height = most_rows.clamp(1, rows.ranges.len());

        let previous_first = rows.ranges.partition_point(|row| row.start < self.top);
        let first = previous_first
            .clamp((rows.current + 1).saturating_sub(height), rows.current)
            .min(rows.ranges.len() - height);
        self.top = rows.ranges[first].start;

        let face = if self.is_selected {
            Face::REVERSED
        } else {
            Face::empty()
        };
        let lines = rows.ranges[first..first + height]
            .iter()
            .map(|row| Line::new(&self.text()[row.clone()], ThemeColor::Text.with(face)))
            .collect();

        let column = self.column_in(&rows.ranges[rows.current]);
        let caret = Position::new(column as u16, (rows.current - first) as u16);
        EditorWindow { lines, caret }
    }
}
