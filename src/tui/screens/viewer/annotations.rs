//! Findings and the clock, which a screen lays over its rows.

use crate::check::Finding;
use crate::model::Conversation;
use crate::present::rows;
use crate::timestamp::Timestamp;
use crate::tui::component::Context;
use crate::tui::panes::transcript::RenderContext;

/// What the screen knows about the rows beyond their events.
#[derive(Default)]
pub struct Annotations {
    pub findings: Vec<Finding>,
    /// The time that the last frame showed running timers at.
    pub clock: Option<Timestamp>,
    pub is_loading: bool,
}

impl Annotations {
    pub fn over<'a>(&'a self, context: &'a Context) -> RenderContext<'a> {
        RenderContext {
            session: context.session,
            appearance: context.appearance,
            jobs: context.jobs,
            clock: self.clock,
            is_loading: self.is_loading,
            findings: &self.findings,
        }
    }
}

/// Moves each finding to the row that shows its entry.
pub fn at_rows(conversation: &Conversation, mut findings: Vec<Finding>) -> Vec<Finding> {
    for finding in &mut findings {
        if let Some(entry) = &mut finding.entry {
            *entry = rows::nearest_row(conversation, *entry);
        }
    }
    findings
}
