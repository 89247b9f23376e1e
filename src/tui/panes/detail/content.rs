//! A tab's content on screen, with its scroll position or its cursor.

use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::tab::TabContent;
use crate::json;
use crate::text::{JsonTree, Line};
use crate::tui::jobs::{JobHandle, Jobs, Lane, take_result};
use crate::tui::motion::Motion;
use crate::tui::widgets::canvas::{self, Canvas};
use crate::tui::widgets::list::ListCursor;
use crate::tui::widgets::pager::Pager;

/// Opening a larger value may take longer than a frame.
const MAX_BYTES_FOLDED_AT_ONCE: usize = 256 << 10;

/// A tree in which the value at `row` has been opened or closed.
struct Folded {
    tree: JsonTree,
    row: usize,
}

/// Text scrolls in the pager. A tree shows in its place.
#[derive(Default)]
pub struct Content {
    pager: Pager,
    /// What copying the text gives, if that is not the block's own text.
    source: Option<String>,
    tree: Option<Arc<JsonTree>>,
    /// The value at the cursor is to be opened or closed by a job that has yet to start.
    must_fold: bool,
    folding: Option<JobHandle<Folded>>,
    cursor: ListCursor,
}

impl Content {
    /// Text that takes the place of text stays at the same position.
    pub fn set(&mut self, content: TabContent, jobs: &Jobs) {
        self.clear();
        match content {
            TabContent::Lines(lines) => {
                let texts = lines.iter().map(|line| line.text().trim_end());
                self.source = Some(texts.map(|text| format!("{text}\n")).collect());
                self.pager.set_lines(lines);
            }
            TabContent::Text { split, source } => {
                self.source = source;
                self.pager.set_document((*split).into(), jobs);
            }
            TabContent::Tree(tree) => {
                self.tree = Some(tree.into());
                self.cursor.select(0);
            }
        }
    }

    /// Shows a message in place of a tab.
    pub fn set_message(&mut self, lines: Vec<Line>) {
        self.clear();
        self.pager.set_lines(lines);
        self.pager.scroll(Motion::Start);
    }

    fn clear(&mut self) {
        self.source = None;
        self.tree = None;
        self.must_fold = false;
        self.folding = None;
    }

    pub fn scroll(&mut self, motion: Motion) {
        match &self.tree {
            Some(tree) => self.cursor.apply(motion, tree.row_count()),
            None => self.pager.scroll(motion),
        }
    }

    pub fn fold(&mut self) {
        if self.is_folding() {
            return;
        }
        let Some(tree) = &mut self.tree else {
            return;
        };

        let row = self.cursor.index();
        if tree.value(row).len() > MAX_BYTES_FOLDED_AT_ONCE {
            self.must_fold = true;
        } else {
            self.cursor.select(Arc::make_mut(tree).toggle(row));
        }
    }

    pub fn is_folding(&self) -> bool {
        self.folding.is_some()
    }

    /// Starts the job that folds a large value, and takes its result.
    pub fn catch_up(&mut self, jobs: &Jobs) {
        if std::mem::take(&mut self.must_fold)
            && let Some(old) = self.tree.clone()
        {
            let row = self.cursor.index();
            self.folding = Some(jobs.start_in(Lane::Details, move || {
                let mut tree = JsonTree::clone(&old);
                let row = tree.toggle(row);
                Folded { tree, row }
            }));
        }

        if let Some(Folded { tree, row }) = take_result(&mut self.folding) {
            jobs.discard(self.tree.replace(tree.into()));
            self.cursor.select(row);
        }
    }

    pub fn click(&mut self, at: Position) {
        if let Some(tree) = &self.tree
            && self.cursor.click(at, tree.row_count())
        {
            self.fold();
        }
    }

    /// The value at the cursor, or the tab's text.
    pub fn text_to_copy(&self) -> Option<String> {
        let Some(tree) = &self.tree else {
            return self.source.clone();
        };

        let value = tree.value(self.cursor.index());
        Some(json::string(value).unwrap_or(value.into()).into_owned())
    }

    /// Returns whether there is more below.
    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) -> bool {
        let width = canvas::width(area);

        if let Some(tree) = &self.tree {
            let len = tree.row_count();
            self.cursor
                .draw(canvas, area, len, |row| tree.line(row).clipped(width));
            return self.cursor.has_more(len);
        }

        let viewport = self.pager.view(width, canvas::height(area));
        canvas.text(area, viewport.lines);
        viewport.has_more_below
    }
}
