//! Finding `@path` in a prompt, and telling what the user typed from what was pasted.

use std::ops::Range;

use crate::tui::input::Origin;
use crate::tui::widgets::traced_text::TracedText;

/// No system has longer paths.
const LONGEST: usize = 4096;
/// Pasted mentions are looked up only to say that they attach nothing, so a few are enough.
const MOST_PASTED: usize = 8;

/// An `@path` or an `@"a path"`, which may or may not name a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// As written, with its `@`.
    pub text: String,
    /// Typed only if every character of it was.
    pub origin: Origin,
}

/// All the typed mentions, and the first few pasted ones.
pub fn find(prompt: &TracedText) -> Vec<Mention> {
    let text = prompt.as_str();
    let mut mentions = Vec::new();
    let mut pasted = 0;

    for start in starts(text) {
        if pasted >= MOST_PASTED && !prompt.is_typed(start..start + 1) {
            continue;
        }

        let span = span_from(text, start);
        let origin = if prompt.is_typed(span.clone()) {
            Origin::Typed
        } else {
            pasted += 1;
            Origin::Pasted
        };
        let text = text[span].to_owned();
        mentions.push(Mention { text, origin });
    }
    mentions
}

/// What another editor made of a prompt. It may have been pasted into, so only the mentions that
/// were typed here before still count as typed.
pub fn retrace(before: &TracedText, after: &str) -> TracedText {
    let mut typed = find(before);
    typed.retain(|mention| mention.origin == Origin::Typed);

    let mut traced = TracedText::pasted(after);
    for start in starts(after) {
        let span = span_from(after, start);
        if typed.iter().any(|known| known.text == after[span.clone()]) {
            traced.mark_as_typed(span);
        }
    }
    traced
}

/// The offset of each `@` that begins a word.
fn starts(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter(|&at| {
        let before = text[..at].chars().next_back();
        before.is_none_or(|character| character.is_whitespace() || character == '(')
    })
}

fn span_from(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..text.floor_char_boundary(start + LONGEST)];

    if let Some(quoted) = rest.strip_prefix("@\"")
        && let Some(length) = quoted.find('"')
    {
        return start..start + length + "@\"\"".len();
    }
    start..start + rest.find(char::is_whitespace).unwrap_or(rest.len())
}
