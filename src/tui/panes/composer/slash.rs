//! Telling a slash command from a prompt.

/// A line of the form `/name argument`. The name need not be that of any command.
pub struct SlashLine<'a> {
    pub name: &'a str,
    pub argument: &'a str,
    /// Where the argument begins in the line.
    pub argument_start: usize,
}

impl<'a> SlashLine<'a> {
    /// `None` for a prompt, such as one that starts with a path or with a space.
    pub fn parse(line: &'a str) -> Option<Self> {
        let after_slash = line.strip_prefix('/')?;
        let name_length = after_slash.find(char::is_whitespace);
        let (name, rest) = after_slash.split_at(name_length.unwrap_or(after_slash.len()));

        let is_in_name = |character: char| character.is_ascii_lowercase() || character == '-';
        if name.is_empty() || !name.chars().all(is_in_name) {
            return None;
        }

        Some(Self {
            name: if name == "exit" { "quit" } else { name },
            argument: rest.trim(),
            argument_start: line.len() - rest.trim_start().len(),
        })
    }
}
