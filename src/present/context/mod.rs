//! Where the money went: a context report as lines and as JSON.

mod chart;
mod json;
mod names;
mod table;

pub use chart::{Column, LegendItem, Mark, columns, legend, legend_with_bars, plot};
pub use json::write_json;
pub use names::{Name, category_color, category_name, group_name, kind_name};
pub use table::{PartTable, TableRows, lifetime, token_count};

use super::{muted, note, strong};
use crate::analysis::context::{ContextReport, Grouping, Groups};
use crate::cost::Certainty;
use crate::text::{Line, figures};

/// The finding, the chart and its legend: all that stands above the parts.
pub fn overview(report: &ContextReport, chart_height: usize, width: usize) -> Vec<Line> {
    let mut lines = title(report, width);
    if report.has_usage() {
        lines.push(Line::default());
        lines.extend(chart::lines(report, chart_height, width));
    }
    lines
}

/// The finding alone.
pub fn title(report: &ContextReport, width: usize) -> Vec<Line> {
    if !report.has_usage() {
        let caveat =
            "This input reports no usage, so there are sizes only, and those are estimates.";
        return [vec![strong("What fills the context")], note(caveat, width)].concat();
    }

    let title = strong(headline(report));
    let facts = muted(facts(report));
    if title.width() + facts.width() + 2 <= width {
        return vec![title.spread(&facts, width)];
    }
    [vec![title], facts.wrapped(width)].concat()
}

pub fn headline(report: &ContextReport) -> String {
    if report.total.is_unknown() {
        return "Where the tokens went".into();
    }
    format!("Where {} went", report.total)
}

/// `84 requests · peak 182k of 1M · 91% read from cache`.
pub fn facts(report: &ContextReport) -> String {
    let mut facts = vec![figures::count(report.requests, "request")];

    let peak = report.peak();
    if peak > 0 {
        let mut fact = format!("peak {}", figures::tokens(peak));
        if let Some(window) = report.window
            && window >= peak
        {
            fact.push_str(&format!(" of {}", figures::tokens(window)));
        }
        facts.push(fact);
    }

    let tokens = report.executor_tokens;
    let read = tokens.cache_read as f64 / tokens.prompt().max(1) as f64;
    facts.push(format!("{} read from cache", figures::percent(read)));
    facts.join(" · ")
}

/// The costliest rows of one grouping, and one more for all the others.
pub fn ranked(report: &ContextReport, rows: TableRows, most: usize, width: usize) -> Vec<Line> {
    let groups = Groups::of(&report.parts, rows.grouping, most);
    if groups.list.is_empty() && rows.grouping == Grouping::File {
        return note("No call names a file.", width);
    }

    let table = PartTable::new(report, &groups, rows, width);

    let mut lines = vec![table.headings(muted(format!("by {}", rows.grouping)))];
    lines.extend(groups.list.iter().map(|group| table.row(group)));
    lines.extend(table.row_for_rest(&groups));
    lines
}

/// What the marks on the figures mean.
pub fn notes(report: &ContextReport, width: usize) -> Vec<Line> {
    let mut notes = Vec::new();

    if report.has_usage() && report.parts.iter().any(|part| part.is_estimate) {
        notes.push("~ marks an estimate: size divided a measured difference among blocks that came together.");
    }
    if report.total.certainty == Certainty::AtLeast {
        notes.push("The total is a lower bound, and `counsel cost` says why.");
    }
    note(notes.join(" "), width)
}
