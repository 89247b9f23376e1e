//! A finding as lines.

use crate::check::Finding;
use crate::render::{Ink, Line};

/// `lead` says where it is.
pub fn lines(finding: &Finding, lead: Line, width: usize) -> Vec<Line> {
    const INDENT: usize = 12;
    let path = finding.path.as_ref().map(|path| format!("{path}: ")).unwrap_or_default();
    let mut lines = lead.and(path, Ink::Muted).and(&finding.cause, Ink::Error.bold()).wrapped(width);
    for (label, text) in [("  API says", &finding.api_error), ("  remedy", &finding.remedy)] {
        let rows = Line::new(text, Ink::Text).wrapped(width.saturating_sub(INDENT).max(10)).into_iter().enumerate();
        lines.extend(
            rows.map(|(row, line)| Line::new(if row == 0 { label } else { "" }, Ink::Muted).padded(INDENT).then(&line)),
        );
    }
    lines
}
