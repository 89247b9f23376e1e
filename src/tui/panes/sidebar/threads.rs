//! The conversations of a capture, latest last.

use super::source::{SidebarSource, without_dollar_sign};
use crate::model::ThreadId;
use crate::present::{heading, muted};
use crate::text::{Line, ThemeColor, figures};

const MAX_THREADS_LISTED: usize = 6;

/// The latest conversations of the transcript with their costs, if it has several.
pub fn lines(source: &SidebarSource, width: usize) -> Vec<Line> {
    let session = source.session();
    let conversation = source.conversation();
    let threads: Vec<ThreadId> = conversation
        .thread_ids()
        .filter(|&thread| conversation[thread].stands_alone())
        .collect();
    if threads.len() < 2 {
        return Vec::new();
    }

    let shown = source.leaf.map(|leaf| conversation[leaf].thread);
    let mut lines = vec![heading(
        figures::count(threads.len(), "conversation"),
        width,
    )];

    for &thread in &threads[threads.len().saturating_sub(MAX_THREADS_LISTED)..] {
        let title = session.transcript.thread_title(thread).unwrap_or_default();
        let name = if Some(thread) == shown {
            Line::new("▌", ThemeColor::Accent).and(title, ThemeColor::Text)
        } else {
            muted(format!(" {title}"))
        };

        let cost = without_dollar_sign(session.ledger.thread(thread).total());
        lines.push(name.spread(&muted(cost), width));
    }
    lines
}
