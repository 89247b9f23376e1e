//! A list of conversations as a table and as JSON.

use super::spending::{DELETED_MARK, is_exact, usd_or_null};
use super::{cost_bar, muted, plain, strong};
use crate::analysis::conversations::ConversationSummary;
use crate::catalog::Catalog;
use crate::cost::Amount;
use crate::json;
use crate::session::project_name;
use crate::text::{Line, Table, ThemeColor, figures};
use crate::timestamp::Timestamp;

/// Beside paths, a longer title would push them far to the right.
const MAX_TITLE_WIDTH: usize = 60;
const MAX_PROJECT_WIDTH: usize = 16;

/// What a table has room for.
#[derive(Clone, Copy, PartialEq)]
pub enum Columns {
    Fitting(usize),
    /// Whole paths too, however long the lines get.
    WithPaths,
}

pub fn table(summaries: &[ConversationSummary], columns: Columns) -> Vec<Line> {
    if summaries.is_empty() {
        return vec![muted(
            "No conversations were found. Run `counsel` to start one, or give a folder of transcripts.",
        )];
    }

    let mut headings = vec![">last active", "title", "project", ">advisor", ">cost"];
    if columns == Columns::WithPaths {
        headings.push("path");
    }

    let totals = summaries.iter().map(|summary| summary.sums.total);
    let costliest = totals.max_by_key(|total| total.usd).unwrap_or_default();

    let mut table = Table::new(&headings);
    for summary in summaries {
        let mut cells = cells(summary);
        if columns == Columns::WithPaths {
            cells.push(muted(summary.path.display().to_string()));
            table.row(cells);
        } else {
            let sums = &summary.sums;
            table.row_with_bar(cells, cost_bar(sums.total, sums.advisor, costliest));
        }
    }

    let mut lines = table.lines(match columns {
        Columns::Fitting(width) => width,
        Columns::WithPaths => usize::MAX,
    });
    lines.push(Line::default());
    lines.push(footer(summaries));
    lines
}

fn cells(summary: &ConversationSummary) -> Vec<Line> {
    let ended = summary.ended;
    let ended = ended.map(|at| figures::local_time(at, "%Y-%m-%d %H:%M"));

    let title = if summary.is_deleted {
        muted(format!("{DELETED_MARK} deleted"))
    } else if let Some(title) = &summary.title {
        plain(title)
    } else {
        let name = summary.path.file_name().unwrap_or_default();
        muted(name.to_string_lossy())
    };
    let calls = match summary.sums.advisor_calls {
        0 => Line::new("–", ThemeColor::Faint),
        calls => Line::new(format!("◆ {calls}"), ThemeColor::Advisor),
    };

    vec![
        muted(ended.unwrap_or_default()),
        title.clipped(MAX_TITLE_WIDTH),
        muted(summary.project.as_deref().map_or("", project_name)).clipped(MAX_PROJECT_WIDTH),
        calls,
        plain(summary.sums.total.to_string()),
    ]
}

fn footer(summaries: &[ConversationSummary]) -> Line {
    let total: Amount = summaries.iter().map(|summary| summary.sums.total).sum();
    let count = figures::count(summaries.len(), "conversation");

    let mut line = strong(format!("{count}, {total}")).then(&muted(" at list prices."));
    if summaries.iter().any(|summary| summary.is_deleted) {
        line.append(&muted(format!(" {DELETED_MARK} Only the history remains.")));
    }
    line
}

/// An array, newest first.
pub fn to_json(catalog: &Catalog, summaries: &[ConversationSummary]) -> String {
    json::array(summaries.iter().map(|summary| object(catalog, summary)))
}

fn object(catalog: &Catalog, summary: &ConversationSummary) -> String {
    let sums = &summary.sums;
    let time = |at: Option<Timestamp>| json::encode(&at.map(Timestamp::timestamp));

    let mut models: Vec<_> = summary
        .models
        .iter()
        .map(|model| catalog.canonical(model))
        .collect();
    models.sort();
    models.dedup();

    json::object([
        ("path", json::quote(&summary.path.to_string_lossy())),
        ("title", json::encode(&summary.title)),
        ("project", json::encode(&summary.project)),
        ("started", time(summary.started)),
        ("ended", time(summary.ended)),
        ("usd", usd_or_null(sums.total)),
        ("complete", is_exact(sums.total)),
        ("advisor_calls", sums.advisor_calls.to_string()),
        ("advisor_usd", sums.advisor.unrounded()),
        ("responses", sums.responses.to_string()),
        ("models", json::encode(&models)),
        ("branch", json::encode(&summary.branches.last())),
        ("session_id", json::encode(&summary.session)),
        ("bytes", summary.bytes.to_string()),
        ("deleted", summary.is_deleted.to_string()),
    ])
}
