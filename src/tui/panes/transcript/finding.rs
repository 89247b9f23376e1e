//! The pane's side of a search: starting one, and bringing its matches into view.

use anyhow::bail;

use super::items::Item;
use super::layout::Layout;
use super::pane::TranscriptPane;
use super::render_context::RenderContext;
use super::search::Search;
use crate::tui::actions::{Action, ViewerAction};
use crate::tui::keys::Keymap;
use crate::tui::motion::Direction;
use crate::tui::widgets::scroll::Spot;

impl TranscriptPane {
    pub fn poll(&mut self, context: RenderContext) {
        let Some(search) = &mut self.search else {
            return;
        };
        if search.poll(self.rows.list().len()) {
            self.show_match(context);
        }
    }

    /// The index of the row from which a new search goes on.
    pub fn search_origin(&self) -> usize {
        // In a chat the end is in view, and what is sought lies above it.
        if self.window.selects_last() {
            0
        } else {
            self.selected_row()
        }
    }

    /// Searches from the row with the index `origin`. An empty text ends the search.
    pub fn search_for(&mut self, text: &str, origin: usize) {
        self.search = Search::new(text, origin);
    }

    pub fn end_search(&mut self) {
        self.search = None;
    }

    pub fn search_text(&self) -> Option<&str> {
        self.search.as_ref().map(Search::text)
    }

    pub fn search_status(&self) -> Option<String> {
        self.search.as_ref().map(Search::status)
    }

    pub(super) fn step_match(
        &mut self,
        direction: Direction,
        context: RenderContext,
        keymap: &Keymap,
    ) -> anyhow::Result<()> {
        let selected = self.selected_item();
        let Some(search) = &mut self.search else {
            let key = keymap.mention(Action::Viewer(ViewerAction::Search));
            bail!("press {key} to search first");
        };

        // The first row of a run lies below its head.
        let mut row = selected.map_or(0, Item::row);
        if direction == Direction::Forward && selected.is_some_and(Item::is_run) {
            row = row.saturating_sub(1);
        }
        search.step(direction, row);
        self.show_match(context);
        Ok(())
    }

    pub(super) fn show_match(&mut self, context: RenderContext) {
        let Some(found) = self.search.as_ref().and_then(Search::current) else {
            return;
        };
        let index = self.reveal(found.row);

        let mut layout = Layout::new(
            context,
            &self.rows,
            &self.items,
            &mut self.cards,
            self.width,
        );
        let mut spot = Spot::start_of(index);
        self.awaited_match = None;
        if layout.card(index).is_loading() {
            self.awaited_match = Some(found.row);
        } else if let Some(search) = &self.search {
            spot = search.reveal(found, index, &mut layout);
        }

        let lines_above = self.window.height() / 3;
        self.window.show(spot, lines_above, &mut layout);
    }

    /// Goes back to the row that a search started from, or to the run that hides it.
    pub fn cancel_search(&mut self, origin: usize, context: RenderContext) {
        self.end_search();
        self.select(self.items.position(Item::block(origin)), context);
    }
}
