//! The tags in which Claude Code wraps commands and their output.

fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(
        rest.rsplit_once(&format!("</{tag}>"))
            .map_or(rest, |(inside, _)| inside)
            .trim(),
    )
}

/// A command as it was typed.
pub fn command_line(text: &str) -> String {
    match (tagged(text, "command-name"), tagged(text, "bash-input")) {
        (Some(name), _) => format!(
            "{name} {}",
            tagged(text, "command-args").unwrap_or_default()
        )
        .trim_end()
        .to_owned(),
        (_, Some(command)) => format!("! {command}"),
        _ => command_output(text),
    }
}

pub fn command_output(text: &str) -> String {
    let tags = [
        "local-command-stdout",
        "local-command-stderr",
        "bash-stdout",
        "bash-stderr",
        "command-message",
        "summary",
    ];
    let parts: Vec<_> = tags
        .into_iter()
        .filter_map(|tag| tagged(text, tag))
        .collect();
    if parts.is_empty() {
        text.to_owned()
    } else {
        parts.join("\n").trim().to_owned()
    }
}
