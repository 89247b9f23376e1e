//! Finding the runs of routine calls, which are folded into one row each.

use std::ops::Range;

use super::row_facts::{RowFacts, Significance};
use super::rows::TranscriptRows;
use crate::model::TurnId;

/// Fewer calls are as quickly read as a row about them.
const MIN_CALLS: usize = 3;
/// A longer run is cut, which bounds what one row of the screen costs.
const MAX_ROWS: usize = 500;

/// Calls of one turn that succeeded and changed no file, with the thinking that led to them.
///
/// A run counts only once something else follows it, so the latest calls always stay in view.
#[derive(Default)]
pub struct Runs {
    /// By the indexes of their rows, in order.
    list: Vec<Range<usize>>,
    /// How many rows have been looked at.
    seen: usize,
    growing: Option<GrowingRun>,
}

struct GrowingRun {
    turn: TurnId,
    /// Up to its last call.
    rows: Range<usize>,
    calls: usize,
}

impl Runs {
    pub fn list(&self) -> &[Range<usize>] {
        &self.list
    }

    pub fn containing(&self, row: usize) -> Option<Range<usize>> {
        let index = self.list.partition_point(|run| run.end <= row);
        self.list.get(index).filter(|run| run.start <= row).cloned()
    }

    pub fn catch_up(&mut self, rows: &TranscriptRows) {
        let settled = rows.settled();
        for index in self.seen..settled {
            self.add(index, rows.facts(index));
        }
        self.seen = self.seen.max(settled);
    }

    fn add(&mut self, index: usize, row: RowFacts) {
        let is_routine = row.significance == Significance::RoutineCall;
        let belongs = is_routine || row.significance == Significance::Thinking;

        let ends = |run: &mut GrowingRun| {
            !belongs || run.turn != row.turn || index - run.rows.start >= MAX_ROWS
        };
        if let Some(run) = self.growing.take_if(ends)
            && run.calls >= MIN_CALLS
        {
            self.list.push(run.rows);
        }
        if !belongs {
            return;
        }

        let run = self.growing.get_or_insert(GrowingRun {
            turn: row.turn,
            rows: index..index,
            calls: 0,
        });
        if is_routine {
            run.calls += 1;
            run.rows.end = index + 1;
        }
    }
}
