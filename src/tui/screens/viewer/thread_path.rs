//! Moving between a transcript's threads: into sub-agents and out again, and after a tap's traffic.

use crate::model::{Conversation, ThreadId};
use crate::tui::panes::transcript::{Anchor, PaneSubject, TranscriptPane};

/// How the viewer came to the thread that it shows.
#[derive(Default)]
pub struct ThreadPath {
    /// The panes that were left to step into sub-agents, outermost first.
    outer_panes: Vec<TranscriptPane>,
    /// Where the view of another thread starts.
    anchor: Anchor,
    /// The user chose a thread, so the view no longer drifts to the newest.
    is_pinned: bool,
}

impl ThreadPath {
    pub fn open_at(&mut self, anchor: Anchor) {
        self.anchor = anchor;
    }

    pub fn is_in_sub_agent(&self) -> bool {
        !self.outer_panes.is_empty()
    }

    /// Shows the thread that the user chose in `pane`.
    pub fn enter(
        &mut self,
        thread: ThreadId,
        pane: &mut TranscriptPane,
        conversation: &Conversation,
    ) {
        let inner = pane.with_subject(PaneSubject::Thread(thread), self.anchor);
        let outer = std::mem::replace(pane, inner);

        if conversation[thread].is_sub_agent {
            self.outer_panes.push(outer);
        } else {
            self.clear();
        }
        self.is_pinned = true;
    }

    /// The pane that was left for the sub-agent on screen.
    pub fn step_out(&mut self) -> Option<TranscriptPane> {
        self.outer_panes.pop()
    }

    pub fn clear(&mut self) {
        self.outer_panes.clear();
    }

    /// Shows the thread that has traffic, unless the user is reading `pane` or its own is still busy.
    pub fn drift_to(
        &self,
        thread: ThreadId,
        pane: &mut TranscriptPane,
        conversation: &Conversation,
    ) {
        let last_exchange = conversation.last_exchange(pane.leaf(), |_| true);
        let is_busy = last_exchange.is_some_and(|last| last.is_open());
        let is_reading = self.is_pinned || !pane.follows();

        let subject = PaneSubject::Thread(thread);
        if !is_busy && !is_reading && subject != pane.subject() {
            *pane = pane.with_subject(subject, Anchor::End);
        }
    }

    pub fn unpin(&mut self) {
        self.is_pinned = false;
    }
}
