//! Items as lines. An item's parts are what leads to it, its head, the pieces of its body, and its tail.

use std::rc::Rc;

use foldhash::HashMap;

use super::breaks::Break;
use super::card::Card;
use super::cards::Cards;
use super::edges::{self, Edges, inset};
use super::items::{Item, Items};
use super::render_context::RenderContext;
use super::rows::{PaneSubject, TranscriptRows};
use super::scrollbar::Point;
use crate::model::{EntryId, Kind, Marks, Notice, Tool};
use crate::present::calls::is_call;
use crate::present::rows::{self, Category};
use crate::present::view::Look;
use crate::text::Line;
use crate::tui::widgets::scroll::{Scrollable, Spot};

/// The gap above an item, with any pause, new day or cache miss.
const LEAD: usize = 0;
pub const HEAD: usize = 1;
/// The part that holds the first piece of the body.
pub const BODY: usize = 2;

/// One round of layout at one width. What scrolling calls a row is the index of an item.
pub struct Layout<'a> {
    context: RenderContext<'a>,
    rows: &'a TranscriptRows,
    items: &'a Items,
    cards: &'a mut Cards,
    width: usize,
    /// By item and part. Heads and tails hold figures that change, so they last only for the round.
    edges: HashMap<(usize, usize), Rc<[Line]>>,
}

impl Scrollable for Layout<'_> {
    fn row_count(&self) -> usize {
        self.items.list().len()
    }

    fn part_count(&mut self, index: usize) -> usize {
        self.tail_part(index) + 1
    }

    fn lines(&mut self, index: usize, part: usize) -> Rc<[Line]> {
        if let Some(lines) = self.edges.get(&(index, part)) {
            return lines.clone();
        }

        let lines = match part {
            LEAD => self.lead(index),
            HEAD => self.head(index),
            _ if part == self.tail_part(index) => self.tail(index),
            _ if self.is_folded(index) => self.preview(index),
            _ => return self.piece(index, part),
        };
        let lines: Rc<[Line]> = lines.into();
        self.edges.insert((index, part), lines.clone());
        lines
    }
}

impl<'a> Layout<'a> {
    pub fn new(
        context: RenderContext<'a>,
        rows: &'a TranscriptRows,
        items: &'a Items,
        cards: &'a mut Cards,
        width: usize,
    ) -> Self {
        cards.begin_round();
        Self {
            context,
            rows,
            items,
            cards,
            width: width.max(1),
            edges: HashMap::default(),
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn item(&self, index: usize) -> Item {
        self.items.list()[index]
    }

    /// For the head of a run, its first row.
    fn entry(&self, index: usize) -> EntryId {
        self.rows.list()[self.item(index).row()]
    }

    pub fn card(&mut self, index: usize) -> &mut Card {
        self.cards.get(self.entry(index), self.context)
    }

    /// `None` for the head of a run.
    pub fn look(&mut self, index: usize) -> Option<Look> {
        if self.item(index).is_run() {
            return None;
        }
        Some(self.card(index).view.look)
    }

    pub fn is_in_run(&self, index: usize) -> bool {
        let item = self.item(index);
        !item.is_run() && self.items.runs().containing(item.row()).is_some()
    }

    fn is_folded(&mut self, index: usize) -> bool {
        self.cards.is_folded(self.entry(index), self.context)
    }

    pub fn unfold(&mut self, index: usize) {
        if self.is_folded(index) {
            self.cards.toggle(self.entry(index));
            self.edges.clear();
        }
    }

    fn tail_part(&mut self, index: usize) -> usize {
        if self.item(index).is_run() {
            BODY
        } else if self.is_folded(index) {
            BODY + 1
        } else {
            BODY + self.card(index).document.piece_count()
        }
    }

    fn edges_of(&mut self, index: usize) -> Edges<'_> {
        Edges {
            context: self.context,
            row: self.entry(index),
            is_folded: self.is_folded(index),
            width: self.width,
            card: self.card(index),
        }
    }

    fn lead(&mut self, index: usize) -> Vec<Line> {
        let width = self.width;

        let mut lines = Vec::new();
        if let Some(rule) = self.break_above(index).line(width) {
            lines.extend([Line::default(), rule, Line::default()]);
        } else if self.has_gap_above(index) {
            lines.push(Line::default());
        }

        if !self.item(index).is_run() {
            lines.extend(
                self.card(index)
                    .miss
                    .clone()
                    .map(|miss| miss.clipped(width)),
            );
        }
        lines
    }

    fn break_above(&self, index: usize) -> Break {
        let entry = self.entry(index);
        let above = (0..index).rev().map(|above| self.entry(above));
        let found = Break::new_day(entry, above, self.context);

        let follows_own_head = index > 0 && self.entry(index - 1) == entry;
        if !self.rows.is_unfiltered() || follows_own_head {
            return found;
        }
        let before = &self.rows.list()[..self.item(index).row()];
        found.with_pause(entry, before, self.context.conversation())
    }

    fn has_gap_above(&self, index: usize) -> bool {
        let Some(above) = index.checked_sub(1) else {
            return false;
        };
        let conversation = self.context.conversation();
        if conversation[self.entry(above)].turn != conversation[self.entry(index)].turn {
            return true;
        }

        // A change takes many lines even while it is folded.
        let entry_above = &conversation[self.entry(above)];
        if is_call(entry_above) && entry_above.is(Marks::NOTABLE) {
            return true;
        }

        let group = self.group(index);
        !self.is_in_run(index) && (group.is_none() || group != self.group(above))
    }

    /// Items of one group follow each other without a gap.
    fn group(&self, index: usize) -> Option<Category> {
        let conversation = self.context.conversation();
        let entry = self.entry(index);
        if conversation[entry].kind() == Kind::Call(Tool::Server) {
            return None;
        }

        match rows::category(conversation, entry)? {
            Category::Thinking | Category::Tools | Category::Bookkeeping => Some(Category::Tools),
            category @ (Category::Notices | Category::Prompts) => Some(category),
            Category::Answers | Category::Advisor | Category::Errors => None,
        }
    }

    fn head(&mut self, index: usize) -> Vec<Line> {
        let item = self.item(index);
        if !item.is_run() {
            return self.edges_of(index).head();
        }

        let rows = &self.rows.list()[self.items.rows_of(item)];
        let marker = if self.items.is_open(rows[0]) {
            "▾ "
        } else {
            "▸ "
        };
        vec![
            self.cards
                .of_run(rows, self.context)
                .line(marker, self.width),
        ]
    }

    fn preview(&mut self, index: usize) -> Vec<Line> {
        let context = self.context;
        let is_arriving = context.conversation()[self.entry(index)]
            .partial()
            .is_some();
        if !context.is_loading && !is_arriving {
            self.cards.start_coloring(self.entry(index), context.jobs);
        }
        self.edges_of(index).preview()
    }

    fn piece(&mut self, index: usize, part: usize) -> Rc<[Line]> {
        let width = self.width.saturating_sub(inset(self.card(index).view.look));
        let lines = self
            .cards
            .piece(self.entry(index), part - BODY, width, self.context);
        self.edges.insert((index, part), lines.clone());
        lines
    }

    fn tail(&self, index: usize) -> Vec<Line> {
        let entry = self.entry(index);
        let mut lines = Vec::new();
        if !self.item(index).is_run() {
            lines = edges::findings_at(self.context, entry, self.width);
        }

        // A comparison has the figures of each answer below its column.
        let has_footers = !matches!(self.rows.subject(), PaneSubject::Answer(_));
        if has_footers && self.ends_its_turn(index) {
            let turn = self.context.conversation()[entry].turn;
            lines.extend(edges::footer(self.context, turn, self.width));
        }
        lines
    }

    /// A change of settings comes after the turn in which it is kept.
    fn ends_its_turn(&self, index: usize) -> bool {
        let conversation = self.context.conversation();
        let entry = &conversation[self.entry(index)];
        let setting = Kind::Notice(Notice::Setting);

        let mut rest_of_turn = (index + 1..self.row_count())
            .map(|next| &conversation[self.entry(next)])
            .take_while(|next| next.turn == entry.turn);
        entry.kind() != setting && rest_of_turn.all(|next| next.kind() == setting)
    }

    /// Whether a line is the block's own, rather than the gap above it or the footer below.
    pub fn is_in_block(&mut self, spot: Spot) -> bool {
        (HEAD..self.tail_part(spot.row)).contains(&spot.part)
    }

    /// Where a line lies, with each piece of a body taken to be as tall as the others.
    pub fn point_of(&mut self, spot: Spot) -> Point {
        let row = self.item(spot.row).row();
        let pieces = self.tail_part(spot.row) - BODY;
        if spot.part < BODY || pieces == 0 {
            return Point { row, within: 0.0 };
        }

        let lines = self.lines(spot.row, spot.part).len().max(1);
        let piece = (spot.part - BODY) as f64 + spot.line as f64 / lines as f64;
        Point {
            row,
            within: (piece / pieces as f64).min(1.0),
        }
    }

    /// The inverse of [`Self::point_of`].
    pub fn spot_of(&mut self, point: Point) -> Spot {
        let index = self.items.position(Item::block(point.row));
        let pieces = self.tail_part(index) - BODY;
        if pieces == 0 || self.is_folded(index) {
            return Spot::start_of(index);
        }

        let piece = point.within * pieces as f64;
        let part = BODY + (piece as usize).min(pieces - 1);
        let line = piece.fract() * self.lines(index, part).len() as f64;
        Spot {
            row: index,
            part,
            line: line as usize,
        }
    }
}
