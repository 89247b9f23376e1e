//! Markdown as it streams.

use counsel::text::{Document, Form, Section};
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::seeded;

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "word ", "日本語", "👩‍👩‍👧", "e\u{301}",
    "```", "```rust\n", "~~~", "`", "**", "_", "# ", "> ", "- ", "1. ", "|", "| a | b |\n|-|-|\n",
    "[a](b)", "![", "<b>", "---", "\t", "\r", "\x1b[31m", "\u{202e}", "&#27;", "/*", "\"", "- [x] ",
];

/// The deltas of an answer. A few are long enough to make the splitter cut inside a block.
fn deltas() -> impl Strategy<Value = Vec<String>> {
    let repeats = prop_oneof![30 => Just(1_usize), 1 => 2..900_usize];
    let delta = (select(FRAGMENTS), repeats).prop_map(|(fragment, times)| fragment.repeat(times));
    prop::collection::vec(delta, 0..60)
}

fn document(markdown: &str) -> Document {
    Document::new(vec![Section::new(Form::Markdown, markdown)])
}

fn is_live(c: char) -> bool {
    c.is_control() || c == '\u{202e}'
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn streamed_markdown_equals_a_fresh_layout_and_is_inert(
        deltas in deltas(),
        width in 1..100_usize,
    ) {
        let mut streamed = document("");
        for delta in &deltas {
            streamed.append(delta);
            streamed.all_lines(width);
        }

        let fresh = document(&deltas.concat()).all_lines(width);
        prop_assert_eq!(&streamed.all_lines(width), &fresh);
        prop_assert!(fresh.iter().all(|line| !line.text().contains(is_live)));
    }
}
