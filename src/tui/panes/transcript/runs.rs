//! Finding the runs of routine calls, which are folded into one row each.

use std::ops::Range;

use crate::model::{Conversation, EntryId, Kind, Marks, TurnId};
use crate::present::calls::is_call;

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

    /// `rows` must be settled, and start with those of the last call.
    pub fn catch_up(&mut self, rows: &[EntryId], conversation: &Conversation) {
        for (index, &row) in rows.iter().enumerate().skip(self.seen) {
            self.add(index, row, conversation);
        }
        self.seen = self.seen.max(rows.len());
    }

    fn add(&mut self, index: usize, row: EntryId, conversation: &Conversation) {
        let entry = &conversation[row];
        let is_routine = is_routine_call(conversation, row);
        let belongs = is_routine || entry.kind() == Kind::Thinking;

        let ends = |run: &mut GrowingRun| {
            !belongs || run.turn != entry.turn || index - run.rows.start >= MAX_ROWS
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
            turn: entry.turn,
            rows: index..index,
            calls: 0,
        });
        if is_routine {
            run.calls += 1;
            run.rows.end = index + 1;
        }
    }
}

fn is_routine_call(conversation: &Conversation, row: EntryId) -> bool {
    let call = &conversation[row];
    let trouble = Marks::FAILED | Marks::UNFINISHED | Marks::RETRACTED;
    if !is_call(call) || call.is(trouble | Marks::NOTABLE | Marks::DELEGATES) {
        return false;
    }

    call.partner
        .is_some_and(|result| !conversation[result].is(trouble))
}
