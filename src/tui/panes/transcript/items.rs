//! What the selection moves over: the rows, with each run of routine calls under a head of its own.

use std::ops::Range;

use foldhash::HashSet;

use super::rows::TranscriptRows;
use super::runs::Runs;
use crate::model::EntryId;

/// A run's head comes before its first row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ItemKind {
    Run,
    Block,
}

/// One row, or the head of the run that starts with that row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed)]
pub struct Item {
    /// A huge log has a million of these.
    row: u32,
    kind: ItemKind,
}

impl Item {
    pub fn block(row: usize) -> Self {
        Self {
            row: row as u32,
            kind: ItemKind::Block,
        }
    }

    pub fn run(row: usize) -> Self {
        Self {
            row: row as u32,
            kind: ItemKind::Run,
        }
    }

    /// The index of its row.
    pub fn row(self) -> usize {
        self.row as usize
    }

    pub fn is_run(self) -> bool {
        self.kind == ItemKind::Run
    }

    pub fn moved_to(self, row: usize) -> Self {
        Self {
            row: row as u32,
            ..self
        }
    }
}

/// The items over a list of rows, which every method that takes `rows` must be given.
#[derive(Default)]
pub struct Items {
    /// In order. The rows of a closed run are not among them.
    list: Vec<Item>,
    runs: Runs,
    /// How many rows the list covers.
    covered: usize,
    /// By its first row, each run whose fold is the opposite of what it would be.
    toggled: HashSet<EntryId>,
    opens_all: bool,
}

impl Items {
    pub fn list(&self) -> &[Item] {
        &self.list
    }

    pub fn runs(&self) -> &Runs {
        &self.runs
    }

    /// Starts again for other rows. Runs that were opened stay open.
    pub fn clear(&mut self) {
        self.list.clear();
        self.runs = Runs::default();
        self.covered = 0;
    }

    /// Adds the new rows. Under a filter, no calls are folded.
    pub fn catch_up(&mut self, rows: &TranscriptRows) {
        let known = self.runs.list().len();
        if rows.is_unfiltered() {
            self.runs.catch_up(rows);
        }

        let first_new = self
            .runs
            .list()
            .get(known)
            .map_or(usize::MAX, |run| run.start);
        self.list_from(first_new.min(self.covered), rows.list());
    }

    /// `first` is not inside a run, unless it starts it.
    fn list_from(&mut self, first: usize, rows: &[EntryId]) {
        let kept = self.list.partition_point(|item| item.row() < first);
        self.list.truncate(kept);

        let runs = self.runs.list();
        let mut next = first;
        for run in &runs[runs.partition_point(|run| run.start < first)..] {
            self.list.extend((next..run.start).map(Item::block));
            self.list.push(Item::run(run.start));
            next = if self.is_open(rows[run.start]) {
                run.start
            } else {
                run.end
            };
        }
        self.list.extend((next..rows.len()).map(Item::block));
        self.covered = rows.len();
    }

    /// `first` is the run's first row.
    pub fn is_open(&self, first: EntryId) -> bool {
        self.opens_all != self.toggled.contains(&first)
    }

    fn flip(&mut self, first: EntryId) {
        if !self.toggled.remove(&first) {
            self.toggled.insert(first);
        }
    }

    /// Opens or closes the run that starts at the row with this index.
    pub fn toggle(&mut self, start: usize, rows: &[EntryId]) {
        self.flip(rows[start]);
        self.list_from(start, rows);
    }

    pub fn toggle_all(&mut self, rows: &[EntryId]) {
        self.toggled.clear();
        self.opens_all = !self.opens_all;
        self.list_from(0, rows);
    }

    /// Opens the runs that hide any of the rows with these indexes.
    pub fn reveal(&mut self, wanted: impl IntoIterator<Item = usize>, rows: &[EntryId]) {
        let mut first_opened = usize::MAX;
        for row in wanted {
            if let Some(run) = self.runs.containing(row)
                && !self.is_open(rows[run.start])
            {
                self.flip(rows[run.start]);
                first_opened = first_opened.min(run.start);
            }
        }

        if first_opened < rows.len() {
            self.list_from(first_opened, rows);
        }
    }

    /// The index of an item, or of what stands for it: the run that hides it, or its own row.
    pub fn position(&self, item: Item) -> usize {
        let up_to_it = self
            .list
            .partition_point(|&other| other <= Item::block(item.row()));
        let nearest = up_to_it.saturating_sub(1);
        self.list.binary_search(&item).unwrap_or(nearest)
    }

    /// The indexes of the rows that an item stands for.
    pub fn rows_of(&self, item: Item) -> Range<usize> {
        let row = item.row();
        let run = if item.is_run() {
            self.runs.containing(row)
        } else {
            None
        };
        run.unwrap_or(row..row + 1)
    }
}
