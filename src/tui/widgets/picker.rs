//! A box with a list to choose from, narrowed by typing.

use ratatui::layout::Rect;

use super::canvas::{self, Border, Canvas};
use super::field::{self, Field};
use super::list::{ListAction, ListCursor, fuzzy};
use crate::text::{Line, ThemeColor, paths};
use crate::tui::input::Input;

const WIDTH: u16 = 92;
const MAX_ROWS: usize = 20;
const MAX_LABEL_WIDTH: usize = 40;

/// A row of a list, and the value that choosing it gives.
#[derive(Clone)]
pub struct Choice<T> {
    pub label: String,
    pub value: T,
    detail: Line,
    /// Shown at the right edge.
    tag: Line,
    is_current: bool,
    is_path: bool,
}

impl<T> Choice<T> {
    pub fn new(label: impl ToString, value: T) -> Self {
        Self {
            label: label.to_string(),
            value,
            detail: Line::default(),
            tag: Line::default(),
            is_current: false,
            is_path: false,
        }
    }

    pub fn described(mut self, detail: impl AsRef<str>) -> Self {
        self.detail = Line::new(detail, ThemeColor::Muted);
        self
    }

    pub fn tagged(mut self, tag: Line) -> Self {
        self.tag = tag;
        self
    }

    /// Marks the label as a path, whose end is kept where it does not fit.
    pub fn of_path(mut self) -> Self {
        self.is_path = true;
        self
    }

    /// Ticks the choice if it is the one in force.
    pub fn current_if(mut self, is_current: bool) -> Self {
        self.is_current = is_current;
        self
    }

    pub fn line(&self, label_width: usize, width: usize) -> Line {
        let tick = if self.is_current { "✓ " } else { "  " };
        let mut line = Line::new(tick, ThemeColor::Good);
        if self.is_path {
            let room = width.saturating_sub(line.width() + self.tag.width() + 1);
            line.append(&paths::line(&self.label, room));
        } else {
            line.push(&self.label, ThemeColor::Text);
        }
        if !self.detail.is_empty() {
            line = line.padded(label_width + 4).then(&self.detail);
        }
        line.spread(&self.tag, width)
    }

    fn is_described_by(&self, lowercase_words: &str) -> bool {
        !self.detail.is_empty() && self.detail.text().to_lowercase().contains(lowercase_words)
    }
}

/// The choices, the text that narrows them, and the cursor.
pub struct Picker<T> {
    title: String,
    choices: Vec<Choice<T>>,
    /// The indexes of the choices that match, best first.
    shown: Vec<usize>,
    label_width: usize,
    field: Field,
    cursor: ListCursor,
    /// What to say while no choice matches.
    no_match: &'static str,
    /// What to say while there are no choices.
    no_choices: &'static str,
}

impl<T> Picker<T> {
    pub fn new(title: impl Into<String>, choices: Vec<Choice<T>>) -> Self {
        let mut picker = Self {
            title: title.into(),
            choices: Vec::new(),
            shown: Vec::new(),
            label_width: 0,
            field: Field::default(),
            cursor: ListCursor::default(),
            no_match: "Nothing matches. Backspace widens the list.",
            no_choices: "Nothing to list yet.",
        };
        picker.replace_choices(choices);
        picker
    }

    pub fn say_without_match(&mut self, advice: &'static str) {
        self.no_match = advice;
    }

    pub fn say_while_empty(&mut self, text: &'static str) {
        self.no_choices = text;
    }

    /// Returns the choices that it had.
    pub fn replace_choices(&mut self, choices: Vec<Choice<T>>) -> Vec<Choice<T>> {
        let described = choices.iter().filter(|choice| !choice.detail.is_empty());
        let longest = described.map(|choice| choice.label.len()).max();
        self.label_width = longest.unwrap_or(0).min(MAX_LABEL_WIDTH);

        let earlier = std::mem::replace(&mut self.choices, choices);
        self.narrow();
        earlier
    }

    pub fn typed(&self) -> &str {
        self.field.text().trim()
    }

    /// The value at the cursor.
    pub fn value(&self) -> Option<&T> {
        let index = *self.shown.get(self.cursor.index())?;
        Some(&self.choices[index].value)
    }

    /// Returns true if the user chose what is now at the cursor.
    pub fn on_input(&mut self, input: &Input) -> bool {
        match ListAction::of_input(input) {
            ListAction::Choose => return true,
            ListAction::Click(at) => return self.cursor.click(at, self.shown.len()),
            ListAction::Move(motion) => self.cursor.apply(motion, self.shown.len()),
            ListAction::Narrow => {
                if self.field.edit(input) {
                    self.narrow();
                }
            }
        }
        false
    }

    fn narrow(&mut self) {
        if self.typed().is_empty() {
            let current = self.choices.iter().position(|choice| choice.is_current);
            self.shown = (0..self.choices.len()).collect();
            self.cursor.select(current.unwrap_or(0));
        } else {
            self.shown = self.matches();
            self.cursor.select(0);
        }
    }

    /// The choices whose labels match, and then those whose details do.
    fn matches(&self) -> Vec<usize> {
        let labels = self.choices.iter().map(|choice| choice.label.as_str());
        let mut matches = fuzzy(self.typed(), labels);

        let mut is_matched = vec![false; self.choices.len()];
        for &index in &matches {
            is_matched[index] = true;
        }

        let words = self.typed().to_lowercase();
        for (index, choice) in self.choices.iter().enumerate() {
            if !is_matched[index] && choice.is_described_by(&words) {
                matches.push(index);
            }
        }
        matches
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let height = self.choices.len().clamp(1, MAX_ROWS) as u16 + 4;
        let area = canvas::centred(screen, WIDTH, height);
        let count = format!("{} of {}", self.shown.len(), self.choices.len());
        let border = Border {
            corner: Line::new(count, ThemeColor::Muted),
            ..Border::titled(&self.title, "enter choose · esc close")
        };
        canvas.border(area, border);

        let inside = canvas::inside(area);
        let field_row = canvas::row(inside, 0);
        self.field
            .draw(canvas, field_row, field::MARKER, "type to narrow");

        let list = canvas::rows_from(inside, 2);
        self.cursor.draw(canvas, list, self.shown.len(), |row| {
            self.choices[self.shown[row]].line(self.label_width, canvas::width(list))
        });

        if self.shown.is_empty() {
            let advice = if self.choices.is_empty() {
                self.no_choices
            } else {
                self.no_match
            };
            canvas.line(list, Line::new(format!("  {advice}"), ThemeColor::Muted));
        }
    }
}
