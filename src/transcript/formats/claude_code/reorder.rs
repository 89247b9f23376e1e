//! Claude Code can write a tool's result before its call. Such lines wait here for their parent.

use std::collections::VecDeque;

use foldhash::HashSet;

use super::Line;
use super::record::Parent;
use super::tree::Tree;
use crate::model::{Digest, Kind, Origin, Skeleton, Span, Tool};

/// A parent that has not come within this many records is not in the file.
const MAX_RECORDS_BEFORE_A_PARENT: u32 = 16;

/// A line that waits for its parent.
pub struct HeldLine {
    pub text: String,
    span: Option<Span>,
    line: u32,
    uuid: Option<Digest>,
    parent: Digest,
}

impl HeldLine {
    pub fn origin(&self) -> Origin<'_> {
        Origin {
            text: &self.text,
            span: self.span,
            line: self.line,
            breaks: &[],
        }
    }
}

/// The lines that were written before their parent, and wait for it.
#[derive(Default)]
pub struct Reorder {
    unanswered_calls: HashSet<Digest>,
    held: VecDeque<HeldLine>,
    /// How many records have been read since the oldest line was held.
    waited: u32,
}

impl Reorder {
    pub fn note_block(&mut self, skeleton: &Skeleton) {
        if skeleton.kind == Kind::Call(Tool::Client) {
            self.unanswered_calls.insert(skeleton.call);
        } else if skeleton.kind == Kind::Result(Tool::Client) {
            self.unanswered_calls.remove(&skeleton.call);
        }
    }

    /// Returns whether the line was held.
    pub fn holds(&mut self, line: &Line, tree: &Tree) -> bool {
        self.waited = if self.held.is_empty() {
            0
        } else {
            self.waited + 1
        };

        let Parent::Record(parent) = line.record.parent() else {
            return false;
        };
        // A log that begins midway opens with a record whose parent will never come.
        if tree.has(parent) || tree.is_empty() {
            return false;
        }
        let follows_held_line = self.held.iter().any(|held| held.uuid == Some(parent));
        if !follows_held_line && !self.is_early_result(line) {
            return false;
        }

        self.held.push_back(HeldLine {
            text: line.text.to_owned(),
            span: line.origin.span_of(line.text),
            line: line.origin.line_of(line.text),
            uuid: line.record.id(),
            parent,
        });
        true
    }

    fn is_early_result(&self, line: &Line) -> bool {
        let Some(message) = &line.record.message else {
            return false;
        };

        message.blocks().iter().any(|block| {
            let skeleton = block.skeleton();
            skeleton.kind == Kind::Result(Tool::Client)
                && !self.unanswered_calls.contains(&skeleton.call)
        })
    }

    /// A line whose parent has come, or that has waited long enough.
    pub fn next_ready(&mut self, tree: &Tree) -> Option<HeldLine> {
        match self.held.iter().position(|held| tree.has(held.parent)) {
            Some(position) => self.held.remove(position),
            None if self.waited > MAX_RECORDS_BEFORE_A_PARENT => self.held.pop_front(),
            None => None,
        }
    }

    /// Releases every line that waits for its parent.
    pub fn give_up(&mut self) {
        self.waited = MAX_RECORDS_BEFORE_A_PARENT + 1;
    }
}
