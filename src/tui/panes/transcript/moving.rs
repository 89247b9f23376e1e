//! Moving the pane's selection and its view, by keys and by the mouse, and folding what is selected.

use std::ops::Range;

use anyhow::bail;
use foldhash::HashSet;

use super::items::Item;
use super::layout::HEAD;
use super::pane::TranscriptPane;
use super::render_context::RenderContext;
use super::row_facts::{RowFacts, Significance};
use crate::model::EntryId;
use crate::present::rows::Category;
use crate::tui::actions::Landmark;
use crate::tui::motion::{Direction, Motion};

impl TranscriptPane {
    /// Moves the view, and drags the selection along.
    pub fn scroll(&mut self, motion: Motion, context: RenderContext) {
        let (window, mut layout) = self.lay_out(context);
        window.scroll(motion, &mut layout);
    }

    /// As `scroll`, except that a line down or up goes from block to block.
    pub fn move_selection(&mut self, motion: Motion, context: RenderContext) {
        let (window, mut layout) = self.lay_out(context);
        match motion {
            Motion::Lines(1..) => window.step(Direction::Forward, &mut layout),
            Motion::Lines(_) => window.step(Direction::Back, &mut layout),
            Motion::Pages(_) | Motion::Start | Motion::End => window.scroll(motion, &mut layout),
        }
    }

    /// Selects the item with this index, and scrolls as little as brings it into view.
    pub(super) fn select(&mut self, index: usize, context: RenderContext) {
        let (window, mut layout) = self.lay_out(context);
        window.select(index, &mut layout);
    }

    /// As `select`, for the index of a row, whose run it opens.
    pub fn select_row(&mut self, row: usize, context: RenderContext) {
        let index = self.reveal(row);
        self.select(index, context);
    }

    /// Selects a row that may be far away, or the nearest one that is shown.
    pub fn jump_to(&mut self, row: EntryId, context: RenderContext) {
        let index = self.reveal(self.rows.position(row));
        let (window, mut layout) = self.lay_out(context);
        window.jump_to(index, &mut layout);
    }

    pub(super) fn jump_to_next(
        &mut self,
        landmark: Landmark,
        direction: Direction,
        context: RenderContext,
    ) -> anyhow::Result<()> {
        let conversation = context.conversation();
        let findings = context.findings.iter();
        let flagged: HashSet<EntryId> = findings.filter_map(|finding| finding.entry).collect();
        let is_wanted = |row: &RowFacts| match landmark {
            Landmark::Advice => row.category == Category::Advisor,
            Landmark::Prompt => row.significance == Significance::Prompt,
            Landmark::Error => row.is_error(conversation) || flagged.contains(&row.entry),
        };

        let facts = |index| self.rows.facts(index);
        let selected = self.selected_row();
        let found = match direction {
            Direction::Forward => (selected + 1..self.rows().len()).map(facts).find(is_wanted),
            Direction::Back => (0..selected).map(facts).rfind(is_wanted),
        };
        let Some(row) = found else {
            bail!(nothing_found(landmark, direction));
        };

        self.jump_to(row.entry, context);
        Ok(())
    }

    pub fn is_on_run(&self) -> bool {
        self.selected_item().is_some_and(Item::is_run)
    }

    /// Moves from the head of a run to its first row.
    pub fn enter_run(&mut self, context: RenderContext) {
        if self.is_on_run() {
            self.select_row(self.selected_row(), context);
        }
    }

    pub fn fold(&mut self, context: RenderContext) {
        let Some(item) = self.selected_item() else {
            return;
        };
        let (window, mut layout) = self.lay_out(context);
        window.show_start_of_selection(&mut layout);

        if item.is_run() {
            self.change_items(|items, rows| items.toggle(item.row(), rows));
        } else {
            self.cards.toggle(self.rows.list()[item.row()]);
        }
        self.select(self.window.selected(), context);
    }

    pub(super) fn fold_all(&mut self, context: RenderContext) {
        self.cards.toggle_all();
        self.change_items(|items, rows| items.toggle_all(rows));
        self.noted_findings = None;

        let (window, mut layout) = self.lay_out(context);
        window.jump_to(window.selected(), &mut layout);
    }

    /// A click selects a block, and on its head also folds it.
    pub fn click(&mut self, line: usize, context: RenderContext) {
        let Some(&spot) = self.drawn.get(line) else {
            return;
        };
        if spot.row >= self.items.list().len() {
            return;
        }

        self.window.hold(spot.row);
        if spot.part == HEAD && !self.has_range() {
            self.fold(context);
        }
    }

    pub fn has_scrollbar(&self) -> bool {
        self.in_view.is_some()
    }

    /// Goes to the row that a cell of the scrollbar marks, or else to that cell's place.
    pub fn go_to_mark(&mut self, cell: usize, context: RenderContext) {
        match self.map.mark_in(cell, self.window.height()) {
            Some(mark) => self.jump_to(self.rows()[mark.row], context),
            None => self.scroll_to_cell(cell, context),
        }
    }

    pub fn scroll_to_cell(&mut self, cell: usize, context: RenderContext) {
        let height = self.window.height();
        if cell == 0 {
            self.scroll(Motion::Start, context);
        } else if cell + 1 >= height {
            self.follow();
        } else if let Some(point) = self.map.point_at(cell as f64 / height as f64) {
            let (window, mut layout) = self.lay_out(context);
            window.scroll_to(layout.spot_of(point), &mut layout);
        }
    }

    pub fn has_range(&self) -> bool {
        self.window.range_start().is_some()
    }

    pub fn end_range(&mut self) {
        self.window.end_range();
    }

    pub(super) fn toggle_range(&mut self) {
        if self.has_range() {
            self.end_range();
        } else if self.selected_item().is_some() {
            self.window.start_range();
        }
    }

    /// The indexes of the rows from where the range starts to the selection, with whole runs.
    pub(super) fn range_of_rows(&self) -> Option<Range<usize>> {
        let start = *self.items.list().get(self.window.range_start()?)?;
        let end = self.selected_item()?;

        let first = self.items.rows_of(start.min(end));
        let last = self.items.rows_of(start.max(end));
        Some(first.start..last.end)
    }

    /// The rows of the range that is being selected.
    pub fn range(&self) -> Option<&[EntryId]> {
        Some(&self.rows()[self.range_of_rows()?])
    }

    /// The rows of the range, or else of the run whose head is selected.
    pub fn several_selected(&self) -> Option<&[EntryId]> {
        let run = self.selected_item().filter(|item| item.is_run());
        let run = run.map(|run| &self.rows()[self.items.rows_of(run)]);
        self.range().or(run)
    }
}

fn nothing_found(landmark: Landmark, direction: Direction) -> String {
    let what = match landmark {
        Landmark::Advice => "advisor call",
        Landmark::Prompt => "prompt",
        Landmark::Error => "error",
    };
    match direction {
        Direction::Forward => format!("no {what} below"),
        Direction::Back => format!("no {what} above"),
    }
}
