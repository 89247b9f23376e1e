//! The row that stands for a run of routine calls.

use super::call_reader::CallReader;
use super::render_context::RenderContext;
use crate::analysis::cache::executor_loss;
use crate::model::EntryId;
use crate::present::calls::is_call;
use crate::present::muted;
use crate::text::{Line, ThemeColor, figures, paths};

/// No screen has room for more tools or files.
const MAX_NAMES: usize = 12;

/// What is kept of a run between frames.
pub struct RunCard {
    calls: usize,
    reader: CallReader,
    /// Its cache misses, and how long it took.
    outcome: Line,
}

impl RunCard {
    pub fn new(rows: &[EntryId], context: RenderContext) -> Self {
        let conversation = context.conversation();
        let calls = rows.iter().filter(|&&row| is_call(&conversation[row]));

        let mut outcome = Line::default();
        let misses = count_misses(rows, context);
        if misses > 0 {
            let plural = if misses == 1 { "" } else { "es" };
            outcome.push(
                &format!("✗ {misses} cache miss{plural}  "),
                ThemeColor::Warning,
            );
        }
        outcome.push(
            &duration(rows, context).unwrap_or_default(),
            ThemeColor::Muted,
        );

        Self {
            calls: calls.count(),
            reader: CallReader::default(),
            outcome: outcome.trimmed(),
        }
    }

    pub fn catch_up(&mut self, rows: &[EntryId], context: RenderContext) {
        self.reader.catch_up(rows, context);
    }

    /// Such as `▸ 5 calls  Read ×3, Bash ×2  pool.rs, lib.rs`.
    pub fn line(&self, marker: &str, width: usize) -> Line {
        let groups = self.reader.groups();
        let mut line =
            muted(marker).and(figures::count(self.calls, "call"), ThemeColor::Tool.bold());

        let mut separator = "  ";
        for tool in groups.tools.iter().take(MAX_NAMES) {
            line.push(separator, ThemeColor::Muted);
            line.push(&tool.name, ThemeColor::Tool);
            if tool.rows.len() > 1 {
                line.push(&format!(" ×{}", tool.rows.len()), ThemeColor::Muted);
            }
            separator = ", ";
        }

        let files = groups.files.iter().take(MAX_NAMES);
        let names: Vec<_> = files.map(|file| paths::file_name(&file.name)).collect();
        if !names.is_empty() {
            line.push(&format!("  {}", names.join(", ")), ThemeColor::Muted);
        }
        line.spread(&self.outcome, width)
    }
}

/// Among the responses that begin inside the run.
fn count_misses(rows: &[EntryId], context: RenderContext) -> usize {
    let conversation = context.conversation();
    let catalog = context.session.catalog();

    let mut misses = 0;
    for &row in rows {
        if let Some(exchange) = conversation[row].exchange
            && conversation[exchange].blocks.first() == Some(&row)
            && executor_loss(catalog, conversation, exchange).is_some()
        {
            misses += 1;
        }
    }
    misses
}

fn duration(rows: &[EntryId], context: RenderContext) -> Option<String> {
    let conversation = context.conversation();
    let began = conversation[*rows.first()?].at()?;
    let last_result = conversation[*rows.last()?].partner?;

    let span = conversation[last_result].at()?.since(began);
    (span.as_secs() > 0).then(|| figures::clock(span))
}
