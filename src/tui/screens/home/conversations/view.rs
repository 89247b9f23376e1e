//! The state of the list of conversations: what is typed, the order, and the cursor.

use foldhash::HashMap;
use jiff::civil::Date;
use ratatui::layout::{Position, Rect};

use super::filter::Filter;
use super::list::{List, Order};
use super::preview::Previews;
use super::text_search::{Candidate, TextSearch};
use crate::cost::Amount;
use crate::present::{muted, strong};
use crate::text::{Line, figures};
use crate::tui::component::Context;
use crate::tui::input::Input;
use crate::tui::landing::{Destination, Landing};
use crate::tui::motion::Motion;
use crate::tui::screens::home::choice::Choice;
use crate::tui::screens::home::library::Library;
use crate::tui::screens::home::period::day_of;
use crate::tui::widgets::field::Field;

/// Every conversation, narrowed by what is typed. `draw.rs` draws it.
#[derive(Default)]
pub struct ConversationsView {
    pub(super) field: Field,
    pub(super) filter: Filter,
    pub(super) search: TextSearch,
    pub(super) order: Order,
    /// All the library's rows in that order.
    sorted: Vec<usize>,
    /// Those that pass the filters, whatever the text.
    admitted: Vec<usize>,
    pub(super) list: List,
    /// Whether the list has to be filled again.
    is_stale: bool,
    /// The conversation that the user has put the cursor on, which it then stays with.
    held_row: Option<usize>,
    /// What the listed conversations cost, in all, at most, and under each day.
    total: Amount,
    pub(super) costliest: Amount,
    pub(super) day_totals: HashMap<Option<Date>, Amount>,
    pub(super) previews: Previews,
    /// From the last frame.
    pub(super) list_area: Rect,
}

impl ConversationsView {
    pub fn typed(&self) -> &str {
        self.field.text()
    }

    pub fn set_typed(&mut self, text: &str, library: &Library, context: &Context) {
        self.field = Field::default();
        self.field.edit(&Input::Paste(text.to_owned()));
        self.on_typed(library, context);
    }

    pub fn edit(&mut self, input: &Input, library: &Library, context: &Context) {
        if self.field.edit(input) {
            self.on_typed(library, context);
        }
    }

    fn on_typed(&mut self, library: &Library, context: &Context) {
        self.filter = Filter::parse(self.field.text(), day_of(context.now));
        self.go_to_top();
        self.narrow(library, context);
    }

    fn go_to_top(&mut self) {
        self.held_row = None;
        self.list.apply(Motion::Start);
    }

    pub fn on_new_library(&mut self, old: &Library, library: &Library, context: &Context) {
        let held_path = self.held_row.map(|row| &old.rows[row].summary.path);
        self.held_row = held_path.and_then(|path| library.row_of_path(path));

        // Positions in the old library mean nothing now.
        self.search = TextSearch::default();
        self.previews.forget_changed(library);
        self.sorted = self.order.sort(library);
        self.narrow(library, context);
        self.refresh(library);
    }

    /// Keeps the cursor on its conversation, though rows are about to come and go.
    pub fn hold_selection(&mut self) {
        self.held_row = self.list.selected();
    }

    pub fn is_searching(&self) -> bool {
        !self.filter.text.is_empty()
    }

    pub fn on_renamed(&mut self) {
        self.is_stale = true;
    }

    pub fn next_order(&mut self, library: &Library, context: &Context) {
        self.order = self.order.next();
        self.sorted = self.order.sort(library);
        self.go_to_top();
        self.narrow(library, context);
    }

    /// Applies the filters, and starts to search the conversations that pass them.
    fn narrow(&mut self, library: &Library, context: &Context) {
        self.admitted.clone_from(&self.sorted);
        self.admitted
            .retain(|&row| self.filter.admits(&library.rows[row]));
        self.is_stale = true;

        let text = &self.filter.text;
        let mut candidates = Vec::new();
        for &row in &self.admitted {
            let summary = &library.rows[row].summary;
            if !text.is_empty() && !summary.is_deleted {
                let path = summary.path.clone();
                candidates.push(Candidate { row, path });
            }
        }
        self.search
            .start(text, library.rows.len(), candidates, context.jobs);
    }

    pub fn poll(&mut self, library: &Library, context: &Context) {
        self.is_stale |= self.search.poll();
        self.previews.poll(library, context);
    }

    /// Fills the list, if it is stale. That is done once a frame, and not for each hit.
    pub(super) fn refresh(&mut self, library: &Library) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }

        let has_hit = |row| self.search.hit(row).is_some();
        let admitted = self.admitted.iter().copied();
        let rows =
            admitted.filter(|&row| has_hit(row) || self.filter.is_in_title(&library.rows[row]));
        self.list.fill(rows, self.order, library, has_hit);
        if let Some(row) = self.held_row {
            self.list.select(row);
        }

        self.total = Amount::default();
        self.costliest = Amount::default();
        self.day_totals.clear();
        for row in self.list.rows() {
            let cost = library.rows[row].summary.sums.total;
            self.total += cost;
            *self
                .day_totals
                .entry(library.rows[row].last_day)
                .or_default() += cost;
            if cost.usd > self.costliest.usd {
                self.costliest = cost;
            }
        }
    }

    pub fn move_cursor(&mut self, motion: Motion, library: &Library) {
        self.refresh(library);
        self.list.apply(motion);
        self.held_row = self.list.selected();
    }

    /// Moves the cursor to a click. Returns whether it was there already.
    pub fn click(&mut self, at: Position, library: &Library) -> bool {
        self.refresh(library);
        if !self.list_area.contains(at) {
            return false;
        }
        let Some(row) = self.list.row_at((at.y - self.list_area.y).into()) else {
            return false;
        };

        let was_selected = self.list.selected() == Some(row);
        self.list.select(row);
        self.held_row = Some(row);
        was_selected
    }

    /// Whether what Enter would open may yet change, with nothing more typed.
    pub fn is_unsettled(&mut self, library: &Library) -> bool {
        if self.filter.has_conditions() && library.survey.is_none() {
            return true;
        }
        if !self.search.is_running() {
            return false;
        }

        self.refresh(library);
        let selected = self.list.selected();
        selected.is_none_or(|row| self.search.is_unsearched(row))
    }

    pub fn choice(&mut self, library: &Library) -> Option<Choice> {
        self.refresh(library);
        let row = self.list.selected()?;
        self.held_row = Some(row);

        let block = self.search.hit(row).map(|located| Destination {
            path: located.path.clone(),
            landing: Some(Landing {
                line: located.hit.line,
                text: self.filter.text.clone(),
            }),
        });
        Some(Choice::Conversation { row, block })
    }

    /// For the header: how many conversations are listed, and what they cost.
    pub fn facts(&self, library: &Library) -> Vec<Line> {
        let listed = self.list.rows().len();
        let all = figures::count(library.rows.len(), "conversation");

        let count = if listed == library.rows.len() {
            all
        } else {
            format!("{} of {all}", figures::grouped(listed as u64))
        };
        if listed == 0 || library.survey.is_none() {
            return vec![muted(count)];
        }
        vec![strong(self.total.to_string()), muted(count)]
    }
}
