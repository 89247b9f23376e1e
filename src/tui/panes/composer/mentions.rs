//! Finding `@path` in a prompt, and telling what the user typed from what was pasted.

use crate::chat::attach::{mention_span, mention_starts};
use crate::tui::input::Origin;
use crate::tui::widgets::traced_text::TracedText;

/// Pasted mentions are looked up only to say that they attach nothing, so a few are enough.
const MAX_PASTED_MENTIONS: usize = 8;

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

    for start in mention_starts(text) {
        if pasted >= MAX_PASTED_MENTIONS && !prompt.is_typed(start..start + 1) {
            continue;
        }

        let span = mention_span(text, start);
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
    for start in mention_starts(after) {
        let span = mention_span(after, start);
        if typed.iter().any(|known| known.text == after[span.clone()]) {
            traced.mark_as_typed(span);
        }
    }
    traced
}
