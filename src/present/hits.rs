//! The hits of a search, as lines, as text for a pipe and as JSON.

use std::fmt::Write;
use std::path::Path;

use super::muted;
use crate::json;
use crate::text::sanitise::{inert_json, inert_line};
use crate::text::{Line, Style, ThemeColor, width_of};
use crate::transcript::search::{Hit, Snippet};

pub const MATCH_STYLE: Style = ThemeColor::Warning.bold();

const LINE_NUMBER_WIDTH: usize = 6;

/// A snippet in at most `width` cells. The words before the match give way, so that it shows.
pub fn snippet_line(snippet: &Snippet, around: ThemeColor, width: usize) -> Line {
    let Snippet { text, matched } = snippet;

    let mut before = &text[..matched.start];
    while width_of(before) > width / 3 {
        let mut words = before.splitn(2, ' ').skip(1);
        before = words.next().unwrap_or_default();
    }
    let ellipsis = if before.len() < matched.start {
        "…"
    } else {
        ""
    };

    Line::new(format!("{ellipsis}{before}"), around)
        .and(&text[matched.clone()], MATCH_STYLE)
        .and(&text[matched.end..], around)
        .clipped(width)
}

/// A hit under the name of its file.
pub fn row(hit: &Hit, width: usize) -> Line {
    let number = muted(format!("{:>LINE_NUMBER_WIDTH$}  ", hit.line));
    let room = width.saturating_sub(number.width());
    number.then(&snippet_line(&hit.snippet, ThemeColor::Text, room))
}

/// `path:line: snippet` for each, as editors and `counsel FILE:LINE` take it.
pub fn to_text(path: &Path, hits: &[Hit]) -> String {
    let path = path.to_string_lossy();
    let path = inert_line(&path);

    let mut text = String::new();
    for Hit { line, snippet } in hits {
        let _ = writeln!(text, "{path}:{line}: {}", inert_line(&snippet.text));
    }
    text
}

/// Items of a JSON array, one to a line, that are safe on a terminal.
pub fn to_json(path: &Path, hits: &[Hit]) -> String {
    let path = json::quote(&path.to_string_lossy());

    let mut items = String::new();
    for Hit { line, snippet } in hits {
        let separator = if items.is_empty() { "" } else { ",\n" };
        let snippet = json::quote(&snippet.text);
        let _ = write!(
            items,
            r#"{separator}{{"path":{path},"line":{line},"snippet":{snippet}}}"#
        );
    }
    inert_json(&items).into_owned()
}
