//! A finding as lines.

use crate::check::Finding;
use crate::text::{Line, ThemeColor};

/// `lead` says where it is.
pub fn lines(finding: &Finding, lead: Line, width: usize) -> Vec<Line> {
    const INDENT: usize = 12;
    let path = finding
        .path
        .as_ref()
        .map(|path| format!("{path}: "))
        .unwrap_or_default();
    let mut lines = lead
        .and(path, ThemeColor::Muted)
        .and(&finding.cause, ThemeColor::Error.bold())
        .wrapped(width);
    for (label, text) in [
        ("  API says", &finding.api_error),
        ("  remedy", &finding.remedy),
    ] {
        let rows = Line::new(text, ThemeColor::Text)
            .wrapped(width.saturating_sub(INDENT).max(10))
            .into_iter()
            .enumerate();
        lines.extend(rows.map(|(row, line)| {
            Line::new(if row == 0 { label } else { "" }, ThemeColor::Muted)
                .padded(INDENT)
                .then(&line)
        }));
    }
    lines
}
