//! A list to choose from, narrowed by typing.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::Rect;

use crate::text::{Line, ThemeColor};
use crate::tui::actions::{Action, Command};
use crate::tui::canvas::{self, Canvas, Labels};
use crate::tui::editor::Editor;
use crate::tui::later;
use crate::tui::scroll::{Motion, list_top};
use crate::tui::tasks::Lease;

#[derive(Clone, Debug)]
pub struct Choice {
    pub label: String,
    pub detail: Line,
    /// Shown at the right edge.
    pub tag: Line,
    pub is_current: bool,
    pub command: Command,
}

impl Choice {
    pub fn new(label: impl ToString, detail: impl AsRef<str>, command: Command) -> Self {
        Self {
            label: label.to_string(),
            detail: Line::new(detail, ThemeColor::Muted),
            tag: Line::default(),
            is_current: false,
            command,
        }
    }

    pub fn tagged(self, tag: impl AsRef<str>, ink: ThemeColor) -> Self {
        Self {
            tag: Line::new(tag, ink),
            ..self
        }
    }

    pub fn line(&self, label_width: usize, width: usize) -> Line {
        let label = Line::new(if self.is_current { "✓ " } else { "  " }, ThemeColor::Good)
            .and(&self.label, ThemeColor::Text);
        let label = if self.detail.is_empty() {
            label
        } else {
            label.padded(label_width + 4)
        };
        label.then(&self.detail).spread(&self.tag, width)
    }
}

/// The indexes of the texts that match, best first.
pub fn fuzzy<'a>(query: &str, texts: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let pattern = Pattern::new(
        query,
        CaseMatching::Smart,
        Normalization::Smart,
        AtomKind::Fuzzy,
    );
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let (mut matcher, mut buffer) = (Matcher::new(config), Vec::new());
    let rank = |(index, text): (usize, &str)| {
        Some((
            text != query,
            std::cmp::Reverse(pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher)?),
            index,
        ))
    };
    let mut ranked: Vec<_> = texts.enumerate().filter_map(rank).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., index)| index).collect()
}

/// A cursor in a list that scrolls.
#[derive(Debug, Default)]
pub struct Cursor {
    pub index: usize,
    top: usize,
    area: Rect,
    row_height: usize,
}

impl Cursor {
    pub fn go(&mut self, motion: Motion, len: usize) {
        self.index = motion.applied_to(
            self.index,
            len,
            usize::from(self.area.height) / self.row_height.max(1),
        );
    }

    /// Moves to the row under a click, if there is one.
    pub fn click(&mut self, at: ratatui::layout::Position, len: usize) -> bool {
        let row = self
            .area
            .contains(at)
            .then(|| self.top + usize::from(at.y - self.area.y) / self.row_height)
            .filter(|row| *row < len);
        row.inspect(|row| self.index = *row).is_some()
    }

    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        len: usize,
        line: impl Fn(usize) -> Line,
    ) {
        self.draw_tall(canvas, area, len, 1, |index| vec![line(index)]);
    }

    pub fn draw_tall(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
        len: usize,
        row_height: usize,
        lines: impl Fn(usize) -> Vec<Line>,
    ) {
        let fitting = usize::from(area.height) / row_height;
        self.index = self.index.min(len.saturating_sub(1));
        (self.area, self.row_height, self.top) = (
            area,
            row_height,
            list_top(self.top, self.index, len, fitting),
        );
        let row = |index| {
            lines(index)
                .into_iter()
                .chain(std::iter::repeat(Line::default()))
                .take(row_height)
        };
        canvas.text(area, (self.top..len).take(fitting).flat_map(row).collect());
        (0..row_height)
            .filter(|_| len > 0)
            .for_each(|line| canvas.highlight(area, (self.index - self.top) * row_height + line));
    }
}

/// A one-line input with a marker before it, which has the cursor.
pub fn draw_input(
    canvas: &mut Canvas,
    area: Rect,
    marker: &str,
    input: &mut Editor,
    placeholder: &str,
) {
    let indent = crate::text::width_of(marker);
    let window = input.window(canvas::size(area).0.saturating_sub(indent), 1);
    let shown = if input.text().is_empty() {
        Line::new(placeholder, ThemeColor::Comment)
    } else {
        window.lines[0].clone()
    };
    canvas.text(
        area,
        vec![Line::new(marker, ThemeColor::Accent.bold()).then(&shown)],
    );
    canvas.put_cursor(area, (window.caret.0 + indent, 0));
}

#[derive(Default)]
pub struct Picker {
    /// For the task that is to fill it, if one is.
    pub lease: Lease,
    title: String,
    choices: Vec<Choice>,
    shown: Vec<usize>,
    label_width: usize,
    pub input: Editor,
    pub cursor: Cursor,
    /// What to do with typed text that matches no choice.
    pub for_typed: Option<Action>,
}

impl Drop for Picker {
    fn drop(&mut self) {
        later::discard(std::mem::take(&mut self.choices));
    }
}

impl Picker {
    pub fn new(title: impl Into<String>, choices: Vec<Choice>) -> Self {
        let mut picker = Self::default();
        picker.title = title.into();
        picker.fill(choices);
        picker
    }

    pub fn fill(&mut self, choices: Vec<Choice>) {
        let described = choices.iter().filter(|choice| !choice.detail.is_empty());
        self.label_width = described
            .map(|choice| choice.label.len())
            .max()
            .unwrap_or(0)
            .min(40);
        self.choices = choices;
        self.narrow();
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn narrow(&mut self) {
        let query = self.input.text().trim();
        if query.is_empty() {
            self.shown = (0..self.choices.len()).collect();
            self.cursor.index = self
                .choices
                .iter()
                .position(|choice| choice.is_current)
                .unwrap_or(0);
            return;
        }
        self.shown = fuzzy(
            query,
            self.choices.iter().map(|choice| choice.label.as_str()),
        );
        let (lowercase, mut is_named) = (query.to_lowercase(), vec![false; self.choices.len()]);
        self.shown.iter().for_each(|&index| is_named[index] = true);
        let described = (0..self.choices.len()).filter(|&index| {
            let detail = &self.choices[index].detail;
            !is_named[index]
                && !detail.is_empty()
                && detail.text().to_lowercase().contains(&lowercase)
        });
        self.shown.extend(described);
        self.cursor.index = 0;
    }

    pub fn chosen(&self) -> Option<Command> {
        let listed = self
            .shown
            .get(self.cursor.index)
            .map(|&index| self.choices[index].command.clone());
        listed.or_else(|| Some(self.for_typed?.with(self.input.text().trim())))
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let area = super::centred(screen, 92, self.choices.len().clamp(1, 20) as u16 + 4);
        let (inside, count) = (
            canvas::inside(area),
            format!("{} of {}", self.shown.len(), self.choices.len()),
        );
        let labels = Labels {
            title: Line::new(&self.title, ThemeColor::Text.bold()),
            corner: Line::new(count, ThemeColor::Muted),
            foot: Line::new("enter choose · esc close", ThemeColor::Muted),
        };
        canvas.frame(area, ThemeColor::Accent, labels);
        draw_input(
            canvas,
            canvas::row(inside, 0),
            "› ",
            &mut self.input,
            "type to narrow",
        );
        let list = Rect {
            y: inside.y + 2,
            height: inside.height.saturating_sub(2),
            ..inside
        };
        self.cursor.draw(canvas, list, self.shown.len(), |row| {
            self.choices[self.shown[row]].line(self.label_width, list.width.into())
        });
        if self.shown.is_empty() {
            let advice = if self.for_typed.is_some() {
                "  Enter uses it as typed."
            } else if self.choices.is_empty() {
                "  Nothing to list yet."
            } else {
                "  Nothing matches. Backspace widens the list."
            };
            canvas.text(list, vec![Line::new(advice, ThemeColor::Muted)]);
        }
    }
}
