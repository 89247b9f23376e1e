//! Rows as lines. A row's parts are its head, the pieces of its body, and its tail.

use std::rc::Rc;

use foldhash::HashMap;

use super::card::Card;
use super::cards::Cards;
use super::edges::{self, Edges, inset};
use super::render_context::RenderContext;
use super::rows::{PaneSubject, TranscriptRows};
use crate::model::{EntryId, Kind, Notice, Tool};
use crate::present::plain;
use crate::present::rows::{self, Category};
use crate::present::view::Look;
use crate::text::{Line, ThemeColor};
use crate::tui::widgets::scroll::{Scrollable, Spot};

pub const GUTTER_WIDTH: usize = 2;
const HEAD: usize = 0;
/// The part that holds the first piece of the body.
pub const BODY: usize = 1;

/// One round of layout at one width.
pub struct Layout<'a> {
    context: RenderContext<'a>,
    rows: &'a TranscriptRows,
    cards: &'a mut Cards,
    width: usize,
    /// By row and part. Heads and tails hold figures that change, so they last only for the round.
    edges: HashMap<(usize, usize), Rc<[Line]>>,
}

impl Scrollable for Layout<'_> {
    fn row_count(&self) -> usize {
        self.rows.list().len()
    }

    fn part_count(&mut self, row: usize) -> usize {
        self.tail_part(row) + 1
    }

    fn lines(&mut self, row: usize, part: usize) -> Rc<[Line]> {
        let tail = self.tail_part(row);
        if (BODY..tail).contains(&part) && !self.is_folded(row) {
            let width = self.width;
            let card = self.card(row);
            let width = width.saturating_sub(inset(card.view.look));
            return card.document.lines(part - BODY, width);
        }

        if let Some(lines) = self.edges.get(&(row, part)) {
            return lines.clone();
        }
        let lines: Rc<[Line]> = if part == HEAD {
            self.head(row).into()
        } else if part == tail {
            self.tail(row).into()
        } else {
            let context = self.context;
            let is_arriving = context.conversation()[self.entry(row)].partial().is_some();
            if !context.is_loading && !is_arriving {
                self.card(row).preview.start_coloring(context.jobs);
            }
            self.edges_of(row).preview().into()
        };
        self.edges.insert((row, part), lines.clone());
        lines
    }
}

impl<'a> Layout<'a> {
    pub fn new(
        context: RenderContext<'a>,
        rows: &'a TranscriptRows,
        cards: &'a mut Cards,
        width: usize,
    ) -> Self {
        cards.begin_round();
        Self {
            context,
            rows,
            cards,
            width: width.max(1),
            edges: HashMap::default(),
        }
    }

    fn entry(&self, row: usize) -> EntryId {
        self.rows.list()[row]
    }

    pub fn card(&mut self, row: usize) -> &mut Card {
        self.cards.get(self.entry(row), self.context)
    }

    fn is_folded(&mut self, row: usize) -> bool {
        self.cards.is_folded(self.entry(row), self.context)
    }

    pub fn unfold(&mut self, row: usize) {
        if self.is_folded(row) {
            self.cards.toggle(self.entry(row));
        }
    }

    fn tail_part(&mut self, row: usize) -> usize {
        if self.is_folded(row) {
            BODY + 1
        } else {
            BODY + self.card(row).document.piece_count()
        }
    }

    fn edges_of(&mut self, row: usize) -> Edges<'_> {
        Edges {
            context: self.context,
            row: self.entry(row),
            is_folded: self.is_folded(row),
            width: self.width,
            card: self.card(row),
        }
    }

    fn head(&mut self, row: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        if self.has_gap_above(row) {
            lines.push(Line::default());
        }
        let width = self.width;
        lines.extend(self.card(row).miss.clone().map(|miss| miss.clipped(width)));
        lines.extend(self.edges_of(row).head());
        lines
    }

    fn has_gap_above(&self, row: usize) -> bool {
        let Some(above) = row.checked_sub(1) else {
            return false;
        };
        let conversation = self.context.conversation();
        if conversation[self.entry(above)].turn != conversation[self.entry(row)].turn {
            return true;
        }

        let group = self.group(row);
        group.is_none() || group != self.group(above)
    }

    /// Rows of one group follow each other without a gap.
    fn group(&self, row: usize) -> Option<Category> {
        let conversation = self.context.conversation();
        let entry = self.entry(row);
        if conversation[entry].kind() == Kind::Call(Tool::Server) {
            return None;
        }

        match rows::category(conversation, entry)? {
            Category::Thinking | Category::Tools | Category::Bookkeeping => Some(Category::Tools),
            category @ (Category::Notices | Category::Prompts) => Some(category),
            Category::Answers | Category::Advisor | Category::Errors => None,
        }
    }

    fn tail(&self, row: usize) -> Vec<Line> {
        let entry = self.entry(row);
        let mut lines = edges::findings_at(self.context, entry, self.width);

        // A comparison has the figures of each answer below its column.
        let has_footers = !matches!(self.rows.subject(), PaneSubject::Answer(_));
        if has_footers && self.ends_its_turn(row) {
            let turn = self.context.conversation()[entry].turn;
            lines.extend(edges::footer(self.context, turn, self.width));
        }
        lines
    }

    /// A change of settings comes after the turn in which it is kept.
    fn ends_its_turn(&self, row: usize) -> bool {
        let conversation = self.context.conversation();
        let entry = &conversation[self.entry(row)];
        let setting = Kind::Notice(Notice::Setting);

        let mut rest_of_turn = self.rows.list()[row + 1..]
            .iter()
            .map(|&next| &conversation[next])
            .take_while(|next| next.turn == entry.turn);
        entry.kind() != setting && rest_of_turn.all(|next| next.kind() == setting)
    }

    /// Whether a line is the block's own, rather than the gap above it or the footer below.
    pub fn is_in_block(&mut self, spot: Spot) -> bool {
        if spot.part == HEAD {
            return self.is_on_head(spot);
        }
        spot.part != self.tail_part(spot.row)
    }

    pub fn is_on_head(&mut self, spot: Spot) -> bool {
        if spot.part != HEAD {
            return false;
        }

        let head = self.lines(spot.row, HEAD);
        let lines_above = usize::from(self.has_gap_above(spot.row))
            + usize::from(self.card(spot.row).miss.is_some());
        (lines_above..head.len()).contains(&spot.line)
    }

    /// What stands to the left of a line.
    pub fn gutter(&mut self, spot: Spot) -> Line {
        if !self.is_in_block(spot) {
            return plain("  ");
        }

        let look = self.card(spot.row).view.look;
        let is_first_line = spot.part == BODY && spot.line == 0;
        let gutter = match look {
            Look::Advisor => Line::new("┃ ", ThemeColor::Advisor),
            Look::Tool { is_server: true } => Line::new("┃ ", ThemeColor::Tool),
            Look::Prompt if is_first_line => Line::new("❯ ", ThemeColor::Accent.bold()),
            Look::Notice(color) if is_first_line => notice_marker(color),
            _ => plain("  "),
        };

        if spot.part == HEAD || inset(look) == 0 {
            gutter
        } else if look == (Look::Tool { is_server: true }) {
            gutter.and("  ", ThemeColor::Faint)
        } else {
            gutter.and("│ ", ThemeColor::Faint)
        }
    }
}

fn notice_marker(color: ThemeColor) -> Line {
    match color {
        ThemeColor::Error => Line::new("✗ ", color),
        ThemeColor::Warning => Line::new("! ", color.bold()),
        _ => Line::new("· ", color),
    }
}
