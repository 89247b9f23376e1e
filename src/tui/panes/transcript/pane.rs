//! The pane itself: its actions, and drawing the lines in view.

use anyhow::bail;
use foldhash::HashSet;

use super::cards::Cards;
use super::layout::{GUTTER_WIDTH, Layout};
use super::painter::{LinePainter, Marker};
use super::render_context::RenderContext;
use super::rows::{Filter, PaneSubject, TranscriptRows};
use super::search::Search;
use super::window::{Anchor, ScrollWindow};
use crate::model::{Conversation, EntryId, TurnId};
use crate::present::rows::{self, Category};
use crate::tui::actions::{Action, Landmark, TranscriptAction, ViewerAction};
use crate::tui::component::{Outcome, Request};
use crate::tui::keys::Keymap;
use crate::tui::motion::{Direction, Motion};
use crate::tui::widgets::pager::Viewport;
use crate::tui::widgets::scroll::{Scrollable, Spot};

/// The selection's marker and the gutter on the left, and a space on the right.
const MARGINS: usize = 1 + GUTTER_WIDTH + 1;

/// A view of one branch of a conversation.
pub struct TranscriptPane {
    rows: TranscriptRows,
    cards: Cards,
    window: ScrollWindow,
    /// The width of the text, without the margins.
    width: usize,
    search: Option<Search>,
    /// The lines last drawn, for the mouse.
    drawn: Vec<Spot>,
    /// The row of a match that can be shown only once its card has arrived.
    awaited_match: Option<usize>,
}

impl TranscriptPane {
    pub fn new(subject: PaneSubject, anchor: Anchor) -> Self {
        Self {
            rows: TranscriptRows::new(subject, Filter::default()),
            cards: Cards::default(),
            window: ScrollWindow::new(anchor, 20),
            width: 80,
            search: None,
            drawn: Vec::new(),
            awaited_match: None,
        }
    }

    /// A pane with the same size and filter, over another subject.
    pub fn with_subject(&self, subject: PaneSubject, anchor: Anchor) -> Self {
        Self {
            rows: TranscriptRows::new(subject, self.rows.filter),
            window: ScrollWindow::new(anchor, self.window.height()),
            width: self.width,
            ..Self::new(subject, anchor)
        }
    }

    pub fn subject(&self) -> PaneSubject {
        self.rows.subject()
    }

    /// The last turn of the branch.
    pub fn leaf(&self) -> Option<TurnId> {
        self.rows.leaf()
    }

    pub fn rows(&self) -> &[EntryId] {
        self.rows.list()
    }

    pub fn selected(&self) -> Option<EntryId> {
        self.rows().get(self.window.selected()).copied()
    }

    /// The selected row, unless it is selected only for being the last.
    pub fn chosen(&self) -> Option<EntryId> {
        if self.window.selects_last() {
            return None;
        }
        self.selected()
    }

    pub fn filter(&self) -> Option<Category> {
        self.rows.filter.only
    }

    pub fn clear_filter(&mut self) {
        self.rows.filter.only = None;
    }

    pub fn follows(&self) -> bool {
        self.window.follows()
    }

    /// Goes to the end, and stays there as the conversation grows.
    pub fn follow(&mut self) {
        self.window.follow();
    }

    /// Keeps the selection where it is, whatever arrives.
    pub fn hold_selection(&mut self) {
        self.window.hold(self.window.selected());
    }

    pub fn catch_up(&mut self, conversation: &Conversation) {
        if let Some(old) = self.rows.catch_up(conversation)
            && !self.rows.list().starts_with(&old)
        {
            self.window.move_to_new_rows(&old, &self.rows);
            if let Some(search) = &mut self.search {
                search.restart();
            }
        }
        self.window
            .keep_last_selected(self.rows.list(), conversation);
    }

    pub fn poll(&mut self, context: RenderContext) {
        let Some(search) = &mut self.search else {
            return;
        };
        if search.poll(self.rows.list().len()) {
            self.show_match(context);
        }
    }

    /// The window, with a fresh layout for it to move through.
    fn lay_out<'a>(&'a mut self, context: RenderContext<'a>) -> (&'a mut ScrollWindow, Layout<'a>) {
        let layout = Layout::new(context, &self.rows, &mut self.cards, self.width);
        (&mut self.window, layout)
    }

    pub fn update(
        &mut self,
        action: TranscriptAction,
        argument: &str,
        context: RenderContext,
        keymap: &Keymap,
    ) -> Outcome {
        match action {
            TranscriptAction::Block(direction) => {
                let row = self.window.selected();
                self.select(row.saturating_add_signed(direction.step()), context);
            }
            TranscriptAction::Jump(landmark, direction) => {
                self.jump_to_next(landmark, direction, context)?;
            }
            TranscriptAction::Match(direction) => self.step_match(direction, context, keymap)?,
            TranscriptAction::FoldAll => self.fold_all(context),
            TranscriptAction::Filter => self.rows.filter.only = parse_filter(argument)?,
            TranscriptAction::Bookkeeping => return Ok(Some(self.toggle_bookkeeping())),
        }
        Ok(None)
    }

    fn toggle_bookkeeping(&mut self) -> Request {
        let filter = &mut self.rows.filter;
        filter.with_bookkeeping = !filter.with_bookkeeping;

        let state = if filter.with_bookkeeping {
            "shown"
        } else {
            "hidden"
        };
        Request::Say(format!("Bookkeeping is {state}"))
    }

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

    /// Selects the row with this index, and scrolls as little as brings it into view.
    pub fn select(&mut self, index: usize, context: RenderContext) {
        let (window, mut layout) = self.lay_out(context);
        window.select(index, &mut layout);
    }

    /// Selects a row that may be far away, or the nearest one that is shown.
    pub fn jump_to(&mut self, row: EntryId, context: RenderContext) {
        let index = self.rows.position(row);
        let (window, mut layout) = self.lay_out(context);
        window.jump_to(index, &mut layout);
    }

    fn jump_to_next(
        &mut self,
        landmark: Landmark,
        direction: Direction,
        context: RenderContext,
    ) -> anyhow::Result<()> {
        let conversation = context.conversation();
        let findings = context.findings.iter();
        let flagged: HashSet<EntryId> = findings.filter_map(|finding| finding.entry).collect();
        let is_wanted = |row: &EntryId| match landmark {
            Landmark::Advice => rows::category(conversation, *row) == Some(Category::Advisor),
            Landmark::Prompt => conversation[*row].is_prompt(),
            Landmark::Error => rows::is_error(conversation, *row) || flagged.contains(row),
        };

        let rows = self.rows().iter().copied();
        let selected = self.window.selected();
        let found = match direction {
            Direction::Forward => rows.skip(selected + 1).find(is_wanted),
            Direction::Back => rows.take(selected).rfind(is_wanted),
        };
        let Some(row) = found else {
            bail!(nothing_found(landmark, direction));
        };

        self.jump_to(row, context);
        Ok(())
    }

    pub fn fold(&mut self, context: RenderContext) {
        let Some(row) = self.selected() else {
            return;
        };
        let (window, mut layout) = self.lay_out(context);
        window.show_start_of_selection(&mut layout);

        self.cards.toggle(row);
        self.select(self.window.selected(), context);
    }

    fn fold_all(&mut self, context: RenderContext) {
        if let Some(row) = self.selected() {
            self.cards.toggle_all();
            self.jump_to(row, context);
        }
    }

    /// A click selects a block, and on its head also folds it.
    pub fn click(&mut self, line: usize, context: RenderContext) {
        let Some(&spot) = self.drawn.get(line) else {
            return;
        };
        if spot.row >= self.rows().len() {
            return;
        }

        let (window, mut layout) = self.lay_out(context);
        window.hold(spot.row);
        if layout.is_on_head(spot) {
            self.fold(context);
        }
    }

    /// The index of the row from which a new search goes on.
    pub fn search_origin(&self) -> usize {
        // In a chat the end is in view, and what is sought lies above it.
        if self.window.selects_last() {
            0
        } else {
            self.window.selected()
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

    fn step_match(
        &mut self,
        direction: Direction,
        context: RenderContext,
        keymap: &Keymap,
    ) -> anyhow::Result<()> {
        let Some(search) = &mut self.search else {
            let key = keymap.mention(Action::Viewer(ViewerAction::Search));
            bail!("press {key} to search first");
        };

        search.step(direction, self.window.selected());
        self.show_match(context);
        Ok(())
    }

    fn show_match(&mut self, context: RenderContext) {
        let Some(search) = &self.search else {
            return;
        };
        let Some(found) = search.current() else {
            return;
        };

        let mut layout = Layout::new(context, &self.rows, &mut self.cards, self.width);
        let spot = if layout.card(found.row).is_loading() {
            self.awaited_match = Some(found.row);
            Spot::start_of(found.row)
        } else {
            self.awaited_match = None;
            search.reveal(found, &mut layout)
        };

        let lines_above = self.window.height() / 3;
        self.window.show(spot, lines_above, &mut layout);
    }

    /// Scrolls so that the selection stays visible.
    ///
    /// A card that arrives is taller than its placeholder.
    fn keep_selection_in_view(&mut self, context: RenderContext) {
        let selected = self.window.selected();
        if self.awaited_match.take() == Some(selected) {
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

        if self.cards.poll() {
            self.keep_selection_in_view(context);
        }
        if let Some(search) = &mut self.search {
            search.catch_up(self.rows.list(), context);
        }

        let mut layout = Layout::new(context, &self.rows, &mut self.cards, self.width);
        let top = self.window.settle(&mut layout);
        self.drawn = layout.window(top, height + 1);
        let has_more_below = self.drawn.len() > height;
        self.drawn.truncate(height);

        let painter = LinePainter {
            marker,
            selected: self.window.selected(),
            search: self.search.as_ref(),
        };
        let spots = self.drawn.iter();
        Viewport {
            lines: spots.map(|&spot| painter.line(spot, &mut layout)).collect(),
            has_more_below,
        }
    }
}

fn parse_filter(kind: &str) -> anyhow::Result<Option<Category>> {
    if matches!(kind, "all" | "off") {
        return Ok(None);
    }
    match kind.parse() {
        Ok(category) => Ok(Some(category)),
        Err(_) => bail!("there is no kind `{kind}`; /filter alone lists them"),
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
