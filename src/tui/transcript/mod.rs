//! The transcript pane: a selection and a scroll position over lazily laid out rows.

mod card;
mod cards;
mod rows;
mod search;

pub use cards::Scene;
pub use rows::{Rows, Subject};
pub use search::Search;

use super::scroll::{Motion, Pages, Spot, page};
use crate::model::{Body, Conversation, EntryId, Kind};
use crate::text::{Face, Line, ThemeColor};
use cards::{Cards, GUTTER, Layout};

/// The selection's marker and the gutter on the left, and a space on the right.
const MARGINS: usize = 1 + GUTTER + 1;

#[derive(Default)]
pub struct Pane {
    pub rows: Rows,
    pub search: Option<Search>,
    /// The view stays at the end as the conversation grows.
    pub follows: bool,
    cards: Cards,
    top: Spot,
    selected: usize,
    /// The selection moves on to new rows, until the user puts it somewhere.
    selects_last: bool,
    width: usize,
    height: usize,
    /// The lines last drawn, for the mouse.
    drawn: Vec<Spot>,
    /// The row of a match that can be shown only once its card has arrived.
    match_awaited: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marker {
    Hidden,
    Shown(ThemeColor),
    /// No marker and no gutter, so that the terminal's own selection gets only text.
    Bare,
}

impl Pane {
    pub fn new(subject: Subject, follows: bool) -> Self {
        let mut pane = Self {
            rows: Rows::of(subject),
            follows,
            selects_last: follows,
            width: 80,
            height: 20,
            ..Self::default()
        };
        pane.cards.has_footers = !matches!(subject, Subject::Answer(_));
        pane
    }

    /// A pane in the same place and shape, over another subject.
    pub fn like(&self, subject: Subject, follows: bool) -> Self {
        let mut pane = Self {
            width: self.width,
            height: self.height,
            ..Self::new(subject, follows)
        };
        pane.rows.filter = self.rows.filter;
        pane
    }

    fn layout<'a>(&'a mut self, scene: Scene<'a>) -> Layout<'a> {
        Layout::new(scene, &self.rows.list, &mut self.cards, self.width)
    }

    pub fn catch_up(&mut self, conversation: &Conversation) {
        if let Some(old) = self
            .rows
            .catch_up(conversation)
            .filter(|old| !self.rows.list.starts_with(old))
        {
            let moved = |index: usize| old.get(index).map_or(0, |&row| self.rows.position(row));
            let top = moved(self.top.row);
            self.top = if self.rows.list.get(top) == old.get(self.top.row) {
                Spot {
                    row: top,
                    ..self.top
                }
            } else {
                Spot::start_of(top)
            };
            self.selected = moved(self.selected);
            self.search.iter_mut().for_each(Search::reset);
        }
        if self.selects_last {
            let is_content = |&row: &EntryId| !matches!(conversation[row].kind(), Kind::Notice(_));
            let recent = self
                .rows
                .list
                .iter()
                .rev()
                .take(8)
                .position(is_content)
                .unwrap_or(0);
            self.selected = self.rows.list.len().saturating_sub(recent + 1);
        }
    }

    /// Rows that the search has yet to see.
    pub fn search_work(&mut self, conversation: &Conversation) -> Option<Vec<(usize, Body)>> {
        self.search
            .as_mut()?
            .take_work(conversation, &self.rows.list)
    }

    pub fn selected(&self) -> Option<EntryId> {
        self.rows.list.get(self.selected).copied()
    }

    pub fn selected_index(&self) -> usize {
        self.selected
    }

    pub fn selects_last(&self) -> bool {
        self.selects_last
    }

    /// Keeps the selection where it is, whatever arrives.
    pub fn hold_selection(&mut self) {
        self.selects_last = false;
    }

    pub fn follow(&mut self) {
        (self.follows, self.selects_last) = (true, true);
    }

    fn settled_top(&mut self, scene: Scene) -> Spot {
        let (top, height, follows) = (self.top, self.height, self.follows);
        let mut layout = self.layout(scene);
        // After a fold or a resize the line may be gone, and its block is the anchor.
        let is_gone = top.row < layout.rows()
            && (top.part >= layout.parts(top.row)
                || top.line >= layout.lines(top.row, top.part).len().max(1));
        let top = if is_gone {
            Spot {
                row: top.row,
                part: top.part.min(layout.parts(top.row).saturating_sub(2)),
                line: 0,
            }
        } else {
            top
        };
        self.top = if follows {
            layout.last_page(height)
        } else {
            layout.scrolled(top, 0, height).0
        };
        self.top
    }

    pub fn scroll(&mut self, scene: Scene, motion: Motion) {
        let by = match motion {
            Motion::Lines(by) => by,
            Motion::Pages(by) => by * page(self.height),
            Motion::Start => return self.jump_to(scene, 0),
            Motion::End => return self.follow(),
        };
        let (top, height) = (self.settled_top(scene), self.height);
        let mut layout = self.layout(scene);
        let (top, is_at_end) = layout.scrolled(top, by, height);
        let window = layout.window(top, height);
        (self.top, self.follows, self.selects_last) =
            (top, is_at_end, self.selects_last && is_at_end);
        if let Some((first, last)) = window.first().zip(window.last()) {
            self.selected = self.selected.clamp(first.row, last.row);
        }
    }

    /// Selects the next or the previous row, once all of this one has been in view.
    pub fn step(&mut self, scene: Scene, down: bool) {
        let (top, height, selected) = (self.settled_top(scene), self.height, self.selected);
        let mut layout = self.layout(scene);
        let below = layout.window(top, height + 1).get(height).copied();
        let above = (top != Spot::default()).then(|| layout.back(top, 1));
        let edge = if down { below } else { above };
        let target = selected
            .checked_add_signed(if down { 1 } else { -1 })
            .filter(|&target| target < layout.rows());
        match target {
            _ if edge.is_some_and(|edge| {
                edge.row == selected && (down || layout.gutter(edge.row, edge.part, edge.line).1)
            }) =>
            {
                self.scroll(scene, Motion::Lines(if down { 1 } else { -1 }));
                self.selected = selected;
            }
            Some(target) => self.select(scene, target),
            None if down => self.follows = true,
            None => {}
        }
        self.selects_last &= down && target.is_none();
    }

    /// Selects a row, and scrolls as little as brings it into view.
    pub fn select(&mut self, scene: Scene, row: usize) {
        let Some(row) = self
            .rows
            .list
            .len()
            .checked_sub(1)
            .map(|last| row.min(last))
        else {
            return;
        };
        let (top, height) = (self.settled_top(scene), self.height);
        let mut layout = self.layout(scene);
        let (start, showing_its_end) = (
            Spot::start_of(row),
            layout.back(Spot::start_of(row + 1), height),
        );
        let wanted = match () {
            () if start < top && showing_its_end > start => showing_its_end.min(top),
            () if start < top => start,
            () => top.max(showing_its_end.min(start)),
        };
        (self.top, self.follows) = layout.scrolled(wanted, 0, height);
        (self.selected, self.selects_last) = (row, false);
    }

    /// Selects a row that may be far away, and puts it near the top.
    pub fn jump_to(&mut self, scene: Scene, row: usize) {
        let lead = (self.height / 6).min(3);
        self.top = self.layout(scene).back(Spot::start_of(row), lead);
        (self.selected, self.follows, self.selects_last) = (row, false, false);
    }

    pub fn jump_to_next(
        &mut self,
        scene: Scene,
        forward: bool,
        wanted: impl Fn(EntryId) -> bool,
    ) -> bool {
        let (before, after) = self
            .rows
            .list
            .split_at(self.selected.min(self.rows.list.len()));
        let found = match forward {
            true => after
                .iter()
                .skip(1)
                .position(|&row| wanted(row))
                .map(|offset| self.selected + 1 + offset),
            false => before.iter().rposition(|&row| wanted(row)),
        };
        found.inspect(|&row| self.jump_to(scene, row)).is_some()
    }

    pub fn fold(&mut self, scene: Scene, all: bool) {
        let Some(row) = self.selected() else { return };
        self.top = self.settled_top(scene).min(Spot::start_of(self.selected));
        if all {
            self.cards.toggle_all();
            return self.jump_to(scene, self.selected);
        }
        self.cards.toggle(row);
        self.follows = false;
        self.select(scene, self.selected);
    }

    /// A click selects a block, and on its head also folds it.
    pub fn click(&mut self, scene: Scene, y: usize) {
        let Some(spot) = self
            .drawn
            .get(y)
            .copied()
            .filter(|spot| spot.row < self.rows.list.len())
        else {
            return;
        };
        (self.selected, self.selects_last) = (spot.row, false);
        let is_on_head = spot.part == 0
            && self
                .layout(scene)
                .lines(spot.row, 0)
                .get(spot.line)
                .is_some_and(|line| !line.is_empty());
        if is_on_head {
            self.fold(scene, false);
        }
    }

    /// A card that arrives is taller than its placeholder.
    fn keep_selection_in_view(&mut self, scene: Scene) {
        let is_drawn = |row| self.drawn.iter().any(|spot| spot.row == row);
        if self.match_awaited.take() == Some(self.selected) {
            self.show_match(scene);
        } else if !self.follows && self.top.row < self.selected && is_drawn(self.selected) {
            self.select(scene, self.selected);
        }
    }

    /// The lines in view, and whether there are more below.
    pub fn view(
        &mut self,
        scene: Scene,
        width: usize,
        height: usize,
        marker: Marker,
    ) -> (Vec<Line>, bool) {
        (self.width, self.height) = (
            if marker == Marker::Bare {
                width
            } else {
                width.saturating_sub(MARGINS)
            },
            height,
        );
        if self.cards.take_arrivals() {
            self.keep_selection_in_view(scene);
        }
        let (top, selected) = (self.settled_top(scene), self.selected);
        let query = self.search.as_ref().map(|search| &search.query);
        let mut layout = Layout::new(scene, &self.rows.list, &mut self.cards, self.width);
        self.drawn = layout.window(top, height + 1);
        let has_more = self.drawn.len() > height;
        self.drawn.truncate(height);
        let draw = |&Spot { row, part, line }: &Spot| {
            let (lines, (gutter, is_own)) =
                (layout.lines(row, part), layout.gutter(row, part, line));
            let lead = match marker {
                Marker::Bare => Line::default(),
                Marker::Shown(ink) if row == selected && is_own => {
                    Line::new("▌", ink).then(&gutter)
                }
                _ => Line::new(" ", ThemeColor::Text).then(&gutter),
            };
            let face = if row == selected {
                Face::REVERSED | Face::BOLD
            } else {
                Face::REVERSED
            };
            match query {
                Some(query) => lead.then(&lines[line].marked(
                    query.matches(lines[line].text()),
                    ThemeColor::Warning.with(face),
                )),
                None => lead.then(&lines[line]),
            }
        };
        (self.drawn.iter().map(draw).collect(), has_more)
    }
}
