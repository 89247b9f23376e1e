//! A search of the rows on screen. Jobs do the counting, and rows that grow are counted again.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::layout::{BODY, Layout};
use super::match_counts::MatchCounts;
use super::render_context::RenderContext;
use crate::model::{Body, Conversation, EntryId, Kind};
use crate::present::rows;
use crate::transcript::Store;
use crate::transcript::search::{Query, searchable};
use crate::tui::jobs::{JobHandle, Reporter, Urgency};
use crate::tui::motion::Direction;
use crate::tui::widgets::scroll::{Scrollable, Spot};

/// How many blocks one job gets. Collecting more would hold up a frame.
const BLOCKS_PER_JOB: usize = 50_000;
const BLOCKS_PER_REPORT: usize = 4096;
const BLOCKS_PER_CORE: usize = 512;
/// Text may still be joined on to this many rows at the end.
const OPEN_ROWS_AT_END: usize = 16;
/// From this size, a block that streams is counted again only once it has grown by an eighth.
const LARGE: usize = 64 << 10;

/// One match: a row by its index, and which of the matches in that row.
#[derive(Clone, Copy)]
pub struct Match {
    pub row: usize,
    within: usize,
}

/// A block to search, and the index of its row.
struct Block {
    row: usize,
    body: Body,
}

/// The number of matches in each row that has any, by the row's index.
type Counts = BTreeMap<usize, usize>;

enum Report {
    Found(Counts),
    Done,
}

/// How much there was of a row when it was counted.
#[derive(Clone, Copy, PartialEq)]
struct Extent {
    size: usize,
    is_arriving: bool,
}

impl Extent {
    fn of(conversation: &Conversation, parts: &[EntryId]) -> Self {
        let mut blocks = parts.iter().map(|&part| &conversation[part]);
        Self {
            size: blocks.clone().map(|block| block.size()).sum(),
            is_arriving: blocks.any(|block| block.partial().is_some()),
        }
    }

    /// Waiting for a large block to grow by a share keeps the cost linear.
    fn is_worth_counting_after(self, counted: Self) -> bool {
        if self.is_arriving && counted.size >= LARGE {
            return self.size >= counted.size + counted.size / 8;
        }
        self != counted
    }
}

/// A query, and the matches that have been found so far.
pub struct Search {
    text: String,
    query: Query,
    counts: MatchCounts,
    current: Option<Match>,
    /// The first match at or after this row is to be shown, once there is one.
    seeks_from: Option<usize>,
    /// How many rows have been handed to a job.
    covered: usize,
    counting: Option<JobHandle<Report>>,
    /// Rows that may still grow, by their index.
    open_rows: BTreeMap<usize, Extent>,
    /// The new counts of rows that grew, zero among them.
    recounting: Option<JobHandle<Counts>>,
}

impl Search {
    /// `None` for an empty text.
    pub fn new(text: &str, from_row: usize) -> Option<Self> {
        Some(Self {
            text: text.to_owned(),
            query: Query::new(text)?,
            counts: MatchCounts::default(),
            current: None,
            seeks_from: Some(from_row),
            covered: 0,
            counting: None,
            open_rows: BTreeMap::new(),
            recounting: None,
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn query(&self) -> &Query {
        &self.query
    }

    /// Starts again, because the rows are no longer the ones that were searched.
    pub fn restart(&mut self) {
        self.counts = MatchCounts::default();
        self.current = None;
        self.covered = 0;
        self.counting = None;
        self.open_rows.clear();
        self.recounting = None;
    }

    /// Takes what the jobs have counted. Returns true once the first match is known, which is then
    /// to be shown.
    pub fn poll(&mut self, row_count: usize) -> bool {
        self.poll_counts();
        self.find_first_match(row_count)
    }

    /// Hands the rows that are new or have grown to a job. This is done once a frame, and not for
    /// each key of the query or each delta of a stream.
    pub fn catch_up(&mut self, rows: &[EntryId], context: RenderContext) {
        if self.counting.is_some() {
            return;
        }

        if self.recounting.is_none() {
            self.recount_grown_rows(rows, context);
        }
        if self.covered < rows.len() {
            self.count_new_rows(rows, context);
        }
    }

    fn poll_counts(&mut self) {
        match self.counting.as_mut().and_then(JobHandle::take) {
            Some(Report::Found(counts)) => {
                for (row, count) in counts {
                    self.counts.add(row, count);
                }
            }
            Some(Report::Done) => self.counting = None,
            None => {}
        }

        if let Some(counts) = self.recounting.as_mut().and_then(JobHandle::take) {
            self.recounting = None;
            for (row, count) in counts {
                self.set_count(row, count);
            }
        }
    }

    fn set_count(&mut self, row: usize, count: usize) {
        self.counts.set(row, count);
        self.current
            .take_if(|current| current.row == row && current.within >= count);
    }

    fn count_new_rows(&mut self, rows: &[EntryId], context: RenderContext) {
        let mut blocks = Vec::new();
        while self.covered < rows.len() && blocks.len() < BLOCKS_PER_JOB {
            self.hand_out(self.covered, rows, context.conversation(), &mut blocks);
            self.covered += 1;
        }

        let query = self.query.clone();
        let store = context.session.transcript.store.clone();
        let count = move |reporter: &_| count_in_steps(&query, &blocks, &store, reporter);
        self.counting = Some(context.jobs.start_reporting(count));
    }

    /// Adds a row's blocks to those of a job, and watches the row if it may still grow.
    fn hand_out(
        &mut self,
        row: usize,
        rows: &[EntryId],
        conversation: &Conversation,
        blocks: &mut Vec<Block>,
    ) {
        let parts = rows::parts(conversation, rows[row]);
        let extent = Extent::of(conversation, &parts);
        if may_grow(conversation, rows, row, extent) {
            self.open_rows.insert(row, extent);
        }

        for part in parts {
            let body = searchable(&conversation[part]);
            blocks.push(Block { row, body });
        }
    }

    fn recount_grown_rows(&mut self, rows: &[EntryId], context: RenderContext) {
        let conversation = context.conversation();

        let mut blocks = Vec::new();
        for (row, counted) in std::mem::take(&mut self.open_rows) {
            let extent = Extent::of(conversation, &rows::parts(conversation, rows[row]));
            if extent.is_worth_counting_after(counted) {
                self.hand_out(row, rows, conversation, &mut blocks);
            } else if may_grow(conversation, rows, row, extent) {
                self.open_rows.insert(row, counted);
            }
        }
        if blocks.is_empty() {
            return;
        }

        let query = self.query.clone();
        let store = context.session.transcript.store.clone();
        self.recounting = Some(context.jobs.start_reporting(move |reporter| {
            let mut counts: Counts = blocks.iter().map(|block| (block.row, 0)).collect();
            add_counts(&mut counts, count(&query, &blocks, &store));
            reporter.send(counts, Urgency::Progress);
        }));
    }

    /// Goes to the first match of a new search, once that is known. Returns whether it did.
    fn find_first_match(&mut self, row_count: usize) -> bool {
        let Some(from) = self.seeks_from else {
            return false;
        };

        let mut row = self.counts.first_row_from(from);
        if self.counting.is_none() && self.covered >= row_count {
            row = row.or(self.counts.first_row_from(0));
        }
        let Some(row) = row else {
            return false;
        };

        self.current = Some(Match { row, within: 0 });
        self.seeks_from = None;
        true
    }

    /// Goes to the next or the previous match from the selected row, round the ends.
    pub fn step(&mut self, direction: Direction, selected: usize) {
        let current = self.current.filter(|current| current.row == selected);
        if let Some(current) = current
            && let Some(within) = current.within.checked_add_signed(direction.step())
            && within < self.counts.of(current.row)
        {
            self.current = Some(Match { within, ..current });
            return;
        }

        self.current = match direction {
            Direction::Forward => self.first_match_below(selected),
            Direction::Back => self.last_match_above(selected),
        };
    }

    fn first_match_below(&self, row: usize) -> Option<Match> {
        let below = self.counts.first_row_from(row + 1);
        let row = below.or(self.counts.first_row_from(0))?;
        Some(Match { row, within: 0 })
    }

    fn last_match_above(&self, row: usize) -> Option<Match> {
        let above = self.counts.last_row_above(row);
        let row = above.or(self.counts.last_row_above(usize::MAX))?;
        let within = self.counts.of(row) - 1;
        Some(Match { row, within })
    }

    pub fn current(&self) -> Option<Match> {
        self.current
    }

    /// The line that holds a match, whose row it unfolds. A match outside the body gives the head.
    /// `row` is the index of its item.
    pub fn reveal(&self, found: Match, row: usize, layout: &mut Layout) -> Spot {
        let document = &layout.card(row).document;

        let sections = document.sections().iter().enumerate();
        let starts = sections.flat_map(|(section, content)| {
            let matches = self.query.matches(&content.text);
            matches.map(move |range| (section, range.start))
        });
        let Some((section, offset)) = starts.take(found.within + 1).last() else {
            return Spot::start_of(row);
        };

        let piece = document.piece_at(section, offset);
        let before = &document.sections()[section].text[piece.start..offset];
        let earlier_in_piece = self.query.matches(before).count();

        layout.unfold(row);
        let part = BODY + piece.index;
        let lines = layout.lines(row, part);
        let line_of_each_match = lines.iter().enumerate().flat_map(|(index, line)| {
            let matches = self.query.matches(line.text());
            matches.map(move |_| index)
        });
        let line = line_of_each_match.take(earlier_in_piece + 1).last();

        Spot {
            row,
            part,
            line: line.unwrap_or(0),
        }
    }

    /// Such as "3 of 12".
    pub fn status(&self) -> String {
        let total = self.counts.total();
        let more = if self.counting.is_some() { "…" } else { "" };

        if let Some(current) = self.current {
            let number = self.counts.above(current.row) + current.within + 1;
            format!("{number} of {total}{more}")
        } else if total > 0 || self.counting.is_some() {
            format!("{total} found{more}")
        } else {
            "no matches".to_owned()
        }
    }
}

fn may_grow(conversation: &Conversation, rows: &[EntryId], row: usize, extent: Extent) -> bool {
    let entry = &conversation[rows[row]];
    let awaits_result = matches!(entry.kind(), Kind::Call(_)) && entry.partner.is_none();
    extent.is_arriving || awaits_result || row + OPEN_ROWS_AT_END >= rows.len()
}

fn add_counts(total: &mut Counts, more: impl IntoIterator<Item = (usize, usize)>) {
    for (row, count) in more {
        *total.entry(row).or_default() += count;
    }
}

fn count_in_steps(query: &Query, blocks: &[Block], store: &Store, reporter: &Reporter<Report>) {
    for step in blocks.chunks(BLOCKS_PER_REPORT) {
        if !reporter.is_wanted() {
            return;
        }

        let counts = count(query, step, store);
        if !counts.is_empty() {
            reporter.send(Report::Found(counts), Urgency::Now);
        }
    }
    reporter.send(Report::Done, Urgency::Now);
}

/// Counts on all cores.
fn count(query: &Query, blocks: &[Block], store: &Store) -> Counts {
    let chunks = blocks.par_chunks(BLOCKS_PER_CORE);
    let counts_of_chunks: Vec<Counts> = chunks
        .map(|chunk| count_on_this_core(query, chunk, store))
        .collect();

    let mut counts = Counts::new();
    add_counts(&mut counts, counts_of_chunks.into_iter().flatten());
    counts
}

fn count_on_this_core(query: &Query, blocks: &[Block], store: &Store) -> Counts {
    let reader = store.sequential();
    // Threads that share a regex wait for each other's scratch space.
    let query = query.clone();

    let mut counts = Counts::new();
    for block in blocks {
        let count = query.count(&block.body, &reader);
        if count > 0 {
            *counts.entry(block.row).or_default() += count;
        }
    }
    counts
}
