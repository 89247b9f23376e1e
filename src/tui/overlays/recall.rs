//! Finding an earlier prompt, of this chat or any other, by typing some of it.

use std::sync::Arc;

use ratatui::layout::Rect;

use crate::chat::resume::PastPrompt;
use crate::present::muted;
use crate::text::{Line, ThemeColor, figures};
use crate::tui::component::{Context, Overlay, Reply, Request};
use crate::tui::earlier_prompts::EarlierPrompts;
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::widgets::canvas::{self, Border, Canvas};
use crate::tui::widgets::field::{self, Field};
use crate::tui::widgets::list::{ListAction, ListCursor, fuzzy};

const WIDTH: u16 = 100;
const HEIGHT: u16 = 26;
/// The chosen prompt is shown in up to this share of the box.
const PREVIEW_SHARE: usize = 3;
/// No character takes more bytes for each cell, short of piled-up accents.
const BYTES_PER_CELL: usize = 4;

/// The prompts that match a query, among the first so many.
#[derive(Default)]
struct Matches {
    query: String,
    among: usize,
    /// Best first.
    indexes: Vec<usize>,
}

/// The search.
pub struct Recall {
    /// Newest first.
    prompts: Vec<PastPrompt>,
    /// So many of them, at the start, are this chat's.
    own_count: usize,
    earlier: EarlierPrompts,
    field: Field,
    matches: Matches,
    matching: Option<JobHandle<Matches>>,
    cursor: ListCursor,
}

impl Recall {
    /// `own` are this chat's prompts, newest first.
    pub fn open(own: Vec<Arc<str>>, query: &str, context: &Context) -> Self {
        let mut field = Field::default();
        field.edit(&Input::Paste(query.to_owned()));

        let texts = own.iter().cloned();
        Self {
            prompts: texts.map(|text| PastPrompt { text, at: None }).collect(),
            own_count: own.len(),
            earlier: EarlierPrompts::start(own, context.session, context.jobs),
            field,
            matches: Matches::default(),
            matching: None,
            cursor: ListCursor::default(),
        }
    }

    fn query(&self) -> &str {
        self.field.text().trim()
    }

    fn is_up_to_date(&self) -> bool {
        self.matches.query == self.query() && self.matches.among == self.prompts.len()
    }

    fn chosen(&self) -> Option<usize> {
        self.matches.indexes.get(self.cursor.index()).copied()
    }

    fn start_matching(&mut self, context: &Context) {
        let mut matches = Matches {
            query: self.query().to_owned(),
            among: self.prompts.len(),
            indexes: Vec::new(),
        };
        if matches.query.is_empty() {
            matches.indexes.extend(0..matches.among);
            self.show(matches);
            return;
        }

        let prompts = self.prompts.clone();
        self.matching = Some(context.jobs.start(move || {
            matches.indexes = fuzzy(&matches.query, prompts.iter().map(|prompt| &*prompt.text));
            matches
        }));
    }

    fn show(&mut self, matches: Matches) {
        // A prompt that the user has moved to stays chosen while older ones arrive.
        let mut row = None;
        if matches.query == self.matches.query && self.cursor.index() > 0 {
            let chosen = self.chosen();
            row = matches
                .indexes
                .iter()
                .position(|&index| Some(index) == chosen);
        }

        self.cursor.select(row.unwrap_or(0));
        self.matches = matches;
    }

    fn when(&self, index: usize) -> Line {
        match self.prompts[index].at {
            Some(at) => muted(figures::local_time(at, "%Y-%m-%d")),
            None if index < self.own_count => muted("this chat"),
            None => Line::default(),
        }
    }

    fn border(&self) -> Border {
        let found = figures::grouped(self.matches.indexes.len() as u64);
        let all = figures::grouped(self.prompts.len() as u64);
        let more = if self.earlier.is_reading() { "…" } else { "" };

        Border {
            corner: muted(format!("{found} of {all}{more}")),
            ..Border::titled("Earlier prompts", "enter edits it · esc close")
        }
    }

    fn why_empty(&self) -> &'static str {
        if self.earlier.is_reading() || !self.is_up_to_date() {
            "  Looking…"
        } else if self.prompts.is_empty() {
            "  No prompts yet. Those that you send will be here."
        } else {
            "  Nothing matches. Backspace widens the list."
        }
    }
}

/// As much of a text as could fill so many cells.
fn start_of(text: &str, cells: usize) -> &str {
    &text[..text.floor_char_boundary(cells * BYTES_PER_CELL)]
}

fn row(text: &str, when: &Line, width: usize) -> Line {
    let words: Vec<_> = start_of(text, width).split_whitespace().collect();
    Line::new(format!("  {}", words.join(" ")), ThemeColor::Text).spread(when, width)
}

fn preview(text: &str, area: Rect) -> Vec<Line> {
    let width = canvas::width(area);
    let height = canvas::height(area);

    let mut lines = vec![Line::rule(width)];
    for line in start_of(text, width * height).lines().take(height) {
        lines.extend(Line::new(line, ThemeColor::Text).wrapped(width));
    }
    lines.truncate(height);
    lines
}

impl Overlay for Recall {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        let count = self.matches.indexes.len();
        let is_chosen = match ListAction::of_input(input) {
            ListAction::Choose => true,
            ListAction::Click(at) => self.cursor.click(at, count),
            ListAction::Move(motion) => {
                self.cursor.apply(motion, count);
                false
            }
            ListAction::Narrow => {
                self.field.edit(input);
                false
            }
        };

        match self.chosen() {
            Some(index) if is_chosen => {
                Reply::Finish(Request::Recall(self.prompts[index].text.clone()))
            }
            Some(_) | None => Reply::Stay,
        }
    }

    fn poll(&mut self, context: &Context) {
        self.prompts.extend(self.earlier.take());
        if let Some(matches) = take_result(&mut self.matching) {
            self.show(matches);
        }
        if self.matching.is_none() && !self.is_up_to_date() {
            self.start_matching(context);
        }
    }

    /// Typing never waits. Choosing waits for the matches of what was typed.
    fn must_wait(&self, input: &Input) -> bool {
        if matches!(ListAction::of_input(input), ListAction::Narrow) {
            return false;
        }

        let may_find_more = self.earlier.is_reading() || !self.is_up_to_date();
        self.matches.query != self.query() || (self.chosen().is_none() && may_find_more)
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, _: &Context) {
        let area = canvas::centred(screen, WIDTH, HEIGHT);
        canvas.border(area, self.border());

        let inside = canvas::inside(area);
        let placeholder = "type any part of a prompt";
        self.field
            .draw(canvas, canvas::row(inside, 0), field::MARKER, placeholder);

        let mut list = canvas::rows_from(inside, 2);
        let below = canvas::last_rows(list, canvas::height(list) / PREVIEW_SHARE);
        list.height -= below.height;

        let mut cursor = std::mem::take(&mut self.cursor);
        cursor.draw(canvas, list, self.matches.indexes.len(), |place| {
            let index = self.matches.indexes[place];
            row(
                &self.prompts[index].text,
                &self.when(index),
                canvas::width(list),
            )
        });
        self.cursor = cursor;

        match self.chosen() {
            Some(index) => canvas.text(below, preview(&self.prompts[index].text, below)),
            None => canvas.line(list, muted(self.why_empty())),
        }
    }
}
