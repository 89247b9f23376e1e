//! Drawing the field, the list and the preview.

use std::collections::BTreeSet;

use ratatui::layout::{Constraint, Layout, Rect};

use super::columns::Columns;
use super::filter::Filter;
use super::list::ListLine;
use super::preview_lines::{self, Previewed};
use super::view::ConversationsView;
use crate::present::{hits, muted, note};
use crate::text::{Line, ThemeColor, figures, width_of};
use crate::tui::component::Context;
use crate::tui::screens::home::library::{Library, Row};
use crate::tui::screens::home::period::day_of;
use crate::tui::widgets::canvas::{self, Canvas};

/// On a narrower screen the preview goes below the list, if the screen is this high.
const MIN_WIDTH_BESIDE: u16 = 98;
const MIN_HEIGHT_ABOVE: u16 = 18;
const MAX_PREVIEW_WIDTH: u16 = 76;
const HIT_INDENT: usize = 2;
const MAX_NAMES_OFFERED: usize = 20;

const PLACEHOLDERS: [&str; 3] = [
    "search, or project: model: branch: since: has:advisor",
    "search, or project: model: since:",
    "search",
];

impl ConversationsView {
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect, library: &Library, context: &Context) {
        self.refresh(library);
        let (list_side, preview_area) = if library.rows.is_empty() {
            (area, Rect::default())
        } else {
            divide(canvas, area)
        };

        self.draw_field(canvas, list_side);
        self.list_area = canvas::rows_from(list_side, 2);
        self.list.scroll_to_cursor(canvas::height(self.list_area));

        let visible = self.list.visible();
        self.previews.want(self.wanted(&visible), library, context);
        self.draw_list(canvas, &visible, library, context);

        if let Some(row) = self.list.selected() {
            let path = &library.rows[row].summary.path;
            let previewed = Previewed {
                row: &library.rows[row],
                has_figures: library.survey.is_some(),
                preview: self.previews.get(path),
                hit: self.search.hit(row),
                twin: self.previews.twin_of(&library.rows[row], library),
            };
            canvas.text(
                preview_area,
                preview_lines::lines(&previewed, preview_area, context),
            );
        }
    }

    /// The selected conversation, and then the others in view.
    fn wanted(&self, visible: &[ListLine]) -> Vec<usize> {
        let mut rows = Vec::from_iter(self.list.selected());
        for line in visible {
            if let ListLine::Row(row) = line {
                rows.push(*row);
            }
        }
        rows
    }

    fn draw_field(&mut self, canvas: &mut Canvas, area: Rect) {
        let width = canvas::width(area);
        let count = self.list.rows().len();
        let status = if self.search.is_running() {
            "searching…".to_owned()
        } else if count == 0 {
            String::new()
        } else {
            let position = figures::grouped(self.list.cursor() as u64 + 1);
            let count = figures::grouped(count as u64);
            format!("{position}/{count} by {}", self.order)
        };
        let row = canvas::row(area, 0);
        canvas.line(row, Line::default().spread(&muted(&status), width));

        let room = width.saturating_sub(width_of(&status) + 1);
        let fitting = PLACEHOLDERS.iter().find(|text| text.len() + 2 <= room);
        let field_area = Rect {
            width: room as u16,
            ..row
        };
        self.field
            .draw(canvas, field_area, "/ ", fitting.unwrap_or(&""));

        if let Some(problem) = self.filter.problem {
            let warning = Line::new(format!("  {problem}"), ThemeColor::Warning);
            canvas.line(canvas::row(area, 1), warning.clipped(width));
        }
    }

    fn draw_list(
        &self,
        canvas: &mut Canvas,
        visible: &[ListLine],
        library: &Library,
        context: &Context,
    ) {
        let area = self.list_area;
        let width = canvas::width(area);
        if visible.is_empty() && !self.search.is_running() {
            canvas.text(area, note(advice(library, &self.filter), width));
            return;
        }

        let columns = Columns {
            resources: &context.session.resources,
            order: self.order,
            today: day_of(context.now),
            costliest: library.survey.as_ref().map(|_| self.costliest),
            project_width: library.project_width,
            width,
        };
        let lines = visible
            .iter()
            .map(|&line| self.line(line, &columns, library));
        canvas.text(area, lines.collect());

        for (index, &line) in visible.iter().enumerate() {
            if let ListLine::Row(row) | ListLine::Hit(row) = line
                && self.list.selected() == Some(row)
            {
                canvas.highlight(area, index);
            }
        }
    }

    fn line(&self, line: ListLine, columns: &Columns, library: &Library) -> Line {
        match line {
            ListLine::Gap => Line::default(),
            ListLine::Day(day) => {
                columns.day(day, self.day_totals.get(&day).copied().unwrap_or_default())
            }
            ListLine::Row(row) => {
                let row = &library.rows[row];
                let has_findings = self.previews.has_findings(&row.summary.path);
                let mut title = row.title();
                if self.filter.is_in_title(row) {
                    title = with_words_marked(title, &self.filter.text);
                }
                columns.row(row, Line::spaces(1).then(&title), has_findings)
            }
            ListLine::Hit(row) => {
                let room = columns.width.saturating_sub(1 + HIT_INDENT);
                let snippet = self.search.hit(row).map(|located| &located.hit.snippet);
                let words = snippet.map(|words| hits::snippet_line(words, ThemeColor::Muted, room));
                Line::spaces(1 + HIT_INDENT).then(&words.unwrap_or_default())
            }
        }
    }
}

/// The areas of the list and of the preview, with a rule between them.
fn divide(canvas: &mut Canvas, area: Rect) -> (Rect, Rect) {
    if area.width >= MIN_WIDTH_BESIDE {
        let preview_width = (area.width / 8 * 3 + 2).min(MAX_PREVIEW_WIDTH);
        let widths = [
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(2),
            Constraint::Length(preview_width - 2),
        ];
        let [list, _, rule, preview] = Layout::horizontal(widths).areas(area);
        canvas.rule(rule);
        return (list, preview);
    }
    if area.height < MIN_HEIGHT_ABOVE {
        return (area, Rect::default());
    }

    let heights = [
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(area.height / 3),
    ];
    let [list, rule, preview] = Layout::vertical(heights).areas(area);
    canvas.line(rule, Line::rule(area.width.into()));
    (list, preview)
}

/// Marks the first place of each typed word. ASCII alone keeps its offsets in lower case.
fn with_words_marked(mut title: Line, typed: &str) -> Line {
    let lowercase = title.text().to_ascii_lowercase();
    for word in typed.to_ascii_lowercase().split_whitespace() {
        if let Some(start) = lowercase.find(word) {
            let range = start..start + word.len();
            title = title.marked(std::iter::once(range), hits::MATCH_STYLE);
        }
    }
    title
}

fn advice(library: &Library, filter: &Filter) -> String {
    if library.rows.is_empty() {
        return "No conversations yet. Run `counsel` to start one, or `counsel FILE` to open a transcript.".into();
    }

    if let Some(typed) = filter.project_name() {
        let lowercase = typed.to_lowercase();
        let mut names = BTreeSet::from_iter(library.rows.iter().map(Row::project_name));
        names.retain(|name| name.to_lowercase().contains(&lowercase));

        if !names.is_empty() && !names.contains(typed) {
            let names = Vec::from_iter(names.into_iter().take(MAX_NAMES_OFFERED));
            return format!("Type the project's whole name: {}", names.join(", "));
        }
    }
    "Nothing matches. Backspace widens the search, and Esc ends it.".into()
}
