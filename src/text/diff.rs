//! Differences between two texts.

use std::time::Duration;

/// The changed lines with a little context, each led by `+`, `-` or a space.
pub fn unified(old: &str, new: &str) -> String {
    // An edit rarely ends in a line break, and its last line must not differ for that alone.
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = similar::TextDiff::configure()
        .timeout(Duration::from_millis(10))
        .diff_slices(&old, &new);
    let hunk = |operations: &Vec<similar::DiffOp>| {
        let changes = operations
            .iter()
            .flat_map(|operation| diff.iter_changes(operation));
        changes
            .map(|change| format!("{}{}\n", change.tag(), change.value()))
            .collect::<String>()
    };
    diff.grouped_ops(3)
        .iter()
        .map(hunk)
        .collect::<Vec<_>>()
        .join(" ⋮\n")
}

/// JSON over many lines, or as it is if it will not parse.
pub fn pretty(json: &str) -> String {
    serde_json::from_str(json).map_or_else(
        |_| json.to_owned(),
        |value: serde_json::Value| format!("{value:#}"),
    )
}
