//! The lines of the pane that are in view, and its scrollbar.

use super::layout::Layout;
use super::painter::{GUTTER_WIDTH, LinePainter, Marker};
use super::pane::TranscriptPane;
use super::render_context::RenderContext;
use crate::model::{Digest, EntryId};
use crate::text::{Line, ThemeColor};
use crate::tui::widgets::pager::Viewport;
use crate::tui::widgets::scroll::{Scrollable, Spot};

/// The selection's marker and the gutter on the left, and a space on the right.
const MARGINS: usize = 1 + GUTTER_WIDTH + 1;

impl TranscriptPane {
    /// Marks the rows that have a finding. Opens the runs that would hide one, or a sub-agent.
    fn note_findings(&mut self, context: RenderContext) {
        let conversation = context.conversation();
        let entries = || context.findings.iter().filter_map(|finding| finding.entry);
        let stamp = Digest::of((
            conversation.thread_ids().len(),
            context.findings.len(),
            entries().next_back(),
            self.items.runs().list().len(),
        ));
        if self.noted_findings.replace(stamp) == Some(stamp) {
            return;
        }

        let index_of = |entry: EntryId| self.rows().binary_search(&entry).ok();
        let rows: Vec<usize> = entries().filter_map(index_of).collect();
        let delegations = conversation
            .thread_ids()
            .filter_map(|thread| conversation[thread].call);
        let mut in_view: Vec<usize> = delegations.filter_map(index_of).collect();
        in_view.extend(&rows);

        self.change_items(|items, all| items.reveal(in_view, all));
        self.map.set_findings(rows);
    }

    /// Scrolls so that the selection stays visible.
    ///
    /// A card that arrives is taller than its placeholder.
    fn keep_selection_in_view(&mut self, context: RenderContext) {
        let selected = self.window.selected();
        if self.awaited_match.take() == Some(self.selected_row()) {
            self.show_match(context);
            return;
        }

        let was_in_view = self.drawn.iter().any(|spot| spot.row == selected);
        if was_in_view && !self.follows() && self.window.starts_above_selection() {
            self.select(selected, context);
        }
    }

    /// Lays out and returns the lines in view.
    pub fn view(
        &mut self,
        width: usize,
        height: usize,
        marker: Marker,
        context: RenderContext,
    ) -> Viewport {
        let margins = if marker == Marker::Bare { 0 } else { MARGINS };
        self.width = width.saturating_sub(margins);
        self.window.set_height(height);

        self.note_findings(context);
        if self.cards.poll() {
            self.keep_selection_in_view(context);
        }
        if let Some(search) = &mut self.search {
            search.catch_up(self.rows.list(), context);
        }

        let range = self.range_of_rows();
        let mut layout = Layout::new(
            context,
            &self.rows,
            &self.items,
            &mut self.cards,
            self.width,
        );
        let top = self.window.settle(&mut layout);
        self.drawn = layout.window(top, height + 1);
        let below = self.drawn.get(height).copied();
        self.drawn.truncate(height);

        let has_more_above = layout.first_line_from(Spot::default()) != self.drawn.first().copied();
        self.in_view = None;
        if !self.drawn.is_empty() && (has_more_above || below.is_some()) {
            let mut share_at = |spot| self.map.share_at(layout.point_of(spot));
            self.in_view = Some(share_at(self.drawn[0])..below.map_or(1.0, share_at));
        }

        let painter = LinePainter {
            marker,
            selected: self.window.selected(),
            range,
            search: self.search.as_ref(),
            has_bands: context.has_color(ThemeColor::Selection),
        };
        let spots = self.drawn.iter();
        Viewport {
            lines: spots.map(|&spot| painter.line(spot, &mut layout)).collect(),
            has_more_below: below.is_some(),
        }
    }

    /// For the last view. Empty if that showed everything.
    pub fn scrollbar(&self) -> Vec<Line> {
        match self.in_view.clone() {
            Some(in_view) => self.map.lines(in_view, self.window.height()),
            None => Vec::new(),
        }
    }
}
