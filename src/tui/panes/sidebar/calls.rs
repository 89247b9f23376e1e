//! The files and the tools of the selected turn.

use super::heights::Wish;
use super::source::Row;
use crate::present::calls::CallGroups;
use crate::present::{muted, plain, title};
use crate::text::chart::Bar;
use crate::text::{Line, ThemeColor, figures, paths, width_of};

const MAX_TOOL_NAME_WIDTH: usize = 18;
const COUNT_WIDTH: usize = 5;

pub fn files_wish(groups: &CallGroups) -> Wish {
    Wish::list(groups.files.len(), 4, 12)
}

pub fn tools_wish(groups: &CallGroups) -> Wish {
    Wish::list(groups.tools.len(), 3, 8)
}

/// The most changed first. Each leads to its first change, or else to its first call.
pub fn files(groups: &CallGroups, width: usize, height: usize) -> Vec<Row> {
    if height == 0 {
        return Vec::new();
    }

    let all = groups.files.len();
    let changed = groups
        .files
        .partition_point(|file| !file.changes.is_empty());
    let counts = match (changed, all - changed) {
        (changed, 0) => format!("{changed} edited"),
        (0, read) => format!("{read} read"),
        (changed, read) => format!("{changed} edited · {read} read"),
    };
    let mut rows = vec![Row::from(title("Files").ruled(&muted(counts), width))];

    for file in groups.files.iter().take(height - 1) {
        let count = match file.changes.len() {
            0 => muted(figures::count(file.rows.len(), "read")),
            changes => Line::new(figures::count(changes, "edit"), ThemeColor::Good),
        };
        let path = paths::line(&file.name, width.saturating_sub(count.width() + 1));
        rows.push(Row {
            line: path.spread(&count, width),
            target: file.changes.first().or(file.rows.first()).copied(),
        });
    }
    rows
}

/// The most used first. Each leads to its first call.
pub fn tools(groups: &CallGroups, width: usize, height: usize) -> Vec<Row> {
    if height == 0 {
        return Vec::new();
    }

    let calls = muted(figures::count(groups.count, "call"));
    let mut rows = vec![Row::from(title("Tools").ruled(&calls, width))];

    let shown = &groups.tools[..height - 1];
    let longest = shown.iter().map(|tool| width_of(&tool.name)).max();
    let name_width = longest.unwrap_or(0).min(MAX_TOOL_NAME_WIDTH);
    // A lone tool has nothing to be compared with.
    let bar_width = match groups.tools.len() {
        1 => 0,
        _ => width.saturating_sub(name_width + 2 + COUNT_WIDTH),
    };

    for tool in shown {
        let share = tool.rows.len() as f64 / groups.count as f64;
        let bar = Bar::solid(share, ThemeColor::Tool).line(bar_width);
        let name = plain(&tool.name).clipped(name_width).padded(name_width + 2);

        let count = muted(tool.rows.len().to_string());
        rows.push(Row {
            line: name.then(&bar).spread(&count, width),
            target: tool.rows.first().copied(),
        });
    }
    rows
}
