//! A finding as lines.

use super::{muted, plain};
use crate::check::Finding;
use crate::text::{Line, ThemeColor};

const LABEL_WIDTH: usize = 12;
const MIN_TEXT_WIDTH: usize = 10;

/// The cause, then what the API says and the remedy. `lead` says where the finding is.
pub fn lines(finding: &Finding, lead: Line, width: usize) -> Vec<Line> {
    let mut headline = lead;
    if let Some(path) = &finding.path {
        headline.push(&format!("{path}: "), ThemeColor::Muted);
    }
    headline.push(&finding.cause, ThemeColor::Error.bold());

    let mut lines = headline.wrapped(width);
    lines.extend(labelled("  API says", &finding.api_error, width));
    lines.extend(labelled("  remedy", &finding.remedy, width));
    lines
}

/// A paragraph with its label in the margin.
fn labelled(label: &str, text: &str, width: usize) -> Vec<Line> {
    let room = width.saturating_sub(LABEL_WIDTH).max(MIN_TEXT_WIDTH);

    let mut lines = Vec::new();
    for row in plain(text).wrapped(room) {
        let margin = if lines.is_empty() { label } else { "" };
        lines.push(muted(margin).padded(LABEL_WIDTH).then(&row));
    }
    lines
}
