//! Differences between two texts.

use std::time::Duration;

use similar::TextDiff;

/// The line between two parts of a diff that are not adjacent.
pub const HUNK_SEPARATOR: &str = " ⋮\n";

const CONTEXT_LINES: usize = 3;
/// After this long, a diff that is right but not the shortest will do.
const TIME_LIMIT: Duration = Duration::from_millis(10);
/// A diff of so few lines is quick anyway, and must not come out otherwise on a busy machine.
const MAX_UNTIMED_LINES: usize = 1000;

/// The changed lines with a little context, each led by `+`, `-` or a space.
pub fn unified(old: &str, new: &str) -> String {
    // An edit rarely ends in a line break, and its last line must not differ for that alone.
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();

    let mut options = TextDiff::configure();
    if old_lines.len() + new_lines.len() > MAX_UNTIMED_LINES {
        options.timeout(TIME_LIMIT);
    }
    let diff = options.diff_slices(&old_lines, &new_lines);

    let mut hunks = Vec::new();
    for operations in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = String::new();
        for operation in &operations {
            for change in diff.iter_changes(operation) {
                hunk.push_str(&format!("{}{}\n", change.tag(), change.value()));
            }
        }
        hunks.push(hunk);
    }
    hunks.join(HUNK_SEPARATOR)
}

/// A diff without the indentation that all its lines share.
pub fn dedented(diff: &str) -> String {
    let lines = diff.split_inclusive('\n');
    let changed = lines.clone().filter(|&line| line != HUNK_SEPARATOR);
    let code = changed
        .filter_map(|line| line.get(1..))
        .filter(|code| !code.trim().is_empty());
    let indents = code.map(|code| code.len() - code.trim_start_matches([' ', '\t']).len());
    let shared = indents.min().unwrap_or(0);

    let mut dedented = String::new();
    for line in lines {
        match (line.get(..1), line.get(1 + shared..)) {
            (Some(sign), Some(code)) if line != HUNK_SEPARATOR && !code.is_empty() => {
                dedented.extend([sign, code])
            }
            _ => dedented.push_str(line),
        }
    }
    dedented
}

/// JSON over many lines, or as it is if it will not parse.
pub fn pretty(json: &str) -> String {
    match serde_json::from_str::<serde_json::Value>(json) {
        Ok(value) => format!("{value:#}"),
        Err(_) => json.to_owned(),
    }
}
