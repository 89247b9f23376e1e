//! The tags in which Claude Code wraps commands and their output.

const OUTPUT_TAGS: [&str; 6] = [
    "local-command-stdout",
    "local-command-stderr",
    "bash-stdout",
    "bash-stderr",
    "command-message",
    "summary",
];

/// A command as it was typed.
pub fn command_line(text: &str) -> String {
    if let Some(name) = inside_tag(text, "command-name") {
        let arguments = inside_tag(text, "command-args").unwrap_or_default();
        return format!("{name} {arguments}").trim_end().to_owned();
    }
    if let Some(command) = inside_tag(text, "bash-input") {
        return format!("! {command}");
    }
    command_output(text)
}

/// What a command printed, or the whole text if it has none of the tags.
pub fn command_output(text: &str) -> String {
    let parts: Vec<_> = OUTPUT_TAGS
        .iter()
        .filter_map(|tag| inside_tag(text, tag))
        .collect();

    if parts.is_empty() {
        return text.to_owned();
    }
    parts.join("\n").trim().to_owned()
}

fn inside_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let end = rest.rfind(&format!("</{tag}>")).unwrap_or(rest.len());
    Some(rest[..end].trim())
}
