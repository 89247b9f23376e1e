//! The pane itself: its state, its actions, and keeping it in step with the conversation.

use std::ops::Range;

use anyhow::bail;

use super::cards::Cards;
use super::items::{Item, Items};
use super::layout::Layout;
use super::render_context::RenderContext;
use super::rows::{BranchIndex, Filter, PaneSubject, TranscriptRows};
use super::scrollbar::ScrollMap;
use super::search::Search;
use super::window::{Anchor, ScrollWindow};
use crate::model::{Conversation, Digest, EntryId, TurnId};
use crate::present::rows::Category;
use crate::tui::actions::TranscriptAction;
use crate::tui::component::{Outcome, Request};
use crate::tui::keys::Keymap;
use crate::tui::widgets::scroll::Spot;

/// A view of one branch of a conversation.
///
/// `moving.rs` moves its selection, `finding.rs` searches it, and `drawing.rs` draws it.
pub struct TranscriptPane {
    pub(super) rows: TranscriptRows,
    pub(super) items: Items,
    pub(super) map: ScrollMap,
    pub(super) cards: Cards,
    pub(super) window: ScrollWindow,
    /// The width of the text, without the margins.
    pub(super) width: usize,
    pub(super) search: Option<Search>,
    /// The lines last drawn, for the mouse.
    pub(super) drawn: Vec<Spot>,
    /// The shares of the whole between which those lie, unless they were all of it.
    pub(super) in_view: Option<Range<f64>>,
    /// The row of a match that can be shown only once its card has arrived.
    pub(super) awaited_match: Option<usize>,
    folds_runs: bool,
    /// Stands for the findings and the runs as they were last looked at.
    pub(super) noted_findings: Option<Digest>,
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
            in_view: None,
            awaited_match: None,
            items: Items::default(),
            map: ScrollMap::default(),
            folds_runs: false,
            noted_findings: None,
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

    pub fn branch(&self) -> &BranchIndex {
        self.rows.branch()
    }

    pub(super) fn selected_item(&self) -> Option<Item> {
        self.items.list().get(self.window.selected()).copied()
    }

    /// The index of the selected row.
    pub(super) fn selected_row(&self) -> usize {
        self.selected_item().map_or(0, Item::row)
    }

    /// On the head of a run, its first row.
    pub fn selected(&self) -> Option<EntryId> {
        Some(self.rows()[self.selected_item()?.row()])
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
        let mut bookmark = self.window.bookmark(&self.items);

        if let Some(old) = self.rows.catch_up(conversation) {
            let goes_on = self.rows.list().starts_with(&old);
            if !goes_on {
                bookmark = bookmark.moved(|row| self.rows.position(old[row]));
                if let Some(search) = &mut self.search {
                    search.restart();
                }
            }
            if !goes_on || self.folds_runs != self.rows.is_unfiltered() {
                self.forget_positions();
            }
        }

        let rows = self.rows.list();
        self.items.catch_up(&self.rows);
        self.map.catch_up(&self.rows);

        // A block that the user is on does not vanish into a run.
        if let Some(item) = bookmark.selected
            && !item.is_run()
            && !self.window.selects_last()
        {
            self.items.reveal([item.row()], rows);
        }
        self.window.return_to(bookmark, &self.items);
        self.window
            .keep_last_selected(rows, &self.items, conversation);
    }

    /// Drops all that was worked out from the indexes of rows.
    fn forget_positions(&mut self) {
        self.folds_runs = self.rows.is_unfiltered();
        self.items.clear();
        self.map = ScrollMap::default();
        self.cards.forget_runs();
        self.noted_findings = None;
    }

    /// Opens or closes runs, and stays on the same blocks.
    pub(super) fn change_items(&mut self, change: impl FnOnce(&mut Items, &[EntryId])) {
        let bookmark = self.window.bookmark(&self.items);
        change(&mut self.items, self.rows.list());
        self.window.return_to(bookmark, &self.items);
    }

    /// The index of the item for the row with this index, whose run it opens.
    pub(super) fn reveal(&mut self, row: usize) -> usize {
        self.change_items(|items, rows| items.reveal([row], rows));
        self.items.position(Item::block(row))
    }

    /// The window, with a fresh layout for it to move through.
    pub(super) fn lay_out<'a>(
        &'a mut self,
        context: RenderContext<'a>,
    ) -> (&'a mut ScrollWindow, Layout<'a>) {
        let layout = Layout::new(
            context,
            &self.rows,
            &self.items,
            &mut self.cards,
            self.width,
        );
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
                let row = self.selected_row().saturating_add_signed(direction.step());
                self.select_row(row, context);
            }
            TranscriptAction::Range => self.toggle_range(),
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
