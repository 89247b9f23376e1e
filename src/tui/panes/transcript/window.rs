//! Which lines are in view and which row is selected, and how keys move the two together.

use super::items::{Item, Items};
use super::layout::Layout;
use crate::model::{Conversation, EntryId, Kind};
use crate::tui::motion::{Direction, Motion, page_lines};
use crate::tui::widgets::scroll::{Scrollable, Spot};

/// How many notices at the end are passed over to select the last block that has content.
const MAX_TRAILING_NOTICES: usize = 8;

/// Where a new view starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Anchor {
    #[default]
    Top,
    /// At the end, where it stays as the conversation grows.
    End,
}

/// Where a window stood, in terms that outlast a change of the items.
#[derive(Clone, Copy)]
pub struct Bookmark {
    top: Option<Item>,
    pub selected: Option<Item>,
    range_start: Option<Item>,
}

impl Bookmark {
    /// For after the list of rows was replaced. `new_row` gives the index that a row has now.
    pub fn moved(self, new_row: impl Fn(usize) -> usize) -> Self {
        let moved = |item: Item| item.moved_to(new_row(item.row()));
        Self {
            top: self.top.map(moved),
            selected: self.selected.map(moved),
            range_start: self.range_start.map(moved),
        }
    }
}

/// A scroll position and a selection. Its rows are items, named by their index.
pub struct ScrollWindow {
    height: usize,
    top: Spot,
    selected: usize,
    range_start: Option<usize>,
    /// The view stays at the end as the conversation grows.
    follows: bool,
    /// The selection moves on to new rows, until the user puts it somewhere.
    selects_last: bool,
}

impl ScrollWindow {
    pub fn new(anchor: Anchor, height: usize) -> Self {
        Self {
            height,
            top: Spot::default(),
            selected: 0,
            range_start: None,
            follows: anchor == Anchor::End,
            selects_last: anchor == Anchor::End,
        }
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn set_height(&mut self, height: usize) {
        self.height = height;
    }

    pub fn selected(&self) -> usize {
        self.selected
    }

    pub fn follows(&self) -> bool {
        self.follows
    }

    pub fn selects_last(&self) -> bool {
        self.selects_last
    }

    pub fn follow(&mut self) {
        self.follows = true;
        self.selects_last = true;
    }

    /// Selects a row without scrolling, and keeps it selected whatever arrives.
    pub fn hold(&mut self, row: usize) {
        self.selected = row;
        self.selects_last = false;
    }

    /// The item at which a range starts. It ends at the selected one.
    pub fn range_start(&self) -> Option<usize> {
        self.range_start
    }

    pub fn start_range(&mut self) {
        self.hold(self.selected);
        self.range_start = Some(self.selected);
    }

    pub fn end_range(&mut self) {
        self.range_start = None;
    }

    /// Comes before the items change.
    pub fn bookmark(&self, items: &Items) -> Bookmark {
        let item_at = |index: usize| items.list().get(index).copied();
        Bookmark {
            top: item_at(self.top.row),
            selected: item_at(self.selected),
            range_start: self.range_start.and_then(item_at),
        }
    }

    /// Stays on the same blocks, or on the runs that now hide them.
    pub fn return_to(&mut self, bookmark: Bookmark, items: &Items) {
        let position = |item: Item| items.position(item);

        let top = bookmark.top.map_or(0, position);
        if items.list().get(top).copied() == bookmark.top {
            self.top.row = top;
        } else {
            self.top = Spot::start_of(top);
        }
        self.selected = bookmark.selected.map_or(0, position);
        self.range_start = bookmark.range_start.map(position);
    }

    pub fn keep_last_selected(
        &mut self,
        rows: &[EntryId],
        items: &Items,
        conversation: &Conversation,
    ) {
        if !self.selects_last {
            return;
        }

        let mut last_items = items.list().iter().rev().take(MAX_TRAILING_NOTICES);
        let notices = last_items
            .position(|item| !matches!(conversation[rows[item.row()]].kind(), Kind::Notice(_)))
            .unwrap_or(0);
        self.selected = items.list().len().saturating_sub(notices + 1);
    }

    /// Puts a line at the top, and drags the selection along.
    pub fn scroll_to(&mut self, spot: Spot, layout: &mut Layout) {
        self.top = spot;
        self.follows = false;
        self.scroll_by(0, layout);
    }

    /// The first line in view, once a fold, a resize or new rows have been allowed for.
    pub fn settle(&mut self, layout: &mut Layout) -> Spot {
        self.top = if self.follows {
            layout.last_page(self.height)
        } else {
            let top = nearest_existing(self.top, layout);
            layout.scrolled(top, 0, self.height).top
        };
        self.top
    }

    pub fn scroll(&mut self, motion: Motion, layout: &mut Layout) {
        match motion {
            Motion::Lines(count) => self.scroll_by(count, layout),
            Motion::Pages(count) => self.scroll_by(count * page_lines(self.height), layout),
            Motion::Start => self.jump_to(0, layout),
            Motion::End => self.follow(),
        }
    }

    /// The selection is dragged along, so that it stays in view.
    fn scroll_by(&mut self, lines: isize, layout: &mut Layout) {
        let top = self.settle(layout);
        let scrolled = layout.scrolled(top, lines, self.height);
        self.top = scrolled.top;
        self.follows = scrolled.is_at_end;
        self.selects_last &= scrolled.is_at_end;

        let in_view = layout.window(self.top, self.height);
        if let Some(first) = in_view.first()
            && let Some(last) = in_view.last()
        {
            self.selected = self.selected.clamp(first.row, last.row);
        }
    }

    /// Selects the next or the previous row, once all of this one has been in view.
    pub fn step(&mut self, direction: Direction, layout: &mut Layout) {
        let selected = self.selected;
        let target = selected
            .checked_add_signed(direction.step())
            .filter(|&target| target < layout.row_count());
        let is_at_last_row = direction == Direction::Forward && target.is_none();

        if self.selection_goes_on(direction, layout) {
            self.scroll_by(direction.step(), layout);
            self.selected = selected;
        } else if let Some(target) = target {
            self.select(target, layout);
        } else if is_at_last_row {
            self.follows = true;
        }
        self.selects_last &= is_at_last_row;
    }

    /// Whether the selected row has lines beyond the edge of the view.
    fn selection_goes_on(&mut self, direction: Direction, layout: &mut Layout) -> bool {
        let top = self.settle(layout);
        match direction {
            Direction::Forward => {
                let lines = layout.window(top, self.height + 1);
                let below = lines.get(self.height);
                below.is_some_and(|below| below.row == self.selected)
            }
            Direction::Back => {
                let above = layout.back(top, 1);
                above != top && above.row == self.selected && layout.is_in_block(above)
            }
        }
    }

    /// Selects a row, and scrolls as little as brings it into view.
    pub fn select(&mut self, row: usize, layout: &mut Layout) {
        let Some(last) = layout.row_count().checked_sub(1) else {
            return;
        };
        let row = row.min(last);

        let top = self.settle(layout);
        let showing_its_start = Spot::start_of(row);
        let showing_its_end = layout.back(Spot::start_of(row + 1), self.height);

        let wanted = if showing_its_start >= top {
            top.max(showing_its_end.min(showing_its_start))
        } else if showing_its_end > showing_its_start {
            // It is above, and taller than the view.
            showing_its_end.min(top)
        } else {
            showing_its_start
        };

        let scrolled = layout.scrolled(wanted, 0, self.height);
        self.top = scrolled.top;
        self.follows = scrolled.is_at_end;
        self.hold(row);
    }

    /// Selects a row that may be far away, and puts it near the top.
    pub fn jump_to(&mut self, row: usize, layout: &mut Layout) {
        let lines_above = (self.height / 6).min(3);
        self.show(Spot::start_of(row), lines_above, layout);
    }

    /// Selects a line's row, and scrolls to have some lines above the line.
    pub fn show(&mut self, spot: Spot, lines_above: usize, layout: &mut Layout) {
        self.top = layout.back(spot, lines_above);
        self.follows = false;
        self.hold(spot.row);
    }

    /// Comes before a fold, which may take away the lines that are in view.
    pub fn show_start_of_selection(&mut self, layout: &mut Layout) {
        self.top = self.settle(layout).min(Spot::start_of(self.selected));
        self.follows = false;
    }

    pub fn starts_above_selection(&self) -> bool {
        self.top.row < self.selected
    }
}

/// After a fold or a resize a line may be gone, and then its block is the anchor.
fn nearest_existing(spot: Spot, layout: &mut Layout) -> Spot {
    if spot.row >= layout.row_count() {
        return spot;
    }

    let parts = layout.part_count(spot.row);
    if spot.part < parts && spot.line < layout.lines(spot.row, spot.part).len().max(1) {
        return spot;
    }

    let last_of_body = parts.saturating_sub(2);
    Spot {
        row: spot.row,
        part: spot.part.min(last_of_body),
        line: 0,
    }
}
